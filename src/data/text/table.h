/* A text table, such as CSV. table_open.c finds its layout from the start of the file, with
 * sample.c and dialect.c. table_load.c parses its columns, with segment.c and decimal_mark.c. */
#ifndef STARLING_DATA_TEXT_TABLE_H
#define STARLING_DATA_TEXT_TABLE_H

#include "data/input.h"

enum { MOST_TABLE_COLUMNS = 16384, LONGEST_RECORD = 16 << 20, MOST_SAMPLED_LINES = 250000 };

/* Why choosing a column by its position could give the wrong numbers. */
typedef enum Ambiguity {
    AMBIGUOUS_NOTHING,
    AMBIGUOUS_HEADER, /* the header could be a damaged row */
    AMBIGUOUS_COMMA   /* one column with commas in its numbers could be several under a title */
} Ambiguity;

typedef struct Table {
    const Input *input;
    char decimal; /* as the job gives it, or 0 */
    char delimiter;
    int width;
    char **headers;      /* UTF-8; column1, column2 and so on if the file has none */
    bool *holds_text;    /* for each column: labels, dates or an unnamed index */
    bool *is_repeated;   /* for each column: another has the same header */
    int64_t header_line; /* from 1; 0 if there is none */
    Ambiguity ambiguity;
    int64_t start, start_line; /* of the rows, in a Window's text */
    bool starts_with_numbers;  /* the first column is numeric */
    unsigned spellings;        /* a bit for each Spelling in the first rows */

    int64_t rows; /* an estimate until `counted` */
    bool counted;
    double **values; /* of each column; NULL unless loaded */
} Table;

/* Reads the start of `input`, which must outlive the table. `decimal` is the job's decimal mark, or
 * 0. `expected` is a header that the job asks for, or NULL: it decides between lines that could be
 * the header. Call table_close even after a failure. */
int table_open(const Input *input, char decimal, const char *expected, Table *table,
               starling_error *error);

/* Frees the headers and the loaded columns. `table` may be all zeros. */
void table_close(Table *table);

/* Counts and checks the rows, and fills `values` for the listed columns, which must be distinct
 * and not loaded. After a failure none of them is. */
int table_load(Table *table, const int *columns, int count, starling_error *error);

/* Frees the values of `column`, which can be loaded again. */
void table_unload(Table *table, int column);

/* Puts the file, `line` and `column` in front of the message in `error`, and returns its status. */
int table_locate(const Table *table, int64_t line, int column, starling_error *error);

#endif
