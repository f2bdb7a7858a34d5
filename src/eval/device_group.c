#include "eval/problem.h"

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
    const int ranks = cluster ? cluster->link.size : 0;
    for (int rank = 0; rank < ranks; rank++)
        capacity = smaller(capacity, (int64_t)cluster->headers[rank].value);
    const int64_t sums = capacity * shard->view.bands * layout->total_count;
    const int64_t words = capacity * layout->tally_words * ranks;
    Arena *arena = &problem->programs[0].scratch;
    RowParallel *parallel = &problem->row_parallel;
    parallel->capacity = (int)capacity;
    parallel->band_sums = arena_take(arena, sums * (int64_t)sizeof(double), HOST_MEMORY);
    parallel->rank_words = arena_take(arena, words * (int64_t)sizeof(long long), HOST_MEMORY);
    return arena->status ? NO_MEMORY(error) : 0;
}

int group_run(const DeviceGroup *group, DeviceTask task, void *context, starling_error *error)
{
    return group->problem ? problem_compute_parts(group->problem, task, context, error)
                          : task(group->lead->active, context, error);
}

Bands group_bands(const SubBatch *batch, const Program *program)
{
    if (!batch->group->problem)
        return (Bands){0, program->scan.views[batch->request->rows].bands};
    return problem_own_bands(batch->group->problem, program->active);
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

static int read_own_bands(ActiveDevice *active, void *context, starling_error *error)
{
    const Pass *pass = context;
    const Problem *problem = pass->batch->group->problem;
    TRY(scan_read(active->work, pass, group_bands(pass->batch, active->work), error));
    return problem && pass->is_stage
               ? scan_sum_bands(active->work, pass, problem->row_parallel.band_sums, error)
               : 0;
}

static int add_up_tallies(Problem *problem, starling_error *error)
{
    Selector *selector = &problem->programs[0].tallies.selector;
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

int group_read(const Pass *pass, starling_error *error)
{
    const DeviceGroup *group = pass->batch->group;
    Problem *problem = group->problem;
    TRY(group_run(group, read_own_bands, (void *)pass, error));
    if (problem && pass->is_stage)
        TRY(group_gather_bands(group, problem->row_parallel.band_sums,
                               (int64_t)pass->count * problem->layout->total_count, error));
    return problem && problem->layout->tally_words ? add_up_tallies(problem, error) : 0;
}

static int merge_on_lead(ActiveDevice *active, void *context, starling_error *error)
{
    const Pass *pass = context;
    const double *band_sums = pass->batch->group->problem->row_parallel.band_sums;
    return active->index ? 0 : scan_merge(active->work, pass, band_sums, error);
}

/* One device merges for all the ranks, so that even unlike ones stay in step. */
int group_merge(const Pass *pass, starling_error *error)
{
    Program *lead = pass->batch->group->lead;
    if (!pass->batch->group->problem)
        return scan_merge(lead, pass, NULL, error);
    Cluster *cluster = lead->active->deployment->plan.row_cluster;
    const bool merges = !cluster || cluster->link.rank == 0;
    const int64_t numbers = merges ? (int64_t)pass->count * (1 + lead->cost->total_count) : 0;
    if (merges)
        TRY(deployment_compute(lead->active->deployment, merge_on_lead, (void *)pass, error));
    return cluster ? cluster_gather(cluster, 0, lead->results, numbers * (int64_t)sizeof(double),
                                    lead->results, error)
                   : 0;
}
