#include "model/points.h"
#include "search/constraints/violation.h"
#include "search/sampling/state.h"

#include <stdlib.h>

static const double ROUNDING[] = {[FLOAT64] = 1e-10, [FLOAT32] = 2e-6};

void *sampling_point(const RowSampling *sampling, int index, const void *point)
{
    const int64_t bytes = point_bytes(sampling->solver.evaluator->layout);
    char *own = sampling->points + index * bytes;
    return point ? memmove(own, point, (size_t)bytes) : own;
}

double sampling_rounding(const RowSampling *sampling, Score score)
{
    return ROUNDING[sampling->solver.evaluator->layout->precision] * score_size(score);
}

bool sampling_is_gain(const RowSampling *sampling, Score before, Score now)
{
    return score_better(now, before) &&
           (before.violation > 0 ? now.violation == 0 || now.violation < 0.99 * before.violation
                                 : before.cost - now.cost > fmax(sampling->resolution,
                                                                 sampling_rounding(sampling, now)));
}

void sampling_offer(const RowSampling *sampling, SampledRun *run, Score score, const void *point)
{
    if (!score_better(score, run->best))
        return;
    if (score_gap(run->best, score) > sampling_rounding(sampling, score))
        run->is_refined = run->is_reviewed = run->has_settled = false;
    run->best = score;
    memcpy(run->point, point, (size_t)point_bytes(sampling->solver.evaluator->layout));
}

bool sampling_spend(const RowSampling *sampling, SampledRun *run, int count, Burst *burst)
{
    if (solver_budget(&sampling->solver, burst) < count)
        return false;
    burst->evaluations += count;
    run->evaluations += count;
    return true;
}

int sampling_evaluate(RowSampling *sampling, SampledRun *run, RowSet rows, int count, Score *scores,
                      Burst *burst, starling_error *error)
{
    const Solver *solver = &sampling->solver;
    double costs[MOST_CHECKED];
    Request request = solver_request(solver, burst, sampling->points, count);
    request.rows = rows;
    request.may_reuse = true;
    request.costs = costs;
    request.constraints = solver->evaluator->relation_count ? sampling->constraints : NULL;
    const bool has_room = sampling_spend(sampling, run, count, burst);
    if (has_room)
        TRY(evaluator_evaluate(solver->evaluator, &request, error));
    for (int i = 0; i < count; i++) {
        scores[i] = !has_room ? NO_SCORE
                              : request_score(solver->evaluator,
                                              solver->options->equality_tolerance, &request, i);
        burst->nonfinite += has_room && scores[i].cost == INFINITY;
        if (rows == ALL_ROWS)
            sampling_offer(sampling, run, scores[i], sampling_point(sampling, i, NULL));
    }
    return 0;
}

void sampling_take_pins(RowSampling *sampling, bool is_new)
{
    for (SampledRun *run = sampling->runs; is_new && run < sampling->runs_end; run++)
        run->on_large = NO_SCORE;
}

int sampling_pin(RowSampling *sampling, SampledRun *run, Influence influence, bool *is_new,
                 Burst *burst, starling_error *error)
{
    *is_new = false;
    if (!sampling_spend(sampling, run, influence == IN_TAILS ? 1 : 2, burst))
        return 0;
    TRY(working_set_pin(&sampling->set, influence, sampling->points, is_new, error));
    sampling_take_pins(sampling, *is_new);
    return 0;
}

/* A swarm may evaluate its personal bests again, which is worth it only if an iteration follows. */
int sampling_restart(RowSampling *sampling, RowSet rows, Burst *burst, starling_error *error)
{
    Solver *explorer = sampling->explorer;
    const SearchOptions *options = explorer->options;
    if (!options->method->splits_batches &&
        solver_budget(&sampling->solver, burst) < 2 * batch_size(options))
        return 0;
    if (rows != ALL_ROWS)
        TRY(working_set_catch_up(&sampling->set, error));
    else
        sampling->solver.reserved = explorer->reserved = 0;
    const void **starts = calloc((size_t)options->runs, sizeof *starts);
    if (!starts)
        return NO_MEMORY(error);
    for (SampledRun *run = sampling->runs; run < sampling->runs_end; run++) {
        starts[run - sampling->runs] = run->best.cost < INFINITY ? run->point : NULL;
        run->gained = run->refined = run->checked = run->rival = NO_SCORE;
        if (run->is_refined && sampling->set.facts[LARGE_SUBSET].is_exact &&
            sampling->resolution > 0)
            run->refined = run->best;
        run->gained_at = run->refined_at = burst->iteration;
        run->is_reviewed = false;
    }
    sampling->restarted_at = burst->iteration;
    sampling->refinement.run = NULL;
    explorer->rows = rows;
    solver_set_accuracy(explorer, rows == ALL_ROWS
                                      ? (Accuracy){FIDELITY_WHOLE, 0}
                                      : (Accuracy){FIDELITY_COARSE, sampling->resolution});
    const int status = explorer->functions->forget(explorer, starts, burst, error);
    free(starts);
    for (int i = 0; i < options->runs; i++)
        solver_end_run(explorer, i, sampling->runs[i].stop);
    return status;
}

const SampledRun *sampling_best_run(const RowSampling *sampling)
{
    const SampledRun *best = sampling->runs;
    for (const SampledRun *run = best; run < sampling->runs_end; run++)
        best = score_better(run->best, best->best) ? run : best;
    return best;
}

void sampling_report_best(const RowSampling *sampling, Burst *burst)
{
    const SampledRun *best = sampling_best_run(sampling);
    burst->steps = burst->evaluations > 0;
    burst->costs = &best->best.cost;
    burst->violation = best->best.violation;
    burst->points = best->point;
}

/* Its evaluations are a part of the explorer's next iteration. */

const double *sampling_locate(const RowSampling *sampling, const Transform *transform,
                              const void *point)
{
    double *values = sampling->positions + transform->layout->dimension;
    point_unpack(transform->layout, point, values);
    transform_to_box(transform, values, sampling->positions);
    return sampling->positions;
}
