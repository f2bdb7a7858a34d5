#include "eval/device_group.h"

enum { SUB_BATCH_BYTES = 2 << 20, LARGEST_CAPACITY = 64 };

void jacobians_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    /* A sample can have more bands than all the rows have. */
    const int64_t bands = smaller(view_most_places(&program->shard->view), STARLING_MOST_BANDS);
    const int64_t sum_bytes = bands * jacobian_products(layout) * (int64_t)sizeof(double);
    const int64_t input_bytes =
        (int64_t)jacobian_points(layout) * layout->input_pitch * real_bytes(layout->precision);
    const int64_t count =
        larger(smaller(SUB_BATCH_BYTES / (sum_bytes + input_bytes), LARGEST_CAPACITY), 1);
    const int64_t points = count * jacobian_points(layout);
    Arena *arena = &program->fixed;
    JacobianBuffers *own = &program->jacobians;
    own->capacity = (int)count;
    own->points = arena_take(arena, points * point_bytes(layout), DEVICE_MEMORY);
    own->inputs =
        layout->is_prepared ? arena_take(arena, count * input_bytes, DEVICE_MEMORY) : own->points;
    own->tables = arena_take(arena, points * (int64_t)sizeof(int), DEVICE_MEMORY);
    own->sums = arena_take(arena, count * sum_bytes, DEVICE_MEMORY);
    own->host_sums = arena_take(arena, count * sum_bytes, HOST_MEMORY);
}

static int launch_on_bands(Program *program, const SubBatch *batch, Bands bands,
                           starling_error *error)
{
    const Layout *layout = program->layout;
    const Jacobians *all = batch->request->normal_equations;
    const JacobianBuffers *own = &program->jacobians;
    const int64_t before = batch->first * jacobian_points(layout), bytes = point_bytes(layout);
    StarlingRowLaunch launch = {program->scan.views[batch->request->rows],
                                own->points,
                                own->inputs,
                                .count = batch->count * jacobian_points(layout),
                                .first_band = bands.first,
                                .jacobians = {own->tables, .sums = own->sums}};
    TRY(device_copy(program->device, own->points, (const char *)all->points + before * bytes,
                    launch.count * bytes, error));
    TRY(device_copy(program->device, own->tables, all->tables + before,
                    launch.count * (int64_t)sizeof(int), error));
    if (layout->is_prepared)
        TRY(program_run(program, ROWS_PREPARE, &launch, error));
    launch.count = batch->count;
    TRY(run_on_bands(program, ROWS_JACOBIAN, &launch, bands, error));
    const int64_t rows = band_row(&launch.view, bands.end) - band_row(&launch.view, bands.first);
    for (int64_t i = 0; i < batch->count; i++)
        program->usage->rows_read +=
            (double)(all->tables[before + i * jacobian_points(layout)] * rows);
    return device_wait(program->device, error);
}

/* Writes the sums of the device's bands at their places in the lead's `host_sums`. */
static int sum_own_bands(ActiveDevice *active, void *context, starling_error *error)
{
    const SubBatch *batch = context;
    Program *program = active->work;
    const Bands bands = group_bands(batch, program);
    const int64_t each = (int64_t)batch->count * jacobian_products(program->layout);
    const int64_t bytes = (bands.end - bands.first) * each * (int64_t)sizeof(double);
    if (!bytes)
        return 0;
    TRY(device_clear(program->device, program->jacobians.sums, bytes, error));
    TRY(launch_on_bands(program, batch, bands, error));
    return device_copy(program->device,
                       batch->group->lead->jacobians.host_sums + bands.first * each,
                       program->jacobians.sums, bytes, error);
}

int jacobians_sum(const DeviceGroup *group, const Request *request, Range range,
                  starling_error *error)
{
    const Program *lead = group->lead;
    const int64_t products = jacobian_products(lead->layout), capacity = lead->jacobians.capacity;
    for (int64_t done = 0; done < range.count; done += capacity) {
        SubBatch batch = {group, request, range.first + done,
                          (int)smaller(capacity, range.count - done)};
        const int64_t each = batch.count * products;
        double *band_sums = lead->jacobians.host_sums;
        double *sums = request->normal_equations->sums + batch.first * products;
        TRY(group_run(group, sum_own_bands, &batch, error));
        TRY(group_gather_bands(group, band_sums, each, error));
        memset(sums, 0, each * sizeof *sums);
        for (int band = 0; band < lead->scan.views[request->rows].bands; band++)
            for (int64_t i = 0; i < each; i++)
                sums[i] += *band_sums++;
    }
    return 0;
}
