#include "search/sampling/row_sampling.h"

#include "model/points.h"
#include "search/sampling/state.h"
#include "search/solvers/multistart.h"

/* With fewer rows the default search reads them all. So it does if it may make fewer evaluations,
 * since each then tells more. */
enum { LEAST_ROWS = 1 << 16, LEAST_EVALUATIONS = 50000 };

enum { POLISH_BATCH = 128 };

/* During a refinement the explorer makes an iteration, and so reports progress, after each gain on
 * all the rows, and whenever the polisher has read the rows of so many. */
enum { POLISH_OVER_EXPLORING = 16 };

/* That the steps between two bursts may take. */
enum { MOST_STEP_EVALUATIONS = 3 * MOST_CHECKED };

int64_t row_sampling_least_rows(const SearchOptions *options, Capabilities can)
{
    if (!can.row_subsets || options->sampling == SAMPLING_OFF)
        return 0;
    return options->sampling == SAMPLING_ON ? 1 : options->method->samples_rows ? LEAST_ROWS : 0;
}

bool row_sampling_has_budget(const SearchOptions *options)
{
    return options->sampling == SAMPLING_ON || options->stops_itself ||
           (options->stop.evaluations >= LEAST_EVALUATIONS &&
            options->stop.iterations >= LEAST_EVALUATIONS / batch_size(options));
}

/* Each run needs one evaluation for its last check. */
bool row_sampling_suits(const Solver *base)
{
    const SearchOptions *options = base->options;
    const int64_t least = row_sampling_least_rows(options, base->evaluator->can);
    return least && evaluator_rows(base->evaluator) >= least &&
           working_set_first_sample(base->evaluator) && row_sampling_has_budget(options) &&
           options->stop.evaluations - options->runs >=
               (options->method->splits_batches ? options->runs : batch_size(options));
}

/* ---- The solver ---- */

static Solver *next_solver(const RowSampling *sampling)
{
    return sampling->refinement.run && !sampling->explores_next ? sampling->polisher
                                                                : sampling->explorer;
}

static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    Solver *next = next_solver(sampling);
    if (is_sampling(sampling) && !sampling->set.facts[SMALL_SUBSET].rows)
        TRY(working_set_draw(&sampling->set, error));
    next->reserved = solver->reserved;
    TRY(next->functions->ask(next, burst, request, error));
    request->may_reuse = next == sampling->polisher;
    return 0;
}

int sampling_tell_polisher(RowSampling *sampling, Burst *burst, const Request *request,
                           starling_error *error)
{
    Solver *polisher = sampling->polisher;
    TRY(polisher->functions->tell(polisher, burst, request, error));
    sampling->is_out_of_budget = !burst->evaluations;
    sampling->refinement.run->evaluations += burst->evaluations;
    sampling->rows_owed +=
        burst->evaluations * (polisher->rows == ALL_ROWS ? evaluator_rows(polisher->evaluator)
                                                         : sampling->set.facts[LARGE_SUBSET].rows);
    sampling->explores_next = sampling->rows_owed / sampling->set.facts[SMALL_SUBSET].rows >=
                              POLISH_OVER_EXPLORING * batch_size(sampling->solver.options);
    const Score before = sampling_best_run(sampling)->best;
    TRY(refinement_advance(sampling, burst, error));
    sampling->explores_next |= score_better(sampling_best_run(sampling)->best, before);
    burst->is_partial = true;
    return 0;
}

/* A search that has tried every point promises the very best, which only all the rows can tell. */
static int tell_explorer(RowSampling *sampling, Burst *burst, const Request *request,
                         starling_error *error)
{
    TRY(sampling->explorer->functions->tell(sampling->explorer, burst, request, error));
    for (const SampledRun *run = sampling->runs; run < sampling->runs_end; run++)
        if (explored(sampling, run).findings.is_exhausted)
            return sampling_restart(sampling, ALL_ROWS, burst, error);
    return burst->steps && !burst->is_partial ? sampling_end_iteration(sampling, burst, error) : 0;
}

static int tell(Solver *solver, Burst *burst, const Request *request, starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    if (!is_sampling(sampling))
        return sampling->explorer->functions->tell(sampling->explorer, burst, request, error);
    TRY((next_solver(sampling) == sampling->polisher ? sampling_tell_polisher : tell_explorer)(
        sampling, burst, request, error));
    sampling_report_best(sampling, burst);
    return 0;
}

static Forecast forecast(const Solver *solver)
{
    const RowSampling *sampling = (const RowSampling *)solver;
    Forecast next = sampling->explorer->functions->forecast(sampling->explorer);
    if (!is_sampling(sampling))
        return next;
    const int64_t polished = sampling->polisher->functions->forecast(sampling->polisher).most;
    next.most = larger(next.most, polished) + 2 * batch_size(solver->options) +
                (int64_t)MOST_STEP_EVALUATIONS * solver->options->runs +
                sampling_ending_evaluations(solver);
    next.tells_cuts = false;
    next.reserved = solver->reserved;
    next.rows = sampling->set.facts[SMALL_SUBSET].rows;
    next.stop = sampling->is_out_of_budget                       ? "evaluations"
                : next.stop && sampling_best_run(sampling)->stop ? sampling_best_run(sampling)->stop
                                                                 : next.stop;
    for (const SampledRun *run = sampling->runs; run < sampling->runs_end; run++)
        next.is_provisional |= run_is_provisional(sampling, run);
    return next;
}

static int summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    const RowSampling *sampling = (const RowSampling *)solver;
    Solver *explorer = sampling->explorer;
    if (solver->options->runs > 1)
        TRY(outcome_add_runs(outcome, solver->options->runs, solver->evaluator->layout, error));
    for (int i = 0; i < outcome->run_count; i++) {
        const SampledRun *run = &sampling->runs[i];
        const RunState state = explored(sampling, run);
        const bool is_own = is_sampling(sampling) || score_better(run->best, state.score);
        outcome->runs[i].score = is_own ? run->best : state.score;
        outcome->runs[i].evaluations = run->evaluations;
        point_unpack(solver->evaluator->layout, is_own ? run->point : state.point,
                     outcome->runs[i].point);
    }
    return explorer->functions->summarize ? explorer->functions->summarize(explorer, outcome, error)
                                          : 0;
}

/* ---- Opening ---- */

static int open_polisher(RowSampling *sampling, starling_error *error)
{
    const SearchOptions *options = sampling->solver.options;
    Solver base = *sampling->explorer;
    sampling->polish_options = (SearchOptions){&POLISH_METHOD,
                                               POLISH_BATCH,
                                               1,
                                               .seed = options->seed,
                                               .equality_tolerance = options->equality_tolerance,
                                               .stop = options->stop};
    base.options = &sampling->polish_options;
    base.rows = ALL_ROWS;
    return multistart_open(base, &sampling->polisher, error);
}

int row_sampling_wrap(Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {
        ask, tell, forecast, sampling_serialize, .close = sampling_close, .summarize = summarize};
    Solver *explorer = *solver;
    Evaluator *evaluator = explorer->evaluator;
    const SearchOptions *options = explorer->options;
    const StopRules never = stop_never();
    const size_t bytes = (size_t)point_bytes(evaluator->layout);
    Allocations *memory = explorer->memory;
    RowSampling *sampling = calloc_in(memory, 1, sizeof *sampling);
    SampledRun *runs = calloc_in(memory, (size_t)options->runs, sizeof *runs);
    TRY(allocations_status(memory, error));
    *sampling = (RowSampling){
        *explorer,
        explorer,
        .runs = runs,
        .runs_end = runs + options->runs,
        .refinement.start = calloc_in(memory, 1, bytes),
        .last_gain = INFINITY,
        .lacks_tails = true,
        .points = calloc_in(memory, MOST_COMPARED, bytes),
        .constraints = calloc_in(memory, (size_t)evaluator->relation_count + 1,
                                 2 * sizeof(double) * MOST_CHECKED),
        .positions = calloc_in(memory, (size_t)evaluator->layout->dimension, 2 * sizeof(double))};
    for (SampledRun *run = runs; run < sampling->runs_end; run++) {
        *run = (SampledRun){NO_SCORE, calloc_in(memory, 1, bytes),
                            .stall = stall_detector(options->runs > 1 ? &options->stop : &never)};
        run->gained = run->refined = run->checked = run->rival = run->on_large = NO_SCORE;
    }
    sampling->solver.functions = &FUNCTIONS;
    sampling->solver.reserved = is_sampling(sampling) ? options->runs : 0;
    *solver = &sampling->solver;
    TRY(working_set_open(&sampling->set, evaluator, options->seed, memory, error));
    return open_polisher(sampling, error);
}
