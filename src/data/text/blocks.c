/* Refuses blocks of rows that would be joined, and finds the lines of a file's tables for messages.
 */
#include "data/text/blocks.h"

#include "base/number.h"
#include "data/text/cells.h"
#include "data/text/statistics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 4, MOST_SEARCHED_BYTES = 16 << 20, COMPARED_CELLS = 64 };

#define OCTAVE_ADVICE "In Octave, save it again with `save -v7 NAME.mat`."

/* Rows of one shape, with the header lines above them. */
typedef struct Block {
    LineRange lines;
    int64_t rows;
    int cells;
    uint64_t numbers; /* a bit for each of the first columns that has any */
    bool starts_with_label, is_in_summaries;
} Block;

typedef struct BlockSearch {
    Block found[MOST_LISTED], current;
    int count;           /* of those with several rows, which may be more than are listed */
    Block single;        /* the widest with one row */
    int64_t header_line; /* of the lines of words just above, or 0 */
    int header_cells;
    LineRange filled; /* the first and the last line that have cells */
} BlockSearch;

static void end_block(BlockSearch *search)
{
    if (search->current.rows == 1 && search->current.cells > search->single.cells)
        search->single = search->current;
    if (search->current.rows > 1 && search->count++ < MOST_LISTED)
        search->found[search->count - 1] = search->current;
    search->current = (Block){0};
}

static void search_record(BlockSearch *search, const Record *record, int64_t line)
{
    uint64_t numbers = 0, words = 0;
    for (int i = 0; i < smaller(record->used, record->capacity); i++) {
        const Cell cell = record->cells[i];
        double value;
        if (decimal_parse(cell.start, cell.end, 0, &value) != SPELLING_NONE ||
            date_parse(cell).form)
            numbers |= UINT64_C(1) << i;
        else if (!cell_is_missing(cell))
            words |= UINT64_C(1) << i;
    }
    search->filled = (LineRange){search->filled.first ? search->filled.first : line, line};
    Block *block = &search->current;
    if (record->count != block->cells || (words & block->numbers))
        end_block(search);
    if (!block->rows && !numbers) {
        if (!search->header_line || search->header_cells != record->count)
            search->header_line = line;
        search->header_cells = record->count;
        return;
    }
    /* The lines that are advised are taken as they are, so they stop short of summaries. */
    const SummaryLabel *label = statistics_find_label(record->cells[0]);
    block->starts_with_label |= label && !block->rows;
    block->is_in_summaries = label && !block->starts_with_label &&
                             (block->is_in_summaries || label->strength >= LABEL_STRONG);
    if (block->is_in_summaries)
        return;
    if (!block->rows++)
        block->lines.first = search->header_line && search->header_cells == record->count
                                 ? search->header_line
                                 : line;
    block->lines.last = line;
    block->cells = record->count;
    block->numbers |= numbers;
    search->header_line = 0;
}

/* Finds nothing in a file that is too long to search for the sake of a message. */
static BlockSearch find_blocks(const Table *table)
{
    BlockSearch search = {0};
    Cell cells[COMPARED_CELLS];
    Record record = {.cells = cells, .capacity = COMPARED_CELLS};
    LineReader reader = {.window = {.input = table->input}};
    starling_error ignored;
    bool is_whole = false;
    while (table->input->size <= MOST_SEARCHED_BYTES &&
           reader.window.offset <= MOST_SEARCHED_BYTES && !line_reader_next(&reader, &ignored) &&
           !(is_whole = !reader.text))
        if (record_split(reader.text, reader.end, table->delimiter, &record) == RECORD_CELLS)
            search_record(&search, &record, reader.line);
    window_free(&reader.window);
    end_block(&search);
    return is_whole ? search : (BlockSearch){0};
}

static int add_advice(const BlockSearch *search, starling_error *error)
{
    Text advice = {0};
    text_format(&advice,
                "%s If the table is only a part of the file, give its source \"first_line\" and "
                "\"last_line\"",
                error->message);
    for (int i = 0; i < smaller(search->count, MOST_LISTED); i++)
        text_format(&advice, "%s%" PRId64 " to %" PRId64,
                    i                   ? ", and "
                    : search->count > 1 ? ": tables seem to be on lines "
                                        : ": it seems to be on lines ",
                    search->found[i].lines.first, search->found[i].lines.last);
    if (!advice.failed)
        error_set(error, error->status, "%s%s.", advice.data,
                  search->count > MOST_LISTED ? ", among others" : "");
    text_free(&advice);
    return error->status;
}

int blocks_advise(Table *table, starling_error *error)
{
    const BlockSearch search = find_blocks(table);
    /* It is no use to advise the lines that have just been read. */
    if (search.count == 1 && !table->options.lines.first && !table->options.lines.last &&
        search.found->lines.first <= larger(search.filled.first, table->header_line) &&
        search.found->lines.last == search.filled.last)
        return error->status;
    /* A lone row of the same width could belong to the table, beyond a damaged one. */
    if (search.count == 1 && search.single.cells < search.found->cells)
        table->likely_lines = search.found->lines;
    return add_advice(&search, error);
}

int blocks_advise_if_several(const Table *table, starling_error *error)
{
    const BlockSearch search = find_blocks(table);
    return search.count > 1 ? add_advice(&search, error) : error->status;
}

bool blocks_could_hide_header(const Table *table)
{
    for (int i = 0; table->header_line && i < table->width; i++) {
        const char *header = table->headers[i];
        double value;
        /* Rows may well equal a header of numbers alone. */
        if (decimal_parse(header, header + strlen(header), 0, &value) == SPELLING_NONE)
            continue;
        for (int k = 0; k < table->width; k++)
            if (text_name_length(table->headers[k]))
                return true;
        return false;
    }
    return false;
}

static bool repeats_header(const Table *table, const LineReader *reader)
{
    Cell cells[COMPARED_CELLS];
    Record record = {.cells = cells, .capacity = COMPARED_CELLS};
    if (record_split(reader->text, reader->end, table->delimiter, &record) != RECORD_CELLS ||
        record.count < table->width)
        return false;
    for (int i = 0; i < smaller(table->width, COMPARED_CELLS); i++) {
        const size_t length = strlen(table->headers[i]);
        if ((size_t)(cells[i].end - cells[i].start) != length ||
            memcmp(cells[i].start, table->headers[i], length) != 0)
            return false;
    }
    return true;
}

/* Whether a comment has a name for each column, and starts as the table's header does. */
static bool is_like_header(const Table *table, const char *comment, const char *end)
{
    const char delimiters[] = {table->delimiter, ',', ' '};
    Cell first;
    Record record = {.cells = &first, .capacity = 1};
    comment += strspn(comment, "# \t");
    for (int i = 0; table->header_line && i < COUNT_OF(delimiters); i++)
        if (record_split(comment, end, delimiters[i], &record) == RECORD_CELLS &&
            record.used == table->width &&
            same_but_for_case(cell_excerpt(first).text, table->headers[0]))
            return true;
    return false;
}

/* The lines since the last row. */
typedef struct Gap {
    int64_t comment_line; /* of the first comment, or 0 */
    int empty_lines;
    bool has_header;
} Gap;

static int refuse_second_block(const Table *table, int64_t line, int64_t last_row, bool is_comment,
                               starling_error *error)
{
    if (table->is_octave)
        return BAD_INPUT(error,
                         "%s: is in Octave's text format, with several variables. " OCTAVE_ADVICE,
                         table->input->path);
    return BAD_INPUT(
        error,
        "%s: line %" PRId64 " %s, so a second block of rows starts there. Choose a "
        "block with \"first_line\" and \"last_line\" in the source: the first ends on "
        "line %" PRId64 ".%s",
        table->input->path, line,
        is_comment ? "is a comment that heads the rows below it" : "repeats the header", last_row,
        is_comment ? " To join the blocks, set \"last_line\" to the end of the last." : "");
}

static int check_lines(const Table *table, LineReader *reader, starling_error *error)
{
    const bool compares_rows = blocks_could_hide_header(table);
    bool is_under_comment = false; /* the first row is */
    int64_t last_row = 0;
    for (Gap gap = {0};;) {
        TRY(line_reader_next(reader, error));
        if (!reader->text)
            return 0;
        const char *text = skip_padding(reader->text, ' ');
        if (ends_line(*text)) {
            gap.empty_lines++;
        } else if (*text == '#' &&
                   (text[1] == ' ' || text[1] == '#' || ends_line(text[1]) ||
                    (text_name_length(text + 1) && !table->holds_text[0] && text[2] != '/'))) {
            gap.comment_line = gap.comment_line ? gap.comment_line : reader->line;
            gap.has_header |= last_row && is_like_header(table, text, reader->end);
        } else if (reader->line < table->start_line) {
            gap = (Gap){0};
        } else {
            if (compares_rows && repeats_header(table, reader))
                return refuse_second_block(table, reader->line, last_row, false, error);
            if (last_row && gap.comment_line && !table->options.lines.last &&
                (gap.has_header || gap.empty_lines >= (is_under_comment ? 1 : 2)))
                return refuse_second_block(table, gap.comment_line, last_row, true, error);
            is_under_comment |= !last_row && gap.comment_line;
            last_row = reader->line;
            gap = (Gap){0};
        }
    }
}

int blocks_check(const Table *table, starling_error *error)
{
    LineReader reader = {.window = {.input = table->input, .lines = table->options.lines}};
    const int status = check_lines(table, &reader, error);
    window_free(&reader.window);
    return status;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

int blocks_check_octave(const Window *head, bool *is_octave, starling_error *error)
{
    const char *end = head->text + head->length;
    int variables = 0;
    bool is_plain = true;
    for (const char *line = head->text, *next; line < end; line = next) {
        next = record_next_line(line, end);
        if (!variables && *line != '#' && !ends_line(*line))
            break;
        if (starts_with(line, "# name: ") && starts_with(next, "# type: ")) {
            const char *type = next + strlen("# type: ");
            variables++;
            is_plain &= starts_with(type, "matrix") || starts_with(type, "scalar") ||
                        starts_with(type, "float matrix") || starts_with(type, "global matrix");
        }
        is_plain &= !starts_with(line, "# ndims: ");
    }
    *is_octave =
        variables && (starts_with(head->text, "# Created by Octave") ||
                      strstr(head->text, "\n# rows: ") || strstr(head->text, "\n# ndims: "));
    if (!*is_octave || (variables == 1 && is_plain) || head->lines.last)
        return 0;
    return BAD_INPUT(error, "%s: is in Octave's text format, which is no table. " OCTAVE_ADVICE,
                     head->input->path);
}
