/* Works out a Graph on the host, a node at a time over a block of rows. The job's `where` is
 * decided here, before any row goes to a device, and needs no compiler. */
#include "compile/expression/graph.h"

#include "base/number.h"

#include <stdlib.h>

static const int64_t HIGH_UNIT = INT64_C(1) << 32;

/* A single column is read as it is stored, since the numbers that it is compared with are rounded
 * to match. */
static Precision precision_of(const Column *column)
{
    return column->single ? FLOAT32 : FLOAT64;
}

/* One call of graph_evaluate. The scratch memory has a block of values for each node, and then the
 * rows that each column's node reads. */
typedef struct Evaluation {
    const Graph *graph;
    int64_t count;
    double *values;
    char **rows; /* by node */
    int64_t turns[DEEPEST_LOOPS + 1];
    int depth;
    starling_error *error;
} Evaluation;

static int64_t block_bytes(const Graph *graph, const Node *node, int64_t count)
{
    return node->kind == NODE_COLUMN
               ? count *
                     round_up(column_row_bytes(node_column(graph, node), FLOAT64), sizeof(double))
               : 0;
}

int64_t graph_scratch_bytes(const Graph *graph, int64_t count)
{
    int64_t bytes = count * graph->count * (int64_t)sizeof(double);
    for (const Node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        bytes += block_bytes(graph, node, count);
    return bytes;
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

static double *values_of(const Evaluation *evaluation, int number)
{
    return evaluation->values + number * evaluation->count;
}

static int64_t element_in_row(const Evaluation *evaluation, const Node *node, const Column *column,
                              int64_t row)
{
    const int *operand = node->operands;
    int64_t moved = 0;
    for (int axis = 0; axis < column->rank; axis++) {
        const AxisIndex kind = node->axes[axis];
        moved *= column->shape[axis];
        if (kind == AXIS_COMPUTED)
            moved += (int64_t)values_of(evaluation, *operand++)[row];
        else if (kind != AXIS_FIXED)
            moved += evaluation->turns[evaluation->depth - (kind == AXIS_OUTER)];
    }
    return node->element + moved;
}

static void take_column(const Evaluation *evaluation, int number)
{
    const Node *node = &evaluation->graph->nodes[number];
    const Column *column = node_column(evaluation->graph, node);
    const int64_t bytes = element_bytes(column->element, precision_of(column));
    const int64_t elements = column_row_elements(column);
    for (int64_t row = 0; row < evaluation->count; row++) {
        const int64_t element = row * elements + element_in_row(evaluation, node, column, row);
        values_of(evaluation, number)[row] =
            part_of(evaluation->rows[number] + element * bytes, column, node->part);
    }
}

static double apply(const Node *node, double a, double b, double c)
{
    if (node->kind == NODE_OPERATION)
        return node->operand_count == 1 ? node->operation->of_one(a)
                                        : node->operation->of_two(a, b);
    if (node->kind == NODE_INDEX)
        return a >= 0 && a < (double)node->terms ? floor(a) : 0;
    return node->kind == NODE_NUMBER ? (double)node->number : a != 0 ? b : c;
}

static int evaluate_node(Evaluation *evaluation, int number);

static int add_up(Evaluation *evaluation, int number)
{
    const Node *node = &evaluation->graph->nodes[number];
    const int term = *node->operands;
    bool *marks = calloc((size_t)term + 1, sizeof *marks);
    if (!marks)
        return NO_MEMORY(evaluation->error);
    const int lowest = graph_mark(evaluation->graph, term, true, marks);
    double *sums =
        memset(values_of(evaluation, number), 0, (size_t)evaluation->count * sizeof *sums);
    int64_t *turn = &evaluation->turns[++evaluation->depth];
    int status = 0;
    for (*turn = 0; !status && *turn < node->terms; ++*turn) {
        for (int other = lowest; !status && other <= term; other++)
            status = marks[other] ? evaluate_node(evaluation, other) : 0;
        for (int64_t row = 0; row < evaluation->count; row++)
            sums[row] += values_of(evaluation, term)[row];
    }
    evaluation->depth--;
    free(marks);
    return status;
}

static int evaluate_node(Evaluation *evaluation, int number)
{
    const Node *node = &evaluation->graph->nodes[number];
    if (node->kind == NODE_SUM)
        return add_up(evaluation, number);
    if (node->kind == NODE_COLUMN) {
        take_column(evaluation, number);
        return 0;
    }
    static const double UNUSED = 0;
    const double *in[MOST_OPERANDS];
    for (int i = 0; i < MOST_OPERANDS; i++)
        in[i] = i < node->operand_count ? values_of(evaluation, node->operands[i]) : &UNUSED;
    const int used = node->operand_count;
    double *out = values_of(evaluation, number);
    for (int64_t row = 0; row < evaluation->count; row++)
        out[row] = apply(node, in[0][used > 0 ? row : 0], in[1][used > 1 ? row : 0],
                         in[2][used > 2 ? row : 0]);
    return 0;
}

static int evaluate_marked(Evaluation *evaluation, const bool *marks, int root, int64_t first)
{
    const Graph *graph = evaluation->graph;
    char *free_bytes = (char *)values_of(evaluation, graph->count);
    for (int number = 0; number <= root; number++) {
        const Node *node = &graph->nodes[number];
        if (!marks[number])
            continue;
        evaluation->rows[number] = free_bytes;
        if (node->kind == NODE_COLUMN)
            TRY(dataset_read_unselected(graph->rows, node->source,
                                        precision_of(node_column(graph, node)), first,
                                        evaluation->count, free_bytes, evaluation->error));
        free_bytes += block_bytes(graph, node, evaluation->count);
        if (!node->length)
            TRY(evaluate_node(evaluation, number));
    }
    return 0;
}

int graph_evaluate(const Graph *graph, int root, int64_t first, int64_t count, void *scratch,
                   const double **values, starling_error *error)
{
    Evaluation evaluation = {graph, count, scratch, calloc((size_t)root + 1, sizeof(char *)),
                             .error = error};
    bool *marks = calloc((size_t)root + 1, sizeof *marks);
    if (marks)
        graph_mark(graph, root, false, marks);
    const int status = marks && evaluation.rows ? evaluate_marked(&evaluation, marks, root, first)
                                                : NO_MEMORY(error);
    *values = values_of(&evaluation, root);
    free(marks);
    free((void *)evaluation.rows);
    return status;
}
