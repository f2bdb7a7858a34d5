#include "tasks/polish/quasi_newton.h"

#include "base/number.h"
#include "tasks/polish/descent.h"
#include "tasks/polish/hessian.h"
#include "tasks/polish/line_search.h"
#include "tasks/polish/slopes.h"

#include <string.h>

enum { MOST_FAILURES = 3, ROUNDS_A_CHECK = 2, ROUNDS_A_CONSTRAINED_CHECK = 8 };

/* Forward differences serve while a move is at least so many of their widths. */
static const double LEAST_WIDTHS_A_MOVE = 100;

/* A gain is negligible below these shares of the estimates' resolution, and of the cost's rounding.
 */
static const double SHARE_OF_RESOLUTION = 0.01, SHARE_OF_ROUNDING = 0.25;

/* The curvatures are measured again after gains of so many times that. */
static const double GAINS_A_MEASUREMENT = 1000;

/* A gain of so many times that is clear of rounding. */
static const double GAINS_TO_GO_ON = 100;

typedef enum Step {
    STEP_START,
    STEP_EXACT,
    STEP_FORWARD,
    STEP_CENTRAL,
    STEP_LINE,
    STEP_CURVATURES,
    STEP_HESSIAN,
    STEPS
} Step;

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
    double first_cost, measured_cost; /* on this estimate: at the start, and when the curvature was
                                         last measured */
} QuasiNewton;

typedef struct Arrays {
    Descent descent;
    double *found, *tried; /* the constraints' values: at the line's best, and at each trial */
    Slopes slopes;
    Hessian hessian; /* if it keeps one */
    size_t bytes;
} Arrays;

static bool keeps_hessian(const UnitBox *box)
{
    return box->accuracy.fidelity >= FIDELITY_FINE && hessian_suits(box);
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t m = (size_t)box->constraint_count;
    ArrayPacker packer = {task, sizeof(QuasiNewton)};
    Arrays arrays;
    arrays.descent = descent_lay_out(&packer, box, keeps_hessian(box));
    arrays.hessian = keeps_hessian(box) ? hessian_lay_out(&packer, box) : LITERAL(Hessian){0};
    arrays.found = PACK_ARRAY(&packer, m, double);
    arrays.tried = PACK_ARRAY(&packer, MOST_LENGTHS * m, double);
    arrays.slopes = slopes_lay_out(&packer, box, arrays.descent.centre);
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
    switch (polish->step) {
    case STEP_START:
        return 1;
    case STEP_FORWARD:
        return box->dimension;
    case STEP_CENTRAL:
    case STEP_CURVATURES:
        return 2 * box->dimension;
    case STEP_LINE:
        return (int)smaller(polish->task.size, MOST_LENGTHS);
    default:
        return 0;
    }
}

static void plan(QuasiNewton *polish, const UnitBox *box, Step step)
{
    polish->step = step;
    polish->measured_by = step >= STEP_LINE ? polish->measured_by : (int)step;
    polish->task.count = count_points(polish, box);
}

/* Without the constraints' values, repaired probes give the slope along the constraints. */
static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    task->is_repaired = !box->constraint_count;
    polish->has_gradients = setup->has_gradients;
    RandomStream stream = {.name = setup->stream};
    polish->is_patient = stream_below(&stream, box, 4) == 0;
    memcpy(arrays.descent.centre, setup->start, (size_t)box->dimension * sizeof(double));
    polish->first_cost = polish->measured_cost = INFINITY;
    slopes_start(&arrays.slopes);
    plan(polish, box, STEP_START);
}

static void resume(Task *task, const UnitBox *box)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    polish->has_moved = false;
    polish->failures = 0;
    polish->first_cost = polish->measured_cost = INFINITY;
    plan(polish, box, STEP_START);
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    memcpy(point, arrays.descent.centre, (size_t)box->dimension * sizeof *point);
    if (polish->step == STEP_LINE)
        descent_go_along(&arrays.descent, line_search_length(&polish->line, index), point);
    else if (polish->step != STEP_START)
        slopes_probe(&arrays.slopes, polish->step != STEP_FORWARD, polish->score.cost, index,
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
        polish->first_cost =
            polish->first_cost < INFINITY ? polish->first_cost : evaluation.score.cost;
        copy_constraints(box, arrays.descent.constraints, evaluation.constraints);
    } else if (polish->step == STEP_LINE) {
        polish->tried[index] = evaluation.score;
        copy_constraints(box, tried_constraints(&arrays, box, index), evaluation.constraints);
    } else {
        slopes_take(&arrays.slopes, index, evaluation);
    }
}

static void request(Task *task, const UnitBox *box, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    memcpy(point, arrays.descent.centre, (size_t)box->dimension * sizeof *point);
    if (((QuasiNewton *)task)->step == STEP_HESSIAN)
        hessian_probe(&arrays.hessian, &arrays.descent, point);
    memset(point + box->dimension, 0, (size_t)box->extreme_count * sizeof *point);
}

static double *gradients(Task *task, const UnitBox *box)
{
    return arrays_of(task, box).descent.gradients;
}

/* ---- The direction ---- */

static bool must_restore(const QuasiNewton *polish, const UnitBox *box)
{
    return box->constraint_count && polish->failures && polish->score.violation > 0;
}

/* Begins the line search of a round whose gradients are known. False if it has no direction. */
static bool begin_line(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    const Descent *descent = &arrays->descent;
    descent_clean_gradients(descent);
    if (!polish->has_model)
        descent_reset(descent, arrays->slopes.curvatures);
    else if (polish->has_moved)
        descent_learn(descent);
    polish->has_model = true;
    const double slope = descent_direct(descent, must_restore(polish, box));
    polish->line = line_search_begin(
        descent_merit(descent, LITERAL(Evaluation){polish->score, descent->constraints}), slope,
        !box->constraint_count);
    return slope < 0;
}

static double negligible_gain(const QuasiNewton *polish, const UnitBox *box)
{
    return fmax(SHARE_OF_RESOLUTION * box->accuracy.resolution,
                SHARE_OF_ROUNDING * box->noise * fabs(polish->score.cost));
}

/* Whether a move along one coordinate alone promises a gain. */
static bool has_steep_coordinate(const QuasiNewton *polish, const Arrays *arrays,
                                 const UnitBox *box)
{
    for (int i = 0; i < box->dimension; i++) {
        const double slope = arrays->descent.gradients[i], curvature = arrays->slopes.curvatures[i];
        const double gain = fmin(slope * slope / (2 * curvature), fabs(slope));
        if (gain > negligible_gain(polish, box) &&
            !unit_blocks_descent(&box->coordinates[i], arrays->descent.centre[i], slope))
            return true;
    }
    return false;
}

/* Whether a polish that saves its evaluations has no more to gain, as far as its model knows. On an
 * estimate, or very near its end, one that fails has met the small creases of the rows. */
static bool seems_done(const QuasiNewton *polish, const UnitBox *box)
{
    const double least = negligible_gain(polish, box), promised = -polish->line.slope / 2;
    if (polish->score.violation > 0)
        return false;
    switch (box->accuracy.fidelity) {
    case FIDELITY_COARSE:
        return polish->failures > 1 ||
               (promised <= least && polish->gain <= GAINS_TO_GO_ON * least);
    case FIDELITY_FINE:
        return polish->failures || promised <= least;
    case FIDELITY_FINAL:
        return promised <= (polish->failures ? GAINS_TO_GO_ON : 1) * least;
    default:
        return false;
    }
}

/* The model may overstate a curvature that it has not seen, as along a valley or a coordinate that
 * few rows depend on. So on a fine estimate it is measured before the end, and on the cost itself
 * again if what was measured leaves a doubt. */
static void end_or_measure(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    const Fidelity fidelity = box->accuracy.fidelity;
    const double least = negligible_gain(polish, box), cost = polish->score.cost;
    const double gain = fabs(polish->first_cost - cost);
    const bool has_hessian = keeps_hessian(box) && arrays->descent.sqp.state->keeps_scale;
    const bool is_sure =
        fidelity == FIDELITY_COARSE ||
        polish->measured_cost - cost <= GAINS_A_MEASUREMENT * least + gain / 4 ||
        (fidelity == FIDELITY_FINAL && (has_hessian || !has_steep_coordinate(polish, arrays, box)));
    polish->has_moved = false;
    polish->measured_cost = cost;
    if (is_sure)
        polish->task.ended = true;
    else if (fidelity == FIDELITY_FINE && keeps_hessian(box) && polish->measured_by == STEP_EXACT &&
             hessian_begin(&arrays->hessian, &arrays->descent,
                           fmax(2 * gain, GAINS_TO_GO_ON * least)))
        plan(polish, box, STEP_HESSIAN);
    else
        plan(polish, box, STEP_CURVATURES);
}

/* Exact gradients are kept, since they are more accurate than these differences. */
static void take_probes(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    const Descent *descent = &arrays->descent;
    const bool keeps_gradients =
        polish->step == STEP_CURVATURES && polish->measured_by == STEP_EXACT;
    slopes_estimate(&arrays->slopes, polish->step != STEP_FORWARD,
                    LITERAL(Evaluation){polish->score, descent->constraints},
                    keeps_gradients ? NULL : descent->gradients);
    if (polish->step == STEP_CURVATURES)
        polish->has_model = !has_steep_coordinate(polish, arrays, box);
}

/* ---- The line search, and the end of a round ---- */

/* Takes the trials. False once the line search is over. */
static bool search_line(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    LineSearch *line = &polish->line;
    Score merits[MOST_LENGTHS] = {{0}};
    for (int i = 0; i < polish->task.count; i++)
        merits[i] =
            descent_merit(&arrays->descent,
                          LITERAL(Evaluation){polish->tried[i], tried_constraints(arrays, box, i)});
    const int best = line_search_take(line, merits, polish->task.count);
    if (best >= 0) {
        polish->found = polish->tried[best];
        copy_constraints(box, arrays->found, tried_constraints(arrays, box, best));
        descent_go_along(&arrays->descent, line->best_length, arrays->descent.move);
    }
    const bool is_cut_short = line->best_length < 1 || !line_search_has_gained(line);
    return (box->constraint_count && line->tries == 1 && is_cut_short &&
            merits[0].cost < INFINITY &&
            sqp_correct(&arrays->descent.sqp, arrays->descent.direction, arrays->tried,
                        arrays->descent.correction)) ||
           line_search_go_on(line, merits, polish->task.count, box->noise);
}

/* On a rough cost a central probe may be better than any point of the line. */
static void consider_probes(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    const int probe = best_score_index(arrays->slopes.scores, 2 * box->dimension);
    if (!score_better(arrays->slopes.scores[probe], polish->line.best))
        return;
    polish->found = polish->line.best = arrays->slopes.scores[probe];
    memcpy(arrays->descent.move, arrays->descent.centre, (size_t)box->dimension * sizeof(double));
    slopes_probe(&arrays->slopes, true, polish->score.cost, probe, arrays->descent.move);
}

/* Moves to the best point of the round, which waits in `move`. Returns the move's length in widths
 * of forward differences, on the coordinate where that is greatest, if it may take those or has
 * constraints. */
static double move_centre(QuasiNewton *polish, const Arrays *arrays, const UnitBox *box)
{
    double widths = 0;
    descent_move(&arrays->descent);
    const bool is_needed = !polish->has_gradients || box->constraint_count;
    for (int i = 0; is_needed && i < box->dimension; i++)
        widths = fmax(widths, fabs(arrays->descent.move[i]) /
                                  slopes_forward_width(&arrays->slopes, i, polish->score.cost));
    polish->score = polish->found;
    copy_constraints(box, arrays->descent.constraints, arrays->found);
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
    const bool is_restoring = box->constraint_count && arrays->descent.sqp.state->is_restoring;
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
    polish->has_model = polish->failures != MOST_FAILURES - 1 || is_estimate(box->accuracy);
    polish->task.ended = polish->failures >= MOST_FAILURES + must_restore(polish, box) ||
                         is_hopeless(polish, box, is_restoring, rival);
    const bool needs_accuracy =
        polish->has_gradients && box->accuracy.fidelity >= FIDELITY_FINE && !box->constraint_count
            ? polish->failures > 1
            : polish->failures ||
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
    const bool was_line = polish->step == STEP_LINE;
    if (polish->step == STEP_HESSIAN && hessian_take(&arrays.hessian, &arrays.descent))
        return;
    if (polish->step == STEP_HESSIAN)
        polish->failures = 0;
    else if (!was_line && polish->step != STEP_EXACT)
        take_probes(polish, &arrays, box);
    if (polish->step == STEP_EXACT && polish->has_moved &&
        descent_turn_idle_angles(&arrays.descent)) {
        polish->has_moved = false;
        plan(polish, box, STEP_START);
        return;
    }
    const bool goes_on = (was_line ? search_line : begin_line)(polish, &arrays, box);
    if (!was_line && seems_done(polish, box))
        end_or_measure(polish, &arrays, box);
    else if (goes_on)
        plan(polish, box, STEP_LINE);
    else
        end_round(polish, &arrays, box, rival);
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    QuasiNewton *polish = (QuasiNewton *)task;
    const Arrays arrays = arrays_of(task, box);
    const size_t m = (size_t)box->constraint_count;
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
    if (codec_has_format(codec, 4)) {
        codec_doubles(codec, &polish->first_cost, 1);
        codec_doubles(codec, &polish->measured_cost, 1);
    }
    codec_require(codec,
                  polish->step != STEP_HESSIAN || (keeps_hessian(box) && polish->has_gradients));
    if (polish->step == STEP_HESSIAN && keeps_hessian(box))
        hessian_serialize(&arrays.hessian, box, codec);
    descent_serialize_vectors(&arrays.descent, codec);
    codec_doubles(codec, arrays.found, m);
    codec_doubles(codec, arrays.tried, MOST_LENGTHS * m);
    slopes_serialize(&arrays.slopes, 2 * box->dimension, codec);
    descent_serialize_model(&arrays.descent, codec);
    /* The job that resumes may have no exact gradients. */
    if (polish->step == STEP_EXACT && !polish->has_gradients)
        plan(polish, box, STEP_FORWARD);
}

DEFINE_TASK(QUASI_NEWTON, bytes, start, give_point, take, advance, serialize, request, gradients,
            resume);
