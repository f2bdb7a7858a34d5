/* A growing string. Start from {0}. A failed allocation sets `failed` and makes later additions
 * do nothing, so one check at the end is enough. */
#ifndef STARLING_BASE_TEXT_H
#define STARLING_BASE_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Text {
    char *data; /* NULL until something is added, then ends in a NUL; may hold other NULs */
    size_t length, capacity;
    bool failed;
} Text;

void text_add_bytes(Text *text, const void *bytes, size_t length);
void text_add(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);

/* The content, "" if there is none. */
const char *text_string(const Text *text);

/* Reports an allocation that failed. */
int text_status(const Text *text, starling_error *error);

void text_free(Text *text);

/* Adds `Did you mean "x"?` if a candidate is close, and else "`heading`: a, b, c." */
void text_suggest(Text *text, const char *word, const char *heading, const char *const *candidates,
                  int count);

/* ASCII letters, digits and underscores, not starting with a digit. */
bool text_is_name(const char *word);

/* The length of the name at the start of `cursor`; 0 if there is none. */
size_t text_name_length(const char *cursor);

#endif
