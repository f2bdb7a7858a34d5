/* Matches a source to a table's headers, and words the refusals and hints. */
#include "data/text/headers.h"

#include "data/text/blocks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 24, MOST_EXPLAINED = 4 };

/* Counts the cells of a header line that match, and sets `*column` to the last. */
static int count_in_line(const Table *table, char *const *cells, const char *wanted, bool any_case,
                         int *column)
{
    int matches = 0;
    for (int i = 0; i < table->width; i++) {
        if (any_case ? same_but_for_case(cells[i], wanted) : strcmp(cells[i], wanted) == 0) {
            matches++;
            *column = i;
        }
    }
    return matches;
}

/* The same in the first line that has any: the names, the units below them, and the lines above. */
static int count_matches(const Table *table, const char *wanted, int *column)
{
    const HeaderLine *others = table->other_headers;
    int matches = count_in_line(table, table->headers, wanted, false, column);
    for (int i = 0;
         !matches && i < table->other_header_count && others[i].line > table->header_line; i++)
        matches = count_in_line(table, others[i].cells, wanted, false, column);
    if (!matches)
        matches = count_in_line(table, table->headers, wanted, true, column);
    for (int i = 0; !matches && i < 2 * table->other_header_count; i++)
        matches = count_in_line(table, others[i / 2].cells, wanted, i % 2, column);
    return matches;
}

int headers_find(const Table *table, const char *name)
{
    int column = -1;
    return count_matches(table, name, &column) == 1 ? column : -1;
}

/* Fails with `problem`, the table's headers and `advice`. */
static int refuse(const Table *table, Text *problem, const char *advice, starling_error *error)
{
    if (table->header_line)
        text_format(problem, " The headers on line %" PRId64 " are ", table->header_line);
    else
        text_add(problem, " The file has no header, so its columns are ");
    for (int i = 0; i < table->width && i < MOST_LISTED; i++)
        text_format(problem, "%s\"%.80s\"", i ? ", " : "", table->headers[i]);
    int status = text_status(problem, error);
    if (!status)
        status = BAD_INPUT(error, "%s: %s%s. %s", table->input->path, text_string(problem),
                           table->width > MOST_LISTED ? ", ..." : "", advice);
    text_free(problem);
    return status;
}

static int check_header_is_sure(const Table *table, starling_error *error)
{
    if (table->ambiguity != AMBIGUOUS_HEADER)
        return 0;
    Text problem = {0};
    text_format(&problem, "line %" PRId64 " could be the header or a damaged row.",
                table->header_line);
    return refuse(table, &problem,
                  "If it is the header, set \"column\" to one of them; if not, correct it, or set "
                  "\"first_line\" to the line where the table starts.",
                  error);
}

static int choose_by_number(const Table *table, int number, int *column, starling_error *error)
{
    if (table->ambiguity == AMBIGUOUS_COMMA)
        return BAD_INPUT(error,
                         "%s: line %" PRId64 " (\"%.80s\") could name one column of numbers with "
                         "commas in them, or be a title above several. For one column, set "
                         "\"column\" to that header or \"decimal\" to \",\"; for several, start "
                         "the line with \"# \".",
                         table->input->path, table->header_line, table->headers[0]);
    if (number < 1 || number > table->width) {
        Text problem = {0};
        text_format(&problem, "\"column\" is %d, but the columns are numbered from 1 to %d.",
                    number, table->width);
        refuse(table, &problem, "Set \"column\" to a header or a number.", error);
        return blocks_advise_if_several(table, error);
    }
    *column = number - 1;
    return check_header_is_sure(table, error);
}

int headers_choose(const Table *table, const Source *source, int *column, starling_error *error)
{
    if (source->column_number)
        return choose_by_number(table, source->column_number, column, error);
    const char *given = source->column ? source->column : source->name;
    char *wanted = cell_text((Cell){given, given + strlen(given), false});
    if (!wanted)
        return NO_MEMORY(error);
    const int matches = count_matches(table, wanted, column);
    free(wanted);
    if (matches == 1)
        return 0;
    if (!source->column && table->width == 1) {
        *column = 0;
        return check_header_is_sure(table, error);
    }
    if (!source->column && !matches && source->is_table) {
        *column = EVERY_NUMERIC_COLUMN;
        return check_header_is_sure(table, error);
    }
    Text problem = {0};
    text_format(&problem, "has %s \"%.200s\".", matches ? "several columns named" : "no column",
                given);
    refuse(table, &problem,
           "Choose one with {\"file\": ..., \"column\": ...}, by its header or its number "
           "from 1.",
           error);
    return blocks_advise_if_several(table, error);
}

bool headers_is_usable(const Table *table, int column)
{
    return text_is_name(table->headers[column]) && !table->is_repeated[column];
}

void headers_explain(const Table *table, Text *text)
{
    const char *path = table->input->path;
    if (!table->header_line)
        text_format(text, " %s has no header above its first row, on line %" PRId64 ".", path,
                    table->start_line);
    else if (table->header_line > 1)
        text_format(text, " The header of %s is on line %" PRId64 ".", path, table->header_line);
    if (table->header_line != 1 && !table->options.lines.first && table->start_line > 1)
        text_add(text, " If the table is on other lines, give \"first_line\" and \"last_line\".");
    int explained = 0, example = 0;
    for (int i = 0; i < table->width && explained < MOST_EXPLAINED; i++) {
        const char *header = table->headers[i];
        if (headers_is_usable(table, i))
            continue;
        if (!*header)
            text_format(text, " Column %d has no header.", i + 1);
        else
            text_format(text, " The header \"%.80s\" of column %d is %s.", header, i + 1,
                        text_is_name(header) ? "repeated" : "not an identifier");
        if (!explained++ || !*table->headers[example])
            example = i;
    }
    if (explained)
        text_format(text,
                    " Give such a column a name with \"rows\": {\"name\": {\"file\": \"%s\", "
                    "\"column\": %d}}, where \"column\" is its number or its header.",
                    path, example + 1);
}
