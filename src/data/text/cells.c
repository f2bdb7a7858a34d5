/* Converts a cell to its column's type, and words the refusals. */
#include "data/text/cells.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DOUBLE_DIGITS = 17 }; /* that a program needs to print a double */

static WholeKind parse_digits(Cell cell, int64_t *value)
{
    const bool is_negative = cell.start < cell.end && *cell.start == '-';
    const char *first = cell.start + (is_negative || (cell.start < cell.end && *cell.start == '+'));
    int64_t size = 0;
    bool overflows = false;
    for (const char *c = first; c < cell.end; c++) {
        if (*c < '0' || *c > '9')
            return WHOLE_NOT;
        overflows |= __builtin_mul_overflow(size, 10, &size);
        overflows |= __builtin_add_overflow(size, *c - '0', &size);
    }
    if (first == cell.end || overflows)
        return overflows ? WHOLE_TOO_LONG : WHOLE_NOT;
    *value = is_negative ? -size : size;
    return !size || size >> __builtin_ctzll((unsigned long long)size) < (int64_t)LEAST_LONG_NUMBER
               ? WHOLE_DOUBLE
               : WHOLE_INT64;
}

WholeKind cell_parse_whole(Cell cell, int64_t *value)
{
    const WholeKind kind = parse_digits(cell, value);
    char digits[LONGEST_NUMBER + 1];
    if (kind != WHOLE_NOT || !decimal_whole_digits(cell.start, cell.end, digits))
        return kind;
    return parse_digits((Cell){digits, digits + strlen(digits), false}, value);
}

bool cell_is_missing_text(Cell cell)
{
    return cell.start == cell.end ||
           (!cell.quoted &&
            cell_is_one_of(cell, "NA|NaN|nan|N/A|n/a|#N/A|<NA>|NULL|null|NaT|<missing>|\\N|",
                           false));
}

bool cell_is_missing(Cell cell)
{
    static const char words[] =
        "|nan|-nan|+nan|nan(ind)|-nan(ind)|1.#qnan|-1.#qnan|1.#ind|-1.#ind|na|n/a|n.a.|<na>|nat|"
        "null|none|missing|<missing>|\\n|-|--|---|?|.|\xE2\x80\x93|\xE2\x80\x94|\x96|\x97|\xC2\xA0|"
        "\xA0|#n/a|#na|#nv|#div/0!|#value!|#num!|#ref!|#null!|";
    return cell_is_one_of(cell, words, true);
}

static int significant_digits(Cell cell)
{
    int digits = 0, significant = 0;
    for (const char *c = cell.start; c < cell.end; c++) {
        digits += *c >= (digits ? '0' : '1') && *c <= '9';
        significant = *c >= '1' && *c <= '9' ? digits : significant;
    }
    return significant;
}

/* Whether a column of reals must not round `cell`, because it holds counts, stamps or ids. */
static bool loses_digits(const TableColumn *column, Cell cell)
{
    int64_t value;
    const WholeKind kind = cell_parse_whole(cell, &value);
    if (column->whole_numbers == WHOLE_NUMBERS_SHORT)
        return kind == WHOLE_INT64;
    return column->whole_numbers == WHOLE_NUMBERS_TOO_LONG && kind >= WHOLE_INT64 &&
           significant_digits(cell) > DOUBLE_DIGITS;
}

static bool convert_integer(const TableColumn *column, Cell cell, int64_t *value)
{
    if (column->type.content == CONTENT_DATES) {
        const Date date = date_parse(cell);
        return date.form == column->date_form && date_to_ticks(date, column->tick_rate, value);
    }
    const WholeKind kind = cell_parse_whole(cell, value);
    return kind == WHOLE_DOUBLE || kind == WHOLE_INT64;
}

Spelling cell_convert(const Table *table, int column, Cell cell, char mark, double *slot)
{
    const TableColumn *own = &table->columns[column];
    if (own->type.element == ELEMENT_INT64) {
        int64_t value = 0;
        if (!convert_integer(own, cell, &value)) {
            if (!table->allows_missing || !cell_is_missing(cell))
                return SPELLING_NONE;
            value = own->type.fill;
        }
        memcpy(slot, &value, sizeof value);
        return SPELLING_WHOLE;
    }
    const Spelling spelling = decimal_parse(cell.start, cell.end, mark, slot);
    if (spelling != SPELLING_NONE)
        return isinf(*slot) || (fabs(*slot) >= LEAST_LONG_NUMBER && loses_digits(own, cell))
                   ? SPELLING_NONE
                   : spelling;
    if (own->has_booleans && cell_is_one_of(cell, "true|false|", true)) {
        *slot = (*cell.start | 0x20) == 't';
        return SPELLING_WHOLE;
    }
    *slot = NAN;
    return table->allows_missing && cell_is_missing(cell) ? SPELLING_WHOLE : SPELLING_NONE;
}

static void explain_date(const Table *table, const TableColumn *column, Cell cell,
                         starling_error *error)
{
    const Excerpt shown = cell_excerpt(cell);
    const Date date = date_parse(cell);
    if (!date.form)
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a valid ISO 8601 date or time, and other forms are ambiguous. "
                  "Write it as 2024-01-31 or 2024-01-31 13:45:00%s.",
                  shown.text,
                  table->options.unit_seconds ? "" : ", and give the source a \"time_unit\"");
    else if (!table->options.unit_seconds && column->date_form)
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is a date or a time. To use the time since the earliest, give the source "
                  "a \"time_unit\" of \"s\", \"min\", \"h\" or \"d\", as in {\"file\": ..., "
                  "\"time_unit\": \"d\"}.",
                  shown.text);
    else if (!column->date_form)
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is a date or a time, but the column's first cells are not, so "
                  "\"time_unit\" cannot convert it. Correct it or them.",
                  shown.text);
    else if (date.form != column->date_form)
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is %s, but the column starts with %s, so the time between them is "
                  "ambiguous. Write them all in one form.",
                  shown.text, date_form_name(date.form), date_form_name(column->date_form));
    else
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" does not fit the column, whose first cells made it count %s. Round the "
                  "times to microseconds.",
                  shown.text,
                  column->tick_rate == NANOSECOND_TICKS ? "nanoseconds, from 1678 to 2261"
                                                        : "whole microseconds");
}

static void explain_number(const TableColumn *column, Cell cell, double value,
                           starling_error *error)
{
    const Excerpt shown = cell_excerpt(cell);
    if (isinf(value))
        error_set(error, STARLING_BAD_INPUT, "\"%s\" is too large for float64", shown.text);
    else if (column->type.element == ELEMENT_INT64)
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a 64-bit integer, but the column starts with whole numbers that "
                  "only such integers hold. Correct it or, to have them all rounded to float64, "
                  "end the column's first number with \"e0\".",
                  shown.text);
    else
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" has more digits than float64 holds, and %s. To have it rounded, end the "
                  "column's first number with \"e0\".",
                  shown.text,
                  column->whole_numbers == WHOLE_NUMBERS_SHORT
                      ? "the column's first rows showed no need of 64-bit integers. Move this row "
                        "to the top, or save the column as int64 in a .npy file"
                      : "the column does not fit 64-bit integers. Subtract a common offset");
}

int cell_refuse(const Table *table, int column, Cell cell, int64_t line, starling_error *error)
{
    static const char remedy[] = "Fill it in, or set \"missing\": \"skip\" to leave out such rows.";
    const TableColumn *own = &table->columns[column];
    const bool has_dates = own->type.content == CONTENT_DATES;
    double value;
    if (cell.start == cell.end)
        error_set(error, STARLING_BAD_INPUT, "the cell is empty. %s", remedy);
    else if (cell_is_missing(cell))
        error_set(error, STARLING_BAD_INPUT, "\"%s\" is not a number but a missing value. %s",
                  cell_excerpt(cell).text, remedy);
    else if (!has_dates && decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE)
        explain_number(own, cell, value, error);
    else if (has_dates || date_parse(cell).form || date_is_likely(cell))
        explain_date(table, own, cell, error);
    else
        error_set(error, STARLING_BAD_INPUT,
                  "\"%s\" is not a number. Correct it, remove the row, or choose another "
                  "\"column\" in the source.",
                  cell_excerpt(cell).text);
    return table_locate(table, line, column, error);
}
