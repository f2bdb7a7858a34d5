/* The Pareto front of a result, as JSON and as a table. */
#include "job/result/result.h"

#include "base/file.h"
#include "base/number.h"
#include "search/csv_header.h"

void result_add_front(cJSON *root, cJSON *best, const Cost *cost, const Outcome *outcome)
{
    const Front *front = &outcome->front;
    const int m = cost->objective_count;
    cJSON *costs = json_add_list(best, "costs"), *list = json_add_list(root, "front");
    for (int k = 0; k < m; k++)
        json_add_number(costs, NULL,
                        outcome->best.cost < INFINITY
                            ? cost_sign(cost) * outcome->assessment.objectives[k] + 0.0
                            : NAN);
    for (int64_t i = 0; i < front->count; i++) {
        cJSON *item = json_append_object(list);
        json_add_numbers(item, "x", front->points + i * cost->dimension, cost->dimension);
        json_add_numbers(item, "costs", front->costs + i * m, m);
    }
}

int result_write_front(const Cost *cost, const Front *front, const char *path,
                       starling_error *error)
{
    Text table = {0};
    csv_add_cost_columns(cost, &table);
    csv_add_variable_columns(cost, &table);
    for (int64_t i = 0; i < front->count; i++) {
        for (int k = 0; k < cost->objective_count; k++)
            text_format(&table, "%s%s", k ? "," : "",
                        number_text(front->costs[i * cost->objective_count + k]).text);
        for (int d = 0; d < cost->dimension; d++)
            text_format(&table, ",%s", number_text(front->points[i * cost->dimension + d]).text);
        text_add(&table, "\n");
    }
    int status = text_status(&table, error);
    if (!status && file_replace(path, table.data, table.length, error))
        status = error_prefix(error, "output.front: ");
    text_free(&table);
    return status;
}
