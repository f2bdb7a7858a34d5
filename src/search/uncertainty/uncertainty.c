#include "search/uncertainty/uncertainty.h"

#include "base/clock.h"
#include "model/points.h"
#include "search/uncertainty/group_covariance.h"
#include "search/uncertainty/hessian.h"
#include "search/uncertainty/profiles.h"

/* A variance that correlations inflate this much is at the noise of float32's differences, and of a
 * Hessian's in either precision. */
static const double LARGEST_INFLATION = 1e8,
                    LARGEST_HESSIAN_INFLATION[] = {[FLOAT64] = 1e7, [FLOAT32] = 1e4};

/* Between the values of a likelihood that is printed, beside the 0.5 of one standard error. */
static const double LARGEST_SPACING = 0.05;

typedef struct Estimation {
    Multistart *multistart;
    Evaluator *evaluator;
    Outcome *outcome;
    FitSums fit; /* all zeros for a likelihood */
    Inverse inverse;
    int on_bounds; /* the coordinates of a likelihood that are held for that reason */
    Allocations memory;
} Estimation;

/* The precision may leave no room between two bounds. */
static bool is_free(const Evaluator *evaluator, int d)
{
    const Cost *cost = evaluator->cost;
    const Precision precision = evaluator->layout->precision;
    return bound_inward(precision, cost->lower[d], cost->upper[d]) !=
               bound_inward(precision, cost->upper[d], cost->lower[d]) &&
           variable_has_slope(variable_at(cost, d));
}

static int open_curvature(Estimation *work, Curvature *curvature, starling_error *error)
{
    const Evaluator *evaluator = work->evaluator;
    const size_t dimension = (size_t)evaluator->cost->dimension;
    *curvature =
        (Curvature){0, calloc_in(&work->memory, dimension, sizeof(int)),
                    calloc_in(&work->memory, dimension, sizeof(double)),
                    .matrix = calloc_in(&work->memory, dimension * dimension, sizeof(double))};
    for (int k = 0; k < evaluator->relation_count; k++)
        curvature->equality_count += evaluator->relations[k].is_equality;
    curvature->slopes = calloc_in(
        &work->memory, ((size_t)curvature->equality_count + 1) * dimension, sizeof(double));
    TRY(allocations_status(&work->memory, error));
    for (int d = 0; d < evaluator->cost->dimension; d++)
        if (is_free(evaluator, d))
            curvature->coordinates[curvature->count++] = d;
    return 0;
}

static int find_inverse(Estimation *work, starling_error *error)
{
    Evaluator *evaluator = work->evaluator;
    const Outcome *outcome = work->outcome;
    if (!evaluator->cost->likelihood)
        TRY(fit_sums_measure(work->multistart, outcome->point, &work->fit, &work->memory, error));
    if (evaluator->layout->groups.count)
        return group_covariance_invert(&work->fit, outcome->uncertainty.covariance, &work->inverse,
                                       &work->memory, error);
    Curvature curvature;
    TRY(open_curvature(work, &curvature, error));
    const int free = curvature.count;
    TRY(evaluator->cost->likelihood ? hessian_measure(evaluator, outcome->point, outcome->best.cost,
                                                      &curvature, &work->memory, error)
                                    : fit_sums_to_curvature(&work->fit, evaluator, outcome->point,
                                                            &curvature, &work->memory, error));
    work->on_bounds = free - curvature.count;
    if (curvature.has_kink)
        text_add(&work->outcome->warnings, "the likelihood has a kink at the best point, so its "
                                           "standard errors do not hold. Use output.intervals\n");
    if (evaluator->cost->likelihood &&
        value_digits_spacing(evaluator->digits, outcome->best.cost) > LARGEST_SPACING)
        text_add(&work->outcome->warnings,
                 "the likelihood is rounded to fewer than two decimals, so "
                 "its standard errors are rough. Give more digits\n");
    return covariance_invert(&curvature, &work->inverse, &work->memory, error);
}

/* Of a variable that the data determines. Very wide bounds say nothing of its scale. */
static double largest_error(const Cost *cost, int d, double value)
{
    const double width = cost->upper[d] - cost->lower[d];
    const double size = fmax(fmax(fabs(value), fabs(cost->start[d])), 1);
    return width > 1e7 ? fmin(width, 100 * size) : width;
}

/* Returns the factor of the covariance. A robust loss is no likelihood, so it has no information
 * criteria. */
static double add_statistics(const Estimation *work)
{
    const Cost *cost = work->evaluator->cost;
    const ResidualNoise *noise = &work->fit.noise;
    Uncertainty *own = &work->outcome->uncertainty;
    const int parameters = work->inverse.rank + work->on_bounds;
    const double count = !cost->likelihood       ? noise->sums[STARLING_PRESENCE]
                         : work->evaluator->rows ? (double)evaluator_rows(work->evaluator)
                                                 : NAN;
    const double squares = cost->loss ? work->outcome->best.cost : noise->sums[STARLING_INFLUENCE];
    const double deviance = cost->likelihood       ? 2 * work->outcome->best.cost
                            : cost->loss           ? NAN
                            : cost->absolute_sigma ? squares
                                                   : count * log(squares / count);
    const double variance = cost->likelihood ? 1 : noise_variance(noise, parameters);
    own->freedom = count - parameters;
    own->reduced_chi_square = cost->likelihood || own->freedom <= 0 ? NAN : squares / own->freedom;
    own->aic = deviance + 2 * parameters;
    own->bic = deviance + log(count) * parameters;
    own->unit_rise = cost->likelihood ? 0.5 : variance * noise_mean_bend(noise);
    return variance;
}

/* Whatever is not free has no variance, and what is free and not an axis has none that is known. */
static void add_covariance(const Estimation *work, double factor)
{
    const Inverse *inverse = &work->inverse;
    const Uncertainty *own = &work->outcome->uncertainty;
    const ptrdiff_t dimension = work->evaluator->cost->dimension, n = inverse->count;
    for (int d = 0; d < dimension; d++)
        own->errors[d] = is_free(work->evaluator, d) ? NAN : 0;
    for (ptrdiff_t i = 0; own->covariance && i < dimension * dimension; i++)
        own->covariance[i] =
            isnan(own->errors[i / dimension]) && isnan(own->errors[i % dimension]) ? NAN : 0;
    for (ptrdiff_t i = 0; own->covariance && i < n * n; i++)
        own->covariance[inverse->coordinates[i / n] * dimension + inverse->coordinates[i % n]] =
            factor * inverse->matrix[i];
    for (ptrdiff_t d = 0; d < dimension; d++)
        own->errors[d] = NAN;
    for (ptrdiff_t i = 0; i < n; i++)
        own->errors[inverse->coordinates[i]] = sqrt(factor * inverse->variances[i]);
}

/* Returns whether there are any. */
static bool mark_undetermined(const Estimation *work)
{
    const Cost *cost = work->evaluator->cost;
    const Precision precision = work->evaluator->layout->precision;
    const Uncertainty *own = &work->outcome->uncertainty;
    bool found = false;
    for (int i = 0; i < work->inverse.count; i++) {
        const int d = work->inverse.coordinates[i];
        const double largest = cost->likelihood ? LARGEST_HESSIAN_INFLATION[precision]
                               : isnan(own->errors[d]) || precision == FLOAT32 ? LARGEST_INFLATION
                                                                               : INFINITY;
        found |= own->is_undetermined[d] =
            own->errors[d] > largest_error(cost, d, work->outcome->point[d]) ||
            work->inverse.inflation[i] > largest;
    }
    return found;
}

static const char *find_reason(const Estimation *work, double factor, bool is_undetermined)
{
    const Uncertainty *own = &work->outcome->uncertainty;
    bool lacks_one = false;
    for (int i = 0; i < work->inverse.count; i++)
        lacks_one |= isnan(own->errors[work->inverse.coordinates[i]]) &&
                     is_free(work->evaluator, work->inverse.coordinates[i]);
    if (isnan(factor))
        return own->freedom > 0
                   ? "too few residuals are within cost.loss_scale; raise it"
                   : "there are no more residuals than free variables, so the noise is not known";
    if (lacks_one)
        return is_undetermined ? "the data does not determine some variables; a warning names them"
               : work->inverse.exists
                   ? "a variable that has no effect on the cost has no error"
                   : "the cost does not curve upwards in every direction at the best point";
    return work->on_bounds
               ? "a variable on a bound has no error, and the others' take it to be fixed"
               : NULL;
}

/* Huber's estimate of the variance rests on the residuals at which the loss still bends. */
static bool is_loss_too_narrow(const Estimation *work)
{
    static const double LEAST_SHARE = 0.25, ENOUGH_A_PARAMETER = 25;
    const ResidualNoise *noise = &work->fit.noise;
    const double share = noise_mean_bend(noise);
    return share < LEAST_SHARE &&
           share * noise->sums[STARLING_PRESENCE] < ENOUGH_A_PARAMETER * work->inverse.rank;
}

static int estimate(Estimation *work, starling_error *error)
{
    Outcome *outcome = work->outcome;
    Uncertainty *own = &outcome->uncertainty;
    const size_t dimension = (size_t)work->evaluator->cost->dimension;
    own->errors = calloc_in(&outcome->memory, dimension, sizeof(double));
    own->covariance = dimension <= MOST_FITTED
                          ? calloc_in(&outcome->memory, dimension * dimension, sizeof(double))
                          : NULL;
    own->is_undetermined = calloc_in(&outcome->memory, dimension, sizeof(bool));
    TRY(allocations_status(&outcome->memory, error));
    TRY(find_inverse(work, error));
    const double factor = add_statistics(work);
    add_covariance(work, factor);
    own->reason = find_reason(work, factor, mark_undetermined(work));
    if (isfinite(factor) && is_loss_too_narrow(work))
        text_add(&outcome->warnings, "few residuals are within cost.loss_scale, so the errors may "
                                     "be far too small. Set it to about the size of the noise\n");
    return 0;
}

static const char *find_obstacle(const Multistart *multistart, const Outcome *outcome)
{
    const Evaluator *evaluator = multistart->solver.evaluator;
    bool has_equality = false;
    for (int k = 0; k < evaluator->relation_count; k++)
        has_equality |= evaluator->relations[k].is_equality;
    if (evaluator->calls && call_queue_is_abandoned(evaluator->calls))
        return "the run was stopped before their calls were made";
    if (outcome->best.violation > 0 && (evaluator->cost->likelihood || has_equality))
        return "the best point breaks the constraints";
    if (evaluator->cost->likelihood)
        return evaluator->cost->dimension > hessian_most_axes(evaluator->layout)
                   ? "there are too many variables for a Hessian"
                   : NULL;
    return multistart->jacobians.capacity ? NULL
                                          : "there are too many variables for normal equations";
}

int uncertainty_estimate(Multistart *multistart, Outcome *outcome, starling_error *error)
{
    Evaluator *evaluator = multistart->solver.evaluator;
    const Cost *cost = evaluator->cost;
    Estimation work = {multistart, evaluator, .outcome = outcome};
    if (outcome->best.cost == INFINITY || !multistart->method->uses_derivatives ||
        !(cost->likelihood || (cost->least_squares && !cost->maximize)))
        return 0;
    if ((outcome->uncertainty.reason = find_obstacle(multistart, outcome)))
        return 0;
    const double start = clock_seconds();
    int status = estimate(&work, error);
    allocations_free(&work.memory);
    if (status)
        outcome->uncertainty = (Uncertainty){0};
    outcome->uncertainty.error_seconds = clock_seconds() - start;
    if (!status && multistart->solver.options->interval_level)
        status = profiles_find_intervals(&multistart->solver, outcome, error);
    if (evaluator->calls && call_queue_is_abandoned(evaluator->calls))
        outcome->uncertainty = (Uncertainty){.reason = find_obstacle(multistart, outcome)};
    outcome->uncertainty.interval_seconds =
        clock_seconds() - start - outcome->uncertainty.error_seconds;
    return status;
}
