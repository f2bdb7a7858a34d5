#include "tasks/polish/levenberg_marquardt.h"

#include "base/number.h"
#include "tasks/finite_differences.h"
#include "tasks/polish/damped_step.h"

#include <string.h>

static const double DAMPINGS[] = {1e-4, 0.02, 0.2, 1, 8, 200};
enum { TRIALS = COUNT_OF(DAMPINGS), ROUNDS_AN_EXTRAPOLATION = 2, ROUNDS_A_CHECK = 12 };

typedef struct LevenbergMarquardt {
    Task task;
    Score score, checked; /* now, and when progress was last checked */
    Score anchored;       /* at the anchor, to which an extrapolation that fails returns */
    Score evaluated[TRIALS];
    double damping;
    int rounds, failures; /* failures in a row */
    bool central;         /* once forward differences have done what they can */
} LevenbergMarquardt;

typedef struct Arrays {
    double *centre, *anchor, *trials, *sums, *factor;
    size_t bytes;
} Arrays;

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension;
    ArrayPacker packer = {task, sizeof(LevenbergMarquardt)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.anchor = PACK_ARRAY(&packer, n, double);
    arrays.trials = PACK_ARRAY(&packer, TRIALS * n, double);
    arrays.sums = PACK_ARRAY(&packer, normal_equations_length(box->dimension), double);
    arrays.factor = PACK_ARRAY(&packer, n * n, double);
    arrays.bytes = packer.bytes;
    return arrays;
}

static size_t bytes(const UnitBox *box, int size)
{
    (void)size;
    return arrays_of(NULL, box).bytes;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    LevenbergMarquardt *lm = (LevenbergMarquardt *)task;
    task->is_repaired = true;
    lm->score = lm->checked = lm->anchored = NO_SCORE;
    lm->damping = 0.01;
    memcpy(arrays_of(task, box).centre, setup->start, (size_t)box->dimension * sizeof(double));
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const size_t n = (size_t)box->dimension;
    memcpy(point, arrays_of(task, box).trials + (size_t)index * n, n * sizeof *point);
    return score_to_beat(((LevenbergMarquardt *)task)->score);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    (void)box;
    ((LevenbergMarquardt *)task)->evaluated[index] = evaluation.score;
}

static void request(Task *task, const UnitBox *box, double *differences)
{
    const Arrays arrays = arrays_of(task, box);
    differences_around(box, arrays.centre, task->steps ? arrays.sums : NULL,
                       ((LevenbergMarquardt *)task)->central, differences);
}

static double *normal_equations(Task *task, const UnitBox *box)
{
    return arrays_of(task, box).sums;
}

/* Moves to the best trial. False if the same sums should be tried with more damping. */
static bool take_best(LevenbergMarquardt *lm, const Arrays *arrays, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension;
    const int best = best_score_index(lm->evaluated, TRIALS);
    if (score_better(lm->evaluated[best], lm->score)) {
        lm->score = lm->evaluated[best];
        memcpy(arrays->centre, arrays->trials + (size_t)best * n, n * sizeof(double));
        lm->damping = clamp(lm->damping * DAMPINGS[best], 1e-14, 1e6);
    } else if (++lm->failures < 3) {
        lm->damping *= 1e5;
        return false;
    }
    lm->failures = 0;
    return true;
}

/* In a narrow curved valley only short steps go downhill. So the centre moves on by twice its
 * latest progress, even uphill, and has a few rounds to beat the anchor that it left. */
static void extrapolate(LevenbergMarquardt *lm, const Arrays *arrays, const UnitBox *box)
{
    if (!score_better(lm->score, lm->anchored)) {
        memcpy(arrays->centre, arrays->anchor, (size_t)box->dimension * sizeof(double));
        lm->score = lm->anchored;
        return;
    }
    const bool slow = score_gap(lm->anchored, lm->score) < score_size(lm->score);
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double offset = unit_offset(coordinate, arrays->anchor[i], arrays->centre[i]);
        arrays->anchor[i] = arrays->centre[i];
        if (slow)
            arrays->centre[i] = unit_confine(coordinate, arrays->centre[i] + 2 * offset);
    }
    lm->anchored = lm->score;
    if (slow)
        lm->score = NO_SCORE;
}

static void end_round(LevenbergMarquardt *lm, const Arrays *arrays, const UnitBox *box,
                      Score before, Score rival)
{
    const bool lost = score_better(lm->anchored, lm->score);
    const bool still = lm->score.cost == INFINITY ||
                       score_gap(before, lm->score) <= 4 * box->noise * score_size(lm->score);
    if (still && !lost) {
        lm->task.ended = lm->central || lm->score.cost == INFINITY;
        lm->central = true;
        lm->damping = 1e-6;
    }
    if (++lm->rounds % ROUNDS_AN_EXTRAPOLATION == 0 && (lost || !still))
        extrapolate(lm, arrays, box);
    if (lm->rounds % ROUNDS_A_CHECK == 0) {
        lm->task.ended |=
            task_is_hopeless(score_gap(lm->checked, lm->anchored), lm->anchored, rival);
        lm->checked = lm->anchored;
    }
}

/* Whether a constraint keeps it from its full step. It would then only creep up to the boundary,
 * and not along it. */
static bool is_blocked(const LevenbergMarquardt *lm)
{
    const Score full = lm->evaluated[0];
    return lm->score.violation == 0 && full.violation > 0 && full.cost < lm->score.cost;
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    LevenbergMarquardt *lm = (LevenbergMarquardt *)task;
    const Arrays arrays = arrays_of(task, box);
    const Score before = lm->score;
    if (task->count && take_best(lm, &arrays, box)) {
        const bool must_end = is_blocked(lm);
        end_round(lm, &arrays, box, before, rival);
        task->ended |= must_end;
        task->count = 0;
        return;
    }
    for (ptrdiff_t i = 0; i < TRIALS; i++)
        damped_step(box, arrays.centre, arrays.sums, lm->damping * DAMPINGS[i], arrays.factor,
                    arrays.trials + i * box->dimension);
    /* A centre whose score is not known yet stands in for the most damped trial. */
    if (lm->score.cost == INFINITY)
        memcpy(arrays.trials + (ptrdiff_t)(TRIALS - 1) * box->dimension, arrays.centre,
               (size_t)box->dimension * sizeof(double));
    task->count = TRIALS;
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    LevenbergMarquardt *lm = (LevenbergMarquardt *)task;
    const Arrays arrays = arrays_of(task, box);
    const size_t n = (size_t)box->dimension;
    codec_require(codec, task->count == 0 || task->count == TRIALS);
    codec_scores(codec, &lm->score, 1);
    codec_scores(codec, &lm->checked, 1);
    codec_scores(codec, &lm->anchored, 1);
    codec_scores(codec, lm->evaluated, TRIALS);
    codec_doubles(codec, &lm->damping, 1);
    codec_int(codec, &lm->rounds, INT32_MAX / 2);
    codec_int(codec, &lm->failures, 2);
    codec_flag(codec, &lm->central);
    codec_positions(codec, arrays.centre, n);
    codec_positions(codec, arrays.anchor, n);
    codec_positions(codec, arrays.trials, TRIALS * n);
    codec_doubles(codec, arrays.sums, normal_equations_length(box->dimension));
}

const TaskFunctions LEVENBERG_MARQUARDT = {
    bytes, start, give_point, take, advance, serialize, request, .derivative = normal_equations};
