/* Builds a Graph. */
#include "compile/expression/graph.h"

#include "base/list.h"

int graph_add(Graph *graph, Node node)
{
    graph->failed |=
        !list_reserve(&graph->nodes, &graph->capacity, graph->count + 1, sizeof *graph->nodes);
    if (graph->failed)
        return 0;
    for (int i = 0; i < node.operand_count; i++)
        node.reads_data |= graph->nodes[node.operands[i]].reads_data;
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

int graph_keeps_nan(const Graph *graph, int column, bool *is_certain, starling_error *error)
{
    bool *is_nan = calloc((size_t)graph->count, sizeof *is_nan);
    if (!is_nan)
        return NO_MEMORY(error);
    for (int number = 0; number < graph->count; number++) {
        const Node *node = &graph->nodes[number];
        const int *operands = node->operands;
        if (node->kind == NODE_COLUMN)
            is_nan[number] =
                node->source == column && !node->part && !node_column(graph, node)->rank;
        else if (node->kind == NODE_SELECTION)
            is_nan[number] = is_nan[operands[1]] && is_nan[operands[2]];
        else if (node->operation && !(node->operation->traits & MAY_DROP_NAN))
            is_nan[number] = is_nan[operands[0]] || is_nan[operands[node->operand_count - 1]];
    }
    *is_certain = is_nan[graph->root];
    free(is_nan);
    return 0;
}

void graph_free(Graph *graph)
{
    free(graph->nodes);
    *graph = (Graph){0};
}
