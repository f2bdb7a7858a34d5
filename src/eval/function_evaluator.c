#include "eval/function_evaluator.h"

#include "base/number.h"
#include "model/points.h"

enum { VALUES_A_CALL = 1 << 22 };

static int64_t values_a_point(const FunctionEvaluator *own)
{
    return cost_value_count(own->evaluator.cost);
}

/* A value that the function leaves out is NaN. A queue must have been given the points. */
static int call(const FunctionEvaluator *own, const double *points, int64_t count,
                starling_error *error)
{
    if (own->evaluator.calls)
        return call_queue_take(own->evaluator.calls, count, own->values, error);
    for (int64_t i = 0; i < count * values_a_point(own); i++)
        own->values[i] = NAN;
    own->external->is_interrupted =
        own->function.evaluate(points, count, own->values, own->function.context);
    return own->external->is_interrupted
               ? BAD_INPUT(error, "the caller's function has ended the search")
               : 0;
}

static double add_losses(const Cost *cost, const double *residuals)
{
    double sum = 0;
    for (int i = 0; i < cost->residuals; i++)
        sum += cost_of_residual(cost, residuals[i]);
    return sum;
}

/* Those of the request from `first` on, as far as one call takes them. */
static int evaluate_points(const FunctionEvaluator *own, const Request *request, int64_t first,
                           starling_error *error)
{
    Evaluator *external = &own->external->evaluator;
    const Request part = {
        .count = smaller(request->count - first, own->capacity),
        .points = (const char *)request->points + first * point_bytes(external->layout),
        .costs = request->costs ? request->costs + first : NULL,
        .objectives =
            request->objectives ? request->objectives + first * values_a_point(own) : NULL,
        .constraints = request->constraints
                           ? request->constraints + 2 * first * external->relation_count
                           : NULL};
    TRY(external->functions->submit(external, &part, error));
    if (!part.costs)
        return 0;
    TRY(call(own, own->external->points, part.count, error));
    external_evaluator_answer(own->external, own->values, NULL);
    for (int64_t i = 0; external->cost->residuals && i < part.count; i++)
        part.costs[i] = add_losses(external->cost, own->values + i * values_a_point(own));
    return 0;
}

/* Adds the products of one residual, as a Jacobian's kernel does. */
static void add_products(const FunctionEvaluator *own, const int *table, int64_t residual,
                         double *sums)
{
    const Cost *cost = own->evaluator.cost;
    const int width = jacobian_width(own->evaluator.layout), measure = table[2 * width + 1];
    const int64_t length = cost->residuals;
    const double *values = own->values + residual;
    double row[STARLING_MOST_COLUMNS_A_JACOBIAN + 1];
    bool has_slope = false;
    for (int column = 0; column < width; column++) {
        row[column] =
            values[table[2 + 2 * column] * length] - values[table[1 + 2 * column] * length];
        has_slope |= row[column] != 0;
    }
    const StarlingMeasured measured =
        starling_measure_is_plain(cost->loss, measure)
            ? (StarlingMeasured){*values, 1}
            : starling_measure(cost->loss, cost->loss_scale, measure, *values, has_slope);
    for (int first = 0; first <= width; first++) {
        row[first] = first < width ? row[first] * measured.factor : measured.value;
        for (int second = 0; second <= first; second++)
            *sums++ += row[first] * row[second];
    }
}

static int evaluate_jacobian(const FunctionEvaluator *own, Jacobians jacobian,
                             starling_error *error)
{
    const Layout *layout = own->evaluator.layout;
    for (int64_t i = 0; i < *jacobian.tables; i++)
        point_unpack(layout, (const char *)jacobian.points + i * point_bytes(layout),
                     own->points + i * layout->dimension);
    TRY(call(own, own->points, *jacobian.tables, error));
    memset(jacobian.sums, 0, (size_t)jacobian_products(layout) * sizeof(double));
    for (int i = 0; i < own->evaluator.cost->residuals; i++)
        add_products(own, jacobian.tables, i, jacobian.sums);
    return 0;
}

static int queue_points(const FunctionEvaluator *own, const void *points, Range range,
                        bool is_upcoming, starling_error *error)
{
    const Layout *layout = own->evaluator.layout;
    for (int64_t i = range.first; i < range.first + range.count; i++) {
        point_unpack(layout, (const char *)points + i * point_bytes(layout), own->points);
        TRY(call_queue_add(own->evaluator.calls, own->points, is_upcoming, error));
    }
    return 0;
}

/* In the order in which they are taken. */
static int queue_request(const FunctionEvaluator *own, const Request *request,
                         starling_error *error)
{
    TRY(queue_points(own, request->points, (Range){0, request->costs ? request->count : 0}, false,
                     error));
    for (int i = 0; request->normal_equations && i < request->normal_equations->count; i++) {
        const Jacobians one =
            jacobians_part(request->normal_equations, own->evaluator.layout, i, 1);
        TRY(queue_points(own, one.points, (Range){0, *one.tables}, false, error));
    }
    return queue_points(own, request->points, (Range){request->count, request->upcoming}, true,
                        error);
}

static int submit(Evaluator *evaluator, const Request *request, starling_error *error)
{
    FunctionEvaluator *own = (FunctionEvaluator *)evaluator;
    own->reply = (Reply){request->first_id, request->count};
    if (evaluator->calls)
        TRY(queue_request(own, request, error));
    for (int64_t first = 0; first < request->count; first += own->capacity)
        TRY(evaluate_points(own, request, first, error));
    for (int i = 0; request->normal_equations && i < request->normal_equations->count; i++)
        TRY(evaluate_jacobian(
            own, jacobians_part(request->normal_equations, evaluator->layout, i, 1), error));
    return 0;
}

static int wait_for_reply(Evaluator *evaluator, Reply *reply, starling_error *error)
{
    (void)error;
    *reply = ((FunctionEvaluator *)evaluator)->reply;
    return 0;
}

static bool announce(Evaluator *evaluator, const char *notice)
{
    const Listener listener = ((FunctionEvaluator *)evaluator)->listener;
    return listener.function &&
           listener.function(&(starling_progress){.notice = notice}, listener.context);
}

int function_evaluator_open(FunctionEvaluator *own, ExternalEvaluator *external,
                            starling_function function, Listener listener, int64_t capacity,
                            Allocations *memory, starling_error *error)
{
    static const EvaluatorFunctions FUNCTIONS = {submit, wait_for_reply, .announce = announce};
    const Layout *layout = external->evaluator.layout;
    *own = (FunctionEvaluator){external->evaluator, external, function, .listener = listener};
    own->evaluator.functions = &FUNCTIONS;
    own->evaluator.can.normal_equations = layout->has_residuals && !own->evaluator.cost->maximize;
    own->capacity = larger(smaller(capacity, VALUES_A_CALL / values_a_point(own)), 1);
    const int points = layout->has_residuals ? jacobian_points(layout) : 1;
    own->points = calloc_in(memory, (size_t)points, (size_t)layout->dimension * sizeof(double));
    own->values = calloc_in(memory, (size_t)larger(own->capacity, points),
                            (size_t)values_a_point(own) * sizeof(double));
    return allocations_status(memory, error);
}

int function_evaluator_residuals(const FunctionEvaluator *own, const double *point,
                                 const double **residuals, starling_error *error)
{
    *residuals = own->values;
    if (own->evaluator.calls)
        TRY(call_queue_add(own->evaluator.calls, point, false, error));
    return call(own, point, 1, error);
}
