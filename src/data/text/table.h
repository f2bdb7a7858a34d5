/* A text table, such as CSV. table_open.c finds its layout from the start of the file, with
 * sample.c and dialect.c. table_load.c parses its columns, with segment.c and decimal_mark.c, and
 * has blocks.c, stray_rows.c and summary.c check that the rows are all of one table. */
#ifndef STARLING_DATA_TEXT_TABLE_H
#define STARLING_DATA_TEXT_TABLE_H

#include "data/column.h"
#include "data/input.h"
#include "data/labels.h"
#include "data/text/dates.h"
#include "data/text/window.h"

enum { MOST_TABLE_COLUMNS = 16384, LONGEST_RECORD = 16 << 20, MOST_SAMPLED_LINES = 250000 };
enum { MOST_HEADER_LINES = 4 };

/* Why choosing a column by its position could give the wrong numbers. */
typedef enum Ambiguity {
    AMBIGUOUS_NOTHING,
    AMBIGUOUS_HEADER, /* the header could be a damaged row */
    AMBIGUOUS_COMMA   /* one column with commas in its numbers could be several under a title */
} Ambiguity;

/* What a job says about a table. Each member is 0 if it says nothing. */
typedef struct TableOptions {
    char decimal;
    double unit_seconds;    /* with it, columns of dates are converted */
    LineRange lines;        /* that hold the table, with its header */
    bool lines_are_guessed; /* and not the user's word, so that what is in them is still checked */
} TableOptions;

/* What the line below the header seems to be. */
typedef enum FirstRow { FIRST_ROW_DATA, FIRST_ROW_UNITS, FIRST_ROW_DASHES } FirstRow;

/* What the first rows of a column of reals say about rounding a long whole number in it. */
typedef enum WholeNumbers {
    WHOLE_NUMBERS_ROUNDED, /* they are measures, so it is rounded like any other number */
    WHOLE_NUMBERS_SHORT,   /* all are whole, and doubles hold them: it is refused */
    WHOLE_NUMBERS_TOO_LONG /* all are long, and no int64 holds some: it is refused */
} WholeNumbers;

typedef struct TableColumn {
    Column type; /* without a name: ELEMENT_REAL, or ELEMENT_INT64 with a fill */
    WholeNumbers whole_numbers;
    DateForm date_form;    /* of a column of ISO 8601 dates, converted or not */
    int64_t tick_rate;     /* of converted dates: the ticks in a second */
    bool has_other_dates;  /* such as 01/02/2024 */
    uint32_t usual_labels; /* words such as "min" in its first rows, which mark no summary there */
    bool has_few_words;    /* its first rows have numbers or dates, and at most a few words */
    bool has_one_word;     /* exactly one of their cells is a word */
    bool has_booleans;     /* their words are all true or false */
} TableColumn;

/* A further line of a header. */
typedef struct HeaderLine {
    int64_t line;
    char **cells; /* as a Table's `headers` */
} HeaderLine;

/* Empty rows that have filled ones after them. */
typedef struct EmptyRows {
    int64_t count;
    uint64_t places; /* the sum, over them, of the number of rows above */
} EmptyRows;

typedef struct Table {
    const Input *input;
    TableOptions options;
    /* Set it before the first load, and leave it. A missing cell then loads as NaN or as its
     * column's fill, and so do those that a short row lacks. A row of only delimiters, or an empty
     * line in a single column, counts as a row unless only such rows follow. */
    bool allows_missing;
    char delimiter;
    int width;
    char **headers; /* UTF-8; column1, column2 and so on if the file has none */
    TableColumn *columns;
    bool *holds_text;    /* for each column: labels, dates or an unnamed index */
    bool *is_repeated;   /* for each column: another has the same header */
    int64_t header_line; /* from 1; 0 if there is none */
    HeaderLine other_headers[MOST_HEADER_LINES - 1]; /* from the lowest up */
    int other_header_count;
    bool is_octave;         /* the file is in Octave's text format */
    LineRange likely_lines; /* after a refusal: the lines that would mend it, if they are clear */
    Ambiguity ambiguity;
    FirstRow first_row;
    bool is_chosen_by_number;  /* a column is, so the header may be none */
    int64_t start, start_line; /* of the rows, in a Window's text */
    bool starts_with_numbers;  /* the first column is numeric */
    unsigned spellings;        /* a bit for each Spelling in the first rows */

    int64_t rows; /* an estimate until `counted` */
    bool counted;
    EmptyRows passed_over; /* once counted: those that `allows_missing` would make rows of */
    double **values; /* of each column; NULL unless loaded. An int64 takes the place of a double */
} Table;

/* Whether the job says where `table` starts. Its first rows are then taken as they are. */
static inline bool table_start_is_given(const Table *table)
{
    return table->options.lines.first && !table->options.lines_are_guessed;
}

/* The same for its end and its last rows. */
static inline bool table_end_is_given(const Table *table)
{
    return table->options.lines.last && !table->options.lines_are_guessed;
}

/* Reads the start of `input`, which must outlive the table. `expected` is a header that the job
 * asks for, or NULL: it decides between lines that could be the header. Call table_close even after
 * a failure. */
int table_open(const Input *input, TableOptions options, const char *expected, Table *table,
               starling_error *error);

/* Frees the headers and the loaded columns. `table` may be all zeros. */
void table_close(Table *table);

/* Counts and checks the rows, and fills `values` for the listed columns, which must be distinct
 * and not loaded. After a failure none of them is. */
int table_load(Table *table, const int *columns, int count, starling_error *error);

/* Is given the `cell` of data row `row`, from 0, which starts on `line`. A failure ends the pass.
 */
typedef int CellVisitor(void *context, int64_t row, int64_t line, Cell cell, starling_error *error);

/* Counts and checks the rows as table_load does, and calls `visit` for each cell of `column` in
 * order. It may go on to empty rows at the end, which are not counted. */
int table_visit_cells(Table *table, int column, CellVisitor *visit, void *context,
                      starling_error *error);

/* Reads any `column` as text into empty `labels`, with the rows of table_load. A missing cell is
 * NO_LABEL, with or without `allows_missing`. After a failure the labels are empty. */
int table_read_labels(Table *table, int column, Labels *labels, starling_error *error);

/* Fails for the missing cell of `column` in data row `row`, from 0, as table_load does without
 * `allows_missing`. It reads the file again to find the line. */
int table_refuse_missing(const Table *table, int column, int64_t row, starling_error *error);

/* Frees the values of `column`, which can be loaded again. */
void table_unload(Table *table, int column);

/* Puts the file, `line` and `column` in front of the message in `error`, and returns its status. */
int table_locate(const Table *table, int64_t line, int column, starling_error *error);

#endif
