/* Shared by the parts of the expression parser: the grammar, the meaning of names, comparisons with
 * text, and exact integers. A value is the number of a node. */
#ifndef STARLING_COMPILE_EXPRESSION_PARSER_H
#define STARLING_COMPILE_EXPRESSION_PARSER_H

#include "compile/expression/expression.h"

typedef struct Parser {
    const char *text, *cursor;
    const Scope *scope;
    Graph graph;
    int depth;
    starling_error *error;
    const char *wide_number;     /* where a condition has a whole number over 2^24 */
    const char *narrowed_column; /* one that loses digits on its way to float32 */
    bool reads_totals;
} Parser;

/* Fails with the formatted message, and the expression with a mark under `where`. */
int parser_fail(const Parser *parser, const char *where, const char *format, ...) PRINTF_LIKE(3);

/* Skips spaces, and then `symbol` if it is next. Returns whether it was. "" only skips the
 * spaces. */
bool parser_accept(Parser *parser, const char *symbol);

/* Adds `node` to the graph as `*value`. */
int parser_add(Parser *parser, Node node, int *value);

/* Sets `*value` to the operation `name` of `first` and `second`, which is -1 if it takes one. */
int parser_apply(Parser *parser, const char *name, int first, int second, int *value);

/* Adds the constant `number` as `*value`. Fails, with the mark at `where`, if the precision cannot
 * hold it. */
int parser_number(Parser *parser, long double number, const char *where, int *value);

/* Adds `node`, which reads elements of the column or table `name`, as `*value`. If they are
 * complex, it reads the .re or .im that must follow. */
int parser_element(Parser *parser, Node node, const char *name, int *value);

/* Adds the dataset's `column`, written as `name`, as `*value`, with any indices that follow. */
int parser_column(Parser *parser, int column, const char *name, int *value);

/* Adds the variable, constant, total, table or column `name`, which was read at `where`, as
 * `*value`. It also reads what follows the name, such as [2] or .re. */
int parser_name(Parser *parser, const char *name, const char *where, int *value);

/* Reads one side of a comparison as `*value`. */
int parser_side(Parser *parser, int *value);

/* Reads the whole text as the graph's root. */
int parser_whole(Parser *parser);

/* Skips the comparison that is next and returns its symbol, or returns NULL. */
const char *parser_accept_comparison(Parser *parser);

/* If a column's comparison with quoted text is next, in either order, reads it as `*value`.
 * Otherwise sets that to -1. */
int texts_parse_comparison(Parser *parser, int *value);

/* As parser_apply, for two integers and a comparison or an operation that keeps integers. */
int integers_apply(Parser *parser, const Operation *operation, int first, int second, int *result);

#endif
