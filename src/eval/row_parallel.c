#include "eval/row_parallel.h"

#include "eval/sub_batch.h"

#include <stdlib.h>

/* A device's share of the particles, from which on the steps in its time no longer matter. */
static const int64_t ENOUGH_PARTICLES[] = {[PROCESSOR_CPU] = 4, [PROCESSOR_GPU] = 512};

enum { EXCHANGES_WHEN_PRUNED = 8 };

bool crew_pays(const Problem *problem, const Batch *batch)
{
    const Program *lead = problem_program(problem, 0);
    const Processor processor = problem_member(problem, 0)->name.processor;
    return lead->holding.may_read_part && !batch->sampled && batch->count &&
           batch->count < ENOUGH_PARTICLES[processor] * problem->seat_count &&
           (!wave_is_pruned(lead, batch) ||
            plan_pays_for_exchanges(&problem->plan, EXCHANGES_WHEN_PRUNED));
}

static int ranks_at_work(const Problem *problem)
{
    return problem_is_spread(problem) ? problem->pool->cluster->link.size : 1;
}

/* Every device must take the same waves. */
int crew_prepare(Problem *problem, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const Holding *holding = &problem->plan.berths[0].holding;
    const int ranks = ranks_at_work(problem);
    if (!holding->is_spread && !holding->may_read_part)
        return 0;
    int64_t size = INT32_MAX;
    for (int seat = 0; seat < problem->seat_count; seat++)
        size = smaller(size, problem_program(problem, seat)->capacity);
    if (ranks > 1)
        TRY(cluster_tell(cluster, (double)size, error));
    for (int rank = 0; ranks > 1 && rank < ranks; rank++)
        size = smaller(size, (int64_t)cluster->notes[rank].value);
    problem->wave_size = (int)size;
    free(problem->band_sums);
    free(problem->rank_words);
    problem->band_sums =
        calloc((size_t)size * holding->view.bands, problem->layout.total_count * sizeof(double));
    problem->rank_words =
        calloc((size_t)size * problem->layout.tally_words * ranks + 1, sizeof *problem->rank_words);
    return problem->band_sums && problem->rank_words ? 0 : NO_MEMORY(error);
}

typedef struct PoolCrew {
    Crew crew;
    Problem *problem;
    const Pass *pass;
    Bands bands[MOST_DEVICES]; /* by seat, as is the next */
    double seconds[MOST_DEVICES];
} PoolCrew;

static int read_own(Problem *problem, int seat, void *context, starling_error *error)
{
    const PoolCrew *crew = context;
    Program *program = problem_program(problem, seat);
    TRY(scan_read(program, crew->pass, crew->bands[seat], error));
    return crew->pass->is_stage ? scan_sum_bands(program, crew->pass, problem->band_sums, error)
                                : 0;
}

static int gather_sums(const PoolCrew *crew, starling_error *error)
{
    const Problem *problem = crew->problem;
    const int64_t each = (int64_t)crew->pass->count * problem->layout.total_count;
    const int first = crew->bands[0].first, end = crew->bands[problem->seat_count - 1].end;
    return cluster_gather(problem->pool->cluster, 0, problem->band_sums + first * each,
                          (end - first) * each * (int64_t)sizeof(double), problem->band_sums,
                          error);
}

static int gather_tallies(Problem *problem, Ledger *ledger, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const int64_t words = (int64_t)ledger->count * problem->layout.tally_words;
    for (int seat = 1; seat < problem->seat_count; seat++)
        ledger_add(ledger, problem_program(problem, seat)->ledger.words);
    if (cluster->link.size == 1)
        return 0;
    TRY(cluster_gather(cluster, 0, ledger->words, words * (int64_t)sizeof *ledger->words,
                       problem->rank_words, error));
    for (int rank = 0; rank < cluster->link.size; rank++)
        if (rank != cluster->link.rank)
            ledger_add(ledger, problem->rank_words + rank * words);
    return 0;
}

static int read_together(Crew *base, const Pass *pass, starling_error *error)
{
    PoolCrew *crew = (PoolCrew *)base;
    Problem *problem = crew->problem;
    crew->pass = pass;
    TRY(problem_compute(problem, read_own, crew, error));
    for (int seat = 0; seat < problem->seat_count; seat++)
        crew->seconds[seat] += problem_member(problem, seat)->seconds;
    if (pass->is_stage && ranks_at_work(problem) > 1)
        TRY(gather_sums(crew, error));
    return problem->layout.tally_words ? gather_tallies(problem, &base->lead->ledger, error) : 0;
}

static int conclude_on_lead(Problem *problem, int seat, void *pass, starling_error *error)
{
    return seat ? 0 : scan_conclude(problem_program(problem, 0), pass, problem->band_sums, error);
}

/* One device concludes for all ranks, so that even unlike ones stay in step. */
static int conclude_together(Crew *base, const Pass *pass, starling_error *error)
{
    Problem *problem = ((PoolCrew *)base)->problem;
    Cluster *cluster = problem->pool->cluster;
    const bool is_alone = ranks_at_work(problem) == 1, concludes = is_alone || !cluster->link.rank;
    double *results = base->lead->launch.results;
    const int64_t bytes =
        (int64_t)pass->count * (1 + problem->cost->total_count) * (int64_t)sizeof *results;
    if (concludes)
        TRY(problem_compute(problem, conclude_on_lead, (void *)pass, error));
    return is_alone ? 0
                    : cluster_gather(cluster, 0, results, concludes ? bytes : 0, results, error);
}

static void deal_bands(Problem *problem, Bands *bands)
{
    if (!problem_is_spread(problem))
        balancer_split(&problem->balancers.bands, problem_program(problem, 0)->all.view.bands);
    for (int seat = 0, first = 0; seat < problem->seat_count; first = bands[seat++].end)
        bands[seat] = problem_is_spread(problem)
                          ? holding_bands(&problem_program(problem, seat)->holding)
                          : (Bands){first, first + (int)problem->balancers.bands.shares[seat]};
}

/* With replicas, a device's part of the rows counts as that part of the points. */
static void book(PoolCrew *crew, int64_t count)
{
    Problem *problem = crew->problem;
    const int all = crew->crew.lead->all.view.bands;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Bands own = crew->bands[seat];
        const int64_t part = count * own.end / all - count * own.first / all;
        problem->shares[seat] = problem_is_spread(problem) ? own.end - own.first : part;
        problem->usage[seat].evaluations += !problem_is_spread(problem) ? part
                                            : own.end > own.first       ? count
                                                                        : 0;
        problem->usage[seat].busy_seconds += crew->seconds[seat];
        crew->seconds[seat] /= (double)count;
    }
    if (!problem_is_spread(problem))
        balancer_record(&problem->balancers.bands, crew->seconds);
}

int crew_evaluate(Problem *problem, const Batch *batch, starling_error *error)
{
    PoolCrew crew = {{problem_program(problem, 0), read_together, conclude_together},
                     .problem = problem};
    deal_bands(problem, crew.bands);
    for (int64_t first = 0; first < batch->count; first += problem->wave_size) {
        const Batch wave = batch_part(batch, &problem->layout, first,
                                      smaller(problem->wave_size, batch->count - first));
        TRY(wave_evaluate(&crew.crew, &wave, error));
    }
    book(&crew, batch->count);
    return 0;
}
