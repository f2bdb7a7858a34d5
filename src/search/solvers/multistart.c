#include "search/solvers/multistart.h"

#include "model/points.h"
#include "search/constraints/repair.h"
#include "search/constraints/violation.h"
#include "search/solvers/multistart_state.h"

#include <stdlib.h>
#include <string.h>

static int count_active(const Multistart *multistart)
{
    int count = 0;
    for (const Run *run = multistart->runs; run < multistart->runs_end; run++)
        count += !run->stop;
    return count;
}

static int count_asked(const Multistart *multistart)
{
    int count = 0;
    for (const Run *run = multistart->runs; run < multistart->runs_end; run++)
        count += !run->stop && !run->is_waiting;
    return count;
}

void multistart_place(const Multistart *multistart, const double *position, bool may_be_start,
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

static void set_point(Multistart *multistart, int64_t index, const double *position,
                      bool is_repaired)
{
    const size_t n = (size_t)multistart->transform.dimension;
    memcpy(multistart->positions + index * n, position, n * sizeof(double));
    multistart_place(multistart, position,
                     !multistart->iteration || multistart->solver.evaluator->calls ||
                         multistart->method->assess,
                     multistart->points + index * point_bytes(multistart->layout));
    multistart->violations[index] = multistart->repair_calls[index] = 0;
    multistart->is_repaired[index] = is_repaired;
}

static void add_upcoming(Multistart *multistart, MethodBatch *batch, Request *request)
{
    for (int64_t i = 0; i < batch->upcoming_count; i++)
        set_point(multistart, request->count + request->upcoming++,
                  batch->upcoming + i * multistart->transform.dimension,
                  batch->upcoming_is_repaired[i]);
    batch->upcoming_count = 0;
}

static void add_batch(Multistart *multistart, const MethodBatch *batch, Request *request)
{
    const size_t n = (size_t)multistart->transform.dimension;
    for (int i = 0; i < batch->count; i++, request->count++) {
        set_point(multistart, request->count, batch->points + i * n,
                  !batch->is_repaired || batch->is_repaired[i]);
        multistart->to_beat[request->count] = batch->to_beat ? batch->to_beat[i] : INFINITY;
    }
    for (int i = 0; i < batch->jacobian_count; i++)
        jacobian_batch_add(&multistart->jacobians,
                           batch->differences + i * differences_length((int)n),
                           STARLING_ROOT_OF_LOSS);
    for (int i = 0; i < batch->gradient_count; i++)
        gradient_batch_add(&multistart->gradients,
                           batch->gradient_points + i * gradient_point_length(multistart->box));
}

static int repair(Multistart *multistart, int64_t count, starling_error *error)
{
    const Solver *solver = &multistart->solver;
    if (!solver->evaluator->relation_count)
        return 0;
    memcpy(multistart->repaired, multistart->positions,
           count * multistart->transform.dimension * sizeof(double));
    return repair_batch(
        &(RepairBatch){solver->evaluator, solver->options, &multistart->transform, multistart->box,
                       count, multistart->positions, multistart->points, multistart->is_repaired,
                       multistart->repaired, multistart->repair_calls, solver->interruption},
        error);
}

/* The runs share what is left of the budget equally. */
static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    Jacobians *jacobians = &multistart->jacobians.jacobians;
    int64_t budget = solver_budget(solver, burst);
    int left = count_asked(multistart);
    Gradients *gradients = &multistart->gradients.gradients;
    jacobians->count = gradients->count = 0;
    *request = solver_request(solver, burst, multistart->points, 0);
    for (Run *run = multistart->runs; left; run++) {
        if (run->stop || run->is_waiting)
            continue;
        TRY(multistart->method->ask(run->state, budget / left--, &run->batch, error));
        add_batch(multistart, &run->batch, request);
        budget -= run->batch.evaluations;
        burst->is_cut |= run->batch.is_cut;
    }
    for (Run *run = multistart->runs; run < multistart->runs_end; run++)
        add_upcoming(multistart, &run->batch, request);
    request->to_beat = multistart->to_beat;
    request->objectives = multistart->objectives;
    request->costs = multistart->costs;
    request->violations = multistart->violations;
    request->constraints = multistart->constraints;
    request->normal_equations = jacobians->count ? jacobians : NULL;
    request->gradients = gradients->count ? gradients : NULL;
    TRY(repair(multistart, request->count + request->upcoming, error));
    for (int64_t i = 0; multistart->layout->has_draw && i < request->count; i++)
        point_set_draw(multistart->layout, solver->options->seed, request->first_id + i,
                       multistart->points + i * point_bytes(multistart->layout));
    return 0;
}

static void tell_constraints(const Multistart *multistart, const MethodBatch *batch, int64_t first)
{
    const int64_t n = multistart->transform.dimension, m = multistart->box->constraint_count;
    if (batch->repaired_points)
        memcpy(batch->repaired_points, multistart->repaired + first * n,
               batch->count * n * sizeof(double));
    if (!batch->constraints)
        return;
    memcpy(batch->repair_calls, multistart->repair_calls + first, batch->count * sizeof(int));
    for (int64_t i = 0; i < batch->count; i++)
        memcpy(batch->constraints + i * m, multistart->constraints + 2 * (first + i) * m,
               m * sizeof(double));
}

/* Writes point `index` of the request's objectives as the search lowers them. Returns whether they
 * are all finite. */
static bool tell_objectives(const Multistart *multistart, int64_t index, double *objectives)
{
    const Cost *cost = multistart->solver.evaluator->cost;
    bool are_finite = true;
    for (int i = 0; i < cost->objective_count; i++) {
        objectives[i] =
            cost_sign(cost) * multistart->objectives[index * cost->objective_count + i] + 0.0;
        are_finite &= isfinite(objectives[i]) != 0;
    }
    return are_finite;
}

/* A polish begins by evaluating the best point again, so this takes no evaluation of its own.
 * A library may round differently in another batch. That is all there is of a sum of squares near
 * 0, so a difference must also show beside the earlier costs, or beside 1 if those are larger. */
static void warn_of_noise(Multistart *multistart, const Run *run, const char *point, Score score)
{
    static const double ROUNDING = 1e-6;
    const Layout *layout = multistart->layout;
    const double sign = cost_sign(multistart->solver.evaluator->cost), before = run->best.cost;
    if (!layout->is_custom || multistart->has_warned_of_noise || !isfinite(score.cost - before))
        return;
    multistart->largest_best = fmax(multistart->largest_best, fabs(before));
    const double scale = fmax(fabs(before), ROUNDING * fmin(multistart->largest_best, 1));
    if (fabs(score.cost - before) <= ROUNDING * scale ||
        memcmp(point, run->leader, (size_t)point_bytes(layout)) != 0)
        return;
    multistart->has_warned_of_noise = true;
    text_format(
        &multistart->solver.state->outcome->warnings,
        "the cost does not repeat: at one point it gave %.9g and then %.9g. The result will be "
        "the luckiest draw unless cost.noisy is set\n",
        sign * before, sign * score.cost);
}

/* The run's points are those of the request from `first` on. */
static void tell_points(Multistart *multistart, Run *run, const Request *request, int64_t first,
                        Burst *burst)
{
    const int64_t bytes = point_bytes(multistart->layout);
    const int objectives = multistart->solver.evaluator->cost->objective_count;
    if (multistart->constraints)
        tell_constraints(multistart, &run->batch, first);
    for (int i = 0; i < run->batch.count; i++) {
        Score score =
            request_score(multistart->solver.evaluator,
                          multistart->solver.options->equality_tolerance, request, first + i);
        if (objectives && !tell_objectives(multistart, first + i,
                                           run->batch.objectives + (int64_t)i * objectives))
            score = NO_SCORE;
        run->batch.costs[i] = score.cost;
        run->batch.violations[i] = score.violation;
        burst->nonfinite += score.cost == INFINITY;
        if (multistart->method->assess)
            continue;
        warn_of_noise(multistart, run, multistart->points + (first + i) * bytes, score);
        if (!score_better(score, run->best))
            continue;
        run->best = score;
        memcpy(run->leader, multistart->points + (first + i) * bytes, (size_t)bytes);
    }
}

/* Scores on a subset are only estimates, so no run drops out by them unless it can go no further.
 */
void multistart_apply_stop_rules(const Multistart *multistart, Run *run, bool is_partial)
{
    if (multistart->solver.rows == ALL_ROWS) {
        run->stop =
            stall_observe(&run->stall, run->best, run->iterations - !is_partial, is_partial);
        if (!run->stop && !is_partial && multistart->solver.options->stops_itself)
            run->stop = multistart->method->settled(run->state);
    }
    if (!run->stop && findings_of(multistart, run).is_exhausted)
        run->stop = "settled";
}

static void end_waiting(const Multistart *multistart)
{
    for (Run *run = multistart->runs; run < multistart->runs_end; run++)
        run->is_waiting = false;
}

static void take_assessment(Multistart *multistart, Run *run, Burst *burst)
{
    const double *position = NULL;
    multistart->assessment = multistart->method->assess(run->state, &position);
    burst->assessment = &multistart->assessment;
    run->best = multistart->assessment.score;
    if (run->best.cost < INFINITY)
        multistart_place(multistart, position, true, run->leader);
}

static void set_noise(const Multistart *multistart, Run *run, double noise)
{
    run->noise = noise;
    if (multistart->method->set_noise)
        multistart->method->set_noise(run->state, fmax(noise, multistart->box->noise));
}

/* Without a real coordinate there are no differences to lengthen. */
static void follow_rounding(const Multistart *multistart, Run *run)
{
    const Evaluator *evaluator = multistart->solver.evaluator;
    const int residuals = evaluator->cost->residuals;
    const double value = residuals ? sqrt(fabs(run->best.cost) / residuals) : run->best.cost;
    const double noise = value_digits_noise(evaluator->digits, value);
    for (int i = 0; noise != run->noise && i < multistart->box->dimension; i++)
        if (!multistart->box->coordinates[i].levels)
            set_noise(multistart, run, noise);
}

static int tell(Solver *solver, Burst *burst, const Request *request, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    const size_t sums_length = multistart->jacobians.sums_length;
    int64_t point = 0, evaluations = 0;
    int jacobian = 0, gradient = 0;
    for (Run *run = multistart->runs; run < multistart->runs_end; run++) {
        if (run->stop || run->is_waiting || !run->batch.evaluations)
            continue;
        tell_points(multistart, run, request, point, burst);
        point += run->batch.count;
        for (int i = 0; i < run->batch.jacobian_count; i++)
            jacobian_batch_read(&multistart->jacobians, jacobian++,
                                run->batch.sums + i * sums_length);
        for (int i = 0; i < run->batch.gradient_count; i++)
            gradient_batch_read(&multistart->gradients, gradient++,
                                run->batch.gradients + i * gradients_length(multistart->box));
        TRY(multistart->method->tell(run->state, &run->batch, error));
        if (multistart->method->assess)
            take_assessment(multistart, run, burst);
        if (!run->batch.is_cut)
            follow_rounding(multistart, run);
        evaluations += run->batch.evaluations;
        run->evaluations += run->batch.evaluations;
        run->is_waiting = !run->batch.is_partial;
        run->iterations += run->is_waiting;
        multistart_apply_stop_rules(multistart, run, run->batch.is_partial);
    }
    burst->is_partial = count_asked(multistart) > 0;
    multistart->iteration += !burst->is_partial;
    if (!burst->is_partial)
        end_waiting(multistart);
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
    const int width = multistart->layout->groups.width;
    const int64_t one_jacobian = width ? 2 * width + 2
                                 : multistart->jacobians.capacity
                                     ? 2 * multistart->transform.dimension + 1
                                     : 0;
    return (Forecast){.least = multistart->method->splits_batches ? 1 : size * active,
                      .most = larger(larger(one_jacobian, multistart->gradient_evaluations), size) *
                              active,
                      .tells_cuts = multistart->method->splits_batches,
                      .reserved = multistart->method->conclude ? solver->reserved : 0,
                      .stop = multistart->is_out_of_budget ? "evaluations"
                              : active                     ? NULL
                                                           : best_run(multistart)->stop};
}

static bool conclude(Solver *solver)
{
    const Multistart *multistart = (const Multistart *)solver;
    if (!multistart->method->conclude || (multistart->is_out_of_budget && !solver->reserved))
        return false;
    solver->reserved = 0;
    multistart->runs->stop = NULL;
    return multistart->method->conclude(multistart->runs->state);
}

static RunState inspect(const Solver *solver, int index)
{
    const Multistart *multistart = (const Multistart *)solver;
    const Run *run = &multistart->runs[index];
    const MethodFindings findings = findings_of(multistart, run);
    return (RunState){run->best, run->leader,
                      findings.is_exhausted || multistart->method->settled(run->state), findings,
                      &multistart->transform};
}

static void set_accuracy(Solver *solver, Accuracy accuracy)
{
    const Multistart *multistart = (const Multistart *)solver;
    for (const Run *run = multistart->runs; run < multistart->runs_end; run++)
        if (multistart->method->set_accuracy)
            multistart->method->set_accuracy(run->state, accuracy);
}

static void end_run(Solver *solver, int run, const char *stop)
{
    ((Multistart *)solver)->runs[run].stop = stop;
}

/* Has a run's method begin anew from `start`, or with NULL from the run's best point. */
static int restart(const Multistart *multistart, const Run *run, const void *start,
                   starling_error *error)
{
    const Transform *transform = &multistart->transform;
    double *position = multistart->starts +
                       (int64_t)multistart->solver.options->start_count * transform->dimension;
    double *values = calloc((size_t)multistart->layout->dimension, sizeof *values);
    if (!values)
        return NO_MEMORY(error);
    point_unpack(multistart->layout,
                 start                       ? start
                 : run->best.cost < INFINITY ? run->leader
                                             : transform->blank,
                 values);
    transform_to_box(transform, values, position);
    free(values);
    return multistart->method->forget(run->state, position, start == NULL, error);
}

int multistart_adopt(Multistart *multistart, Run *run, const void *point, const double *position,
                     Score score, starling_error *error)
{
    run->best = score;
    memcpy(run->leader, point, (size_t)point_bytes(multistart->layout));
    TRY(multistart->method->offer(run->state, position, score, error));
    multistart_apply_stop_rules(multistart, run, true);
    if (!count_asked(multistart))
        end_waiting(multistart);
    return 0;
}

static int forget(Solver *solver, const void *const *starts, Burst *burst, starling_error *error)
{
    (void)burst;
    Multistart *multistart = (Multistart *)solver;
    for (Run *run = multistart->runs; run < multistart->runs_end; run++) {
        TRY(restart(multistart, run, starts ? starts[run - multistart->runs] : NULL, error));
        run->best = NO_SCORE;
        run->stop = NULL;
        stall_restart(&run->stall, run->iterations);
    }
    return 0;
}

/* Whether a run that is read has dropped out is judged anew, by the present stop rules. */
static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    ValueDigits *digits = codec_has_format(codec, 5) ? solver->evaluator->digits : NULL;
    codec_count(codec, &multistart->iteration, MOST_COUNTED);
    if (digits)
        value_digits_serialize(digits, codec);
    for (Run *run = multistart->runs; run < multistart->runs_end; run++) {
        codec_scores(codec, &run->best, 1);
        codec_point(codec, multistart->layout, run->leader, run->best.cost < INFINITY);
        stall_serialize(&run->stall, codec);
        codec_count(codec, &run->evaluations, MOST_COUNTED);
        codec_count(codec, &run->iterations, MOST_COUNTED);
        if (codec_has_format(codec, 3)) {
            codec_flag(codec, &run->is_waiting);
            codec_flag(codec, &run->batch.is_partial);
        }
        if (digits) {
            codec_positions(codec, &run->noise, 1);
            set_noise(multistart, run, run->noise);
        }
        TRY(multistart->method->serialize(run->state, codec, error));
        if (codec->has_lost_search)
            TRY(restart(multistart, run, NULL, error));
        if (codec->is_reading)
            multistart_apply_stop_rules(multistart, run, run->batch.is_partial);
    }
    if (codec->is_reading && !count_asked(multistart))
        end_waiting(multistart);
    return 0;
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
                multistart_place(multistart, positions + i * multistart->transform.dimension, true,
                                 multistart->points);
            point_unpack(multistart->layout, has_particles ? multistart->points : run->leader,
                         points + count * multistart->layout->dimension);
            costs[count] = cost_sign(solver->evaluator->cost) * scores[i].cost;
        }
    }
    return count;
}

const SolverFunctions MULTISTART_FUNCTIONS = {ask,
                                              tell,
                                              forecast,
                                              serialize,
                                              forget,
                                              inspect,
                                              set_accuracy,
                                              end_run,
                                              .conclude = conclude,
                                              .summarize = multistart_summarize};
