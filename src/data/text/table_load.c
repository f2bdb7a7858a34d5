/* Loads a text table's columns. The file is read a window at a time, and each window is cut at line
 * ends into segments that are parsed in parallel. A cut may fall inside quotes. That shows when the
 * segment before it stops at another place, and the segment is then parsed again from there. */
#include "data/text/table.h"

#include "base/number.h"
#include "base/team.h"
#include "data/text/blocks.h"
#include "data/text/column_types.h"
#include "data/text/decimal_mark.h"
#include "data/text/segment.h"
#include "data/text/stray_rows.h"
#include "data/text/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT_BYTES = 256 * 1024,
    SEGMENTS_A_THREAD = 4,
    BYTES_A_THREAD = 2 << 20, /* less than this does not repay starting one */
    MOST_THREADS = 16
};

typedef struct TableLoad {
    Table *table;
    LoadedColumns loaded;
    Team *team;
    Window window;
    Segment *segments;
    int segment_count;
    int64_t line, rows, capacity;
    EmptyRows passed_over;
    int64_t empty_at_end;
    CellVisitor *visit; /* or NULL */
    void *context;
    SpellingsSeen spellings_seen;
    int64_t rows_before_comment; /* the first one below a row; 0 if there is none */
    bool may_end_in_summary, may_have_stray_row;
} TableLoad;

static void parse_task(void *context, int64_t index, int member)
{
    (void)member;
    TableLoad *load = context;
    segment_parse(&load->segments[index], &load->loaded, load->window.text + load->window.length);
}

static int resize_columns(TableLoad *load, int64_t capacity, starling_error *error)
{
    for (int i = 0; i < load->loaded.count; i++) {
        double **values = &load->table->values[load->loaded.columns[i]];
        double *resized = realloc(*values, (size_t)larger(capacity, 1) * sizeof *resized);
        if (!resized)
            return NO_MEMORY(error);
        *values = resized;
    }
    load->capacity = capacity;
    return 0;
}

static CellExample example_of(const LocatedCell *located, int64_t line)
{
    return (CellExample){line + located->line, located->column, cell_excerpt(located->cell)};
}

static int append_segment(TableLoad *load, const Segment *segment, starling_error *error)
{
    if (load->rows + segment->rows > load->capacity)
        TRY(resize_columns(load, load->rows + larger(segment->rows, load->rows / 2), error));
    int count = load->loaded.count;
    for (int i = 0; i < count; i++) {
        double *values = load->table->values[load->loaded.columns[i]];
        for (int64_t row = 0; row < segment->rows; row++)
            memcpy(&values[load->rows + row], &segment->values[row * count + i], sizeof *values);
    }
    for (int64_t row = 0; load->visit && row < segment->rows; row++)
        TRY(load->visit(load->context, load->rows + row, load->line + segment->cells[row].line,
                        segment->cells[row].cell, error));
    load->passed_over.count += segment->passed_over.count;
    load->passed_over.places +=
        segment->passed_over.places + (uint64_t)segment->passed_over.count * (uint64_t)load->rows;
    load->empty_at_end = segment->empty_at_end + (segment->has_filled_row ? 0 : load->empty_at_end);
    for (int spelling = 0; spelling < SPELLING_NONE; spelling++)
        if ((segment->spellings & ~load->spellings_seen.seen) >> spelling & 1)
            load->spellings_seen.first[spelling] =
                example_of(&segment->first[spelling], load->line);
    load->spellings_seen.seen |= segment->spellings;
    if (!load->rows_before_comment && segment->starts_with_comment)
        load->rows_before_comment = load->rows;
    if (!load->rows_before_comment && segment->rows_before_comment)
        load->rows_before_comment = load->rows + segment->rows_before_comment;
    load->may_have_stray_row |= segment->may_have_stray_row;
    load->rows += segment->rows;
    load->line += segment->lines;
    return 0;
}

static int cut_segments(TableLoad *load, const char *cursor, const char *end)
{
    int count = 0;
    for (; cursor < end; count++) {
        bool last = count + 1 == load->segment_count || end - cursor <= SEGMENT_BYTES;
        load->segments[count].start = cursor;
        cursor = last ? end : record_next_line(cursor + SEGMENT_BYTES, end);
        load->segments[count].limit = cursor;
    }
    return count;
}

/* Reports the problem of `segment`, or else its cause: summaries, or more than one table. */
static int refuse_segment(TableLoad *load, const Segment *segment, starling_error *error)
{
    Table *table = load->table;
    const Window *window = &load->window;
    const char *end = window->text + window->length;
    const bool is_other_line = segment_met_other_line(segment);
    if ((is_other_line || segment->problem == PARSE_CELL) && window->last &&
        !table_end_is_given(table) && summary_is_possible(table, segment->stop, end, false)) {
        int64_t first_line = 0;
        const int status = summary_check(table, &first_line, error);
        if (status && first_line <= load->line + segment->lines)
            return status;
        table->likely_lines = (LineRange){0};
    }
    const int status = segment_report(segment, table, load->line, error);
    return is_other_line ? blocks_advise(table, error) : status;
}

/* Parses from `*position` in the window, and moves it past the last whole record. */
static int parse_window(TableLoad *load, int64_t *position, starling_error *error)
{
    const Window *window = &load->window;
    const char *cursor = window->text + *position;
    int count = cut_segments(load, cursor, window->text + window->length);
    load->loaded.cut_end = window->lacks_line_end ? window->text + window->length : NULL;
    team_run_shared(load->team, count, parse_task, load);
    for (int i = 0; i < count; i++) {
        Segment *segment = &load->segments[i];
        if (segment->start != cursor) {
            segment->start = cursor;
            parse_task(load, i, 0);
        }
        bool continues = segment->problem == PARSE_OPEN_QUOTE && !window->last;
        if (segment->problem && !continues)
            return refuse_segment(load, segment, error);
        TRY(append_segment(load, segment, error));
        cursor = segment->stop;
        if (continues)
            break;
    }
    load->may_end_in_summary = summary_is_possible(load->table, window->text + *position, cursor,
                                                   load->may_end_in_summary);
    *position = cursor - window->text;
    return 0;
}

static int parse_file(TableLoad *load, starling_error *error)
{
    const Table *table = load->table;
    Window *window = &load->window;
    window_free(window);
    *window = (Window){.input = table->input, .lines = table->options.lines};
    load->line = table->start_line;
    load->rows = load->empty_at_end = load->rows_before_comment = 0;
    load->passed_over = (EmptyRows){0};
    load->spellings_seen = (SpellingsSeen){0};

    int64_t step = (int64_t)load->segment_count * SEGMENT_BYTES, position = table->start;
    do
        TRY(window_advance(window, 0, step, error));
    while (window->length < position && !window->last);
    for (position = smaller(position, window->length);; position = 0) {
        TRY(parse_window(load, &position, error));
        if (window->last)
            return window_finish(window, error);
        if (window->filled - position > LONGEST_RECORD)
            return BAD_INPUT(error,
                             "%s: line %" PRId64 ": the row is longer than %s. Look for a quote "
                             "that is not closed.",
                             table->input->path, load->line, number_bytes(LONGEST_RECORD).text);
        TRY(window_advance(window, position, larger(step, window->filled - position), error));
    }
}

static void drop_empty_rows_at_end(TableLoad *load)
{
    if (load->table->allows_missing) {
        load->rows -= load->empty_at_end;
        return;
    }
    load->passed_over.count -= load->empty_at_end;
    load->passed_over.places -= (uint64_t)load->empty_at_end * (uint64_t)load->rows;
}

/* The checks that read the file again are made once, and only if the parse has seen cause. */
static int check_rows(TableLoad *load, starling_error *error)
{
    Table *table = load->table;
    const bool has_inner_comment =
        load->rows_before_comment && load->rows_before_comment < load->rows;
    if (!table->counted && load->may_end_in_summary && !table_end_is_given(table))
        TRY(summary_check(table, &(int64_t){0}, error));
    if (!table->counted && load->may_have_stray_row)
        TRY(stray_rows_check(table, error));
    if (!table->counted && (has_inner_comment || blocks_could_hide_header(table)))
        TRY(blocks_check(table, error));
    for (int i = 0; i < load->loaded.count; i++)
        TRY(column_types_check_midnight(table, load->loaded.columns[i], load->rows, error));
    return 0;
}

static int load_columns(TableLoad *load, starling_error *error)
{
    Table *table = load->table;
    TRY(stray_rows_check_units(table, load->loaded.count && !table->allows_missing, error));
    /* Pages that are not reached cost nothing, and growing in steps would leave holes. */
    TRY(resize_columns(load, table->rows + (table->counted ? 0 : table->rows / 4), error));
    TRY(parse_file(load, error));
    TRY(decimal_mark_decide(&load->spellings_seen, table, &load->loaded.mark, error));
    if (load->loaded.mark)
        TRY(parse_file(load, error));
    drop_empty_rows_at_end(load);
    if (!load->rows)
        return BAD_INPUT(error, "%s: has no rows below its header", table->input->path);
    TRY(check_rows(load, error));
    if (table->counted && load->rows != table->rows)
        return BAD_INPUT(error, "%s: the file changed while it was in use", table->input->path);
    TRY(resize_columns(load, load->rows, error));
    if (!table->counted) {
        table->rows = load->rows;
        table->passed_over = load->passed_over;
        table->counted = true;
    }
    return 0;
}

static int *find_places(const Table *table, const int *columns, int count)
{
    int *places = malloc((size_t)table->width * sizeof *places);
    for (int column = 0; places && column < table->width; column++)
        places[column] = -1;
    for (int i = 0; places && i < count; i++)
        places[columns[i]] = i;
    return places;
}

/* Makes the pass that `load` describes by its table, its columns and its visitor. */
static int run_load(TableLoad load, starling_error *error)
{
    Table *table = load.table;
    const int *columns = load.loaded.columns, count = load.loaded.count;
    int64_t threads = smaller(team_default_threads(), MOST_THREADS);
    threads = larger(1, smaller(threads, table->input->size / BYTES_A_THREAD));
    int segment_count = (int)threads * SEGMENTS_A_THREAD;
    Segment *segments = calloc((size_t)segment_count, sizeof *segments);
    int *places = find_places(table, columns, count);
    load.loaded.table = table;
    load.loaded.places = places;
    load.loaded.mark = table->options.decimal;
    load.segments = segments;
    load.segment_count = segment_count;
    int status =
        segments && places ? team_open((int)threads - 1, &load.team, error) : NO_MEMORY(error);
    if (!status)
        status = load_columns(&load, error);
    for (int i = 0; status && i < count; i++)
        table_unload(table, columns[i]);
    team_close(load.team);
    window_free(&load.window);
    for (int i = 0; segments && i < segment_count; i++)
        segment_free(&segments[i]);
    free(segments);
    free(places);
    return status;
}

int table_load(Table *table, const int *columns, int count, starling_error *error)
{
    return run_load(
        (TableLoad){.table = table, .loaded = {.columns = columns, .count = count, .visited = -1}},
        error);
}

int table_visit_cells(Table *table, int column, CellVisitor *visit, void *context,
                      starling_error *error)
{
    return run_load(
        (TableLoad){
            .table = table, .loaded = {.visited = column}, .visit = visit, .context = context},
        error);
}

void table_unload(Table *table, int column)
{
    free(table->values[column]);
    table->values[column] = NULL;
}
