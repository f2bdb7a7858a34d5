/* Parses the rows of one segment into doubles, and words the errors in them. */
#include "data/text/segment.h"

#include "base/list.h"
#include "base/number.h"
#include "data/text/cells.h"
#include "data/text/stray_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The cell of `record` in `column`, which is empty beyond the record's end. */
static Cell cell_at(const Record *record, int column)
{
    return column < record->count ? record->cells[column] : (Cell){"", "", false};
}

static ParseError parse_row(Segment *segment, const LoadedColumns *loaded)
{
    const Record *record = &segment->record;
    for (int i = 0; i < loaded->count; i++) {
        const int column = loaded->columns[i];
        const LocatedCell located = {segment->lines, column, cell_at(record, column)};
        const Spelling spelling = cell_convert(loaded->table, column, located.cell, loaded->mark,
                                               &segment->values[segment->rows * loaded->count + i]);
        if (spelling == SPELLING_NONE) {
            segment->bad_cell = located;
            return PARSE_CELL;
        }
        if (!(segment->spellings >> spelling & 1)) {
            segment->spellings |= 1U << spelling;
            segment->first[spelling] = located;
        }
    }
    if (loaded->visited >= 0) {
        if (!list_reserve(&segment->cells, &segment->cell_capacity, segment->rows + 1,
                          sizeof *segment->cells))
            return PARSE_MEMORY;
        segment->cells[segment->rows] =
            (LocatedCell){segment->lines, loaded->visited, cell_at(record, loaded->visited)};
    }
    segment->rows++;
    return PARSE_OK;
}

/* An empty row is a row of missing values if it has a cell for each column. */
static ParseError parse_empty_row(Segment *segment, const LoadedColumns *loaded)
{
    if (segment->record.count < loaded->table->width)
        return PARSE_OK;
    segment->empty_at_end++;
    if (loaded->table->allows_missing)
        return parse_row(segment, loaded);
    segment->passed_over.count++;
    segment->passed_over.places += (uint64_t)segment->rows;
    return PARSE_OK;
}

static ParseError note_comment(Segment *segment)
{
    segment->starts_with_comment |= !segment->rows;
    if (!segment->rows_before_comment)
        segment->rows_before_comment = segment->rows;
    return PARSE_OK;
}

static void note_filled_row(Segment *segment)
{
    segment->has_filled_row = true;
    segment->empty_at_end = 0;
}

static inline void note_label(Segment *segment, const Table *table, int column, Cell cell)
{
    if (!segment->may_have_stray_row && stray_row_is_possible(table, column, cell))
        segment->may_have_stray_row = true;
}

/* Nearly every row is plain numbers in spellings that have been seen, and is parsed here in one
 * pass, without splitting. Returns false for anything else, which parse_record then decides. */
static bool parse_plain_row(Segment *segment, const LoadedColumns *loaded, const char *end)
{
    char delimiter = loaded->table->delimiter;
    int width = loaded->table->width;
    const char *cursor = segment->stop;
    for (int column = 0; column < width; column++) {
        if (column && *cursor != delimiter)
            return false;
        const char *start = cursor = skip_padding(cursor + (column > 0), delimiter);
        int place = loaded->places[column];
        if (place >= 0) {
            double *value = &segment->values[segment->rows * loaded->count + place];
            Spelling spelling = decimal_scan(&cursor, end, delimiter, loaded->mark, value);
            if (spelling == SPELLING_NONE || !(segment->spellings >> spelling & 1))
                return false;
            if (fabs(*value) >= LEAST_LONG_NUMBER &&
                (isinf(*value) || loaded->table->columns[column].whole_numbers))
                return false;
        } else {
            cursor = find_cell_end(start, delimiter);
            if (cursor == start || *start == '"' || *start == '#' ||
                (unsigned char)cursor[-1] <= ' ')
                return false;
            if (!column)
                note_label(segment, loaded->table, 0, (Cell){start, cursor, false});
        }
    }
    if (!ends_line(*cursor))
        return false;
    segment->record.next = record_next_line(cursor, end);
    segment->record.lines = 1;
    note_filled_row(segment);
    segment->rows++;
    return true;
}

static bool is_commented_number(Cell cell)
{
    double value;
    return decimal_parse(cell.start + 1, cell.end, 0, &value) != SPELLING_NONE;
}

/* Whether a short record surely lacks only its last cells. Between spaces any cell could be the
 * absent one, a last line could be cut off within a number, and words among numbers are a note. */
static bool lacks_last_cells(const Record *record, const LoadedColumns *loaded)
{
    const Table *table = loaded->table;
    if (record->count >= table->width || table->delimiter == ' ' || !table->header_line ||
        record->next == loaded->cut_end)
        return false;
    bool has_value = false;
    for (int column = 0; column < record->used; column++) {
        const Cell cell = record->cells[column];
        double value;
        if (decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE ||
            date_parse(cell).form)
            has_value = true;
        else if (!cell_is_missing(cell) && (table->columns[column].type.content != CONTENT_TEXT ||
                                            table->columns[column].date_form))
            return false;
    }
    return has_value || record->used > 1;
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
        return note_comment(segment);
    case RECORD_BLANK:
        /* pandas writes a missing value in a single column as "". */
        if (table->width > 1 || !record->cells[0].quoted)
            return parse_empty_row(segment, loaded);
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
            return note_comment(segment);
        if (number && table->starts_with_numbers)
            return PARSE_HASH;
    }
    if (!fits && !lacks_last_cells(record, loaded))
        return PARSE_RAGGED;
    if (!fits && !table->allows_missing)
        return PARSE_SHORT;
    note_filled_row(segment);
    int label = 0;
    while (label + 1 < record->used && record->cells[label].start == record->cells[label].end)
        label++;
    note_label(segment, table, label, record->cells[label]);
    return parse_row(segment, loaded);
}

/* Whether parse_plain_row gives all that is wanted of a row. */
static bool wants_only_reals(const LoadedColumns *loaded)
{
    for (int i = 0; i < loaded->count; i++)
        if (loaded->table->columns[loaded->columns[i]].type.element != ELEMENT_REAL)
            return false;
    return loaded->visited < 0;
}

void segment_parse(Segment *segment, const LoadedColumns *loaded, const char *end)
{
    /* A copy on the stack keeps neighbouring segments from sharing cache lines. */
    Segment own = {.start = segment->start,
                   .limit = segment->limit,
                   .stop = segment->start,
                   .values = segment->values,
                   .capacity = segment->capacity,
                   .cells = segment->cells,
                   .cell_capacity = segment->cell_capacity,
                   .record = {.cells = segment->record.cells, .capacity = loaded->table->width}};
    if (!own.record.cells)
        own.record.cells = calloc((size_t)own.record.capacity, sizeof *own.record.cells);
    if (!own.record.cells)
        own.problem = PARSE_MEMORY;
    const bool may_be_plain = wants_only_reals(loaded);
    while (!own.problem && own.stop < own.limit) {
        if (!list_reserve(&own.values, &own.capacity, (own.rows + 1) * loaded->count,
                          sizeof *own.values))
            own.problem = PARSE_MEMORY;
        else if (!may_be_plain || !parse_plain_row(&own, loaded, end))
            own.problem = parse_record(&own, loaded, end);
        if (!own.problem) {
            own.stop = own.record.next;
            own.lines += own.record.lines;
        }
    }
    *segment = own;
}

static int report_ragged(const Segment *segment, const Table *table, int64_t line,
                         starling_error *error)
{
    const Record *record = &segment->record;
    bool wide = record->used > table->width;
    int count = wide ? record->used : record->count;
    const char *advice = "Correct it or, if it is a note, start it with \"# \".";
    if (segment->problem == PARSE_SHORT)
        advice = "Correct it or, if its last cells are missing values, set \"missing\": \"skip\".";
    else if (table->delimiter == ',' && (wide || table->width == 2))
        advice = "Correct it or, if it is a note, start it with \"# \". Numbers that hold commas "
                 "need quotes, or in a single column \"decimal\": \",\" in the source.";
    return BAD_INPUT(error, "%s: line %" PRId64 " (\"%s\") has %d %s, but the table has %d %s. %s",
                     table->input->path, line,
                     cell_excerpt((Cell){segment->stop, record->next, false}).text, count,
                     count == 1 ? "cell" : "cells", table->width,
                     table->width == 1 ? "column" : "columns", advice);
}

bool segment_met_other_line(const Segment *segment)
{
    if (segment->problem != PARSE_CELL)
        return segment->problem == PARSE_RAGGED || segment->problem == PARSE_SHORT;
    bool has_word = false;
    for (int i = 0; i < smaller(segment->record.used, segment->record.capacity); i++) {
        const Cell cell = segment->record.cells[i];
        double value;
        if (decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE || date_is_likely(cell))
            return false;
        has_word |= !cell_is_missing(cell);
    }
    return has_word;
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
    case PARSE_SHORT:
        return report_ragged(segment, table, line, error);
    case PARSE_HASH:
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a number. To leave the row out, put a space after the \"#\".",
                  cell_excerpt(segment->record.cells[0]).text);
        return table_locate(table, line, 0, error);
    case PARSE_CELL:
        return cell_refuse(table, segment->bad_cell.column, segment->bad_cell.cell, line, error);
    default:
        return NO_MEMORY(error);
    }
}

void segment_free(Segment *segment)
{
    free(segment->values);
    free(segment->cells);
    free(segment->record.cells);
}
