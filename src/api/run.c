/* Searching for a job, alone or as a rank of a cluster. */
#include "api/run.h"

#include "api/result.h"
#include "base/hash.h"

static int search(const starling_job *job, const starling_problem *handle, SearchOptions *options,
                  starling_progress_function progress, void *context, starling_result **result,
                  starling_error *error)
{
    Problem *problem = handle->problem;
    TRY(job_fit_search(job, problem->cost, problem->layout, options, error));
    Outcome outcome;
    const Observer observer = {.progress = progress, .progress_context = context};
    int status = problem_search(problem, options, observer, &outcome, error);
    status = cluster_agree(problem->pool->cluster, status, error);
    const Ending ending = {job,
                           problem->cost,
                           problem->layout,
                           options,
                           &outcome,
                           handle,
                           .failure = status ? error : NULL};
    starling_error later;
    const int made = outcome.evaluations || (outcome.each.problems && !status)
                         ? result_make(&ending, result, status ? &later : error)
                         : 0;
    outcome_free(&outcome);
    return status ? status : made;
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
    int status = job_sized_search(job, true, &options, error);
    if (!status)
        status = search(job, problem, &options, progress, context, result, error);
    job_search_free(&options);
    return status;
}

int run_align_ranks(const starling_job *job, Cluster *cluster, uint64_t hash,
                    SearchOptions *options, starling_error *error)
{
    static const char *const KEYS[] = {"variables",
                                       "swarm",
                                       "stop",
                                       "cost.maximize",
                                       "cost.prune",
                                       "cost.likelihood",
                                       "cost.absolute_sigma",
                                       "output.intervals",
                                       "cost.noisy",
                                       "cost.objectives",
                                       "cost.parallel",
                                       "cost.residuals"};
    unsigned long long *seed = &options->seed;
    if (cluster->link.size == 1)
        return 0;
    TRY(cluster_gather(cluster, 0, seed, cluster->link.rank ? 0 : sizeof *seed, seed, error));
    for (int i = 0; i < COUNT_OF(KEYS); i++)
        hash = hash_step(hash, json_hash(json_at(job->root, KEYS[i]), "seed"));
    int rank = 0;
    TRY(cluster_find_odd(cluster, hash, &rank, error));
    return rank ? BAD_INPUT(error,
                            "rank %d has other variables, swarm, stop, kind of cost or "
                            "memory.placement than rank 0",
                            rank)
                : 0;
}

static int run(const starling_job *job, Cluster *cluster, starling_progress_function progress,
               void *context, starling_result **result, starling_error *error)
{
    TRY(job_check(job, error));
    if (job_has_command(job))
        return run_external(
            job,
            (ExternalCost){.is_command = true, .cluster = cluster, .listener = {progress, context}},
            result, error);
    SearchOptions options;
    starling_problem problem = {0};
    int status = job_sized_search(job, cluster->link.rank == 0, &options, error);
    if (!status)
        status = problem_open_with_pool(job, NULL, cluster, &problem, error);
    if (!status)
        status =
            run_align_ranks(job, cluster, problem.problem->pool->memory.placement, &options, error);
    if (!status)
        status = search(job, &problem, &options, progress, context, result, error);
    problem_close_with_pool(&problem);
    job_search_free(&options);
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
