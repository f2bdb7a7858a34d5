#include "runtime/data/indices.h"

#include "base/number.h"
#include "compile/expression/expression.h"

#include <inttypes.h>
#include <stdlib.h>

bool indices_may_be_computed(const Cost *cost)
{
    for (const char *c = cost->expression; c && (c = strchr(c, '[')); c++)
        if (c[1 + strspn(c + 1, "0123456789")] != ']')
            return true;
    return false;
}

static int refuse_row(const Graph *graph, const Node *index, int64_t row, starling_error *error)
{
    const double *value = NULL;
    void *scratch = malloc((size_t)graph_scratch_bytes(graph, 1));
    int status = scratch ? graph_evaluate(graph, *index->operands, row, 1, scratch, &value, error)
                         : NO_MEMORY(error);
    if (!status)
        status = BAD_INPUT(
            error,
            "cost.expression: row %" PRId64 " (counting from 0) gives the index %s, where it "
            "must be a whole number from 0 to %" PRId64 "%s",
            row, number_text(*value).text, index->terms - 1,
            *value == (double)index->terms ? ". If the data counts from 1, write [g - 1] for [g]"
                                           : "");
    free(scratch);
    return status;
}

static int check_index(RowPass pass, const Node *index, const RowMask *selected,
                       starling_error *error)
{
    RowMask valid;
    pass.mask = &valid;
    pass.root = *pass.condition->nodes[index->guarded].operands;
    int status = row_mask_fill(&valid, dataset_unselected_rows(pass.rows), error);
    if (!status)
        status = row_pass_run(pass, error);
    const int64_t row = status ? -1 : row_mask_first_outside(selected, &valid);
    row_mask_free(&valid);
    return row < 0 ? status : refuse_row(pass.condition, index, row, error);
}

static int check_graph(RowPass pass, const RowMask *selected, bool *is_nan, starling_error *error)
{
    const Graph *graph = pass.condition;
    for (const Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->kind != NODE_INDEX || node->needs_device)
            continue;
        memset(is_nan, 0, (size_t)graph->count * sizeof *is_nan);
        is_nan[node->guarded] = true;
        if (graph_spread_nan(graph, is_nan))
            TRY(check_index(pass, node, selected, error));
    }
    return 0;
}

int indices_check(const Cost *cost, const Dataset *rows, const RowMask *selected, ReadMeter *meter,
                  starling_error *error)
{
    Graph graph;
    int status = expression_parse_part(cost, false, rows, NULL, &graph, error);
    bool *is_nan = status ? NULL : calloc((size_t)graph.count, sizeof *is_nan);
    if (!status)
        status = is_nan ? check_graph((RowPass){rows, .meter = meter, .condition = &graph},
                                      selected, is_nan, error)
                        : NO_MEMORY(error);
    free(is_nan);
    graph_free(&graph);
    return status;
}
