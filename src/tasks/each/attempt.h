/* One attempt at a problem of `each`, and how it runs a task. */
#ifndef STARLING_TASKS_EACH_ATTEMPT_H
#define STARLING_TASKS_EACH_ATTEMPT_H

#include "model/random_stream.h"
#include "tasks/each/searcher.h"
#include "tasks/each/tasks.h"

/* One attempt of a launch. */
typedef struct EachAttempt {
    int round, number; /* within the round */
    const EachBest *problem;
    EachBest *own;
    Searcher searcher;
} EachAttempt;

/* Each attempt may make an equal part of the evaluations that its problem has left. */
SEARCHER_INLINE EachAttempt each_attempt(const EachLaunch *launch, int item, EachMemory memory)
{
    const int count = each_round_attempts(launch->plan.effort, launch->round);
    const int problem = launch->active[item / count];
    EachAttempt attempt = {
        launch->round, item % count, each_best_at(launch, launch->bests, problem),
        each_best_at(launch, launch->attempts, item), searcher_open(launch, problem, memory)};
    const int64_t left = launch->plan.most_evaluations - attempt.problem->evaluations;
    if (launch->plan.most_evaluations < INT64_MAX)
        attempt.searcher.most_evaluations = left / count + (attempt.number < left % count);
    return attempt;
}

/* `use` tells an attempt's streams apart. */
SEARCHER_INLINE RandomStream attempt_stream(const EachAttempt *attempt, int number, int use)
{
    const uint32_t own = ((uint32_t)attempt->round << 20 | (uint32_t)number) << 2 | (uint32_t)use;
    return LITERAL(RandomStream){.name = (uint64_t)attempt->problem->name << 32 | own};
}

SEARCHER_INLINE void attempt_keep_best(const EachAttempt *attempt)
{
    attempt->own->score = attempt->searcher.score;
    attempt->own->evaluations = attempt->searcher.evaluations;
    each_copy_positions(attempt->searcher.shape, each_positions(attempt->own),
                        attempt->searcher.at.best);
}

static inline int round_growth(int round)
{
    return round < LAST_GROWING_ROUND ? round : LAST_GROWING_ROUND;
}

/* A task on `count` axes from `first`. The others stay at the attempt's best. */
typedef struct TaskRun {
    EachTask kind;
    void *memory;
    int first, count, size;
} TaskRun;

/* Starts the task from the best point. */
SEARCHER_INLINE void begin_task(EachAttempt *attempt, TaskRun run)
{
    Searcher *searcher = &attempt->searcher;
    const UnitBox box = each_box(searcher->plan, run.first, run.count);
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
}

/* Gives a fit that has just begun the score of its start, which saves it a turn. */
SEARCHER_INLINE void skip_first_step(EachAttempt *attempt, TaskRun run)
{
    Searcher *searcher = &attempt->searcher;
    const UnitBox box = each_box(searcher->plan, run.first, run.count);
    Task *task = (Task *)run.memory;
    searcher_set_point(searcher);
    CALL_TASK(run.kind, take, task, &box, 0, LITERAL(Evaluation){.score = searcher->score});
    CALL_TASK(run.kind, advance, task, &box, NO_SCORE);
    task->steps++;
}

/* Serial Levenberg-Marquardt asks only at the point that it has just been told of. False if the
 * budget is spent. */
SEARCHER_INLINE bool give_derivative(Searcher *searcher, TaskRun run, const UnitBox *box)
{
    Task *task = (Task *)run.memory;
    if (searcher->evaluations + searcher_jacobian_evaluations(searcher) >=
        searcher->most_evaluations)
        return false;
    if (run.kind == EACH_QUASI_NEWTON || !searcher->has_slopes)
        CALL_TASK(run.kind, request, task, box, searcher->at.request);
    if (run.kind == EACH_QUASI_NEWTON)
        searcher_gradient(searcher, CALL_TASK(run.kind, derivative, task, box));
    else
        searcher_normal_equations(searcher, STARLING_ROOT_OF_LOSS,
                                  CALL_TASK(run.kind, derivative, task, box));
    return true;
}

/* Makes a step that asks for a derivative, and the one after it with points. A warp's threads then
 * stay together. False once the task is over. */
SEARCHER_INLINE bool take_turn(EachAttempt *attempt, TaskRun run)
{
    Searcher *searcher = &attempt->searcher;
    const UnitBox box = each_box(searcher->plan, run.first, run.count);
    const Score rival = run.kind == EACH_EVOLUTION ? NO_SCORE : attempt->problem->score;
    Task *task = (Task *)run.memory;
    if (run.kind <= EACH_QUASI_NEWTON && !task->count) {
        task->ended = !task->given && !give_derivative(searcher, run, &box);
        if (!task->ended)
            CALL_TASK(run.kind, advance, task, &box, rival);
        task->steps++;
    }
    if (!task->ended && task->count) {
        for (int i = 0; i < task->count; i++) {
            if (searcher->evaluations >= searcher->most_evaluations)
                return false;
            CALL_TASK(run.kind, point, task, &box, i, searcher->at.position + run.first);
            CALL_TASK(run.kind, take, task, &box, i, searcher_evaluate(searcher));
        }
        CALL_TASK(run.kind, advance, task, &box, rival);
        task->steps++;
    }
    const int64_t most_steps = (4 + (int64_t)run.count) * (run.kind == EACH_MARQUARDT ? 12 : 50);
    return !task->ended && task->steps < most_steps << 2 * round_growth(attempt->round);
}

SEARCHER_INLINE void run_task(EachAttempt *attempt, TaskRun run)
{
    begin_task(attempt, run);
    while (take_turn(attempt, run))
        continue;
}

#endif
