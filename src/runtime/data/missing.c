#include "runtime/data/missing.h"

#include "data/dataset_select.h"

#include <inttypes.h>
#include <stdlib.h>

static int keeps_nan(const Deployment *deployment, int column, bool *is_certain,
                     starling_error *error)
{
    Graph graph = {0};
    int status =
        expression_parse_part(deployment->cost, false, deployment->pool->rows, NULL, &graph, error);
    bool *is_nan = status ? NULL : calloc((size_t)graph.count, sizeof *is_nan);
    for (int i = 0; is_nan && i < graph.count; i++) {
        const Node *node = &graph.nodes[i];
        is_nan[i] = node->kind == NODE_COLUMN && node->source == column && !node->part &&
                    !node_column(&graph, node)->rank;
    }
    *is_certain = is_nan && graph_spread_nan(&graph, is_nan);
    status = status || is_nan ? status : NO_MEMORY(error);
    free(is_nan);
    graph_free(&graph);
    return status;
}

/* A column that makes every cost NaN is named in place of an earlier one. */
static int describe_columns(Deployment *deployment, starling_error *error)
{
    const Layout *layout = deployment->layout;
    const Dataset *rows = deployment->pool->rows;
    for (int i = 0; i < layout->column_count && !deployment->has_no_finite_cost; i++) {
        int64_t row = -1;
        TRY(dataset_first_missing(rows, layout->columns[i], layout->precision, &row, error));
        if (row >= 0 && deployment->cost->expression)
            TRY(keeps_nan(deployment, layout->columns[i], &deployment->has_no_finite_cost, error));
        if (row < 0 || (deployment->missing.length && !deployment->has_no_finite_cost))
            continue;
        text_free(&deployment->missing);
        text_format(&deployment->missing,
                    "rows.%s has NaN or a missing value in row %" PRId64 " (counting from 0). To "
                    "leave out such rows, set \"missing\": \"skip\"",
                    dataset_column(rows, layout->columns[i])->name, row);
    }
    return 0;
}

int missing_describe(Deployment *deployment, starling_error *error)
{
    const Cost *cost = deployment->cost;
    Text *missing = &deployment->missing;
    TRY(describe_columns(deployment, error));
    for (int i = 0; i < cost->table_count && !missing->length; i++) {
        int64_t row = -1;
        TRY(dataset_first_missing(cost->tables[i].data, 0, deployment->layout->precision, &row,
                                  error));
        if (row >= 0)
            text_format(missing, "tables.%s has NaN or a missing value at index %" PRId64,
                        cost->tables[i].name, row);
    }
    const char *code = text_string(&deployment->generated.code);
    if (!deployment->layout->is_custom && !strstr(code, "isnan") && !strstr(code, "isfinite"))
        text_add_new_lines(&deployment->generated.warnings, missing);
    TRY(text_status(missing, error));
    return text_status(&deployment->generated.warnings, error);
}
