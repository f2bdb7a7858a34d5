/* The second step of an attempt: it polishes the start. */
#ifndef STARLING_TASKS_EACH_POLISH_H
#define STARLING_TASKS_EACH_POLISH_H

#include "tasks/each/attempt.h"

enum { MOST_PASSES = 8 /* through the kinds of polish */ };

/* The attempt as its first step has left it. */
SEARCHER_INLINE EachAttempt started_attempt(const EachLaunch *launch, int item, EachMemory memory)
{
    EachAttempt attempt = each_attempt(launch, item, memory);
    Searcher *searcher = &attempt.searcher;
    searcher->score = attempt.own->score;
    searcher->evaluations = attempt.own->evaluations;
    each_copy_positions(searcher->shape, searcher->at.best, each_positions(attempt.own));
    return attempt;
}

SEARCHER_INLINE TaskRun polish_of_reals(StarlingEachShape shape, EachTask kind, EachMemory memory)
{
    return LITERAL(TaskRun){kind, kind == EACH_MARQUARDT ? memory.fit : memory.task, 0,
                            shape.real_axes, 1};
}

SEARCHER_INLINE void polish_each_kind(EachAttempt *attempt, EachMemory memory)
{
    const StarlingEachShape shape = attempt->searcher.shape;
    if (each_uses(shape, EACH_MARQUARDT))
        run_task(attempt, polish_of_reals(shape, EACH_MARQUARDT, memory));
    if (each_uses(shape, EACH_QUASI_NEWTON))
        run_task(attempt, polish_of_reals(shape, EACH_QUASI_NEWTON, memory));
    if (each_uses(shape, EACH_INTEGERS))
        run_task(attempt, LITERAL(TaskRun){EACH_INTEGERS, memory.task, shape.real_axes,
                                           shape.level_axes, 1});
    for (int axis = shape.real_axes + shape.level_axes, count; axis < shape.axes; axis += count) {
        count = (int)attempt->searcher.plan->box.coordinates[axis].levels;
        run_task(attempt, LITERAL(TaskRun){EACH_PERMUTATION, memory.task, axis, count, 1});
    }
}

/* With several kinds of variables, the polishes take turns for as long as they gain. */
SEARCHER_INLINE void polish_in_passes(const EachLaunch *launch, int item, EachMemory memory)
{
    EachAttempt attempt = started_attempt(launch, item, memory);
    const Searcher *searcher = &attempt.searcher;
    const StarlingEachShape shape = searcher->shape;
    const int passes =
        shape.real_axes == shape.axes || shape.level_axes == shape.axes ? 1 : MOST_PASSES;
    for (int pass = 0; pass < passes && searcher->score.cost < INFINITY; pass++) {
        const Score before = searcher->score;
        polish_each_kind(&attempt, memory);
        if (score_gap(before, searcher->score) <= 1e-6 * score_size(before))
            break;
    }
    attempt_keep_best(&attempt);
}

/* The items of a warp's threads form one queue, of which so many have been `taken`. Gives its next
 * to each thread that `wants` one. That is beyond the end once none is left. */
SEARCHER_INLINE int take_from_warp(Items items, bool wants, int *taken)
{
    const unsigned lanes = WARP_BALLOT(wants);
    const int place = *taken + BIT_COUNT(lanes & ((1U << WARP_LANE) - 1));
    *taken += BIT_COUNT(lanes);
    return items.first - WARP_LANE + place / WARP_LANES * items.stride + place % WARP_LANES;
}

/* For attempts that have one task. Some take many times the turns of others, so a thread begins its
 * warp's next attempt while the rest go on with theirs. */
SEARCHER_INLINE void polish_in_turns(const EachLaunch *launch, Items items, EachTask kind,
                                     EachMemory memory)
{
    const TaskRun run = polish_of_reals(each_shape(&launch->plan), kind, memory);
    EachAttempt attempt = each_attempt(launch, launch->first, memory);
    bool is_at_work = false;
    for (int item = items.first, taken = 0; ANY_IN_WARP(item < items.end);) {
        const bool is_idle = !is_at_work && item < items.end;
        const int next = take_from_warp(items, is_idle, &taken);
        item = is_idle ? next : item;
        if (is_idle && item < items.end) {
            attempt = started_attempt(launch, item, memory);
            begin_task(&attempt, run);
            if (kind == EACH_MARQUARDT && attempt.searcher.score.cost < INFINITY)
                skip_first_step(&attempt, run);
            is_at_work = true;
        }
        if (is_at_work && !(attempt.searcher.score.cost < INFINITY && take_turn(&attempt, run))) {
            attempt_keep_best(&attempt);
            is_at_work = false;
        }
    }
}

SEARCHER_INLINE void each_polish(const EachLaunch *launch, Items items, EachMemory memory)
{
    const StarlingEachShape shape = each_shape(&launch->plan);
    if (shape.real_axes == shape.axes && !(shape.fits && shape.relation_count))
        polish_in_turns(launch, items, shape.fits ? EACH_MARQUARDT : EACH_QUASI_NEWTON, memory);
    else
        for (int item = items.first; item < items.end; item += items.stride)
            polish_in_passes(launch, item, memory);
}

#endif
