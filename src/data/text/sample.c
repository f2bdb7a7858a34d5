/* Reads a table's first records, classifies their cells, and finds the typical row. */
#include "data/text/sample.h"

#include "base/list.h"
#include "base/number.h"
#include "data/text/decimal.h"
#include "data/text/table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NUMERIC_LINES = 256 };

/* Fewer words than cell_is_missing knows, since "Na" or "missing" could be a header. */
static const char non_finite[] = "NaN|nan|NAN|-nan|NA|N/A|n/a|null|NULL|None|-|--|?|inf|-inf|Inf|"
                                 "-Inf|#N/A|#NV|#DIV/"
                                 "0!|#VALUE!|#NUM!|#REF!|<NA>|NaT|.|Nan|Null|NONE|#NA|n.a.|<"
                                 "missing>|---|nan(ind)|-nan(ind)|\xE2\x80\x93|\xE2\x80\x94|\\N|";

CellKind sample_classify(Cell cell, Line *line)
{
    if (cell.start == cell.end)
        return CELL_EMPTY;
    double value;
    Spelling spelling = decimal_parse(cell.start, cell.end, 0, &value);
    if (spelling != SPELLING_NONE) {
        line->numbers++;
        line->spellings |= 1U << spelling;
        for (const char *c = cell.start; c < cell.end; c++)
            line->digits += *c >= '0' && *c <= '9';
        return CELL_NUMBER;
    }
    if (cell_is_one_of(cell, non_finite, false))
        return CELL_MISSING;
    const char *first = cell.start + strspn(cell.start, "+-.<>~$");
    return first < cell.end && *first >= '0' && *first <= '9' ? CELL_DAMAGED : CELL_WORD;
}

static int add_line(TextSample *sample, TextPosition place, TextPosition comment,
                    starling_error *error)
{
    if (!list_reserve(&sample->lines, &sample->capacity, sample->count + 1, sizeof *sample->lines))
        return NO_MEMORY(error);
    const Record *record = &sample->record;
    Line *line = &sample->lines[sample->count++];
    *line = (Line){.place = place,
                   .next = {record->next, place.line + record->lines},
                   .comment = comment,
                   .count = record->count,
                   .used = record->used,
                   .kinds = sample->kinds.length,
                   .hash = record_has_hash(record),
                   .quoted = record->cells[0].quoted};
    for (int i = 0; i < record->count && i < record->capacity; i++) {
        char kind = (char)sample_classify(record->cells[i], line);
        if (kind == CELL_DAMAGED && sample->counts_dates &&
            (date_is_likely(record->cells[i]) || date_parse(record->cells[i]).form)) {
            kind = CELL_NUMBER;
            line->numbers++;
            line->digits += date_parse(record->cells[i]).form != DATE_NONE;
        }
        text_add_bytes(&sample->kinds, &kind, 1);
    }
    return text_status(&sample->kinds, error);
}

static int read_lines(TextSample *sample, TextPosition place, starling_error *error)
{
    TextPosition comment = {0};
    for (int numeric = 0; place.text < sample->end && numeric < MOST_NUMERIC_LINES &&
                          sample->count < MOST_SAMPLED_LINES;) {
        RecordKind kind = record_split(place.text, sample->end, sample->delimiter, &sample->record);
        if (kind == RECORD_OPEN_QUOTE || kind == RECORD_STRAY_QUOTE) {
            sample->bad_quote = place;
            break;
        }
        if (kind == RECORD_CELLS) {
            TRY(add_line(sample, place, comment, error));
            numeric += sample->lines[sample->count - 1].numbers > 0;
            comment = (TextPosition){0};
        }
        /* Tables that are made for MATLAB have their header after a "%". */
        if (kind == RECORD_COMMENT ||
            (kind == RECORD_CELLS && (record_has_hash(&sample->record) || *place.text == '%'))) {
            const char *text = place.text + strspn(place.text, "#% \t");
            if (*text != '\n' && *text != '\r')
                comment = (TextPosition){text, place.line};
        }
        place = (TextPosition){sample->record.next, place.line + sample->record.lines};
    }
    return 0;
}

CellKind sample_kind(const TextSample *sample, const Line *line, int column)
{
    if (column >= line->count || column >= MOST_TABLE_COLUMNS)
        return CELL_EMPTY;
    return (CellKind)sample->kinds.data[line->kinds + (size_t)column];
}

bool sample_is_typical(const TextSample *sample, const Line *line)
{
    return line->numbers && line->count == sample->cells;
}

/* The typical row has the cell count that holds most of the numbers. */
static void find_width(TextSample *sample)
{
    int64_t most = 0;
    for (int i = 0; i < sample->count; i++) {
        int64_t numbers = 0;
        for (int k = i; sample->lines[i].numbers && k < sample->count; k++)
            if (sample->lines[k].count == sample->lines[i].count)
                numbers += sample->lines[k].numbers;
        if (numbers > most) {
            most = numbers;
            sample->cells = sample->lines[i].count;
        }
    }
    for (int i = 0; i < sample->count; i++)
        if (sample_is_typical(sample, &sample->lines[i]))
            sample->used = (int)larger(sample->used, sample->lines[i].used);
}

KindCounts sample_count_column(const TextSample *sample, int column)
{
    KindCounts counts = {0};
    for (int i = 0; i < sample->chosen_count; i++)
        counts.of[sample_kind(sample, &sample->lines[sample->chosen[i]], column)]++;
    counts.text = counts.of[CELL_WORD] + counts.of[CELL_DAMAGED];
    return counts;
}

static int find_numeric_columns(TextSample *sample, starling_error *error)
{
    sample->numeric = calloc((size_t)sample->used + 1, sizeof *sample->numeric);
    sample->chosen = calloc((size_t)sample->count + 1, sizeof *sample->chosen);
    if (!sample->numeric || !sample->chosen)
        return NO_MEMORY(error);
    for (int i = 0; i < sample->count; i++)
        if (sample_is_typical(sample, &sample->lines[i]))
            sample->chosen[sample->chosen_count++] = i;
    for (int column = 0; column < sample->used && column < MOST_TABLE_COLUMNS; column++) {
        const KindCounts cells = sample_count_column(sample, column);
        sample->numeric[column] = cells.of[CELL_NUMBER] && cells.of[CELL_NUMBER] >= cells.text;
    }
    return 0;
}

bool sample_fits(const TextSample *sample, int count, int used)
{
    return count >= sample->used && used <= sample->cells;
}

KindCounts sample_count_line(const TextSample *sample, const Line *line, bool all)
{
    KindCounts counts = {0};
    for (int column = 0; column < (all ? line->count : sample->used); column++)
        if (all || sample->numeric[column])
            counts.of[sample_kind(sample, line, column)]++;
    counts.text = counts.of[CELL_WORD] + counts.of[CELL_DAMAGED];
    return counts;
}

int sample_read(TextSample *sample, TextPosition start, starling_error *error)
{
    TRY(read_lines(sample, start, error));
    find_width(sample);
    return find_numeric_columns(sample, error);
}

void sample_free(TextSample *sample)
{
    free(sample->lines);
    free(sample->numeric);
    free(sample->chosen);
    text_free(&sample->kinds);
}
