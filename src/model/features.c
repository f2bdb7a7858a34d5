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
                   {"totals", cost->total_count > 0 && !cost->sums_objectives, true}};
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

/* A key, whether the job has it, and what to do instead. */
typedef struct Exclusion {
    const char *key;
    bool is_set;
    const char *advice;
} Exclusion;

static int check_exclusions(const char *key, const Exclusion *others, int count,
                            starling_error *error)
{
    for (const Exclusion *other = others; other < others + count; other++)
        if (other->is_set)
            return BAD_INPUT(error, "%s cannot go with %s%s%s", key, other->key,
                             other->advice ? ". " : "", other->advice ? other->advice : "");
    return 0;
}

static int check_objectives(const Features *features, starling_error *error)
{
    const Cost *cost = features->cost;
    const Exclusion others[] = {
        {"cost.noisy", cost->is_noisy, "Give every point the same random numbers"},
        {"cost.least_squares", cost->least_squares, "Square the residuals in an objective"},
        {"cost.nonnegative", cost->nonnegative, NULL},
        {"stop.target", features->has_target, "To limit an objective, add a constraint"}};
    TRY(check_exclusions("cost.objectives", others, COUNT_OF(others), error));
    if (cost->is_external && cost->objectives[0])
        return BAD_INPUT(error, "cost.objectives must be a count, since %s gives their values",
                         cost->command ? "the command" : "the caller");
    return features->has_rows && !cost->total_count
               ? BAD_INPUT(error, "with \"rows\", the function `objectives` needs cost.totals")
               : 0;
}

/* Each of the two has a search of its own, in place of that of `auto`. */
static int check_own_search(const Features *features, starling_error *error)
{
    const Cost *cost = features->cost;
    const char *key = cost->objective_count ? "cost.objectives" : "cost.noisy";
    const Exclusion others[] = {
        {"\"each\"", cost->is_each, NULL},
        {"cost.likelihood", cost->likelihood, NULL},
        {"cost.absolute_sigma", cost->absolute_sigma, NULL},
        {"output.intervals", features->has_intervals, NULL},
        {"swarm.coarse_to_fine", features->samples_rows, NULL},
        {"swarm.runs", features->has_runs, "For a longer search, raise stop.evaluations"}};
    if (!cost->objective_count && features->has_front)
        return BAD_INPUT(error, "output.front needs cost.objectives");
    if (!cost->objective_count && !cost->is_noisy)
        return 0;
    TRY(check_exclusions(key, others, COUNT_OF(others), error));
    if (features->is_pso)
        return BAD_INPUT(error, "%s needs the swarm.algorithm \"auto\"", key);
    return cost->objective_count ? check_objectives(features, error) : 0;
}

int features_check(const Features *features, starling_error *error)
{
    const Cost *cost = features->cost;
    if (cost) {
        TRY(check_own_search(features, error));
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
