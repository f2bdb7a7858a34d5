/* The splitter of records, and the conversion of cells to UTF-8. */
#include "data/text/record.h"

#include "base/number.h"
#include "base/unicode.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { EXCERPT_BYTES = 64 };

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

const char *record_next_line(const char *cursor, const char *end)
{
    while (!ends_line(*cursor))
        cursor++;
    return cursor + 1 + (cursor[0] == '\r' && cursor + 1 < end && cursor[1] == '\n');
}

/* Returns NULL if the text ends first. */
static const char *find_closing_quote(const char *cursor, const char *end, int *lines)
{
    for (; cursor + 1 < end; cursor++) {
        if (*cursor == '"' && cursor[1] != '"')
            return cursor;
        *lines += *cursor == '\n' || (*cursor == '\r' && cursor[1] != '\n');
        cursor += *cursor == '"';
    }
    return NULL;
}

/* Moves `*cursor` to the delimiter or line end after the cell. */
static RecordKind take_cell(const char **cursor, const char *end, char delimiter, Cell *cell,
                            int *lines)
{
    const char *start = *cursor, *rest = start;
    if (*start == '"') {
        int inner_lines = 0;
        const char *quote = find_closing_quote(start + 1, end, &inner_lines);
        if (!quote)
            return RECORD_OPEN_QUOTE;
        rest = delimiter == ' ' ? quote + 1 : skip_padding(quote + 1, delimiter);
        if (find_cell_end(rest, delimiter) == rest) {
            *cell = (Cell){skip_padding(start + 1, ' '), quote, true};
            *cursor = rest;
            *lines += inner_lines;
            return RECORD_CELLS;
        }
        if (inner_lines)
            return RECORD_STRAY_QUOTE;
    }
    *cursor = find_cell_end(rest, delimiter);
    *cell = (Cell){start, *cursor, false};
    return RECORD_CELLS;
}

RecordKind record_split(const char *cursor, const char *end, char delimiter, Record *record)
{
    record->count = record->used = 0;
    record->lines = 1;
    cursor = skip_padding(cursor, delimiter);
    if (*cursor == '#' && (cursor[1] == ' ' || ends_line(cursor[1]))) {
        record->next = record_next_line(cursor, end);
        return RECORD_COMMENT;
    }
    for (;;) {
        Cell cell;
        RecordKind kind = take_cell(&cursor, end, delimiter, &cell, &record->lines);
        if (kind != RECORD_CELLS)
            return kind;
        while (cell.end > cell.start && is_space(cell.end[-1]))
            cell.end--;
        if (record->count < record->capacity)
            record->cells[record->count] = cell;
        record->count++;
        if (cell.start < cell.end)
            record->used = record->count;
        if (ends_line(*cursor))
            break;
        cursor = skip_padding(cursor + 1, delimiter);
        if (delimiter == ' ' && ends_line(*cursor))
            break;
    }
    record->next = record_next_line(cursor, end);
    return record->used ? RECORD_CELLS : RECORD_BLANK;
}

bool cell_is_one_of(Cell cell, const char *words, bool fold)
{
    size_t length = (size_t)(cell.end - cell.start);
    for (const char *bar; (bar = strchr(words, '|')); words = bar + 1)
        if ((size_t)(bar - words) == length &&
            (fold ? strncasecmp_l(words, cell.start, length, number_locale())
                  : strncmp(words, cell.start, length)) == 0)
            return true;
    return false;
}

bool same_but_for_case(const char *a, const char *b)
{
    return strcasecmp_l(a, b, number_locale()) == 0;
}

/* The bytes of the space, no-break space or zero-width space at `text`, or 0. */
static int space_bytes(const char *text)
{
    if (*text == ' ')
        return 1;
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : strncmp(text, "\xE2\x80\x8B", 3) == 0 ? 3 : 0;
}

char *cell_text(Cell cell)
{
    Text text = {0};
    /* The space keeps the first bytes from being taken for a byte-order mark. */
    text_add(&text, " ");
    for (const char *c = cell.start; c < cell.end; c++) {
        text_add_bytes(&text, !*c ? "?" : (unsigned char)*c < ' ' ? " " : c, 1);
        c += cell.quoted && *c == '"';
    }
    starling_error error;
    if (unicode_normalise(&text, "", &error)) {
        text_free(&text);
        return NULL;
    }
    char *out = text.data;
    for (const char *in = text.data; *in;) {
        int space = space_bytes(in);
        in += space;
        if (!space)
            *out++ = *in++;
        else if (out > text.data && *in && !space_bytes(in))
            *out++ = ' ';
    }
    *out = '\0';
    return text.data;
}

int cell_label(Cell cell, Text *label, starling_error *error)
{
    bool is_plain = true;
    for (const char *c = cell.start; c < cell.end; c++)
        is_plain &= *c && *c != '"' && !(*c & 0x80);
    label->length = 0;
    if (is_plain) {
        text_add_bytes(label, cell.start, (size_t)(cell.end - cell.start));
        return text_status(label, error);
    }
    text_add(label, " "); /* as in cell_text */
    for (const char *c = cell.start; c < cell.end; c++) {
        text_add_bytes(label, *c ? c : "?", 1);
        c += cell.quoted && *c == '"';
    }
    TRY(unicode_normalise(label, "", error));
    const char *start = label->data;
    while (space_bytes(start))
        start += space_bytes(start);
    const char *end = start;
    for (const char *c = start; *c; c += larger(space_bytes(c), 1))
        end = space_bytes(c) ? end : c + 1;
    label->length = (size_t)(end - start);
    memmove(label->data, start, label->length);
    label->data[label->length] = '\0';
    return 0;
}

Excerpt cell_excerpt(Cell cell)
{
    bool cut = cell.end - cell.start > EXCERPT_BYTES;
    if (cut) {
        cell.end = cell.start + EXCERPT_BYTES;
        while (cell.end > cell.start && (*cell.end & 0xC0) == 0x80)
            cell.end--;
    }
    Text text = {.data = cell_text(cell)};
    Excerpt excerpt;
    snprintf(excerpt.text, sizeof excerpt.text, "%s%s", text_string(&text), cut ? "..." : "");
    text_free(&text);
    return excerpt;
}
