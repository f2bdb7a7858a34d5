#include "search/hosted.h"

#include "base/number.h"

#include <math.h>

#include "rank.h"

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

/* Whether `count` more evaluations would still leave those of hosted_refine. */
static bool can_afford(const Hosted *hosted, int64_t count)
{
    return hosted->options->stop.evaluations - hosted->evaluations >= count + hosted->options->size;
}

int hosted_open(Hosted *hosted, Problem *problem, const SwarmPlan *plan,
                const SearchOptions *options, starling_error *error)
{
    *hosted = (Hosted){.problem = problem,
                       .options = options,
                       .checked_sample_cost = INFINITY,
                       .checked_cost = INFINITY};
    TRY(swarm_open(&hosted->swarm, &problem->layout, plan, error));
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
}

static void report(Hosted *hosted, Burst *burst, double cost)
{
    hosted->reported = fmin(cost, burst->best);
    burst->steps = 1;
    burst->costs = &hosted->reported;
    burst->points = hosted->swarm.leader;
}

static int evaluate(Hosted *hosted, Batch batch, Burst *burst, starling_error *error)
{
    batch.sampled = hosted->sample_rows;
    if (!hosted->options->prune)
        batch.to_beat = NULL;
    TRY(problem_evaluate(hosted->problem, &batch, error));
    swarm_tell(&hosted->swarm, &batch);
    hosted->evaluations += batch.count;
    burst->evaluations += batch.count;
    burst->nonfinite += hosted->swarm.nonfinite;
    report(hosted, burst, batch.sampled ? INFINITY : hosted->swarm.best);
    return 0;
}

/* Evaluates the leader on all the rows, and says whether the sample is still good enough. */
static int check_leader(Hosted *hosted, Burst *burst, bool *agrees, starling_error *error)
{
    const Swarm *swarm = &hosted->swarm;
    double cost = INFINITY;
    TRY(problem_evaluate_aside(
        hosted->problem, &(Batch){.points = swarm->leader, .count = 1, .costs = &cost}, error));
    cost = starling_rank(cost);
    hosted->evaluations++;
    burst->evaluations++;
    burst->nonfinite += cost == INFINITY;
    report(hosted, burst, cost);

    double gain = hosted->checked_sample_cost - swarm->best;
    *agrees = cost < INFINITY &&
              (gain == INFINITY || fabs(hosted->checked_cost - cost - gain) < DISAGREEMENT * gain);
    hosted->checked_sample_cost = swarm->best;
    hosted->checked_cost = cost;
    /* A check should read no more rows than the iterations since the last one. */
    int64_t between = problem_rows(hosted->problem) / hosted->sample_rows / swarm->plan.size;
    hosted->next_check =
        burst->iteration + smaller(larger(between, LEAST_BETWEEN_CHECKS), MOST_BETWEEN_CHECKS);
    return 0;
}

static int grow_sample(Hosted *hosted, Burst *burst, starling_error *error)
{
    TRY(draw_sample(hosted, GROWTH * hosted->sample_rows, error));
    hosted->checked_sample_cost = INFINITY;
    hosted->next_check = 0;
    return evaluate(hosted, swarm_ask_again(&hosted->swarm), burst, error);
}

int hosted_advance(Hosted *hosted, Burst *burst, starling_error *error)
{
    Swarm *swarm = &hosted->swarm;
    if (hosted->sample_rows && hosted->next_check < 0)
        TRY(grow_sample(hosted, burst, error));
    TRY(evaluate(hosted, swarm_ask(swarm, burst->iteration), burst, error));
    if (!hosted->sample_rows || burst->iteration < hosted->next_check || !can_afford(hosted, 1))
        return 0;
    bool agrees = false;
    if (swarm->best < INFINITY)
        TRY(check_leader(hosted, burst, &agrees, error));
    /* The growth waits for the next iteration, since the leader may be what this one reports. */
    if (!agrees && can_afford(hosted, 2 * (int64_t)swarm->plan.size))
        hosted->next_check = -1;
    return 0;
}

int hosted_refine(Hosted *hosted, Burst *burst, starling_error *error)
{
    hosted->sample_rows = 0;
    return evaluate(hosted, swarm_ask_again(&hosted->swarm), burst, error);
}
