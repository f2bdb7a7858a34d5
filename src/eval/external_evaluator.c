#include "eval/external_evaluator.h"

#include "model/points.h"

#include <math.h>
#include <string.h>

/* One side of a constraint of the caller's, as the relation sign * (value - limit). */
struct ExternalLimit {
    int constraint;
    double sign, limit;
};

/* Of an equality, for its tolerance. A smaller limit may be meant as 0. */
static const double LEAST_SIZE = 1e-6;

static int compiled_count(const ExternalEvaluator *external)
{
    return external->compiled ? external->compiled->relation_count : 0;
}

static int evaluate_compiled(ExternalEvaluator *external, const Request *request,
                             starling_error *error)
{
    const int64_t own = compiled_count(external), all = external->evaluator.relation_count;
    TRY(evaluator_evaluate(external->compiled,
                           &(Request){request->first_id, request->count, request->points,
                                      .constraints = external->values},
                           error));
    for (int64_t half = 0; half < 2 * request->count; half++)
        memcpy(request->constraints + half * all, external->values + half * own,
               (size_t)own * sizeof(double));
    return 0;
}

static int evaluate_callers(ExternalEvaluator *external, const Request *request,
                            starling_error *error)
{
    const starling_constraints *callers = &external->constraints;
    const int64_t all = external->evaluator.relation_count;
    for (int64_t i = 0; i < request->count * callers->count; i++)
        external->values[i] = NAN;
    external->is_interrupted = callers->evaluate(external->points, request->count,
                                                 external->is_searching && !request->costs,
                                                 external->values, callers->context);
    if (external->is_interrupted)
        return BAD_INPUT(error, "the caller's constraint function has ended the search");
    for (int64_t i = 0; i < request->count; i++) {
        double *relations = request->constraints + 2 * i * all;
        for (int k = compiled_count(external); k < all; k++) {
            const ExternalLimit *side = &external->limits[k];
            relations[k] = side->sign *
                           (external->values[i * callers->count + side->constraint] - side->limit);
            relations[all + k] = side->limit ? fmax(fabs(side->limit), LEAST_SIZE) : 1;
        }
    }
    return 0;
}

static int submit(Evaluator *evaluator, const Request *request, starling_error *error)
{
    ExternalEvaluator *external = (ExternalEvaluator *)evaluator;
    const Layout *layout = evaluator->layout;
    external->reply = (Reply){request->first_id, request->count};
    if (request->costs)
        external->request = request;
    for (int64_t i = 0; i < request->count; i++)
        point_unpack(layout, (const char *)request->points + i * point_bytes(layout),
                     external->points + i * layout->dimension);
    if (!request->constraints || !request->count)
        return 0;
    if (external->compiled)
        TRY(evaluate_compiled(external, request, error));
    return external->constraints.count ? evaluate_callers(external, request, error) : 0;
}

static int wait_for_reply(Evaluator *evaluator, Reply *reply, starling_error *error)
{
    (void)error;
    *reply = ((ExternalEvaluator *)evaluator)->reply;
    return 0;
}

void external_evaluator_answer(ExternalEvaluator *external, const double *values,
                               const double *violations)
{
    const Request *request = external->request;
    const int each = cost_value_count(external->evaluator.cost);
    for (int64_t i = 0; i < request->count; i++) {
        request->costs[i] = values[i * each];
        /* The first residual is often at a time of 0, where a model has a round value. */
        value_digits_add(&external->digits, values[i * each + each / 2]);
    }
    if (request->objectives)
        memcpy(request->objectives, values, (size_t)(request->count * each) * sizeof *values);
    if (violations)
        memcpy(request->violations, violations, (size_t)request->count * sizeof *violations);
}

static void add_limit(ExternalEvaluator *external, ExternalLimit side, bool is_equality)
{
    if (!isfinite(side.limit))
        return;
    external->limits[external->evaluator.relation_count] = side;
    external->relations[external->evaluator.relation_count++] =
        (Relation){is_equality, .is_external = true};
}

static int add_limits(ExternalEvaluator *external, starling_error *error)
{
    for (int i = 0; i < external->constraints.count; i++) {
        const double lower = external->constraints.lower[i], upper = external->constraints.upper[i];
        if (isnan(lower) || isnan(upper) || lower == INFINITY || upper == -INFINITY)
            return BAD_INPUT(error, "no value keeps constraint %d, which is from %s to %s", i,
                             number_text(lower).text, number_text(upper).text);
        add_limit(external, (ExternalLimit){i, 1, upper}, lower == upper);
        if (lower != upper)
            add_limit(external, (ExternalLimit){i, -1, lower}, false);
    }
    return 0;
}

int external_evaluator_open(ExternalEvaluator *external, const Cost *cost, const Layout *layout,
                            Evaluator *compiled, const starling_constraints *constraints,
                            int64_t capacity, Allocations *memory, starling_error *error)
{
    static const EvaluatorFunctions FUNCTIONS = {submit, .wait = wait_for_reply};
    *external =
        (ExternalEvaluator){{&FUNCTIONS,
                             {.violations = true},
                             cost,
                             layout,
                             .cluster = &external->alone,
                             .digits = &external->digits},
                            .compiled = compiled,
                            .constraints = constraints ? *constraints : (starling_constraints){0},
                            .alone = {.link = ALONE}};
    const size_t own = (size_t)compiled_count(external),
                 count = (size_t)external->constraints.count;
    external->points =
        calloc_in(memory, (size_t)capacity, (size_t)layout->dimension * sizeof(double));
    external->values = calloc_in(memory, (size_t)capacity, (2 * own + count) * sizeof(double));
    external->limits = calloc_in(memory, own + 2 * count, sizeof *external->limits);
    external->relations = calloc_in(memory, own + 2 * count, sizeof *external->relations);
    TRY(allocations_status(memory, error));
    if (compiled)
        memcpy(external->relations, compiled->relations, own * sizeof(Relation));
    external->evaluator.readers = compiled ? compiled->readers : NULL;
    external->evaluator.relations = external->relations;
    external->evaluator.relation_count = (int)own;
    return add_limits(external, error);
}
