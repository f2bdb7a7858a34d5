/* The first records of a table under one delimiter, with the kind of each cell. dialect.c draws its
 * conclusions from them. */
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
    bool counts_dates;    /* as numbers */
    char delimiter;
    Record record;
    Line *lines;
    int count;
    int64_t capacity;
    TextPosition bad_quote;    /* the record that ended the sample */
    int *chosen, chosen_count; /* the lines that sample_count_column looks at */
    Text kinds;                /* a CellKind in each byte */
    int cells;                 /* in a typical row */
    int used;                  /* the most that such a row fills */
    bool *numeric;             /* for each of those columns */
} TextSample;

/* Cells of each kind. `text` is the words and the damaged numbers together. */
typedef struct KindCounts {
    int of[CELL_KINDS];
    int text;
} KindCounts;

/* Reads the records from `start` on. First set `end`, `expected`, `counts_dates`, `delimiter` and
 * the record's memory, and call sample_free even after a failure. `used` stays 0 if no line holds a
 * number. */
int sample_read(TextSample *sample, TextPosition start, starling_error *error);

/* Frees what sample_read allocated. */
void sample_free(TextSample *sample);

/* The kind of `cell`. If it is a number, also adds it to the counts of `line`. */
CellKind sample_classify(Cell cell, Line *line);

/* The kind of the cell of `line` in `column`; CELL_EMPTY beyond its end. */
CellKind sample_kind(const TextSample *sample, const Line *line, int column);

/* Whether `line` holds a number and has the cell count that holds most of the sample's numbers. */
bool sample_is_typical(const TextSample *sample, const Line *line);

/* Whether a record of `count` cells, of which `used` come before the empty ones at its end, is as
 * wide as the typical row. */
bool sample_fits(const TextSample *sample, int count, int used);

/* Counts the kinds in a column, over the lines that are `chosen`. */
KindCounts sample_count_column(const TextSample *sample, int column);

/* Counts the kinds of a line's cells: all of them, or those in numeric columns. */
KindCounts sample_count_line(const TextSample *sample, const Line *line, bool all);

#endif
