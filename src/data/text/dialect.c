/* Finds the header and the first row among a table's first lines. */
#include "data/text/dialect.h"

#include "base/number.h"
#include "data/text/header_lines.h"

#include <string.h>

static const char units[] = "|-|%|s|ms|us|ns|sec|min|m|cm|mm|um|nm|km|kg|mg|V|mV|kV|A|mA|W|mW|kW|"
                            "Hz|kHz|MHz|GHz|K|°C|\xB0\x43|Pa|kPa|MPa|bar|N|kN|deg|rad|dB|m/s|";

/* How sure it is that a line is the header. */
typedef enum HeaderRating { NOT_HEADER, POSSIBLE, LIKELY, EXPECTED } HeaderRating;

/* The first line that is surely a row. Damaged rows may come before it. */
static int find_first_row(const TextSample *sample)
{
    for (int i = 0; i < sample->count; i++) {
        const Line *line = &sample->lines[i];
        if (!sample_fits(sample, line->count, line->used))
            continue;
        KindCounts cells = sample_count_line(sample, line, false);
        if (!cells.text && cells.of[CELL_NUMBER] + cells.of[CELL_MISSING])
            return i;
    }
    int first = 0;
    while (!sample_is_typical(sample, &sample->lines[first]))
        first++;
    return first;
}

static void split_again(TextSample *sample, const char *text, char delimiter)
{
    if (record_split(text, sample->end, delimiter, &sample->record) != RECORD_CELLS)
        sample->record.count = sample->record.used = 0;
}

static bool has_expected_header(TextSample *sample, const Line *line)
{
    if (!sample->expected)
        return false;
    split_again(sample, line->place.text, sample->delimiter);
    for (int i = 0; i < sample->record.used && i < sample->record.capacity; i++)
        if (same_but_for_case(cell_excerpt(sample->record.cells[i]).text, sample->expected))
            return true;
    return false;
}

static bool holds_units(TextSample *sample, const Line *line)
{
    split_again(sample, line->place.text, sample->delimiter);
    for (int i = 0; i < sample->record.used && i < sample->record.capacity; i++) {
        Cell cell = sample->record.cells[i];
        if (!cell_is_one_of(cell, units, false) && *cell.start != '(' && *cell.start != '[')
            return false;
    }
    return sample_count_line(sample, line, true).text > 0;
}

static bool looks_numeric(const TextSample *sample, const Line *line)
{
    KindCounts cells = sample_count_line(sample, line, false);
    return cells.of[CELL_NUMBER] + cells.of[CELL_DAMAGED] > 0;
}

static bool has_date(TextSample *sample, const Line *line)
{
    split_again(sample, line->place.text, sample->delimiter);
    for (int i = 0; i < sample->record.used && i < sample->record.capacity; i++)
        if (date_parse(sample->record.cells[i]).form)
            return true;
    return false;
}

static HeaderRating rate_header(TextSample *sample, const Line *line)
{
    if (!sample_fits(sample, line->count, line->used) ||
        !sample_count_line(sample, line, false).text)
        return NOT_HEADER;
    if (has_expected_header(sample, line))
        return EXPECTED;
    /* Spreadsheets pad a title with delimiters. */
    bool padded = line->used == 1 && sample->used > 1;
    return padded || looks_numeric(sample, line) ? POSSIBLE : LIKELY;
}

static void set_header(const TextSample *sample, const Line *line, Dialect *dialect)
{
    dialect->header = line->place;
    dialect->header_is_ambiguous = looks_numeric(sample, line);
    dialect->width = (int)larger(sample->used, line->used);
    dialect->rows = line->next;
}

static bool is_one_word(const char *line)
{
    line += *line == '"';
    char after = line[text_name_length(line)];
    return after == '"' || after == '\r' || after == '\n';
}

/* Takes the line above the `first` row that is most like a header, and the lowest of equals. */
static HeaderRating find_header(TextSample *sample, int first, Dialect *dialect)
{
    HeaderRating best = NOT_HEADER;
    int chosen = -1;
    for (int i = 0; i < first; i++) {
        const Line *line = &sample->lines[i];
        HeaderRating rating = rate_header(sample, line);
        /* Below a header, a line with a date is a damaged row. */
        if (best >= LIKELY && rating == LIKELY && has_date(sample, line))
            rating = POSSIBLE;
        if (best >= LIKELY && chosen == i - 1 && rating < EXPECTED && holds_units(sample, line)) {
            dialect->rows = line->next;
        } else if (rating != NOT_HEADER && rating >= best && !(line->hash && best >= LIKELY)) {
            set_header(sample, line, dialect);
            /* In a single column, a title and a header look like a header and a damaged row. */
            dialect->header_is_ambiguous |= sample->used == 1 && best == LIKELY &&
                                            rating == LIKELY &&
                                            is_one_word(sample->lines[chosen].place.text);
            best = rating;
            chosen = i;
        }
    }
    if (best >= LIKELY)
        header_lines_find(sample, chosen, first, dialect);
    return best;
}

/* Octave's text format has a comment such as "columns: 2" above a matrix. */
static bool counts_columns(const char *comment)
{
    static const char start[] = "columns: ";
    if (strncmp(comment, start, strlen(start)) != 0)
        return false;
    comment += strlen(start);
    return ends_line(comment[strspn(comment, "0123456789")]);
}

/* numpy.savetxt writes its header as a comment, with whatever delimiter the user typed. */
static bool find_comment_header(TextSample *sample, const Line *row, Dialect *dialect)
{
    const char delimiters[] = {sample->delimiter, ',', ' '};
    if (!row->comment.text || counts_columns(row->comment.text))
        return false;
    for (int i = 0; i < COUNT_OF(delimiters); i++) {
        split_again(sample, row->comment.text, delimiters[i]);
        const Record *record = &sample->record;
        Line names = {0};
        for (int k = 0; k < record->used && k < record->capacity; k++)
            sample_classify(record->cells[k], &names);
        if (record->used != sample->used || names.numbers == record->used)
            continue;
        dialect->header = row->comment;
        dialect->header_delimiter = delimiters[i];
        dialect->header_in_comment = true;
        dialect->header_is_ambiguous = false;
        dialect->width = sample->used;
        dialect->rows = row->place;
        return true;
    }
    return false;
}

/* Whether each word of `line` ends just above the end of a cell of `row`, other than the first. So
 * pandas prints a frame, with no name above its index. */
static bool is_aligned_above(const Line *line, const Line *row)
{
    const char *names = line->place.text, *cells = row->place.text;
    const char *cell = find_cell_end(skip_padding(cells, ' '), ' '), *name = names;
    if (skip_padding(names, ' ') - names <= cell - cells)
        return false;
    for (int i = 0; i < line->used; i++) {
        name = find_cell_end(skip_padding(name, ' '), ' ');
        cell = find_cell_end(skip_padding(cell, ' '), ' ');
        if (name - names != cell - cells)
            return false;
    }
    return true;
}

/* A line of another width just above the rows is a title, or R's header, which leaves out the
 * column of quoted row names, or that of a printed frame, or else a header or row that is ragged.
 */
static void explain_other_width(const TextSample *sample, const Line *line, const Line *row,
                                Dialect *dialect)
{
    if (line->hash || sample_fits(sample, line->count, line->used))
        return;
    if (line->used == sample->used - 1 && !line->numbers &&
        ((row->quoted && line->quoted) ||
         (sample->delimiter == ' ' && is_aligned_above(line, row)))) {
        dialect->header = line->place;
        dialect->header_lacks_index = true;
        return;
    }
    bool prose = sample->delimiter == ' ' && sample_kind(sample, line, 0) == CELL_WORD &&
                 (sample->numeric[0] || !line->numbers);
    if (!prose && (line->used > 1 || sample_kind(sample, line, 0) == CELL_DAMAGED)) {
        dialect->ragged = line->place;
        dialect->ragged_width = line->used;
    }
}

static void find_rows(TextSample *sample, Dialect *dialect)
{
    int first = find_first_row(sample);
    const Line *row = &sample->lines[first];
    HeaderRating rating = find_header(sample, first, dialect);
    if (rating >= LIKELY || find_comment_header(sample, row, dialect) || rating != NOT_HEADER)
        return;
    /* A header of numbers shows by the job's asking for one, or by an unnamed index column. */
    if (has_expected_header(sample, row) ||
        (sample->numeric[0] && sample_kind(sample, row, 0) == CELL_EMPTY)) {
        set_header(sample, row, dialect);
        return;
    }
    for (int i = 0; i <= first; i++) {
        const Line *line = &sample->lines[i];
        if (i < first && (!line->numbers || sample_count_line(sample, line, true).text))
            continue;
        dialect->rows = line->place;
        if (i)
            explain_other_width(sample, line - 1, line, dialect);
        return;
    }
}

static void score_rows(const TextSample *sample, Dialect *dialect)
{
    dialect->is_all_numeric = true;
    for (int i = 0; i < sample->count; i++) {
        const Line *line = &sample->lines[i];
        if (line->place.text < dialect->rows.text)
            continue;
        dialect->rows_seen++;
        bool fitting = sample_fits(sample, line->count, line->used);
        dialect->is_all_numeric &=
            fitting ? !sample_count_line(sample, line, true).text : line->hash;
        if (fitting) {
            dialect->digits += line->digits;
            dialect->spellings |= line->spellings;
        }
    }
    dialect->starts_with_numbers = sample->numeric[0];
}

/* Without a header, cells such as 1+2i or 3V are more likely unread numbers than labels. */
static void find_text_columns(TextSample *sample, Dialect *dialect)
{
    sample->chosen_count = 0;
    for (int i = 0; i < sample->count; i++) {
        const Line *line = &sample->lines[i];
        if (line->place.text >= dialect->rows.text && sample_fits(sample, line->count, line->used))
            sample->chosen[sample->chosen_count++] = i;
    }
    for (int column = 0; column < smaller(dialect->width, MOST_TABLE_COLUMNS); column++) {
        const KindCounts cells = sample_count_column(sample, column);
        const int *seen = cells.of;
        if (!seen[CELL_NUMBER] && (seen[CELL_WORD] || (seen[CELL_DAMAGED] && dialect->header.text)))
            dialect->text_columns[column / 8] |= (uint8_t)(1 << column % 8);
    }
}

/* Without a header, empty rows at the top of the text could be rows of missing values. */
static void include_empty_rows(TextSample *sample, TextPosition start, Dialect *dialect)
{
    if (dialect->header.text)
        return;
    for (const char *text = start.text; text < dialect->rows.text; text = sample->record.next)
        if (record_split(text, sample->end, sample->delimiter, &sample->record) != RECORD_BLANK)
            return;
    dialect->rows = start;
}

int dialect_detect(const DialectSearch *search, char delimiter, Dialect *dialect,
                   starling_error *error)
{
    *dialect = (Dialect){.delimiter = delimiter, .header_delimiter = delimiter};
    TextSample sample = {.end = search->end,
                         .expected = search->expected,
                         .counts_dates = search->counts_dates,
                         .delimiter = delimiter,
                         .record = {.cells = search->cells, .capacity = MOST_TABLE_COLUMNS}};
    int status = sample_read(&sample, search->start, error);
    dialect->bad_quote = sample.bad_quote;
    dialect->is_cut = sample.count == MOST_SAMPLED_LINES;
    if (!status && sample.used) {
        dialect->width = sample.used;
        find_rows(&sample, dialect);
        include_empty_rows(&sample, search->start, dialect);
        score_rows(&sample, dialect);
        find_text_columns(&sample, dialect);
    }
    sample_free(&sample);
    return status;
}

Dialect dialect_of_text(const DialectSearch *search, char delimiter)
{
    Dialect dialect = {.delimiter = delimiter, .header_delimiter = delimiter};
    TextSample sample = {.end = search->end,
                         .expected = search->expected,
                         .delimiter = delimiter,
                         .record = {.cells = search->cells, .capacity = MOST_TABLE_COLUMNS}};
    if (search->start.text == search->end ||
        !has_expected_header(&sample, &(Line){.place = search->start}))
        return dialect;
    dialect.header = search->start;
    dialect.rows = (TextPosition){sample.record.next, search->start.line + sample.record.lines};
    if (dialect.rows.text + strspn(dialect.rows.text, "\r\n") < search->end)
        dialect.width = sample.record.used;
    memset(dialect.text_columns, UINT8_MAX, sizeof dialect.text_columns);
    return dialect;
}
