/* Parses the rows of one segment into doubles, and words the errors in them. */
#include "data/text/segment.h"

#include "base/list.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static ParseError parse_row(Segment *segment, const LoadedColumns *loaded)
{
    const Cell *cells = segment->record.cells;
    for (int i = 0; i < loaded->count; i++) {
        int column = loaded->columns[i];
        double *value = &segment->values[segment->rows * loaded->count + i];
        Spelling spelling =
            decimal_parse(cells[column].start, cells[column].end, loaded->mark, value);
        if (spelling == SPELLING_NONE || isinf(*value)) {
            segment->bad_cell = (LocatedCell){segment->lines, column, cells[column]};
            return PARSE_CELL;
        }
        if (!(segment->spellings >> spelling & 1)) {
            segment->spellings |= 1U << spelling;
            segment->first[spelling] = (LocatedCell){segment->lines, column, cells[column]};
        }
    }
    int filled = 0;
    while (filled + 1 < segment->record.used && cells[filled].start == cells[filled].end)
        filled++;
    segment->label = (LocatedCell){segment->lines, filled, cells[filled]};
    segment->rows++;
    return PARSE_OK;
}

/* Nearly every row is plain numbers in spellings that have been seen, and is parsed here in one
 * pass, without splitting. Returns false for anything else, which parse_record then decides. */
static bool parse_plain_row(Segment *segment, const LoadedColumns *loaded, const char *end)
{
    char delimiter = loaded->table->delimiter;
    int width = loaded->table->width;
    const char *cursor = segment->stop;
    Cell label = {0};
    for (int column = 0; column < width; column++) {
        if (column && *cursor != delimiter)
            return false;
        const char *start = cursor = skip_padding(cursor + (column > 0), delimiter);
        int place = loaded->places[column];
        if (place >= 0) {
            double *value = &segment->values[segment->rows * loaded->count + place];
            Spelling spelling = decimal_scan(&cursor, end, delimiter, loaded->mark, value);
            if (spelling == SPELLING_NONE || !(segment->spellings >> spelling & 1) || isinf(*value))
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
    segment->label = (LocatedCell){segment->lines, 0, label};
    segment->record.next = record_next_line(cursor, end);
    segment->record.lines = 1;
    segment->rows++;
    return true;
}

static bool is_commented_number(Cell cell)
{
    double value;
    return decimal_parse(cell.start + 1, cell.end, 0, &value) != SPELLING_NONE;
}

static ParseError parse_record(Segment *segment, const LoadedColumns *loaded, const char *end)
{
    const Table *table = loaded->table;
    Record *record = &segment->record;
    switch (record_split(segment->stop, end, table->delimiter, record)) {
    case RECORD_OPEN_QUOTE:
        return PARSE_OPEN_QUOTE;
    case RECORD_STRAY_QUOTE:
        return PARSE_STRAY_QUOTE;
    case RECORD_COMMENT:
        return PARSE_OK;
    case RECORD_BLANK:
        /* pandas writes a missing value in a single column as "". */
        if (table->width > 1 || !record->cells[0].quoted)
            return PARSE_OK;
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
            return PARSE_OK;
        if (number && table->starts_with_numbers)
            return PARSE_HASH;
    }
    return fits ? parse_row(segment, loaded) : PARSE_RAGGED;
}

void segment_parse(Segment *segment, const LoadedColumns *loaded, const char *end)
{
    /* A copy on the stack keeps neighbouring segments from sharing cache lines. */
    Segment own = {.start = segment->start,
                   .limit = segment->limit,
                   .stop = segment->start,
                   .values = segment->values,
                   .capacity = segment->capacity,
                   .record = {.cells = segment->record.cells, .capacity = loaded->table->width}};
    if (!own.record.cells)
        own.record.cells = calloc((size_t)own.record.capacity, sizeof *own.record.cells);
    if (!own.record.cells)
        own.problem = PARSE_MEMORY;
    while (!own.problem && own.stop < own.limit) {
        if (!list_reserve(&own.values, &own.capacity, (own.rows + 1) * loaded->count,
                          sizeof *own.values))
            own.problem = PARSE_MEMORY;
        else if (!parse_plain_row(&own, loaded, end))
            own.problem = parse_record(&own, loaded, end);
        if (!own.problem) {
            own.stop = own.record.next;
            own.lines += own.record.lines;
        }
    }
    *segment = own;
}

static int report_cell(const LocatedCell *located, const Table *table, int64_t line,
                       starling_error *error)
{
    Cell cell = located->cell;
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
    return table_locate(table, line, located->column, error);
}

static int report_ragged(const Segment *segment, const Table *table, int64_t line,
                         starling_error *error)
{
    const Record *record = &segment->record;
    bool wide = record->used > table->width;
    int count = wide ? record->used : record->count;
    const char *advice = "Correct it or, if it is a note, start it with \"# \".";
    if (table->delimiter == ',' && (wide || table->width == 2))
        advice = "Correct it or, if it is a note, start it with \"# \". Numbers that hold commas "
                 "need quotes, or in a single column \"decimal\": \",\" in the source.";
    return BAD_INPUT(error, "%s: line %" PRId64 " (\"%s\") has %d %s, but the table has %d %s. %s",
                     table->input->path, line,
                     cell_excerpt((Cell){segment->stop, record->next, false}).text, count,
                     count == 1 ? "cell" : "cells", table->width,
                     table->width == 1 ? "column" : "columns", advice);
}

int segment_report(const Segment *segment, const Table *table, int64_t line, starling_error *error)
{
    line += segment->lines;
    switch (segment->problem) {
    case PARSE_OPEN_QUOTE:
    case PARSE_STRAY_QUOTE:
        error_set(error, STARLING_BAD_INPUT,
                  "a quote opens the cell and does not close it. Close it or remove it.");
        return table_locate(table, line, (int)smaller(segment->record.count, table->width - 1),
                            error);
    case PARSE_RAGGED:
        return report_ragged(segment, table, line, error);
    case PARSE_HASH:
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a number. To leave the row out, put a space after the \"#\".",
                  cell_excerpt(segment->record.cells[0]).text);
        return table_locate(table, line, 0, error);
    case PARSE_CELL:
        return report_cell(&segment->bad_cell, table, line, error);
    default:
        return NO_MEMORY(error);
    }
}

void segment_free(Segment *segment)
{
    free(segment->values);
    free(segment->record.cells);
}
