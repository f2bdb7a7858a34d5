#include "eval/scan/row_counts.h"

#include "eval/program.h"

typedef struct RowCounts {
    double by_device[MOST_DEVICES][MOST_TOTALS];
    TotalValues all;
} RowCounts;

static bool selects_rows(const Cost *cost)
{
    for (int total = 0; total < cost->total_count; total++)
        if (cost->totals[total].where)
            return true;
    return false;
}

int row_counts_by_chunk(Program *program, const StarlingView *view, Bands bands,
                        starling_error *error)
{
    program->scan.launch.view = *view;
    if (selects_rows(program->cost))
        TRY(run_on_bands(program, ROWS_COUNT_SELECTED, &program->scan.launch, bands, error));
    return device_wait(program->device, error);
}

void row_counts_add(const Program *program, const StarlingView *view, Range rows, double *sizes)
{
    const int64_t each = (int64_t)view->chunk_strips * view->strip_rows;
    const bool selects = selects_rows(program->cost);
    for (int64_t total = 0; total < program->layout->total_count; total++) {
        sizes[total] += selects ? 0 : (double)rows.count;
        for (int64_t row = rows.first; selects && row < rows.first + rows.count; row += each)
            sizes[total] += program->scan.launch.selected[total * view->chunks + row / each];
    }
}

static int count_own_rows(ActiveDevice *active, void *counts, starling_error *error)
{
    const Shard *shard = &active->plan->shard;
    const ShardRows rows = shard_rows(shard);
    TRY(tallies_draw_sample(active->work, error));
    TRY(row_counts_by_chunk(active->work, &shard->view, shard->bands, error));
    row_counts_add(active->work, &shard->view, (Range){rows.first, rows.end - rows.first},
                   ((RowCounts *)counts)->by_device[active->index]);
    return 0;
}

static int take_counts(ActiveDevice *active, void *context, starling_error *error)
{
    Program *program = active->work;
    const RowCounts *counts = context;
    program->scan.values[ALL_ROWS] = counts->all;
    TRY(device_copy(program->device, program->scan.launch.sizes, counts->all.sizes,
                    program->layout->total_count * (int64_t)sizeof(double), error));
    return pruning_is_possible(program) ? pruning_choose_order(program, error) : 0;
}

int row_counts_of_all(Deployment *deployment, starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    /* Shards add up. Of replicas, the first on the first rank stands for all. */
    const int devices = deployment_is_spread(deployment) ? deployment->count : !cluster->link.rank;
    RowCounts counts = {.all.has_sample = true};
    TRY(deployment_compute(deployment, count_own_rows, &counts, error));
    for (int index = 0; index < deployment->layout->total_count; index++) {
        const Total *total = &deployment->cost->totals[index];
        counts.all.fractions[index] = total->fraction;
        counts.all.scales[index] = 1;
        for (int i = 0; i < devices; i++)
            counts.all.sizes[index] += counts.by_device[i][index];
        TRY(cluster_sum(cluster, &counts.all.sizes[index], error));
        if (counts.all.sizes[index] == 0 && total->reduction != STARLING_SUM && !total->bins)
            return BAD_INPUT(error, "cost.totals.%s.where: \"%s\" holds for no row", total->name,
                             total->where);
    }
    TRY(deployment_compute(deployment, take_counts, &counts, error));
    return pruning_is_possible(deployment->active->work) ? pruning_agree(deployment, error) : 0;
}
