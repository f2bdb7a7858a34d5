/* The scheduler of `auto`: which tasks run, and which of them the next evaluations go to. */
#include "methods/auto/state.h"

#include "base/number.h"
#include "methods/auto/coordinate_search.h"
#include "methods/auto/lbfgs.h"
#include "methods/auto/levenberg_marquardt.h"
#include "methods/auto/rotated_pso.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_GROWTH = 16, EXACT_ROUND = 16 /* about the evaluations of one */ };

static const TaskFunctions *const TASK_FUNCTIONS[] = {&ROTATED_PSO, &COORDINATE_SEARCH, &LBFGS,
                                                      &LEVENBERG_MARQUARDT, &LBFGS};

static Activity activity_of(const Task *task)
{
    return task->kind == TASK_ROTATED_PSO         ? ACTIVITY_PSO
           : task->kind == TASK_COORDINATE_SEARCH ? ACTIVITY_COORDINATES
                                                  : ACTIVITY_POLISH;
}

int auto_first_swarm_size(int dimension)
{
    return (int)fmin(30 + 10.0 * dimension, 300);
}

/* Each swarm is twice as large as the last, up to a limit from which the sizes start again. With
 * too many coordinates to rotate, a swarm takes much memory, and the size stays. */
static Task *new_swarm(Auto *search)
{
    AutoState *state = search->state;
    const UnitBox *box = search->box;
    const int size = (int)larger(state->next_size, auto_first_swarm_size(box->dimension));
    const int growth = box->dimension > MOST_ROTATED_COORDINATES ? 1 : MOST_GROWTH;
    state->next_size = size < growth * auto_first_swarm_size(box->dimension) ? 2 * size : 0;
    Task *task = rotated_pso_new(box, size, ++state->streams);
    for (int i = 0; task && i < size && state->starts_used < state->start_count; i++)
        rotated_pso_place(task, box, i,
                          search->arrays.starts + (ptrdiff_t)state->starts_used++ * box->dimension);
    return task;
}

/* A random start for a task. A fit is often wrong in a few terms only, so for least squares half of
 * the starts are the incumbent with some of its coordinates drawn afresh. */
static void draw_start(Auto *search, double *point)
{
    const UnitBox *box = search->box;
    RandomStream *stream = &search->state->stream;
    const bool near = search->state->least_squares && search->state->incumbent.cost < INFINITY &&
                      stream_uniform(stream, box) < 0.5;
    const int surely = stream_below(stream, box, box->dimension);
    for (int i = 0; i < box->dimension; i++)
        point[i] = !near || i == surely || stream_uniform(stream, box) < 0.25
                       ? unit_snap(&box->coordinates[i], stream_uniform(stream, box))
                       : search->arrays.incumbent[i];
}

/* Levenberg-Marquardt sees no constraint, so with constraints it takes turns with L-BFGS. That then
 * takes differences, whose points are repaired, and so give the slope along the constraints. */
static Task *new_polish(Auto *search)
{
    AutoState *state = search->state;
    double *start = search->arrays.candidate;
    if (state->candidate.cost == INFINITY)
        draw_start(search, start);
    state->candidate = NO_SCORE;
    const bool fits =
        state->least_squares && (!state->is_constrained || state->polishes++ % 2 == 0);
    return fits ? levenberg_marquardt_new(search->box, start)
                : lbfgs_new(search->box, start, search->setup.gradient_evaluations);
}

static Task *new_coordinate_search(Auto *search)
{
    draw_start(search, search->arrays.scratch);
    return coordinate_search_new(search->box, search->arrays.scratch, ++search->state->streams);
}

/* Takes over the task, which is NULL if there was no memory for it. */
static int add_task(Auto *search, Task *task, starling_error *error)
{
    AutoState *state = search->state;
    Task **tasks =
        task ? realloc(search->tasks, ((size_t)state->task_count + 1) * sizeof *tasks) : NULL;
    if (!tasks) {
        free(task);
        return NO_MEMORY(error);
    }
    search->tasks = tasks;
    tasks[state->task_count++] = task;
    return 0;
}

static Task *new_task(Auto *search, Activity activity)
{
    return activity == ACTIVITY_PSO           ? new_swarm(search)
           : activity == ACTIVITY_COORDINATES ? new_coordinate_search(search)
                                              : new_polish(search);
}

/* The activity that is furthest behind its share of the evaluations. The polish gets more for least
 * squares, and where the swarm cannot rotate. The first batch goes wholly to swarms, as do later
 * ones until the job's start points have been evaluated. */
static Activity next_activity(const Auto *search)
{
    const AutoState *state = search->state;
    const bool favoured = state->least_squares || search->box->dimension > MOST_ROTATED_COORDINATES;
    const int shares[] = {
        [ACTIVITY_PSO] = 3, [ACTIVITY_COORDINATES] = 1, [ACTIVITY_POLISH] = favoured ? 4 : 1};
    Activity next = ACTIVITY_PSO;
    if (state->batches == 0 || state->spent[ACTIVITY_PSO] < state->start_count)
        return next;
    for (int activity = 1; activity < ACTIVITIES; activity++)
        if (state->spent[activity] * shares[next] < state->spent[next] * shares[activity])
            next = (Activity)activity;
    return next;
}

static bool all_given(const Task *task)
{
    return task->given >= larger(task->count, 1);
}

/* These three return the evaluations that they add to the batch. */
static int add_points(Auto *search, int number, int room)
{
    AutoState *state = search->state;
    const AutoArrays *arrays = &search->arrays;
    Task *task = search->tasks[number];
    const int count = (int)smaller(room, task->count - task->given);
    for (int i = 0; i < count; i++) {
        const ptrdiff_t at = state->count++;
        arrays->point_provenance[at] = (Provenance){number, task->given};
        arrays->violations[at] = 0;
        arrays->to_beat[at] = TASK_FUNCTIONS[task->kind]->point(
            task, search->box, task->given++, arrays->points + at * search->box->dimension);
    }
    return count;
}

static int add_jacobian(Auto *search, int number, int room)
{
    AutoState *state = search->state;
    const int n = search->box->dimension;
    if (state->jacobian_count == state->most_jacobians)
        return 0;
    double *differences =
        search->arrays.differences + (size_t)state->jacobian_count * differences_length(n);
    levenberg_marquardt_request(search->tasks[number], search->box, differences);
    const int evaluations = differences_evaluations(n, differences);
    if (evaluations > room && room < state->size)
        return 0;
    search->arrays.jacobian_provenance[state->jacobian_count++] = (Provenance){number, 0};
    search->tasks[number]->given = 1;
    return evaluations;
}

static int add_gradient(Auto *search, int number, int room)
{
    AutoState *state = search->state;
    const int evaluations = search->setup.gradient_evaluations;
    if (state->gradient_count == state->most_gradients ||
        (evaluations > room && room < state->size))
        return 0;
    lbfgs_request(search->tasks[number], search->box,
                  search->arrays.gradient_points +
                      (ptrdiff_t)state->gradient_count * search->box->dimension);
    search->arrays.gradient_provenance[state->gradient_count++] = (Provenance){number, 0};
    search->tasks[number]->given = 1;
    return evaluations;
}

int schedule_fill(Auto *search, starling_error *error)
{
    AutoState *state = search->state;
    int cursors[ACTIVITIES] = {0};
    state->count = state->jacobian_count = state->count_told = state->jacobians_told = 0;
    state->gradient_count = state->gradients_told = 0;
    for (int room = state->size, added = 1; room > 0 && added; room -= added) {
        const Activity activity = next_activity(search);
        int *number = &cursors[activity];
        while (*number < state->task_count && (all_given(search->tasks[*number]) ||
                                               activity_of(search->tasks[*number]) != activity))
            ++*number;
        if (*number == state->task_count)
            TRY(add_task(search, new_task(search, activity), error));
        const Task *task = search->tasks[*number];
        added = (task->count                      ? add_points
                 : task->kind == TASK_EXACT_LBFGS ? add_gradient
                                                  : add_jacobian)(search, *number, room);
        /* An exact polish starts with one point. Charged only that, dozens would begin in one
         * batch, and the next candidate would wait behind them all. */
        const bool starts_exact = task->kind == TASK_EXACT_LBFGS && task->steps == 0;
        state->spent[activity] += starts_exact ? EXACT_ROUND : added;
    }
    return 0;
}

Score schedule_score(const Auto *search, int index)
{
    return score_of(search->arrays.costs[index], search->arrays.violations[index]);
}

static void offer(Auto *search, Score score, const double *point)
{
    if (!score_better(score, search->state->candidate))
        return;
    search->state->candidate = score;
    memcpy(search->arrays.candidate, point, (size_t)search->box->dimension * sizeof *point);
}

/* A task offers its best for polish when it ends, and on the way at ever longer intervals. */
static void review(Auto *search, Task *task)
{
    const TaskFunctions *functions = TASK_FUNCTIONS[task->kind];
    double *point = search->arrays.scratch;
    if (functions->best && (task->ended || task->steps == power_of_two_below(task->steps)))
        offer(search, functions->best(task, search->box, point), point);
}

void schedule_advance(Auto *search)
{
    AutoState *state = search->state;
    const UnitBox *box = search->box;
    const AutoArrays *arrays = &search->arrays;
    for (int i = 0; i < state->count; i++) {
        Task *task = search->tasks[arrays->point_provenance[i].task];
        TASK_FUNCTIONS[task->kind]->take(task, box, arrays->point_provenance[i].index,
                                         schedule_score(search, i));
    }
    for (int i = 0; i < state->jacobian_count; i++)
        levenberg_marquardt_take_sums(search->tasks[arrays->jacobian_provenance[i].task], box,
                                      arrays->sums +
                                          (size_t)i * normal_equations_length(box->dimension));
    for (ptrdiff_t i = 0; i < state->gradient_count; i++)
        lbfgs_take_gradient(search->tasks[arrays->gradient_provenance[i].task], box,
                            arrays->gradients + i * box->dimension);
    int kept = 0;
    for (int i = 0; i < state->task_count; i++) {
        Task *task = search->tasks[i];
        if (all_given(task)) {
            TASK_FUNCTIONS[task->kind]->advance(task, box, state->incumbent);
            task->given = 0;
            task->steps++;
            review(search, task);
        }
        if (task->ended)
            free(task);
        else
            search->tasks[kept++] = task;
    }
    state->task_count = kept;
    if (state->batches++ == 0)
        offer(search, state->incumbent, arrays->incumbent);
}

static Task *blank_task(const Auto *search, const Task *head)
{
    const double *anywhere = search->arrays.incumbent;
    switch (head->kind) {
    case TASK_ROTATED_PSO:
        return rotated_pso_new(search->box, head->count, 0);
    case TASK_COORDINATE_SEARCH:
        return coordinate_search_new(search->box, anywhere, 0);
    case TASK_LBFGS:
    case TASK_EXACT_LBFGS:
        return lbfgs_new(search->box, anywhere, head->kind == TASK_EXACT_LBFGS);
    default:
        return levenberg_marquardt_new(search->box, anywhere);
    }
}

static void serialize_head(const Auto *search, Task *head, Codec *codec)
{
    const int fewest = auto_first_swarm_size(search->box->dimension);
    int kind = (int)head->kind;
    codec_int(codec, &kind, TASK_EXACT_LBFGS);
    codec_require(codec, kind != TASK_LEVENBERG_MARQUARDT || search->state->most_jacobians);
    head->kind = (TaskKind)kind;
    codec_int(codec, &head->count, kind == TASK_ROTATED_PSO ? MOST_GROWTH * fewest : INT32_MAX);
    codec_int(codec, &head->given, (int)larger(head->count - 1, 0));
    codec_count(codec, &head->steps, MOST_COUNTED);
    codec_require(codec, kind != TASK_ROTATED_PSO || head->count >= fewest);
}

int schedule_serialize(Auto *search, Codec *codec, starling_error *error)
{
    AutoState *state = search->state;
    int count = state->task_count;
    codec_int(codec, &state->next_size,
              MOST_GROWTH * auto_first_swarm_size(search->box->dimension));
    codec_int(codec, &count, INT32_MAX);
    for (int i = 0; i < count; i++) {
        Task head = codec->is_reading ? (Task){0} : *search->tasks[i];
        serialize_head(search, &head, codec);
        TRY(codec_status(codec, error));
        if (codec->is_reading)
            TRY(add_task(search, blank_task(search, &head), error));
        *search->tasks[i] = head;
        TASK_FUNCTIONS[head.kind]->serialize(search->tasks[i], search->box, codec);
        if (head.kind == TASK_EXACT_LBFGS && !search->setup.gradient_evaluations)
            lbfgs_use_differences(search->tasks[i], search->box);
    }
    return codec_status(codec, error);
}
