#include "methods/auto/lbfgs.h"

#include "base/number.h"
#include "methods/auto/algebra.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS_A_CHECK = 5 };

static const double LENGTHS[] = {16, 5, 2, 1, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-4};

typedef struct Descent {
    Task task;
    Score score, checked; /* now, and when progress was last checked */
    Score probe_score;    /* of this round's best probe */
    int probe;
    int rounds, failures; /* failures in a row */
    int64_t pairs;        /* learnt since the last reset */
    bool moved;           /* since the slope was last measured */
    bool stepping;        /* this step tries lengths, not probes */
    double gain;          /* that a round is expected to bring */
} Descent;

typedef struct Arrays {
    double *centre, *slope, *width, *bend, *direction, *last_move;
    double *moves, *changes, *products, *weights; /* rings of the pairs that BFGS learns from */
    Score *told;
    size_t bytes;
} Arrays;

/* With few variables this is as good as full BFGS, and with many the memory is linear in them. */
static int pairs_kept(const Space *space)
{
    return (int)clamp(fmin(6 * space->dimension, 16384.0 / space->dimension), 10, 200);
}

static Arrays arrays_of(Task *task, const Space *space)
{
    const size_t n = (size_t)space->dimension, kept = (size_t)pairs_kept(space);
    Carver carver = {task, sizeof(Descent)};
    Arrays arrays;
    arrays.centre = CARVE(&carver, n, double);
    arrays.slope = CARVE(&carver, n, double);
    arrays.width = CARVE(&carver, n, double);
    arrays.bend = CARVE(&carver, n, double);
    arrays.direction = CARVE(&carver, n, double);
    arrays.last_move = CARVE(&carver, n, double);
    arrays.moves = CARVE(&carver, kept * n, double);
    arrays.changes = CARVE(&carver, kept * n, double);
    arrays.products = CARVE(&carver, kept, double);
    arrays.weights = CARVE(&carver, kept, double);
    arrays.told = CARVE(&carver, 2 * n + COUNT_OF(LENGTHS), Score);
    arrays.bytes = carver.bytes;
    return arrays;
}

Task *descent_new(const Space *space, const double *start)
{
    const size_t bytes = arrays_of(NULL, space).bytes;
    Task *task = calloc(1, bytes);
    if (!task)
        return NULL;
    /* The first step ends with the start itself. */
    *task = (Task){.kind = TASK_DESCENT, .count = 2 * space->dimension + 1};
    const Arrays arrays = arrays_of(task, space);
    for (int i = 0; i < space->dimension; i++) {
        const Coordinate *coordinate = &space->coordinates[i];
        arrays.centre[i] = start[i];
        arrays.width[i] = coordinate->levels
                              ? 1 / (double)coordinate->levels
                              : clamp(4 * space_grain(coordinate, start[i]), 1e-4, 0.25);
    }
    return task;
}

/* Even probes go down their coordinate and odd ones up. */
static double probe_position(const Arrays *arrays, const Space *space, int probe)
{
    const int i = probe / 2;
    const double position = arrays->centre[i] + (probe % 2 ? arrays->width[i] : -arrays->width[i]);
    return space_snap(&space->coordinates[i], space_confine(&space->coordinates[i], position));
}

static double step_position(const Arrays *arrays, const Space *space, int length, int i)
{
    return space_confine(&space->coordinates[i],
                         arrays->centre[i] + LENGTHS[length] * arrays->direction[i]);
}

double descent_point(Task *task, const Space *space, int index, double *point)
{
    const Descent *descent = (Descent *)task;
    const Arrays arrays = arrays_of(task, space);
    if (descent->stepping) {
        for (int i = 0; i < space->dimension; i++)
            point[i] = step_position(&arrays, space, index, i);
        return score_to_beat(descent->score);
    }
    memcpy(point, arrays.centre, (size_t)space->dimension * sizeof *point);
    if (index < 2 * space->dimension)
        point[index / 2] = probe_position(&arrays, space, index);
    return INFINITY;
}

void descent_take(Task *task, const Space *space, int index, Score score)
{
    arrays_of(task, space).told[index] = score;
}

static int best_told(const Arrays *arrays, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (score_better(arrays->told[i], arrays->told[best]))
            best = i;
    return best;
}

/* A probe with no finite cost is replaced by the centre. `bend` gets the second difference, or NaN
 * if there is none. */
static double measure_slope(const Descent *descent, const Arrays *arrays, const Space *space, int i)
{
    const Coordinate *coordinate = &space->coordinates[i];
    double way[2] = {0}, rise[2] = {0};
    for (int side = 0; side < 2; side++) {
        const int probe = 2 * i + side;
        if (coordinate->levels || arrays->told[probe].cost == INFINITY)
            continue;
        way[side] = space_way(coordinate, arrays->centre[i], probe_position(arrays, space, probe));
        rise[side] = arrays->told[probe].cost - descent->score.cost;
    }
    arrays->bend[i] = NAN;
    if (way[0] < 0 && way[1] > 0)
        arrays->bend[i] = fabs(rise[1] / way[1] - rise[0] / way[0]) * arrays->width[i];
    const double slope = way[1] > way[0] ? (rise[1] - rise[0]) / (way[1] - way[0]) : 0;
    return isfinite(slope) && !space_blocked(coordinate, arrays->centre[i], slope) ? slope : 0;
}

static void learn(Descent *descent, const Arrays *arrays, const Space *space)
{
    const int n = space->dimension;
    double *change = arrays->direction;
    for (int i = 0; i < n; i++) {
        const double slope = measure_slope(descent, arrays, space, i);
        change[i] = slope == 0 ? 0 : slope - arrays->slope[i];
        arrays->slope[i] = slope;
    }
    const double product = algebra_dot(n, change, arrays->last_move);
    if (!descent->moved || !(product > 0))
        return;
    const ptrdiff_t slot = descent->pairs++ % pairs_kept(space);
    memcpy(arrays->moves + slot * n, arrays->last_move, (size_t)n * sizeof(double));
    memcpy(arrays->changes + slot * n, change, (size_t)n * sizeof(double));
    arrays->products[slot] = product;
}

/* The inverse curvature to assume where the pairs say nothing. */
static double first_guess(const Descent *descent, const Arrays *arrays, const Space *space)
{
    const int n = space->dimension;
    if (descent->pairs) {
        const ptrdiff_t slot = (descent->pairs - 1) % pairs_kept(space);
        const double *move = arrays->moves + slot * n;
        return algebra_dot(n, move, move) / arrays->products[slot];
    }
    double curvature = 0;
    for (int i = 0; i < n; i++) {
        curvature = fmax(curvature, fabs(arrays->slope[i]));
        curvature = fmax(curvature, arrays->bend[i] / (arrays->width[i] * arrays->width[i]));
    }
    return curvature > 0 ? 1 / curvature : 0;
}

/* False if there is no direction to try. */
static bool choose_direction(const Descent *descent, const Arrays *arrays, const Space *space)
{
    const int n = space->dimension, kept = pairs_kept(space);
    const int64_t oldest = larger(descent->pairs - kept, 0);
    double *direction = arrays->direction;
    for (int i = 0; i < n; i++)
        direction[i] = -arrays->slope[i];
    for (int64_t pair = descent->pairs - 1; pair >= oldest; pair--) {
        const ptrdiff_t slot = pair % kept;
        arrays->weights[slot] =
            algebra_dot(n, arrays->moves + slot * n, direction) / arrays->products[slot];
        algebra_add(n, direction, -arrays->weights[slot], arrays->changes + slot * n);
    }
    const double guess = first_guess(descent, arrays, space);
    for (int i = 0; i < n; i++)
        direction[i] *= guess;
    for (int64_t pair = oldest; pair < descent->pairs; pair++) {
        const ptrdiff_t slot = pair % kept;
        const double back =
            algebra_dot(n, arrays->changes + slot * n, direction) / arrays->products[slot];
        algebra_add(n, direction, arrays->weights[slot] - back, arrays->moves + slot * n);
    }
    bool any = false;
    for (int i = 0; i < n; i++) {
        if (arrays->slope[i] == 0 || !isfinite(direction[i]))
            direction[i] = 0;
        any |= direction[i] != 0;
    }
    return any;
}

/* Each width is set so that its second difference is far below the gain, which keeps kinks out of
 * the slope, but above the rounding of the cost. So it suits any unit and precision. */
static void fit_widths(const Descent *descent, const Arrays *arrays, const Space *space)
{
    const double wanted =
        fmax(1e-6 * descent->gain, 100 * space->noise * fabs(descent->score.cost));
    for (int i = 0; i < space->dimension; i++) {
        const Coordinate *coordinate = &space->coordinates[i];
        if (coordinate->levels)
            continue;
        double factor = descent->failures ? 0.03 : 1;
        if (!isnan(arrays->bend[i]))
            factor = clamp(sqrt(wanted / arrays->bend[i]), 0.03, 4);
        const double least = 4 * space_grain(coordinate, arrays->centre[i]);
        arrays->width[i] = fmin(fmax(factor * arrays->width[i], least), 0.25);
    }
}

/* Moves to the best point of the round. `lengths` were tried. */
static void move(Descent *descent, const Arrays *arrays, const Space *space, int lengths)
{
    const int length = best_told(arrays, lengths), probe = descent->probe;
    const bool stepped = lengths && !score_better(descent->probe_score, arrays->told[length]);
    const Score score = stepped ? arrays->told[length] : descent->probe_score;
    const double gain = score_better(score, descent->score) ? score_gap(descent->score, score) : 0;
    descent->moved = gain > 0 && (stepped || !space->coordinates[probe / 2].levels);
    if (gain > 0) {
        for (int i = 0; i < space->dimension; i++) {
            const double position = stepped          ? step_position(arrays, space, length, i)
                                    : i == probe / 2 ? probe_position(arrays, space, probe)
                                                     : arrays->centre[i];
            arrays->last_move[i] = space_way(&space->coordinates[i], arrays->centre[i], position);
            arrays->centre[i] = position;
        }
        descent->score = score;
    }
    const bool failed = gain <= space->noise * score_size(descent->score);
    descent->failures = failed ? descent->failures + 1 : 0;
    descent->gain = failed ? 1e-3 * descent->gain : gain;
    if (descent->failures == 2)
        descent->pairs = 0;
}

static void end_round(Descent *descent, const Arrays *arrays, const Space *space, Score record)
{
    fit_widths(descent, arrays, space);
    descent->task.ended = descent->failures == 3;
    if (++descent->rounds % ROUNDS_A_CHECK == 0) {
        const double gain = score_gap(descent->checked, descent->score);
        descent->task.ended |= task_hopeless(gain, descent->score, record);
        descent->checked = descent->score;
    }
}

void descent_advance(Task *task, const Space *space, Score record)
{
    Descent *descent = (Descent *)task;
    const Arrays arrays = arrays_of(task, space);
    const int probes = 2 * space->dimension;
    if (task->steps == 0)
        descent->score = descent->checked = arrays.told[probes];
    if (descent->score.cost == INFINITY) {
        task->ended = true;
        return;
    }
    if (!descent->stepping) {
        descent->probe = best_told(&arrays, probes);
        descent->probe_score = arrays.told[descent->probe];
        learn(descent, &arrays, space);
        if (choose_direction(descent, &arrays, space)) {
            descent->stepping = true;
            task->count = COUNT_OF(LENGTHS);
            return;
        }
    }
    move(descent, &arrays, space, descent->stepping ? task->count : 0);
    end_round(descent, &arrays, space, record);
    descent->stepping = false;
    task->count = probes;
}

void descent_serialize(Task *task, const Space *space, Codec *codec)
{
    Descent *descent = (Descent *)task;
    const Arrays arrays = arrays_of(task, space);
    const int n = space->dimension;
    codec_scores(codec, &descent->score, 1);
    codec_scores(codec, &descent->checked, 1);
    codec_scores(codec, &descent->probe_score, 1);
    codec_int(codec, &descent->probe, 2 * n - 1);
    codec_int(codec, &descent->rounds, INT32_MAX / 2);
    codec_int(codec, &descent->failures, 2);
    codec_count(codec, &descent->pairs, MOST_COUNTED);
    codec_flag(codec, &descent->moved);
    codec_flag(codec, &descent->stepping);
    codec_doubles(codec, &descent->gain, 1);
    codec_require(codec, task->count ==
                             (descent->stepping ? COUNT_OF(LENGTHS) : 2 * n + (task->steps == 0)));
    codec_units(codec, arrays.centre, (size_t)n);
    double *const vectors[] = {arrays.slope, arrays.width, arrays.bend, arrays.direction,
                               arrays.last_move};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        codec_doubles(codec, vectors[i], (size_t)n);
    const size_t pairs = (size_t)smaller(descent->pairs, pairs_kept(space));
    codec_doubles(codec, arrays.moves, pairs * n);
    codec_doubles(codec, arrays.changes, pairs * n);
    codec_doubles(codec, arrays.products, pairs);
    codec_scores(codec, arrays.told, codec->is_damaged ? 0 : (size_t)task->given);
}
