#include "tasks/polish/serial_marquardt.h"

#include "tasks/finite_differences.h"
#include "tasks/polish/damped_step.h"

#include <string.h>

enum { MOST_FAILURES = 10, MOVES_A_CHECK = 16 };

static const double FIRST_DAMPING = 0.01, LEAST_DAMPING = 1e-15;

/* A gain is lost in rounding below the first of these shares of the cost, in units of its noise. A
 * trial that fails to bring the second is not worth repeating. */
static const double LEAST_GAIN = 4, LEAST_MISSED_GAIN = 64;

typedef struct SerialMarquardt {
    Task task;
    Score score, tried, checked; /* of the centre; of the trial; when progress was last checked */
    double damping, promised;    /* the gain that the normal equations foresee for the trial */
    int moves, failures;         /* failures in a row */
} SerialMarquardt;

typedef struct Arrays {
    double *centre, *trial, *sums, *factor;
    size_t bytes;
} Arrays;

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension;
    ArrayPacker packer = {task, sizeof(SerialMarquardt)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.trial = PACK_ARRAY(&packer, n, double);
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
    SerialMarquardt *lm = (SerialMarquardt *)task;
    task->count = 1;
    lm->score = lm->checked = NO_SCORE;
    lm->damping = setup->is_near ? FIRST_DAMPING * FIRST_DAMPING : FIRST_DAMPING;
    memcpy(arrays_of(task, box).trial, setup->start, (size_t)box->dimension * sizeof(double));
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    (void)index;
    memcpy(point, arrays_of(task, box).trial, (size_t)box->dimension * sizeof *point);
    return score_to_beat(((SerialMarquardt *)task)->score);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    (void)box, (void)index;
    ((SerialMarquardt *)task)->tried = evaluation.score;
}

static void request(Task *task, const UnitBox *box, double *differences)
{
    const Arrays arrays = arrays_of(task, box);
    if (((SerialMarquardt *)task)->moves > 1)
        differences_around(box, arrays.centre, arrays.sums, true, differences);
    else
        differences_around(box, arrays.centre, NULL, true, differences);
}

static double *normal_equations(Task *task, const UnitBox *box)
{
    return arrays_of(task, box).sums;
}

static double promised_gain(const Arrays *arrays, const UnitBox *box)
{
    const ptrdiff_t n = box->dimension;
    double *step = arrays->factor, gain = 0;
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++) {
        step[i] = unit_offset(&box->coordinates[i], arrays->centre[i], arrays->trial[i]);
        double slope = arrays->sums[n * n + i] + step[i] * arrays->sums[i * n + i] / 2;
        for (ptrdiff_t j = 0; j < i; j++)
            slope += step[j] * arrays->sums[i * n + j];
        gain -= 2 * step[i] * slope;
    }
    return gain;
}

static void note_failure(SerialMarquardt *lm)
{
    lm->damping = fmax(lm->damping, 1e-7) * (double)(2 << ++lm->failures);
    lm->task.ended = lm->failures == MOST_FAILURES;
}

/* A step that a bound has cut may promise a loss, and then needs more damping. One that promises
 * nothing may have had too much. */
static void plan_trial(SerialMarquardt *lm, const Arrays *arrays, const UnitBox *box)
{
    const double least = LEAST_GAIN * box->noise * lm->score.cost;
    damped_step(box, arrays->centre, arrays->sums, lm->damping, arrays->factor, arrays->trial);
    lm->promised = promised_gain(arrays, box);
    lm->task.given = 1;
    if (lm->promised > least)
        lm->task.count = 1;
    else if (lm->promised < -least)
        note_failure(lm);
    else if (lm->failures || lm->damping < box->noise)
        lm->task.ended = true;
    else
        lm->damping = box->noise / 2;
}

static void move_centre(SerialMarquardt *lm, const Arrays *arrays, const UnitBox *box, Score rival)
{
    if (lm->moves++) {
        const double fit = 2 * (lm->score.cost - lm->tried.cost) / lm->promised - 1;
        lm->damping = fmax(lm->damping * clamp(1 - fit * fit * fit, 0.1, 2), LEAST_DAMPING);
    }
    memcpy(arrays->centre, arrays->trial, (size_t)box->dimension * sizeof(double));
    lm->score = lm->tried;
    lm->task.given = lm->failures = 0;
    if (lm->moves % MOVES_A_CHECK == 0) {
        lm->task.ended = task_is_hopeless(score_gap(lm->checked, lm->score), lm->score, rival);
        lm->checked = lm->score;
    }
}

/* Inlined, it leaves a small task in a GPU's registers. */
STARLING_INLINE void advance(Task *task, const UnitBox *box, Score rival)
{
    SerialMarquardt *lm = (SerialMarquardt *)task;
    const Arrays arrays = arrays_of(task, box);
    if (!task->count) {
        while (!task->count && !task->ended)
            plan_trial(lm, &arrays, box);
        return;
    }
    task->count = 0;
    if (score_better(lm->tried, lm->score)) {
        move_centre(lm, &arrays, box, rival);
        return;
    }
    note_failure(lm);
    task->ended |= !(lm->promised > LEAST_MISSED_GAIN * box->noise * lm->score.cost);
}

DEFINE_TASK(SERIAL_MARQUARDT, bytes, start, give_point, take, advance, NULL, request,
            normal_equations, NULL);
