/* One cell as a value of its column's type: a real, a long whole number, a date or a missing value.
 * column_types.c chooses the types. */
#ifndef STARLING_DATA_TEXT_CELLS_H
#define STARLING_DATA_TEXT_CELLS_H

#include "data/text/decimal.h"
#include "data/text/table.h"

/* From this size on, a double does not hold every whole number. */
#define LEAST_LONG_NUMBER 0x1p53

/* What 64 bits make of a whole number without an exponent. */
typedef enum WholeKind {
    WHOLE_NOT,     /* the cell is anything else */
    WHOLE_DOUBLE,  /* an int64 that a double holds */
    WHOLE_INT64,   /* an int64 that a double would round */
    WHOLE_TOO_LONG /* no int64 */
} WholeKind;

/* Parses a whole number, which may have thousands separators or a fraction of zeros. `*value` is
 * set for WHOLE_DOUBLE and WHOLE_INT64. */
WholeKind cell_parse_whole(Cell cell, int64_t *value);

/* Whether `cell`, among numbers or dates, stands for no value: it is empty, NaN, NA or the like. */
bool cell_is_missing(Cell cell);

/* The same among text, where "None", "-" and a quoted "NA" are text like any other. */
bool cell_is_missing_text(Cell cell);

/* Writes the value of `cell` in `column` to the 8 bytes of `slot`, and returns how it was spelt;
 * SPELLING_WHOLE if it is no real. Returns SPELLING_NONE for a cell that the column cannot hold.
 * `mark` is as for decimal_parse. */
Spelling cell_convert(const Table *table, int column, Cell cell, char mark, double *slot);

/* Fails for a `cell` on `line` that cell_convert refused, or that is missing, with the reason. */
int cell_refuse(const Table *table, int column, Cell cell, int64_t line, starling_error *error);

#endif
