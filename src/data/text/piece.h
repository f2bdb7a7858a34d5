/* Parsing one stretch of a table's rows. Pieces share nothing that they write to. */
#ifndef STARLING_DATA_TEXT_PIECE_H
#define STARLING_DATA_TEXT_PIECE_H

#include "data/text/decimal.h"
#include "data/text/record.h"
#include "data/text/table.h"

/* What all the pieces of one load do. */
typedef struct Selection {
    const Table *table;
    const int *columns;
    int count;
    const int *places; /* for each column of the table, its index in `columns`, or -1 */
    char mark;         /* as for decimal_parse */
} Selection;

typedef enum Problem {
    PROBLEM_NONE,
    PROBLEM_OPEN_QUOTE, /* no problem yet, if more text follows */
    PROBLEM_STRAY_QUOTE,
    PROBLEM_RAGGED,
    PROBLEM_HASH,
    PROBLEM_CELL,
    PROBLEM_MEMORY
} Problem;

typedef struct Spot {
    int64_t line; /* from 0 at the start of the piece */
    int column;
    Cell cell;
} Spot;

/* Start from {0}, and set `start` and `limit` before each parse. */
typedef struct Piece {
    const char *start, *limit; /* the records that start in this range are parsed */
    const char *stop;          /* after the last of them, or at the one with the problem */
    int64_t lines, rows;
    double *values; /* row after row */
    int64_t capacity;
    Record record;

    unsigned spellings;
    Spot first[SPELLING_NONE]; /* of each spelling */
    Spot label;                /* the first filled cell of the last row */
    Problem problem;
    Spot trouble;
} Piece;

/* `end` is the end of the text, which the last record may reach. */
void piece_parse(Piece *piece, const Selection *selection, const char *end);

/* Describes the problem of a piece that starts on `line`. */
int piece_report(const Piece *piece, const Table *table, int64_t line, starling_error *error);

void piece_free(Piece *piece);

#endif
