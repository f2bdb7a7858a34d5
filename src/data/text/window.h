/* A window on a text file: a buffer of whole lines that moves through it. A gzipped file arrives
 * inflated, and UTF-16 as UTF-8. Other bytes arrive as they are, since delimiters and digits are
 * the same in UTF-8 and Windows-1252. */
#ifndef STARLING_DATA_TEXT_WINDOW_H
#define STARLING_DATA_TEXT_WINDOW_H

#include "data/gzip.h"

/* Lines of a file, from 1. A member that is 0 stands for the file's start or end. */
typedef struct LineRange {
    int64_t first, last;
} LineRange;

/* Whether `a` and `b` are the same lines, as far as that shows without the file. */
static inline bool line_ranges_equal(LineRange a, LineRange b)
{
    return a.last == b.last && (a.first == b.first || a.first + b.first == 1);
}

/* Start from {.input = input, .lines = lines}. */
typedef struct Window {
    const Input *input;
    LineRange lines; /* the text is these alone */
    char *text;      /* `filled` bytes and a NUL */
    int64_t length;  /* of the whole lines: 0, or text[length - 1] ends a line */
    int64_t filled, capacity;
    bool last;           /* the text reaches the end of the file or of `lines` */
    bool lacks_line_end; /* the file does, so its last line could have been cut off */

    Gzip *gzip;
    int64_t offset;    /* bytes read from the file, after inflating */
    int64_t decoded;   /* the bytes of text that they gave */
    int64_t line_ends; /* in that text, if there are `lines` to find */
    bool has_begun;    /* the first of those lines has been reached */
    char previous;     /* the last character that was searched for line ends */
} Window;

/* Drops the first `consumed` bytes of the text and reads about `bytes` more from the file. Fails if
 * the file ends before its `lines` do. */
int window_advance(Window *window, int64_t consumed, int64_t bytes, starling_error *error);

/* An estimate of the bytes of text between the window's start and the end of the file. */
double window_estimate_bytes(const Window *window);

/* Call this after the `last` text, which it spoils. It tests the checksum of a gzipped file that
 * goes on after `lines`. */
int window_finish(Window *window, starling_error *error);

/* Frees the buffer. */
void window_free(Window *window);

/* Reads a file line by line. Start from {.window = ...}, and free the window. */
typedef struct LineReader {
    Window window;
    const char *text, *end; /* the current line, with its line end; NULL after the last */
    int64_t line;           /* its number in the file */
} LineReader;

/* Moves `reader` to its next line. A line that is longer than any row may be ends the text. */
int line_reader_next(LineReader *reader, starling_error *error);

#endif
