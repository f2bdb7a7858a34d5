/* A table's dialect under one delimiter: its width, its header and where its rows begin.
 * table_open.c detects one for each delimiter, and keeps the best. */
#ifndef STARLING_DATA_TEXT_DIALECT_H
#define STARLING_DATA_TEXT_DIALECT_H

#include "data/text/sample.h"
#include "data/text/table.h"

typedef struct Dialect {
    TextPosition header, rows;
    TextPosition other_headers[MOST_HEADER_LINES - 1]; /* from the lowest up */
    int other_header_count;
    TextPosition ragged;    /* a line that is just above the rows and has another width */
    TextPosition bad_quote; /* the record that ended the dialect */
    int64_t digits;         /* in the rows' numbers: how much of the text the delimiter explains */
    int width;              /* 0 if no line holds a number */
    int ragged_width, rows_seen;
    unsigned spellings;
    char delimiter, header_delimiter;
    bool header_in_comment;
    bool header_is_ambiguous; /* it could be a damaged row */
    bool header_lacks_index;  /* it has no cell for the first column */
    bool is_all_numeric;      /* the rows all have the width and hold no text */
    bool is_cut;              /* at MOST_SAMPLED_LINES */
    bool starts_with_numbers;
    uint8_t text_columns[MOST_TABLE_COLUMNS / 8]; /* a bit for each that holds labels or dates */
} Dialect;

/* The text in which dialects are looked for. */
typedef struct DialectSearch {
    TextPosition start;
    const char *end;
    const char *expected; /* as for table_open */
    bool counts_dates;    /* as numbers, for a table that has no others */
    Cell *cells;          /* scratch memory for MOST_TABLE_COLUMNS cells */
} DialectSearch;

/* Fills `dialect` from the text of `search`, split at `delimiter`. */
int dialect_detect(const DialectSearch *search, char delimiter, Dialect *dialect,
                   starling_error *error);

/* The same for a table of text alone, whose header is known only if it is the first line and has
 * the expected name. Otherwise the width is 0. */
Dialect dialect_of_text(const DialectSearch *search, char delimiter);

#endif
