#include "eval/scan/row_counts.h"

#include "eval/program.h"

#include <math.h>

typedef struct RowCounts {
    Sample sample;
    double by_device[MOST_DEVICES][MOST_TOTALS], all[MOST_TOTALS];
} RowCounts;

/* Adds to `sizes` for some bands of a view. Leaves each chunk's counts in the launch's `selected`.
 */
static int count_selected(Program *program, RowSet rows, Bands bands, double *sizes,
                          starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    const StarlingView *view = &launch->view;
    launch->view = program->scan.views[rows];
    bool selects = false;
    for (int total = 0; total < program->cost->total_count; total++)
        selects |= program->cost->totals[total].where != NULL;
    if (selects)
        TRY(run_on_bands(program, ROWS_COUNT_SELECTED, launch, bands, error));
    TRY(device_wait(program->device, error));
    for (int total = 0; total < program->layout->total_count; total++)
        for (int chunk = band_chunk(view, bands.first); chunk < band_chunk(view, bands.end);
             chunk++)
            sizes[total] += selects ? launch->selected[total * view->chunks + chunk]
                                    : (double)(chunk_row(view, chunk + 1) - chunk_row(view, chunk));
    return 0;
}

static int send_sizes(Program *program, RowSet rows, const double *sizes, starling_error *error)
{
    return device_copy(program->device, program->scan.sizes[rows], sizes,
                       program->layout->total_count * (int64_t)sizeof *sizes, error);
}

static int count_own_rows(ActiveDevice *active, void *counts, starling_error *error)
{
    TRY(tallies_draw_sample(active->work, error));
    return count_selected(active->work, ALL_ROWS, active->plan->shard.bands,
                          ((RowCounts *)counts)->by_device[active->index], error);
}

static int take_counts(ActiveDevice *active, void *context, starling_error *error)
{
    Program *program = active->work;
    const RowCounts *counts = context;
    TRY(send_sizes(program, ALL_ROWS, counts->all, error));
    memcpy(program->tallies.selector.sizes, counts->all, sizeof counts->all);
    return pruning_is_possible(program) ? pruning_choose_order(program, error) : 0;
}

int row_counts_of_all(Deployment *deployment, starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    /* Shards add up. Of replicas, the first on the first rank stands for all. */
    const int devices = deployment_is_spread(deployment) ? deployment->count : !cluster->link.rank;
    RowCounts counts = {0};
    TRY(deployment_compute(deployment, count_own_rows, &counts, error));
    for (int index = 0; index < deployment->layout->total_count; index++) {
        const Total *total = &deployment->cost->totals[index];
        for (int i = 0; i < devices; i++)
            counts.all[index] += counts.by_device[i][index];
        TRY(cluster_sum(cluster, &counts.all[index], error));
        if (counts.all[index] == 0 && total->reduction != STARLING_SUM && !total->bins)
            return BAD_INPUT(error, "cost.totals.%s.where: \"%s\" holds for no row", total->name,
                             total->where);
    }
    return deployment_compute(deployment, take_counts, &counts, error);
}

static int count_own_sample(ActiveDevice *active, void *context, starling_error *error)
{
    Program *program = active->work;
    RowCounts *counts = context;
    double *sizes = counts->by_device[active->index];
    StarlingView *view = &program->scan.views[SAMPLED_ROWS];
    *view = view_of(&active->code->tuning, program->shard->view.rows, counts->sample);
    TRY(count_selected(program, SAMPLED_ROWS, (Bands){0, view->bands}, sizes, error));
    return send_sizes(program, SAMPLED_ROWS, sizes, error);
}

int row_counts_of_sample(Deployment *deployment, Sample sample, double *fewest,
                         starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    RowCounts counts = {.sample = sample};
    TRY(deployment_compute(deployment, count_own_sample, &counts, error));
    double own = INFINITY;
    for (int total = 0; total < deployment->layout->total_count; total++)
        own = fmin(own, counts.by_device[0][total]);
    TRY(cluster_tell(cluster, own, error));
    *fewest = cluster->headers[0].value;
    return 0;
}
