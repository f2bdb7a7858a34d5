#include "eval/device_group.h"

#include "kernels/common/weights.h"

enum { SUB_BATCH_BYTES = 2 << 20, LARGEST_CAPACITY = 64, MOST_SCRATCH_BYTES = 64 << 20 };

typedef struct Summing {
    SubBatch batch;
    const BandSums *items;
    ItemSizes sizes;
    int64_t band_length;
} Summing;

ItemSizes band_sums_sizes(const Layout *layout, RowKernel kernel)
{
    const int64_t input_bytes = (int64_t)layout->input_pitch * real_bytes(layout->precision);
    if (kernel == ROWS_GRADIENT)
        return (ItemSizes){
            point_bytes(layout), layout->total_count * (int64_t)sizeof(StarlingWeights),
            layout->is_prepared ? input_bytes : 0,
            starling_gradient_length(layout->inputs, layout->derivatives.ordered_totals)};
    ItemSizes sizes = {jacobian_points(layout) * point_bytes(layout),
                       jacobian_table_length(layout) * (int64_t)sizeof(int),
                       .sum_count = jacobian_products(layout)};
    if (layout->is_prepared && layout->derivatives.has_jacobian)
        sizes.input_bytes = (1 + jacobian_width(layout)) * input_bytes;
    else if (layout->is_prepared)
        sizes.prepared_bytes = jacobian_points(layout) * input_bytes;
    return sizes;
}

int64_t band_sums_evaluations(const BandSums *items, const Layout *layout, Range range)
{
    int64_t count = items->evaluations * range.count;
    for (int64_t i = 0; items->kernel == ROWS_JACOBIAN && i < range.count; i++)
        count +=
            ((const int *)items->parameters)[(range.first + i) * jacobian_table_length(layout)];
    return count;
}

/* The numbers that a band of `view` has for one item. */
static int64_t band_length(const Layout *layout, ItemSizes sizes, const StarlingView *view)
{
    const int groups = layout->groups.count;
    return groups ? starling_band_places(view, groups) * (sizes.sum_count / groups + 1)
                  : sizes.sum_count;
}

/* The items of a sub-batch, if each has so many `numbers` in all its bands. It is the same on every
 * device. */
static int64_t capacity_for(ItemSizes sizes, int64_t numbers)
{
    const int64_t each =
        numbers * (int64_t)sizeof(double) + sizes.input_bytes + sizes.prepared_bytes;
    return larger(smaller(SUB_BATCH_BYTES / each, LARGEST_CAPACITY), 1);
}

/* See ThreadSums in kernels/gpu/thread_sums.h. With less memory, fewer blocks take turns. */
static void take_thread_scratch(Program *program)
{
    const Layout *layout = program->layout;
    StarlingBandSums *launch = &program->band_sums.launch;
    const int64_t each = (layout->inputs + 1) * (int64_t)real_bytes(layout->precision) +
                         layout->derivatives.row_slots * (int64_t)sizeof(double);
    if (program->target.processor != PROCESSOR_GPU || each <= STARLING_MOST_LOCAL_BYTES)
        return;
    launch->block_bytes = each * STARLING_MOST_THREADS;
    launch->most_blocks = (int)larger(
        smaller(smaller(MOST_SCRATCH_BYTES, program->scratch_limit / 4) / launch->block_bytes,
                program->shard->view.bands),
        1);
    launch->scratch =
        arena_take(&program->fixed, launch->most_blocks * launch->block_bytes, DEVICE_MEMORY);
}

/* The two kernels share their buffers. */
void band_sums_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    int64_t inputs = 0, parameters = 0, prepared = 0, sums = 0;
    for (int kernel = ROWS_JACOBIAN; kernel <= ROWS_GRADIENT; kernel++) {
        if (kernel == ROWS_JACOBIAN ? !layout->has_residuals : !layout->derivatives.has_gradient)
            continue;
        const ItemSizes sizes = band_sums_sizes(layout, (RowKernel)kernel);
        /* A subset may have any number of bands, but a global fit has no subsets. */
        const StarlingView *view = &program->shard->view;
        const int64_t length = band_length(layout, sizes, view),
                      count = capacity_for(sizes, length);
        const int64_t most = (layout->groups.count ? view->bands : STARLING_MOST_BANDS) * length *
                             (int64_t)sizeof(double);
        inputs = larger(inputs, count * sizes.input_bytes);
        parameters = larger(parameters, count * sizes.parameter_bytes);
        prepared = larger(prepared, count * sizes.prepared_bytes);
        sums = larger(sums, larger(smaller(SUB_BATCH_BYTES, count * most), most));
    }
    if (!sums)
        return;
    Arena *arena = &program->fixed;
    BandSumBuffers *own = &program->band_sums;
    own->inputs = arena_take(arena, inputs, DEVICE_MEMORY);
    own->prepared = prepared ? arena_take(arena, prepared, DEVICE_MEMORY) : own->inputs;
    own->launch.parameters = arena_take(arena, parameters, DEVICE_MEMORY);
    own->launch.sums = arena_take(arena, sums, DEVICE_MEMORY);
    own->host_sums = arena_take(arena, sums, VISIBLE_MEMORY);
    if (layout->derivatives.has_jacobian ||
        (layout->derivatives.has_gradient && !has_product_gradient(layout)))
        take_thread_scratch(program);
}

static int launch_on_bands(Program *program, const Summing *summing, Bands bands,
                           starling_error *error)
{
    const SubBatch *batch = &summing->batch;
    const BandSums *items = summing->items;
    const ItemSizes sizes = summing->sizes;
    const BandSumBuffers *own = &program->band_sums;
    StarlingRowLaunch launch = {program->scan.views[batch->request->rows],
                                own->inputs,
                                sizes.prepared_bytes ? own->prepared : own->inputs,
                                .sizes = program->scan.launch.sizes,
                                .count = batch->count *
                                         (int)(sizes.input_bytes / point_bytes(program->layout)),
                                .first_band = bands.first,
                                .sums = own->launch};
    TRY(device_copy(program->device, own->inputs,
                    (const char *)items->inputs + batch->first * sizes.input_bytes,
                    batch->count * sizes.input_bytes, error));
    TRY(device_copy(program->device, own->launch.parameters,
                    (const char *)items->parameters + batch->first * sizes.parameter_bytes,
                    batch->count * sizes.parameter_bytes, error));
    if (sizes.prepared_bytes)
        TRY(program_run(program, ROWS_PREPARE, &launch, error));
    launch.count = batch->count;
    TRY(run_on_bands(program, items->kernel, &launch, bands, error));
    const int64_t rows = band_row(&launch.view, bands.end) - band_row(&launch.view, bands.first);
    program->usage->rows_read +=
        (double)rows *
        (double)band_sums_evaluations(items, program->layout, (Range){batch->first, batch->count});
    return 0;
}

/* Writes the sums of the device's bands at their places in the lead's `host_sums`. */
static int sum_own_bands(ActiveDevice *active, void *context, starling_error *error)
{
    const Summing *summing = context;
    Program *program = active->work;
    const Bands bands = group_bands(&summing->batch, program);
    const int64_t each = summing->batch.count * summing->band_length;
    const int64_t bytes = (bands.end - bands.first) * each * (int64_t)sizeof(double);
    if (!bytes)
        return 0;
    TRY(device_clear(program->device, program->band_sums.launch.sums, bytes, error));
    TRY(launch_on_bands(program, summing, bands, error));
    double *const own_sums = program->band_sums.host_sums + bands.first * each;
    TRY(device_copy(program->device, own_sums, program->band_sums.launch.sums, bytes, error));
    TRY(device_wait(program->device, error));
    if (program != summing->batch.group->lead)
        memcpy(summing->batch.group->lead->band_sums.host_sums + bands.first * each, own_sums,
               (size_t)bytes);
    return 0;
}

static void add_neighbours(StarlingNeighbours *all, const StarlingNeighbours *of_band, int band)
{
    const StarlingBandRange own = {band, band + 1};
    if (of_band->count != 0)
        all->counted_bands = starling_join_bands(all->counted_bands, own);
    if (of_band->below_ties != 0 && (all->below_ties == 0 || of_band->below > all->below))
        all->below_bands = own;
    else if (of_band->below_ties != 0 && of_band->below == all->below)
        all->below_bands = starling_join_bands(all->below_bands, own);
    starling_add_neighbours(all, *of_band);
}

/* Adds one band's numbers for an item. Those after the first `added` are StarlingNeighbours. */
static void add_band(double *sums, int number, const double *band, double weight, int64_t added,
                     int64_t count)
{
    for (int64_t i = 0; i < added; i++)
        sums[i] += weight * band[i];
    for (int64_t i = added; i < count; i += sizeof(StarlingNeighbours) / sizeof *sums)
        add_neighbours((StarlingNeighbours *)(sums + i), (const StarlingNeighbours *)(band + i),
                       number);
}

/* Adds the `length` numbers of one band to the triangles of the groups; see StarlingBandSums. */
static void add_groups(double *sums, const double *band, int64_t length, int64_t triangle)
{
    for (const double *place = band; place < band + length; place += triangle + 1)
        for (int64_t i = 0, group = (int64_t)place[triangle] - 1; group >= 0 && i < triangle; i++)
            sums[group * triangle + i] += place[i];
}

int band_sums_evaluate(const DeviceGroup *group, const Request *request, const BandSums *items,
                       Range range, starling_error *error)
{
    const Program *lead = group->lead;
    const ItemSizes sizes = band_sums_sizes(lead->layout, items->kernel);
    const int bands = lead->scan.views[request->rows].bands;
    const int groups = lead->layout->groups.count;
    const int64_t length = sizes.sum_count,
                  each = band_length(lead->layout, sizes, &lead->scan.views[request->rows]);
    const int64_t capacity = capacity_for(sizes, bands * each);
    /* The gradient's kernel weighs a subset's bands itself, since each total has its own weights.
     */
    const double *weights =
        items->kernel == ROWS_JACOBIAN ? lead->subsets[request->rows].host_weights : NULL;
    const int64_t added = items->kernel == ROWS_GRADIENT ? lead->layout->inputs + 1 : length;
    for (int64_t done = 0; done < range.count; done += capacity) {
        const int count = (int)smaller(capacity, range.count - done);
        Summing summing = {{group, request, range.first + done, count}, items, sizes, each};
        double *band_sums = lead->band_sums.host_sums;
        double *sums = items->sums + summing.batch.first * length;
        TRY(group_run(group, sum_own_bands, &summing, error));
        TRY(group_gather_bands(group, band_sums, count * each, error));
        memset(sums, 0, count * length * sizeof *sums);
        for (int band = 0; band < bands; band++)
            for (int64_t i = 0; i < count; i++, band_sums += each)
                if (groups)
                    add_groups(sums + i * length, band_sums, each, length / groups);
                else
                    add_band(sums + i * length, band, band_sums, weights ? weights[band] : 1, added,
                             length);
    }
    return 0;
}
