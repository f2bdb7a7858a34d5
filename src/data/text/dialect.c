#include "data/text/dialect.h"

#include "base/number.h"

static const char units[] = "|-|%|s|ms|us|ns|sec|min|m|cm|mm|um|nm|km|kg|mg|V|mV|kV|A|mA|W|mW|kW|"
                            "Hz|kHz|MHz|GHz|K|°C|\xB0\x43|Pa|kPa|MPa|bar|N|kN|deg|rad|dB|m/s|";

/* How sure it is that a line is the header. */
typedef enum Fitness { UNFIT, POSSIBLE, LIKELY, EXPECTED } Fitness;

/* The first line that is surely a row. Damaged rows may come before it. */
static int find_first_row(const Sample *sample)
{
    for (int i = 0; i < sample->count; i++) {
        const Line *line = &sample->lines[i];
        if (!sample_fits(sample, line->count, line->used))
            continue;
        Tally cells = sample_tally(sample, line, false);
        if (!cells.text && cells.of[CELL_NUMBER] + cells.of[CELL_MISSING])
            return i;
    }
    int first = 0;
    while (!sample_is_typical(sample, &sample->lines[first]))
        first++;
    return first;
}

static void split_again(Sample *sample, const char *text, char delimiter)
{
    if (record_split(text, sample->end, delimiter, &sample->record) != RECORD_CELLS)
        sample->record.count = sample->record.used = 0;
}

static bool has_expected_header(Sample *sample, const Line *line)
{
    if (!sample->expected)
        return false;
    split_again(sample, line->place.text, sample->delimiter);
    for (int i = 0; i < sample->record.used && i < sample->record.capacity; i++)
        if (same_but_for_case(cell_excerpt(sample->record.cells[i]).text, sample->expected))
            return true;
    return false;
}

static bool holds_units(Sample *sample, const Line *line)
{
    split_again(sample, line->place.text, sample->delimiter);
    for (int i = 0; i < sample->record.used && i < sample->record.capacity; i++) {
        Cell cell = sample->record.cells[i];
        if (!cell_is_one_of(cell, units, false) && *cell.start != '(' && *cell.start != '[')
            return false;
    }
    return sample_tally(sample, line, true).text > 0;
}

static bool looks_numeric(const Sample *sample, const Line *line)
{
    Tally cells = sample_tally(sample, line, false);
    return cells.of[CELL_NUMBER] + cells.of[CELL_DAMAGED] > 0;
}

static Fitness header_fitness(Sample *sample, const Line *line)
{
    if (!sample_fits(sample, line->count, line->used) || !sample_tally(sample, line, false).text)
        return UNFIT;
    if (has_expected_header(sample, line))
        return EXPECTED;
    /* Spreadsheets pad a title with delimiters. */
    bool padded = line->used == 1 && sample->used > 1;
    return padded || looks_numeric(sample, line) ? POSSIBLE : LIKELY;
}

static void set_header(const Sample *sample, const Line *line, Survey *survey)
{
    survey->header = line->place;
    survey->header_doubtful = looks_numeric(sample, line);
    survey->width = (int)larger(sample->used, line->used);
    survey->rows = line->next;
}

static bool is_one_word(const char *line)
{
    line += *line == '"';
    char after = line[text_name_length(line)];
    return after == '"' || after == '\r' || after == '\n';
}

/* Takes the fittest line above the first row, and the lowest of equals. */
static Fitness find_header(Sample *sample, int first, Survey *survey)
{
    Fitness best = UNFIT;
    int chosen = -1;
    for (int i = 0; i < first; i++) {
        const Line *line = &sample->lines[i];
        Fitness fitness = header_fitness(sample, line);
        if (best >= LIKELY && chosen == i - 1 && fitness < EXPECTED && holds_units(sample, line)) {
            survey->rows = line->next;
        } else if (fitness != UNFIT && fitness >= best && !(line->hash && best >= LIKELY)) {
            set_header(sample, line, survey);
            /* In a single column, a title and a header look like a header and a damaged row. */
            survey->header_doubtful |= sample->used == 1 && best == LIKELY && fitness == LIKELY &&
                                       is_one_word(sample->lines[chosen].place.text);
            best = fitness;
            chosen = i;
        }
    }
    return best;
}

/* numpy.savetxt writes its header as a comment, with whatever delimiter the user typed. */
static bool find_comment_header(Sample *sample, const Line *row, Survey *survey)
{
    const char delimiters[] = {sample->delimiter, ',', ' '};
    for (int i = 0; row->comment.text && i < COUNT_OF(delimiters); i++) {
        split_again(sample, row->comment.text, delimiters[i]);
        const Record *record = &sample->record;
        Line names = {0};
        for (int k = 0; k < record->used && k < record->capacity; k++)
            sample_classify(record->cells[k], &names);
        if (record->used != sample->used || names.numbers == record->used)
            continue;
        survey->header = row->comment;
        survey->header_delimiter = delimiters[i];
        survey->header_in_comment = true;
        survey->header_doubtful = false;
        survey->width = sample->used;
        survey->rows = row->place;
        return true;
    }
    return false;
}

/* A line of another width just above the rows is a title, or R's header, which leaves out the
 * column of quoted row names, or else a header or row that is ragged. */
static void explain_misfit(const Sample *sample, const Line *line, const Line *row, Survey *survey)
{
    if (line->hash || sample_fits(sample, line->count, line->used))
        return;
    if (line->used == sample->used - 1 && row->quoted && line->quoted && !line->numbers) {
        survey->header = line->place;
        survey->header_lacks_index = true;
        return;
    }
    bool prose = sample->delimiter == ' ' && sample_kind(sample, line, 0) == CELL_WORD &&
                 (sample->numeric[0] || !line->numbers);
    if (!prose && (line->used > 1 || sample_kind(sample, line, 0) == CELL_DAMAGED)) {
        survey->misfit = line->place;
        survey->misfit_width = line->used;
    }
}

static void find_rows(Sample *sample, Survey *survey)
{
    int first = find_first_row(sample);
    const Line *row = &sample->lines[first];
    Fitness fitness = find_header(sample, first, survey);
    if (fitness >= LIKELY || find_comment_header(sample, row, survey) || fitness != UNFIT)
        return;
    /* A header of numbers shows by the job's asking for one, or by an unnamed index column. */
    if (has_expected_header(sample, row) ||
        (sample->numeric[0] && sample_kind(sample, row, 0) == CELL_EMPTY)) {
        set_header(sample, row, survey);
        return;
    }
    for (int i = 0; i <= first; i++) {
        const Line *line = &sample->lines[i];
        if (i < first && (!line->numbers || sample_tally(sample, line, true).text))
            continue;
        survey->rows = line->place;
        if (i)
            explain_misfit(sample, line - 1, line, survey);
        return;
    }
}

static void weigh_rows(const Sample *sample, Survey *survey)
{
    survey->pure = true;
    for (int i = 0; i < sample->count; i++) {
        const Line *line = &sample->lines[i];
        if (line->place.text < survey->rows.text)
            continue;
        survey->rows_seen++;
        bool fitting = sample_fits(sample, line->count, line->used);
        survey->pure &= fitting ? !sample_tally(sample, line, true).text : line->hash;
        if (fitting) {
            survey->digits += line->digits;
            survey->spellings |= line->spellings;
        }
    }
    survey->starts_with_numbers = sample->numeric[0];
}

/* Without a header, cells such as 1+2i or 3V are more likely unread numbers than labels. */
static void find_text_columns(Sample *sample, Survey *survey)
{
    sample->chosen_count = 0;
    for (int i = 0; i < sample->count; i++) {
        const Line *line = &sample->lines[i];
        if (line->place.text >= survey->rows.text && sample_fits(sample, line->count, line->used))
            sample->chosen[sample->chosen_count++] = i;
    }
    for (int column = 0; column < smaller(survey->width, MOST_TABLE_COLUMNS); column++) {
        const Tally cells = sample_tally_column(sample, column);
        const int *seen = cells.of;
        if (!seen[CELL_NUMBER] && (seen[CELL_WORD] || (seen[CELL_DAMAGED] && survey->header.text)))
            survey->text_columns[column / 8] |= (uint8_t)(1 << column % 8);
    }
}

int survey_text(Place start, const char *end, char delimiter, const char *expected, Cell *cells,
                Survey *survey, starling_error *error)
{
    *survey = (Survey){.delimiter = delimiter, .header_delimiter = delimiter};
    Sample sample = {.end = end,
                     .expected = expected,
                     .delimiter = delimiter,
                     .record = {.cells = cells, .capacity = MOST_TABLE_COLUMNS}};
    int status = sample_read(&sample, start, error);
    survey->bad_quote = sample.bad_quote;
    survey->is_cut = sample.count == MOST_SAMPLED_LINES;
    if (!status && sample.used) {
        survey->width = sample.used;
        find_rows(&sample, survey);
        weigh_rows(&sample, survey);
        find_text_columns(&sample, survey);
    }
    sample_free(&sample);
    return status;
}
