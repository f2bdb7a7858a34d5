#include "search/solvers/each.h"

/* A batch ends with a few slow problems on nearly idle devices, so it should be long beside that.
 */
static const double BATCH_SECONDS = 0.5;
enum { BATCH_GROWTH = 32, MOST_BATCH_BYTES = 1 << 30 /* of results, which ranks exchange */ };

typedef struct EachSolver {
    Solver solver;
    const EachProblems *problems;
    char *results;
    int64_t done;       /* the first so many problems */
    int64_t batch_rows; /* of the latest batch, or 0 */
    double began_at;    /* when that began, on the search's clock */
} EachSolver;

static EachResult *result_at(const EachSolver *each, int64_t problem)
{
    return (EachResult *)(each->results + problem * each_result_bytes(each->problems->plan.shape));
}

/* Gives the problems no answers. */
static void clear_results(const EachSolver *each, Range range)
{
    const StarlingEachShape shape = each->problems->plan.shape;
    const int64_t *starts = each->problems->groups.starts;
    EachResult *first = result_at(each, range.first);
    *first = (EachResult){.cost = NAN};
    for (int i = 0; i < (1 + shape.fits) * shape.pitch; i++) {
        if (shape.is_single)
            ((float *)(first + 1))[i] = NAN;
        else
            ((double *)(first + 1))[i] = NAN;
    }
    for (int64_t i = range.first; i < range.first + range.count; i++) {
        memmove(result_at(each, i), first, (size_t)each_result_bytes(shape));
        result_at(each, i)->status = starts[i] < starts[i + 1] ? EACH_NOT_SEARCHED : EACH_NO_ROWS;
    }
}

/* A batch is sized by its rows, since masked problems take no time. All the ranks have the same
 * clock, and so choose the same one. */
static Range next_batch(EachSolver *each)
{
    const EachProblems *problems = each->problems;
    const Groups *groups = &problems->groups;
    const double now = each->solver.state->outcome->seconds;
    const double seconds = fmin(BATCH_SECONDS, each->solver.options->stop.seconds - now);
    const double growth = fmin(seconds / fmax(now - each->began_at, 1e-9), BATCH_GROWTH);
    const int64_t usual = larger((int64_t)(growth * (double)each->batch_rows),
                                 each->batch_rows ? problems->least_batch : problems->first_batch);
    const int64_t before = groups_work_before(groups, each->done);
    const int64_t left = groups_work_before(groups, groups->count) - before;
    const int64_t end =
        smaller(groups_after_work(groups, before + (left < usual + usual / 2 ? left : usual)),
                each->done + MOST_BATCH_BYTES / each_result_bytes(problems->plan.shape));
    each->batch_rows = groups->starts[end] - groups->starts[each->done];
    each->began_at = now;
    return (Range){each->done, end - each->done};
}

static int search_batch(const Solver *solver, EachBatch *batch, starling_error *error)
{
    Evaluator *evaluator = solver->evaluator;
    for (bool must_stop = false; !must_stop;) {
        TRY(evaluator->functions->search_each(evaluator, batch, error));
        if (batch->is_done)
            break;
        TRY(solver->interruption.poll(solver->interruption.context, "searching a batch of problems",
                                      &must_stop, error));
    }
    return 0;
}

/* A batch that is cut short is dropped, and a resume begins with it. */
static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    static const double NO_BEST = INFINITY;
    (void)request;
    EachSolver *each = (EachSolver *)solver;
    EachBatch batch = {next_batch(each), .results = each->results};
    const int status = search_batch(solver, &batch, error);
    if (status || !batch.is_done) {
        clear_results(each, batch.problems);
        return status;
    }
    burst->evaluations = batch.evaluations;
    burst->iteration = each->done += batch.problems.count;
    burst->steps = 1;
    burst->costs = &NO_BEST;
    return 0;
}

static Forecast forecast(const Solver *solver)
{
    const EachSolver *each = (const EachSolver *)solver;
    const int64_t count = each->problems->groups.count;
    return (Forecast){.problems = count, .stop = each->done == count ? "finished" : NULL};
}

static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    EachSolver *each = (EachSolver *)solver;
    const Groups *groups = &each->problems->groups;
    uint64_t hash = each->problems->hash;
    codec_word(codec, &hash);
    TRY(codec_status(codec, error));
    if (hash != each->problems->hash)
        return BAD_INPUT(error, "this has changed since it was written: the groups of each. Undo "
                                "that, or to start afresh remove the file");
    codec_count(codec, &each->done, groups->count);
    codec_require(codec, each->done == solver->state->outcome->iteration);
    codec_bytes(codec, each->results,
                (size_t)(each->done * each_result_bytes(each->problems->plan.shape)));
    for (int64_t i = 0; codec->is_reading && i < each->done; i++)
        codec_require(codec, result_at(each, i)->status < EACH_NOT_SEARCHED);
    return codec_status(codec, error);
}

Workload each_workload(const SearchOptions *options)
{
    return (Workload){1, .wants_derivatives = true,
                      .each = {options->runs, options->stop_each.target,
                               options->stop_each.evaluations, options->seed, options->starts,
                               options->start_count, options->equality_tolerance}};
}

int each_open(Solver base, Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {ask, NULL, forecast, .serialize = serialize};
    Outcome *outcome = base.state->outcome;
    const EachProblems *problems = base.evaluator->functions->each_problems(base.evaluator);
    EachSolver *each = calloc_in(base.memory, 1, sizeof *each);
    char *results = calloc_in(&outcome->memory, (size_t)problems->groups.count,
                              (size_t)each_result_bytes(problems->plan.shape));
    if (!each || !results)
        return NO_MEMORY(error);
    base.functions = &FUNCTIONS;
    *each = (EachSolver){base, problems, .results = results};
    clear_results(each, (Range){0, problems->groups.count});
    outcome->each = (EachOutcome){problems, results};
    *solver = &each->solver;
    return 0;
}
