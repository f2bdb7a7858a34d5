/* Decides whether a table's last rows are summaries. A label such as "Mean" is enough. One such as
 * "Max" or "SD", which could be a name, needs more: the row's numbers are that statistic of the
 * rows above, or the row stands apart from them. */
#include "data/text/summary.h"

#include "base/hash.h"
#include "base/number.h"
#include "data/text/cells.h"
#include "data/text/statistics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_PATTERN_ROWS = 4, LEAST_WEAK_LABELS = 3, LABEL_COLUMNS = 256 };

/* One column of the rows that are known to be data. */
typedef struct DataColumn {
    Moments moments;
    int64_t words, labels; /* cells of text, and those of them that are labels */
    int64_t numbered;      /* words with a digit, such as S12 */
    uint32_t label_bits;
    uint64_t first_word; /* its hash */
    bool has_other_words;
} DataColumn;

typedef struct LastRow {
    Text text;
    int64_t line;
    bool follows_gap;
} LastRow;

typedef struct SummarySearch {
    const Table *table;
    Record record;
    DataColumn *columns;
    int64_t data_rows, last_data_line;
    bool data_has_gaps;
    LastRow last[MOST_SUMMARY_ROWS]; /* a ring, in which row n is at n % MOST_SUMMARY_ROWS */
    int64_t rows;
} SummarySearch;

typedef struct RowLabel {
    const SummaryLabel *label; /* or NULL */
    int column;
    bool starts_row;
} RowLabel;

static bool is_filled(Cell cell)
{
    return cell.start < cell.end;
}

/* The strongest label in `record`, other than those that rows of data have in the same column. */
static RowLabel find_label(const Table *table, const Record *record, const DataColumn *data)
{
    RowLabel best = {0};
    bool starts_row = true;
    for (int i = 0; i < smaller(smaller(record->used, record->capacity), table->width); i++) {
        const SummaryLabel *label = statistics_find_label(record->cells[i]);
        const uint32_t usual = data ? data[i].label_bits : table->columns[i].usual_labels;
        if (label && (!(usual & label->bit) || (starts_row && label->strength == LABEL_TOTAL)) &&
            (!best.label || label->strength > best.label->strength))
            best = (RowLabel){label, i, starts_row};
        starts_row &= !is_filled(record->cells[i]);
    }
    return best;
}

bool summary_is_possible(const Table *table, const char *start, const char *end, bool earlier)
{
    Cell cells[LABEL_COLUMNS];
    Record record = {.cells = cells, .capacity = LABEL_COLUMNS};
    int rows = 0;
    while (end > start && rows < MOST_SUMMARY_ROWS) {
        const char *line = end - 1;
        while (line > start && !ends_line(line[-1]))
            line--;
        if (record_split(line, end, table->delimiter, &record) == RECORD_CELLS) {
            if (find_label(table, &record, NULL).label)
                return true;
            rows++;
        }
        end = line;
    }
    return earlier && rows < MOST_SUMMARY_ROWS;
}

static const LastRow *split_row(SummarySearch *search, int64_t row)
{
    const LastRow *last = &search->last[row % MOST_SUMMARY_ROWS];
    record_split(last->text.data, last->text.data + last->text.length, search->table->delimiter,
                 &search->record);
    return last;
}

static bool parse_number(const Table *table, Cell cell, double *value)
{
    return decimal_parse(cell.start, cell.end, table->options.decimal, value) != SPELLING_NONE;
}

static void add_word(DataColumn *column, Cell cell)
{
    const uint64_t hash = hash_bytes(0, cell.start, (size_t)(cell.end - cell.start));
    const SummaryLabel *label = statistics_find_label(cell);
    column->first_word = column->words++ ? column->first_word : hash;
    column->has_other_words |= hash != column->first_word;
    column->labels += label != NULL;
    column->label_bits |= label ? label->bit : 0;
    bool has_digit = false;
    for (const char *c = cell.start; c < cell.end; c++)
        has_digit |= *c >= '0' && *c <= '9';
    column->numbered += has_digit;
}

static void add_to_data(SummarySearch *search, int64_t row)
{
    const LastRow *last = split_row(search, row);
    search->data_has_gaps |= search->data_rows++ && last->follows_gap;
    /* A title or a second header above the summaries is no row to end the table with. */
    bool has_number = false;
    for (int i = 0; i < smaller(search->record.used, search->table->width); i++) {
        const Cell cell = search->record.cells[i];
        double value;
        if (parse_number(search->table, cell, &value)) {
            statistics_add(&search->columns[i].moments, value);
            has_number = true;
        } else if (!cell_is_missing(cell)) {
            add_word(&search->columns[i], cell);
        }
    }
    if (has_number)
        search->last_data_line = last->line;
}

/* Whether most numbers of the split row are the `statistic` of their columns. */
static bool numbers_agree(const SummarySearch *search, Statistic statistic)
{
    int votes = 0;
    for (int i = 0; i < smaller(search->record.used, search->table->width); i++) {
        const Moments *moments = &search->columns[i].moments;
        const Cell cell = search->record.cells[i];
        double value;
        if (moments->least < moments->most && parse_number(search->table, cell, &value))
            votes += statistics_match(moments, statistic, value, cell) ? 1 : -1;
    }
    return votes > 0;
}

/* Whether a word is out of place in its column, which has numbers, or else ids or nothing. */
static bool stands_out(const SummarySearch *search, RowLabel found)
{
    const DataColumn *column = &search->columns[found.column];
    if (column->moments.count > column->words)
        return true;
    const bool has_pattern = search->data_rows >= LEAST_PATTERN_ROWS &&
                             (!column->has_other_words || column->numbered == column->words);
    return has_pattern && (found.label->strength >= LABEL_STRONG ||
                           (!found.column && found.label->statistic != STATISTIC_COUNT));
}

/* Whether the summaries start at `row`, given that all the rows above it are data. */
static bool starts_summaries(SummarySearch *search, int64_t row)
{
    const LastRow *last = split_row(search, row);
    const RowLabel found = find_label(search->table, &search->record, search->columns);
    if (!found.label || found.label->strength == LABEL_FOLLOWS ||
        search->columns[found.column].labels == search->data_rows)
        return false;
    const bool is_strong = found.label->strength >= LABEL_STRONG;
    const bool agrees = numbers_agree(search, found.label->statistic);
    if (is_strong && agrees)
        return true;
    uint32_t weak_bits = 0;
    bool has_strong = false;
    for (int64_t below = row; below < search->rows; below++) {
        split_row(search, below);
        const SummaryLabel *label =
            find_label(search->table, &search->record, search->columns).label;
        if (!label)
            return false;
        has_strong |= label->strength >= LABEL_STRONG;
        weak_bits |= label->strength == LABEL_WEAK ? label->bit : 0;
    }
    return agrees || stands_out(search, found) || (last->follows_gap && !search->data_has_gaps) ||
           (is_strong && found.starts_row) || (has_strong && row + 1 < search->rows) ||
           __builtin_popcount(weak_bits) >= LEAST_WEAK_LABELS;
}

static int read_rows(SummarySearch *search, LineReader *reader, starling_error *error)
{
    for (bool follows_gap = false;;) {
        TRY(line_reader_next(reader, error));
        if (!reader->text)
            return 0;
        if (reader->line < search->table->start_line)
            continue;
        Record counted = {0};
        const RecordKind kind =
            record_split(reader->text, reader->end, search->table->delimiter, &counted);
        follows_gap |= kind == RECORD_BLANK;
        if (kind != RECORD_CELLS)
            continue;
        if (search->rows >= MOST_SUMMARY_ROWS)
            add_to_data(search, search->rows - MOST_SUMMARY_ROWS);
        LastRow *last = &search->last[search->rows++ % MOST_SUMMARY_ROWS];
        last->text.length = 0;
        text_add_bytes(&last->text, reader->text, (size_t)(reader->end - reader->text));
        TRY(text_status(&last->text, error));
        last->line = reader->line;
        last->follows_gap = follows_gap;
        follows_gap = false;
    }
}

static int refuse(SummarySearch *search, int64_t row, starling_error *error)
{
    const int64_t last_line = search->last[(search->rows - 1) % MOST_SUMMARY_ROWS].line;
    const int64_t line = split_row(search, row)->line;
    const int column = find_label(search->table, &search->record, search->columns).column;
    const Excerpt label = cell_excerpt(search->record.cells[column]);
    if (line == last_line)
        error_set(
            error, STARLING_BAD_INPUT,
            "\"%s\" marks the last row as a summary of the others. Set \"last_line\": %" PRId64
            " in the source to leave it out, or \"last_line\": %" PRId64 " to keep it.",
            label.text, search->last_data_line, last_line);
    else
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" marks lines %" PRId64 " to %" PRId64
                  " as summaries of the rows above. Set "
                  "\"last_line\": %" PRId64
                  " in the source to leave them out, or \"last_line\": %" PRId64 " to keep them.",
                  label.text, line, last_line, search->last_data_line, last_line);
    return table_locate(search->table, line, column, error);
}

int summary_check(Table *table, int64_t *first_line, starling_error *error)
{
    SummarySearch search = {
        .table = table,
        .record = {.cells = calloc((size_t)table->width, sizeof(Cell)), .capacity = table->width},
        .columns = calloc((size_t)table->width, sizeof(DataColumn))};
    LineReader reader = {.window = {.input = table->input, .lines = table->options.lines}};
    int status = search.record.cells && search.columns ? read_rows(&search, &reader, error)
                                                       : NO_MEMORY(error);
    for (int64_t row = larger(search.rows - MOST_SUMMARY_ROWS, 0); !status && row < search.rows;
         row++) {
        if (!search.last_data_line || !starts_summaries(&search, row)) {
            add_to_data(&search, row);
            continue;
        }
        status = refuse(&search, row, error);
        *first_line = search.last_data_line + 1;
        table->likely_lines = (LineRange){table->options.lines.first, search.last_data_line};
    }
    for (int i = 0; i < MOST_SUMMARY_ROWS; i++)
        text_free(&search.last[i].text);
    window_free(&reader.window);
    free(search.record.cells);
    free(search.columns);
    return status;
}
