/* Text files as editors and spreadsheets save them. */
#ifndef STARLING_BASE_UNICODE_H
#define STARLING_BASE_UNICODE_H

#include "base/text.h"

/* Makes a whole file's content UTF-8 without a byte-order mark. UTF-16 is recognised by its mark
 * or its zero bytes, and what is not valid UTF-8 is taken as Windows-1252. Content with NUL
 * characters is refused. `path` is for messages. */
int unicode_normalise(Text *content, const char *path, starling_error *error);

bool unicode_is_valid(const char *text);

/* These two put "?" for each byte that is not part of a UTF-8 character. The second does so too for
 * each character that a terminal would obey, but for line ends and tabs. */
void unicode_replace_invalid(char *text);
void unicode_make_printable(char *text);

#endif
