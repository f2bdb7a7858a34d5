/* A column of text, as its distinct texts and the number of each row's. Start from {0}. */
#ifndef STARLING_DATA_LABELS_H
#define STARLING_DATA_LABELS_H

#include "base/allocations.h"
#include "base/names.h"
#include "data/text/dates.h"

#include <stdint.h>

enum { NO_LABEL = -1 };

typedef struct Labels {
    int32_t *codes; /* for each row an index into `texts`, or NO_LABEL for an empty cell */
    int64_t rows;
    const char **texts; /* UTF-8, in the order in which they first appear */
    int count;
    DateForm date_form; /* of all the texts, once they are sorted; else DATE_NONE */

    int64_t code_capacity, text_capacity;
    Names index;
    Allocations memory;
} Labels;

/* Appends a row whose text is `text`, which is copied. */
int labels_add(Labels *labels, const char *text, starling_error *error);

/* Puts the texts in the order of their bytes or, if all are ISO 8601 dates of one form, of time. It
 * changes the codes to match: texts for one moment all get that of the first. No row may be added
 * afterwards. */
int labels_sort(Labels *labels, starling_error *error);

/* The order of two texts among sorted `labels`, as strcmp gives it. */
int labels_compare(const Labels *labels, const char *first, const char *second);

/* Frees `labels` and leaves them empty. */
void labels_free(Labels *labels);

#endif
