/* Exact comparisons, sums and remainders of integers that are too long for the floating type.
 *
 * Each integer is split into a multiple of 2^32 and the rest. Doubles hold both parts, and their
 * sums, exactly. A result is rounded once, when its parts are added, and that keeps its sign. The
 * split is made only where the data holds such integers, so other costs pay nothing. */
#include "compile/expression/parser.h"

#include "data/dataset_range.h"

#include <math.h>

static const double HIGH_UNIT = 0x1p32;

typedef struct Parts {
    int high, low;
} Parts;

static bool is_element(const Node *node)
{
    return node->kind == NODE_COLUMN || node->kind == NODE_TABLE;
}

static bool is_negation(const Node *node)
{
    return node->operation == operation_find("-x");
}

/* The data is read only if its type allows more than `limit`. */
static int measure(const Parser *parser, int number, double limit, double *magnitude)
{
    const Graph *graph = &parser->graph;
    const Node *node = &graph->nodes[number];
    if (is_negation(node))
        return measure(parser, node->operands[0], limit, magnitude);
    *magnitude = node->kind == NODE_NUMBER ? fabs((double)node->number) : node->magnitude;
    if (!is_element(node))
        return 0;
    *magnitude = ldexp(1, 8 * element_bytes(node_column(graph, node)->element, FLOAT64));
    if (*magnitude < limit)
        return 0;
    ValueRange range;
    TRY(node_range(graph, node, &range, parser->error));
    *magnitude = range_magnitude(range);
    return 0;
}

static int add_double(Graph *graph, long double number)
{
    return graph_add(graph,
                     (Node){NODE_NUMBER, .is_double = true, .number = number, .is_integer = true});
}

static int add_part(Graph *graph, Node element, Part part)
{
    element.is_double = true;
    element.part = part;
    return graph_add(graph, element);
}

static Parts split(Graph *graph, int number)
{
    const Node node = graph->nodes[number];
    if (node.high)
        return (Parts){node.high, node.low};
    if (node.kind == NODE_NUMBER) {
        const long double low = fmodl(node.number, HIGH_UNIT);
        const int high = add_double(graph, node.number - low);
        return (Parts){high, add_double(graph, low)};
    }
    if (is_negation(&node)) {
        const Parts parts = split(graph, node.operands[0]);
        const int high = graph_apply(graph, "-x", parts.high, -1);
        return (Parts){high, graph_apply(graph, "-x", parts.low, -1)};
    }
    if (is_element(&node) && node_column(graph, &node)->element >= ELEMENT_INT64) {
        const int high = add_part(graph, node, PART_HIGH);
        return (Parts){high, add_part(graph, node, PART_LOW)};
    }
    const int whole = is_element(&node) ? add_part(graph, node, PART_ALL) : number;
    const int low = graph_apply(graph, "fmod", whole, add_double(graph, HIGH_UNIT));
    return (Parts){graph_apply(graph, "-", whole, low), low};
}

/* The rounding error of the parts' sum is added after a first remainder. That can change the sign,
 * which the divisor then puts right. */
static int add_remainder(Graph *graph, Parts dividend, Parts divisor_parts)
{
    const int divisor = graph_apply(graph, "+", divisor_parts.high, divisor_parts.low);
    const int sum = graph_apply(graph, "+", dividend.high, dividend.low);
    const int lost =
        graph_apply(graph, "-", dividend.low, graph_apply(graph, "-", sum, dividend.high));
    const int first = graph_apply(graph, "fmod", sum, divisor);
    const int rest = graph_apply(graph, "fmod", graph_apply(graph, "+", first, lost), divisor);
    const int moved = graph_apply(graph, "+", rest, graph_apply(graph, "copysign", divisor, sum));
    const int product = graph_apply(graph, "*", rest, sum);
    const int is_opposite = graph_apply(graph, "<", product, add_double(graph, 0));
    return graph_add(
        graph, (Node){NODE_SELECTION, NULL, {is_opposite, moved, rest}, 3, .is_double = true});
}

static int add_exactly(Graph *graph, const Operation *operation, int first, int second)
{
    const Parts left = split(graph, first), right = split(graph, second);
    if (operation->of_two == fmod)
        return add_remainder(graph, left, right);
    const char *symbol = operation->traits & IS_COMPARISON ? "-" : operation->name;
    const int high = graph_apply(graph, symbol, left.high, right.high);
    const int low = graph_apply(graph, symbol, left.low, right.low);
    const int sum = graph_apply(graph, "+", high, low);
    if (operation->traits & IS_COMPARISON)
        return graph_add(
            graph,
            (Node){NODE_OPERATION, operation, {sum, add_double(graph, 0)}, .operand_count = 2});
    graph->nodes[sum].high = high;
    graph->nodes[sum].low = low;
    return sum;
}

/* Rounding keeps the order of an element and a number that is itself not rounded. */
static bool is_ordered_anyway(const Node *element, const Node *number, double limit)
{
    return is_element(element) && number->kind == NODE_NUMBER && fabsl(number->number) < limit;
}

int integers_apply(Parser *parser, const Operation *operation, int first, int second, int *result)
{
    Graph *graph = &parser->graph;
    const Node left = graph->nodes[first], right = graph->nodes[second];
    const bool compares = operation->traits & IS_COMPARISON;
    const bool is_single = parser->scope->precision == FLOAT32;
    const double limit = is_single && !left.is_double && !right.is_double ? 0x1p24 : 0x1p53;
    double sizes[2] = {0};
    if (!compares ||
        !(is_ordered_anyway(&left, &right, limit) || is_ordered_anyway(&right, &left, limit))) {
        TRY(measure(parser, first, limit, &sizes[0]));
        TRY(measure(parser, second, limit, &sizes[1]));
    }
    const bool is_long = sizes[0] + sizes[1] >= limit;
    *result = is_long && (left.reads_data || right.reads_data)
                  ? add_exactly(graph, operation, first, second)
                  : graph_apply(graph, operation->name, first, second);
    Node *node = &graph->nodes[*result];
    node->is_integer = !compares && (!is_long || node->reads_data);
    node->magnitude = operation->of_two == fmod ? fmin(sizes[0], sizes[1]) : sizes[0] + sizes[1];
    return graph->failed ? NO_MEMORY(parser->error) : 0;
}
