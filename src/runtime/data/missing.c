#include "runtime/data/missing.h"

#include "data/dataset_select.h"

#include <inttypes.h>

static int keeps_nan(const Deployment *deployment, int column, bool *is_certain,
                     starling_error *error)
{
    Graph graph = {0};
    int status =
        expression_parse_part(deployment->cost, false, deployment->pool->rows, NULL, &graph, error);
    if (!status)
        status = graph_keeps_nan(&graph, column, is_certain, error);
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
