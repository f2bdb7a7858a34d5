#include "methods/auto/schedule.h"

#include "base/number.h"
#include "methods/auto/coordinate_search.h"
#include "methods/auto/lbfgs.h"
#include "methods/auto/levenberg_marquardt.h"
#include "methods/auto/rotated_pso.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_GROWTH = 16 };

typedef struct Craft {
    Strand strand;
    double (*point)(Task *task, const Space *space, int index, double *point);
    void (*take)(Task *task, const Space *space, int index, Score score);
    void (*advance)(Task *task, const Space *space, Score record);
    void (*serialize)(Task *task, const Space *space, Codec *codec);
    Score (*best)(Task *task, const Space *space, double *point); /* NULL for a polish */
} Craft;

static const Craft CRAFTS[] = {
    [TASK_FLOCK] = {STRAND_FLOCK, flock_point, flock_take, flock_advance, flock_serialize,
                    flock_best},
    [TASK_JUMPS] = {STRAND_JUMPS, jumps_point, jumps_take, jumps_advance, jumps_serialize,
                    jumps_best},
    [TASK_DESCENT] = {STRAND_POLISH, descent_point, descent_take, descent_advance,
                      descent_serialize, NULL},
    [TASK_FIT] = {STRAND_POLISH, fit_point, fit_take, fit_advance, fit_serialize, NULL},
};

static int first_size(const Space *space)
{
    return (int)fmin(30 + 10.0 * space->dimension, 300);
}

/* Each swarm is twice the last, up to a limit from which the sizes start again. One
 * that is too wide to turn takes much memory, and does not grow. */
static Task *new_flock(Auto *search)
{
    Ledger *ledger = search->ledger;
    const Space *space = search->space;
    const int size = (int)larger(ledger->next_size, first_size(space));
    const int growth = space->dimension > FLOCK_MOST_TURNED ? 1 : MOST_GROWTH;
    ledger->next_size = size < growth * first_size(space) ? 2 * size : 0;
    Task *task = flock_new(space, size, ++ledger->streams);
    for (int i = 0; task && i < size && ledger->starts_used < ledger->start_count; i++)
        flock_place(task, space, i,
                    search->arrays.starts + (ptrdiff_t)ledger->starts_used++ * space->dimension);
    return task;
}

/* A random point. A fit is often wrong in a few terms only, so for least squares it is as often the
 * record with some of its coordinates drawn afresh. */
static void draw_scout(Auto *search, double *point)
{
    const Space *space = search->space;
    Stream *stream = &search->ledger->stream;
    const bool near = search->ledger->least_squares && search->ledger->record.cost < INFINITY &&
                      stream_uniform(stream, space) < 0.5;
    const int surely = stream_below(stream, space, space->dimension);
    for (int i = 0; i < space->dimension; i++)
        point[i] = !near || i == surely || stream_uniform(stream, space) < 0.25
                       ? space_snap(&space->coordinates[i], stream_uniform(stream, space))
                       : search->arrays.record[i];
}

static Task *new_polish(Auto *search)
{
    Ledger *ledger = search->ledger;
    double *start = search->arrays.waiting;
    if (ledger->waiting.cost == INFINITY)
        draw_scout(search, start);
    ledger->waiting = NO_SCORE;
    const bool fits =
        ledger->least_squares && (!ledger->is_constrained || ledger->polishes++ % 2 == 0);
    return fits ? fit_new(search->space, start) : descent_new(search->space, start);
}

static Task *new_jumps(Auto *search)
{
    draw_scout(search, search->arrays.scratch);
    return jumps_new(search->space, search->arrays.scratch, ++search->ledger->streams);
}

/* Takes over the task, which is NULL if there was no memory for it. */
static int add_task(Auto *search, Task *task, starling_error *error)
{
    Ledger *ledger = search->ledger;
    Task **tasks =
        task ? realloc(search->tasks, ((size_t)ledger->task_count + 1) * sizeof *tasks) : NULL;
    if (!tasks) {
        free(task);
        return NO_MEMORY(error);
    }
    search->tasks = tasks;
    tasks[ledger->task_count++] = task;
    return 0;
}

static Task *new_task(Auto *search, Strand strand)
{
    return strand == STRAND_FLOCK   ? new_flock(search)
           : strand == STRAND_JUMPS ? new_jumps(search)
                                    : new_polish(search);
}

/* The strand that is furthest behind its share. The polish gets more where it is strong, or where
 * the swarm is too wide to turn. The first batch is all swarms, and so are those with starts. */
static Strand next_strand(const Auto *search)
{
    const Ledger *ledger = search->ledger;
    const bool favoured = ledger->least_squares || search->space->dimension > FLOCK_MOST_TURNED;
    const int shares[] = {
        [STRAND_FLOCK] = 3, [STRAND_JUMPS] = 1, [STRAND_POLISH] = favoured ? 4 : 1};
    Strand next = STRAND_FLOCK;
    if (ledger->batches == 0 || ledger->spent[STRAND_FLOCK] < ledger->start_count)
        return next;
    for (int strand = 1; strand < STRANDS; strand++)
        if (ledger->spent[strand] * shares[next] < ledger->spent[next] * shares[strand])
            next = (Strand)strand;
    return next;
}

static bool all_given(const Task *task)
{
    return task->given >= larger(task->count, 1);
}

/* These two return the evaluations that they add to the batch. */
static int add_points(Auto *search, int number, int room)
{
    Ledger *ledger = search->ledger;
    const LedgerArrays *arrays = &search->arrays;
    Task *task = search->tasks[number];
    const int count = (int)smaller(room, task->count - task->given);
    for (int i = 0; i < count; i++) {
        const ptrdiff_t at = ledger->count++;
        arrays->point_sources[at] = (Source){number, task->given};
        arrays->violations[at] = 0;
        arrays->to_beat[at] = CRAFTS[task->kind].point(
            task, search->space, task->given++, arrays->points + at * search->space->dimension);
    }
    return count;
}

static int add_jacobian(Auto *search, int number, int room)
{
    Ledger *ledger = search->ledger;
    const int n = search->space->dimension;
    if (ledger->jacobian_count == ledger->most_jacobians)
        return 0;
    double *jacobian =
        search->arrays.jacobians + (size_t)ledger->jacobian_count * fit_jacobian_length(n);
    fit_request(search->tasks[number], search->space, jacobian);
    const int evaluations = fit_evaluations(n, jacobian);
    if (evaluations > room && room < ledger->size)
        return 0;
    search->arrays.jacobian_sources[ledger->jacobian_count++] = (Source){number, 0};
    search->tasks[number]->given = 1;
    return evaluations;
}

int schedule_fill(Auto *search, starling_error *error)
{
    Ledger *ledger = search->ledger;
    int cursors[STRANDS] = {0};
    ledger->count = ledger->jacobian_count = ledger->count_told = ledger->jacobians_told = 0;
    for (int room = ledger->size, added = 1; room > 0 && added; room -= added) {
        const Strand strand = next_strand(search);
        int *number = &cursors[strand];
        while (*number < ledger->task_count &&
               (all_given(search->tasks[*number]) ||
                CRAFTS[search->tasks[*number]->kind].strand != strand))
            ++*number;
        if (*number == ledger->task_count)
            TRY(add_task(search, new_task(search, strand), error));
        added = search->tasks[*number]->count ? add_points(search, *number, room)
                                              : add_jacobian(search, *number, room);
        ledger->spent[strand] += added;
    }
    return 0;
}

Score schedule_score(const Auto *search, int index)
{
    return score_of(search->arrays.costs[index], search->arrays.violations[index]);
}

static void offer(Auto *search, Score score, const double *point)
{
    if (!score_better(score, search->ledger->waiting))
        return;
    search->ledger->waiting = score;
    memcpy(search->arrays.waiting, point, (size_t)search->space->dimension * sizeof *point);
}

/* A task offers its best for polish when it ends, and on the way at ever longer intervals. */
static void review(Auto *search, Task *task)
{
    const Craft *craft = &CRAFTS[task->kind];
    double *point = search->arrays.scratch;
    if (craft->best && (task->ended || task->steps == power_of_two_below(task->steps)))
        offer(search, craft->best(task, search->space, point), point);
}

void schedule_advance(Auto *search)
{
    Ledger *ledger = search->ledger;
    const Space *space = search->space;
    const LedgerArrays *arrays = &search->arrays;
    for (int i = 0; i < ledger->count; i++) {
        Task *task = search->tasks[arrays->point_sources[i].task];
        CRAFTS[task->kind].take(task, space, arrays->point_sources[i].index,
                                schedule_score(search, i));
    }
    for (int i = 0; i < ledger->jacobian_count; i++)
        fit_take_sums(search->tasks[arrays->jacobian_sources[i].task], space,
                      arrays->sums + (size_t)i * fit_sums_length(space->dimension));
    int kept = 0;
    for (int i = 0; i < ledger->task_count; i++) {
        Task *task = search->tasks[i];
        if (all_given(task)) {
            CRAFTS[task->kind].advance(task, space, ledger->record);
            task->given = 0;
            task->steps++;
            review(search, task);
        }
        if (task->ended)
            free(task);
        else
            search->tasks[kept++] = task;
    }
    ledger->task_count = kept;
    if (ledger->batches++ == 0)
        offer(search, ledger->record, arrays->record);
}

static Task *blank_task(const Auto *search, const Task *head)
{
    const double *anywhere = search->arrays.record;
    switch (head->kind) {
    case TASK_FLOCK:
        return flock_new(search->space, head->count, 0);
    case TASK_JUMPS:
        return jumps_new(search->space, anywhere, 0);
    case TASK_DESCENT:
        return descent_new(search->space, anywhere);
    default:
        return fit_new(search->space, anywhere);
    }
}

static void serialize_head(const Auto *search, Task *head, Codec *codec)
{
    const int fewest = first_size(search->space);
    int kind = (int)head->kind;
    codec_int(codec, &kind, search->ledger->least_squares ? TASK_FIT : TASK_DESCENT);
    head->kind = (TaskKind)kind;
    codec_int(codec, &head->count, kind == TASK_FLOCK ? MOST_GROWTH * fewest : INT32_MAX);
    codec_int(codec, &head->given, (int)larger(head->count - 1, 0));
    codec_count(codec, &head->steps, MOST_COUNTED);
    codec_require(codec, kind != TASK_FLOCK || head->count >= fewest);
}

int schedule_serialize(Auto *search, Codec *codec, starling_error *error)
{
    Ledger *ledger = search->ledger;
    int count = ledger->task_count;
    codec_int(codec, &ledger->next_size, MOST_GROWTH * first_size(search->space));
    codec_int(codec, &count, INT32_MAX);
    for (int i = 0; i < count; i++) {
        Task head = codec->is_reading ? (Task){0} : *search->tasks[i];
        serialize_head(search, &head, codec);
        TRY(codec_status(codec, error));
        if (codec->is_reading)
            TRY(add_task(search, blank_task(search, &head), error));
        *search->tasks[i] = head;
        CRAFTS[head.kind].serialize(search->tasks[i], search->space, codec);
    }
    return codec_status(codec, error);
}
