#include "methods/auto/lbfgs.h"

#include "base/number.h"
#include "methods/linear_algebra.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS_A_CHECK = 5, WHOLE_STEP = 3 /* among the LENGTHS */ };

static const double LEAST_SHARE_OF_PROMISE = 0.1;

static const double LENGTHS[] = {16, 5, 2, 1, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-4};

typedef struct Lbfgs {
    Task task;
    Score score, checked; /* now, and when progress was last checked */
    Score probe_score;    /* of this round's best probe */
    int probe;
    int rounds, failures; /* failures in a row */
    int64_t pairs;        /* learnt since the last reset */
    bool moved;           /* since the slope was last measured */
    bool stepping;        /* this step tries lengths, not probes */
    bool is_probing;      /* this round's gradient is from probes */
    double gain;          /* that a round is expected to bring */
} Lbfgs;

typedef struct Arrays {
    double *centre, *gradient, *width, *second_difference, *direction, *last_move;
    double *moves, *changes, *products, *weights; /* rings of the pairs that BFGS learns from */
    Score *evaluated;
    size_t bytes;
} Arrays;

/* With few variables this is as good as full BFGS, and with many the memory is linear in them. */
static int pairs_kept(const UnitBox *box)
{
    return (int)clamp(fmin(6 * box->dimension, 16384.0 / box->dimension), 10, 200);
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension, kept = (size_t)pairs_kept(box);
    ArrayPacker packer = {task, sizeof(Lbfgs)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.gradient = PACK_ARRAY(&packer, n, double);
    arrays.width = PACK_ARRAY(&packer, n, double);
    arrays.second_difference = PACK_ARRAY(&packer, n, double);
    arrays.direction = PACK_ARRAY(&packer, n, double);
    arrays.last_move = PACK_ARRAY(&packer, n, double);
    arrays.moves = PACK_ARRAY(&packer, kept * n, double);
    arrays.changes = PACK_ARRAY(&packer, kept * n, double);
    arrays.products = PACK_ARRAY(&packer, kept, double);
    arrays.weights = PACK_ARRAY(&packer, kept, double);
    arrays.evaluated = PACK_ARRAY(&packer, 2 * n + COUNT_OF(LENGTHS), Score);
    arrays.bytes = packer.bytes;
    return arrays;
}

/* The points of a step. The first step ends with the start itself. */
static int count_points(const Lbfgs *lbfgs, const UnitBox *box, bool is_first)
{
    return lbfgs->stepping ? COUNT_OF(LENGTHS) : lbfgs->is_probing * 2 * box->dimension + is_first;
}

Task *lbfgs_new(const UnitBox *box, const double *start, bool is_exact)
{
    Task *task = calloc(1, arrays_of(NULL, box).bytes);
    if (!task)
        return NULL;
    Lbfgs *lbfgs = (Lbfgs *)task;
    lbfgs->is_probing = !is_exact;
    *task =
        (Task){is_exact ? TASK_EXACT_LBFGS : TASK_LBFGS, .count = count_points(lbfgs, box, true)};
    const Arrays arrays = arrays_of(task, box);
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        arrays.centre[i] = start[i];
        arrays.width[i] = coordinate->levels
                              ? 1 / (double)coordinate->levels
                              : clamp(4 * unit_resolution(coordinate, start[i]), 1e-4, 0.25);
    }
    return task;
}

/* Even probes go down their coordinate and odd ones up. */
static double probe_position(const Arrays *arrays, const UnitBox *box, int probe)
{
    const int i = probe / 2;
    const double position = arrays->centre[i] + (probe % 2 ? arrays->width[i] : -arrays->width[i]);
    return unit_snap(&box->coordinates[i], unit_confine(&box->coordinates[i], position));
}

static double step_position(const Arrays *arrays, const UnitBox *box, int length, int i)
{
    return unit_confine(&box->coordinates[i],
                        arrays->centre[i] + LENGTHS[length] * arrays->direction[i]);
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Lbfgs *lbfgs = (Lbfgs *)task;
    const Arrays arrays = arrays_of(task, box);
    if (lbfgs->stepping) {
        for (int i = 0; i < box->dimension; i++)
            point[i] = step_position(&arrays, box, index, i);
        return score_to_beat(lbfgs->score);
    }
    memcpy(point, arrays.centre, (size_t)box->dimension * sizeof *point);
    if (lbfgs->is_probing && index < 2 * box->dimension)
        point[index / 2] = probe_position(&arrays, box, index);
    return INFINITY;
}

static void take_score(Task *task, const UnitBox *box, int index, Score score)
{
    arrays_of(task, box).evaluated[index] = score;
}

void lbfgs_request(Task *task, const UnitBox *box, double *point)
{
    memcpy(point, arrays_of(task, box).centre, (size_t)box->dimension * sizeof *point);
}

/* It waits in `direction`, which is free until the step ends. */
void lbfgs_take_gradient(Task *task, const UnitBox *box, const double *gradient)
{
    memcpy(arrays_of(task, box).direction, gradient, (size_t)box->dimension * sizeof *gradient);
}

void lbfgs_use_differences(Task *task, const UnitBox *box)
{
    Lbfgs *lbfgs = (Lbfgs *)task;
    task->kind = TASK_LBFGS;
    lbfgs->is_probing = true;
    task->count = count_points(lbfgs, box, task->steps == 0);
}

static int best_evaluated(const Arrays *arrays, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (score_better(arrays->evaluated[i], arrays->evaluated[best]))
            best = i;
    return best;
}

/* A probe with no finite cost is replaced by the centre. Also sets the second difference, which is
 * NaN if there is none. */
static double partial_derivative(const Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box,
                                 int i)
{
    const Coordinate *coordinate = &box->coordinates[i];
    double offset[2] = {0}, rise[2] = {0};
    for (int side = 0; side < 2; side++) {
        const int probe = 2 * i + side;
        if (coordinate->levels || arrays->evaluated[probe].cost == INFINITY)
            continue;
        offset[side] =
            unit_offset(coordinate, arrays->centre[i], probe_position(arrays, box, probe));
        rise[side] = arrays->evaluated[probe].cost - lbfgs->score.cost;
    }
    arrays->second_difference[i] = NAN;
    if (offset[0] < 0 && offset[1] > 0)
        arrays->second_difference[i] =
            fabs(rise[1] / offset[1] - rise[0] / offset[0]) * arrays->width[i];
    return offset[1] > offset[0] ? (rise[1] - rise[0]) / (offset[1] - offset[0]) : 0;
}

static void update_pairs(Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box)
{
    const int n = box->dimension;
    double *change = arrays->direction;
    for (int i = 0; i < n; i++) {
        double gradient = lbfgs->is_probing ? partial_derivative(lbfgs, arrays, box, i) : change[i];
        if (!isfinite(gradient) ||
            unit_blocks_descent(&box->coordinates[i], arrays->centre[i], gradient))
            gradient = 0;
        change[i] = gradient == 0 ? 0 : gradient - arrays->gradient[i];
        arrays->gradient[i] = gradient;
    }
    const double product = algebra_dot(n, change, arrays->last_move);
    if (!lbfgs->moved || !(product > 0))
        return;
    const ptrdiff_t slot = lbfgs->pairs++ % pairs_kept(box);
    memcpy(arrays->moves + slot * n, arrays->last_move, (size_t)n * sizeof(double));
    memcpy(arrays->changes + slot * n, change, (size_t)n * sizeof(double));
    arrays->products[slot] = product;
}

/* The inverse curvature to assume where the pairs say nothing. */
static double initial_inverse_hessian(const Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box)
{
    const int n = box->dimension;
    if (lbfgs->pairs) {
        const ptrdiff_t slot = (lbfgs->pairs - 1) % pairs_kept(box);
        const double *move = arrays->moves + slot * n;
        return algebra_dot(n, move, move) / arrays->products[slot];
    }
    double curvature = 0;
    for (int i = 0; i < n; i++) {
        curvature = fmax(curvature, fabs(arrays->gradient[i]));
        curvature =
            fmax(curvature, arrays->second_difference[i] / (arrays->width[i] * arrays->width[i]));
    }
    return curvature > 0 ? 1 / curvature : 0;
}

/* False if there is no direction to try. */
static bool choose_direction(const Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box)
{
    const int n = box->dimension, kept = pairs_kept(box);
    const int64_t oldest = larger(lbfgs->pairs - kept, 0);
    double *direction = arrays->direction;
    for (int i = 0; i < n; i++)
        direction[i] = -arrays->gradient[i];
    for (int64_t pair = lbfgs->pairs - 1; pair >= oldest; pair--) {
        const ptrdiff_t slot = pair % kept;
        arrays->weights[slot] =
            algebra_dot(n, arrays->moves + slot * n, direction) / arrays->products[slot];
        algebra_add(n, direction, -arrays->weights[slot], arrays->changes + slot * n);
    }
    const double guess = initial_inverse_hessian(lbfgs, arrays, box);
    for (int i = 0; i < n; i++)
        direction[i] *= guess;
    for (int64_t pair = oldest; pair < lbfgs->pairs; pair++) {
        const ptrdiff_t slot = pair % kept;
        const double back =
            algebra_dot(n, arrays->changes + slot * n, direction) / arrays->products[slot];
        algebra_add(n, direction, arrays->weights[slot] - back, arrays->moves + slot * n);
    }
    bool any = false;
    for (int i = 0; i < n; i++) {
        if (arrays->gradient[i] == 0 || !isfinite(direction[i]))
            direction[i] = 0;
        any |= direction[i] != 0;
    }
    return any;
}

/* Each width is set so that its second difference is far below the gain, which keeps kinks out of
 * the slope, but above the rounding of the cost. So it suits any unit and precision. */
static void adapt_widths(const Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box)
{
    const double wanted = fmax(1e-6 * lbfgs->gain, 100 * box->noise * fabs(lbfgs->score.cost));
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        if (coordinate->levels)
            continue;
        double factor = lbfgs->failures ? 0.03 : 1;
        if (!isnan(arrays->second_difference[i]))
            factor = clamp(sqrt(wanted / arrays->second_difference[i]), 0.03, 4);
        const double least = 4 * unit_resolution(coordinate, arrays->centre[i]);
        arrays->width[i] = fmin(fmax(factor * arrays->width[i], least), 0.25);
    }
}

/* Whether the round that has just ended, on an exact gradient, was held back by a constraint: it
 * gained little of what the slope promised for its move, or its whole step was infeasible. */
static bool meets_constraint(const Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box,
                             double gain)
{
    const double promised = -algebra_dot(box->dimension, arrays->gradient, arrays->last_move);
    return box->is_constrained &&
           (gain == 0 || gain < LEAST_SHARE_OF_PROMISE * promised ||
            arrays->evaluated[WHOLE_STEP].violation > 0 || lbfgs->score.violation > 0);
}

/* Moves to the best point of the round: a probe, or one of the `lengths` steps that were tried. */
static void move(Lbfgs *lbfgs, const Arrays *arrays, const UnitBox *box, int lengths)
{
    const int length = best_evaluated(arrays, lengths), probe = lbfgs->probe;
    const bool stepped = lengths && !score_better(lbfgs->probe_score, arrays->evaluated[length]);
    const Score score = stepped ? arrays->evaluated[length] : lbfgs->probe_score;
    const double gain = score_better(score, lbfgs->score) ? score_gap(lbfgs->score, score) : 0;
    lbfgs->moved = gain > 0 && (stepped || !box->coordinates[probe / 2].levels);
    if (gain > 0) {
        for (int i = 0; i < box->dimension; i++) {
            const double position = stepped          ? step_position(arrays, box, length, i)
                                    : i == probe / 2 ? probe_position(arrays, box, probe)
                                                     : arrays->centre[i];
            arrays->last_move[i] = unit_offset(&box->coordinates[i], arrays->centre[i], position);
            arrays->centre[i] = position;
        }
        lbfgs->score = score;
    }
    const bool failed = gain <= box->noise * score_size(lbfgs->score);
    lbfgs->failures = failed ? lbfgs->failures + lbfgs->is_probing : 0;
    lbfgs->gain = failed ? 1e-3 * lbfgs->gain : gain;
    if (lbfgs->is_probing)
        adapt_widths(lbfgs, arrays, box);
    if (!lbfgs->is_probing && meets_constraint(lbfgs, arrays, box, gain)) {
        lbfgs->task.kind = TASK_LBFGS;
        lbfgs->pairs = 0;
        lbfgs->moved = false;
    }
    lbfgs->is_probing = failed || lbfgs->task.kind == TASK_LBFGS;
    if (lbfgs->failures == 2)
        lbfgs->pairs = 0;
}

static void end_round(Lbfgs *lbfgs, Score incumbent)
{
    lbfgs->task.ended = lbfgs->failures == 3;
    if (++lbfgs->rounds % ROUNDS_A_CHECK == 0) {
        const double gain = score_gap(lbfgs->checked, lbfgs->score);
        lbfgs->task.ended |= task_is_hopeless(gain, lbfgs->score, incumbent);
        lbfgs->checked = lbfgs->score;
    }
}

static void advance(Task *task, const UnitBox *box, Score incumbent)
{
    Lbfgs *lbfgs = (Lbfgs *)task;
    const Arrays arrays = arrays_of(task, box);
    const int probes = lbfgs->is_probing * 2 * box->dimension;
    if (task->steps == 0)
        lbfgs->score = lbfgs->checked = arrays.evaluated[probes];
    if (lbfgs->score.cost == INFINITY) {
        task->ended = true;
        return;
    }
    if (task->steps == 0 && !probes) {
        task->count = 0;
        return;
    }
    if (!lbfgs->stepping) {
        lbfgs->probe = best_evaluated(&arrays, probes);
        lbfgs->probe_score = probes ? arrays.evaluated[lbfgs->probe] : NO_SCORE;
        update_pairs(lbfgs, &arrays, box);
        if (choose_direction(lbfgs, &arrays, box)) {
            lbfgs->stepping = true;
            task->count = COUNT_OF(LENGTHS);
            return;
        }
    }
    move(lbfgs, &arrays, box, lbfgs->stepping ? task->count : 0);
    end_round(lbfgs, incumbent);
    lbfgs->stepping = false;
    task->count = count_points(lbfgs, box, false);
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    Lbfgs *lbfgs = (Lbfgs *)task;
    const Arrays arrays = arrays_of(task, box);
    const int n = box->dimension;
    codec_scores(codec, &lbfgs->score, 1);
    codec_scores(codec, &lbfgs->checked, 1);
    codec_scores(codec, &lbfgs->probe_score, 1);
    codec_int(codec, &lbfgs->probe, 2 * n - 1);
    codec_int(codec, &lbfgs->rounds, INT32_MAX / 2);
    codec_int(codec, &lbfgs->failures, 2);
    codec_count(codec, &lbfgs->pairs, MOST_COUNTED);
    codec_flag(codec, &lbfgs->moved);
    codec_flag(codec, &lbfgs->stepping);
    codec_doubles(codec, &lbfgs->gain, 1);
    if (task->kind == TASK_EXACT_LBFGS)
        codec_flag(codec, &lbfgs->is_probing);
    codec_require(codec, task->count == count_points(lbfgs, box, task->steps == 0));
    codec_positions(codec, arrays.centre, (size_t)n);
    double *const vectors[] = {arrays.gradient, arrays.width, arrays.second_difference,
                               arrays.direction, arrays.last_move};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        codec_doubles(codec, vectors[i], (size_t)n);
    const size_t pairs = (size_t)smaller(lbfgs->pairs, pairs_kept(box));
    codec_doubles(codec, arrays.moves, pairs * n);
    codec_doubles(codec, arrays.changes, pairs * n);
    codec_doubles(codec, arrays.products, pairs);
    codec_scores(codec, arrays.evaluated, codec->is_damaged ? 0 : (size_t)task->given);
}

const TaskFunctions LBFGS = {give_point, take_score, advance, serialize, NULL};
