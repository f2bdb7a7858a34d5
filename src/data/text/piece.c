#include "data/text/piece.h"

#include "base/list.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Problem parse_row(Piece *piece, const Selection *selection)
{
    const Cell *cells = piece->record.cells;
    for (int i = 0; i < selection->count; i++) {
        int column = selection->columns[i];
        double *value = &piece->values[piece->rows * selection->count + i];
        Spelling spelling =
            decimal_parse(cells[column].start, cells[column].end, selection->mark, value);
        if (spelling == SPELLING_NONE || isinf(*value)) {
            piece->trouble = (Spot){piece->lines, column, cells[column]};
            return PROBLEM_CELL;
        }
        if (!(piece->spellings >> spelling & 1)) {
            piece->spellings |= 1U << spelling;
            piece->first[spelling] = (Spot){piece->lines, column, cells[column]};
        }
    }
    int filled = 0;
    while (filled + 1 < piece->record.used && cells[filled].start == cells[filled].end)
        filled++;
    piece->label = (Spot){piece->lines, filled, cells[filled]};
    piece->rows++;
    return PROBLEM_NONE;
}

/* Nearly every row is plain numbers in spellings that have been seen, and is parsed here in one
 * pass, without splitting. Returns false for anything else, which parse_record then decides. */
static bool parse_plain_row(Piece *piece, const Selection *selection, const char *end)
{
    char delimiter = selection->table->delimiter;
    int width = selection->table->width;
    const char *cursor = piece->stop;
    Cell label = {0};
    for (int column = 0; column < width; column++) {
        if (column && *cursor != delimiter)
            return false;
        const char *start = cursor = skip_padding(cursor + (column > 0), delimiter);
        int place = selection->places[column];
        if (place >= 0) {
            double *value = &piece->values[piece->rows * selection->count + place];
            Spelling spelling = decimal_scan(&cursor, end, delimiter, selection->mark, value);
            if (spelling == SPELLING_NONE || !(piece->spellings >> spelling & 1) || isinf(*value))
                return false;
        } else {
            cursor = find_cell_end(start, delimiter);
            if (cursor == start || *start == '"' || *start == '#' ||
                (unsigned char)cursor[-1] <= ' ')
                return false;
        }
        if (!column)
            label = (Cell){start, cursor, false};
    }
    if (!ends_line(*cursor))
        return false;
    piece->label = (Spot){piece->lines, 0, label};
    piece->record.next = record_next_line(cursor, end);
    piece->record.lines = 1;
    piece->rows++;
    return true;
}

static bool is_commented_number(Cell cell)
{
    double value;
    return decimal_parse(cell.start + 1, cell.end, 0, &value) != SPELLING_NONE;
}

static Problem parse_record(Piece *piece, const Selection *selection, const char *end)
{
    const Table *table = selection->table;
    Record *record = &piece->record;
    switch (record_split(piece->stop, end, table->delimiter, record)) {
    case RECORD_OPEN_QUOTE:
        return PROBLEM_OPEN_QUOTE;
    case RECORD_STRAY_QUOTE:
        return PROBLEM_STRAY_QUOTE;
    case RECORD_COMMENT:
        return PROBLEM_NONE;
    case RECORD_BLANK:
        /* pandas writes a missing value in a single column as "". */
        if (table->width > 1 || !record->cells[0].quoted)
            return PROBLEM_NONE;
        break;
    case RECORD_CELLS:
        break;
    }
    bool fits = record->count >= table->width && record->used <= table->width;
    if (record_has_hash(record)) {
        /* "#N/A" and "#12" are values, so only a word of another width is surely a comment. */
        Cell first = record->cells[0];
        bool number = is_commented_number(first);
        if (!fits && !number && !memchr(first.start, '/', (size_t)(first.end - first.start)))
            return PROBLEM_NONE;
        if (number && table->starts_with_numbers)
            return PROBLEM_HASH;
    }
    return fits ? parse_row(piece, selection) : PROBLEM_RAGGED;
}

void piece_parse(Piece *piece, const Selection *selection, const char *end)
{
    /* A copy on the stack keeps neighbouring pieces from sharing cache lines. */
    Piece own = {.start = piece->start,
                 .limit = piece->limit,
                 .stop = piece->start,
                 .values = piece->values,
                 .capacity = piece->capacity,
                 .record = {.cells = piece->record.cells, .capacity = selection->table->width}};
    if (!own.record.cells)
        own.record.cells = calloc((size_t)own.record.capacity, sizeof *own.record.cells);
    if (!own.record.cells)
        own.problem = PROBLEM_MEMORY;
    while (!own.problem && own.stop < own.limit) {
        if (!list_reserve(&own.values, &own.capacity, (own.rows + 1) * selection->count,
                          sizeof *own.values))
            own.problem = PROBLEM_MEMORY;
        else if (!parse_plain_row(&own, selection, end))
            own.problem = parse_record(&own, selection, end);
        if (!own.problem) {
            own.stop = own.record.next;
            own.lines += own.record.lines;
        }
    }
    *piece = own;
}

static int report_cell(const Spot *spot, const Table *table, int64_t line, starling_error *error)
{
    Cell cell = spot->cell;
    double value;
    if (cell.start == cell.end)
        error_set(error, STARLING_BAD_INPUT, "the cell is empty. Fill it in or remove the row.");
    else if (decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE)
        error_set(error, STARLING_BAD_INPUT, "\"%s\" is too large for float64",
                  cell_excerpt(cell).text);
    else
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a number. Correct it, remove the row, or choose another "
                  "\"column\" in the source.",
                  cell_excerpt(cell).text);
    return table_locate(table, line, spot->column, error);
}

static int report_ragged(const Piece *piece, const Table *table, int64_t line,
                         starling_error *error)
{
    const Record *record = &piece->record;
    bool wide = record->used > table->width;
    int count = wide ? record->used : record->count;
    const char *advice = "Correct it or, if it is a note, start it with \"# \".";
    if (table->delimiter == ',' && (wide || table->width == 2))
        advice = "Correct it or, if it is a note, start it with \"# \". Numbers that hold commas "
                 "need quotes, or in a single column \"decimal\": \",\" in the source.";
    return BAD_INPUT(error, "%s: line %" PRId64 " (\"%s\") has %d %s, but the table has %d %s. %s",
                     table->input->path, line,
                     cell_excerpt((Cell){piece->stop, record->next, false}).text, count,
                     count == 1 ? "cell" : "cells", table->width,
                     table->width == 1 ? "column" : "columns", advice);
}

int piece_report(const Piece *piece, const Table *table, int64_t line, starling_error *error)
{
    line += piece->lines;
    switch (piece->problem) {
    case PROBLEM_OPEN_QUOTE:
    case PROBLEM_STRAY_QUOTE:
        error_set(error, STARLING_BAD_INPUT,
                  "a quote opens the cell and does not close it. Close it or remove it.");
        return table_locate(table, line, (int)smaller(piece->record.count, table->width - 1),
                            error);
    case PROBLEM_RAGGED:
        return report_ragged(piece, table, line, error);
    case PROBLEM_HASH:
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a number. To leave the row out, put a space after the \"#\".",
                  cell_excerpt(piece->record.cells[0]).text);
        return table_locate(table, line, 0, error);
    case PROBLEM_CELL:
        return report_cell(&piece->trouble, table, line, error);
    default:
        return NO_MEMORY(error);
    }
}

void piece_free(Piece *piece)
{
    free(piece->values);
    free(piece->record.cells);
}
