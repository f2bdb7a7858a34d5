/* The file is read a window at a time, and each window is cut at line ends into pieces that are
 * parsed at once. A cut may fall inside quotes. That shows when the piece before it stops at
 * another place, and the piece is then parsed again from there. */
#include "data/text/table.h"

#include "base/number.h"
#include "base/team.h"
#include "data/text/decimal_mark.h"
#include "data/text/piece.h"
#include "data/text/window.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PIECE_BYTES = 256 * 1024,
    PIECES_A_THREAD = 4,
    BYTES_A_THREAD = 2 << 20, /* less than this does not repay starting one */
    MOST_THREADS = 16
};

static const char summary_labels[] = "total|total:|totals|grand total|sum|sum:|summe|gesamt|mean|"
                                     "average|";

typedef struct Load {
    Table *table;
    Selection selection;
    Team *team;
    Window window;
    Piece *pieces;
    int piece_count;
    int64_t line, rows, capacity;
    Marks marks;
    Sighting summary; /* the label of the last row if it is a summary's; else line 0 */
} Load;

static void parse_task(void *context, int64_t index, int member)
{
    (void)member;
    Load *load = context;
    piece_parse(&load->pieces[index], &load->selection, load->window.text + load->window.length);
}

static int resize_columns(Load *load, int64_t capacity, starling_error *error)
{
    for (int i = 0; i < load->selection.count; i++) {
        double **values = &load->table->values[load->selection.columns[i]];
        double *resized = realloc(*values, (size_t)larger(capacity, 1) * sizeof *resized);
        if (!resized)
            return NO_MEMORY(error);
        *values = resized;
    }
    load->capacity = capacity;
    return 0;
}

static Sighting sighting_of(const Spot *spot, int64_t line)
{
    return (Sighting){line + spot->line, spot->column, cell_excerpt(spot->cell)};
}

static int append_piece(Load *load, const Piece *piece, starling_error *error)
{
    if (load->rows + piece->rows > load->capacity)
        TRY(resize_columns(load, load->rows + larger(piece->rows, load->rows / 2), error));
    int count = load->selection.count;
    for (int i = 0; i < count; i++) {
        double *values = load->table->values[load->selection.columns[i]];
        for (int64_t row = 0; row < piece->rows; row++)
            values[load->rows + row] = piece->values[row * count + i];
    }
    for (int spelling = 0; spelling < SPELLING_NONE; spelling++)
        if ((piece->spellings & ~load->marks.seen) >> spelling & 1)
            load->marks.first[spelling] = sighting_of(&piece->first[spelling], load->line);
    load->marks.seen |= piece->spellings;
    if (piece->rows)
        load->summary = cell_is_one_of(piece->label.cell, summary_labels, true)
                            ? sighting_of(&piece->label, load->line)
                            : (Sighting){0};
    load->rows += piece->rows;
    load->line += piece->lines;
    return 0;
}

static int cut_pieces(Load *load, const char *cursor, const char *end)
{
    int count = 0;
    for (; cursor < end; count++) {
        bool last = count + 1 == load->piece_count || end - cursor <= PIECE_BYTES;
        load->pieces[count].start = cursor;
        cursor = last ? end : record_next_line(cursor + PIECE_BYTES, end);
        load->pieces[count].limit = cursor;
    }
    return count;
}

/* Parses from `*position` in the window, and moves it past the last whole record. */
static int parse_window(Load *load, int64_t *position, starling_error *error)
{
    const Window *window = &load->window;
    const char *cursor = window->text + *position;
    int count = cut_pieces(load, cursor, window->text + window->length);
    team_run_shared(load->team, count, parse_task, load);
    for (int i = 0; i < count; i++) {
        Piece *piece = &load->pieces[i];
        if (piece->start != cursor) {
            piece->start = cursor;
            parse_task(load, i, 0);
        }
        bool continues = piece->problem == PROBLEM_OPEN_QUOTE && !window->last;
        if (piece->problem && !continues)
            return piece_report(piece, load->table, load->line, error);
        TRY(append_piece(load, piece, error));
        cursor = piece->stop;
        if (continues)
            break;
    }
    *position = cursor - window->text;
    return 0;
}

static int parse_file(Load *load, starling_error *error)
{
    const Table *table = load->table;
    Window *window = &load->window;
    window_free(window);
    *window = (Window){.input = table->input};
    load->line = table->start_line;
    load->rows = 0;
    load->marks = (Marks){0};

    int64_t step = (int64_t)load->piece_count * PIECE_BYTES, position = table->start;
    do
        TRY(window_advance(window, 0, step, error));
    while (window->length < position && !window->last);
    for (position = smaller(position, window->length);; position = 0) {
        TRY(input_check_stop(table->input, error));
        TRY(parse_window(load, &position, error));
        if (window->last)
            return 0;
        if (window->filled - position > LONGEST_RECORD)
            return BAD_INPUT(error,
                             "%s: line %" PRId64 ": the row is longer than %s. Look for a quote "
                             "that is not closed.",
                             table->input->path, load->line, number_bytes(LONGEST_RECORD).text);
        TRY(window_advance(window, position, larger(step, window->filled - position), error));
    }
}

static int load_columns(Load *load, starling_error *error)
{
    Table *table = load->table;
    /* Pages that are not reached cost nothing, and growing in steps would leave holes. */
    TRY(resize_columns(load, table->rows + (table->counted ? 0 : table->rows / 4), error));
    TRY(parse_file(load, error));
    TRY(marks_settle(&load->marks, table, &load->selection.mark, error));
    if (load->selection.mark)
        TRY(parse_file(load, error));
    if (!load->rows)
        return BAD_INPUT(error, "%s: has no rows below its header", table->input->path);
    if (load->summary.line) {
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" marks the last row as a summary of the others. Start the line with "
                  "\"# \" to leave it out, or change the label to keep it.",
                  load->summary.value.text);
        return table_locate(table, load->summary.line, load->summary.column, error);
    }
    if (table->counted && load->rows != table->rows)
        return BAD_INPUT(error, "%s: the file changed while it was in use", table->input->path);
    TRY(resize_columns(load, load->rows, error));
    if (!table->counted) {
        table->rows = load->rows;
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

int table_load(Table *table, const int *columns, int count, starling_error *error)
{
    int64_t threads = smaller(team_default_threads(), MOST_THREADS);
    threads = larger(1, smaller(threads, table->input->size / BYTES_A_THREAD));
    int piece_count = (int)threads * PIECES_A_THREAD;
    Piece *pieces = calloc((size_t)piece_count, sizeof *pieces);
    int *places = find_places(table, columns, count);
    Load load = {.table = table,
                 .selection = {table, columns, count, places, table->decimal},
                 .pieces = pieces,
                 .piece_count = piece_count};
    int status =
        pieces && places ? team_open((int)threads - 1, &load.team, error) : NO_MEMORY(error);
    if (!status)
        status = load_columns(&load, error);
    for (int i = 0; status && i < count; i++)
        table_unload(table, columns[i]);
    team_close(load.team);
    window_free(&load.window);
    for (int i = 0; pieces && i < piece_count; i++)
        piece_free(&pieces[i]);
    free(pieces);
    free(places);
    return status;
}

void table_unload(Table *table, int column)
{
    free(table->values[column]);
    table->values[column] = NULL;
}
