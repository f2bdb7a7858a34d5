#include "search/hosted.h"

#include "base/number.h"
#include "search/feasibility.h"
#include "search/repair.h"
#include "search/standard_errors.h"

#include <math.h>
#include <stdlib.h>

enum {
    GROWTH = 4,
    FIRST_SAMPLE = 1 << 16, /* rows, unless that is over FIRST_SHARE of them */
    FIRST_SHARE = 64,
    ROWS_A_VARIABLE = 128, /* the least that each total must select */
    LEAST_BETWEEN_CHECKS = 10,
    MOST_BETWEEN_CHECKS = 25
};

/* The share of the leader's gain that the sample may get wrong. */
static const double DISAGREEMENT = 0.25;

/* A sample too close to the whole is not worth another change of cost. */
static int draw_sample(Hosted *hosted, int64_t rows, starling_error *error)
{
    const double needed = (double)ROWS_A_VARIABLE * hosted->problem->layout.dimension;
    hosted->sample_rows = 0;
    for (; 2 * rows <= problem_rows(hosted->problem); rows *= GROWTH) {
        double fewest = 0;
        TRY(problem_set_sample(hosted->problem, (Sample){rows, hosted->options->rule.seed}, &fewest,
                               error));
        if (fewest >= needed) {
            hosted->sample_rows = rows;
            break;
        }
    }
    return 0;
}

/* The evaluations of hosted_refine. */
static int64_t refining(const Hosted *hosted)
{
    return hosted->is_plain ? hosted->options->size : 1;
}

static int64_t evaluations_left(const Hosted *hosted)
{
    return hosted->options->stop.evaluations - hosted->evaluations;
}

static bool can_afford(const Hosted *hosted, int64_t count)
{
    return evaluations_left(hosted) >= count + refining(hosted);
}

static bool has_equality(const Problem *problem, bool on_totals)
{
    const Relation *relations = problem->generated.relations;
    for (int i = 0; i < problem->layout.relation_count; i++)
        if (relations[i].is_equality && (relations[i].reads_totals || !on_totals))
            return true;
    return false;
}

int hosted_open(Hosted *hosted, Problem *problem, const SwarmPlan *plan,
                const SearchOptions *options, starling_error *error)
{
    const Cost *cost = problem->cost;
    const bool can_fit = problem->layout.has_residuals && !cost->maximize;
    *hosted =
        (Hosted){problem, options, search_is_plain(options, cost), .checked_on_sample = NO_SCORE};
    TRY(hosted->is_plain ? swarm_open(&hosted->swarm, &problem->layout, plan, error)
                         : multistart_open(&hosted->multistart, cost, &problem->layout, options,
                                           can_fit, error));
    if (has_equality(problem, true) && !options->equality_tolerance)
        pool_warn(problem->pool, "points cannot be moved onto an equality that reads a total, so "
                                 "the search may end at a "
                                 "feasible point that is not the best. Set a wide "
                                 "swarm.equality_tolerance, or use an inequality\n");
    if (options->coarse_to_fine && problem_is_spread(problem))
        return BAD_INPUT(error, "swarm.coarse_to_fine needs all the rows on each device; set "
                                "memory.placement to \"replicate\"");
    if (!options->coarse_to_fine || !can_afford(hosted, 2 * (int64_t)plan->size))
        return 0;
    return draw_sample(hosted, smaller(FIRST_SAMPLE, problem_rows(problem) / FIRST_SHARE + 1),
                       error);
}

void hosted_close(Hosted *hosted)
{
    swarm_close(&hosted->swarm);
    multistart_close(&hosted->multistart);
}

static int evaluate(const Hosted *hosted, Batch batch, double *violations, starling_error *error)
{
    batch.sampled = hosted->sample_rows;
    if (!hosted->options->prune)
        batch.to_beat = NULL;
    return batch.count ? feasibility_evaluate(hosted->problem, hosted->options->equality_tolerance,
                                              batch, violations, error)
                       : 0;
}

static int step_swarm(Hosted *hosted, Batch batch, Burst *burst, starling_error *error)
{
    Swarm *swarm = &hosted->swarm;
    TRY(evaluate(hosted, batch, NULL, error));
    swarm_tell(swarm, &batch);
    hosted->evaluations += batch.count;
    burst->evaluations += batch.count;
    burst->nonfinite += swarm->nonfinite;
    burst->steps = 1;
    burst->costs = &swarm->best;
    burst->points = swarm->leader;
    return 0;
}

static int step_multistart(Hosted *hosted, Burst *burst, starling_error *error)
{
    Multistart *multistart = &hosted->multistart;
    Jacobians *jacobians = &multistart->fitting.jacobians;
    TRY(multistart_ask(multistart,
                       evaluations_left(hosted) - (hosted->sample_rows ? refining(hosted) : 0),
                       error));
    TRY(repair_batch(hosted->problem, multistart, error));
    TRY(evaluate(hosted, multistart->batch, multistart->violations, error));
    jacobians->sampled = hosted->sample_rows;
    if (jacobians->count)
        TRY(problem_sum_jacobians(hosted->problem, jacobians, error));
    multistart_tell(multistart, !hosted->sample_rows);
    hosted->evaluations += multistart->evaluations;
    burst_of_multistart(burst, multistart);
    return 0;
}

/* Reports the burst's point with its score on all the rows. Its time says nothing of the next
 * batch's. */
static int evaluate_leader(Hosted *hosted, Burst *burst, starling_error *error)
{
    Problem *problem = hosted->problem;
    const Balancers before = problem->balancers;
    double cost = INFINITY, violation = 0;
    const int status =
        feasibility_evaluate(problem, hosted->options->equality_tolerance,
                             (Batch){burst->points, 1, .costs = &cost}, &violation, error);
    problem->balancers = before;
    TRY(status);
    hosted->checked = score_of(cost_sign(problem->cost) * cost, violation);
    hosted->evaluations++;
    burst->evaluations++;
    burst->nonfinite += hosted->checked.cost == INFINITY;
    burst->steps = 1;
    burst->costs = &hosted->checked.cost;
    burst->violation = hosted->checked.violation;
    return 0;
}

/* Says whether the sample is still good enough. */
static int check_leader(Hosted *hosted, Score on_sample, Burst *burst, bool *agrees,
                        starling_error *error)
{
    const Score before = hosted->checked;
    TRY(evaluate_leader(hosted, burst, error));
    const double gain = score_gap(hosted->checked_on_sample, on_sample);
    *agrees =
        hosted->checked.cost < INFINITY &&
        (gain == INFINITY || fabs(score_gap(before, hosted->checked) - gain) < DISAGREEMENT * gain);
    hosted->checked_on_sample = on_sample;
    /* A check should read no more rows than the iterations since the last one. */
    int64_t between = problem_rows(hosted->problem) / hosted->sample_rows / hosted->options->size;
    hosted->next_check =
        burst->iteration + smaller(larger(between, LEAST_BETWEEN_CHECKS), MOST_BETWEEN_CHECKS);
    return 0;
}

static int grow_sample(Hosted *hosted, Burst *burst, starling_error *error)
{
    TRY(draw_sample(hosted, GROWTH * hosted->sample_rows, error));
    hosted->checked_on_sample = NO_SCORE;
    hosted->next_check = 0;
    return hosted->is_plain ? step_swarm(hosted, swarm_ask_again(&hosted->swarm), burst, error)
                            : multistart_forget(&hosted->multistart, error);
}

int hosted_advance(Hosted *hosted, Burst *burst, starling_error *error)
{
    static const double UNKNOWN = INFINITY;
    if (hosted->sample_rows && hosted->next_check < 0)
        TRY(grow_sample(hosted, burst, error));
    TRY(hosted->is_plain
            ? step_swarm(hosted, swarm_ask(&hosted->swarm, burst->iteration), burst, error)
            : step_multistart(hosted, burst, error));
    if (!hosted->sample_rows)
        return 0;
    const Score on_sample = score_of(*burst->costs, burst->violation);
    burst->costs = &UNKNOWN;
    burst->reserved = refining(hosted);
    if (!burst->steps || burst->iteration < hosted->next_check || !can_afford(hosted, 1))
        return 0;
    bool agrees = false;
    if (on_sample.cost < INFINITY)
        TRY(check_leader(hosted, on_sample, burst, &agrees, error));
    /* The growth waits for the next iteration, since the leader may be what this one reports. */
    if (!agrees && can_afford(hosted, 2 * (int64_t)hosted->options->size))
        hosted->next_check = -1;
    return 0;
}

int hosted_refine(Hosted *hosted, Burst *burst, starling_error *error)
{
    hosted->sample_rows = 0;
    if (hosted->is_plain)
        return step_swarm(hosted, swarm_ask_again(&hosted->swarm), burst, error);
    const Run *run = multistart_best(&hosted->multistart);
    burst->points = run->leader;
    return run->best.cost < INFINITY ? evaluate_leader(hosted, burst, error) : 0;
}

/* An iteration on a sample may evaluate two batches and a check, and asks for room for three more.
 */
bool hosted_feels_budget(const Hosted *hosted)
{
    const int64_t most =
        hosted->is_plain ? hosted->options->size : multistart_most(&hosted->multistart);
    const bool may_sample =
        hosted->sample_rows || (hosted->options->coarse_to_fine && !hosted->evaluations);
    return evaluations_left(hosted) < (may_sample ? 5 * most + 1 : most);
}

static int serialize_sampling(Hosted *hosted, Codec *codec, starling_error *error)
{
    int64_t rows = hosted->sample_rows, after_check = hosted->next_check + 1;
    codec_count(codec, &rows, problem_rows(hosted->problem) / 2);
    codec_count(codec, &after_check, MOST_COUNTED);
    codec_scores(codec, &hosted->checked_on_sample, 1);
    codec_scores(codec, &hosted->checked, 1);
    hosted->next_check = after_check - 1;
    if (!codec->is_reading)
        return 0;
    hosted->sample_rows = 0;
    return rows ? draw_sample(hosted, rows, error) : 0;
}

int hosted_serialize(Hosted *hosted, Codec *codec, starling_error *error)
{
    Swarm *swarm = &hosted->swarm;
    if (hosted->options->coarse_to_fine)
        TRY(serialize_sampling(hosted, codec, error));
    if (!hosted->is_plain)
        return multistart_serialize(&hosted->multistart, !hosted->sample_rows, codec, error);
    swarm_serialize_leader(&swarm->layout, &swarm->best, swarm->leader, codec);
    swarm_serialize_particles(&swarm->layout, &swarm->particles, swarm->plan.size, codec);
    return 0;
}

void hosted_look_ahead(const Hosted *hosted, Burst *burst)
{
    burst->reserved = hosted->sample_rows ? refining(hosted) : 0;
    if (!hosted->is_plain)
        burst_before_multistart(burst, &hosted->multistart);
}

int hosted_conclude(Hosted *hosted, Outcome *outcome, starling_error *error)
{
    if (hosted->is_plain)
        return 0;
    TRY(outcome_add_runs(outcome, &hosted->multistart, error));
    if (!hosted->multistart.fitting.capacity || has_equality(hosted->problem, false) ||
        outcome->best.cost == INFINITY)
        return 0;
    outcome->standard_errors = calloc((size_t)hosted->problem->layout.dimension, sizeof(double));
    return outcome->standard_errors
               ? standard_errors(hosted->problem, &hosted->multistart, outcome->point,
                                 outcome->standard_errors, error)
               : NO_MEMORY(error);
}
