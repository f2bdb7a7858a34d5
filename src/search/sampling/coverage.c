/* A polish leads from a sample's optimum to that of all the rows only if the cost is smooth over
 * the distance between them. That holds for a variable which changes many of the sample's rows,
 * each in proportion to its own move, on the scale at which the sample cannot tell two positions
 * apart. It fails for a threshold, a change point, a narrow line or a small group.
 *
 * So each axis is moved by a step and by an eighth of that, and the rows' changes are compared. If
 * an axis fails the test for some total, and acts on few rows wherever it is moved to, those are
 * pinned. Otherwise the sample is too small. */
#include "search/sampling/state.h"

#include <stdlib.h>

/* With more axes, only those that seem to have no effect are tested if most searches agree. */
enum { MOST_ALWAYS_TESTED = 64 };

static const double FIRST_STEP = 1.0 / 256; /* of the axis's scale */
enum { SHRINKING = 8, MOST_SHRINKINGS = 5, LEAST_RESOLUTIONS = 16 };

/* Of rows that change, counted as if they all changed alike. */
static const double LEAST_ROWS = 12;

/* The share of the changes' squares that may be out of proportion, and the share of the values'
 * squares that may be rounding. */
static const double MOST_MISFIT = 0.1, ROUNDING[] = {[FLOAT64] = 1e-22, [FLOAT32] = 4e-9};

/* Standard errors by which a step changes a total, if the sample tells its ends apart. */
static const double SIGNIFICANT = 4;

/* What a pair of points has for an axis. */
typedef enum Moves { MOVES_NEAR, MOVES_TO_BOUNDS, MOVES_FAR, MOVE_KINDS } Moves;

/* Round the axis, by shares that no symmetry is likely to undo. */
static const double FAR_MOVES[] = {0.382, 0.764};

/* Of sampled rows that change, to be sure that they stand for many. */
enum { LEAST_HITS = 4 };

/* That find changed rows. Each misses a few of those that are left. */
enum { MOST_PASSES = 4 };

typedef struct AxisTest {
    double step;
    unsigned open, failed; /* a bit for each total that is still to be judged, or has failed */
} AxisTest;

typedef struct Coverage {
    RowSampling *sampling;
    SampledRun *run;
    Burst *burst;
    const Transform *transform;
    const void *point;
    const double *position;
    AxisTest *tests;
    Moves moves; /* after the near ones, the open totals are those that have failed */
    bool is_out_of_budget, is_too_small;
} Coverage;

static bool is_spread(const Changes *changes, int point)
{
    const double size = changes->magnitudes[point];
    return size > 0 && size * size >= LEAST_ROWS * changes->squares[point];
}

static bool is_smooth(const Changes *changes, Precision precision)
{
    const double rounding = ROUNDING[precision] * changes->value_squares;
    if (changes->nonfinite || !is_spread(changes, 0))
        return false;
    const double fitted =
        is_spread(changes, 1) ? changes->product / changes->squares[1] * changes->product : 0;
    return changes->squares[0] - fitted <= MOST_MISFIT * changes->squares[0] + rounding;
}

static bool is_significant(const Changes *changes, int point)
{
    return changes->nonfinite ||
           fabs(changes->sums[point]) > SIGNIFICANT * sqrt(changes->squares[point]);
}

static double least_step(const Coverage *coverage, int axis)
{
    const Coordinate *own = &coverage->transform->coordinates[axis];
    const double position = coverage->position[axis];
    return own->levels
               ? 1 / (double)own->levels
               : fmax(LEAST_RESOLUTIONS *
                          (own->resolution + own->relative * fabs(position - own->origin)),
                      FIRST_STEP * unit_scale(own, position) / pow(SHRINKING, MOST_SHRINKINGS));
}

/* The position of point 0 or 1 of the axis's pair. */
static double moved_position(const Coverage *coverage, int axis, int point)
{
    const double position = coverage->position[axis], step = coverage->tests[axis].step;
    if (coverage->moves != MOVES_NEAR)
        return coverage->moves == MOVES_FAR ? fmod(position + FAR_MOVES[point], 1) : point;
    const double own = point ? fmax(step / SHRINKING, least_step(coverage, axis)) : step;
    return position < 0.5 ? position + own : position - own;
}

/* A step whose ends the sample can tell apart is too long for the test. If there is no shorter one,
 * many rows that agree on that are enough. */
static void judge_steps(Coverage *coverage, int axis, const Changes *changes)
{
    const Layout *layout = coverage->transform->layout;
    AxisTest *test = &coverage->tests[axis];
    const double least = least_step(coverage, axis);
    const bool is_shortest = test->step <= SHRINKING * least;
    for (int total = 0; total < layout->total_count; total++, changes++) {
        const unsigned bit = test->open & 1U << total;
        const bool passes = is_smooth(changes, layout->precision) ||
                            (is_shortest && is_spread(changes, 1) && is_significant(changes, 1));
        const bool fails = !passes && (is_shortest || !is_significant(changes, 0));
        test->open &= passes || fails ? ~bit : ~0U;
        test->failed |= fails ? bit : 0;
    }
    test->step = fmax(test->step / SHRINKING, least);
}

/* An axis that changes many rows, but only by their rounding, has no effect. */
static void judge_far_moves(Coverage *coverage, int axis, const Changes *changes)
{
    const Layout *layout = coverage->transform->layout;
    AxisTest *test = &coverage->tests[axis];
    for (int total = 0; total < layout->total_count; total++, changes++) {
        if (!(test->open >> total & 1) || changes->rows < LEAST_HITS ||
            changes->weight <= working_set_pinnable(&coverage->sampling->set))
            continue;
        test->failed &= ~(1U << total);
        coverage->is_too_small |=
            changes->nonfinite || changes->squares[0] + changes->squares[1] >
                                      ROUNDING[layout->precision] * changes->value_squares;
    }
    test->open = 0;
}

/* Tests up to MOST_PAIRS of the open axes, and sets their `count`. */
static int test_some(Coverage *coverage, int *count, starling_error *error)
{
    RowSampling *sampling = coverage->sampling;
    const Transform *transform = coverage->transform;
    Evaluator *evaluator = sampling->solver.evaluator;
    int axes[MOST_PAIRS];
    *count = 0;
    sampling_point(sampling, 0, coverage->point);
    for (int axis = 0; axis < transform->dimension && *count < MOST_PAIRS; axis++) {
        if (!coverage->tests[axis].open)
            continue;
        for (int point = 0; point < 2; point++)
            transform_set_axis(transform, axis, moved_position(coverage, axis, point),
                               sampling_point(sampling, 1 + 2 * *count + point, coverage->point));
        axes[(*count)++] = axis;
    }
    if (!*count || (coverage->is_out_of_budget =
                        !sampling_spend(sampling, coverage->run, 1 + 2 * *count, coverage->burst)))
        return 0;
    Changes changes[MOST_PAIRS * MOST_TOTALS];
    TRY(evaluator->functions->measure_changes(
        evaluator, &(ChangeQuery){sampling->points, *count, changes}, error));
    for (int i = 0; i < *count; i++)
        (coverage->moves == MOVES_NEAR ? judge_steps : judge_far_moves)(
            coverage, axes[i], changes + (ptrdiff_t)i * transform->layout->total_count);
    return 0;
}

static int test_all(Coverage *coverage, starling_error *error)
{
    for (int count = 1; count && !coverage->is_out_of_budget && !coverage->is_too_small;)
        TRY(test_some(coverage, &count, error));
    return 0;
}

/* Pins the rows of `total` that the axes which have failed for it act on. */
static int pin_rows(Coverage *coverage, int total, bool *must_restart, starling_error *error)
{
    RowSampling *sampling = coverage->sampling;
    for (int point = 0; point < 2; point++) {
        bool is_new = false;
        void *moved = sampling_point(sampling, 1, coverage->point);
        sampling_point(sampling, 0, coverage->point);
        for (int axis = 0; axis < coverage->transform->dimension; axis++)
            if (coverage->tests[axis].failed >> total & 1) {
                transform_set_axis(coverage->transform, axis, moved_position(coverage, axis, point),
                                   moved);
                is_new = true;
            }
        for (int pass = 0; pass < MOST_PASSES && is_new && !coverage->is_too_small &&
                           sampling_spend(sampling, coverage->run, 2, coverage->burst);
             pass++) {
            TRY(working_set_pin_changed(&sampling->set, total, sampling->points, &is_new,
                                        &coverage->is_too_small, error));
            sampling_take_pins(sampling, is_new);
            *must_restart |= is_new;
        }
    }
    return 0;
}

static int run_tests(Coverage *coverage, const MethodFindings *findings, bool *must_restart,
                     starling_error *error)
{
    const Transform *transform = coverage->transform;
    RowSampling *sampling = coverage->sampling;
    const unsigned estimated = sampling->set.facts[SMALL_SUBSET].estimated;
    const bool tests_all = transform->dimension <= MOST_ALWAYS_TESTED || !findings->is_confirmed;
    for (int axis = 0; axis < transform->dimension; axis++) {
        const Coordinate *own = &transform->coordinates[axis];
        const double step = fmax(FIRST_STEP * unit_scale(own, coverage->position[axis]),
                                 SHRINKING * least_step(coverage, axis));
        if (!own->is_permuted && (tests_all || (findings->is_flat && findings->is_flat[axis])))
            coverage->tests[axis] = (AxisTest){fmin(step, 0.5), .open = estimated};
    }
    TRY(test_all(coverage, error));
    for (coverage->moves = MOVES_TO_BOUNDS; coverage->moves < MOVE_KINDS; coverage->moves++) {
        for (int axis = 0; axis < transform->dimension; axis++)
            coverage->tests[axis].open = coverage->tests[axis].failed;
        TRY(test_all(coverage, error));
    }
    for (coverage->moves = MOVES_TO_BOUNDS; coverage->moves < MOVE_KINDS; coverage->moves++)
        for (int total = 0; total < transform->layout->total_count; total++)
            TRY(pin_rows(coverage, total, must_restart, error));
    for (int axis = 0; estimated && !coverage->is_too_small && axis < transform->dimension; axis++)
        sampling->has_exact_axis |= coverage->tests[axis].failed == estimated;
    if (sampling->has_exact_axis && sampling->resolution > 0) {
        sampling->resolution = 0;
        *must_restart = true;
    }
    return 0;
}

/* A count jumps, and a quantile has the slope of a single row. */
static bool has_rough_total(const RowSampling *sampling)
{
    const Cost *cost = sampling->solver.evaluator->cost;
    for (int i = 0; i < cost->total_count; i++)
        if (sampling->set.facts[SMALL_SUBSET].estimated >> i & 1 &&
            (cost->totals[i].reduction == STARLING_QUANTILE ||
             cost->totals[i].reduction == STARLING_HISTOGRAM))
            return true;
    return false;
}

int coverage_review(RowSampling *sampling, SampledRun *run, Verdict *verdict, Burst *burst,
                    starling_error *error)
{
    const RunState state = explored(sampling, run);
    const Transform *transform =
        sampling->polisher->functions->inspect(sampling->polisher, 0).transform;
    Coverage coverage = {sampling,  run,         burst,
                         transform, state.point, .is_too_small = has_rough_total(sampling)};
    bool must_restart = false;
    int status = 0;
    if (!coverage.is_too_small && state.score.cost < INFINITY) {
        coverage.position = sampling_locate(sampling, transform, state.point);
        coverage.tests = calloc((size_t)transform->dimension, sizeof(AxisTest));
        status = coverage.tests ? run_tests(&coverage, &state.findings, &must_restart, error)
                                : NO_MEMORY(error);
        free(coverage.tests);
    }
    *verdict = coverage.is_too_small ? VERDICT_TOO_SMALL
               : must_restart        ? VERDICT_RESTART
                                     : VERDICT_SOUND;
    return status;
}
