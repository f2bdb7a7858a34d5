/* The first records of a table under one delimiter, with the kind of each cell. */
#ifndef STARLING_DATA_TEXT_SAMPLE_H
#define STARLING_DATA_TEXT_SAMPLE_H

#include "data/text/record.h"

/* A place in the text. `text` is NULL for none. */
typedef struct TextPosition {
    const char *text;
    int64_t line;
} TextPosition;

typedef enum CellKind {
    CELL_EMPTY,
    CELL_NUMBER,
    CELL_MISSING,
    CELL_WORD,
    CELL_DAMAGED, /* starts like a number and is none */
    CELL_KINDS
} CellKind;

/* A record that has cells. */
typedef struct Line {
    TextPosition place, next;
    TextPosition comment; /* the text of the comment just above it */
    int count, used, numbers;
    size_t kinds; /* where its cells' kinds start */
    int64_t digits;
    unsigned spellings;
    bool hash, quoted; /* of its first cell */
} Line;

typedef struct TextSample {
    const char *end;
    const char *expected; /* as for table_open */
    char delimiter;
    Record record;
    Line *lines;
    int count;
    int64_t capacity;
    TextPosition bad_quote;    /* the record that ended the sample */
    int *chosen, chosen_count; /* has room for every line */
    Text kinds;                /* a CellKind in each byte */
    int cells;                 /* in a typical row */
    int used;                  /* the most that such a row fills */
    bool *numeric;             /* for each of those columns */
} TextSample;

typedef struct KindCounts {
    int of[CELL_KINDS];
    int text;
} KindCounts;

/* The caller sets `end`, `expected`, `delimiter` and the record's memory, and frees the sample
 * even after a failure. `used` stays 0 if no line holds a number. */
int sample_read(TextSample *sample, TextPosition start, starling_error *error);
void sample_free(TextSample *sample);

/* If the cell is a number, adds it to the line's counts. */
CellKind sample_classify(Cell cell, Line *line);

CellKind sample_kind(const TextSample *sample, const Line *line, int column);
bool sample_is_typical(const TextSample *sample, const Line *line);

/* Whether a record is as wide as the typical row, but for empty cells at the end of either. */
bool sample_fits(const TextSample *sample, int count, int used);

/* Counts the kinds in a column, over the lines that are `chosen`. */
KindCounts sample_count_column(const TextSample *sample, int column);

/* Counts the kinds of a line's cells: all of them, or those in numeric columns. */
KindCounts sample_count_line(const TextSample *sample, const Line *line, bool all);

#endif
