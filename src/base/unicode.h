/* Text in the encodings that editors and spreadsheets save, and text that is safe to print. */
#ifndef STARLING_BASE_UNICODE_H
#define STARLING_BASE_UNICODE_H

#include "base/text.h"

/* 8-bit text is UTF-8 if it is valid as that, and otherwise Windows-1252. */
typedef enum Encoding { ENCODING_8_BIT, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

/* The encoding of a file that begins with the `length` bytes at `start`. UTF-16 shows by its
 * byte-order mark, or by a zero byte in its first character. */
Encoding unicode_detect(const void *start, size_t length);

/* Appends `length` bytes in `encoding` to `text` as UTF-8. Call it for a part of a file. 8-bit text
 * must be followed by a NUL. NUL characters and half a UTF-16 unit are refused, in a message that
 * names `path`. */
int unicode_decode(Text *text, Encoding encoding, const char *bytes, size_t length,
                   const char *path, starling_error *error);

/* Replaces `content`, a whole file as it was read, by UTF-8 without a byte-order mark. Fails as
 * unicode_decode does; free `content` either way. */
int unicode_normalise(Text *content, const char *path, starling_error *error);

/* Whether `text` is UTF-8. */
bool unicode_is_valid(const char *text);

/* Puts "?" in `text` for each byte that is not part of a UTF-8 character. */
void unicode_replace_invalid(char *text);

/* As unicode_replace_invalid, and also replaces the control characters that a terminal would obey,
 * except newlines and tabs. Call it on a message that quotes the user's input. */
void unicode_make_printable(char *text);

#endif
