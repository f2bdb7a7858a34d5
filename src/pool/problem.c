#include "pool/problem.h"

#include "base/clock.h"

#include <stdlib.h>

typedef struct Building {
    Problem *problem;
    Text binaries[MOST_DEVICES]; /* by the first member of each kind */
} Building;

static int first_alike(const Pool *pool, int member)
{
    Target wanted = pool->members[member].device->target;
    int other = 0;
    while (pool->members[other].device->target.processor != wanted.processor ||
           pool->members[other].device->target.architecture != wanted.architecture)
        other++;
    return other;
}

static int open_program(void *context, int member, starling_error *error)
{
    const Building *building = context;
    Problem *problem = building->problem;
    return program_open(&problem->programs[member], problem->pool->members[member].device,
                        problem->cost, &problem->layout,
                        &building->binaries[first_alike(problem->pool, member)], error);
}

static int build(Problem *problem, starling_error *error)
{
    Pool *pool = problem->pool;
    Building building = {.problem = problem};
    Recipe recipe;
    int status = recipe_make(problem->cost, pool->rows, pool->precision, &recipe, error);
    problem->layout = recipe.layout;
    problem->paths = recipe.paths;
    recipe.paths = (Text){0};
    for (int i = 0; i < pool->count && !status; i++)
        if (first_alike(pool, i) == i)
            status =
                compile(&recipe, pool->members[i].device->target, &building.binaries[i], error);
    if (!status)
        status = pool_run(pool, open_program, &building, error);
    for (int i = 0; i < pool->count; i++)
        text_free(&building.binaries[i]);
    recipe_free(&recipe);
    return status;
}

static int attach(void *context, int member, starling_error *error)
{
    Problem *problem = context;
    const void *columns[STARLING_MOST_COLUMNS];
    for (int i = 0; i < problem->layout.column_count; i++)
        columns[i] = problem->pool->members[member].columns[problem->layout.columns[i]];
    return program_attach(&problem->programs[member], problem_rows(problem), columns, error);
}

static int set_up(Problem *problem, starling_error *error)
{
    int everyone[MOST_DEVICES] = {0};
    for (int i = 0; i < problem->pool->count; i++)
        everyone[i] = i;
    problem_seat(problem, everyone, problem->pool->count);
    double start = clock_seconds();
    TRY(build(problem, error));
    problem->compile_seconds = clock_seconds() - start;
    if (!problem->layout.has_rows)
        return 0;
    start = clock_seconds();
    TRY(pool_load(problem->pool, problem->layout.columns, problem->layout.column_count, error));
    TRY(pool_run(problem->pool, attach, problem, error));
    problem->load_seconds = clock_seconds() - start;
    return 0;
}

int problem_create(Pool *pool, const Cost *cost, Problem **problem, starling_error *error)
{
    Problem *created = calloc(1, sizeof *created);
    if (!created)
        return NO_MEMORY(error);
    created->pool = pool;
    created->cost = cost;
    created->programs = calloc((size_t)pool->count, sizeof *created->programs);
    int status = created->programs ? set_up(created, error) : NO_MEMORY(error);
    if (status)
        problem_free(created);
    else
        *problem = created;
    return status;
}

static void close_program(void *context, int member)
{
    program_close(&((Problem *)context)->programs[member]);
}

void problem_free(Problem *problem)
{
    if (!problem)
        return;
    if (problem->programs)
        pool_release(problem->pool, close_program, problem);
    text_free(&problem->paths);
    free(problem->programs);
    free(problem);
}

int64_t problem_rows(const Problem *problem)
{
    return problem->pool->rows ? dataset_rows(problem->pool->rows) : 0;
}

void problem_seat(Problem *problem, const int *members, int count)
{
    for (int member = 0; member < problem->pool->count; member++)
        problem->seats[member] = -1;
    for (int seat = 0; seat < count; seat++) {
        problem->members[seat] = members[seat];
        problem->seats[members[seat]] = seat;
    }
    problem->seat_count = count;
    balancer_start(&problem->balancer, count);
}

typedef struct Request {
    Problem *problem;
    int64_t count;
    const Batch *batch;
    Sample sample;
    double *fewest;
} Request;

static int reserve(void *context, int member, starling_error *error)
{
    const Request *request = context;
    Problem *problem = request->problem;
    Device *device = problem->pool->members[member].device;
    if (problem->seats[member] < 0)
        return 0;
    problem->usage[problem->seats[member]] = (Usage){0};
    problem->programs[member].rows_read = 0;
    program_drop_scratch(&problem->programs[member]);
    device->peak_bytes = device->held_bytes;
    return program_reserve(&problem->programs[member], request->count, error);
}

int problem_begin(Problem *problem, int64_t count, starling_error *error)
{
    balancer_start(&problem->balancer, problem->seat_count);
    return pool_run(problem->pool, reserve, &(Request){problem, .count = count}, error);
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
        seconds[seat] = share ? problem->pool->members[problem->members[seat]].seconds : 0;
        problem->usage[seat].evaluations += share * rounds;
        problem->usage[seat].busy_seconds += seconds[seat];
    }
    balancer_record(&problem->balancer, seconds);
}

static int evaluate_share(void *context, int member, starling_error *error)
{
    const Request *request = context;
    Problem *problem = request->problem;
    int seat = problem->seats[member];
    if (seat < 0)
        return 0;
    Batch share = batch_part(request->batch, &problem->layout, problem->firsts[seat],
                             problem->balancer.shares[seat]);
    share.whole_count = request->batch->count;
    return program_evaluate(&problem->programs[member], &share, error);
}

int problem_evaluate(Problem *problem, const Batch *batch, starling_error *error)
{
    problem_split(problem, batch->count);
    TRY(pool_run(problem->pool, evaluate_share, &(Request){problem, .batch = batch}, error));
    problem_record(problem, 1);
    return 0;
}

int problem_evaluate_aside(Problem *problem, const Batch *batch, starling_error *error)
{
    Balancer kept = problem->balancer;
    int status = problem_evaluate(problem, batch, error);
    problem->balancer = kept;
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
    return pool_run(problem->pool, set_sample,
                    &(Request){problem, .sample = sample, .fewest = fewest}, error);
}
