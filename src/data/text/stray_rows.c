/* A row's label is its first filled cell. Where labels are numbers or dates, a run of words at
 * either end of the table is something else. Words among the other rows are ids like any other. */
#include "data/text/stray_rows.h"

#include "base/number.h"
#include "data/text/cells.h"
#include "data/text/sample.h"
#include "data/text/statistics.h"
#include "data/text/summary.h"
#include "data/text/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Neighbouring rows whose labels are words. */
typedef struct WordRun {
    int64_t rows;
    LineRange lines;
    bool is_apart; /* an empty line is between it and the rows of values */
    int column;    /* of the first label */
    Excerpt label;
    bool repeats;  /* that label, as a group's name does */
    bool has_long; /* a label of over two characters, unlike the chromosomes X, Y and MT */
} WordRun;

typedef struct StraySearch {
    Table *table;
    Record record;
    WordRun leading, trailing;   /* before the first row of values, and since the last */
    WordRun subtotals;           /* which need not be neighbours */
    bool has_row_below_subtotal; /* that is no summary */
    LineRange value_lines;
    int64_t rows, value_rows, inner_words, last_line;
    Moments *group; /* for each column, its numbers since the last subtotal */
} StraySearch;

bool cell_is_word(Cell cell)
{
    return sample_classify(cell, &(Line){0}) == CELL_WORD && !cell_is_missing(cell) &&
           !cell_is_one_of(cell, "inf|infinity|", true) && !date_is_likely(cell);
}

FirstRow stray_rows_classify_first(const Table *table, const Record *record)
{
    int units = 0, dashes = 0;
    bool has_measure = false; /* a number other than 1, which is the unit of a ratio */
    for (int i = 0; table->header_line && i < record->used; i++) {
        const Cell cell = record->cells[i];
        dashes += cell_is_one_of(cell, "-|", false);
        if (!table->columns[i].has_few_words || cell_is_missing(cell))
            continue;
        if (cell_is_unit(cell))
            units += table->columns[i].has_one_word;
        else
            has_measure |= !cell_is_one_of(cell, "1|", false);
    }
    if (units > has_measure)
        return FIRST_ROW_UNITS;
    return dashes == table->width && dashes > 1 ? FIRST_ROW_DASHES : FIRST_ROW_DATA;
}

int stray_rows_check_units(const Table *table, bool refuses_missing, starling_error *error)
{
    if (table->first_row == FIRST_ROW_DATA || table_start_is_given(table) ||
        (table->first_row == FIRST_ROW_DASHES && !refuses_missing))
        return 0;
    return BAD_INPUT(error,
                     "%s: line %" PRId64 " seems to hold units. To leave it out, start it with "
                     "\"# \", or set \"first_line\": %" PRId64 " in the source and choose columns "
                     "by number. If it is a row, set %s.",
                     table->input->path, table->start_line, table->start_line + 1,
                     table->first_row == FIRST_ROW_DASHES
                         ? "\"missing\": \"skip\""
                         : "\"first_line\" to the line of the header");
}

static bool parse_number(const StraySearch *search, int column, double *value)
{
    const Cell cell = search->record.cells[column];
    return decimal_parse(cell.start, cell.end, search->table->options.decimal, value) !=
           SPELLING_NONE;
}

static int filled_width(const StraySearch *search)
{
    return (int)smaller(search->record.used, search->table->width);
}

static bool sums_its_group(const StraySearch *search)
{
    int votes = 0;
    double value;
    for (int i = 0; i < filled_width(search); i++)
        if (search->group[i].count && parse_number(search, i, &value))
            votes +=
                statistics_match(&search->group[i], STATISTIC_SUM, value, search->record.cells[i])
                    ? 1
                    : -1;
    return votes > 0;
}

/* "North total" could be a name like "Cholesterol, total", so its numbers must agree. */
static bool is_subtotal(const StraySearch *search, int column)
{
    const Cell cell = search->record.cells[column];
    const TableColumn *own = &search->table->columns[column];
    const bool is_among_values =
        own->has_few_words && (own->type.content != CONTENT_TEXT || own->date_form);
    if (!cell_ends_in_total(cell) && !(is_among_values && cell_is_word(cell)))
        return false;
    const SummaryLabel *label = statistics_find_label(cell);
    return (label && label->strength >= LABEL_STRONG) ||
           (cell_ends_in_total(cell) && (is_among_values || sums_its_group(search)));
}

static void extend(WordRun *run, const Record *record, int column, int64_t line)
{
    const Excerpt label = cell_excerpt(record->cells[column]);
    if (run->rows)
        run->repeats |= strcmp(label.text, run->label.text) == 0;
    else
        *run =
            (WordRun){.lines = {line}, .is_apart = run->is_apart, .column = column, .label = label};
    run->rows++;
    run->has_long |= strlen(label.text) > 2;
    run->lines.last = line;
}

static void add_row(StraySearch *search, int64_t line, bool follows_gap)
{
    const Record *record = &search->record;
    int column = 0;
    while (column + 1 < filled_width(search) &&
           record->cells[column].start == record->cells[column].end)
        column++;
    const bool ends_group = is_subtotal(search, column);
    if (ends_group)
        extend(&search->subtotals, record, column, line);
    else if (search->subtotals.rows && !search->has_row_below_subtotal)
        search->has_row_below_subtotal = !statistics_find_label(record->cells[column]);
    for (int i = 0; i < search->table->width; i++) {
        double value;
        if (ends_group)
            search->group[i] = (Moments){0};
        else if (i < record->used && parse_number(search, i, &value))
            statistics_add(&search->group[i], value);
    }
    search->rows++;
    search->last_line = line;
    if (!search->table->columns[column].has_few_words)
        return;
    if (cell_is_word(record->cells[column])) {
        search->trailing.is_apart |= search->value_rows && !search->trailing.rows && follows_gap;
        extend(search->value_rows ? &search->trailing : &search->leading, record, column, line);
        return;
    }
    if (!search->value_rows++) {
        search->value_lines.first = line;
        search->leading.is_apart = follows_gap;
    }
    search->value_lines.last = line;
    search->inner_words += search->trailing.rows;
    search->trailing.rows = 0;
    search->trailing.is_apart = false;
}

static int read_rows(StraySearch *search, LineReader *reader, starling_error *error)
{
    const Table *table = search->table;
    for (bool follows_gap = false;;) {
        TRY(line_reader_next(reader, error));
        if (!reader->text)
            return 0;
        if (reader->line < table->start_line)
            continue;
        const RecordKind kind =
            record_split(reader->text, reader->end, table->delimiter, &search->record);
        follows_gap |= kind == RECORD_BLANK;
        if (kind != RECORD_CELLS || record_has_hash(&search->record))
            continue;
        add_row(search, reader->line, follows_gap);
        follows_gap = false;
    }
}

/* Whether `run` differs from the rest enough to be no part of the table. */
static bool stands_apart(const StraySearch *search, const WordRun *run)
{
    if (!run->rows || !search->value_rows)
        return false;
    if (run->is_apart)
        return search->inner_words < search->value_rows;
    return run->has_long && !run->repeats && !search->inner_words && search->value_rows > 1 &&
           run->rows <= smaller(search->value_rows, MOST_SUMMARY_ROWS);
}

static int refuse_run(const StraySearch *search, const WordRun *run, starling_error *error)
{
    Table *table = search->table;
    const bool leads = run == &search->leading;
    const char *key = leads ? "first_line" : "last_line";
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is text in a column of numbers or dates, so the table seems to %s on line "
              "%" PRId64 ". Set \"%s\": %" PRId64 " in the source to leave out the lines %s it, or "
              "\"%s\": %" PRId64 " to keep them.",
              run->label.text, leads ? "start" : "end",
              leads ? search->value_lines.first : search->value_lines.last, key,
              leads ? search->value_lines.first : search->value_lines.last,
              leads ? "above" : "below", key,
              leads ? larger(table->options.lines.first, 1) : search->last_line);
    table->likely_lines = leads ? (LineRange){search->value_lines.first, search->last_line}
                                : (LineRange){table->options.lines.first, search->value_lines.last};
    return table_locate(table, run->lines.first, run->column, error);
}

static int refuse_subtotals(const StraySearch *search, starling_error *error)
{
    const WordRun *run = &search->subtotals;
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" marks the row as a summary of others. Remove such rows, start them with "
              "\"# \", or choose a part of the file with \"first_line\" and \"last_line\". To keep "
              "them, set \"first_line\": %" PRId64 " and \"last_line\": %" PRId64 " in the source.",
              run->label.text, larger(search->table->options.lines.first, 1), search->last_line);
    return table_locate(search->table, run->lines.first, run->column, error);
}

static int judge(const StraySearch *search, starling_error *error)
{
    const Table *table = search->table;
    /* Below a header that the job relies on, a first row such as "control" is ordinary. */
    if (!table_start_is_given(table) && stands_apart(search, &search->leading) &&
        (search->leading.is_apart || table->is_chosen_by_number))
        return refuse_run(search, &search->leading, error);
    /* Those at the end have a simpler remedy. */
    const WordRun *subtotals = &search->subtotals;
    const bool are_at_end =
        !search->has_row_below_subtotal || (subtotals->lines.first > search->value_lines.last &&
                                            stands_apart(search, &search->trailing));
    if (!are_at_end && 2 * subtotals->rows <= search->rows)
        return refuse_subtotals(search, error);
    if (!table_end_is_given(table) && stands_apart(search, &search->trailing))
        return refuse_run(search, &search->trailing, error);
    return 0;
}

int stray_rows_check(Table *table, starling_error *error)
{
    if (table_start_is_given(table) && table_end_is_given(table))
        return 0;
    StraySearch search = {
        .table = table,
        .record = {.cells = calloc((size_t)table->width, sizeof(Cell)), .capacity = table->width},
        .group = calloc((size_t)table->width, sizeof(Moments))};
    LineReader reader = {.window = {.input = table->input, .lines = table->options.lines}};
    int status =
        search.record.cells && search.group ? read_rows(&search, &reader, error) : NO_MEMORY(error);
    if (!status)
        status = judge(&search, error);
    window_free(&reader.window);
    free(search.record.cells);
    free(search.group);
    return status;
}
