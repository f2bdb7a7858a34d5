#include "search/outcome.h"

#include "model/points.h"

#include <stdlib.h>

/* Runs agree if their costs are this close, relatively, or their points are, as a share of each
 * range. */
static const double SAME_COST[] = {[FLOAT64] = 1e-9, [FLOAT32] = 1e-6}, SAME_PLACE = 1e-4;

static bool agree(const Multistart *multistart, const RunOutcome *run, const Outcome *outcome)
{
    const Transform *transform = &multistart->transform;
    const Score best = outcome->best;
    if (run->score.cost == INFINITY || (run->score.violation > 0) != (best.violation > 0))
        return false;
    bool is_near = true;
    for (int axis = 0; axis < transform->dimension; axis++) {
        const int d = transform_coordinate(transform, axis);
        const double gap = fabs(run->point[d] - outcome->point[d]);
        is_near &= gap <= (transform->coordinates[axis].levels
                               ? 0
                               : SAME_PLACE * transform_slope(transform, axis, outcome->point[d]));
    }
    return is_near || score_gap(run->score, best) <=
                          SAME_COST[transform->layout->precision] * score_size(best);
}

int outcome_add_runs(Outcome *outcome, const Multistart *multistart, starling_error *error)
{
    const Layout *layout = multistart->transform.layout;
    const int count = multistart->options->runs;
    if (count == 1)
        return 0;
    if (!(outcome->runs = calloc((size_t)count, sizeof *outcome->runs)))
        return NO_MEMORY(error);
    for (const Run *run = multistart->runs; run < multistart->runs + count; run++) {
        double *point = calloc((size_t)layout->dimension, sizeof *point);
        if (!point)
            return NO_MEMORY(error);
        point_unpack(layout, run->leader, point);
        RunOutcome *own = &outcome->runs[outcome->run_count++];
        *own = (RunOutcome){run->best, point, run->stop ? run->stop : outcome->stop,
                            .evaluations = run->evaluations};
        own->agrees = agree(multistart, own, outcome);
    }
    return 0;
}

void outcome_free(Outcome *outcome)
{
    for (int i = 0; i < outcome->run_count; i++)
        free(outcome->runs[i].point);
    free(outcome->runs);
    free(outcome->standard_errors);
    free(outcome->point);
    free(outcome->trace.milestones);
    text_free(&outcome->warnings);
    *outcome = (Outcome){.best = NO_SCORE};
}
