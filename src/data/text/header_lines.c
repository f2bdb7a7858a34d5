/* Finds the lines around a header that belong to it, and the one among them that has the names. */
#include "data/text/header_lines.h"

#include "base/number.h"
#include "data/text/units.h"

#include <string.h>

/* What a line has in the table's numeric columns. */
typedef struct HeaderCells {
    int filled, units;
    bool has_number;  /* or something that starts like one and is no unit, or a date anywhere */
    bool has_variety; /* they are not all the same */
} HeaderCells;

static HeaderCells count_cells(TextSample *sample, const Line *line)
{
    HeaderCells counts = {0};
    const Record *record = &sample->record;
    if (line->hash || !sample_fits(sample, line->count, line->used))
        return counts;
    record_split(line->place.text, sample->end, sample->delimiter, &sample->record);
    Cell first = {0};
    for (int i = 0; i < smaller(sample->used, record->capacity); i++) {
        const Cell cell = record->cells[i];
        const CellKind kind = sample_kind(sample, line, i);
        counts.has_number |= date_parse(cell).form != DATE_NONE;
        if (!sample->numeric[i] || kind == CELL_EMPTY)
            continue;
        const bool is_unit = cell_is_unit(cell);
        first = counts.filled++ ? first : cell;
        counts.units += is_unit;
        counts.has_number |= kind == CELL_NUMBER || (kind == CELL_DAMAGED && !is_unit);
        counts.has_variety |= cell.end - cell.start != first.end - first.start ||
                              memcmp(cell.start, first.start, (size_t)(cell.end - cell.start)) != 0;
    }
    return counts;
}

static bool holds_units(TextSample *sample, const Line *line)
{
    const HeaderCells cells = count_cells(sample, line);
    return cells.units && 2 * cells.units >= cells.filled && !cells.has_number;
}

/* Whether a line below a header is part of it. One word, or the same in every column, could be a
 * row that says "failed". */
static bool continues_header(TextSample *sample, const Line *line)
{
    const HeaderCells cells = count_cells(sample, line);
    return holds_units(sample, line) || (cells.has_variety && !cells.has_number);
}

/* Whether a line above a header could name the columns. Spreadsheets pad a title with delimiters.
 */
static bool could_name(TextSample *sample, const Line *line)
{
    const HeaderCells cells = count_cells(sample, line);
    return cells.filled && !cells.has_number && (line->used > 1 || sample->used == 1);
}

/* Below a header of several levels, pandas names the index in a line of its own. That line is
 * filled exactly where the two above it start with empty cells. */
static bool names_index(const TextSample *sample, int at)
{
    const Line *line = &sample->lines[at];
    if (at < 2 || line->numbers || line->used >= sample->used ||
        !sample_fits(sample, line->count, line->used))
        return false;
    for (const Line *above = line - 2; above < line; above++)
        for (int i = 0; i <= line->used; i++)
            if ((sample_kind(sample, above, i) == CELL_EMPTY) != (i < line->used))
                return false;
    return true;
}

void header_lines_find(TextSample *sample, int chosen, int first_row, Dialect *dialect)
{
    const Line *lines = sample->lines;
    for (int i = chosen + 1; i < first_row && i < chosen + MOST_HEADER_LINES; i++) {
        if (lines[i].place.text < dialect->rows.text)
            continue;
        if (!continues_header(sample, &lines[i]))
            break;
        dialect->rows = lines[i].next;
    }
    const int lowest = first_row - 1;
    if (lowest > chosen && lines[lowest].place.text <= dialect->rows.text &&
        names_index(sample, lowest)) {
        dialect->rows = lines[lowest].next;
        dialect->other_headers[dialect->other_header_count++] = lines[lowest].place;
    }
    int top = chosen, names = chosen;
    for (; top && chosen - top + 1 + dialect->other_header_count < MOST_HEADER_LINES; top--) {
        if (!could_name(sample, &lines[top - 1]) || !continues_header(sample, &lines[top]))
            break;
        if (holds_units(sample, &lines[top]))
            names = top - 1;
    }
    for (int i = chosen; i >= top; i--)
        if (i != names)
            dialect->other_headers[dialect->other_header_count++] = lines[i].place;
    dialect->header = lines[names].place;
    dialect->header_is_ambiguous &= names == chosen;
}
