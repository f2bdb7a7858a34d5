#include "search/solvers/row_sampling.h"

#include "model/features.h"
#include "search/constraints/violation.h"

enum {
    GROWTH = 4,
    FIRST_SAMPLE = 1 << 16, /* rows, unless that is over FIRST_SHARE of them */
    FIRST_SHARE = 64,
    ROWS_A_VARIABLE = 128, /* the least that each total must select */
    LEAST_BETWEEN_CHECKS = 10,
    MOST_BETWEEN_CHECKS = 25
};

/* The share of the leader's gain that the sample may get wrong. */
static const double DISAGREEMENT = 0.25;

typedef struct RowSampling {
    Solver solver;
    Solver *inner;
    int64_t rows;                     /* in the sample; 0 once the inner solver sees all the rows */
    int64_t next_check;               /* an iteration; -1 if the sample is about to grow */
    Score checked_on_sample, checked; /* of the best point, at the latest check */
} RowSampling;

static void set_rows(RowSampling *sampling, int64_t rows)
{
    sampling->rows = rows;
    sampling->inner->rows = rows ? SAMPLED_ROWS : ALL_ROWS;
}

/* Draws about `rows`, or more if a total would select too few of them. A sample of over half the
 * rows is not worth another change of cost, so the search then goes on with all of them. */
static int draw_sample(RowSampling *sampling, int64_t rows, starling_error *error)
{
    Evaluator *evaluator = sampling->solver.evaluator;
    const double needed = (double)ROWS_A_VARIABLE * evaluator->layout->dimension;
    set_rows(sampling, 0);
    for (; rows && !sampling->rows && 2 * rows <= evaluator_rows(evaluator); rows *= GROWTH) {
        double fewest = 0;
        TRY(evaluator->functions->draw_sample(
            evaluator, (Sample){rows, sampling->solver.options->seed}, &fewest, error));
        set_rows(sampling, fewest >= needed ? rows : 0);
    }
    return 0;
}

/* The evaluations that `refine` will need. */
static int64_t reserved(const RowSampling *sampling)
{
    return sampling->inner->reevaluates ? sampling->solver.options->size : 1;
}

static bool can_afford(const RowSampling *sampling, const Burst *burst, int64_t count)
{
    return solver_budget(&sampling->solver, burst) >= count + reserved(sampling);
}

/* Growing may evaluate the personal bests again, and is worth it only if an iteration can follow.
 */
static bool can_afford_growth(const RowSampling *sampling, const Burst *burst)
{
    return can_afford(sampling, burst, 2 * (int64_t)sampling->solver.options->size);
}

static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    Solver *inner = sampling->inner;
    if (sampling->rows && sampling->next_check < 0) {
        TRY(draw_sample(sampling, GROWTH * sampling->rows, error));
        sampling->checked_on_sample = NO_SCORE;
        sampling->next_check = 0;
        TRY(inner->functions->forget(inner, burst, error));
    }
    inner->reserved = sampling->rows ? reserved(sampling) : 0;
    return inner->functions->ask(inner, burst, request, error);
}

/* Evaluates the burst's point on all the rows, and makes that the burst's score. */
static int evaluate_best(RowSampling *sampling, Burst *burst, starling_error *error)
{
    const Solver *solver = &sampling->solver;
    double cost = INFINITY, constraints[2 * MOST_CONSTRAINTS];
    Request request = solver_request(solver, burst, burst->points, 1);
    request.is_untimed = true;
    request.costs = &cost;
    request.constraints = solver->evaluator->relation_count ? constraints : NULL;
    TRY(evaluator_evaluate(solver->evaluator, &request, error));
    sampling->checked =
        request_score(solver->evaluator, solver->options->equality_tolerance, &request, 0);
    burst->evaluations++;
    burst->nonfinite += sampling->checked.cost == INFINITY;
    burst->steps = 1;
    burst->costs = &sampling->checked.cost;
    burst->violation = sampling->checked.violation;
    return 0;
}

/* Sets whether the sample still `agrees` with all the rows on the gain since the last check. */
static int check_best(RowSampling *sampling, Score on_sample, Burst *burst, bool *agrees,
                      starling_error *error)
{
    const Score before = sampling->checked;
    TRY(evaluate_best(sampling, burst, error));
    const double gain = score_gap(sampling->checked_on_sample, on_sample);
    *agrees = sampling->checked.cost < INFINITY &&
              (gain == INFINITY ||
               fabs(score_gap(before, sampling->checked) - gain) < DISAGREEMENT * gain);
    sampling->checked_on_sample = on_sample;

    /* A check should read no more rows than the iterations since the last one. */
    const int64_t between = evaluator_rows(sampling->solver.evaluator) / sampling->rows /
                            sampling->solver.options->size;
    sampling->next_check =
        burst->iteration + smaller(larger(between, LEAST_BETWEEN_CHECKS), MOST_BETWEEN_CHECKS);
    return 0;
}

static int tell(Solver *solver, Burst *burst, const Request *request, starling_error *error)
{
    static const double UNKNOWN = INFINITY;
    RowSampling *sampling = (RowSampling *)solver;
    TRY(sampling->inner->functions->tell(sampling->inner, burst, request, error));
    if (!sampling->rows)
        return 0;
    const Score on_sample = score_of(*burst->costs, burst->violation);
    burst->costs = &UNKNOWN;
    if (!burst->steps || burst->iteration < sampling->next_check || !can_afford(sampling, burst, 1))
        return 0;
    bool agrees = false;
    if (on_sample.cost < INFINITY)
        TRY(check_best(sampling, on_sample, burst, &agrees, error));
    /* The growth waits for the next iteration, since this one may have to report the best point. */
    if (!agrees && can_afford_growth(sampling, burst))
        sampling->next_check = -1;
    return 0;
}

/* An iteration on a sample may evaluate two batches and a check, and asks whether there is room for
 * three more batches. */
static Forecast forecast(const Solver *solver)
{
    const RowSampling *sampling = (const RowSampling *)solver;
    Forecast next = sampling->inner->functions->forecast(sampling->inner);
    if (sampling->rows || !solver->state->outcome->evaluations)
        next.most = 5 * next.most + 1, next.tells_cuts = false;
    next.rows = sampling->rows;
    next.reserved = sampling->rows ? reserved(sampling) : 0;
    return next;
}

static int refine(Solver *solver, Burst *burst, starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    Solver *inner = sampling->inner;
    set_rows(sampling, 0);
    if (inner->reevaluates)
        return inner->functions->forget(inner, burst, error);
    const Score best = inner->functions->best(inner, &burst->points);
    return best.cost < INFINITY ? evaluate_best(sampling, burst, error) : 0;
}

/* Every rank takes part in reading, since that draws the sample. */
static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    int64_t rows = sampling->rows, after_check = sampling->next_check + 1;
    codec_count(codec, &rows, evaluator_rows(solver->evaluator) / 2);
    codec_count(codec, &after_check, MOST_COUNTED);
    codec_scores(codec, &sampling->checked_on_sample, 1);
    codec_scores(codec, &sampling->checked, 1);
    sampling->next_check = after_check - 1;
    if (codec->is_reading)
        TRY(draw_sample(sampling, rows, error));
    return sampling->inner->functions->serialize(sampling->inner, codec, error);
}

static int summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    Solver *inner = ((RowSampling *)solver)->inner;
    return inner->functions->summarize ? inner->functions->summarize(inner, outcome, error) : 0;
}

int row_sampling_wrap(Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {
        ask, tell, forecast, serialize, .refine = refine, .summarize = summarize};
    const Evaluator *evaluator = (*solver)->evaluator;
    TRY(features_check(
        &(Features){.samples_rows = true, .has_spread_rows = !evaluator->can.row_sample}, error));
    RowSampling *sampling = calloc_in((*solver)->memory, 1, sizeof *sampling);
    if (!sampling)
        return NO_MEMORY(error);
    *sampling = (RowSampling){**solver, *solver, .checked_on_sample = NO_SCORE};
    sampling->solver.functions = &FUNCTIONS;
    *solver = &sampling->solver;
    const int64_t rows = smaller(FIRST_SAMPLE, evaluator_rows(evaluator) / FIRST_SHARE + 1);
    return draw_sample(sampling, can_afford_growth(sampling, &(Burst){0}) ? rows : 0, error);
}
