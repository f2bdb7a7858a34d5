/* Choosing the type of each column of a table from its first rows. */
#ifndef STARLING_DATA_TEXT_COLUMN_TYPES_H
#define STARLING_DATA_TEXT_COLUMN_TYPES_H

#include "data/text/table.h"

/* Fills the `columns` of `table`, whose layout is known, from the records between `rows` and `end`.
 * `cells` is scratch memory for a row. */
int column_types_choose(Table *table, const char *rows, const char *end, Cell *cells,
                        starling_error *error);

/* Fails if the `rows` of a loaded `column` are times of day that rise through midnight. */
int column_types_check_midnight(const Table *table, int column, int64_t rows,
                                starling_error *error);

#endif
