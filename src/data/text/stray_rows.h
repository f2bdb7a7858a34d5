/* Lines that have a table's width and would pass for rows, because their words are in columns that
 * the cost does not use: units, settings above or below the table, and subtotals. */
#ifndef STARLING_DATA_TEXT_STRAY_ROWS_H
#define STARLING_DATA_TEXT_STRAY_ROWS_H

#include "data/text/table.h"

/* Whether `cell` ends in "total", in any letter case. */
static inline bool cell_ends_in_total(Cell cell)
{
    const char *end = cell.end;
    return end - cell.start >= 5 && (end[-1] | 0x20) == 'l' && (end[-2] | 0x20) == 'a' &&
           (end[-3] | 0x20) == 't' && (end[-4] | 0x20) == 'o' && (end[-5] | 0x20) == 't';
}

/* Whether `cell` is a word, and no number, date or missing value, nor one that is damaged. */
bool cell_is_word(Cell cell);

/* A quick test, for a row's first filled `cell`, which is in `column`: whether stray_rows_check is
 * needed. */
static inline bool stray_row_is_possible(const Table *table, int column, Cell cell)
{
    return cell_ends_in_total(cell) || ((unsigned char)*cell.start > '9' &&
                                        table->columns[column].has_few_words && cell_is_word(cell));
}

/* What the first row, `record`, seems to be. Call it once the columns have their types. */
FirstRow stray_rows_classify_first(const Table *table, const Record *record);

/* Fails if the first row seems to hold units, unless the job gives "first_line". Dashes alone are
 * refused only if `refuses_missing`. */
int stray_rows_check_units(const Table *table, bool refuses_missing, starling_error *error);

/* Reads the table again, and fails if it has subtotals, or starts or ends with other lines. If
 * leaving lines out would mend it, it sets the table's `likely_lines`. */
int stray_rows_check(Table *table, starling_error *error);

#endif
