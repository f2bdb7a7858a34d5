#include "model/features.h"

#include "base/number.h"

const char *const REDUCTION_NAMES[] = {[STARLING_SUM] = "sum",
                                       [STARLING_MEAN] = "mean",
                                       [STARLING_MIN] = "min",
                                       [STARLING_MAX] = "max",
                                       [STARLING_TOP_MEAN] = "top_mean",
                                       [STARLING_BOTTOM_MEAN] = "bottom_mean",
                                       [STARLING_QUANTILE] = "quantile",
                                       [STARLING_HISTOGRAM] = "histogram",
                                       NULL};

static int check_cost(const Cost *cost, bool has_rows, starling_error *error)
{
    if (cost->builtin && has_rows)
        return BAD_INPUT(error, "cost.builtin does not read \"rows\"; remove one of them");
    if (cost->is_each && (cost->cuda || cost->plugin))
        return BAD_INPUT(error, "\"each\" cannot go with a kernel or a plugin, which reads all the "
                                "rows for each point. Write the cost as a term in cost.file");
    if (cost_selects_rows(cost) && !has_rows)
        return BAD_INPUT(error, "\"%s\" needs \"rows\"", cost->where ? "where" : "missing");
    const struct {
        const char *name;
        bool is_set, needs_file;
    } options[] = {{"least_squares", cost->least_squares, false},
                   {"nonnegative", cost->nonnegative, false},
                   {"prepared", cost->prepared > 0, true},
                   {"totals", cost->total_count > 0, true}};
    for (int i = 0; i < COUNT_OF(options); i++) {
        if (!options[i].is_set)
            continue;
        if (cost->cuda || cost->plugin)
            return BAD_INPUT(
                error,
                "cost.%s cannot go with a kernel or a plugin, which gives the whole cost itself",
                options[i].name);
        if (!has_rows)
            return BAD_INPUT(error, "cost.%s needs \"rows\"", options[i].name);
        if (options[i].needs_file && !cost->file)
            return BAD_INPUT(error, "cost.%s needs cost.file", options[i].name);
        if (!options[i].needs_file && cost->total_count)
            return BAD_INPUT(error, "cost.%s is for a single term, and cannot go with cost.totals",
                             options[i].name);
    }
    return 0;
}

static int check_sampling(const Cost *cost, bool has_rows, starling_error *error)
{
    if (!has_rows)
        return BAD_INPUT(error, "swarm.coarse_to_fine needs \"rows\"");
    if (cost->cuda || cost->plugin)
        return BAD_INPUT(error, "swarm.coarse_to_fine cannot go with a kernel or a plugin, which "
                                "reads the rows itself");
    return 0;
}

int features_check(const Features *features, starling_error *error)
{
    const Cost *cost = features->cost;
    if (cost)
        TRY(check_cost(cost, features->has_rows, error));
    if (cost && (cost->cuda || cost->plugin) && features->has_rows && features->placement)
        return BAD_INPUT(error,
                         "memory.placement is \"%s\", but a kernel or a plugin needs all the rows "
                         "on each device",
                         features->placement);
    if (cost && cost->is_each && features->placement)
        return BAD_INPUT(error,
                         "memory.placement cannot go with \"each\", whose problems go to the "
                         "devices in batches that fit");
    return cost && features->samples_rows ? check_sampling(cost, features->has_rows, error) : 0;
}
