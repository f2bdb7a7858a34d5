/* Without exact derivatives, each coordinate is differenced over a series of steps, from a few
 * roundings of the variable up to its range. The shortest steps are lost in rounding, and long ones
 * miss narrow features. So the slope is taken where neighbouring steps first agree, which depends
 * on the cost's own scale and not on the bounds. */
#include "commands/gradient.h"

#include "base/clock.h"
#include "model/points.h"

#include <float.h>
#include <math.h>

enum { MOST_STEPS = 64, MOST_POINTS = 2 * MOST_STEPS + 1, RATIO = 3 };

static const double AGREEMENT[] = {[FLOAT64] = 1e-5, [FLOAT32] = 1e-2};

typedef struct Differences {
    Problem *problem;
    const double *centre; /* as the precision holds it */
    int count;            /* of steps. Each has two points, and the centre follows them all */
    double offsets[MOST_POINTS];
    char *points;
    double *values; /* scratch: a point's coordinates */
    double costs[MOST_POINTS], *constraints;
} Differences;

static void set_point(Differences *differences, int index, int d, double offset)
{
    const Layout *layout = differences->problem->layout;
    void *point = differences->points + index * point_bytes(layout);
    memcpy(differences->values, differences->centre, layout->dimension * sizeof(double));
    differences->values[d] += offset;
    point_pack(layout, differences->problem->cost, differences->values, point);
    point_unpack(layout, point, differences->values);
    differences->offsets[index] = differences->values[d] - differences->centre[d];
}

/* Near a bound, both points of a step lie on the other side. */
static int evaluate_steps(Differences *differences, int d, starling_error *error)
{
    const Cost *cost = differences->problem->cost;
    const double x = differences->centre[d], below = x - cost->lower[d], above = cost->upper[d] - x;
    const double longest = fmax(below, above) / 2;
    double step =
        fmax(4 * precision_epsilon(differences->problem->layout->precision) * fabs(x),
             (x ? fmin(longest, fabs(x) / DBL_EPSILON) : longest) * pow(RATIO, 1 - MOST_STEPS));
    for (differences->count = 0; differences->count < MOST_STEPS && step > 0 && step <= longest;
         step *= RATIO) {
        const double side = above > below ? 1 : -1;
        set_point(differences, 2 * differences->count, d, side * step);
        set_point(differences, 2 * differences->count++ + 1, d,
                  side * (step <= fmin(below, above) ? -step : 2 * step));
    }
    set_point(differences, 2 * differences->count, d, 0);
    return problem_evaluate(differences->problem,
                            &(Request){.count = 2 * differences->count + 1,
                                       .points = differences->points,
                                       .costs = differences->costs,
                                       .constraints = differences->problem->layout->relation_count
                                                          ? differences->constraints
                                                          : NULL},
                            error);
}

/* The slope at the centre of the parabola through a step's points. The `values` are `stride` apart.
 * `*noise` is what their rounding alone may change it by. */
static double slope_over(const Differences *differences, const double *values, int64_t stride,
                         int64_t step, double *noise)
{
    const double centre = values[2 * (int64_t)differences->count * stride];
    const double a = differences->offsets[2 * step], b = differences->offsets[2 * step + 1];
    *noise = precision_epsilon(differences->problem->layout->precision) * fabs(centre / a);
    return ((values[2 * step * stride] - centre) / a * b -
            (values[(2 * step + 1) * stride] - centre) / b * a) /
           (b - a);
}

static double choose_slope(const Differences *differences, const double *values, int64_t stride)
{
    const double agreement = AGREEMENT[differences->problem->layout->precision];
    double best = NAN, least = INFINITY, noise = 0;
    bool has_agreed = false, has_moved = false;
    for (int step = 1; step + 1 < differences->count; step++) {
        const double shorter = slope_over(differences, values, stride, step - 1, &noise);
        const double longer = slope_over(differences, values, stride, step + 1, &noise);
        const double slope = slope_over(differences, values, stride, step, &noise);
        const double doubt = fabs(slope - shorter) + fabs(slope - longer) + noise;
        const bool agrees = doubt < agreement * fabs(slope);
        if (has_agreed && !(doubt < RATIO * RATIO * least))
            break;
        /* Steps too short to change a value of 0 say nothing. */
        if (!has_moved && (shorter != 0 || longer != 0))
            least = INFINITY, has_moved = true;
        if (doubt < least || (agrees && !has_agreed))
            best = slope, least = doubt;
        has_agreed |= agrees;
    }
    return best;
}

/* Writes the rows of `gradients` from `first` on. The first row is the cost's. */
static int take_differences(Problem *problem, const double *centre, int first, double *gradients,
                            Allocations *memory, starling_error *error)
{
    const Layout *layout = problem->layout;
    const int64_t n = layout->dimension, numbers = constraint_numbers(layout);
    Differences differences = {
        problem, centre, .points = calloc_in(memory, MOST_POINTS, (size_t)point_bytes(layout)),
        .values = calloc_in(memory, (size_t)n, sizeof(double)),
        .constraints = calloc_in(memory, MOST_POINTS, numbers * sizeof(double))};
    TRY(allocations_status(memory, error));
    for (int d = 0; d < n; d++) {
        TRY(evaluate_steps(&differences, d, error));
        for (int row = first; row <= layout->relation_count; row++)
            gradients[row * n + d] =
                row ? choose_slope(&differences, differences.constraints + row - 1, numbers)
                    : choose_slope(&differences, differences.costs, 1);
    }
    return 0;
}

static int find_gradients(Problem *problem, const double *point, double *gradients,
                          Allocations *memory, starling_error *error)
{
    const Layout *layout = problem->layout;
    const int64_t n = layout->dimension;
    void *packed = calloc_in(memory, 1, (size_t)point_bytes(layout));
    double *centre = calloc_in(memory, (size_t)n, sizeof *centre);
    TRY(allocations_status(memory, error));
    point_pack(layout, problem->cost, point, packed);
    point_unpack(layout, packed, centre);
    const int exact = layout->derivatives.has_gradient +
                      layout->derivatives.has_constraint_gradients * layout->relation_count;
    const Gradients wanted = {1, OF_THE_COST, exact, packed, .gradients = gradients};
    if (exact)
        TRY(problem_evaluate(problem, &(Request){.gradients = &wanted}, error));
    return exact > layout->relation_count
               ? 0
               : take_differences(problem, centre, exact, gradients, memory, error);
}

static void add_vector(cJSON *parent, const char *key, const Cost *cost, double *gradient)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++)
        for (int d = v->offset; d < v->offset + v->count; d++)
            gradient[d] = variable_has_slope(v) ? gradient[d] + 0.0 : NAN;
    json_add_numbers(parent, key, gradient, cost->dimension);
}

int gradient_admit(Problem *problem, starling_error *error)
{
    return problem_admit(problem, (Workload){MOST_POINTS, .wants_derivatives = true}, error);
}

int gradient_add(cJSON *root, Problem *problem, const double *point, starling_error *error)
{
    const int64_t n = problem->layout->dimension, relations = problem->layout->relation_count;
    Allocations memory = {0};
    double *gradients = calloc_in(&memory, (size_t)(1 + relations), n * sizeof(double));
    const double start = clock_seconds();
    const int status =
        gradients ? find_gradients(problem, point, gradients, &memory, error) : NO_MEMORY(error);
    if (!status) {
        json_add_number(root, "gradient_seconds", clock_seconds() - start);
        add_vector(root, "gradient", problem->cost, gradients);
        cJSON *list = relations ? json_add_list(root, "constraint_gradients") : NULL;
        for (int64_t i = 1; i <= relations; i++)
            add_vector(list, NULL, problem->cost, gradients + i * n);
        add_derivatives(root, &problem->deployment.generated);
    }
    allocations_free(&memory);
    return status;
}
