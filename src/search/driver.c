#include "search/driver.h"

#include "base/clock.h"
#include "base/file.h"
#include "search/constraints/violation.h"
#include "search/progress.h"

#include <inttypes.h>
#include <string.h>

/* Long enough to hide a round trip to the device, and short enough for progress and signals. */
static const double BURST_SECONDS = 0.02;
enum { BURST_GROWTH = 8 };

const char *const OUTPUT_KEYS[OUTPUTS] = {"output.history", "output.checkpoint", "output.report",
                                          "output.arrays", "output.front"};

static void plan_burst(Search *search, int64_t iteration, int64_t most_steps)
{
    const SearchState *state = &search->state;
    search->burst = (Burst){iteration, most_steps, state->stall.stop_rules,
                            state->outcome->best.cost, .leader = state->leader};
}

/* The caller's limits come first, then the rules on the best point, the solver's own, and the job's
 * limits. */
static int apply_stop_rules(Search *search, starling_error *error)
{
    const SearchOptions *options = search->options;
    Outcome *outcome = search->state.outcome;
    const Forecast next = search_forecast(search);
    const char *const reasons[] = {
        search->cut_short,
        options->limits ? limits_observe(&search->limits, options->limits, outcome,
                                         state_progress(&search->state), next.is_provisional)
                        : NULL,
        search->state.stall_verdict, next.stop,
        stop_reason(&options->stop, search_spent(search, next), next.least)};
    for (int i = 0; !outcome->stop && i < COUNT_OF(reasons); i++)
        outcome->stop = reasons[i];
    return text_status(&search->limits.gains, error);
}

/* Books a finished burst. All ranks go by the clock of rank 0, so that they stop together. */
static int take_burst(Search *search, starling_error *error)
{
    static const double NONE = INFINITY;
    Evaluator *evaluator = search->evaluator;
    const Burst *burst = &search->burst;
    const Outcome *outcome = search->state.outcome;
    const Forecast next = search_forecast(search);
    TRY(cluster_tell(evaluator->cluster, clock_seconds() - search->start, error));
    const double now = evaluator->cluster->headers[0].value;
    double seconds = now - outcome->seconds;
    state_take(&search->state, burst, now, next.is_provisional);
    if (!burst->steps)
        return 0;
    if (evaluator->functions->note_iteration)
        evaluator->functions->note_iteration(evaluator, seconds, !next.rows && !next.problems);
    search->partial_seconds += seconds;
    if (burst->is_partial)
        return 0;
    seconds = search->partial_seconds;
    search->partial_seconds = 0;
    search->pace = fmax(seconds / burst->steps, 1e-9);
    if (search->observer.burst)
        search->observer.burst(search->observer.context, outcome,
                               burst->violation > 0 ? &NONE : burst->costs, burst->steps, seconds);
    return 0;
}

/* ---- A cost that is made of calls ---- */

static void record_call(void *context, const double *numbers, bool has_failed)
{
    checkpoint_record_call(&((Search *)context)->checkpoint, numbers, has_failed);
}

/* The solver took the calls that never ended for evaluations that were not finite. */
static void discount_abandoned(Search *search)
{
    const int64_t all = call_queue_counts(search->evaluator->calls).abandoned;
    search->burst.evaluations = larger(search->burst.evaluations - (all - search->abandoned), 0);
    search->burst.nonfinite = larger(search->burst.nonfinite - (all - search->abandoned), 0);
    search->abandoned = all;
}

/* ---- The loop ---- */

static bool is_hurried(const char *stop)
{
    return strcmp(stop, "seconds") == 0 || strcmp(stop, "interrupted") == 0;
}

/* Whether a search that stops for this reason has another burst to make. In a hurry it starts no
 * call, but takes those that have ended. Otherwise a noisy cost gets its fresh draws. */
static int goes_on(Search *search, const char *stop, bool *does, starling_error *error)
{
    CallQueue *calls = search->evaluator->calls;
    Solver *solver = search->solver;
    if (calls && (is_hurried(stop) || call_queue_is_abandoned(calls))) {
        TRY(call_queue_abandon(calls, error));
        *does = call_queue_has_untaken(calls) && !search_forecast(search).stop &&
                search->last_bursts <= 2 * MOST_PARALLEL;
        return 0;
    }
    *does = strcmp(stop, "interrupted") != 0 && solver->functions->conclude &&
            solver->functions->conclude(solver);
    return 0;
}

/* Holds back the search's stop while it has last bursts to make. Those are part of its last
 * iteration, and of no checkpoint. */
static int plan_last_burst(Search *search, const char *stop, starling_error *error)
{
    Outcome *outcome = search->state.outcome;
    bool does = false;
    if (!search->held_stop && (search->evaluator->calls || search->evaluator->cost->is_noisy))
        TRY(checkpoint_take_last(&search->checkpoint, error));
    TRY(goes_on(search, stop, &does, error));
    search->held_stop = does ? stop : NULL;
    search->last_bursts += does;
    outcome->stop = does ? NULL : stop;
    plan_burst(search, outcome->iteration, 1);
    return 0;
}

/* Says when a device failed. A failure that came from another rank says so already. */
static int blame_iteration(const Search *search, starling_error *error)
{
    const bool is_one = search->solver->functions->tell || search->burst.most_steps == 1;
    return error->status == STARLING_DEVICE_FAILED && !search->evaluator->cluster->has_failed
               ? error_prefix(error, "in iteration %" PRId64 "%s: ", search->burst.iteration,
                              is_one ? "" : " or soon after")
               : error->status;
}

int search_submit(Search *search, starling_error *error)
{
    Solver *solver = search->solver;
    Request *request = &search->request;
    const Forecast next = search_forecast(search);
    if (solver_budget(solver, &search->burst) < next.most || next.may_be_cut)
        TRY((next.tells_cuts ? checkpoint_take : checkpoint_take_last)(&search->checkpoint, error));
    *request = (Request){0};
    search->asked_at = clock_seconds();
    if (solver->functions->ask(solver, &search->burst, request, error))
        return blame_iteration(search, error);
    if (search->burst.is_cut)
        checkpoint_keep_latest(&search->checkpoint);
    if (!search->options->prune)
        request->to_beat = NULL;
    return search->evaluator->functions->submit(search->evaluator, request, error)
               ? blame_iteration(search, error)
               : 0;
}

int search_collect(Search *search, starling_error *error)
{
    Solver *solver = search->solver;
    const SearchOptions *options = search->options;
    const Outcome *outcome = search->state.outcome;
    if (evaluator_collect(search->evaluator, &search->request, error) ||
        (solver->functions->tell &&
         solver->functions->tell(solver, &search->burst, &search->request, error)))
        return blame_iteration(search, error);
    if (search->evaluator->calls)
        discount_abandoned(search);
    search->burst.is_partial |= search->held_stop != NULL;
    TRY(take_burst(search, error));
    if (search->held_stop)
        return plan_last_burst(search, search->held_stop, error);
    TRY(apply_stop_rules(search, error));
    if (!outcome->stop)
        TRY(checkpoint_update(&search->checkpoint, error));
    TRY(search_report_progress(search, error));
    if (outcome->stop)
        return plan_last_burst(search, outcome->stop, error);
    const int64_t steps = smaller(BURST_GROWTH * (int64_t)search->burst.steps,
                                  (int64_t)ceil(BURST_SECONDS / fmax(search->pace, 1e-9)));
    plan_burst(search, outcome_whole_iteration(outcome) + 1,
               smaller(steps, stop_steps_left(&options->stop,
                                              search_spent(search, search_forecast(search)),
                                              options->size, search->pace)));
    return 0;
}

int search_summarize(const Search *search, Outcome *outcome, starling_error *error)
{
    Solver *solver = search->solver;
    return solver->functions->summarize ? solver->functions->summarize(solver, outcome, error) : 0;
}

/* A search that has run out of counts or of progress is in no hurry, so what it has found on a
 * subset is polished, unless that is interrupted. */
static int close_on_all_rows(Search *search, starling_error *error)
{
    Solver *solver = search->solver;
    const Outcome *outcome = search->state.outcome;
    bool is_in_haste = strcmp(outcome->stop, "iterations") != 0 &&
                       strcmp(outcome->stop, "evaluations") != 0 &&
                       strcmp(outcome->stop, "stall_iterations") != 0;
    search->asked_at = clock_seconds();
    for (bool is_closed = false; !is_closed;) {
        if (!is_in_haste)
            TRY(search_poll_interruption(search, "polishing the best point on all the rows",
                                         &is_in_haste, error));
        plan_burst(search, outcome->iteration, 1);
        TRY(solver->functions->close(solver, !is_in_haste, &search->burst, &is_closed, error));
        TRY(take_burst(search, error));
    }
    return 0;
}

/* The checkpoint is saved first, as the rest may take long and a batch system's limit may be near.
 * If that fails, search_finish tries again. */
static int conclude(Search *search, starling_error *error)
{
    Outcome *outcome = search->state.outcome;
    TRY(checkpoint_conclude(&search->checkpoint, error));
    checkpoint_save(&search->checkpoint, &(starling_error){0});
    if (search_forecast(search).rows && strcmp(outcome->stop, "target") != 0)
        TRY(close_on_all_rows(search, error));
    return search_summarize(search, outcome, error);
}

static int keep_first(Search *search, int status, int later, const starling_error *failure,
                      starling_error *error)
{
    if (later && status)
        text_format(&search->state.outcome->warnings, "%s\n", failure->message);
    else if (later)
        *error = *failure;
    return status ? status : later;
}

int search_finish(Search *search, int status, starling_error *error)
{
    starling_error failure;
    if (status || (status = conclude(search, error)))
        search->state.outcome->stop = "error";
    if (search->state.outcome->is_partial)
        history_add(&search->state.history, search->state.outcome);
    status =
        keep_first(search, status, checkpoint_save(&search->checkpoint, &failure), &failure, error);
    return keep_first(search, status, history_close(&search->state.history, &failure), &failure,
                      error);
}

/* A checkpoint cannot record the caller's constraint functions. If the stored best
 * point breaks them more than its score says, they have changed, and no stored score can be
 * trusted. The search then goes on from the stored points, and evaluates them again. */
static int check_stored_best(Search *search, bool *holds, starling_error *error)
{
    Evaluator *evaluator = search->evaluator;
    SearchState *state = &search->state;
    Outcome *outcome = state->outcome;
    if (!evaluator->cost->is_external || !evaluator->relation_count ||
        outcome->best.cost == INFINITY)
        return 0;
    double *values =
        calloc_in(&search->memory, (size_t)evaluator->relation_count, 2 * sizeof *values);
    const Request request = {.count = 1, .points = state->leader, .constraints = values};
    TRY(values ? evaluator_evaluate(evaluator, &request, error) : NO_MEMORY(error));
    const double violation =
        point_violation(evaluator, search->options->equality_tolerance, values);
    if ((*holds = violation <= outcome->best.violation * (1 + 1e-9)))
        return 0;
    text_add(&outcome->warnings,
             "as it is stored, the checkpoint's best point breaks the present constraints, so "
             "its points are evaluated again\n");
    outcome->best = NO_SCORE;
    outcome->assessment = NO_ASSESSMENT;
    outcome->trace.count = 0;
    stall_restart(&state->stall, outcome->iteration);
    return search->solver->functions->forget(search->solver, NULL, &search->burst, error);
}

/* The checkpoint's search may have ended already, by the present rules. */
static int resume(Search *search, starling_error *error)
{
    bool holds = true;
    TRY(check_stored_best(search, &holds, error));
    plan_burst(search, outcome_whole_iteration(search->state.outcome) + 1, 1);
    if (holds)
        TRY(apply_stop_rules(search, error));
    const char *stop = search->state.outcome->stop;
    return stop ? plan_last_burst(search, stop, error) : 0;
}

int search_check_outputs(const SearchOptions *options, const Text *inputs, starling_error *error)
{
    for (int i = 0; i < OUTPUTS; i++)
        if (options->outputs[i] && path_is_among(inputs, options->outputs[i]))
            return BAD_INPUT(error, "%s would overwrite %s, which the cost reads", OUTPUT_KEYS[i],
                             options->outputs[i]);
    return 0;
}

int search_open(Search *search, Evaluator *evaluator, SearchOptions *options, Observer observer,
                Outcome *outcome, starling_error *error)
{
    *search = (Search){evaluator, options, .observer = observer};
    SearchState *state = &search->state;
    TRY(state_open(state, evaluator->layout, options, outcome, error));
    if (evaluator->source) {
        TRY(search_check_outputs(options, &evaluator->source->paths, error));
        text_add(&outcome->warnings, text_string(&evaluator->source->warnings));
    }
    TRY(checkpoint_open(&search->checkpoint, evaluator, options, state, error));
    text_add(&outcome->warnings, evaluator->warnings ? evaluator->warnings : "");
    search_announce_warnings(search);
    if (evaluator->functions->begin)
        TRY(evaluator->functions->begin(
            evaluator, solver_workload(options, evaluator->cost, evaluator->can), error));
    TRY(solver_open((Solver){.evaluator = evaluator,
                             .options = options,
                             .state = state,
                             .memory = &search->memory,
                             .interruption = {search_poll_interruption, search}},
                    &search->solver, error));
    if (has_equality(evaluator, true) && !options->equality_tolerance &&
        !(options->method->meets_equalities &&
          options->method->meets_equalities(evaluator->layout->dimension,
                                            evaluator->relation_count)))
        text_add(&outcome->warnings,
                 "points cannot be moved onto an equality that reads a total, so the search may "
                 "end at a feasible point that is not the best. Set a wide "
                 "swarm.equality_tolerance, or use an inequality\n");
    search->announced = outcome->warnings.length;
    TRY(checkpoint_restore(&search->checkpoint, search->solver, error));
    if (evaluator->calls) {
        TRY(checkpoint_recall_calls(&search->checkpoint, error));
        call_queue_watch(evaluator->calls, (CallWatcher){search_poll_calls, record_call, search});
    }
    TRY(history_open(&state->history, options->outputs[OUTPUT_HISTORY], evaluator->cost, outcome,
                     error));
    search->start = clock_seconds() - outcome->seconds;
    plan_burst(search, 0, 1);
    return outcome->resumed_at < 0 ? 0 : resume(search, error);
}

void search_close(Search *search)
{
    checkpoint_close(&search->checkpoint);
    history_close(&search->state.history, &(starling_error){0});
    text_free(&search->limits.gains);
    allocations_free(&search->memory);
}

int search_complete(Search *search, int status, starling_error *error)
{
    while (!status && !search->state.outcome->stop)
        if (!(status = search_submit(search, error)))
            status = search_collect(search, error);
    return search_finish(search, status, error);
}

int search_run(Evaluator *evaluator, SearchOptions *options, Observer observer, Outcome *outcome,
               starling_error *error)
{
    Search search;
    int status = search_open(&search, evaluator, options, observer, outcome, error);
    status = search_complete(&search, status, error);
    search_close(&search);
    return status;
}
