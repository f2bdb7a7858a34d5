/* Works out a Graph on the host, a node at a time over a block of rows. The job's `where` is
 * decided here, before any row goes to a device, and needs no compiler. */
#include "compile/expression/graph.h"

#include "base/number.h"

static const int64_t HIGH_UNIT = INT64_C(1) << 32;

/* A single column is read as it is stored, since the numbers that it is compared with are rounded
 * to match. */
static Precision precision_of(const Column *column)
{
    return column->single ? FLOAT32 : FLOAT64;
}

int64_t graph_scratch_bytes(const Graph *graph, int64_t count)
{
    int64_t widest = 0;
    for (const Node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->kind == NODE_COLUMN)
            widest = larger(widest, column_row_bytes(node_column(graph, node), FLOAT64));
    return count * (graph->count * (int64_t)sizeof(double) + round_up(widest, sizeof(double)));
}

/* A missing integer is NaN, as a missing real is. An empty text is a text. */
static double part_of(const char *at, const Column *column, Part part)
{
    const Precision precision = precision_of(column);
    if (column->has_fill && column->content != CONTENT_TEXT &&
        column_find_missing(column, precision, at, 1) == 0)
        return NAN;
    if (part < PART_HIGH)
        return element_value(at + (part == PART_IMAGINARY ? real_bytes(precision) : 0),
                             column->element, precision);
    if (column->element == ELEMENT_UINT64) {
        const uint64_t value = *(const uint64_t *)at, low = value % (uint64_t)HIGH_UNIT;
        return (double)(part == PART_LOW ? low : value - low);
    }
    const int64_t value = *(const int64_t *)at, low = value % HIGH_UNIT;
    return (double)(part == PART_LOW ? low : value - low);
}

static int read_column(const Graph *graph, const Node *node, int64_t first, int64_t count,
                       char *rows, double *out, starling_error *error)
{
    const Column *column = node_column(graph, node);
    const Precision precision = precision_of(column);
    const int64_t row_bytes = column_row_bytes(column, precision);
    TRY(dataset_read_unselected(graph->rows, node->source, precision, first, count, rows, error));
    rows += node->element * element_bytes(column->element, precision);
    for (int64_t row = 0; row < count; row++)
        out[row] = part_of(rows + row * row_bytes, column, node->part);
    return 0;
}

static void apply(const Node *node, const double *values, int64_t count, double *out)
{
    const double *operands[MOST_OPERANDS];
    for (int i = 0; i < MOST_OPERANDS; i++)
        operands[i] = values + (i < node->operand_count ? node->operands[i] * count : 0);
    const double number = (double)node->number;
    for (int64_t row = 0; row < count; row++)
        out[row] = node->kind == NODE_NUMBER      ? number
                   : node->kind == NODE_SELECTION ? operands[operands[0][row] != 0 ? 1 : 2][row]
                   : node->operand_count == 1
                       ? node->operation->of_one(operands[0][row])
                       : node->operation->of_two(operands[0][row], operands[1][row]);
}

int graph_evaluate(const Graph *graph, int64_t first, int64_t count, void *scratch,
                   const double **values, starling_error *error)
{
    double *all = scratch;
    for (int number = 0; number < graph->count; number++) {
        const Node *node = &graph->nodes[number];
        if (node->kind == NODE_COLUMN)
            TRY(read_column(graph, node, first, count, (char *)(all + graph->count * count),
                            all + number * count, error));
        else
            apply(node, all, count, all + number * count);
    }
    *values = all + graph->root * count;
    return 0;
}
