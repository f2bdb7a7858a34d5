/* Searching for a job, alone or as a rank of a cluster. */
#include "base/hash.h"
#include "job/handles.h"
#include "job/result.h"

#include <math.h>
#include <stdlib.h>

static int search(Problem *problem, const SearchOptions *options,
                  starling_progress_function progress, void *context, starling_result **result,
                  starling_error *error)
{
    Outcome outcome;
    const Observer observer = {.progress = progress, .progress_context = context};
    int status = search_run(problem, options, &observer, &outcome, error);
    status = cluster_agree(problem->pool->cluster, status, error);
    if (!outcome.evaluations) {
        free(outcome.point);
        return status;
    }
    starling_error later;
    const int made = result_make(problem, options, outcome, result, status ? &later : error);
    if (status || made || outcome.cost < INFINITY)
        return status ? status : made;
    return FAIL(error, STARLING_NO_SOLUTION,
                "no finite cost was found in %lld evaluations: all were NaN or infinite. Try "
                "`starling eval` at a point, and look for NaN in the data",
                (long long)outcome.evaluations);
}

/* The job given to a search need not be the one that the problem was made from. */
static int check_sampling(const Problem *problem, starling_error *error)
{
    bool can_sample = is_scanned(&problem->layout);
    for (int i = 0; i < problem->cost->total_count; i++)
        can_sample &= problem->cost->totals[i].reduction <= STARLING_MEAN;
    return can_sample ? 0
                      : BAD_INPUT(error, "swarm.coarse_to_fine needs a problem whose cost is made "
                                         "of sums and means over rows");
}

void starling_pool_watch(starling_pool *pool, starling_progress_function progress, void *context)
{
    pool->pool->watcher = (Listener){progress, context};
}

int starling_search(starling_problem *problem, const starling_job *job,
                    starling_progress_function progress, void *context, starling_result **result,
                    starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    TRY(job_check(job, error));
    problem->problem->pool->progress_has_pool = true;
    SearchOptions options;
    int status = job_search(job, job_swarm_size(job), true, &options, error);
    if (!status && options.coarse_to_fine)
        status = check_sampling(problem->problem, error);
    if (!status)
        status = search(problem->problem, &options, progress, context, result, error);
    free((char *)options.history);
    return status;
}

/* A fresh seed is that of rank 0. All else that steers the ranks must be the same. */
static int align_ranks(const Problem *problem, SearchOptions *options, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const Cost *cost = problem->cost;
    unsigned long long *seed = &options->rule.seed;
    TRY(cluster_gather(cluster, 0, seed, cluster->link.rank ? 0 : sizeof *seed, seed, error));
    const int64_t choices[] = {options->size, options->coarse_to_fine,
                               (int)problem->pool->memory.placement};
    uint64_t hash = hash_bytes(0, choices, sizeof choices);
    hash = hash_bytes(hash, &options->rule, sizeof options->rule);
    hash = hash_bytes(hash, &options->stop, sizeof options->stop);
    hash = hash_bytes(hash, cost->lower, cost->dimension * sizeof *cost->lower);
    hash = hash_bytes(hash, cost->upper, cost->dimension * sizeof *cost->upper);
    int rank = 0;
    TRY(cluster_find_odd(cluster, hash, &rank, error));
    return rank ? BAD_INPUT(
                      error,
                      "rank %d has other variables, swarm, stop or memory.placement than rank 0",
                      rank)
                : 0;
}

static int run(const starling_job *job, Cluster *cluster, starling_progress_function progress,
               void *context, starling_result **result, starling_error *error)
{
    TRY(job_check(job, error));
    SearchOptions options;
    starling_problem problem = {0};
    int status = job_search(job, job_swarm_size(job), cluster->link.rank == 0, &options, error);
    if (!status)
        status = problem_open_alone(job, NULL, cluster, &problem, error);
    if (!status)
        status = align_ranks(problem.problem, &options, error);
    if (!status)
        status = search(problem.problem, &options, progress, context, result, error);
    problem_close_alone(&problem);
    free((char *)options.history);
    return status;
}

int starling_run_cluster(const starling_job *job, const starling_cluster *cluster,
                         starling_progress_function progress, void *context,
                         starling_result **result, starling_error *error)
{
    starling_error ignored = {STARLING_BAD_INPUT, "there is no job"};
    error = error ? error : &ignored;
    *result = NULL;
    if (cluster->size > MOST_RANKS || cluster->rank < 0 || cluster->rank >= cluster->size ||
        cluster->local_rank < 0 || cluster->local_rank >= cluster->local_size)
        return BAD_INPUT(error,
                         "a cluster has at most %d ranks, numbered from 0; this is rank %d of %d",
                         MOST_RANKS, cluster->rank, cluster->size);
    Cluster own = {.link = *cluster};
    const int status = job             ? run(job, &own, progress, context, result, error)
                       : error->status ? error->status
                                       : BAD_INPUT(error, "there is no job");
    return cluster_agree(&own, status, error);
}

int starling_run(const starling_job *job, starling_progress_function progress, void *context,
                 starling_result **result, starling_error *error)
{
    return starling_run_cluster(job, &ALONE, progress, context, result, error);
}
