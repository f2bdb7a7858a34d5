#include "pool/problem.h"

#include "base/clock.h"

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
    const Recipe *recipe = &problem->recipe;
    TRY(recipe_make(problem->cost, pool->rows, pool->precision, &problem->recipe, error));
    problem->layout = recipe->layout;
    problem->code_hash = recipe_hash(recipe);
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
    if (!problem)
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
    recipe_free(&problem->recipe);
    free(problem->band_sums);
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
    balancer_start(&problem->balancer, count);
    balancer_start(&problem->rank_balancer, problem->pool->cluster->link.size);
}

int problem_begin(Problem *problem, Workload workload, starling_error *error)
{
    TRY(problem_admit(problem, workload, error));
    balancer_start(&problem->balancer, problem->seat_count);
    balancer_start(&problem->rank_balancer, problem->pool->cluster->link.size);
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
    balancer_split(&problem->balancer, count);
    for (int seat = 1; seat < problem->seat_count; seat++)
        problem->firsts[seat] = problem->firsts[seat - 1] + problem->balancer.shares[seat - 1];
}

void problem_record(Problem *problem, int64_t rounds)
{
    double seconds[MOST_DEVICES];
    for (int seat = 0; seat < problem->seat_count; seat++) {
        int64_t share = problem->balancer.shares[seat];
        seconds[seat] = share ? problem_member(problem, seat)->seconds : 0;
        problem->usage[seat].evaluations += share * rounds;
        problem->usage[seat].busy_seconds += seconds[seat];
    }
    balancer_record(&problem->balancer, seconds);
}

typedef struct Request {
    Problem *problem;
    const Batch *batch;
    Sample sample;
    double *fewest;
} Request;

static int evaluate_share(void *context, int member, starling_error *error)
{
    const Request *request = context;
    Problem *problem = request->problem;
    int seat = problem->seats[member];
    if (seat < 0)
        return 0;
    Batch share = batch_part(request->batch, &problem->layout, problem->firsts[seat],
                             problem->balancer.shares[seat]);
    return program_evaluate(&problem->programs[member], &share, error);
}

/* The batch is split across the ranks, and a rank's part across its devices. */
static int evaluate_split(Problem *problem, const Batch *batch, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    Balancer *ranks = &problem->rank_balancer;
    balancer_split(ranks, batch->count);
    int64_t first = 0;
    for (int rank = 0; rank < cluster->link.rank; rank++)
        first += ranks->shares[rank];
    Batch part = batch_part(batch, &problem->layout, first, ranks->shares[cluster->link.rank]);
    part.whole_count = batch->count;
    const double start = clock_seconds();
    problem_split(problem, part.count);
    TRY(pool_run(problem->pool, evaluate_share, &(Request){problem, .batch = &part}, error));
    problem_record(problem, 1);
    if (cluster->link.size == 1)
        return 0;
    TRY(cluster_gather(cluster, clock_seconds() - start, part.costs,
                       part.count * (int64_t)sizeof *part.costs, batch->costs, error));
    double seconds[MOST_RANKS];
    for (int rank = 0; rank < cluster->link.size; rank++)
        seconds[rank] = cluster->notes[rank].value;
    balancer_record(ranks, seconds);
    return 0;
}

static double *band_place(const Problem *problem, const Batch *wave, int band)
{
    return problem->band_sums + band * wave->count * problem->layout.total_count;
}

static int sum_bands(void *context, int member, starling_error *error)
{
    const Request *request = context;
    Problem *problem = request->problem;
    Program *program = &problem->programs[member];
    return problem->seats[member] < 0
               ? 0
               : program_sum_bands(program, request->batch,
                                   band_place(problem, request->batch, program->holding.first_band),
                                   error);
}

static int conclude(void *context, int member, starling_error *error)
{
    const Request *request = context;
    Problem *problem = request->problem;
    return problem->seats[member] || problem->pool->cluster->link.rank
               ? 0
               : program_conclude(&problem->programs[member], request->batch, problem->band_sums,
                                  error);
}

/* One device concludes for all ranks, so that even unlike ones stay in step. */
static int evaluate_wave(Problem *problem, const Batch *wave, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    TRY(pool_run(problem->pool, sum_bands, &(Request){problem, .batch = wave}, error));
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Holding *holding = &problem_program(problem, seat)->holding;
        problem->balancer.shares[seat] = holding->end_band - holding->first_band;
        problem->usage[seat].evaluations += problem->balancer.shares[seat] ? wave->count : 0;
        problem->usage[seat].busy_seconds += problem_member(problem, seat)->seconds;
    }
    const double *first =
        band_place(problem, wave, problem_program(problem, 0)->holding.first_band);
    const double *end = band_place(
        problem, wave, problem_program(problem, problem->seat_count - 1)->holding.end_band);
    TRY(cluster_gather(cluster, 0, first, (end - first) * (int64_t)sizeof *first,
                       problem->band_sums, error));
    TRY(pool_run(problem->pool, conclude, &(Request){problem, .batch = wave}, error));
    return cluster_gather(cluster, 0, wave->costs,
                          cluster->link.rank ? 0 : wave->count * (int64_t)sizeof *wave->costs,
                          wave->costs, error);
}

int problem_evaluate(Problem *problem, const Batch *batch, starling_error *error)
{
    if (!problem_is_spread(problem))
        return evaluate_split(problem, batch, error);
    for (int64_t first = 0; first < batch->count; first += problem->wave_size) {
        Batch wave = batch_part(batch, &problem->layout, first,
                                smaller(problem->wave_size, batch->count - first));
        TRY(evaluate_wave(problem, &wave, error));
    }
    return 0;
}

int problem_evaluate_aside(Problem *problem, const Batch *batch, starling_error *error)
{
    const Balancer devices = problem->balancer, ranks = problem->rank_balancer;
    int status = problem_evaluate(problem, batch, error);
    problem->balancer = devices;
    problem->rank_balancer = ranks;
    return status;
}

static int set_sample(void *context, int member, starling_error *error)
{
    const Request *request = context;
    int seat = request->problem->seats[member];
    double fewest = 0;
    if (seat >= 0)
        TRY(program_set_sample(&request->problem->programs[member], request->sample, &fewest,
                               error));
    if (seat == 0)
        *request->fewest = fewest;
    return 0;
}

int problem_set_sample(Problem *problem, Sample sample, double *fewest, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    TRY(pool_run(problem->pool, set_sample, &(Request){problem, .sample = sample, .fewest = fewest},
                 error));
    TRY(cluster_tell(cluster, *fewest, error));
    *fewest = cluster->notes[0].value;
    return 0;
}
