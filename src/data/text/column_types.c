/* Tells columns of reals from those of long whole numbers, of dates and of text. */
#include "data/text/column_types.h"

#include "base/number.h"
#include "data/text/cells.h"
#include "data/text/statistics.h"
#include "data/text/stray_rows.h"
#include "data/text/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_WORDS = 128 };

/* What the filled cells of one column are. */
typedef struct ColumnCounts {
    int64_t numbers, dates, words;
    int64_t other_dates;               /* words that look like dates */
    int64_t whole[WHOLE_TOO_LONG + 1]; /* the numbers, by kind */
    int64_t long_numbers, booleans;
    uint32_t labels;          /* the bits of the words that could label summaries */
    int64_t newest_label_row; /* where the last of those first appeared */
    DateForm first_form;
    bool has_fractions;       /* of a second */
    bool exceeds_nanoseconds; /* a date is too far from 1970 to count them */
} ColumnCounts;

/* Returns whether the cell is a word. */
static bool count_cell(ColumnCounts *counts, Cell cell)
{
    double value;
    int64_t integer;
    if (decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE) {
        counts->numbers++;
        counts->whole[cell_parse_whole(cell, &integer)]++;
        counts->long_numbers += fabs(value) >= LEAST_LONG_NUMBER;
        return false;
    }
    const Date date = date_parse(cell);
    if (date.form) {
        counts->first_form = counts->dates++ ? counts->first_form : date.form;
        counts->has_fractions |= date.nanoseconds != 0;
        counts->exceeds_nanoseconds |= !date_to_ticks(date, NANOSECOND_TICKS, &integer);
    } else if (!cell_is_missing(cell)) {
        counts->words++;
        counts->booleans += cell_is_one_of(cell, "true|false|", true);
        counts->other_dates += date_is_likely(cell);
        return true;
    }
    return false;
}

/* A label with more rows below it than summaries can have is one of the column's usual words. */
static void note_label(ColumnCounts *counts, Cell cell, int64_t row)
{
    const SummaryLabel *label = statistics_find_label(cell);
    if (label && !(counts->labels & label->bit)) {
        counts->labels |= label->bit;
        counts->newest_label_row = row;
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
    const int64_t words = counts->words - counts->other_dates;
    column->has_few_words =
        counts->numbers + counts->dates + counts->other_dates && words <= FEW_WORDS;
    column->has_one_word = words == 1;
    column->has_booleans = counts->booleans && counts->booleans == counts->words;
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
    const char *first_row = rows;
    int64_t row = 0;
    for (Record record = {.cells = cells, .capacity = table->width}; rows < end;
         rows = record.next) {
        const RecordKind kind = record_split(rows, end, table->delimiter, &record);
        if (kind == RECORD_OPEN_QUOTE || kind == RECORD_STRAY_QUOTE)
            break;
        if (kind != RECORD_CELLS || record.used > table->width ||
            (record.count < table->width && record_has_hash(&record)))
            continue;
        for (int column = 0; column < record.used; column++)
            if (count_cell(&counts[column], cells[column]))
                note_label(&counts[column], cells[column], row);
        row++;
    }
    for (int column = 0; column < table->width; column++) {
        choose_type(&counts[column], table->options.unit_seconds > 0, &table->columns[column]);
        if (counts[column].newest_label_row + MOST_SUMMARY_ROWS < row)
            table->columns[column].usual_labels = counts[column].labels;
    }
    free(counts);
    Record first = {.cells = cells, .capacity = table->width};
    if (row && record_split(first_row, end, table->delimiter, &first) == RECORD_CELLS &&
        first.used <= table->width)
        table->first_row = stray_rows_classify_first(table, &first);
    return 0;
}

int column_types_check_midnight(const Table *table, int column, int64_t rows, starling_error *error)
{
    const TableColumn *own = &table->columns[column];
    if (own->type.content != CONTENT_DATES || own->date_form < DATE_TIME_LOCAL)
        return 0;
    const int64_t day = DAY_SECONDS * own->tick_rate;
    int64_t previous = own->type.fill, longest_step = 0, step_over_midnight = day, row_after = 0;
    for (int64_t row = 0; row < rows; row++) {
        int64_t ticks;
        memcpy(&ticks, &table->values[column][row], sizeof ticks);
        if (ticks == own->type.fill)
            continue;
        const int64_t step = previous == own->type.fill ? 0 : ticks - previous;
        previous = ticks;
        if (step < 0 && (step > -day / 2 || step < -day))
            return 0; /* the rows are in another order than that of a clock */
        longest_step = larger(longest_step, step);
        if (step < 0 && step + day < step_over_midnight) {
            step_over_midnight = step + day;
            row_after = row;
        }
    }
    if (!row_after || step_over_midnight > 2 * longest_step)
        return 0;
    return BAD_INPUT(
        error,
        "%s: the times of day in column %d seem to pass midnight before data row %" PRId64
        ", which would put later rows first. Write the dates with them, or count the "
        "hours on, as in 25:30:00.",
        table->input->path, column + 1, row_after + 1);
}
