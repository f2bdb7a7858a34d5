/* Finding a text table's columns by their headers, and explaining them to the user. */
#ifndef STARLING_DATA_TEXT_HEADERS_H
#define STARLING_DATA_TEXT_HEADERS_H

#include "data/dataset.h"
#include "data/text/table.h"

enum { EVERY_NUMERIC_COLUMN = -1 };

/* Sets `*column` to the column of `table` that `source` means, from 0, or for a matrix to
 * EVERY_NUMERIC_COLUMN. */
int headers_choose(const Table *table, const Source *source, int *column, starling_error *error);

/* The only column that has `name` in a line of its header, or -1. The likelier line decides, and
 * letter case matters only between columns. */
int headers_find(const Table *table, const char *name);

/* Whether a column's header is an identifier that no other column has. */
bool headers_is_usable(const Table *table, int column);

/* Appends to `text` sentences on the columns that a cost cannot use by their headers, if there are
 * any. */
void headers_explain(const Table *table, Text *text);

#endif
