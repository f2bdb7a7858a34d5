/* Follows the orders of magnitude of the data through an expression, to find a value that float32
 * could not hold near the optimum. There a model is about as large as the data that it is compared
 * with, however wide the variables' bounds are. */
#include "compile/precision/precision.h"

#include <stdlib.h>

/* These leave room for a residual in the fourth digit, squared, and for a sum of a few hundred. */
static const double SMALLEST = 1e-30, LARGEST = 1e33;

/* In the order in which they prevail in a product. */
typedef enum Basis {
    FROM_NUMBERS,
    FROM_DATA,
    FROM_BOUNDS, /* so the value may be much smaller */
    FROM_NOTHING
} Basis;

typedef struct Scale {
    Basis basis;
    double size;
    bool is_converted, is_uncentred; /* see Usage */
} Scale;

static const Scale UNKNOWN = {.basis = FROM_NOTHING};

static bool is_operation(const Node *node, const char *name)
{
    return node->operation == operation_find(name);
}

static Scale larger_scale(Scale a, Scale b)
{
    if ((a.basis == FROM_DATA) != (b.basis == FROM_DATA))
        return a.basis == FROM_DATA ? a : b;
    return (Scale){a.basis > b.basis ? a.basis : b.basis, .size = fmax(a.size, b.size)};
}

static Scale scale_of_operation(const Graph *graph, const Node *node, const Scale *scales)
{
    const Scale a = scales[node->operands[0]], b = scales[node->operands[node->operand_count - 1]];
    const Basis basis = a.basis > b.basis ? a.basis : b.basis;
    double exponent = is_operation(node, "1/x") ? -1 : is_operation(node, "sqrt") ? 0.5 : 0;
    if (node->operation->traits & KEEPS_SCALE)
        return larger_scale(a, b);
    if (is_operation(node, "*"))
        return (Scale){basis, .size = a.size * b.size};
    if (is_operation(node, "/") && b.basis < FROM_BOUNDS)
        return (Scale){basis, .size = a.size / b.size};
    if (is_operation(node, "pow") && !graph_is_number(graph, node->operands[1], &exponent))
        return UNKNOWN;
    return exponent > 0 || (exponent < 0 && a.basis < FROM_BOUNDS)
               ? (Scale){a.basis, .size = pow(a.size, exponent)}
               : UNKNOWN;
}

/* Of the element that `node` reads or, if that varies, of them all. */
static double largest_bound(const Cost *cost, const Node *node)
{
    const Variable *variable = &cost->variables[node->source];
    const int64_t first = variable->offset + node->element;
    double largest = 0;
    for (int64_t d = first; d < first + (*node->axes == AXIS_FIXED ? 1 : variable->count); d++)
        largest = fmax(largest,
                       range_magnitude((ValueRange){cost->usual_lower[d], cost->usual_upper[d]}));
    return largest;
}

static int find_scale(const Graph *graph, int number, const Scale *scales, Scale *scale,
                      starling_error *error)
{
    const Node *node = &graph->nodes[number];
    ValueRange range = {0};
    if (node->kind == NODE_SELECTION) {
        *scale = larger_scale(scales[node->operands[1]], scales[node->operands[2]]);
    } else if (node->kind == NODE_OPERATION) {
        *scale = scale_of_operation(graph, node, scales);
    } else if (node->kind == NODE_NUMBER) {
        *scale = (Scale){FROM_NUMBERS, .size = fmax(fabs((double)node->number), 0)};
    } else if (node->kind == NODE_SUM) {
        *scale = scales[*node->operands];
    } else if (node->kind == NODE_INDEX) {
        *scale = UNKNOWN;
    } else if (node->kind == NODE_VARIABLE) {
        *scale = (Scale){FROM_BOUNDS, .size = largest_bound(graph->cost, node)};
    } else {
        const Element element = node_column(graph, node)->element;
        if (element <= ELEMENT_COMPLEX || (element >= ELEMENT_INT32 && scale->is_converted))
            TRY(node_range(graph, node, &range, error));
        *scale =
            range_magnitude(range) ? (Scale){FROM_DATA, .size = range_magnitude(range)} : UNKNOWN;
    }
    return 0;
}

static void check_scale(Scale scale, int power, Text *reason)
{
    const double size = pow(scale.size, power);
    const bool is_small = scale.size && size<SMALLEST, is_large = size> LARGEST;
    if (!reason->length && ((scale.basis == FROM_DATA && (is_small || is_large)) ||
                            (scale.basis == FROM_BOUNDS && is_small)))
        text_format(reason, "the cost's terms reach the order of %.0e, which is too %s for float32",
                    size, is_small ? "small" : "large");
}

/* A sum with a far larger number, or the sine of many turns, keeps few of its operand's digits. */
static void check_digits(const Node *node, const Scale *scales, Text *reason)
{
    static const double LARGEST_PHASE[] = {[FROM_DATA] = 1e5, [FROM_BOUNDS] = 1e6};
    const bool is_sum = !node->is_integer && (is_operation(node, "+") || is_operation(node, "-"));
    const bool is_periodic =
        is_operation(node, "sin") || is_operation(node, "cos") || is_operation(node, "tan");
    for (int i = 0; !reason->length && (is_sum || is_periodic) && i < node->operand_count; i++) {
        const Scale own = scales[node->operands[i]];
        const Scale other = scales[node->operands[node->operand_count - 1 - i]];
        if (own.basis != FROM_DATA && own.basis != FROM_BOUNDS)
            continue;
        if (is_sum && other.basis == FROM_NUMBERS && own.size && own.size < NARROWEST * other.size)
            text_format(reason, "the cost adds %.0e to values of the order of %.0e", other.size,
                        own.size);
        else if (is_periodic && own.size > LARGEST_PHASE[own.basis])
            text_format(reason, "the cost has angles of the order of %.0e", own.size);
    }
}

/* Marks how the operands of each node are used, from the root down. */
static void mark_uses(const Graph *graph, Scale *scales)
{
    scales[graph->root].is_converted = scales[graph->root].is_uncentred = true;
    scales[graph->imaginary_root] = scales[graph->root];
    for (int number = graph->count - 1; number >= 0; number--) {
        const Node *node = &graph->nodes[number];
        const bool compares = node->operation && node->operation->traits & IS_COMPARISON;
        bool of_integers = true, has_number = false;
        for (int i = 0; i < node->operand_count; i++) {
            of_integers &= graph->nodes[node->operands[i]].is_integer;
            has_number |= graph_is_number(graph, node->operands[i], &(double){0});
        }
        for (int i = 0; i < node->operand_count; i++) {
            Scale *operand = &scales[node->operands[i]];
            operand->is_converted |=
                node->is_integer ? scales[number].is_converted : !(compares && of_integers);
            operand->is_uncentred |= !compares && !(has_number && is_operation(node, "-"));
        }
    }
}

static int check_source(const Graph *graph, const Node *node, Scale scale, Text *reason,
                        starling_error *error)
{
    Usage usage = {"rows", graph->rows, node->source, scale.is_converted,
                   .is_centred = !scale.is_uncentred};
    if (node->kind == NODE_INTERPOLATION && node->knots != node->source)
        TRY(precision_check_usage(
            (Usage){"tables", graph->cost->tables[node->knots].data, .is_converted = true}, reason,
            error));
    if (node->kind == NODE_TABLE || node->kind == NODE_INTERPOLATION)
        usage = (Usage){"tables", graph->cost->tables[node->source].data, 0, usage.is_converted,
                        .is_centred = usage.is_centred};
    else if (node->kind != NODE_COLUMN)
        return 0;
    return precision_check_usage(usage, reason, error);
}

static int check_nodes(const Graph *graph, Scale *scales, Text *reason, starling_error *error)
{
    mark_uses(graph, scales);
    for (int number = 0; number < graph->count && !reason->length; number++) {
        TRY(check_source(graph, &graph->nodes[number], scales[number], reason, error));
        TRY(find_scale(graph, number, scales, &scales[number], error));
        check_scale(scales[number], 1, reason);
        check_digits(&graph->nodes[number], scales, reason);
    }
    check_scale(scales[graph->root], graph->cost->least_squares ? 2 : 1, reason);
    if (graph->imaginary_root != graph->root)
        check_scale(scales[graph->imaginary_root], 2, reason);
    return 0;
}

int precision_check_graph(const Graph *graph, Text *reason, starling_error *error)
{
    Scale *scales = calloc((size_t)graph->count, sizeof *scales);
    const int status = scales ? check_nodes(graph, scales, reason, error) : NO_MEMORY(error);
    free(scales);
    return status;
}
