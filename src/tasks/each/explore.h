/* The first step of an attempt: it chooses a start, which may take a sample or a population. */
#ifndef STARLING_TASKS_EACH_EXPLORE_H
#define STARLING_TASKS_EACH_EXPLORE_H

#include "tasks/each/attempt.h"
#include "tasks/hops.h"

typedef enum Start {
    START_GIVEN,
    START_RANDOM,
    START_SAMPLE, /* the best of some random points */
    START_EVOLUTION,
    START_BEST, /* these two owe something to earlier attempts */
    START_HOP
} Start;

enum { SAMPLE_AN_AXIS = 2 };

/* Evolution takes many times the evaluations of a polish, so it waits until those have failed. A
 * smooth fit does without. The best points of samples tend to one basin, so the first round has
 * few. */
static inline Start each_start(const EachPlan *plan, const EachBest *problem, int round, int number)
{
    const StarlingEachShape shape = each_shape(plan);
    const int first_evolving = shape.real_axes < shape.axes ? 0
                               : !shape.fits                ? 1
                               : problem->has_slopes        ? INT32_MAX
                                                            : 2;
    if (round == 0 && number < plan->start_count)
        return START_GIVEN;
    if (round > 0 && number % 4 == 0)
        return number ? START_HOP : START_BEST;
    if (round >= first_evolving && number % STRATA == STRATA - 3)
        return START_EVOLUTION;
    return (round ? number % 2 : number % STRATA >= STRATA - 2) ? START_SAMPLE : START_RANDOM;
}

static inline int evolution_size(StarlingEachShape shape, int round)
{
    return (shape.axes < 12 ? 12 + 4 * shape.axes : 60) * (round < LAST_GROWING_ROUND ? 1 : 2);
}

SEARCHER_INLINE void draw_stratified(const EachAttempt *attempt, const UnitBox *box,
                                     RandomStream *stream)
{
    RandomStream common = attempt_stream(attempt, attempt->number / STRATA, 1);
    for (int i = 0; i < box->dimension; i++) {
        const int order = stream_below(&common, box, STRATA * STRATA);
        const int stratum = (attempt->number * (order / STRATA | 1) + order) % STRATA;
        attempt->searcher.at.position[i] = (stratum + stream_uniform(stream, box)) / STRATA;
    }
}

/* Draws point `index` of the attempt's sample. */
SEARCHER_INLINE void draw_start(const EachAttempt *attempt, const UnitBox *box, Start start,
                                RandomStream *stream, int index)
{
    const EachPlan *plan = attempt->searcher.plan;
    const Workspace *at = &attempt->searcher.at;
    const int place = attempt->number % STRATA;
    if (start == START_GIVEN && !index)
        each_copy_positions(attempt->searcher.shape, at->position,
                            plan->starts + (ptrdiff_t)attempt->number * box->dimension);
    else if (start == START_BEST && !index)
        each_copy_positions(attempt->searcher.shape, at->position,
                            each_positions(attempt->problem));
    else if (start == START_HOP)
        hop_from(box, stream, each_positions(attempt->problem), at->position, at->request);
    else if (plan->has_focus && place >= (plan->is_wide ? 2 : 6))
        hop_to_magnitudes(box, stream, at->position, at->request);
    else if (!index)
        draw_stratified(attempt, box, stream);
    else
        for (int i = 0; i < box->dimension; i++)
            at->position[i] = stream_uniform(stream, box);
}

/* Any start is drawn again while its cost is not finite, as often as a sample has points. */
SEARCHER_INLINE void start_attempt(const EachLaunch *launch, int item, EachMemory memory)
{
    EachAttempt attempt = each_attempt(launch, item, memory);
    Searcher *searcher = &attempt.searcher;
    const StarlingEachShape shape = searcher->shape;
    const UnitBox box = each_box(searcher->plan, 0, shape.axes);
    const Start start = each_start(searcher->plan, attempt.problem, attempt.round, attempt.number);
    const int size = SAMPLE_AN_AXIS * (shape.axes + 1) << round_growth(attempt.round);
    RandomStream stream = attempt_stream(&attempt, attempt.number, 0);
    for (int i = 0; i < shape.axes; i++)
        searcher->at.best[i] = 0.5;
    for (int i = 0; i < size && searcher->evaluations < searcher->most_evaluations &&
                    (start == START_SAMPLE || searcher->score.cost == INFINITY);
         i++) {
        draw_start(&attempt, &box, start, &stream, i);
        searcher_evaluate(searcher);
    }
    if (start == START_EVOLUTION)
        run_task(&attempt, LITERAL(TaskRun){EACH_EVOLUTION, memory.task, 0, shape.axes,
                                            evolution_size(shape, attempt.round)});
    attempt_keep_best(&attempt);
}

/* Hypercubes have like starts in the same order, so a warp's threads have equal work. */
SEARCHER_INLINE void each_explore(const EachLaunch *launch, int hypercube, EachMemory memory)
{
    for (int item = hypercube * STRATA; item < (hypercube + 1) * STRATA; item++)
        start_attempt(launch, item, memory);
}

#endif
