/* Tells columns of reals from those of long whole numbers, of dates and of text. */
#include "data/text/column_types.h"

#include "base/number.h"
#include "data/text/cells.h"

#include <math.h>
#include <stdlib.h>

/* What the filled cells of one column are. */
typedef struct ColumnCounts {
    int64_t numbers, dates, words;
    int64_t other_dates;               /* words that look like dates */
    int64_t whole[WHOLE_TOO_LONG + 1]; /* the numbers, by kind */
    int64_t long_numbers;
    DateForm first_form;
    bool has_fractions;       /* of a second */
    bool exceeds_nanoseconds; /* a date is too far from 1970 to count them */
} ColumnCounts;

static void count_cell(ColumnCounts *counts, Cell cell)
{
    double value;
    int64_t integer;
    if (decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE) {
        counts->numbers++;
        counts->whole[cell_parse_whole(cell, &integer)]++;
        counts->long_numbers += fabs(value) >= LEAST_LONG_NUMBER;
        return;
    }
    const Date date = date_parse(cell);
    if (date.form) {
        counts->first_form = counts->dates++ ? counts->first_form : date.form;
        counts->has_fractions |= date.nanoseconds != 0;
        counts->exceeds_nanoseconds |= !date_to_ticks(date, NANOSECOND_TICKS, &integer);
    } else if (!cell_is_missing(cell)) {
        counts->words++;
        counts->other_dates += date_is_likely(cell);
    }
}

static void make_integer(TableColumn *column)
{
    column->type.element = ELEMENT_INT64;
    column->type.has_fill = true;
    column->type.fill = INT64_MIN;
}

static void choose_type(const ColumnCounts *counts, bool converts_dates, TableColumn *column)
{
    const int64_t *whole = counts->whole;
    if (counts->dates + counts->words > counts->numbers) {
        column->type.content = CONTENT_TEXT;
        column->has_other_dates = 2 * counts->other_dates > counts->words;
        if (counts->dates + counts->other_dates >= counts->words - counts->other_dates)
            column->date_form = counts->first_form;
    } else if (whole[WHOLE_NOT] || !counts->numbers) {
        return;
    } else if (whole[WHOLE_TOO_LONG]) {
        /* Numbers of all sizes are measures, whose last digits do not matter. */
        if (counts->long_numbers == counts->numbers)
            column->whole_numbers = WHOLE_NUMBERS_TOO_LONG;
    } else if (whole[WHOLE_INT64]) {
        make_integer(column);
    } else {
        column->whole_numbers = WHOLE_NUMBERS_SHORT;
    }
    if (!column->date_form || !converts_dates)
        return;
    make_integer(column);
    column->type.content = CONTENT_DATES;
    column->tick_rate = counts->has_fractions && !counts->exceeds_nanoseconds ? NANOSECOND_TICKS
                                                                              : MICROSECOND_TICKS;
    column->type.tick_seconds = 1 / (double)column->tick_rate;
}

int column_types_choose(Table *table, const char *rows, const char *end, Cell *cells,
                        starling_error *error)
{
    ColumnCounts *counts = calloc((size_t)table->width, sizeof *counts);
    if (!counts)
        return NO_MEMORY(error);
    for (Record record = {.cells = cells, .capacity = table->width}; rows < end;
         rows = record.next) {
        const RecordKind kind = record_split(rows, end, table->delimiter, &record);
        if (kind == RECORD_OPEN_QUOTE || kind == RECORD_STRAY_QUOTE)
            break;
        if (kind != RECORD_CELLS || record.used > table->width ||
            (record.count < table->width && record_has_hash(&record)))
            continue;
        for (int column = 0; column < record.used; column++)
            count_cell(&counts[column], cells[column]);
    }
    for (int column = 0; column < table->width; column++)
        choose_type(&counts[column], table->options.unit_seconds > 0, &table->columns[column]);
    free(counts);
    return 0;
}
