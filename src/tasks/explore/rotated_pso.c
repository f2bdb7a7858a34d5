#include "tasks/explore/rotated_pso.h"

#include "base/number.h"
#include "tasks/explore/population.h"
#include "tasks/linear_algebra.h"
#include "tasks/principal_axes.h"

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
    ptrdiff_t size, n;
    double *positions, *bests; /* these three by place_of */
    LaneReal *velocities;
    Score *scores, *evaluated;
    bool *failed; /* to beat its best, in the latest step */
    Ranked *ranking;
    double *centre, *drift;
    double *to_own_best, *to_leader, *velocity; /* scratch for one lane */
    double *covariance, *axes, *work;           /* square, if the swarm rotates */
    void *elite;                                /* scratch for what they have in common */
    size_t bytes;
} Arrays;

static ptrdiff_t place_of(const Arrays *arrays, ptrdiff_t particle, ptrdiff_t i)
{
    return MEMBER_INDEX(particle, i, arrays->size, arrays->n);
}

static bool rotates(const UnitBox *box)
{
    return box->dimension <= MOST_ROTATED_COORDINATES;
}

/* What elite_lanes.h takes. */
static size_t lane_scratch_bytes(size_t n, size_t size)
{
    return (size / 2 + n + 1) * (n + 4) * sizeof(float) + 8 * n * sizeof(double);
}

static Arrays lay_out_arrays(Task *task, const UnitBox *box, size_t size)
{
    const size_t n = (size_t)box->dimension, side = rotates(box) ? n : 0;
    ArrayPacker packer = {task, sizeof(RotatedPso)};
    Arrays arrays;
    arrays.size = (ptrdiff_t)size;
    arrays.n = box->dimension;
    arrays.positions = PACK_ARRAY(&packer, size * n, double);
    arrays.velocities = PACK_ARRAY(&packer, size * n, LaneReal);
    arrays.bests = PACK_ARRAY(&packer, size * n, double);
    arrays.scores = PACK_ARRAY(&packer, size, Score);
    arrays.evaluated = PACK_ARRAY(&packer, size, Score);
    arrays.failed = PACK_ARRAY(&packer, size, bool);
    arrays.ranking = PACK_ARRAY(&packer, size, Ranked);
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.drift = PACK_ARRAY(&packer, n, double);
    arrays.to_own_best = PACK_ARRAY(&packer, n, double);
    arrays.to_leader = PACK_ARRAY(&packer, n, double);
    arrays.velocity = PACK_ARRAY(&packer, n, double);
    arrays.covariance = PACK_ARRAY(&packer, side * side, double);
    arrays.axes = PACK_ARRAY(&packer, side * side, double);
    arrays.work = PACK_ARRAY(&packer, principal_axes_work_length(side), double);
    arrays.elite =
        PACK_ARRAY(&packer, HAS_LANES ? lane_scratch_bytes(n, size) : n * sizeof(double), char);
    arrays.bytes = packer.bytes;
    return arrays;
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    return lay_out_arrays(task, box, (size_t)MEMBER_COUNT(task->size));
}

static size_t bytes(const UnitBox *box, int size)
{
    return lay_out_arrays(NULL, box, (size_t)size).bytes;
}

#ifndef STARLING_GPU
/* Lanes also have one more matrix of `work`. */
size_t rotated_pso_island_bytes(int dimension, int size)
{
    return bytes(&(UnitBox){.dimension = dimension}, size) +
           lane_scratch_bytes((size_t)dimension, (size_t)size) +
           (size_t)dimension * (size_t)dimension * sizeof(double);
}
#endif

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    RotatedPso *pso = (RotatedPso *)task;
    const Arrays arrays = arrays_of(task, box);
    RandomStream stream = {.name = setup->stream};
    SHARED_LOOP (particle, setup->size)
        arrays.scores[particle] = NO_SCORE;
    SHARED_LOOP (i, rotates(box) ? box->dimension : 0)
        arrays.axes[i * box->dimension + i] = 1;
    population_scatter(box, setup, &stream, arrays.positions);
    if (IS_FIRST_LANE) {
        task->count = setup->size;
        task->is_repaired = true;
        pso->stream = stream;
        pso->reference = NO_SCORE;
    }
    MEET_LANES();
}

/* Whether the particle's next position becomes its best, whatever it costs. */
static bool forgets(const Arrays *arrays, ptrdiff_t particle)
{
    return arrays->scores[particle].cost == INFINITY || arrays->failed[particle];
}

/* Lanes read all of a particle's position before they write any, so that the reads overlap. */
static void read_position(const Arrays *arrays, ptrdiff_t particle, double *position)
{
    LANE_LOOP (i, arrays->n)
        position[i] = arrays->positions[place_of(arrays, particle, i)];
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    read_position(&arrays, index, point);
    return forgets(&arrays, index) ? INFINITY : score_to_beat(arrays.scores[index]);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    arrays_of(task, box).evaluated[index] = evaluation.score;
}

static void remember(const Arrays *arrays)
{
    SHARED_LOOP (particle, arrays->size) {
        const bool takes = forgets(arrays, particle) ||
                           score_better(arrays->evaluated[particle], arrays->scores[particle]);
        arrays->failed[particle] = !takes;
        if (!takes)
            continue;
        LANE_VECTOR(double, position, arrays->to_leader);
        read_position(arrays, particle, position);
        LANE_LOOP (i, arrays->n)
            arrays->bests[place_of(arrays, particle, i)] = position[i];
        arrays->scores[particle] = arrays->evaluated[particle];
    }
    MEET_LANES();
    population_rank(arrays->scores, (int)arrays->size, arrays->ranking);
}

/* The personal best with this rank. Its coordinate i is at place_of(arrays, 0, i). */
static const double *best_at(const Arrays *arrays, ptrdiff_t rank)
{
    return arrays->bests + place_of(arrays, arrays->ranking[rank].member, 0);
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
    if (task->steps + 1 >= rotated_pso_most_steps(box->dimension) ||
        task->steps - pso->reference_step > 80 + 2 * n)
        return true;
    const bool apart = population_are_apart(
        box, best_at(arrays, 0), best_at(arrays, task->count / 2), place_of(arrays, 0, 1));
    /* On a plateau at the start there is still everything to find. */
    const bool level = spread <= 16 * box->noise * score_size(best) && pso->reference_step > 0;
    return !apart || level || (spread > 0 && task_is_hopeless(spread / 3, best, rival));
}

/* Of a rank among the `elite`, in their centre. The weights fall linearly, and add up to 1. */
static double weight_of(int rank, int elite)
{
    return 2.0 * (elite - rank) / (elite * (elite + 1.0));
}

#include "tasks/explore/elite_lanes.h"
#include "tasks/explore/elite_serial.h"

/* The covariance is taken about the previous centre, so it stretches in the direction of travel. */
static void learn_covariance(const Task *task, const Arrays *arrays, const UnitBox *box)
{
    const ptrdiff_t n = arrays->n;
    const double trace = sum_products(arrays, box);
    SHARED_LOOP (i, trace > DBL_MIN ? n * n : 0)
        arrays->covariance[i] +=
            COVARIANCE_RATE * (arrays->work[i] / trace - arrays->covariance[i]);
    MEET_LANES();
    if (task->steps % (2 + n / 16) == 0)
        principal_axes_sweep((int)n, arrays->covariance, arrays->axes, sweep_work(arrays));
    prepare_axes(arrays);
}

/* The random numbers that a move takes. */
static uint64_t draws_a_move(const UnitBox *box)
{
    return 3 + 2 * (uint64_t)box->dimension;
}

/* Adds to the `velocity` the two pulls, with random strengths along each axis. */
static void add_pulls(const Arrays *arrays, const UnitBox *box, RandomStream *stream,
                      const LaneReal *to_own_best, const LaneReal *to_leader, LaneReal *velocity)
{
    const int n = box->dimension;
    for (ptrdiff_t i = 0; i < n; i++) {
        const LaneReal cognitive = (LaneReal)(COGNITIVE * stream_uniform(stream, box));
        const LaneReal social =
            (LaneReal)(SOCIAL + SOCIAL_RANGE * (2 * stream_uniform(stream, box) - 1));
        if (rotates(box)) {
            const LaneReal *axis = axis_at(arrays, i);
            const LaneReal pull = cognitive * algebra_dot(n, axis, to_own_best) +
                                  social * algebra_dot(n, axis, to_leader);
            algebra_add(n, velocity, pull, axis);
        } else {
            velocity[i] += cognitive * to_own_best[i] + social * to_leader[i];
        }
    }
}

/* A bound stops a particle. */
static void take_move(const Arrays *arrays, const UnitBox *box, ptrdiff_t particle,
                      const LaneReal *move)
{
    LANE_VECTOR(double, from, arrays->to_leader);
    read_position(arrays, particle, from);
    LANE_LOOP (i, arrays->n) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double unbounded = from[i] + move[i], position = unit_confine(coordinate, unbounded);
        arrays->positions[place_of(arrays, particle, i)] = position;
        arrays->velocities[place_of(arrays, particle, i)] =
            position != unbounded && !unit_wraps(coordinate) ? 0 : move[i];
    }
}

static void move_particle(const Arrays *arrays, const UnitBox *box, RandomStream *stream,
                          ptrdiff_t particle, int elite)
{
    const LaneReal *guide = elite_at(arrays, stream_below(stream, box, elite));
    const LaneReal *from = elite_at(arrays, stream_below(stream, box, elite));
    const LaneReal *to = elite_at(arrays, stream_below(stream, box, elite));
    LANE_VECTOR(LaneReal, to_own_best, arrays->to_own_best);
    LANE_VECTOR(LaneReal, to_leader, arrays->to_leader);
    LANE_VECTOR(LaneReal, velocity, arrays->velocity);
    LANE_LOOP (i, arrays->n) {
        const Coordinate *coordinate = &box->coordinates[i];
        const ptrdiff_t own = place_of(arrays, particle, i);
        to_own_best[i] = unit_offset(coordinate, arrays->positions[own], arrays->bests[own]);
        to_leader[i] = unit_offset(coordinate, arrays->positions[own], arrays->centre[i]) +
                       GUIDE * from_centre(arrays, box, guide, i);
        velocity[i] = INERTIA * arrays->velocities[own] + DRIFT * arrays->drift[i] +
                      DIFFERENCE * between(box, from, to, i);
    }
    add_pulls(arrays, box, stream, to_own_best, to_leader, velocity);
    take_move(arrays, box, particle, velocity);
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    RotatedPso *pso = (RotatedPso *)task;
    const Arrays arrays = arrays_of(task, box);
    RandomStream stream = pso->stream;
    remember(&arrays);
    const bool is_lost = arrays.ranking[0].score.cost == INFINITY;
    if (IS_FIRST_LANE)
        task->ended = is_lost || is_over(pso, &arrays, box, rival);
    if (is_lost)
        return;
    int elite = task->count / 3;
    while (arrays.ranking[elite - 1].score.cost == INFINITY)
        elite--;
    find_centre(task, &arrays, box, elite);
    if (rotates(box))
        learn_covariance(task, &arrays, box);
    const uint64_t first = stream.drawn;
    SHARED_LOOP (particle, arrays.size) {
        stream_seek(&stream, box, first + (uint64_t)particle * draws_a_move(box));
        move_particle(&arrays, box, &stream, particle, elite);
    }
    stream_seek(&stream, box, first + (uint64_t)arrays.size * draws_a_move(box));
    if (IS_FIRST_LANE)
        pso->stream = stream;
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

DEFINE_TASK(ROTATED_PSO, bytes, start, give_point, take, advance, serialize, NULL, NULL, NULL);
