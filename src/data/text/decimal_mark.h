/* Deciding a table's decimal mark from how its numbers are spelt. */
#ifndef STARLING_DATA_TEXT_DECIMAL_MARK_H
#define STARLING_DATA_TEXT_DECIMAL_MARK_H

#include "data/text/decimal.h"
#include "data/text/record.h"
#include "data/text/table.h"

/* A cell to quote in a message. */
typedef struct CellExample {
    int64_t line;
    int column;
    Excerpt value;
} CellExample;

/* The spellings in the loaded columns, each with the first cell that has it. Start from {0}. */
typedef struct SpellingsSeen {
    unsigned seen;
    CellExample first[SPELLING_NONE];
} SpellingsSeen;

/* Call this after parsing `table`. It fails if its numbers' decimal marks are mixed, ambiguous or
 * not the job's. If numbers such as 1.234 were read as fractions and prove to be thousands, it sets
 * `*again` to the decimal mark to parse again with, and else to 0. */
int decimal_mark_decide(const SpellingsSeen *spellings_seen, const Table *table, char *again,
                        starling_error *error);

#endif
