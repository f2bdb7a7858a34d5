/* Shared by the parts of the expression parser. parser.c has the grammar, names.c the meaning of
 * names, indices.c what follows them, and texts.c comparisons with text. values.c applies
 * operations, with complex.c and integers.c. */
#ifndef STARLING_COMPILE_EXPRESSION_PARSER_H
#define STARLING_COMPILE_EXPRESSION_PARSER_H

#include "compile/expression/expression.h"

/* The part of a value that is 0 by its form, as in 2 or 2j. */
enum { NO_PART = -1 };

/* The nodes of a value's real and imaginary parts. */
typedef struct Value {
    int re, im;
} Value;

static inline Value real_value(int node)
{
    return (Value){node, NO_PART};
}

typedef struct Parser {
    const char *text, *cursor;
    const Scope *scope;
    Graph graph;
    int depth;
    starling_error *error;
    const char *wide_number;     /* where a condition has a whole number over 2^24 */
    const char *narrowed_column; /* one that loses digits on its way to float32 */
    const char *whole_array;     /* where a name last lacked an index */
    bool reads_totals;
} Parser;

/* ---- parser.c ---- */

/* Fails with the formatted message, and the expression with a mark under `where`. */
int parser_fail(const Parser *parser, const char *where, const char *format, ...) PRINTF_LIKE(3);

/* Skips spaces, and then `symbol` if it is next. Returns whether it was. "" only skips the
 * spaces. */
bool parser_accept(Parser *parser, const char *symbol);

/* Skips the comparison that is next and returns its symbol, or returns NULL. */
const char *parser_accept_comparison(Parser *parser);

/* Reads an expression within another, up to and including `closer`. */
int parser_nested(Parser *parser, const char *closer, Value *value);

/* Reads one side of a comparison as `*value`. */
int parser_side(Parser *parser, Value *value);

/* Reads the whole text as the graph's root, which must be a real scalar unless it is a fit's. */
int parser_whole(Parser *parser);

/* ---- names.c, indices.c and texts.c ---- */

/* Adds the variable, constant, total, table or column `name`, which was read at `where`, as
 * `*value`. It also reads what follows the name, such as [2] or .re. */
int parser_name(Parser *parser, const char *name, const char *where, Value *value);

/* Adds the dataset's `column`, written as `name`, as `*value`, with any indices that follow. */
int parser_column(Parser *parser, int column, const char *name, Value *value);

/* Reads the indices after `name`, and adds `node`, which reads that array, as `*value`. Without its
 * last index it is a vector, and without the last two a matrix for values_dot. */
int indices_parse(Parser *parser, Node node, const char *name, Value *value);

/* Adds `node`, which reads a variable, a column or a table, as `*value`. Of complex elements it
 * takes both parts, unless .re or .im follows. */
int indices_add_element(Parser *parser, Node node, Value *value);

/* Skips a quoted text, in which a doubled quote is one. Appends what it says to `text`, unless that
 * is NULL. */
int texts_read_quoted(Parser *parser, Text *text);

/* If a column's comparison with quoted text is next, in either order, reads it as `*value`.
 * Otherwise sets `*value` to have no part. */
int texts_parse_comparison(Parser *parser, Value *value);

/* ---- values.c, complex.c and integers.c. A refusal has its mark at `where`. ---- */

/* Adds `node` to the graph as `*number`. */
int values_add(Parser *parser, Node node, int *number);

/* Adds the constant `number` as `*node`. Fails if the precision cannot hold it. */
int values_number(Parser *parser, long double number, const char *where, int *node);

/* Sets `*length` to that of the vectors among `count` `values`, or to 0. Fails if two differ, or if
 * one is a matrix. */
int values_length(const Parser *parser, const Value *values, int count, const char *where,
                  int64_t *length);

/* Sets `*result` to the operation `name` of the `count` `operands`, which are one or two. */
int values_apply(Parser *parser, const char *name, const Value *operands, int count,
                 const char *where, Value *result);

/* Sets `*result` to operands[0] ? operands[1] : operands[2]. */
int values_select(Parser *parser, const Value *operands, const char *where, Value *result);

/* Sets `*result` to the sum of a vector's elements. */
int values_sum(Parser *parser, Value vector, const char *where, Value *result);

/* Sets `*result` to the product of two vectors, or of a matrix and a vector in either order. */
int values_dot(Parser *parser, const Value *operands, const char *where, Value *result);

/* The node of `part`, which is a new 0 for NO_PART. */
int complex_part(Graph *graph, int part);

/* Sets `*result` to `operation` of `a` and, if it takes two, `b`. Returns false if it is only for
 * real numbers. */
bool complex_apply(Graph *graph, const Operation *operation, Value a, Value b, Value *result);

/* Sets `*result` to a comparison of two integers, or an operation on them that keeps integers. */
int integers_apply(Parser *parser, const Operation *operation, int first, int second, int *result);

#endif
