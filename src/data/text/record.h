/* Splitting a table's text into records and cells. A record is a line, or several if a quoted cell
 * spans them. The text must end with a line end. */
#ifndef STARLING_DATA_TEXT_RECORD_H
#define STARLING_DATA_TEXT_RECORD_H

#include "base/text.h"

/* A stretch of the text, without the spaces and quotes around it. */
typedef struct Cell {
    const char *start, *end;
    bool quoted;
} Cell;

typedef enum RecordKind {
    RECORD_CELLS,
    RECORD_BLANK,      /* every cell is empty */
    RECORD_COMMENT,    /* "#" alone or before a space; has no cells */
    RECORD_OPEN_QUOTE, /* the text ends inside quotes */
    RECORD_STRAY_QUOTE /* quotes span lines and then close in the middle of a cell */
} RecordKind;

/* The caller sets the first two members. Cells beyond the capacity are counted, not stored. */
typedef struct Record {
    Cell *cells;
    int capacity;
    int count;
    int used; /* the count without empty cells at the end */
    int lines;
    const char *next;
} Record;

/* Whether `c` is part of a line end. */
static inline bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

/* The first character from `cursor` on that is not a space, or a tab that is no `delimiter`. */
static inline const char *skip_padding(const char *cursor, char delimiter)
{
    while (*cursor == ' ' || (*cursor == '\t' && delimiter != '\t'))
        cursor++;
    return cursor;
}

/* The delimiter or line end after a cell without quotes. */
static inline const char *find_cell_end(const char *cursor, char delimiter)
{
    for (;; cursor++) {
        /* Two comparisons pass over nearly every byte. */
        while ((unsigned char)*cursor > '\r' && *cursor != delimiter)
            cursor++;
        if (*cursor == delimiter || ends_line(*cursor) || (*cursor == '\t' && delimiter == ' '))
            return cursor;
    }
}

/* Splits the record at `cursor` into `record`. `end` is the end of the text. The `delimiter` ' '
 * stands for any run of spaces and tabs. */
RecordKind record_split(const char *cursor, const char *end, char delimiter, Record *record);

/* The start of the line after the one that `cursor` is in. */
const char *record_next_line(const char *cursor, const char *end);

/* Whether the first cell starts with an unquoted "#", which could be a comment or a value. */
static inline bool record_has_hash(const Record *record)
{
    const Cell *first = &record->cells[0];
    return !first->quoted && first->start < first->end && *first->start == '#';
}

/* Whether the cell is one of `words`, which each end in '|'. Letter case is ignored if `fold`. */
bool cell_is_one_of(Cell cell, const char *words, bool fold);

/* The cell as UTF-8 on one line, with single spaces between words. Free it; NULL if out of
 * memory. */
char *cell_text(Cell cell);

/* Replaces `label` by the cell as UTF-8, with its inner spaces and line ends as they are. */
int cell_label(Cell cell, Text *label, starling_error *error);

/* The start of a cell, returned by value. */
typedef struct Excerpt {
    char text[208];
} Excerpt;

/* As cell_text, for a message: cut short if it is long, and with nothing to free. */
Excerpt cell_excerpt(Cell cell);

/* Whether two strings differ at most in the case of ASCII letters. */
bool same_but_for_case(const char *a, const char *b);

#endif
