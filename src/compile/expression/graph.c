/* Builds a Graph. */
#include "compile/expression/graph.h"

#include "base/list.h"
#include "base/number.h"

int graph_add(Graph *graph, Node node)
{
    graph->failed |=
        !list_reserve(&graph->nodes, &graph->capacity, graph->count + 1, sizeof *graph->nodes);
    if (graph->failed)
        return 0;
    for (int i = 0; i < node.operand_count; i++) {
        const Node *operand = &graph->nodes[node.operands[i]];
        node.reads_data |= operand->reads_data;
        node.needs_device |= operand->needs_device;
        if (node.kind == NODE_SUM || !operand->length)
            continue;
        node.length = operand->length;
        node.loops = (int)larger(node.loops, operand->loops);
    }
    graph->nodes[graph->count] = node;
    return graph->count++;
}

int graph_apply(Graph *graph, const char *name, int first, int second)
{
    if (graph->failed)
        return 0;
    const Node *left = &graph->nodes[first], *right = second < 0 ? left : &graph->nodes[second];
    const Operation *operation = operation_find(name);
    return graph_add(graph, (Node){NODE_OPERATION,
                                   operation,
                                   {first, second},
                                   second < 0 ? 1 : 2,
                                   left->is_double || right->is_double,
                                   .is_integer = operation->traits & KEEPS_INTEGERS &&
                                                 left->is_integer && right->is_integer});
}

const Column *node_column(const Graph *graph, const Node *node)
{
    return node->kind == NODE_COLUMN ? dataset_column(graph->rows, node->source)
                                     : table_column(&graph->cost->tables[node->source]);
}

int node_shape(const Graph *graph, const Node *node, int64_t *shape)
{
    if (node->kind == NODE_VARIABLE) {
        *shape = graph->cost->variables[node->source].count;
        return graph->cost->variables[node->source].is_vector;
    }
    const Column *column = node_column(graph, node);
    const bool is_table = node->kind == NODE_TABLE;
    if (is_table)
        *shape = dataset_rows(graph->cost->tables[node->source].data);
    memcpy(shape + is_table, column->shape, (size_t)column->rank * sizeof *shape);
    return column->rank + is_table;
}

int node_range(const Graph *graph, const Node *node, ValueRange *range, starling_error *error)
{
    return node->kind == NODE_COLUMN
               ? dataset_range(graph->rows, node->source, range, error)
               : dataset_range(graph->cost->tables[node->source].data, 0, range, error);
}

bool graph_is_number(const Graph *graph, int number, double *value)
{
    const Node *node = &graph->nodes[number];
    double sign = 1;
    for (; node->operation == operation_find("-x"); sign = -sign)
        node = &graph->nodes[node->operands[0]];
    *value = sign * (double)node->number;
    return node->kind == NODE_NUMBER;
}

bool graph_spread_nan(const Graph *graph, bool *is_nan)
{
    for (int number = 0; number < graph->count; number++) {
        const Node *node = &graph->nodes[number];
        const int *operands = node->operands;
        if (node->kind == NODE_SELECTION)
            is_nan[number] |= is_nan[operands[1]] && is_nan[operands[2]];
        else if (node->kind == NODE_SUM ||
                 (node->operation && !(node->operation->traits & MAY_DROP_NAN)))
            is_nan[number] |= is_nan[operands[0]] || is_nan[operands[node->operand_count - 1]];
    }
    return is_nan[graph->root] || is_nan[graph->imaginary_root];
}

int graph_mark(const Graph *graph, int root, bool in_one_loop, bool *marks)
{
    int lowest = root;
    marks[root] = !in_one_loop || graph->nodes[root].length;
    for (int number = root; number >= lowest; number--) {
        const Node *node = &graph->nodes[number];
        if (!marks[number] || (in_one_loop && node->kind == NODE_SUM))
            continue;
        for (int i = 0; i < node->operand_count; i++) {
            const int operand = node->operands[i];
            marks[operand] |= !in_one_loop || graph->nodes[operand].length;
            lowest = marks[operand] && operand < lowest ? operand : lowest;
        }
    }
    return lowest;
}

void graph_free(Graph *graph)
{
    free(graph->nodes);
    *graph = (Graph){0};
}
