/* The fields of a cost's Row: the columns that it uses, and no others. */
#ifndef STARLING_COMPILE_FIELDS_H
#define STARLING_COMPILE_FIELDS_H

#include "data/dataset.h"
#include "kernels/common/launch.h"

enum { LONGEST_NAME = 127 };

typedef struct Field {
    char name[LONGEST_NAME + 1];
    int column;
    char spelling[LONGEST_NAME + 1]; /* see fields_check_spelling; "" until then */
} Field;

typedef struct Fields {
    const Dataset *rows; /* NULL for a job without them */
    Field list[STARLING_MOST_COLUMNS];
    int count;
} Fields;

/* Sets `*field` to the field `name` for the dataset's `column`, adding it if it is new. With `name`
 * NULL any field of that column will do, and a new one gets a generated name. */
int fields_use(Fields *fields, int column, const char *name, const Field **field,
               starling_error *error);

/* Records that the cost writes `spelling` for `column`, after fields_use. Fails if it has also
 * written that name in another letter case, or an alias of it: one of the two was surely meant to
 * be something else.
 */
int fields_check_spelling(Fields *fields, int column, const char *spelling, starling_error *error);

#endif
