/* Applies operations to values, which may be vectors and may be complex. */
#include "compile/expression/parser.h"

#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LARGEST_MULTIPLIED_POWER = 16 };

static int graph_status(const Parser *parser)
{
    return parser->graph.failed ? NO_MEMORY(parser->error) : 0;
}

int values_add(Parser *parser, Node node, int *number)
{
    node.is_double |= parser->scope->is_constraint;
    *number = graph_add(&parser->graph, node);
    return graph_status(parser);
}

int values_number(Parser *parser, long double number, const char *where, int *node)
{
    const bool single = parser->scope->precision == FLOAT32 && !parser->scope->is_constraint;
    const double size = fabs((double)number);
    if (!(size <= (single ? FLT_MAX : DBL_MAX)))
        return parser_fail(parser, where, "the number is too large for %s",
                           single ? "float32; set \"precision\": \"float64\"" : "float64");
    if (single && size && size < FLT_MIN)
        return parser_fail(parser, where,
                           "the number is too small for float32; set \"precision\": \"float64\"");
    const bool is_whole = size == floor(size);
    const bool is_wide = parser->scope->is_condition && is_whole && size > 0x1p24;
    parser->wide_number = is_wide ? where : parser->wide_number;
    return values_add(parser,
                      (Node){NODE_NUMBER, .is_double = is_wide, .number = number,
                             .is_integer = is_whole && size <= 0x1p64},
                      node);
}

static int64_t length_of(const Graph *graph, Value value)
{
    return larger(value.re < 0 ? 0 : graph->nodes[value.re].length,
                  value.im < 0 ? 0 : graph->nodes[value.im].length);
}

/* The first of the two axes that a matrix has left, or -1 for any other value. */
static int matrix_axis(const Graph *graph, Value value)
{
    const unsigned char *axes = graph->nodes[value.re < 0 ? value.im : value.re].axes;
    const unsigned char *outer = memchr(axes, AXIS_OUTER, MOST_NODE_AXES);
    return outer ? (int)(outer - axes) : -1;
}

int values_length(const Parser *parser, const Value *values, int count, const char *where,
                  int64_t *length)
{
    *length = 0;
    for (int i = 0; i < count; i++) {
        const int64_t own = length_of(&parser->graph, values[i]);
        if (matrix_axis(&parser->graph, values[i]) >= 0)
            return parser_fail(parser, where,
                               "an array with two axes needs an index, unless it is an argument of "
                               "dot beside a vector");
        if (own && *length && own != *length)
            return parser_fail(parser, where,
                               "the vectors here have %" PRId64 " and %" PRId64 " elements",
                               *length, own);
        *length = larger(*length, own);
    }
    return 0;
}

static Node *without_signs(const Graph *graph, int number)
{
    Node *node = &graph->nodes[number];
    while (node->operation == operation_find("-x"))
        node = &graph->nodes[node->operands[0]];
    return node;
}

/* A number is compared with a single column in float32, as on a device and in NumPy. */
static void round_to_match(Graph *graph, int first, int second)
{
    const Node *column = without_signs(graph, first);
    Node *number = without_signs(graph, second);
    if (column->kind == NODE_COLUMN && node_column(graph, column)->single &&
        number->kind == NODE_NUMBER && fabsl(number->number) <= FLT_MAX)
        number->number = (float)number->number;
}

static int apply_to_reals(Parser *parser, const Operation *operation, int first, int second,
                          int *result)
{
    Graph *graph = &parser->graph;
    if (second >= 0 && operation->traits & (KEEPS_INTEGERS | IS_COMPARISON) &&
        graph->nodes[first].is_integer && graph->nodes[second].is_integer)
        return integers_apply(parser, operation, first, second, result);
    if (parser->scope->is_on_host && operation->traits & IS_COMPARISON) {
        round_to_match(graph, first, second);
        round_to_match(graph, second, first);
    }
    *result = graph_apply(graph, operation->name, first, second);
    return graph_status(parser);
}

/* Small whole powers are multiplied out, which is many times faster than pow. */
static int multiply_out(Parser *parser, Value base, int exponent, const char *where, Value *result)
{
    const int64_t size = abs(exponent);
    *result = base;
    for (int64_t bit = power_of_two_below(size) / 2; bit; bit /= 2) {
        TRY(values_apply(parser, "*", (Value[]){*result, *result}, 2, where, result));
        if (size & bit)
            TRY(values_apply(parser, "*", (Value[]){*result, base}, 2, where, result));
    }
    return exponent > 0 ? 0 : values_apply(parser, "1/x", result, 1, where, result);
}

int values_apply(Parser *parser, const char *name, const Value *operands, int count,
                 const char *where, Value *result)
{
    const Operation *operation = operation_find(name);
    const Value a = operands[0], b = count > 1 ? operands[1] : (Value){NO_PART, NO_PART};
    TRY(values_length(parser, operands, count, where, &(int64_t){0}));
    double exponent = 0;
    if (operation->of_two == pow && b.im < 0 && graph_is_number(&parser->graph, b.re, &exponent) &&
        exponent == floor(exponent) && exponent && fabs(exponent) <= LARGEST_MULTIPLIED_POWER)
        return multiply_out(parser, a, (int)exponent, where, result);
    if (a.im < 0 && b.im < 0 && operation->in_c) {
        result->im = NO_PART;
        return apply_to_reals(parser, operation, a.re, b.re, &result->re);
    }
    if (!complex_apply(&parser->graph, operation, a, b, result))
        return parser_fail(parser, where, "%s is not for complex values; take abs(), .re or .im",
                           *name == '!' && count == 1 ? "!" : name);
    return graph_status(parser);
}

static int select_part(Parser *parser, int condition, int yes, int no, int *result)
{
    Graph *graph = &parser->graph;
    *result = NO_PART;
    if (yes < 0 && no < 0)
        return 0;
    yes = complex_part(graph, yes);
    no = complex_part(graph, no);
    TRY(graph_status(parser));
    const bool is_double = graph->nodes[yes].is_double || graph->nodes[no].is_double;
    return values_add(parser,
                      (Node){NODE_SELECTION, NULL, {condition, yes, no}, 3, .is_double = is_double},
                      result);
}

int values_select(Parser *parser, const Value *operands, const char *where, Value *result)
{
    const Value condition = operands[0], yes = operands[1], no = operands[2];
    TRY(values_length(parser, operands, 3, where, &(int64_t){0}));
    if (condition.im >= 0)
        return parser_fail(parser, where, "a condition cannot be complex");
    TRY(select_part(parser, condition.re, yes.re, no.re, &result->re));
    return select_part(parser, condition.re, yes.im, no.im, &result->im);
}

/* `length` is that of the result, if its terms depend on the loop around it. */
static int add_sums(Parser *parser, Value term, int64_t terms, int64_t length, const char *where,
                    Value *result)
{
    *result = term;
    for (int *part = &result->re, i = 0; i < 2; part = &result->im, i++) {
        if (*part < 0)
            continue;
        const Node *operand = &parser->graph.nodes[*part];
        if (operand->loops + 1 + (length > 0) > DEEPEST_LOOPS)
            return parser_fail(parser, where,
                               "at most %d products with a matrix can be within each other",
                               DEEPEST_LOOPS - 1);
        TRY(values_add(parser,
                       (Node){NODE_SUM,
                              NULL,
                              {*part},
                              1,
                              operand->is_double,
                              length,
                              operand->loops + 1,
                              .terms = terms},
                       part));
    }
    return 0;
}

int values_sum(Parser *parser, Value vector, const char *where, Value *result)
{
    int64_t terms = 0;
    TRY(values_length(parser, &vector, 1, where, &terms));
    if (!terms)
        return parser_fail(parser, where,
                           "sum needs a vector, such as a variable with a \"count\"%s",
                           parser->graph.rows ? ". The cost is summed over the rows anyway" : "");
    return add_sums(parser, vector, terms, 0, where, result);
}

/* Gives the nodes of a matrix these `axes` in place of the two that it has left. */
static void set_axes(Graph *graph, Value matrix, int axis, AxisIndex first, AxisIndex second,
                     int64_t length)
{
    for (int part = matrix.re, i = 0; i < 2; part = matrix.im, i++) {
        if (part < 0)
            continue;
        graph->nodes[part].axes[axis] = first;
        graph->nodes[part].axes[axis + 1] = second;
        graph->nodes[part].length = length;
    }
}

int values_dot(Parser *parser, const Value *operands, const char *where, Value *result)
{
    Graph *graph = &parser->graph;
    const int side = matrix_axis(graph, operands[0]) < 0;
    const Value matrix = operands[side];
    const int axis = matrix_axis(graph, matrix);
    int64_t shape[MOST_NODE_AXES] = {0}, terms = 0;
    if (!length_of(graph, operands[0]) || !length_of(graph, operands[1]))
        return parser_fail(parser, where,
                           "dot needs two vectors, or a vector and an array with two axes");
    if (axis >= 0) {
        node_shape(graph, &graph->nodes[matrix.re], shape);
        set_axes(graph, matrix, axis, AXIS_INNER, AXIS_INNER, shape[axis + !side]);
    }
    Value product = {0};
    TRY(values_length(parser, operands, 2, where, &terms));
    TRY(values_apply(parser, "*", operands, 2, where, &product));
    if (axis >= 0)
        set_axes(graph, matrix, axis, side ? AXIS_INNER : AXIS_OUTER,
                 side ? AXIS_OUTER : AXIS_INNER, terms);
    return add_sums(parser, product, terms, axis < 0 ? 0 : shape[axis + side], where, result);
}
