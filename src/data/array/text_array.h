/* Arrays of text, which are read as Labels. This is what their formats share. */
#ifndef STARLING_DATA_ARRAY_TEXT_ARRAY_H
#define STARLING_DATA_ARRAY_TEXT_ARRAY_H

#include "data/array/array.h"

enum { LONGEST_TEXT = 1 << 20 }; /* characters in one text of fixed length */

/* One text as it is stored. A NUL character ends it early. */
typedef struct Characters {
    const char *first;
    int64_t count;
    int64_t stride;       /* bytes from one character to the next */
    int bytes;            /* 1 for UTF-8 or else Windows-1252, 2 for UTF-16 and 4 for UTF-32 */
    bool swapped;         /* in the other byte order than this machine's */
    bool is_space_padded; /* spaces at its end are no part of it */
} Characters;

/* Where the texts of an array go while it is read. */
struct TextSink {
    const Array *array;
    Labels *labels;
    Text text, decoded; /* working memory */
};

/* Makes `array` one of texts of `width` characters of `bytes` each. Returns false if the width is
 * not from 1 to LONGEST_TEXT. */
bool array_set_text(Array *array, int bytes, int64_t width, bool swapped);

/* Appends one text to `sink`. */
int text_sink_add(TextSink *sink, Characters characters, starling_error *error);

/* Appends a C `string` to `sink`. NULL is an empty text. */
int text_sink_add_string(TextSink *sink, const char *string, starling_error *error);

/* Divides an array of text into `rows`, for array_rows. */
int text_array_rows(Array *array, int axes, ArrayRows *rows, starling_error *error);

/* Fails for an array of text that is read as numbers. */
int text_array_refuse_numbers(const Array *array, starling_error *error);

#endif
