#include "eval/problem.h"

#include <stdlib.h>

void row_parallel_free(RowParallel *parallel)
{
    free(parallel->band_sums);
    free(parallel->rank_words);
}

int row_parallel_prepare(Problem *problem, starling_error *error)
{
    const Layout *layout = problem->layout;
    const Shard *shard = problem->programs[0].shard;
    Cluster *cluster = problem->deployment.plan.row_cluster;
    if (!shard_shares_rows(shard))
        return 0;
    int64_t capacity = INT32_MAX;
    for (int i = 0; i < problem->deployment.count; i++)
        capacity = smaller(capacity, problem->programs[i].capacity);
    if (cluster)
        TRY(cluster_tell(cluster, (double)capacity, error));
    const size_t ranks = cluster ? cluster->link.size : 0;
    for (size_t rank = 0; rank < ranks; rank++)
        capacity = smaller(capacity, (int64_t)cluster->headers[rank].value);
    RowParallel *parallel = &problem->row_parallel;
    row_parallel_free(parallel);
    *parallel = (RowParallel){
        (int)capacity, calloc(capacity * shard->view.bands, layout->total_count * sizeof(double)),
        calloc(capacity * layout->tally_words * ranks + 1, sizeof *parallel->rank_words)};
    return parallel->band_sums && parallel->rank_words ? 0 : NO_MEMORY(error);
}

int group_run(const DeviceGroup *group, DeviceTask task, void *context, starling_error *error)
{
    return group->problem ? problem_compute_parts(group->problem, task, context, error)
                          : task(group->lead->active, context, error);
}

Bands group_bands(const DeviceGroup *group, const Program *program, const Request *request)
{
    if (!group->problem)
        return (Bands){0, program->scan.views[request->rows].bands};
    const Range part = group->problem->partitioner.parts[program->active->index];
    return (Bands){(int)part.first, (int)(part.first + part.count)};
}

int group_gather_bands(const DeviceGroup *group, double *sums, int64_t each, starling_error *error)
{
    const Problem *problem = group->problem;
    if (!problem || !problem->deployment.plan.row_cluster)
        return 0;
    const int first = group->lead->shard->bands.first;
    const int end = problem->programs[problem->deployment.count - 1].shard->bands.end;
    return cluster_gather(problem->pool->cluster, 0, sums + first * each,
                          (end - first) * each * (int64_t)sizeof *sums, sums, error);
}

typedef struct GroupPass {
    const DeviceGroup *group;
    const Pass *pass;
} GroupPass;

static int read_own_bands(ActiveDevice *active, void *context, starling_error *error)
{
    const DeviceGroup *group = ((const GroupPass *)context)->group;
    const Pass *pass = ((const GroupPass *)context)->pass;
    TRY(scan_read(active->work, pass, group_bands(group, active->work, pass->batch->request),
                  error));
    return group->problem && pass->is_stage
               ? scan_sum_bands(active->work, pass, group->problem->row_parallel.band_sums, error)
               : 0;
}

static int add_up_tallies(Problem *problem, Selector *selector, starling_error *error)
{
    Cluster *cluster = problem->deployment.plan.row_cluster;
    unsigned long long *rank_words = problem->row_parallel.rank_words;
    const int64_t words = (int64_t)selector->count * problem->layout->tally_words;
    for (int i = 1; i < problem->deployment.count; i++)
        selector_add(selector, problem->programs[i].tallies.selector.words);
    if (cluster)
        TRY(cluster_gather(cluster, 0, selector->words, words * (int64_t)sizeof *rank_words,
                           rank_words, error));
    for (int rank = 0; cluster && rank < cluster->link.size; rank++)
        if (rank != cluster->link.rank)
            selector_add(selector, rank_words + rank * words);
    return 0;
}

int group_read(const DeviceGroup *group, const Pass *pass, starling_error *error)
{
    Problem *problem = group->problem;
    TRY(group_run(group, read_own_bands, &(GroupPass){group, pass}, error));
    if (problem && pass->is_stage)
        TRY(group_gather_bands(group, problem->row_parallel.band_sums,
                               (int64_t)pass->count * problem->layout->total_count, error));
    return problem && problem->layout->tally_words
               ? add_up_tallies(problem, &group->lead->tallies.selector, error)
               : 0;
}

static int merge_on_lead(ActiveDevice *active, void *context, starling_error *error)
{
    const GroupPass *both = context;
    return active->index ? 0
                         : scan_merge(active->work, both->pass,
                                      both->group->problem->row_parallel.band_sums, error);
}

/* One device merges for all the ranks, so that even unlike ones stay in step. */
int group_merge(const DeviceGroup *group, const Pass *pass, starling_error *error)
{
    if (!group->problem)
        return scan_merge(group->lead, pass, NULL, error);
    Cluster *cluster = group->problem->deployment.plan.row_cluster;
    const bool merges = !cluster || cluster->link.rank == 0;
    double *results = group->lead->results;
    const int64_t bytes =
        (int64_t)pass->count * (1 + group->lead->cost->total_count) * (int64_t)sizeof *results;
    if (merges)
        TRY(deployment_compute(&group->problem->deployment, merge_on_lead,
                               &(GroupPass){group, pass}, error));
    return cluster ? cluster_gather(cluster, 0, results, merges ? bytes : 0, results, error) : 0;
}
