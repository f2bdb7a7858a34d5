#include "methods/auto/rotated_pso.h"

#include "base/number.h"
#include "methods/auto/algebra.h"

#include <stdlib.h>
#include <string.h>

/* Tuned together, on instances 6 to 15 of the BBOB functions. The cognitive pull is uniform up to
 * its value, and the social one within its range each way. The leader is GUIDE of the way from the
 * elite's centre to a random one of them. */
static const double INERTIA = 0.3, COGNITIVE = 0.5, SOCIAL = 1.12, SOCIAL_RANGE = 0.66;
static const double GUIDE = 0.12, DRIFT = 0.65, STIR = 0.6, SHAPE_RATE = 0.1;

typedef struct Flock {
    Task task;
    Stream stream;
    Score marked; /* the median when it last fell */
    int64_t marked_step;
} Flock;

typedef struct Ranked {
    Score score;
    int64_t particle;
} Ranked;

typedef struct Arrays {
    double *positions, *velocities, *bests; /* a row for each particle */
    Score *scores, *told;
    bool *failed; /* to beat its best, in the latest step */
    Ranked *ranking;
    double *centre, *drift, *own_way, *leader_way;
    double *shape, *axes, *work; /* square, if the swarm turns */
    size_t bytes;
} Arrays;

static bool turns(const Space *space)
{
    return space->dimension <= FLOCK_MOST_TURNED;
}

static Arrays carve_arrays(Task *task, const Space *space, size_t size)
{
    const size_t n = (size_t)space->dimension, side = turns(space) ? n : 0;
    Carver carver = {task, sizeof(Flock)};
    Arrays arrays;
    arrays.positions = CARVE(&carver, size * n, double);
    arrays.velocities = CARVE(&carver, size * n, double);
    arrays.bests = CARVE(&carver, size * n, double);
    arrays.scores = CARVE(&carver, size, Score);
    arrays.told = CARVE(&carver, size, Score);
    arrays.failed = CARVE(&carver, size, bool);
    arrays.ranking = CARVE(&carver, size, Ranked);
    arrays.centre = CARVE(&carver, n, double);
    arrays.drift = CARVE(&carver, n, double);
    arrays.own_way = CARVE(&carver, n, double);
    arrays.leader_way = CARVE(&carver, n, double);
    arrays.shape = CARVE(&carver, side * side, double);
    arrays.axes = CARVE(&carver, side * side, double);
    arrays.work = CARVE(&carver, side * (side + 1), double);
    arrays.bytes = carver.bytes;
    return arrays;
}

static Arrays arrays_of(Task *task, const Space *space)
{
    return carve_arrays(task, space, (size_t)task->count);
}

Task *flock_new(const Space *space, int size, uint64_t name)
{
    const size_t bytes = carve_arrays(NULL, space, (size_t)size).bytes;
    Flock *flock = calloc(1, bytes);
    if (!flock)
        return NULL;
    flock->task = (Task){.kind = TASK_FLOCK, .count = size};
    flock->stream.name = name;
    flock->marked = NO_SCORE;
    const Arrays arrays = arrays_of(&flock->task, space);
    for (int particle = 0; particle < size; particle++)
        arrays.scores[particle] = NO_SCORE;
    for (ptrdiff_t i = 0; turns(space) && i < space->dimension; i++)
        arrays.axes[i * space->dimension + i] = 1;
    space_fill(space, &flock->stream, flock->task.count, arrays.positions);
    return &flock->task;
}

void flock_place(Task *task, const Space *space, int index, const double *point)
{
    const size_t n = (size_t)space->dimension;
    memcpy(arrays_of(task, space).positions + (size_t)index * n, point, n * sizeof *point);
}

static void snap(const Space *space, const double *rows, ptrdiff_t row, double *point)
{
    for (int i = 0; i < space->dimension; i++)
        point[i] = space_snap(&space->coordinates[i], rows[row * space->dimension + i]);
}

/* Whether the particle's next position becomes its best, whatever it costs. */
static bool forgets(const Arrays *arrays, int particle)
{
    return arrays->scores[particle].cost == INFINITY || arrays->failed[particle];
}

double flock_point(Task *task, const Space *space, int index, double *point)
{
    const Arrays arrays = arrays_of(task, space);
    snap(space, arrays.positions, index, point);
    return forgets(&arrays, index) ? INFINITY : score_to_beat(arrays.scores[index]);
}

void flock_take(Task *task, const Space *space, int index, Score score)
{
    arrays_of(task, space).told[index] = score;
}

Score flock_best(Task *task, const Space *space, double *point)
{
    const Arrays arrays = arrays_of(task, space);
    snap(space, arrays.bests, arrays.ranking[0].particle, point);
    return arrays.ranking[0].score;
}

static int compare_ranked(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    if (score_better(a->score, b->score))
        return -1;
    return score_better(b->score, a->score) || a->particle > b->particle ? 1 : -1;
}

static void remember(const Task *task, const Arrays *arrays, const Space *space)
{
    const ptrdiff_t n = space->dimension;
    for (int i = 0; i < task->count; i++) {
        if (forgets(arrays, i) || score_better(arrays->told[i], arrays->scores[i])) {
            memcpy(arrays->bests + i * n, arrays->positions + i * n, (size_t)n * sizeof(double));
            arrays->scores[i] = arrays->told[i];
            arrays->failed[i] = false;
        } else {
            arrays->failed[i] = true;
        }
        arrays->ranking[i] = (Ranked){arrays->scores[i], i};
    }
    qsort(arrays->ranking, (size_t)task->count, sizeof(Ranked), compare_ranked);
}

static const double *best_at(const Arrays *arrays, const Space *space, int rank)
{
    return arrays->bests + arrays->ranking[rank].particle * space->dimension;
}

/* Converged, hopeless or stalled. */
static bool is_over(Flock *flock, const Arrays *arrays, const Space *space, Score record)
{
    const Task *task = &flock->task;
    const Score best = arrays->ranking[0].score, median = arrays->ranking[task->count / 2].score;
    const double spread = score_gap(median, best);
    if (score_better(median, flock->marked) && score_gap(flock->marked, median) > 0.1 * spread) {
        flock->marked = median;
        flock->marked_step = task->steps;
    }
    if (task->steps - flock->marked_step > 50 + 2 * smaller(space->dimension, FLOCK_MOST_TURNED))
        return true;
    const double *first = best_at(arrays, space, 0),
                 *middle = best_at(arrays, space, task->count / 2);
    bool apart = false;
    for (int i = 0; i < space->dimension && !apart; i++)
        apart = fabs(first[i] - middle[i]) >
                DBL_EPSILON + space_grain(&space->coordinates[i], first[i]);
    /* On a plateau at the start there is still everything to find. */
    const bool level = spread <= 16 * space->noise * score_size(best) && flock->marked_step > 0;
    return !apart || level || (spread > 0 && task_hopeless(spread, best, record));
}

/* The weights fall in a straight line with the rank. */
static void find_centre(const Task *task, const Arrays *arrays, const Space *space, int elite)
{
    const double *top = best_at(arrays, space, 0);
    double *sum = arrays->own_way;
    memset(sum, 0, (size_t)space->dimension * sizeof *sum);
    for (int rank = 1; rank < elite; rank++) {
        const double *best = best_at(arrays, space, rank);
        const double weight = 2.0 * (elite - rank) / (elite * (elite + 1.0));
        for (int i = 0; i < space->dimension; i++)
            sum[i] += weight * space_way(&space->coordinates[i], top[i], best[i]);
    }
    for (int i = 0; i < space->dimension; i++) {
        const Coordinate *coordinate = &space->coordinates[i];
        const double centre = space_confine(coordinate, top[i] + sum[i]);
        arrays->drift[i] = task->steps ? space_way(coordinate, arrays->centre[i], centre) : 0;
        arrays->centre[i] = centre;
    }
}

/* The scatter is taken about the previous centre, so it stretches along the way of the swarm. */
static void learn_shape(const Task *task, const Arrays *arrays, const Space *space)
{
    const int n = space->dimension;
    const size_t cells = (size_t)n * (size_t)n;
    double *way = arrays->own_way, trace = 0;
    memset(arrays->work, 0, cells * sizeof(double));
    for (int rank = 0; rank < task->count / 2; rank++) {
        const double *best = best_at(arrays, space, rank);
        for (int i = 0; i < n; i++)
            way[i] =
                space_way(&space->coordinates[i], arrays->centre[i], best[i]) + arrays->drift[i];
        for (ptrdiff_t i = 0; i < n; i++)
            algebra_add(n, arrays->work + i * n, way[i], way);
        trace += algebra_dot(n, way, way);
    }
    for (size_t i = 0; trace > DBL_MIN && i < cells; i++)
        arrays->shape[i] += SHAPE_RATE * (arrays->work[i] / trace - arrays->shape[i]);
    if (task->steps % (2 + n / 16) == 0)
        algebra_align(n, arrays->shape, arrays->axes, arrays->work);
}

static void fly(Flock *flock, const Arrays *arrays, const Space *space, ptrdiff_t particle,
                int elite)
{
    const int n = space->dimension;
    Stream *stream = &flock->stream;
    double *position = arrays->positions + particle * n,
           *velocity = arrays->velocities + particle * n;
    const double *own = arrays->bests + particle * n;
    const double *guide = best_at(arrays, space, stream_below(stream, space, elite));
    const double *from = best_at(arrays, space, stream_below(stream, space, elite));
    const double *to = best_at(arrays, space, stream_below(stream, space, elite));
    for (int i = 0; i < n; i++) {
        const Coordinate *coordinate = &space->coordinates[i];
        arrays->own_way[i] = space_way(coordinate, position[i], own[i]);
        arrays->leader_way[i] = space_way(coordinate, position[i], arrays->centre[i]) +
                                GUIDE * space_way(coordinate, arrays->centre[i], guide[i]);
        velocity[i] = INERTIA * velocity[i] + DRIFT * arrays->drift[i] +
                      STIR * space_way(coordinate, from[i], to[i]);
    }
    const bool turn = turns(space);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double cognitive = COGNITIVE * stream_uniform(stream, space);
        const double social = SOCIAL + SOCIAL_RANGE * (2 * stream_uniform(stream, space) - 1);
        if (turn) {
            const double *axis = arrays->axes + i * n;
            const double pull = cognitive * algebra_dot(n, axis, arrays->own_way) +
                                social * algebra_dot(n, axis, arrays->leader_way);
            algebra_add(n, velocity, pull, axis);
        } else {
            velocity[i] += cognitive * arrays->own_way[i] + social * arrays->leader_way[i];
        }
    }
    for (int i = 0; i < n; i++) {
        const double unbounded = position[i] + velocity[i];
        position[i] = space_confine(&space->coordinates[i], unbounded);
        if (position[i] != unbounded && !space->coordinates[i].periodic)
            velocity[i] = 0;
    }
}

void flock_advance(Task *task, const Space *space, Score record)
{
    Flock *flock = (Flock *)task;
    const Arrays arrays = arrays_of(task, space);
    remember(task, &arrays, space);
    if (arrays.ranking[0].score.cost == INFINITY) {
        space_fill(space, &flock->stream, flock->task.count, arrays.positions);
        return;
    }
    task->ended = is_over(flock, &arrays, space, record);
    int elite = task->count / 3;
    while (arrays.ranking[elite - 1].score.cost == INFINITY)
        elite--;
    find_centre(task, &arrays, space, elite);
    if (turns(space))
        learn_shape(task, &arrays, space);
    for (int particle = 0; particle < task->count; particle++)
        fly(flock, &arrays, space, particle, elite);
}

/* The ranking and the drift are worked out anew in every step. */
void flock_serialize(Task *task, const Space *space, Codec *codec)
{
    Flock *flock = (Flock *)task;
    const Arrays arrays = arrays_of(task, space);
    const size_t n = (size_t)space->dimension, size = (size_t)task->count;
    codec_stream(codec, &flock->stream);
    codec_scores(codec, &flock->marked, 1);
    codec_count(codec, &flock->marked_step, MOST_COUNTED);
    codec_units(codec, arrays.positions, size * n);
    codec_doubles(codec, arrays.velocities, size * n);
    codec_units(codec, arrays.bests, size * n);
    codec_scores(codec, arrays.scores, size);
    codec_scores(codec, arrays.told, (size_t)task->given);
    for (size_t i = 0; i < size; i++)
        codec_flag(codec, &arrays.failed[i]);
    codec_units(codec, arrays.centre, n);
    codec_doubles(codec, arrays.shape, turns(space) ? n * n : 0);
    codec_doubles(codec, arrays.axes, turns(space) ? n * n : 0);
}
