/* Opens a text table: chooses its delimiter from its first lines, and reads its headers. */
#include "data/text/table.h"

#include "base/names.h"
#include "base/number.h"
#include "data/text/blocks.h"
#include "data/text/column_types.h"
#include "data/text/decimal.h"
#include "data/text/dialect.h"
#include "data/text/window.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIRST_SAMPLE_BYTES = 64 * 1024, ENOUGH_ROWS = 4 };

/* In order of preference. The semicolon leads so that a single column may hold decimal commas. */
static const char delimiters[] = {';', '\t', ',', '|', ' '};
enum { BY_SEMICOLON = 0, BY_COMMA = 2 };

typedef struct Detection {
    Table *table;
    Window window;
    DialectSearch search;
    Dialect dialect;
} Detection;

/* Excel's first line, sep=; names the delimiter. Moves `start` past it. */
static char take_declared_delimiter(TextPosition *start, const char *end)
{
    const char *text = start->text + (*start->text == '"');
    if (end - text < 6 || strncasecmp_l(text, "sep=", 4, number_locale()) != 0)
        return 0;
    char delimiter = text[4], after = text[5];
    if (!delimiter || !strchr(";,\t|: ", delimiter) ||
        (after != delimiter && after != '"' && after != '\r' && after != '\n'))
        return 0;
    *start = (TextPosition){record_next_line(text, end), start->line + 1};
    return delimiter;
}

/* Rows of nothing but numbers are the best sign of the right delimiter, and a header of the same
 * width is the next. Spaces are in any text, so their header counts for less. */
static int rank(const Dialect *dialect)
{
    if (dialect->width < 2)
        return 0;
    int header = !dialect->header.text ? 0 : dialect->delimiter == ' ' ? 1 : 2;
    return 4 * dialect->is_all_numeric + (dialect->header_is_ambiguous ? header / 2 : header);
}

static bool is_better(const Dialect *a, const Dialect *b)
{
    if (!a->width || !b->width)
        return a->width > 0;
    return rank(a) != rank(b) ? rank(a) > rank(b) : a->digits > b->digits;
}

static bool has_commas(const Dialect *dialect)
{
    return dialect->spellings &
           ~(1U << SPELLING_WHOLE | 1U << SPELLING_POINT | 1U << SPELLING_MAYBE_POINT);
}

static bool line_has_comma(const char *text)
{
    while (*text != ',' && *text != '\n' && *text != '\r')
        text++;
    return *text == ',';
}

/* Whether lines such as 1,5 are one number each: the job says so, or they have one name. */
static bool is_one_column(const Dialect *single, char decimal)
{
    if (decimal == ',')
        return true;
    if (decimal == '.' && (single->spellings & 1U << SPELLING_COMMA))
        return false;
    const char *header = single->header.text;
    return header && !single->header_in_comment && !line_has_comma(header);
}

static TextPosition first_position(const Window *window)
{
    return (TextPosition){window->text, larger(window->lines.first, 1)};
}

static int choose_delimiter(Detection *detection, starling_error *error)
{
    DialectSearch *search = &detection->search;
    search->start = first_position(&detection->window);
    search->end = search->start.text + detection->window.length;
    char declared = take_declared_delimiter(&search->start, search->end);
    if (declared)
        return dialect_detect(search, declared, &detection->dialect, error);

    Dialect dialects[COUNT_OF(delimiters)] = {0};
    const Dialect *best = dialects, *single = &dialects[BY_SEMICOLON], *comma = &dialects[BY_COMMA];
    /* The last delimiter, a space, would part each date from its time. */
    for (int i = 0; i < COUNT_OF(delimiters) - search->counts_dates; i++) {
        TRY(dialect_detect(search, delimiters[i], &dialects[i], error));
        if (is_better(&dialects[i], best))
            best = &dialects[i];
    }
    Table *table = detection->table;
    table->ambiguity = AMBIGUOUS_NOTHING;
    if ((best == single || best == comma) && single->width == 1 && has_commas(single) &&
        comma->width) {
        bool one = single->digits >= comma->digits && is_one_column(single, table->options.decimal);
        best = one ? single : comma;
        if (one && table->options.decimal != ',' && comma->width > 1)
            table->ambiguity = AMBIGUOUS_COMMA;
    }
    detection->dialect = *best;
    return 0;
}

/* Reads more only while titles or long lines fill the sample. */
static int detect_in_head(Detection *detection, starling_error *error)
{
    Window *window = &detection->window;
    do {
        TRY(window_advance(window, 0, larger(FIRST_SAMPLE_BYTES, 3 * window->filled), error));
        if (window->length)
            TRY(choose_delimiter(detection, error));
    } while (detection->dialect.rows_seen < ENOUGH_ROWS && !window->last &&
             !detection->dialect.is_cut && window->filled < LONGEST_RECORD);
    return 0;
}

/* A table may have only dates or labels, to go with the numbers of another source. */
static int detect_without_numbers(Detection *detection, starling_error *error)
{
    Dialect *dialect = &detection->dialect;
    if (dialect->width || !detection->window.length || dialect->bad_quote.text)
        return 0;
    detection->search.counts_dates = true;
    TRY(choose_delimiter(detection, error));
    for (int i = 0; !dialect->width && i < COUNT_OF(delimiters) - 1; i++) {
        const Dialect text = dialect_of_text(&detection->search, delimiters[i]);
        if (text.width)
            *dialect = text;
    }
    return 0;
}

static Excerpt line_excerpt(const char *text, const Window *window)
{
    return cell_excerpt((Cell){text, record_next_line(text, window->text + window->length), false});
}

static int refuse_without_numbers(const Detection *detection, starling_error *error)
{
    const Window *window = &detection->window;
    const char *path = window->input->path;
    if (detection->dialect.bad_quote.text)
        return BAD_INPUT(error, "%s: line %" PRId64 ": a quote opens a cell and does not close it",
                         path, detection->dialect.bad_quote.line);
    if (detection->dialect.is_cut)
        return BAD_INPUT(error, "%s: has no rows of numbers in its first %d lines", path,
                         MOST_SAMPLED_LINES);
    if (!window->last)
        return BAD_INPUT(error, "%s: has no rows of numbers in its first %s", path,
                         number_bytes(window->filled).text);
    TextPosition last = first_position(window);
    const char *end = window->text + window->length;
    for (TextPosition at = last; at.text < end;
         at = (TextPosition){record_next_line(at.text, end), at.line + 1})
        if (*at.text != '\n' && *at.text != '\r')
            last = at;
    return BAD_INPUT(error,
                     "%s: has no rows of numbers; it ends at line %" PRId64 " with \"%s\". Cells "
                     "must be plain numbers between commas, semicolons, tabs or spaces.",
                     path, last.line, line_excerpt(last.text, window).text);
}

static int check_dialect(const Detection *detection, starling_error *error)
{
    const Dialect *dialect = &detection->dialect;
    const char *path = detection->table->input->path;
    if (!dialect->width)
        return refuse_without_numbers(detection, error);
    if (dialect->width > MOST_TABLE_COLUMNS)
        return BAD_INPUT(error, "%s: has %d columns, and the limit is %d. Save it as .npy.", path,
                         dialect->width, MOST_TABLE_COLUMNS);
    if (!dialect->ragged.text)
        return 0;
    bool split_numbers = dialect->delimiter == ',' && dialect->width > dialect->ragged_width;
    error_set(error, STARLING_BAD_INPUT,
              "%s: line %" PRId64 " (\"%s\") has %d cells, but the rows from line %" PRId64
              " have %d. Make them agree or, if it is a title, start it with \"# \".%s",
              path, dialect->ragged.line,
              line_excerpt(dialect->ragged.text, &detection->window).text, dialect->ragged_width,
              dialect->rows.line, dialect->width,
              split_numbers ? " Numbers that hold commas need quotes around them, or "
                              "semicolons between them."
                            : "");
    return blocks_advise(detection->table, error);
}

static int find_repeats(Table *table, starling_error *error)
{
    if (!(table->is_repeated = calloc((size_t)table->width, sizeof *table->is_repeated)))
        return NO_MEMORY(error);
    Names names = {0};
    for (int column = 0; column < table->width; column++) {
        const int first = names_add(&names, table->headers[column], column);
        if (first >= 0)
            table->is_repeated[first] = table->is_repeated[column] = true;
    }
    return names_close(&names, 0, error);
}

/* Fills `names` with a text for each column from the header line at `text`, or with numbered names
 * if that is NULL. */
static int read_header_line(const Detection *detection, const char *text, char **names,
                            starling_error *error)
{
    const Dialect *dialect = &detection->dialect;
    Record record = {.cells = detection->search.cells, .capacity = MOST_TABLE_COLUMNS};
    if (text) {
        record_split(text, detection->search.end, dialect->header_delimiter, &record);
        if (record_has_hash(&record) && record.cells[0].end - record.cells[0].start > 1)
            record.cells[0].start++;
    }
    for (int column = 0; column < dialect->width; column++) {
        int cell = column - dialect->header_lacks_index;
        char numbered[32];
        snprintf(numbered, sizeof numbered, "column%d", column + 1);
        names[column] = !text                              ? strdup(numbered)
                        : cell < 0 || cell >= record.count ? strdup("")
                                                           : cell_text(record.cells[cell]);
        if (!names[column])
            return NO_MEMORY(error);
    }
    return 0;
}

static int read_headers(const Detection *detection, starling_error *error)
{
    const Dialect *dialect = &detection->dialect;
    Table *table = detection->table;
    table->headers = calloc((size_t)dialect->width, sizeof *table->headers);
    table->values = calloc((size_t)dialect->width, sizeof *table->values);
    table->holds_text = calloc((size_t)dialect->width, sizeof *table->holds_text);
    table->columns = calloc((size_t)dialect->width, sizeof *table->columns);
    if (!table->headers || !table->columns || !table->values || !table->holds_text)
        return NO_MEMORY(error);
    table->width = dialect->width;
    TRY(read_header_line(detection, dialect->header.text, table->headers, error));
    for (int i = 0; i < dialect->other_header_count; i++) {
        char **cells = calloc((size_t)table->width, sizeof *cells);
        if (!cells)
            return NO_MEMORY(error);
        table->other_headers[table->other_header_count++] =
            (HeaderLine){dialect->other_headers[i].line, cells};
        TRY(read_header_line(detection, dialect->other_headers[i].text, cells, error));
    }
    for (int column = 0; column < table->width; column++)
        table->holds_text[column] = dialect->text_columns[column / 8] >> column % 8 & 1;
    table->holds_text[0] |= table->width > 1 && !*table->headers[0];
    return find_repeats(table, error);
}

static int64_t estimate_rows(const Window *window, const char *rows, char delimiter)
{
    const char *end = window->text + window->length, *cursor = rows;
    int64_t count = 0;
    for (Record record = {0}; cursor < end; cursor = record.next) {
        RecordKind kind = record_split(cursor, end, delimiter, &record);
        if (kind == RECORD_OPEN_QUOTE || kind == RECORD_STRAY_QUOTE)
            break;
        count += kind == RECORD_CELLS;
    }
    if (window->last || !count)
        return larger(count, 1);
    const double estimate = (double)count *
                            (window_estimate_bytes(window) - (double)(rows - window->text)) /
                            (double)(cursor - rows);
    const LineRange lines = window->lines;
    return lines.last ? smaller((int64_t)estimate, lines.last - lines.first + 1)
                      : (int64_t)estimate;
}

static int detect_layout(Detection *detection, starling_error *error)
{
    const Dialect *dialect = &detection->dialect;
    Table *table = detection->table;
    TRY(detect_in_head(detection, error));
    TRY(blocks_check_octave(&detection->window, &table->is_octave, error));
    TRY(detect_without_numbers(detection, error));
    table->delimiter = dialect->delimiter;
    TRY(check_dialect(detection, error));
    table->header_line = dialect->header.line;
    if (dialect->header_is_ambiguous)
        table->ambiguity = AMBIGUOUS_HEADER;
    table->start = dialect->rows.text - detection->window.text;
    table->start_line = dialect->rows.line;
    table->starts_with_numbers = dialect->starts_with_numbers;
    table->spellings = dialect->spellings;
    table->rows = estimate_rows(&detection->window, dialect->rows.text, table->delimiter);
    TRY(read_headers(detection, error));
    return column_types_choose(table, dialect->rows.text, detection->search.end,
                               detection->search.cells, error);
}

int table_open(const Input *input, TableOptions options, const char *expected, Table *table,
               starling_error *error)
{
    *table = (Table){.input = input, .options = options};
    Cell *cells = malloc(MOST_TABLE_COLUMNS * sizeof *cells);
    if (!cells)
        return NO_MEMORY(error);
    Detection detection = {.table = table,
                           .window = {.input = input, .lines = options.lines},
                           .search = {.expected = expected, .cells = cells}};
    int status = detect_layout(&detection, error);
    window_free(&detection.window);
    free(cells);
    return status;
}

void table_close(Table *table)
{
    for (int column = 0; column < table->width; column++) {
        free(table->headers[column]);
        free(table->values[column]);
        for (int i = 0; i < table->other_header_count; i++)
            free(table->other_headers[i].cells[column]);
    }
    for (int i = 0; i < table->other_header_count; i++)
        free(table->other_headers[i].cells);
    free(table->headers);
    free(table->columns);
    free(table->holds_text);
    free(table->is_repeated);
    free(table->values);
    *table = (Table){0};
}

int table_locate(const Table *table, int64_t line, int column, starling_error *error)
{
    const char *path = table->input->path;
    if (!table->header_line || !*table->headers[column])
        return error_prefix(error, "%s: line %" PRId64 ", column %d: ", path, line, column + 1);
    return error_prefix(error, "%s: line %" PRId64 ", column %d (\"%.80s\"): ", path, line,
                        column + 1, table->headers[column]);
}
