#include "eval/problem.h"

#include "base/clock.h"
#include "eval/faults.h"
#include "eval/row_parallel.h"

#include <stdlib.h>

void problem_leave(void *problem, int member)
{
    program_close(&((Problem *)problem)->programs[member]);
}

typedef struct SeatRound {
    Problem *problem;
    SeatTask task;
    void *context;
} SeatRound;

static int serve_seat(void *context, int member, starling_error *error)
{
    const SeatRound *round = context;
    const int seat = round->problem->seats[member];
    return seat < 0 ? 0 : round->task(round->problem, seat, round->context, error);
}

int problem_run(Problem *problem, SeatTask task, void *context, starling_error *error)
{
    return pool_run(problem->pool, serve_seat, &(SeatRound){problem, task, context}, error);
}

int problem_compute(Problem *problem, SeatTask task, void *context, starling_error *error)
{
    const int status = pool_run_within(problem->pool, faults_deadline(problem), serve_seat,
                                       &(SeatRound){problem, task, context}, error);
    TRY(faults_report(problem, error));
    return status;
}

static int set_up(Problem *problem, starling_error *error)
{
    Pool *pool = problem->pool;
    problem->programs = calloc((size_t)pool_members(pool), sizeof *problem->programs);
    if (!problem->programs)
        return NO_MEMORY(error);
    problem->tenant = (Tenant){pool->tenants, problem_leave, problem, false};
    pool->tenants = &problem->tenant;
    int everyone[MOST_DEVICES] = {0};
    for (int i = 0; i < pool->count; i++)
        everyone[i] = i;
    problem_seat(problem, everyone, pool->count);
    const GeneratedSource *generated = &problem->generated;
    TRY(source_generate(problem->cost, pool->rows, pool->precision, &problem->generated, error));
    problem->layout = generated->layout;
    problem->code_hash = source_hash(generated);
    return 0;
}

int problem_create(Pool *pool, const Cost *cost, Problem **problem, starling_error *error)
{
    Problem *created = calloc(1, sizeof *created);
    if (!created)
        return NO_MEMORY(error);
    created->pool = pool;
    created->cost = cost;
    int status = set_up(created, error);
    if (status)
        problem_free(created);
    else
        *problem = created;
    return status;
}

void problem_free(Problem *problem)
{
    if (!problem || (problem->programs && problem->pool->is_wrecked))
        return;
    if (problem->programs) {
        pool_release(problem->pool, problem_leave, problem);
        Tenant **link = &problem->pool->tenants;
        while (*link != &problem->tenant)
            link = &(*link)->next;
        *link = problem->tenant.next;
    }
    for (int i = 0; i < COUNT_OF(problem->binaries); i++)
        text_free(&problem->binaries[i]);
    source_free(&problem->generated);
    free(problem->band_sums);
    free(problem->rank_words);
    free(problem->programs);
    free(problem);
}

int64_t problem_rows(const Problem *problem)
{
    return problem->pool->rows ? dataset_rows(problem->pool->rows) : 0;
}

void problem_seat(Problem *problem, const int *members, int count)
{
    for (int seat = 0; seat < count; seat++)
        problem->wanted[seat] = members[seat];
    problem->wanted_count = count;
    problem_reseat(problem, members, count);
}

static void start_balancers(Problem *problem)
{
    balancer_start(&problem->balancers.points, problem->seat_count);
    balancer_start(&problem->balancers.bands, problem->seat_count);
    balancer_start(&problem->balancers.jacobians, problem->seat_count);
    problem->balancers.bands.is_smooth = problem->balancers.jacobians.is_smooth = true;
    balancer_start(&problem->balancers.ranks, problem->pool->cluster->link.size);
}

void problem_reseat(Problem *problem, const int *members, int count)
{
    for (int member = 0; member < pool_members(problem->pool); member++)
        problem->seats[member] = -1;
    for (int seat = 0; seat < count; seat++) {
        problem->members[seat] = members[seat];
        problem->seats[members[seat]] = seat;
    }
    problem->seat_count = count;
    problem->tenant.is_settled = false;
    start_balancers(problem);
}

int problem_begin(Problem *problem, Workload workload, starling_error *error)
{
    TRY(problem_admit(problem, workload, error));
    start_balancers(problem);
    for (int seat = 0; seat < problem->seat_count; seat++) {
        Device *device = problem_device(problem, seat);
        problem->usage[seat] = (Usage){0};
        problem_program(problem, seat)->rows_read = 0;
        device->peak_bytes = device->held_bytes;
    }
    return 0;
}

void problem_split(Problem *problem, int64_t count)
{
    balancer_split(&problem->balancers.points, count);
    for (int seat = 0; seat < problem->seat_count; seat++) {
        problem->shares[seat] = problem->balancers.points.shares[seat];
        problem->firsts[seat] = seat ? problem->firsts[seat - 1] + problem->shares[seat - 1] : 0;
    }
}

void problem_record(Problem *problem, int64_t rounds)
{
    double seconds[MOST_DEVICES];
    for (int seat = 0; seat < problem->seat_count; seat++) {
        int64_t share = problem->shares[seat];
        seconds[seat] = share ? problem_member(problem, seat)->seconds : 0;
        problem->usage[seat].evaluations += share * rounds;
        problem->usage[seat].busy_seconds += seconds[seat];
    }
    balancer_record(&problem->balancers.points, seconds);
}

static int evaluate_share(Problem *problem, int seat, void *batch, starling_error *error)
{
    Batch share = batch_part(batch, &problem->layout, problem->firsts[seat], problem->shares[seat]);
    return program_evaluate(problem_program(problem, seat), &share, error);
}

static int evaluate_shares(Problem *problem, Batch *batch, starling_error *error)
{
    problem_split(problem, batch->count);
    TRY(problem_compute(problem, evaluate_share, batch, error));
    problem_record(problem, 1);
    return 0;
}

/* The batch is split across the ranks, and a rank's part across its devices. */
static int evaluate_split(Problem *problem, const Batch *batch, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    Balancer *ranks = &problem->balancers.ranks;
    balancer_split(ranks, batch->count);
    int64_t first = 0;
    for (int rank = 0; rank < cluster->link.rank; rank++)
        first += ranks->shares[rank];
    Batch part = batch_part(batch, &problem->layout, first, ranks->shares[cluster->link.rank]);
    part.whole_count = batch->count;
    const double start = clock_seconds();
    TRY(crew_pays(problem, &part) ? crew_evaluate(problem, &part, error)
                                  : evaluate_shares(problem, &part, error));
    if (cluster->link.size == 1)
        return 0;
    TRY(cluster_gather(cluster, clock_seconds() - start, part.costs,
                       part.count * (int64_t)sizeof *part.costs, batch->costs, error));
    double seconds[MOST_RANKS];
    for (int rank = 0; rank < cluster->link.size; rank++)
        seconds[rank] = cluster->notes[rank].value;
    balancer_record(ranks, seconds);
    return !batch->totals ? 0
                          : cluster_gather(cluster, 0, part.totals,
                                           part.count * problem->layout.given_count *
                                               (int64_t)sizeof *part.totals,
                                           batch->totals, error);
}

int problem_evaluate(Problem *problem, const Batch *batch, starling_error *error)
{
    return (problem_is_spread(problem) ? crew_evaluate : evaluate_split)(problem, batch, error);
}

typedef struct Sampling {
    Sample sample;
    double fewest[MOST_DEVICES];
} Sampling;

static int set_sample(Problem *problem, int seat, void *context, starling_error *error)
{
    Sampling *sampling = context;
    return program_set_sample(problem_program(problem, seat), sampling->sample,
                              &sampling->fewest[seat], error);
}

int problem_set_sample(Problem *problem, Sample sample, double *fewest, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    Sampling sampling = {.sample = sample};
    TRY(problem_compute(problem, set_sample, &sampling, error));
    TRY(cluster_tell(cluster, sampling.fewest[0], error));
    *fewest = cluster->notes[0].value;
    return 0;
}
