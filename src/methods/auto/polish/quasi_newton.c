#include "methods/auto/polish/quasi_newton.h"

#include "base/number.h"
#include "methods/auto/polish/lbfgs.h"
#include "methods/auto/polish/line_search.h"
#include "methods/auto/polish/slopes.h"
#include "methods/auto/polish/sqp.h"
#include "methods/linear_algebra.h"

#include <string.h>

enum { MOST_FAILURES = 3, ROUNDS_A_CHECK = 2, ROUNDS_A_CONSTRAINED_CHECK = 8 };

/* Forward differences serve while a move is at least so many of their widths. */
static const double LEAST_WIDTHS_A_MOVE = 100;

typedef enum Step { STEP_START, STEP_EXACT, STEP_FORWARD, STEP_CENTRAL, STEP_LINE, STEPS } Step;

typedef struct QuasiNewton {
    Task task;
    int step, measured_by; /* each a Step: the present one, and that of this round's gradients */
    bool has_gradients, has_model, has_moved;
    bool is_patient;    /* one polish in four is slow to give up, in case a long valley leads on */
    int checked_at;     /* the round of the latest check for that */
    Score score, found; /* at the centre, and at the best point of the line */
    Score tried[MOST_LENGTHS];
    LineSearch line;
    int rounds, failures;  /* failures in a row */
    double gain, gain_sum; /* that a round is expected to bring; since the latest check */
} QuasiNewton;

typedef struct Arrays {
    double *centre, *direction, *correction, *move;
    double *gradients;         /* of the cost, and then of each constraint */
    double *previous, *change; /* the Lagrangian's gradient before the move, and scratch */
    double *constraints, *found,
        *tried; /* values: at the centre, the line's best, and each trial */
    Slopes slopes;
    Sqp sqp;     /* with constraints */
    Lbfgs lbfgs; /* without */
    size_t bytes;
} Arrays;

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension, m = (size_t)box->constraint_count;
    ArrayPacker packer = {task, sizeof(QuasiNewton)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.direction = PACK_ARRAY(&packer, n, double);
    arrays.correction = PACK_ARRAY(&packer, n, double);
    arrays.move = PACK_ARRAY(&packer, n, double);
    arrays.gradients = PACK_ARRAY(&packer, (1 + m) * n, double);
    arrays.previous = PACK_ARRAY(&packer, n, double);
    arrays.change = PACK_ARRAY(&packer, n, double);
    arrays.constraints = PACK_ARRAY(&packer, m, double);
    arrays.found = PACK_ARRAY(&packer, m, double);
    arrays.tried = PACK_ARRAY(&packer, MOST_LENGTHS * m, double);
    arrays.slopes = slopes_lay_out(&packer, box, arrays.centre);
    if (m)
        arrays.sqp = sqp_lay_out(&packer, box, arrays.centre, arrays.gradients);
    else
        arrays.lbfgs = lbfgs_lay_out(&packer, box->dimension);
    arrays.bytes = packer.bytes;
    return arrays;
}

static size_t bytes(const UnitBox *box, int size)
{
    (void)size;
    return arrays_of(NULL, box).bytes;
}

static int count_points(const QuasiNewton *polish, const UnitBox *box)
{
    const int counts[] = {[STEP_START] = 1,
                          [STEP_EXACT] = 0,
                          [STEP_FORWARD] = box->dimension,
                          [STEP_CENTRAL] = 2 * box->dimension,
                          [STEP_LINE] = (int)smaller(polish->task.size, MOST_LENGTHS)};
    return counts[polish->step];
}

static void plan(QuasiNewton *polish, const UnitBox *box, Step step)
{
    polish->step = step;
    polish->measured_by = step == STEP_LINE ? polish->measured_by : (int)step;
    polish->task.count = count_points(polish, box);
}

/* Without the constraints' values, repaired probes give the slope along the constraints. */
static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    task->is_repaired = !box->constraint_count;
    polish->has_gradients = setup->has_gradients;
    polish->is_patient = stream_below(&(RandomStream){.name = setup->stream}, box, 4) == 0;
    memcpy(arrays.centre, setup->start, (size_t)box->dimension * sizeof(double));
    slopes_start(&arrays.slopes);
    plan(polish, box, STEP_START);
}

static void go_along_line(const Arrays *arrays, const UnitBox *box, double length, double *point)
{
    for (int i = 0; i < box->dimension; i++)
        point[i] = unit_confine(
            &box->coordinates[i],
            arrays->centre[i] + length * (arrays->direction[i] + length * arrays->correction[i]));
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    memcpy(point, arrays.centre, (size_t)box->dimension * sizeof *point);
    if (polish->step == STEP_LINE)
        go_along_line(&arrays, box, line_search_length(&polish->line, index), point);
    else if (polish->step != STEP_START)
        slopes_probe(&arrays.slopes, polish->step == STEP_CENTRAL, polish->score.cost, index,
                     point);
    return INFINITY;
}

static void copy_constraints(const UnitBox *box, double *to, const double *from)
{
    for (int k = 0; k < box->constraint_count; k++)
        to[k] = from[k];
}

static double *tried_constraints(const Arrays *arrays, const UnitBox *box, ptrdiff_t trial)
{
    return arrays->tried + trial * box->constraint_count;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    if (polish->step == STEP_START) {
        polish->score = evaluation.score;
        copy_constraints(box, arrays.constraints, evaluation.constraints);
    } else if (polish->step == STEP_LINE) {
        polish->tried[index] = evaluation.score;
        copy_constraints(box, tried_constraints(&arrays, box, index), evaluation.constraints);
    } else {
        slopes_take(&arrays.slopes, index, evaluation);
    }
}

static void request(Task *task, const UnitBox *box, double *point)
{
    memcpy(point, arrays_of(task, box).centre, (size_t)box->dimension * sizeof *point);
}

static double *gradients(Task *task, const UnitBox *box)
{
    return arrays_of(task, box).gradients;
}

/* ---- The direction ---- */

static Score merit_of(const Arrays *arrays, const UnitBox *box, Score score,
                      const double *constraints)
{
    return box->constraint_count
               ? score_of(sqp_merit(&arrays->sqp, (Evaluation){score, constraints}), 0)
               : score;
}

/* Starts the model from the curvature along each coordinate, but no less than keeps a step short.
 */
static void reset_model(const Arrays *arrays, const UnitBox *box)
{
    double *diagonal = arrays->change, steepest = DBL_MIN;
    for (int i = 0; i < box->dimension; i++)
        steepest = fmax(steepest, fabs(arrays->gradients[i]) *
                                      unit_scale(&box->coordinates[i], arrays->centre[i]));
    for (int i = 0; i < box->dimension; i++) {
        const double scale = unit_scale(&box->coordinates[i], arrays->centre[i]);
        const double curvature = arrays->slopes.curvatures[i];
        const double slope = curvature > 0 && !box->constraint_count
                                 ? fmax(fabs(arrays->gradients[i]) * scale, 1e-8 * steepest)
                             : steepest > DBL_MIN ? steepest
                                                  : 1;
        diagonal[i] = fmax(curvature, 2 * slope / (scale * scale));
    }
    if (box->constraint_count)
        sqp_reset(&arrays->sqp, diagonal);
    else
        lbfgs_reset(&arrays->lbfgs, diagonal);
}

/* L-BFGS knows no bounds, so it is shown no slope that leads out of the box. */
static void clean_gradients(const Arrays *arrays, const UnitBox *box)
{
    const ptrdiff_t n = box->dimension;
    for (ptrdiff_t i = 0; i < (1 + box->constraint_count) * n; i++)
        if (!isfinite(arrays->gradients[i]) ||
            (!box->constraint_count &&
             unit_blocks_descent(&box->coordinates[i], arrays->centre[i], arrays->gradients[i])))
            arrays->gradients[i] = 0;
}

static void learn(const Arrays *arrays, const UnitBox *box)
{
    if (box->constraint_count) {
        sqp_lagrangian(&arrays->sqp, arrays->change);
        algebra_add(box->dimension, arrays->change, -1, arrays->previous);
        sqp_learn(&arrays->sqp, arrays->move, arrays->change);
        return;
    }
    for (int i = 0; i < box->dimension; i++)
        arrays->change[i] =
            arrays->gradients[i] == 0 ? 0 : arrays->gradients[i] - arrays->previous[i];
    lbfgs_learn(&arrays->lbfgs, arrays->move, arrays->change);
}

static bool must_restore(const QuasiNewton *polish, const UnitBox *box)
{
    return box->constraint_count && polish->failures && polish->score.violation > 0;
}

/* Begins the line search of a round whose gradients are known. False if it has no direction. */
static bool begin_line(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    const int n = box->dimension;
    double slope = 0;
    clean_gradients(arrays, box);
    if (!polish->has_model)
        reset_model(arrays, box);
    else if (polish->has_moved)
        learn(arrays, box);
    polish->has_model = true;
    memset(arrays->correction, 0, (size_t)n * sizeof(double));
    if (box->constraint_count) {
        slope = sqp_direction(&arrays->sqp, arrays->constraints, must_restore(polish, box),
                              arrays->direction);
        sqp_lagrangian(&arrays->sqp, arrays->previous);
    } else {
        lbfgs_direction(&arrays->lbfgs, arrays->gradients, arrays->direction);
        slope = algebra_dot(n, arrays->gradients, arrays->direction);
        memcpy(arrays->previous, arrays->gradients, (size_t)n * sizeof(double));
    }
    polish->line = line_search_begin(merit_of(arrays, box, polish->score, arrays->constraints),
                                     slope, !box->constraint_count);
    return slope < 0;
}

/* ---- The line search, and the end of a round ---- */

/* Takes the trials. False once the line search is over. */
static bool search_line(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    LineSearch *line = &polish->line;
    Score merits[MOST_LENGTHS] = {{0}};
    for (int i = 0; i < polish->task.count; i++)
        merits[i] = merit_of(arrays, box, polish->tried[i], tried_constraints(arrays, box, i));
    const int best = line_search_take(line, merits, polish->task.count);
    if (best >= 0) {
        polish->found = polish->tried[best];
        copy_constraints(box, arrays->found, tried_constraints(arrays, box, best));
        go_along_line(arrays, box, line->best_length, arrays->move);
    }
    const bool is_cut_short = line->best_length < 1 || !line_search_has_gained(line);
    return (box->constraint_count && line->tries == 1 && is_cut_short &&
            merits[0].cost < INFINITY &&
            sqp_correct(&arrays->sqp, arrays->direction, arrays->tried, arrays->correction)) ||
           line_search_go_on(line, merits, polish->task.count, box->noise);
}

/* On a rough cost a central probe may be better than any point of the line. */
static void consider_probes(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    const int probe = best_score_index(arrays->slopes.scores, 2 * box->dimension);
    if (!score_better(arrays->slopes.scores[probe], polish->line.best))
        return;
    polish->found = polish->line.best = arrays->slopes.scores[probe];
    memcpy(arrays->move, arrays->centre, (size_t)box->dimension * sizeof(double));
    slopes_probe(&arrays->slopes, true, polish->score.cost, probe, arrays->move);
}

/* Moves to the best point of the round, which waits in `move`. Returns the move's length in widths
 * of forward differences, on the coordinate where that is greatest. */
static double move_centre(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    double widths = 0;
    for (int i = 0; i < box->dimension; i++) {
        const double position = arrays->move[i];
        arrays->move[i] = unit_offset(&box->coordinates[i], arrays->centre[i], position);
        arrays->centre[i] = position;
        widths = fmax(widths, fabs(arrays->move[i]) /
                                  slopes_forward_width(&arrays->slopes, i, polish->score.cost));
    }
    polish->score = polish->found;
    copy_constraints(box, arrays->constraints, arrays->found);
    return widths;
}

/* The checks come at growing intervals. A restoring step says nothing of the cost. With constraints
 * the merit changes from round to round, so the rounds are limited too. */
static bool is_hopeless(QuasiNewton *polish, const UnitBox *box, bool is_restoring, Score rival)
{
    const int interval = box->constraint_count ? ROUNDS_A_CONSTRAINED_CHECK : ROUNDS_A_CHECK;
    if (++polish->rounds - polish->checked_at < larger(interval, polish->checked_at / 4))
        return false;
    const double gain = polish->gain_sum * (polish->is_patient      ? 4
                                            : box->constraint_count ? 1
                                                                    : 0.2);
    polish->gain_sum = 0;
    polish->checked_at = polish->rounds;
    return (!is_restoring && task_is_hopeless(gain, polish->line.best, rival)) ||
           (box->constraint_count && polish->rounds > 200 + 20 * box->dimension);
}

static void end_round(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box, Score rival)
{
    const LineSearch *line = &polish->line;
    const bool was_central = polish->measured_by == STEP_CENTRAL,
               was_finishing = must_restore(polish, box);
    const bool is_restoring = box->constraint_count && arrays->sqp.state->is_restoring;
    if (was_central && !box->constraint_count)
        consider_probes(polish, arrays, box);
    polish->has_moved = score_better(line->best, line->start);
    const double gain = polish->has_moved ? score_gap(line->start, line->best) : 0;
    const double widths = polish->has_moved ? move_centre(polish, arrays, box) : 0;
    const bool has_failed = gain <= (is_restoring            ? 0.01
                                     : box->constraint_count ? 16 * box->noise
                                                             : box->noise) *
                                        score_size(line->start) ||
                            (box->constraint_count && !is_restoring && widths < 1e-3);
    polish->failures = has_failed ? polish->failures + 1 : was_finishing ? polish->failures : 0;
    polish->gain = has_failed || is_restoring ? 1e-3 * polish->gain : gain;
    polish->gain_sum += is_restoring ? 0 : gain;
    if (was_central)
        slopes_adapt(&arrays->slopes, polish->gain, polish->score.cost);
    polish->has_model = polish->failures != MOST_FAILURES - 1;
    polish->task.ended = polish->failures >= MOST_FAILURES + must_restore(polish, box) ||
                         is_hopeless(polish, box, is_restoring, rival);
    const bool needs_accuracy =
        polish->failures ||
        (polish->has_gradients ? !line_search_has_gained(line) && !box->constraint_count
                               : widths < LEAST_WIDTHS_A_MOVE);
    plan(polish, box,
         needs_accuracy          ? STEP_CENTRAL
         : polish->has_gradients ? STEP_EXACT
                                 : STEP_FORWARD);
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    if (polish->step == STEP_START) {
        task->ended = polish->score.cost == INFINITY;
        plan(polish, box,
             polish->has_gradients   ? STEP_EXACT
             : box->constraint_count ? STEP_FORWARD
                                     : STEP_CENTRAL);
        return;
    }
    if (polish->step == STEP_FORWARD || polish->step == STEP_CENTRAL)
        slopes_estimate(&arrays.slopes, polish->step == STEP_CENTRAL,
                        (Evaluation){polish->score, arrays.constraints}, arrays.gradients);
    if ((polish->step == STEP_LINE ? search_line : begin_line)(polish, &arrays, box))
        plan(polish, box, STEP_LINE);
    else
        end_round(polish, &arrays, box, rival);
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    const size_t n = (size_t)box->dimension, m = (size_t)box->constraint_count;
    codec_int(codec, &polish->step, STEPS - 1);
    codec_int(codec, &polish->measured_by, STEPS - 1);
    codec_require(codec, task->count == count_points(polish, box));
    codec_flag(codec, &polish->has_model);
    codec_flag(codec, &polish->has_moved);
    codec_scores(codec, &polish->score, 1);
    codec_scores(codec, &polish->found, 1);
    codec_scores(codec, polish->tried, MOST_LENGTHS);
    line_search_serialize(&polish->line, codec);
    codec_int(codec, &polish->rounds, INT32_MAX / 2);
    codec_int(codec, &polish->checked_at, polish->rounds);
    codec_flag(codec, &polish->is_patient);
    codec_int(codec, &polish->failures, MOST_FAILURES);
    codec_doubles(codec, &polish->gain, 1);
    codec_doubles(codec, &polish->gain_sum, 1);
    codec_positions(codec, arrays.centre, n);
    double *const vectors[] = {arrays.direction, arrays.correction, arrays.move, arrays.previous};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        codec_doubles(codec, vectors[i], n);
    codec_doubles(codec, arrays.gradients, (1 + m) * n);
    codec_doubles(codec, arrays.constraints, m);
    codec_doubles(codec, arrays.found, m);
    codec_doubles(codec, arrays.tried, MOST_LENGTHS * m);
    slopes_serialize(&arrays.slopes, 2 * box->dimension, codec);
    if (m)
        sqp_serialize(&arrays.sqp, codec);
    else
        lbfgs_serialize(&arrays.lbfgs, codec);
    /* The job that resumes may have no exact gradients. */
    if (polish->step == STEP_EXACT && !polish->has_gradients)
        plan(polish, box, STEP_FORWARD);
}

const TaskFunctions QUASI_NEWTON = {bytes,   start,     give_point, take,
                                    advance, serialize, request,    gradients};
