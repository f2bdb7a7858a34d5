/* Opens the multistart solver: its memory, its methods' setup and its runs. */
#include "base/host.h"
#include "model/points.h"
#include "search/solvers/multistart.h"
#include "search/solvers/multistart_state.h"

/* With this many rows, reading them is most of the time of a batch that is smaller than this. */
enum { MANY_ROWS = 1 << 20, LEAST_BATCH_ON_MANY_ROWS = 32 };

/* With fewer slow calls for each slot in a batch, much of the time goes in waiting for its last. */
enum { CALLS_A_SLOT = 6 };

/* A point of the request has a row of positions here, and a method's particle about three more. */
static int64_t needed_bytes(const Multistart *multistart)
{
    const SearchOptions *options = multistart->solver.options;
    const int64_t n = multistart->transform.dimension;
    const Method *method = multistart->method;
    const int64_t particles =
        larger(options->size, method->fewest_particles ? method->fewest_particles((int)n) : 0);
    return options->runs * (options->size * (8 * n + point_bytes(multistart->layout) + 48) +
                            particles * (24 * n + 16));
}

static int take_memory(Multistart *multistart, bool least_squares, starling_error *error)
{
    const SearchOptions *options = multistart->solver.options;
    const int n = multistart->transform.dimension;
    const size_t size = (size_t)request_capacity(options),
                 relations = (size_t)multistart->solver.evaluator->relation_count;
    Allocations *memory = multistart->solver.memory;
    TRY(host_check_swarm(needed_bytes(multistart), error));
    multistart->starts = calloc_in(memory, (size_t)options->start_count + 1, n * sizeof(double));
    multistart->runs_end = multistart->runs = calloc_in(memory, (size_t)options->runs, sizeof(Run));
    multistart->positions = calloc_in(memory, size, n * sizeof(double));
    multistart->repaired = relations ? calloc_in(memory, size, n * sizeof(double)) : NULL;
    multistart->is_repaired = calloc_in(memory, size, sizeof(bool));
    multistart->repair_calls = calloc_in(memory, size, sizeof(int));
    multistart->points = calloc_in(memory, size, (size_t)point_bytes(multistart->layout));
    multistart->to_beat = calloc_in(memory, size, sizeof(double));
    multistart->costs = calloc_in(memory, size, sizeof(double));
    multistart->violations = calloc_in(memory, size, sizeof(double));
    multistart->constraints =
        relations ? calloc_in(memory, size, 2 * relations * sizeof(double)) : NULL;
    const size_t objectives = (size_t)multistart->solver.evaluator->cost->objective_count;
    multistart->objectives =
        objectives ? calloc_in(memory, size, objectives * sizeof(double)) : NULL;
    TRY(allocations_status(memory, error));
    return least_squares ? jacobian_batch_open(&multistart->jacobians, &multistart->transform,
                                               options->runs * most_jacobians(options->size, n),
                                               memory, error)
                         : 0;
}

/* With one run, the driver applies the job's target and stall rule. Only the first run has the
 * starts, or the runs would not be independent. */
static int open_runs(Multistart *multistart, MethodSetup setup, starling_error *error)
{
    const SearchOptions *options = multistart->solver.options;
    const StopRules never = stop_never();
    for (int i = 0; i < options->runs; i++, setup.seed++, setup.start_count = 0) {
        Run *run = multistart->runs_end++;
        *run = (Run){.best = NO_SCORE,
                     .leader = calloc_in(setup.memory, 1, (size_t)point_bytes(multistart->layout)),
                     .stall = stall_detector(options->runs > 1 ? &options->stop : &never)};
        TRY(run->leader ? multistart->method->open(&setup, &run->state, error) : NO_MEMORY(error));
    }
    return 0;
}

/* It must not depend on the devices, or neither would the result. */
static int least_batch(const Solver *solver)
{
    const SearchOptions *options = solver->options;
    if (options->parallel > 1 && !options->lookahead && !options->has_size)
        return CALLS_A_SLOT * options->parallel;
    if (options->has_size && !options->lookahead)
        return options->size;
    return evaluator_rows(solver->evaluator) >= MANY_ROWS || solver->rows != ALL_ROWS
               ? LEAST_BATCH_ON_MANY_ROWS
               : 1;
}

int multistart_open(Solver base, Solver **solver, starling_error *error)
{
    const SearchOptions *options = base.options;
    const Evaluator *evaluator = base.evaluator;
    const bool least_squares = evaluator->can.normal_equations &&
                               has_standard_errors(evaluator->layout) &&
                               options->method->uses_derivatives;
    Multistart *multistart = calloc_in(base.memory, 1, sizeof *multistart);
    if (!multistart)
        return NO_MEMORY(error);
    base.functions = &MULTISTART_FUNCTIONS;
    if (options->method->conclude)
        base.reserved = options->method->concluding_evaluations(options->stop.evaluations);
    *multistart = (Multistart){base,
                               least_squares && evaluator->layout->groups.count ? &GLOBAL_FIT_METHOD
                                                                                : options->method,
                               .layout = evaluator->layout};
    *solver = &multistart->solver;
    Transform *transform = &multistart->transform;
    TRY(transform_open(transform, evaluator->cost, evaluator->layout,
                       options->method->searches_magnitudes, base.memory, error));
    if (options->method->uses_derivatives)
        multistart->gradient_evaluations =
            gradient_batch_evaluations(evaluator, transform->dimension);
    bool *is_equality = calloc_in(base.memory, (size_t)evaluator->relation_count + 1, sizeof(bool));
    TRY(take_memory(multistart, least_squares, error));
    for (int64_t i = 0; i < options->start_count; i++)
        transform_to_box(transform, options->starts + i * options->start_dimension,
                         multistart->starts + i * transform->dimension);
    for (int i = 0; i < evaluator->relation_count; i++)
        is_equality[i] = evaluator->relations[i].is_equality;
    const MethodSetup setup = {
        .dimension = transform->dimension,
        .coordinates = transform->coordinates,
        .noise = evaluator->layout->precision == FLOAT32 ? FLT_EPSILON : 0,
        .seed = options->seed,
        .size = options->size,
        .least_batch = least_batch(&base),
        .lookahead = options->lookahead,
        .target = fmax(options->stop.target, options->limits ? options->limits->target : -INFINITY),
        .objective_count = evaluator->cost->objective_count,
        .least_squares = least_squares,
        .are_equations_exact = evaluator->layout->derivatives.has_jacobian,
        .groups = &multistart->jacobians.groups,
        .residuals = evaluator_residuals(evaluator),
        .gradient_evaluations = multistart->gradient_evaluations,
        .constraint_count = evaluator->relation_count,
        .is_equality = is_equality,
        .extreme_count = multistart->gradient_evaluations ? cost_extremes(evaluator->cost) : 0,
        .fidelity = base.rows == ALL_ROWS ? FIDELITY_WHOLE : FIDELITY_COARSE,
        .start_count = options->start_count,
        .starts = multistart->starts,
        .pso = &options->pso,
        .memory = base.memory};
    if (!(multistart->box = method_new_box(&setup)))
        return NO_MEMORY(error);
    if (multistart->gradient_evaluations)
        TRY(gradient_batch_open(&multistart->gradients, transform, multistart->box,
                                options->runs *
                                    most_gradients(options->size, multistart->gradient_evaluations),
                                base.memory, error));
    return open_runs(multistart, setup, error);
}
