/* A growing string, and helpers for names in messages. Start a Text from {0}. A failed allocation
 * sets `failed` and makes later additions do nothing, so one text_status at the end is enough. */
#ifndef STARLING_BASE_TEXT_H
#define STARLING_BASE_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Text {
    char *data; /* NULL until something is added, then ends in a NUL; may hold other NULs */
    size_t length;
    int64_t capacity;
    bool failed;
} Text;

/* Appends `length` bytes, which may include NULs. */
void text_add_bytes(Text *text, const void *bytes, size_t length);

/* Appends `string`. */
void text_add(Text *text, const char *string);

/* Appends what printf would print in the "C" locale. */
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);

/* Appends `lines`, and a line end if they lack one, unless `text` has them already. */
void text_add_new_lines(Text *text, const Text *lines);

/* The content, "" if there is none. */
const char *text_string(const Text *text);

/* Returns 0, or fails if any addition to `text` ran out of memory. */
int text_status(const Text *text, starling_error *error);

/* Frees the content and leaves `text` empty, ready for use again. */
void text_free(Text *text);

/* Appends advice on an unknown `word`: `Did you mean "x"?` if one of the `count` candidates is
 * close to it, and else "`heading`: a, b, c." */
void text_suggest(Text *text, const char *word, const char *heading, const char *const *candidates,
                  int count);

/* Whether `word` is a C identifier: ASCII letters, digits and underscores, not starting with a
 * digit. */
bool text_is_name(const char *word);

/* The length of the name at the start of `cursor`; 0 if there is none. */
size_t text_name_length(const char *cursor);

#endif
