#include "search/solvers/islands.h"

#include "search/constraints/violation.h"
#include "search/solvers/island_epochs.h"
#include "search/solvers/multistart.h"

#include <string.h>

/* A smaller budget says that evaluations are dear, and one epoch would spend it. */
enum { LEAST_BUDGET = 100000000 };

/* The host's work is counted in evaluations, of which so many take as long as a round trip to a
 * device. */
enum { EVALUATIONS_A_TRIP = 32 };

/* Its turn has some trips: the more, the dearer the cost and so the longer an epoch. It also has a
 * share of the latest epoch's evaluations, which gives it about a tenth of the time. */
enum { FEWEST_TRIPS = 64, OPERATIONS_A_TRIP = 256, MOST_TRIPS = 512, EPOCH_SHARES = 4096 };

/* After the first epoch, a host that keeps finding better optima has up to so many turns in a row.
 */
enum { MOST_TURNS = 16 };

typedef struct Islands {
    Solver solver;
    Multistart *host;
    IslandEpochs epochs;
    int64_t epoch_evaluations;    /* in the latest */
    int64_t host_work, gained_at; /* since then: all of it, and up to the latest better optimum */
    Epoch
        epoch; /* of the burst under way, whose request has the runs' winners; or with no islands */
} Islands;

bool islands_are_wanted(const SearchOptions *options)
{
    return options->method == &AUTO_METHOD && !options->forgoes_islands && !options->limits &&
           options->sampling != SAMPLING_ON && options->stop.evaluations >= LEAST_BUDGET &&
           (options->stops_itself || options->stop.iterations == INT64_MAX);
}

static bool has_settled(const Run *run)
{
    return run->stop && strcmp(run->stop, "settled") == 0;
}

/* Under the default stop, a run has no more epochs once its optimum has stood. */
static bool takes_part(const Islands *islands, int index)
{
    const Run *run = &islands->host->runs[index];
    const MethodFindings findings = findings_of(islands->host, run);
    return (!run->stop || has_settled(run)) && !findings.is_exhausted &&
           !(islands->solver.options->stops_itself &&
             evidence_has_stood(&islands->epochs.runs[index].evidence, findings));
}

/* Call this between two iterations. */
static void settle_confirmed_runs(const Islands *islands)
{
    const SearchOptions *options = islands->solver.options;
    for (int i = 0; options->stops_itself && i < options->runs; i++) {
        Run *run = &islands->host->runs[i];
        if (!run->stop && evidence_confirms(&islands->epochs.runs[i].evidence) &&
            !takes_part(islands, i) && findings_of(islands->host, run).awaits_agreement)
            run->stop = "settled";
    }
}

static bool has_host_had_its_turn(const Islands *islands)
{
    const Evaluator *evaluator = islands->solver.evaluator;
    const double operations =
        evaluator->layout->islands.operations * (double)larger(evaluator_rows(evaluator), 1);
    const int64_t trips = (int64_t)fmin(FEWEST_TRIPS + operations / OPERATIONS_A_TRIP, MOST_TRIPS);
    const int64_t turn = trips * EVALUATIONS_A_TRIP + islands->epoch_evaluations / EPOCH_SHARES;
    return islands->host_work >=
           smaller(islands->gained_at + turn, (islands->epoch_evaluations ? MOST_TURNS : 1) * turn);
}

static bool is_epoch_due(const Islands *islands)
{
    const int runs = islands->solver.options->runs;
    bool is_due = true;
    for (int i = 0; is_due && i < runs; i++)
        is_due = islands->host->runs[i].stop != NULL;
    is_due = is_due || has_host_had_its_turn(islands);
    for (int i = 0; is_due && i < runs; i++)
        if (takes_part(islands, i))
            return true;
    return false;
}

static Forecast forecast(const Solver *solver)
{
    const Islands *islands = (const Islands *)solver;
    const Solver *host = &islands->host->solver;
    Forecast next = host->functions->forecast(host);
    if (islands->host->is_out_of_budget || !is_epoch_due(islands))
        return next;
    const Epoch epoch = island_epochs_next(&islands->epochs);
    next.most = island_epochs_step_evaluations(&islands->epochs, &epoch) * epoch.most_steps +
                solver->options->runs;
    next.may_be_cut = true;
    next.stop = NULL;
    return next;
}

static int run_epoch(Islands *islands, Epoch *epoch, Burst *burst, starling_error *error)
{
    const Solver *solver = &islands->solver;
    for (int i = 0; i < solver->options->runs; i++)
        islands->epochs.runs[i].takes_part = takes_part(islands, i);
    island_epochs_prepare(&islands->epochs, epoch);
    for (;;) {
        TRY(solver->evaluator->functions->run_islands(solver->evaluator, epoch, error));
        if (epoch->is_done)
            break;
        TRY(solver->interruption.poll(solver->interruption.context, "searching on the islands",
                                      &epoch->must_end, error));
    }
    island_epochs_take(&islands->epochs, epoch, burst);
    return 0;
}

/* The winners are evaluated as any other points are, which may round otherwise. The request borrows
 * the host's arrays. */
static void request_winners(const Islands *islands, const Burst *burst, Request *request)
{
    const Multistart *host = islands->host;
    const int64_t bytes = point_bytes(host->layout);
    *request = solver_request(&islands->solver, burst, host->points, 0);
    request->costs = host->costs;
    request->constraints = host->constraints;
    for (int i = 0; i < islands->solver.options->runs; i++)
        if (islands->epochs.runs[i].winner)
            memcpy(host->points + request->count++ * bytes,
                   island_point(islands->epochs.runs[i].winner, host->transform.dimension),
                   (size_t)bytes);
}

/* An epoch has as many steps as the budget is sure to allow, and with none the host goes on. */
static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    Islands *islands = (Islands *)solver;
    Solver *host = &islands->host->solver;
    Epoch *epoch = &islands->epoch;
    *epoch = is_epoch_due(islands) ? island_epochs_next(&islands->epochs) : (Epoch){0};
    if (epoch->count) {
        const int64_t steps = (solver_budget(solver, burst) - solver->options->runs) /
                              island_epochs_step_evaluations(&islands->epochs, epoch);
        burst->is_cut = steps < epoch->most_steps;
        epoch->most_steps = (int)smaller(steps, epoch->most_steps);
        epoch->count *= steps > 0;
    }
    if (!epoch->count)
        return host->functions->ask(host, burst, request, error);
    TRY(run_epoch(islands, epoch, burst, error));
    burst->is_cut |= epoch->is_at_target;
    request_winners(islands, burst, request);
    return 0;
}

static int take_winner(Islands *islands, Run *run, const Request *request, int64_t index,
                       starling_error *error)
{
    const Solver *solver = &islands->solver;
    const Score score =
        request_score(solver->evaluator, solver->options->equality_tolerance, request, index);
    const char *point = (const char *)request->points + index * point_bytes(islands->host->layout);
    double position[MOST_ISLAND_COORDINATES];
    run->evaluations++;
    island_locate(islands->host, point, position);
    return score_better(score, run->best)
               ? multistart_adopt(islands->host, run, point, position, score, error)
               : 0;
}

static int tell_epoch(Islands *islands, Burst *burst, const Request *request, starling_error *error)
{
    for (int i = 0, at = 0; i < islands->solver.options->runs; i++) {
        if (islands->epochs.runs[i].winner)
            TRY(take_winner(islands, &islands->host->runs[i], request, at++, error));
        if (islands->epochs.runs[i].takes_part)
            island_epochs_judge(&islands->epochs, &islands->epoch, i);
    }
    const Run *best = best_run(islands->host);
    burst->steps = 1;
    burst->is_partial = true;
    burst->evaluations += request->count;
    burst->costs = &best->best.cost;
    burst->violation = best->best.violation;
    burst->points = best->leader;
    islands->epoch_evaluations = burst->evaluations;
    islands->host_work = islands->gained_at = 0;
    return 0;
}

static int tell(Solver *solver, Burst *burst, const Request *request, starling_error *error)
{
    Islands *islands = (Islands *)solver;
    Multistart *host = islands->host;
    if (islands->epoch.count)
        return tell_epoch(islands, burst, request, error);
    TRY(host->solver.functions->tell(&host->solver, burst, request, error));
    islands->host_work += EVALUATIONS_A_TRIP + burst->evaluations;
    for (int i = 0; i < solver->options->runs; i++)
        if (evidence_review(&islands->epochs.runs[i].evidence, host, &host->runs[i]))
            islands->gained_at = islands->host_work;
    if (!burst->is_partial)
        settle_confirmed_runs(islands);
    return 0;
}

static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    Islands *islands = (Islands *)solver;
    Solver *host = &islands->host->solver;
    TRY(host->functions->serialize(host, codec, error));
    const size_t section = codec_begin_appendix(codec, APPENDIX_ISLANDS);
    if (!section)
        return codec_status(codec, error);
    codec_count(codec, &islands->host_work, MOST_COUNTED);
    codec_count(codec, &islands->gained_at, MOST_COUNTED);
    codec_count(codec, &islands->epoch_evaluations, MOST_COUNTED);
    island_epochs_serialize(&islands->epochs, codec);
    codec_end_section(codec, section);
    if (codec->is_reading && !solver->state->outcome->is_partial)
        settle_confirmed_runs(islands);
    return codec_status(codec, error);
}

static int summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    const Islands *islands = (Islands *)solver;
    TRY(multistart_summarize(&islands->host->solver, outcome, error));
    outcome->was_found_once &=
        islands->epochs.runs[best_run(islands->host) - islands->host->runs].evidence.agreeing < 2;
    return 0;
}

int islands_open(Solver base, Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {ask, tell, forecast, serialize,
                                              .summarize = summarize};
    Solver *host = NULL;
    TRY(multistart_open(base, &host, error));
    Islands *islands = calloc_in(base.memory, 1, sizeof *islands);
    if (!islands)
        return NO_MEMORY(error);
    base.functions = &FUNCTIONS;
    *islands = (Islands){base, .host = (Multistart *)host};
    *solver = &islands->solver;
    return island_epochs_open(&islands->epochs, islands->host, error);
}
