#include "job/result/each/fits.h"

#include "job/result/each/solved_values.h"
#include "job/result/each/summary.h"
#include "job/result/fit_plot/plot.h"

enum { MOST_FITS = 3 };

typedef struct ChosenProblem {
    cJSON *item; /* of `each.fits.problems` */
    int64_t index;
    double point[MOST_EACH_COORDINATES];
} ChosenProblem;

typedef struct Chosen {
    ChosenProblem problems[MOST_FITS];
    int count;
    const cJSON *stored; /* the result that they are read from, or NULL at the end of the run */
} Chosen;

static Range rows_of(const Groups *groups, int64_t index)
{
    return (Range){groups->starts[index], groups->starts[index + 1] - groups->starts[index]};
}

static int check_unchanged(const Probe *probe, const ChosenProblem *chosen, starling_error *error)
{
    const Problem *problem = probe->problem;
    const Range rows = rows_of(&problem->each.groups, chosen->index);
    double nudged[MOST_EACH_COORDINATES], costs[2];
    TRY(check_point(problem->cost, problem->layout->precision, chosen->point, error));
    probe_nudge(problem->cost, chosen->point, nudged);
    TRY(probe_group_cost(probe, rows, chosen->point, &costs[0], error));
    TRY(probe_group_cost(probe, rows, nudged, &costs[1], error));
    if (fit_is_unchanged(problem, json_number(chosen->item, "cost", NAN), costs) &&
        (double)rows.count == json_number(chosen->item, "rows", NAN))
        return 0;
    return BAD_INPUT(error,
                     "the data or the cost has changed since the run. Problem %lld now costs %s "
                     "over %lld rows",
                     (long long)chosen->index, number_text(costs[0]).text, (long long)rows.count);
}

static int sample_chosen(Problem *problem, void *context, starling_error *error)
{
    const Chosen *chosen = context;
    const ChosenProblem *const end = chosen->problems + chosen->count;
    Probe probe;
    int status = probe_open(&probe, problem, error);
    for (const ChosenProblem *one = chosen->problems; !status && one < end; one++) {
        if (chosen->stored)
            status = check_unchanged(&probe, one, error);
        if (!status)
            status = fit_add_sample(json_add_object(one->item, "fit"), &probe,
                                    rows_of(&problem->each.groups, one->index), one->point, error);
    }
    for (const ChosenProblem *one = chosen->problems; status && one < end; one++)
        cJSON_DeleteItemFromObjectCaseSensitive(one->item, "fit");
    probe_close(&probe);
    return status;
}

/* Makes the values the costs per row, with the sign that puts the best first. */
static void gather_scores(SolvedValues *solved, const Groups *groups, double sign)
{
    const EachArrays *arrays = solved->arrays;
    solved->count = 0;
    for (int64_t i = 0; i < arrays->problems; i++)
        if (each_is_solved(arrays->statuses[i]))
            solved->values[solved->count++] =
                sign * arrays->costs[i] / (double)rows_of(groups, i).count;
}

/* The problem whose value has this `rank`. Equal ones rank in the order of the problems. */
static int64_t problem_of_rank(SolvedValues *solved, int64_t rank)
{
    const double wanted = solved_values_select(solved, rank);
    for (int64_t i = 0; i < solved->count; i++)
        rank -= solved->values[i] < wanted;
    for (int64_t problem = 0, i = 0;; problem++)
        if (each_is_solved(solved->arrays->statuses[problem]) && solved->values[i++] == wanted &&
            !rank--)
            return problem;
}

/* No problem is taken twice, so two have no median, and one is only the best. */
static void choose(Chosen *chosen, cJSON *list, const Ending *ending, SolvedValues *solved)
{
    static const char *const NAMES[MOST_FITS] = {"best", "median", "worst"};
    const int64_t ranks[MOST_FITS] = {0, (solved->count - 1) / 2, solved->count - 1};
    const Groups *groups = &ending->outcome->each.problems->groups;
    for (int i = 0; i < MOST_FITS; i++) {
        if (i && ranks[i] == ranks[i - 1])
            continue;
        ChosenProblem *one = &chosen->problems[chosen->count++];
        one->item = json_append_object(list);
        one->index = problem_of_rank(solved, ranks[i]);
        each_read_point(ending->cost, ending->arrays->list, one->index, one->point);
        json_add_text(one->item, "rank", NAMES[i]);
        each_describe_problem(one->item, ending->cost, ending->arrays, one->index);
        json_add_number(one->item, "rows", (double)rows_of(groups, one->index).count);
    }
}

int each_add_fits(const Ending *ending, cJSON *root, FitEffort effort, starling_error *error)
{
    SolvedValues solved;
    Chosen chosen = {0};
    cJSON *fits = NULL;
    TRY(solved_values_open(&solved, ending->arrays, error));
    gather_scores(&solved, &ending->outcome->each.problems->groups, cost_sign(ending->cost));
    if (solved.count) {
        fits = json_add_object(cJSON_GetObjectItemCaseSensitive(root, "each"), "fits");
        choose(&chosen, json_add_list(fits, "problems"), ending, &solved);
    }
    solved_values_close(&solved);
    return chosen.count ? fit_sample_or_defer(fits, ending->job, ending->problem, effort,
                                              (FitSampler){sample_chosen, &chosen}, error)
                        : 0;
}

/* Reads a stored problem's point. Returns whether it has all the variables of `cost`. */
static bool read_point(ChosenProblem *chosen, const Cost *cost)
{
    const cJSON *variables = json_at(chosen->item, "variables");
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(variables, v->name);
        if (v->is_vector)
            value = cJSON_GetArraySize(value) == v->count ? value->child : NULL;
        for (int i = 0; i < v->count; i++, value = value->next) {
            if (!value || !cJSON_IsNumber(value))
                return false;
            chosen->point[v->offset + i] = value->valuedouble;
        }
    }
    return true;
}

static int sample_stored(Problem *problem, void *context, starling_error *error)
{
    Chosen *chosen = context;
    if (!problem->cost->is_each)
        return BAD_INPUT(error, "its job has no \"each\"");
    /* This reads the groups, and refuses more coordinates than a point here has room for. */
    TRY(problem_admit(problem, (Workload){1, .each = {.effort = 1}}, error));
    if ((double)problem->each.groups.count != json_number(chosen->stored, "each.count", NAN))
        return BAD_INPUT(error, "the data has changed since the run. It now has %lld problems",
                         (long long)problem->each.groups.count);
    for (int i = 0; i < chosen->count; i++)
        if (!read_point(&chosen->problems[i], problem->cost))
            return BAD_INPUT(error, "its job has other variables than the result");
    return sample_chosen(problem, chosen, error);
}

void each_complete_fits(cJSON *root, const char *folder)
{
    cJSON *fits =
        cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(root, "each"), "fits");
    /* Only in the result of a run has `each` been validated. */
    const cJSON *list = json_at(root, "best") ? json_at(fits, "problems") : NULL;
    Chosen chosen = {.stored = root};
    for (cJSON *item = list ? list->child : NULL; item && chosen.count < MOST_FITS;
         item = item->next)
        if (!json_at(item, "fit"))
            chosen.problems[chosen.count++] =
                (ChosenProblem){item, .index = (int64_t)json_number(item, "index", 0)};
    if (!chosen.count)
        return;
    starling_error reason;
    const int status =
        fit_sample_from_files(fits, root, folder, (FitSampler){sample_stored, &chosen}, &reason);
    cJSON_DeleteItemFromObjectCaseSensitive(fits, "missing");
    if (status)
        json_add_text(fits, "missing", reason.message);
}
