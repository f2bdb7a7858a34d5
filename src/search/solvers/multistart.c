#include "search/solvers/multistart.h"

#include "base/host.h"
#include "model/points.h"
#include "search/constraints/repair.h"
#include "search/constraints/violation.h"
#include "search/least_squares/standard_errors.h"
#include "search/solvers/gradient_batch.h"

#include <stdlib.h>
#include <string.h>

typedef struct Run {
    void *state; /* the method's */
    MethodBatch batch;
    Score best;
    void *leader; /* the best point, as it was evaluated */
    StallDetector stall;
    const char *stop;                /* why it has dropped out, or NULL */
    int64_t evaluations, iterations; /* its own, which stand still once it has dropped out */
} Run;

typedef struct Multistart {
    Solver solver;
    const Method *method;
    const Layout *layout;
    Transform transform;
    UnitBox *box;
    double *starts; /* in the box, with room for one more point */
    Run *runs, *runs_end;
    int64_t iteration;     /* the number that were told */
    bool is_out_of_budget; /* the latest ask could give nothing */

    /* The latest request. */
    char *points;
    double *positions; /* the same points in the box */
    double *to_beat, *costs, *violations, *constraints;
    JacobianBatch jacobians;
    GradientBatch gradients;
} Multistart;

static int count_active(const Multistart *multistart)
{
    int count = 0;
    for (const Run *run = multistart->runs; run < multistart->runs_end; run++)
        count += !run->stop;
    return count;
}

/* Of several with the same score, the first. */
static const Run *best_run(const Multistart *multistart)
{
    const Run *best = multistart->runs;
    for (const Run *run = best; run < multistart->runs_end; run++)
        best = score_better(run->best, best->best) ? run : best;
    return best;
}

/* A position that `may_be_start` and is one gives the start as the job wrote it, without the
 * rounding of the way into the box and back. */
static void place(const Multistart *multistart, const double *position, bool may_be_start,
                  void *point)
{
    const Transform *transform = &multistart->transform;
    const SearchOptions *options = multistart->solver.options;
    transform_from_box(transform, position, point);
    for (int64_t i = 0; may_be_start && i < options->start_count; i++)
        if (memcmp(position, multistart->starts + i * transform->dimension,
                   transform->dimension * sizeof *position) == 0)
            point_pack(transform->layout, transform->cost,
                       options->starts + i * options->start_dimension, point);
}

static void add_batch(Multistart *multistart, const MethodBatch *batch, Request *request)
{
    const size_t n = (size_t)multistart->transform.dimension;
    memcpy(multistart->positions + request->count * n, batch->points,
           batch->count * n * sizeof(double));
    for (int i = 0; i < batch->count; i++, request->count++) {
        place(multistart, batch->points + i * n, !multistart->iteration,
              multistart->points + request->count * point_bytes(multistart->layout));
        multistart->to_beat[request->count] = batch->to_beat[i];
        multistart->violations[request->count] = 0;
    }
    for (int i = 0; i < batch->jacobian_count; i++)
        jacobian_batch_add(&multistart->jacobians,
                           batch->differences + i * differences_length((int)n));
    for (int i = 0; i < batch->gradient_count; i++)
        gradient_batch_add(&multistart->gradients, batch->gradient_points + i * n);
}

/* The runs share what is left of the budget equally. */
static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    Jacobians *jacobians = &multistart->jacobians.jacobians;
    int64_t budget = solver_budget(solver, burst);
    int left = count_active(multistart);
    Gradients *gradients = &multistart->gradients.gradients;
    jacobians->count = gradients->count = 0;
    *request = solver_request(solver, burst, multistart->points, 0);
    for (Run *run = multistart->runs; left; run++) {
        if (run->stop)
            continue;
        TRY(multistart->method->ask(run->state, budget / left--, &run->batch, error));
        add_batch(multistart, &run->batch, request);
        budget -= run->batch.evaluations;
    }
    request->to_beat = multistart->to_beat;
    request->costs = multistart->costs;
    request->violations = multistart->violations;
    request->constraints = multistart->constraints;
    request->normal_equations = jacobians->count ? jacobians : NULL;
    request->gradients = gradients->count ? gradients : NULL;
    return repair_batch(&(RepairBatch){solver->evaluator, solver->options, &multistart->transform,
                                       multistart->box, request->count, multistart->positions,
                                       multistart->points, solver->interruption},
                        error);
}

/* The run's points are those of the request from `first` on. */
static void tell_points(const Multistart *multistart, Run *run, const Request *request,
                        int64_t first, Burst *burst)
{
    const int64_t bytes = point_bytes(multistart->layout);
    for (int i = 0; i < run->batch.count; i++) {
        const Score score =
            request_score(multistart->solver.evaluator,
                          multistart->solver.options->equality_tolerance, request, first + i);
        run->batch.costs[i] = score.cost;
        run->batch.violations[i] = score.violation;
        burst->nonfinite += score.cost == INFINITY;
        if (!score_better(score, run->best))
            continue;
        run->best = score;
        memcpy(run->leader, multistart->points + (first + i) * bytes, (size_t)bytes);
    }
}

/* Scores on a sample are only estimates, so no run drops out by them. */
static void apply_stop_rules(const Multistart *multistart, Run *run)
{
    if (multistart->solver.rows != ALL_ROWS)
        return;
    run->stop = stall_observe(&run->stall, run->best, run->iterations - 1);
    if (!run->stop && multistart->solver.options->stops_itself)
        run->stop = multistart->method->settled(run->state);
}

static int tell(Solver *solver, Burst *burst, const Request *request, starling_error *error)
{
    (void)error;
    Multistart *multistart = (Multistart *)solver;
    const size_t sums_length = normal_equations_length(multistart->transform.dimension);
    int64_t point = 0, evaluations = 0;
    int jacobian = 0, gradient = 0;
    for (Run *run = multistart->runs; run < multistart->runs_end; run++) {
        if (run->stop || !run->batch.evaluations)
            continue;
        tell_points(multistart, run, request, point, burst);
        point += run->batch.count;
        for (int i = 0; i < run->batch.jacobian_count; i++)
            jacobian_batch_read(&multistart->jacobians, jacobian++,
                                run->batch.sums + i * sums_length);
        for (int64_t i = 0; i < run->batch.gradient_count; i++)
            gradient_batch_read(&multistart->gradients, gradient++,
                                run->batch.gradients + i * multistart->transform.dimension);
        multistart->method->tell(run->state, &run->batch);
        evaluations += run->batch.evaluations;
        run->evaluations += run->batch.evaluations;
        run->iterations++;
        apply_stop_rules(multistart, run);
    }
    multistart->iteration++;
    multistart->is_out_of_budget = !evaluations;
    const Run *best = best_run(multistart);
    burst->steps = evaluations > 0;
    burst->costs = &best->best.cost;
    burst->violation = best->best.violation;
    burst->points = best->leader;
    burst->evaluations += evaluations;
    return 0;
}

static Forecast forecast(const Solver *solver)
{
    const Multistart *multistart = (const Multistart *)solver;
    const int64_t active = count_active(multistart), size = solver->options->size;
    const int64_t one_jacobian =
        multistart->jacobians.capacity ? 2 * multistart->transform.dimension + 1 : 0;
    return (Forecast){
        .least = multistart->method->splits_batches ? 1 : size * active,
        .most = larger(larger(one_jacobian, multistart->layout->derivatives.evaluations), size) *
                active,
        .stop = multistart->is_out_of_budget ? "evaluations"
                : active                     ? NULL
                                             : best_run(multistart)->stop};
}

static Score best(const Solver *solver, const void **point)
{
    const Run *run = best_run((const Multistart *)solver);
    *point = run->leader;
    return run->best;
}

static int forget(Solver *solver, Burst *burst, starling_error *error)
{
    (void)burst;
    Multistart *multistart = (Multistart *)solver;
    const Transform *transform = &multistart->transform;
    double *position =
        multistart->starts + (int64_t)solver->options->start_count * transform->dimension;
    double *values = calloc((size_t)multistart->layout->dimension, sizeof *values);
    int status = values ? 0 : NO_MEMORY(error);
    for (Run *run = multistart->runs; !status && run < multistart->runs_end; run++) {
        point_unpack(multistart->layout, run->best.cost < INFINITY ? run->leader : transform->blank,
                     values);
        transform_to_box(transform, values, position);
        run->best = NO_SCORE;
        run->stop = NULL;
        stall_restart(&run->stall, run->iterations);
        status = multistart->method->forget(run->state, position, error);
    }
    free(values);
    return status;
}

/* Whether a run that is read has dropped out is judged anew, by the present stop rules. */
static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    codec_count(codec, &multistart->iteration, MOST_COUNTED);
    for (Run *run = multistart->runs; run < multistart->runs_end; run++) {
        codec_scores(codec, &run->best, 1);
        codec_point(codec, multistart->layout, run->leader, run->best.cost < INFINITY);
        stall_serialize(&run->stall, codec);
        codec_count(codec, &run->evaluations, MOST_COUNTED);
        codec_count(codec, &run->iterations, MOST_COUNTED);
        TRY(multistart->method->serialize(run->state, codec, error));
        if (codec->is_reading)
            apply_stop_rules(multistart, run);
    }
    return 0;
}

/* Runs agree if their costs are this close, relatively, or their points are, as a share of each
 * range. */
static const double SAME_COST[] = {[FLOAT64] = 1e-9, [FLOAT32] = 1e-6}, SAME_PLACE = 1e-4;

static bool agree(const Multistart *multistart, const RunOutcome *run, const Outcome *outcome)
{
    const Transform *transform = &multistart->transform;
    const Score best = outcome->best;
    if (run->score.cost == INFINITY || (run->score.violation > 0) != (best.violation > 0))
        return false;
    bool is_near = true;
    for (int axis = 0; axis < transform->dimension; axis++) {
        const int d = transform_coordinate(transform, axis);
        const double gap = fabs(run->point[d] - outcome->point[d]);
        is_near &= gap <= (transform->coordinates[axis].levels
                               ? 0
                               : SAME_PLACE * transform_slope(transform, axis, outcome->point[d]));
    }
    return is_near || score_gap(run->score, best) <=
                          SAME_COST[transform->layout->precision] * score_size(best);
}

static int add_runs(const Multistart *multistart, Outcome *outcome, starling_error *error)
{
    const size_t count = (size_t)multistart->solver.options->runs,
                 n = (size_t)multistart->layout->dimension;
    if (!(outcome->runs =
              calloc_in(&outcome->memory, count, sizeof(RunOutcome) + n * sizeof(double))))
        return NO_MEMORY(error);
    outcome->run_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        const Run *run = &multistart->runs[i];
        RunOutcome *own = &outcome->runs[i];
        *own = (RunOutcome){run->best, (double *)(outcome->runs + count) + i * n,
                            run->stop ? run->stop : outcome->stop, .evaluations = run->evaluations};
        point_unpack(multistart->layout, run->leader, own->point);
        own->agrees = agree(multistart, own, outcome);
    }
    return 0;
}

static int summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    if (solver->options->runs > 1)
        TRY(add_runs(multistart, outcome, error));
    if (!multistart->jacobians.capacity || has_equality(solver->evaluator, false) ||
        outcome->best.cost == INFINITY)
        return 0;
    const size_t dimension = (size_t)multistart->layout->dimension;
    outcome->standard_errors = calloc_in(&outcome->memory, dimension, sizeof(double));
    outcome->is_undetermined = calloc_in(&outcome->memory, dimension, sizeof(bool));
    if (!outcome->standard_errors || !outcome->is_undetermined)
        return NO_MEMORY(error);
    return standard_errors(solver->evaluator, &multistart->jacobians, multistart->box,
                           outcome->point, outcome->standard_errors, outcome->is_undetermined,
                           error);
}

int64_t multistart_personal_bests(Solver *solver, double *points, double *costs)
{
    Multistart *multistart = (Multistart *)solver;
    const bool has_particles = multistart->method->personal_bests;
    int64_t count = 0;
    for (const Run *run = multistart->runs; run < multistart->runs_end; run++) {
        const double *positions = NULL;
        const Score *scores = &run->best;
        if (has_particles)
            multistart->method->personal_bests(run->state, &positions, &scores);
        for (int64_t i = 0; i < (has_particles ? solver->options->size : 1); i++, count++) {
            if (has_particles)
                place(multistart, positions + i * multistart->transform.dimension, true,
                      multistart->points);
            point_unpack(multistart->layout, has_particles ? multistart->points : run->leader,
                         points + count * multistart->layout->dimension);
            costs[count] = cost_sign(solver->evaluator->cost) * scores[i].cost;
        }
    }
    return count;
}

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
    const size_t size = (size_t)batch_size(options),
                 relations = (size_t)multistart->solver.evaluator->relation_count;
    Allocations *memory = multistart->solver.memory;
    TRY(host_check_swarm(needed_bytes(multistart), error));
    multistart->starts = calloc_in(memory, (size_t)options->start_count + 1, n * sizeof(double));
    multistart->runs_end = multistart->runs = calloc_in(memory, (size_t)options->runs, sizeof(Run));
    multistart->positions = calloc_in(memory, size, n * sizeof(double));
    multistart->points = calloc_in(memory, size, (size_t)point_bytes(multistart->layout));
    multistart->to_beat = calloc_in(memory, size, sizeof(double));
    multistart->costs = calloc_in(memory, size, sizeof(double));
    multistart->violations = calloc_in(memory, size, sizeof(double));
    multistart->constraints =
        relations ? calloc_in(memory, size, 2 * relations * sizeof(double)) : NULL;
    TRY(allocations_status(memory, error));
    const DerivativeLayout *derivatives = &multistart->layout->derivatives;
    if (derivatives->has_gradient && multistart->method->uses_derivatives)
        TRY(gradient_batch_open(&multistart->gradients, &multistart->transform,
                                options->runs *
                                    most_gradients(options->size, derivatives->evaluations),
                                memory, error));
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

int multistart_open(Solver base, Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {
        ask, tell, forecast, serialize, forget, best, .summarize = summarize};
    const SearchOptions *options = base.options;
    const Evaluator *evaluator = base.evaluator;
    const bool least_squares = evaluator->can.normal_equations &&
                               has_standard_errors(evaluator->layout) &&
                               options->method->uses_derivatives;
    Multistart *multistart = calloc_in(base.memory, 1, sizeof *multistart);
    if (!multistart)
        return NO_MEMORY(error);
    base.functions = &FUNCTIONS;
    *multistart = (Multistart){base, options->method, .layout = evaluator->layout};
    *solver = &multistart->solver;
    Transform *transform = &multistart->transform;
    TRY(transform_open(transform, evaluator->cost, evaluator->layout, base.memory, error));
    TRY(take_memory(multistart, least_squares, error));
    for (int64_t i = 0; i < options->start_count; i++)
        transform_to_box(transform, options->starts + i * options->start_dimension,
                         multistart->starts + i * transform->dimension);
    const MethodSetup setup = {.dimension = transform->dimension,
                               .coordinates = transform->coordinates,
                               .noise = evaluator->layout->precision == FLOAT32 ? FLT_EPSILON : 0,
                               .seed = options->seed,
                               .size = options->size,
                               .least_squares = least_squares,
                               .are_equations_exact = evaluator->layout->derivatives.has_jacobian,
                               .gradient_evaluations = evaluator->layout->derivatives.evaluations,
                               .is_constrained = evaluator->relation_count,
                               .start_count = options->start_count,
                               .starts = multistart->starts,
                               .pso = &options->pso,
                               .memory = base.memory};
    multistart->box = method_new_box(&setup);
    return multistart->box ? open_runs(multistart, setup, error) : NO_MEMORY(error);
}
