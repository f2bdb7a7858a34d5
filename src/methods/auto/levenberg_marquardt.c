#include "methods/auto/levenberg_marquardt.h"

#include "base/number.h"
#include "methods/auto/algebra.h"

#include <stdlib.h>
#include <string.h>

static const double DAMPINGS[] = {1e-4, 0.02, 0.2, 1, 8, 200};
enum { TRIALS = COUNT_OF(DAMPINGS), ROUNDS_A_LEAP = 2, ROUNDS_A_CHECK = 12 };

typedef struct Fit {
    Task task;
    Score score, checked; /* now, and when progress was last checked */
    Score anchored;       /* at the anchor, to which a leap that fails returns */
    Score told[TRIALS];
    double damping;
    int rounds, failures; /* failures in a row */
    bool central;         /* once forward differences have done what they can */
} Fit;

typedef struct Arrays {
    double *centre, *anchor, *trials, *sums, *factor;
    size_t bytes;
} Arrays;

static Arrays arrays_of(Task *task, const Space *space)
{
    const size_t n = (size_t)space->dimension;
    Carver carver = {task, sizeof(Fit)};
    Arrays arrays;
    arrays.centre = CARVE(&carver, n, double);
    arrays.anchor = CARVE(&carver, n, double);
    arrays.trials = CARVE(&carver, TRIALS * n, double);
    arrays.sums = CARVE(&carver, fit_sums_length(space->dimension), double);
    arrays.factor = CARVE(&carver, n * n, double);
    arrays.bytes = carver.bytes;
    return arrays;
}

static double magnitude(const Space *space, const double *point, ptrdiff_t i)
{
    return fmin(fabs(point[i] - space->coordinates[i].origin), 1);
}

/* A width is a share of the variable's magnitude. Near zero that would be lost in the rounding of
 * the residuals, so it is at least that share of the move that changes them by `reach`. */
void fit_jacobian(const Space *space, const double *point, const double *sums, bool central,
                  double *jacobian)
{
    const ptrdiff_t n = space->dimension;
    const double share = central ? ldexp(0.25, ilogb(space->noise) / 3) : sqrt(space->noise);
    double reach = sums ? sqrt(sums[n * n + n]) : 0;
    for (ptrdiff_t i = 0; sums && i < n; i++)
        reach = fmax(reach, 0.01 * magnitude(space, point, i) * sqrt(sums[i * n + i]));
    for (ptrdiff_t i = 0; i < n; i++) {
        const Coordinate *coordinate = &space->coordinates[i];
        const double least = sums ? fmin(reach / sqrt(sums[i * n + i]), 1) : 1e-3;
        double width = share * fmax(magnitude(space, point, i), least);
        width = coordinate->levels ? 0 : fmax(width, 4 * space_grain(coordinate, point[i]));
        const bool up = point[i] + width <= 1;
        jacobian[i] = point[i];
        jacobian[n + i] = central || !up ? fmax(point[i] - width, 0) : point[i];
        jacobian[2 * n + i] = central || up ? fmin(point[i] + width, 1) : point[i];
    }
}

int fit_evaluations(int dimension, const double *jacobian)
{
    int evaluations = 1;
    for (int i = dimension; i < 3 * dimension; i++)
        evaluations += jacobian[i] != jacobian[i % dimension];
    return evaluations;
}

void fit_standard_errors(int dimension, double *sums, int64_t rows, double *errors)
{
    const ptrdiff_t n = dimension;
    double *column = sums + n * n;
    int64_t freedom = rows;
    for (ptrdiff_t i = 0; i < n; i++) {
        errors[i] = sums[i * n + i];
        if (errors[i] == 0)
            sums[i * n + i] = 1;
        else
            freedom--;
    }
    bool determined = freedom > 0 && algebra_factor(dimension, sums);
    for (ptrdiff_t i = 0; determined && i < n; i++)
        determined = sums[i * n + i] * sums[i * n + i] > 64 * DBL_EPSILON * errors[i];
    for (ptrdiff_t i = 0; i < n; i++) {
        if (!determined || errors[i] == 0) {
            errors[i] = NAN;
            continue;
        }
        memset(column, 0, (size_t)n * sizeof *column);
        column[i] = 1;
        algebra_solve(dimension, sums, column);
        errors[i] = sqrt(column[i] * sums[n * n + n] / (double)freedom);
    }
}

Task *fit_new(const Space *space, const double *start)
{
    const size_t bytes = arrays_of(NULL, space).bytes;
    Fit *fit = calloc(1, bytes);
    if (!fit)
        return NULL;
    fit->task = (Task){.kind = TASK_FIT};
    fit->score = fit->checked = fit->anchored = NO_SCORE;
    fit->damping = 0.01;
    memcpy(arrays_of(&fit->task, space).centre, start, (size_t)space->dimension * sizeof *start);
    return &fit->task;
}

double fit_point(Task *task, const Space *space, int index, double *point)
{
    const size_t n = (size_t)space->dimension;
    memcpy(point, arrays_of(task, space).trials + (size_t)index * n, n * sizeof *point);
    return score_to_beat(((Fit *)task)->score);
}

void fit_take(Task *task, const Space *space, int index, Score score)
{
    (void)space;
    ((Fit *)task)->told[index] = score;
}

void fit_request(Task *task, const Space *space, double *jacobian)
{
    const Arrays arrays = arrays_of(task, space);
    fit_jacobian(space, arrays.centre, task->steps ? arrays.sums : NULL, ((Fit *)task)->central,
                 jacobian);
}

void fit_take_sums(Task *task, const Space *space, const double *sums)
{
    memcpy(arrays_of(task, space).sums, sums, fit_sums_length(space->dimension) * sizeof *sums);
}

static bool is_free(const Arrays *arrays, const Space *space, ptrdiff_t i)
{
    const ptrdiff_t n = space->dimension;
    const double curvature = arrays->sums[i * n + i];
    return curvature > 0 && curvature < INFINITY &&
           !space_blocked(&space->coordinates[i], arrays->centre[i], arrays->sums[n * n + i]);
}

/* If the damped matrix is singular, the trial is the centre. */
static void solve_trial(const Arrays *arrays, const Space *space, double damping, double *trial)
{
    const ptrdiff_t n = space->dimension;
    for (ptrdiff_t i = 0; i < n; i++) {
        const bool moves = is_free(arrays, space, i);
        double *row = arrays->factor + i * n;
        for (ptrdiff_t j = 0; j < i; j++)
            row[j] = moves && is_free(arrays, space, j) ? arrays->sums[i * n + j] : 0;
        row[i] = moves ? arrays->sums[i * n + i] * (1 + damping) : 1;
        trial[i] = moves ? -arrays->sums[n * n + i] : 0;
    }
    const bool solved = algebra_factor(space->dimension, arrays->factor);
    if (solved)
        algebra_solve(space->dimension, arrays->factor, trial);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double step = solved && isfinite(trial[i]) ? trial[i] : 0;
        trial[i] = space_confine(&space->coordinates[i], arrays->centre[i] + step);
    }
}

/* Moves to the best trial. False if the same sums should be tried with more damping. */
static bool take_best(Fit *fit, const Arrays *arrays, const Space *space)
{
    const size_t n = (size_t)space->dimension;
    int best = 0;
    for (int i = 1; i < TRIALS; i++)
        if (score_better(fit->told[i], fit->told[best]))
            best = i;
    if (score_better(fit->told[best], fit->score)) {
        fit->score = fit->told[best];
        memcpy(arrays->centre, arrays->trials + (size_t)best * n, n * sizeof(double));
        fit->damping = clamp(fit->damping * DAMPINGS[best], 1e-14, 1e6);
    } else if (++fit->failures < 3) {
        fit->damping *= 1e5;
        return false;
    }
    fit->failures = 0;
    return true;
}

/* In a narrow curved valley only short steps go downhill. So the centre leaps on along its recent
 * way, whatever that costs, and has a few rounds to get back to the floor. */
static void leap(Fit *fit, const Arrays *arrays, const Space *space)
{
    if (!score_better(fit->score, fit->anchored)) {
        memcpy(arrays->centre, arrays->anchor, (size_t)space->dimension * sizeof(double));
        fit->score = fit->anchored;
        return;
    }
    const bool slow = score_gap(fit->anchored, fit->score) < score_size(fit->score);
    for (int i = 0; i < space->dimension; i++) {
        const Coordinate *coordinate = &space->coordinates[i];
        const double way = space_way(coordinate, arrays->anchor[i], arrays->centre[i]);
        arrays->anchor[i] = arrays->centre[i];
        if (slow)
            arrays->centre[i] = space_confine(coordinate, arrays->centre[i] + 2 * way);
    }
    fit->anchored = fit->score;
    if (slow)
        fit->score = NO_SCORE;
}

static void end_round(Fit *fit, const Arrays *arrays, const Space *space, Score before,
                      Score record)
{
    const bool lost = score_better(fit->anchored, fit->score);
    const bool still = fit->score.cost == INFINITY ||
                       score_gap(before, fit->score) <= 4 * space->noise * score_size(fit->score);
    if (still && !lost) {
        fit->task.ended = fit->central || fit->score.cost == INFINITY;
        fit->central = true;
        fit->damping = 1e-6;
    }
    if (++fit->rounds % ROUNDS_A_LEAP == 0 && (lost || !still))
        leap(fit, arrays, space);
    if (fit->rounds % ROUNDS_A_CHECK == 0) {
        fit->task.ended |=
            task_hopeless(score_gap(fit->checked, fit->anchored), fit->anchored, record);
        fit->checked = fit->anchored;
    }
}

void fit_advance(Task *task, const Space *space, Score record)
{
    Fit *fit = (Fit *)task;
    const Arrays arrays = arrays_of(task, space);
    const Score before = fit->score;
    if (task->count && take_best(fit, &arrays, space)) {
        end_round(fit, &arrays, space, before, record);
        task->count = 0;
        return;
    }
    for (ptrdiff_t i = 0; i < TRIALS; i++)
        solve_trial(&arrays, space, fit->damping * DAMPINGS[i],
                    arrays.trials + i * space->dimension);
    /* A centre whose score is not known yet stands in for the most damped trial. */
    if (fit->score.cost == INFINITY)
        memcpy(arrays.trials + (ptrdiff_t)(TRIALS - 1) * space->dimension, arrays.centre,
               (size_t)space->dimension * sizeof(double));
    task->count = TRIALS;
}

void fit_serialize(Task *task, const Space *space, Codec *codec)
{
    Fit *fit = (Fit *)task;
    const Arrays arrays = arrays_of(task, space);
    const size_t n = (size_t)space->dimension;
    codec_require(codec, task->count == 0 || task->count == TRIALS);
    codec_scores(codec, &fit->score, 1);
    codec_scores(codec, &fit->checked, 1);
    codec_scores(codec, &fit->anchored, 1);
    codec_scores(codec, fit->told, TRIALS);
    codec_doubles(codec, &fit->damping, 1);
    codec_int(codec, &fit->rounds, INT32_MAX / 2);
    codec_int(codec, &fit->failures, 2);
    codec_flag(codec, &fit->central);
    codec_units(codec, arrays.centre, n);
    codec_units(codec, arrays.anchor, n);
    codec_units(codec, arrays.trials, TRIALS * n);
    codec_doubles(codec, arrays.sums, fit_sums_length(space->dimension));
}
