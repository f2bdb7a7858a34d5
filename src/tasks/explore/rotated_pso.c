#include "tasks/explore/rotated_pso.h"

#include "base/number.h"
#include "tasks/explore/population.h"
#include "tasks/linear_algebra.h"

#include <string.h>

/* Tuned together, on instances 6 and later of the BBOB functions. The cognitive pull is uniform up
 * to its value, and the social one within its range each way. The leader is GUIDE of the way from
 * the elite's centre to a random one of them. */
static const double INERTIA = 0.3, COGNITIVE = 0.5, SOCIAL = 1.12, SOCIAL_RANGE = 0.66;
static const double GUIDE = 0.12, DRIFT = 0.65, DIFFERENCE = 0.6, COVARIANCE_RATE = 0.1;

typedef struct RotatedPso {
    Task task;
    RandomStream stream;
    Score reference; /* the median when it last fell */
    int64_t reference_step;
} RotatedPso;

typedef struct Arrays {
    double *positions, *velocities, *bests; /* a row for each particle */
    Score *scores, *evaluated;
    bool *failed; /* to beat its best, in the latest step */
    Ranked *ranking;
    double *centre, *drift, *to_own_best, *to_leader;
    double *covariance, *axes, *work; /* square, if the swarm rotates */
    size_t bytes;
} Arrays;

static bool rotates(const UnitBox *box)
{
    return box->dimension <= MOST_ROTATED_COORDINATES;
}

static Arrays lay_out_arrays(Task *task, const UnitBox *box, size_t size)
{
    const size_t n = (size_t)box->dimension, side = rotates(box) ? n : 0;
    ArrayPacker packer = {task, sizeof(RotatedPso)};
    Arrays arrays;
    arrays.positions = PACK_ARRAY(&packer, size * n, double);
    arrays.velocities = PACK_ARRAY(&packer, size * n, double);
    arrays.bests = PACK_ARRAY(&packer, size * n, double);
    arrays.scores = PACK_ARRAY(&packer, size, Score);
    arrays.evaluated = PACK_ARRAY(&packer, size, Score);
    arrays.failed = PACK_ARRAY(&packer, size, bool);
    arrays.ranking = PACK_ARRAY(&packer, size, Ranked);
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.drift = PACK_ARRAY(&packer, n, double);
    arrays.to_own_best = PACK_ARRAY(&packer, n, double);
    arrays.to_leader = PACK_ARRAY(&packer, n, double);
    arrays.covariance = PACK_ARRAY(&packer, side * side, double);
    arrays.axes = PACK_ARRAY(&packer, side * side, double);
    arrays.work = PACK_ARRAY(&packer, side * (side + 1), double);
    arrays.bytes = packer.bytes;
    return arrays;
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    return lay_out_arrays(task, box, (size_t)task->size);
}

static size_t bytes(const UnitBox *box, int size)
{
    return lay_out_arrays(NULL, box, (size_t)size).bytes;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    RotatedPso *pso = (RotatedPso *)task;
    task->count = setup->size;
    task->is_repaired = true;
    pso->stream.name = setup->stream;
    pso->reference = NO_SCORE;
    const Arrays arrays = arrays_of(task, box);
    for (int particle = 0; particle < setup->size; particle++)
        arrays.scores[particle] = NO_SCORE;
    for (ptrdiff_t i = 0; rotates(box) && i < box->dimension; i++)
        arrays.axes[i * box->dimension + i] = 1;
    population_scatter(box, setup, &pso->stream, arrays.positions);
}

/* Whether the particle's next position becomes its best, whatever it costs. */
static bool forgets(const Arrays *arrays, int particle)
{
    return arrays->scores[particle].cost == INFINITY || arrays->failed[particle];
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    const size_t n = (size_t)box->dimension;
    memcpy(point, arrays.positions + (size_t)index * n, n * sizeof *point);
    return forgets(&arrays, index) ? INFINITY : score_to_beat(arrays.scores[index]);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    arrays_of(task, box).evaluated[index] = evaluation.score;
}

static void remember(const Task *task, const Arrays *arrays, const UnitBox *box)
{
    const ptrdiff_t n = box->dimension;
    for (int i = 0; i < task->count; i++) {
        if (forgets(arrays, i) || score_better(arrays->evaluated[i], arrays->scores[i])) {
            memcpy(arrays->bests + i * n, arrays->positions + i * n, (size_t)n * sizeof(double));
            arrays->scores[i] = arrays->evaluated[i];
            arrays->failed[i] = false;
        } else {
            arrays->failed[i] = true;
        }
    }
    population_rank(arrays->scores, task->count, arrays->ranking);
}

static const double *best_at(const Arrays *arrays, const UnitBox *box, int rank)
{
    return arrays->bests + arrays->ranking[rank].member * box->dimension;
}

/* Whether the swarm has converged, has stalled, is creeping along a valley, or is too far behind
 * its rival. */
static bool is_over(RotatedPso *pso, const Arrays *arrays, const UnitBox *box, Score rival)
{
    const Task *task = &pso->task;
    const Score best = arrays->ranking[0].score, median = arrays->ranking[task->count / 2].score;
    const double spread = score_gap(median, best);
    if (score_better(median, pso->reference) && score_gap(pso->reference, median) > 0.1 * spread) {
        pso->reference = median;
        pso->reference_step = task->steps;
    }
    const int64_t n = smaller(box->dimension, MOST_ROTATED_COORDINATES);
    if (task->steps > 150 + 15 * n || task->steps - pso->reference_step > 80 + 2 * n)
        return true;
    const bool apart =
        population_are_apart(box, best_at(arrays, box, 0), best_at(arrays, box, task->count / 2));
    /* On a plateau at the start there is still everything to find. */
    const bool level = spread <= 16 * box->noise * score_size(best) && pso->reference_step > 0;
    return !apart || level || (spread > 0 && task_is_hopeless(spread / 3, best, rival));
}

/* The weighted mean of the elite's bests. The weights fall linearly with the rank. */
static void find_centre(const Task *task, const Arrays *arrays, const UnitBox *box, int elite)
{
    const double *top = best_at(arrays, box, 0);
    double *sum = arrays->to_own_best;
    memset(sum, 0, (size_t)box->dimension * sizeof *sum);
    for (int rank = 1; rank < elite; rank++) {
        const double *best = best_at(arrays, box, rank);
        const double weight = 2.0 * (elite - rank) / (elite * (elite + 1.0));
        for (int i = 0; i < box->dimension; i++)
            sum[i] += weight * unit_offset(&box->coordinates[i], top[i], best[i]);
    }
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double centre = unit_confine(coordinate, top[i] + sum[i]);
        arrays->drift[i] = task->steps ? unit_offset(coordinate, arrays->centre[i], centre) : 0;
        arrays->centre[i] = centre;
    }
}

/* The covariance is taken about the previous centre, so it stretches in the direction of travel. */
static void learn_covariance(const Task *task, const Arrays *arrays, const UnitBox *box)
{
    const int n = box->dimension;
    const size_t cells = (size_t)n * (size_t)n;
    double *offset = arrays->to_own_best, trace = 0;
    memset(arrays->work, 0, cells * sizeof(double));
    for (int rank = 0; rank < task->count / 2; rank++) {
        const double *best = best_at(arrays, box, rank);
        for (int i = 0; i < n; i++)
            offset[i] =
                unit_offset(&box->coordinates[i], arrays->centre[i], best[i]) + arrays->drift[i];
        for (ptrdiff_t i = 0; i < n; i++)
            algebra_add(n, arrays->work + i * n, offset[i], offset);
        trace += algebra_dot(n, offset, offset);
    }
    for (size_t i = 0; trace > DBL_MIN && i < cells; i++)
        arrays->covariance[i] +=
            COVARIANCE_RATE * (arrays->work[i] / trace - arrays->covariance[i]);
    if (task->steps % (2 + n / 16) == 0)
        algebra_align(n, arrays->covariance, arrays->axes, arrays->work);
}

static void move_particle(RotatedPso *pso, const Arrays *arrays, const UnitBox *box,
                          ptrdiff_t particle, int elite)
{
    const int n = box->dimension;
    RandomStream *stream = &pso->stream;
    double *position = arrays->positions + particle * n,
           *velocity = arrays->velocities + particle * n;
    const double *own = arrays->bests + particle * n;
    const double *guide = best_at(arrays, box, stream_below(stream, box, elite));
    const double *from = best_at(arrays, box, stream_below(stream, box, elite));
    const double *to = best_at(arrays, box, stream_below(stream, box, elite));
    for (int i = 0; i < n; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        arrays->to_own_best[i] = unit_offset(coordinate, position[i], own[i]);
        arrays->to_leader[i] = unit_offset(coordinate, position[i], arrays->centre[i]) +
                               GUIDE * unit_offset(coordinate, arrays->centre[i], guide[i]);
        velocity[i] = INERTIA * velocity[i] + DRIFT * arrays->drift[i] +
                      DIFFERENCE * unit_offset(coordinate, from[i], to[i]);
    }
    const bool turn = rotates(box);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double cognitive = COGNITIVE * stream_uniform(stream, box);
        const double social = SOCIAL + SOCIAL_RANGE * (2 * stream_uniform(stream, box) - 1);
        if (turn) {
            const double *axis = arrays->axes + i * n;
            const double pull = cognitive * algebra_dot(n, axis, arrays->to_own_best) +
                                social * algebra_dot(n, axis, arrays->to_leader);
            algebra_add(n, velocity, pull, axis);
        } else {
            velocity[i] += cognitive * arrays->to_own_best[i] + social * arrays->to_leader[i];
        }
    }
    for (int i = 0; i < n; i++) {
        const double unbounded = position[i] + velocity[i];
        position[i] = unit_confine(&box->coordinates[i], unbounded);
        if (position[i] != unbounded && !box->coordinates[i].periodic)
            velocity[i] = 0;
    }
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    RotatedPso *pso = (RotatedPso *)task;
    const Arrays arrays = arrays_of(task, box);
    remember(task, &arrays, box);
    if (arrays.ranking[0].score.cost == INFINITY) {
        task->ended = true;
        return;
    }
    task->ended = is_over(pso, &arrays, box, rival);
    int elite = task->count / 3;
    while (arrays.ranking[elite - 1].score.cost == INFINITY)
        elite--;
    find_centre(task, &arrays, box, elite);
    if (rotates(box))
        learn_covariance(task, &arrays, box);
    for (int particle = 0; particle < task->count; particle++)
        move_particle(pso, &arrays, box, particle, elite);
}

/* The ranking and the drift are worked out anew in every step. */
static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    RotatedPso *pso = (RotatedPso *)task;
    const Arrays arrays = arrays_of(task, box);
    const size_t n = (size_t)box->dimension, size = (size_t)task->size;
    codec_require(codec, task->count == task->size && task->size >= FEWEST_MEMBERS);
    codec_stream(codec, &pso->stream);
    codec_scores(codec, &pso->reference, 1);
    codec_count(codec, &pso->reference_step, MOST_COUNTED);
    codec_positions(codec, arrays.positions, size * n);
    codec_doubles(codec, arrays.velocities, size * n);
    codec_positions(codec, arrays.bests, size * n);
    codec_scores(codec, arrays.scores, size);
    codec_scores(codec, arrays.evaluated, (size_t)task->given);
    for (size_t i = 0; i < size; i++)
        codec_flag(codec, &arrays.failed[i]);
    codec_positions(codec, arrays.centre, n);
    codec_doubles(codec, arrays.covariance, rotates(box) ? n * n : 0);
    codec_doubles(codec, arrays.axes, rotates(box) ? n * n : 0);
}

const TaskFunctions ROTATED_PSO = {bytes, start, give_point, take, advance, .serialize = serialize};
