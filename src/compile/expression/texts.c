/* Comparisons of a column with quoted text, such as state == 'treated' or day >= '2025-05-01'. They
 * become comparisons of the column's codes with a number, so no text reaches the C. */
#include "compile/expression/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct TextComparison {
    const char *name, *quote; /* where each starts */
    const char *symbol;
    const char *end;
} TextComparison;

static bool is_quote(char c)
{
    return c == '\'' || c == '"';
}

int texts_read_quoted(Parser *parser, Text *text)
{
    const char *open = parser->cursor, *c = open + 1;
    for (; *c != *open || *++c == *open; c++) {
        if (!*c)
            return parser_fail(parser, open, "this quote is not closed");
        if (text)
            text_add_bytes(text, c, 1);
    }
    parser->cursor = c;
    return 0;
}

/* Skips a name or a text, if `found` has none of that kind yet. */
static int skip_side(Parser *parser, TextComparison *found)
{
    parser_accept(parser, "");
    const size_t length = text_name_length(parser->cursor);
    if (is_quote(*parser->cursor) && !found->quote) {
        found->quote = parser->cursor;
        return texts_read_quoted(parser, NULL);
    }
    if (length && length <= LONGEST_NAME && !found->name) {
        found->name = parser->cursor;
        parser->cursor += length;
    }
    return 0;
}

static bool is_ordered(const TextComparison *found)
{
    return strchr("<>", *found->symbol);
}

static int add_code(Parser *parser, const TextComparison *found, int column, Value *value)
{
    Text text = {0};
    long double code = 0;
    parser->cursor = found->quote;
    (void)texts_read_quoted(parser, &text);
    int status = text_status(&text, parser->error);
    if (!status)
        status = dataset_find_code(
            parser->graph.rows, column,
            (TextQuery){text_string(&text), is_ordered(found), parser->scope->warnings}, &code,
            parser->error);
    text_free(&text);
    TRY(status);
    value->im = NO_PART;
    return values_number(parser, code, found->quote, &value->re);
}

static int add_comparison(Parser *parser, const TextComparison *found, Value *value)
{
    const Dataset *rows = parser->graph.rows;
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)text_name_length(found->name), found->name);
    const int column = rows ? dataset_find(rows, name) : -1;
    Value sides[2] = {0};
    parser->cursor = found->name + strlen(name);
    if (column < 0 || parser->scope->is_constraint)
        TRY(parser_name(parser, name, found->name, value));
    if (column < 0 || dataset_codes(rows, column) < 0)
        return parser_fail(parser, found->name, "\"%s\" is not a column of text or dates", name);
    TRY(add_code(parser, found, column, &sides[found->quote > found->name]));
    TRY(parser_column(parser, dataset_codes(rows, column), name,
                      &sides[found->name > found->quote]));
    parser->cursor = found->end;
    TRY(values_apply(parser, found->symbol, sides, 2, found->name, value));
    if (!is_ordered(found) ||
        dataset_column(rows, dataset_codes(rows, column))->content != CONTENT_TEXT)
        return 0;
    /* An empty cell, whose code is the least, is neither earlier nor later. */
    Value operands[2] = {sides[found->name > found->quote], real_value(0)};
    TRY(values_number(parser, 0, found->name, &operands[1].re));
    TRY(values_apply(parser, ">=", operands, 2, found->name, &operands[1]));
    operands[0] = *value;
    return values_apply(parser, "&&", operands, 2, found->name, value);
}

int texts_parse_comparison(Parser *parser, Value *value)
{
    const char *start = parser->cursor;
    TextComparison found = {0};
    *value = (Value){NO_PART, NO_PART};
    TRY(skip_side(parser, &found));
    if ((found.name || found.quote) && (found.symbol = parser_accept_comparison(parser)))
        TRY(skip_side(parser, &found));
    found.end = parser->cursor;
    parser->cursor = start;
    return found.name && found.quote ? add_comparison(parser, &found, value) : 0;
}
