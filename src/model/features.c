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

const char *const LOSS_NAMES[] = {[STARLING_LINEAR] = "linear",
                                  [STARLING_HUBER] = "huber",
                                  [STARLING_SOFT_L1] = "soft_l1",
                                  [STARLING_CAUCHY] = "cauchy",
                                  NULL};

static int check_residuals(const Cost *cost, starling_error *error)
{
    if ((cost->residuals || cost->loss || cost->absolute_sigma) && !cost->least_squares)
        return BAD_INPUT(error, "cost.%s needs cost.least_squares",
                         cost->residuals ? "residuals"
                         : cost->loss    ? "loss"
                                         : "absolute_sigma");
    if (cost->residuals && cost->expression)
        return BAD_INPUT(error, "cost.residuals is for a cost file. An expression's residuals "
                                "follow from its shape, so set cost.least_squares");
    if (cost->loss && cost->absolute_sigma)
        return BAD_INPUT(error, "cost.absolute_sigma cannot go with cost.loss, whose errors come "
                                "from the residuals' own spread");
    return 0;
}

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
    } options[] = {{cost->residuals ? "residuals" : "least_squares",
                    cost->least_squares && !cost->has_function, false},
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

static int check_uncertainty(const Features *features, starling_error *error)
{
    const Cost *cost = features->cost;
    const char *key = features->has_intervals ? "output.intervals"
                      : cost->likelihood      ? "cost.likelihood"
                      : cost->absolute_sigma  ? "cost.absolute_sigma"
                                              : NULL;
    if (!key)
        return 0;
    if (cost->likelihood && cost->least_squares)
        return BAD_INPUT(error, "cost.likelihood cannot go with cost.least_squares. For a fit "
                                "whose deviations are known, set cost.absolute_sigma");
    if (!cost->likelihood && !(cost->least_squares && !cost->maximize))
        return BAD_INPUT(
            error, "%s needs a cost.least_squares that is minimised, or cost.likelihood", key);
    if (cost->is_each && (features->has_intervals || cost->likelihood))
        return BAD_INPUT(error, "%s cannot go with \"each\"", key);
    if (cost->is_external && !cost->has_function)
        return BAD_INPUT(error, "%s cannot go with ask and tell", key);
    int shared = 0;
    for (int i = 0; i < cost->variable_count; i++)
        shared += cost->variables[i].per ? 0 : cost->variables[i].count;
    if (features->has_intervals && shared > MOST_PROFILED)
        return BAD_INPUT(error, "output.intervals is for up to %d coordinates, and the job has %d",
                         MOST_PROFILED, shared);
    return features->is_pso ? BAD_INPUT(error, "%s needs the swarm.algorithm \"auto\"", key) : 0;
}

int features_check(const Features *features, starling_error *error)
{
    const Cost *cost = features->cost;
    if (cost) {
        TRY(check_residuals(cost, error));
        TRY(check_cost(cost, features->has_rows, error));
        TRY(check_uncertainty(features, error));
    }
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
