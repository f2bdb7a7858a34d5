/* The two steps of an attempt at one of the problems of `each`. The first chooses a start, which
 * may take a sample or a population. The second polishes it. */
#ifndef STARLING_TASKS_EACH_ATTEMPT_H
#define STARLING_TASKS_EACH_ATTEMPT_H

#include "base/number.h"
#include "model/random_stream.h"
#include "tasks/each/searcher.h"
#include "tasks/each/tasks.h"
#include "tasks/hops.h"

typedef enum Start {
    START_GIVEN,
    START_RANDOM,
    START_SAMPLE, /* the best of some random points */
    START_EVOLUTION,
    START_BEST, /* these two owe something to earlier attempts */
    START_HOP
} Start;

enum {
    STRATA = 8, /* so many attempts in a row start on a Latin hypercube */
    SAMPLE_AN_AXIS = 2,
    LAST_GROWING_ROUND = 3,
    MOST_PASSES = 8 /* through the kinds of polish */
};

/* One attempt of a launch. */
typedef struct EachAttempt {
    int round, number; /* within the round */
    const EachBest *problem;
    EachBest *own;
    Searcher searcher;
} EachAttempt;

/* Evolution takes many times the evaluations of a polish, so it waits until those have failed. The
 * best points of samples tend to one basin, so the first round has few. */
static inline Start each_start(const EachPlan *plan, const EachBest *problem, int round, int number)
{
    const StarlingEachShape shape = each_shape(plan);
    const int first_evolving = shape.real_axes < shape.axes ? 0
                               : !shape.fits                ? 1
                               : problem->has_slopes        ? 3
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

/* Each attempt may make an equal part of the evaluations that its problem has left. */
SEARCHER_INLINE EachAttempt each_attempt(const EachLaunch *launch, int item, EachMemory memory)
{
    const int count = each_round_attempts(launch->plan.effort, launch->round);
    const int problem = launch->active[item / count];
    EachAttempt attempt = {
        launch->round, item % count, each_best_at(launch, launch->bests, problem),
        each_best_at(launch, launch->attempts, item), searcher_open(launch, problem, memory)};
    const int64_t left = launch->plan.most_evaluations - attempt.problem->evaluations;
    attempt.searcher.most_evaluations = left / count + (attempt.number < left % count);
    return attempt;
}

/* `use` tells an attempt's streams apart. */
SEARCHER_INLINE RandomStream attempt_stream(const EachAttempt *attempt, int number, int use)
{
    return LITERAL(RandomStream){.name = (uint64_t)attempt->round << 40 | (uint64_t)number << 8 |
                                         (uint64_t)use};
}

SEARCHER_INLINE void attempt_keep_best(const EachAttempt *attempt)
{
    attempt->own->score = attempt->searcher.score;
    attempt->own->evaluations = attempt->searcher.evaluations;
    each_copy_positions(attempt->searcher.shape, each_positions(attempt->own),
                        attempt->searcher.at.best);
}

/* A task on `count` axes from `first`. The others stay at the attempt's best. */
typedef struct TaskRun {
    EachTask kind;
    void *memory;
    int first, count, size;
    Score rival;
} TaskRun;

/* Serial Levenberg-Marquardt asks only at the point that it has just been told of. */
SEARCHER_INLINE void give_derivative(Searcher *searcher, TaskRun run, const UnitBox *box)
{
    Task *task = (Task *)run.memory;
    if (run.kind == EACH_QUASI_NEWTON || !searcher->has_slopes)
        CALL_TASK(run.kind, request, task, box, searcher->at.request);
    if (run.kind == EACH_QUASI_NEWTON)
        searcher_gradient(searcher, CALL_TASK(run.kind, derivative, task, box));
    else
        searcher_normal_equations(searcher, CALL_TASK(run.kind, derivative, task, box));
}

/* Runs a task from the best point. Later rounds allow it more steps. */
SEARCHER_INLINE void run_task(EachAttempt *attempt, TaskRun run)
{
    Searcher *searcher = &attempt->searcher;
    const UnitBox box = each_box(searcher->plan, run.first, run.count);
    const int growth = attempt->round < LAST_GROWING_ROUND ? attempt->round : LAST_GROWING_ROUND;
    const int64_t most_steps =
        (run.kind == EACH_MARQUARDT ? 40 + 10 * (int64_t)run.count : 200 + 40 * (int64_t)run.count)
        << 2 * growth;
    Task *task = (Task *)run.memory;
    memset(task, 0, CALL_TASK(run.kind, bytes, &box, run.size));
    task->size = run.size;
    const TaskSetup setup = {run.size,
                             searcher->at.best + run.first,
                             NULL,
                             attempt_stream(attempt, attempt->number, 2).name,
                             run.kind == EACH_QUASI_NEWTON && searcher->has_slopes &&
                                 !box.constraint_count,
                             attempt->round > 0 && attempt->number == 0};
    CALL_TASK(run.kind, start, task, &box, &setup);
    each_copy_positions(searcher->shape, searcher->at.position, searcher->at.best);
    /* A derivative and the points after it share a turn, which keeps a warp's threads together. */
    while (!task->ended && task->steps < most_steps) {
        if (run.kind <= EACH_QUASI_NEWTON && !task->count) {
            if (searcher->evaluations + searcher_jacobian_evaluations(searcher) >=
                searcher->most_evaluations)
                return;
            give_derivative(searcher, run, &box);
            CALL_TASK(run.kind, advance, task, &box, run.rival);
            task->steps++;
            if (task->ended || !task->count)
                continue;
        }
        for (int i = 0; i < task->count; i++) {
            if (searcher->evaluations >= searcher->most_evaluations)
                return;
            CALL_TASK(run.kind, point, task, &box, i, searcher->at.position + run.first);
            CALL_TASK(run.kind, take, task, &box, i, searcher_evaluate(searcher));
        }
        CALL_TASK(run.kind, advance, task, &box, run.rival);
        task->steps++;
    }
}

/* ---- The start ---- */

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
SEARCHER_INLINE void each_explore(const EachLaunch *launch, int item, EachMemory memory)
{
    EachAttempt attempt = each_attempt(launch, item, memory);
    Searcher *searcher = &attempt.searcher;
    const StarlingEachShape shape = searcher->shape;
    const UnitBox box = each_box(searcher->plan, 0, shape.axes);
    const Start start = each_start(searcher->plan, attempt.problem, attempt.round, attempt.number);
    const int size = SAMPLE_AN_AXIS * (shape.axes + 1)
                     << (attempt.round < LAST_GROWING_ROUND ? attempt.round : LAST_GROWING_ROUND);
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
                                            evolution_size(shape, attempt.round), NO_SCORE});
    attempt_keep_best(&attempt);
}

/* ---- The polish ---- */

SEARCHER_INLINE void polish_each_kind(EachAttempt *attempt, EachMemory memory)
{
    const StarlingEachShape shape = attempt->searcher.shape;
    const Score rival = attempt->problem->score;
    if (shape.fits)
        run_task(attempt,
                 LITERAL(TaskRun){EACH_MARQUARDT, memory.fit, 0, shape.real_axes, 1, rival});
    if (each_uses(shape, EACH_QUASI_NEWTON))
        run_task(attempt,
                 LITERAL(TaskRun){EACH_QUASI_NEWTON, memory.task, 0, shape.real_axes, 1, rival});
    if (shape.level_axes)
        run_task(attempt, LITERAL(TaskRun){EACH_INTEGERS, memory.task, shape.real_axes,
                                           shape.level_axes, 1, rival});
    for (int axis = shape.real_axes + shape.level_axes, count; axis < shape.axes; axis += count) {
        count = (int)attempt->searcher.plan->box.coordinates[axis].levels;
        run_task(attempt, LITERAL(TaskRun){EACH_PERMUTATION, memory.task, axis, count, 1, rival});
    }
}

/* With several kinds of variables, the polishes take turns for as long as they gain. */
SEARCHER_INLINE void each_polish(const EachLaunch *launch, int item, EachMemory memory)
{
    EachAttempt attempt = each_attempt(launch, item, memory);
    Searcher *searcher = &attempt.searcher;
    const StarlingEachShape shape = searcher->shape;
    const int passes =
        shape.real_axes == shape.axes || shape.level_axes == shape.axes ? 1 : MOST_PASSES;
    searcher->score = attempt.own->score;
    searcher->evaluations = attempt.own->evaluations;
    each_copy_positions(shape, searcher->at.best, each_positions(attempt.own));
    for (int pass = 0; pass < passes && searcher->score.cost < INFINITY; pass++) {
        const Score before = searcher->score;
        polish_each_kind(&attempt, memory);
        if (score_gap(before, searcher->score) <= 1e-6 * score_size(before))
            break;
    }
    attempt_keep_best(&attempt);
}

#endif
