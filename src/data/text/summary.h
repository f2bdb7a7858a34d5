/* Rows at the end of a table that summarise the others, such as a mean and a standard deviation. */
#ifndef STARLING_DATA_TEXT_SUMMARY_H
#define STARLING_DATA_TEXT_SUMMARY_H

#include "data/text/table.h"

/* Summaries are looked for in this many rows at the end. */
enum { MOST_SUMMARY_ROWS = 32 };

/* A quick test, for the last rows of the text between `start` and `end`: whether one has a word
 * that could label a summary. If there are few rows, the answer for the text before, `earlier`,
 * counts too. */
bool summary_is_possible(const Table *table, const char *start, const char *end, bool earlier);

/* Reads the table again, and fails if it ends in summaries. It then sets `*first_line` to where
 * they start, and the table's `likely_lines` to those without them. */
int summary_check(Table *table, int64_t *first_line, starling_error *error);

#endif
