/* A column of text, as its distinct texts and the number of each row's. Start from {0}. */
#ifndef STARLING_DATA_LABELS_H
#define STARLING_DATA_LABELS_H

#include "base/allocations.h"
#include "base/names.h"

#include <stdint.h>

enum { NO_LABEL = -1 };

typedef struct Labels {
    int32_t *codes; /* for each row an index into `texts`, or NO_LABEL for an empty cell */
    int64_t rows;
    const char **texts; /* UTF-8, in the order in which they first appear */
    int count;

    int64_t code_capacity, text_capacity;
    Names index;
    Allocations memory;
} Labels;

/* Appends a row whose text is `text`, which is copied. */
int labels_add(Labels *labels, const char *text, starling_error *error);

/* Puts the texts in the order of their bytes, and changes the codes to match. No row may be added
 * afterwards. */
int labels_sort(Labels *labels, starling_error *error);

/* Frees `labels` and leaves them empty. */
void labels_free(Labels *labels);

#endif
