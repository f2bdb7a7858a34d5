/* A step that is too long misses the cost's curvature, as beside a narrow peak far from zero. One
 * that is too short is lost in rounding. In between, the length of the Jacobian's column does not
 * depend on the step. So each axis tries shorter steps and then longer ones, until two neighbours
 * agree, and takes the pair that came nearest. The usual step nearly always passes at once. */
#include "search/least_squares/difference_steps.h"

#include "tasks/finite_differences.h"

#include <stdlib.h>

static const double RATIO = 8, AGREEMENT[] = {[FLOAT64] = 1e-6, [FLOAT32] = 1e-3};

/* On a logarithmic axis a larger share of the box could skip all the values that have an effect. */
static const double LARGEST_GROWTH = 0.125;

/* The steps that one axis has tried, in units of the box. */
typedef struct StepSearch {
    double first, first_norm;  /* the usual step, and its column's length in the variable's units */
    double step, norm;         /* the latest; 0 once the search has ended */
    double first_width, width; /* between the two sides of those, within the box */
    double best, disagreement;
    bool is_growing;
} StepSearch;

typedef struct Differencing {
    Evaluator *evaluator;
    JacobianBatch *batch;
    const UnitBox *box;
    const double *unit;
    double *differences, *sums;
    double *norms; /* by axis: the length of its latest column, in the variable's units */
    StepSearch *searches;
} Differencing;

static int evaluate(const Differencing *work, starling_error *error)
{
    const JacobianBatch *batch = work->batch;
    const GroupAxes *groups = &batch->groups;
    TRY(jacobian_batch_evaluate(work->batch, work->evaluator, work->differences, STARLING_INFLUENCE,
                                work->sums, error));
    for (ptrdiff_t axis = 0; !groups->count && axis < work->box->dimension; axis++)
        work->norms[axis] =
            sqrt(work->sums[axis * (work->box->dimension + 1)]) / batch->slopes[axis];
    for (int group = 0; group < groups->count; group++)
        for (int column = group ? groups->shared : 0; column < groups->width; column++) {
            const int axis = groups->axes[(ptrdiff_t)group * groups->width + column];
            if (axis >= 0)
                work->norms[axis] =
                    sqrt(group_curvature(groups, work->sums, group, column)) / batch->slopes[axis];
        }
    return 0;
}

static void set_step(const Differencing *work, ptrdiff_t axis, double step)
{
    const ptrdiff_t n = work->box->dimension;
    work->differences[n + axis] = fmax(work->unit[axis] - step, 0);
    work->differences[2 * n + axis] = fmin(work->unit[axis] + step, 1);
}

static double width_of(const Differencing *work, ptrdiff_t axis)
{
    const ptrdiff_t n = work->box->dimension;
    return work->differences[2 * n + axis] - work->differences[n + axis];
}

/* Moves on to the next step, or to 0 if there is none. */
static void advance(StepSearch *search, double shortest)
{
    if (!search->is_growing && search->step / RATIO < shortest) {
        search->is_growing = true;
        search->step = search->first;
        search->norm = search->first_norm;
        search->width = search->first_width;
    }
    const double longer = fmin(search->step * RATIO, search->step + LARGEST_GROWTH);
    search->step = !search->is_growing ? search->step / RATIO : search->step < 1 ? longer : 0;
}

/* Of two steps that agree, the longer has less noise. Near the ends of the box a `width` hardly
 * grows, and two that are nearly the same would agree whatever the cost. */
static void compare(StepSearch *search, double width, double norm, double agreement)
{
    const double ratio = fmax(width, search->width) / fmin(width, search->width);
    const double disagreement =
        fabs(norm - search->norm) / fmax(norm, search->norm) / (1 - 1 / (ratio * ratio));
    if (disagreement < search->disagreement) {
        search->disagreement = disagreement;
        search->best = search->is_growing ? search->step : search->step * RATIO;
    }
    search->norm = norm;
    search->width = width;
    search->step = disagreement <= agreement ? 0 : search->step;
}

/* Tries one more step on each axis that is still searching. Sets `*has_tried` if there was one. */
static int try_steps(const Differencing *work, bool *has_tried, starling_error *error)
{
    const UnitBox *box = work->box;
    *has_tried = false;
    for (int axis = 0; axis < box->dimension; axis++) {
        StepSearch *search = &work->searches[axis];
        if (search->step)
            advance(search, 4 * unit_resolution(&box->coordinates[axis], work->unit[axis]));
        set_step(work, axis, search->step);
        *has_tried |= search->step != 0;
    }
    if (*has_tried)
        TRY(evaluate(work, error));
    for (int axis = 0; axis < box->dimension; axis++)
        if (work->searches[axis].step)
            compare(&work->searches[axis], width_of(work, axis), work->norms[axis],
                    AGREEMENT[work->evaluator->layout->precision]);
    return 0;
}

/* The first Jacobian shows each coordinate's scale, which sets the usual steps. An exact one needs
 * no steps. */
static int search_steps(const Differencing *work, starling_error *error)
{
    const ptrdiff_t n = work->box->dimension;
    for (int round = 0; round < 2; round++) {
        const double *sums = round ? work->sums : NULL;
        if (work->batch->groups.count)
            group_differences(&work->batch->groups, work->box, work->unit, sums, true,
                              work->differences);
        else
            differences_around(work->box, work->unit, sums, true, work->differences);
        if (work->evaluator->layout->derivatives.has_jacobian)
            return 0;
        TRY(evaluate(work, error));
    }
    for (ptrdiff_t axis = 0; axis < n; axis++) {
        const double step = fmax(work->unit[axis] - work->differences[n + axis],
                                 work->differences[2 * n + axis] - work->unit[axis]);
        const double norm = work->norms[axis], width = width_of(work, axis);
        work->searches[axis] =
            (StepSearch){step, norm, step, norm, width, width, step, .disagreement = 0.1};
    }
    for (bool has_tried = true; has_tried;)
        TRY(try_steps(work, &has_tried, error));
    for (ptrdiff_t axis = 0; axis < n; axis++)
        set_step(work, axis, work->searches[axis].best);
    return 0;
}

int difference_steps_choose(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                            const double *unit, double *sums, double *differences,
                            starling_error *error)
{
    Differencing work = {evaluator,
                         batch,
                         box,
                         unit,
                         .norms = calloc((size_t)box->dimension, sizeof(double)),
                         .searches = calloc((size_t)box->dimension, sizeof(StepSearch))};
    work.sums = sums;
    work.differences = differences;
    const int status = work.norms && work.searches ? search_steps(&work, error) : NO_MEMORY(error);
    free(work.norms);
    free(work.searches);
    return status;
}
