/* A text file seen a stretch of whole lines at a time. UTF-16 arrives as UTF-8. Other bytes
 * arrive as they are, since delimiters and digits are the same in every encoding that is read. */
#ifndef STARLING_DATA_TEXT_WINDOW_H
#define STARLING_DATA_TEXT_WINDOW_H

#include "data/input.h"

/* Start from {.input = input}. */
typedef struct Window {
    const Input *input;
    int64_t offset; /* bytes read from the file */
    char *text;     /* `filled` bytes and a NUL */
    int64_t length; /* of the whole lines: 0, or text[length - 1] ends a line */
    int64_t filled, capacity;
    bool last; /* the text reaches the end of the file */
} Window;

/* Drops the first `consumed` bytes of the text and reads `bytes` more from the file. */
int window_advance(Window *window, int64_t consumed, int64_t bytes, starling_error *error);
void window_free(Window *window);

#endif
