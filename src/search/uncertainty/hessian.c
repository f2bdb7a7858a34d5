#include "search/uncertainty/hessian.h"

#include "tasks/linear_algebra.h"

enum { MOST_BY_VALUES = 128, STEP_ROUNDS = 24, STEP_GROWTH = 256 };

/* A second difference that is less than this many times the cost's rounding says nothing. */
static const double LEAST_SIGNAL = 100;

/* With more rounding than this, a second difference has little to spare above it. */
static const double COARSE_ROUNDING = 1e-4;

typedef struct Differencing {
    Probes probes;
    Curvature *curvature; /* its scales are the steps */
    double cost, noise, epsilon;
    double *bends;       /* by axis: the second difference */
    double *multipliers; /* by equality */
} Differencing;

static bool uses_gradients(const Layout *layout)
{
    return layout->derivatives.has_gradient && !layout->equality_count;
}

int hessian_most_axes(const Layout *layout)
{
    return uses_gradients(layout) ? MOST_FITTED : MOST_BY_VALUES;
}

/* The longest step that both sides of coordinate `d` have room for. */
static double room_at(const Cost *cost, const double *point, int d)
{
    return variable_at(cost, d)->kind == VARIABLE_PERIODIC
               ? (cost->upper[d] - cost->lower[d]) / 4
               : fmin(cost->upper[d] - point[d], point[d] - cost->lower[d]);
}

static void drop_axes_on_bounds(const Differencing *work)
{
    const Cost *cost = work->probes.evaluator->cost;
    const double *point = work->probes.centre;
    Curvature *curvature = work->curvature;
    int kept = 0;
    for (int i = 0; i < curvature->count; i++) {
        const int d = curvature->coordinates[i];
        const double tiny = variable_at(cost, d)->kind == VARIABLE_LOG
                                ? 0
                                : 1e-12 * fmin(cost->upper[d] - cost->lower[d], 1);
        if (room_at(cost, point, d) > fmax(16 * work->epsilon * fabs(point[d]), tiny))
            curvature->coordinates[kept++] = d;
    }
    curvature->count = kept;
}

/* A power of two near `wanted`, which the precision adds to the coordinate exactly. */
static double usable_step(const Differencing *work, int axis, double wanted)
{
    const int d = work->curvature->coordinates[axis];
    const double *point = work->probes.centre;
    const double least = 64 * work->epsilon * fabs(point[d]);
    return ldexp(1,
                 ilogb(fmin(fmax(wanted, least), room_at(work->probes.evaluator->cost, point, d))));
}

/* Each step is lengthened or shortened until its second difference stands well above the rounding,
 * and is still small beside 1, which is that of one standard deviation. */
static int choose_steps(const Differencing *work, Probes *probes, starling_error *error)
{
    const Curvature *curvature = work->curvature;
    const double wanted = fmax(10 * sqrt(work->noise), 1e-4);
    const double spacing = value_digits_spacing(probes->evaluator->digits, work->cost);
    const double most_growth = spacing > COARSE_ROUNDING ? 2 : 4;
    double *steps = curvature->scales;
    for (int i = 0; i < curvature->count; i++)
        steps[i] = usable_step(work, i,
                               1e-3 * fmax(fabs(probes->centre[curvature->coordinates[i]]), 1e-6));
    bool has_changed = true;
    for (int round = 1; has_changed; round++) {
        TRY(probes_differentiate(probes, steps, error));
        has_changed = false;
        for (ptrdiff_t i = 0; i < curvature->count; i++) {
            const double bend = work->bends[i] =
                probes->costs[2 * i] + probes->costs[2 * i + 1] - 2 * work->cost;
            const double growth = isfinite(bend)
                                      ? fmin(sqrt(wanted / fmax(fabs(bend), spacing)), STEP_GROWTH)
                                      : 1.0 / STEP_GROWTH;
            const bool is_kept = round == STEP_ROUNDS || (growth > 0.5 && growth < most_growth);
            const double next = is_kept ? steps[i] : usable_step(work, (int)i, growth * steps[i]);
            has_changed |= next != steps[i];
            steps[i] = next;
        }
    }
    return 0;
}

/* A step that is so many times as long gives a smooth cost the square of that in its second
 * difference, and a kink only as much. */
static int look_for_kink(const Differencing *work, Probes *probes, Allocations *memory,
                         starling_error *error)
{
    enum { LONGER = 4 };
    Curvature *curvature = work->curvature;
    double *steps = calloc_in(memory, (size_t)curvature->count + 1, sizeof *steps);
    if (!steps)
        return NO_MEMORY(error);
    for (int i = 0; i < curvature->count; i++)
        steps[i] = usable_step(work, i, LONGER * curvature->scales[i]);
    TRY(probes_differentiate(probes, steps, error));
    for (ptrdiff_t i = 0; i < curvature->count; i++) {
        const double bend = probes->costs[2 * i] + probes->costs[2 * i + 1] - 2 * work->cost;
        curvature->has_kink |= steps[i] == LONGER * curvature->scales[i] &&
                               work->bends[i] > LEAST_SIGNAL * work->noise &&
                               2 * bend < LONGER * LONGER * work->bends[i];
    }
    return 0;
}

static int difference_gradients(const Differencing *work, Probes *probes, Allocations *memory,
                                starling_error *error)
{
    const Curvature *curvature = work->curvature;
    const Cost *cost = probes->evaluator->cost;
    const ptrdiff_t n = curvature->count, dimension = cost->dimension;
    double *gradients = calloc_in(memory, (size_t)(2 * n * dimension) + 1, sizeof(double));
    TRY(gradients ? probes_evaluate(probes, gradients, error) : NO_MEMORY(error));
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j < n; j++) {
            const double *above = gradients + 2 * i * dimension + curvature->coordinates[j];
            curvature->matrix[i > j ? i * n + j : j * n + i] +=
                cost_sign(cost) * (*above - above[dimension]) * curvature->scales[j] /
                (i == j ? 2 : 4);
        }
    return 0;
}

/* By least squares, from the probes on both sides of each axis. */
static int find_multipliers(const Differencing *work, Allocations *memory, starling_error *error)
{
    const Curvature *curvature = work->curvature;
    const ptrdiff_t n = curvature->count, m = curvature->equality_count;
    double *products = calloc_in(memory, (size_t)(m * m) + 1, sizeof(double));
    if (!products)
        return NO_MEMORY(error);
    for (ptrdiff_t k = 0; k < m; k++) {
        const double *slopes = curvature->slopes + k * n;
        for (ptrdiff_t other = 0; other <= k; other++)
            products[k * m + other] = algebra_dot((int)n, slopes, curvature->slopes + other * n);
        products[k * m + k] = products[k * m + k] ? products[k * m + k] * (1 + 1e-10) : 1;
        for (ptrdiff_t i = 0; i < n; i++)
            work->multipliers[k] -=
                slopes[i] * (work->probes.costs[2 * i] - work->probes.costs[2 * i + 1]) / 2;
    }
    if (algebra_factor((int)m, products))
        algebra_solve((int)m, products, work->multipliers);
    return 0;
}

static double lagrangian(const Differencing *work, int64_t probe)
{
    double sum = work->probes.costs[probe];
    for (int k = 0; k < work->curvature->equality_count; k++)
        sum += work->multipliers[k] * probes_equality(&work->probes, probe, k);
    return sum;
}

/* One row of the matrix at a time. The centre is the first probe, and the diagonal's are the last
 * two.
 */
static int difference_values(const Differencing *work, Probes *probes, starling_error *error)
{
    const Curvature *curvature = work->curvature;
    const double *steps = curvature->scales;
    for (int i = 0; i < curvature->count; i++) {
        double *row = curvature->matrix + (ptrdiff_t)i * curvature->count;
        probes->count = 0;
        probes_add(probes);
        for (int corner = 0; corner < 4 * i + 2; corner++) {
            probes_add(probes);
            probes_move(probes, i, corner % 2 ? -steps[i] : steps[i]);
            if (corner < 4 * i)
                probes_move(probes, corner / 4,
                            corner % 4 < 2 ? steps[corner / 4] : -steps[corner / 4]);
        }
        TRY(probes_evaluate(probes, NULL, error));
        for (int64_t j = 0, first = 1; j <= i; j++, first += 4)
            row[j] = j == i ? lagrangian(work, first) + lagrangian(work, first + 1) -
                                  2 * lagrangian(work, 0)
                            : (lagrangian(work, first) - lagrangian(work, first + 1) -
                               lagrangian(work, first + 2) + lagrangian(work, first + 3)) /
                                  4;
    }
    return 0;
}

/* An axis whose second difference is all rounding has no effect. */
static void clear_flat_axes(const Differencing *work)
{
    const Curvature *curvature = work->curvature;
    const ptrdiff_t n = curvature->count;
    for (ptrdiff_t i = 0; !curvature->equality_count && i < n; i++)
        for (ptrdiff_t j = 0;
             fabs(work->bends[i]) < fmin(LEAST_SIGNAL * work->noise, sqrt(work->noise) / 10) &&
             j < n;
             j++)
            curvature->matrix[i * n + j] = curvature->matrix[j * n + i] = 0;
}

int hessian_measure(Evaluator *evaluator, const double *point, double cost, Curvature *curvature,
                    Allocations *memory, starling_error *error)
{
    const double epsilon = precision_epsilon(evaluator->layout->precision);
    Differencing work = {
        {0},
        curvature,
        cost,
        fmax(epsilon * fmax(fabs(cost), 1), value_digits_spacing(evaluator->digits, cost)),
        epsilon,
        calloc_in(memory, (size_t)curvature->count + 1, sizeof(double)),
        calloc_in(memory, (size_t)curvature->equality_count + 1, sizeof(double))};
    TRY(probes_open(&work.probes, evaluator, curvature, point, 4 * (int64_t)curvature->count,
                    memory, error));
    drop_axes_on_bounds(&work);
    TRY(choose_steps(&work, &work.probes, error));
    if (uses_gradients(evaluator->layout)) {
        TRY(difference_gradients(&work, &work.probes, memory, error));
    } else {
        TRY(find_multipliers(&work, memory, error));
        TRY(difference_values(&work, &work.probes, error));
    }
    clear_flat_axes(&work);
    return curvature->equality_count ? 0 : look_for_kink(&work, &work.probes, memory, error);
}
