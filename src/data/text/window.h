/* A window on a text file: a buffer of whole lines that moves through it. UTF-16 arrives as UTF-8.
 * Other bytes arrive as they are, since delimiters and digits are the same in UTF-8 and
 * Windows-1252. */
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
    bool last;           /* the text reaches the end of the file */
    bool lacks_line_end; /* the file does, so its last line could have been cut off */
} Window;

/* Drops the first `consumed` bytes of the text and reads `bytes` more from the file. */
int window_advance(Window *window, int64_t consumed, int64_t bytes, starling_error *error);

/* Frees the buffer. */
void window_free(Window *window);

#endif
