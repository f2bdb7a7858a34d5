/* A segment is a run of a table's lines that one thread parses. Segments share nothing that they
 * write to. */
#ifndef STARLING_DATA_TEXT_SEGMENT_H
#define STARLING_DATA_TEXT_SEGMENT_H

#include "data/text/decimal.h"
#include "data/text/record.h"
#include "data/text/table.h"

/* The columns that every segment of one load parses. */
typedef struct LoadedColumns {
    const Table *table;
    const int *columns;
    int count;
    const int *places;   /* for each column of the table, its index in `columns`, or -1 */
    char mark;           /* as for decimal_parse */
    int visited;         /* the column whose cells are kept as text, or -1 */
    const char *cut_end; /* the end of the text if its last line could be cut off, or NULL */
} LoadedColumns;

typedef enum ParseError {
    PARSE_OK,
    PARSE_OPEN_QUOTE, /* no problem yet, if more text follows */
    PARSE_STRAY_QUOTE,
    PARSE_RAGGED,
    PARSE_SHORT, /* a row that `allows_missing` would accept */
    PARSE_HASH,
    PARSE_CELL,
    PARSE_MEMORY
} ParseError;

typedef struct LocatedCell {
    int64_t line; /* from 0 at the start of the segment */
    int column;
    Cell cell;
} LocatedCell;

/* Start from {0}, and set `start` and `limit` before each parse. */
typedef struct Segment {
    const char *start, *limit; /* the records that start in this range are parsed */
    const char *stop;          /* after the last of them, or at the one with the problem */
    int64_t lines, rows;
    double *values; /* row after row */
    int64_t capacity;
    LocatedCell *cells; /* of the visited column */
    int64_t cell_capacity;
    Record record;
    EmptyRows passed_over; /* with those at the segment's end */
    int64_t empty_at_end;  /* since the last filled row, whether passed over or counted */
    bool has_filled_row;
    bool may_have_stray_row;

    unsigned spellings;
    LocatedCell first[SPELLING_NONE]; /* of each spelling */
    bool starts_with_comment;         /* before its first row */
    int64_t rows_before_comment;      /* the first one after that row; 0 if there is none */
    ParseError problem;
    LocatedCell bad_cell;
} Segment;

/* Parses the `loaded` columns of the segment's records, up to the first error. `end` is the end of
 * the text, which the last record may reach. */
void segment_parse(Segment *segment, const LoadedColumns *loaded, const char *end);

/* Whether the record with the segment's `problem` looks like no row of the table at all. */
bool segment_met_other_line(const Segment *segment);

/* Fails with the `problem` of a segment that starts on `line` of `table`. */
int segment_report(const Segment *segment, const Table *table, int64_t line, starling_error *error);

/* Frees the segment's buffers. */
void segment_free(Segment *segment);

#endif
