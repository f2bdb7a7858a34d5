#include "eval/program.h"

#include <stdlib.h>

enum { STAGED_BYTES = 4 << 20 };

void row_lists_take_memory(Program *program, bool ranks, int64_t rows)
{
    const Layout *layout = program->layout;
    Arena *arena = &program->scratch;
    RowLists *own = &program->row_lists;
    *own = (RowLists){.length = ranks ? 2 * rank_cells(layout) : rows};
    if (!own->length)
        return;
    own->entries = arena_take(arena, own->length * (int64_t)sizeof *own->entries, DEVICE_MEMORY);
    own->parameters =
        arena_take(arena, STARLING_MOST_COLUMNS * sizeof(StarlingColumnCopy), DEVICE_MEMORY);
    if (!ranks)
        return;
    own->points = arena_take(arena, MOST_COMPARED * point_bytes(layout), DEVICE_MEMORY);
    own->inputs = !layout->is_prepared ? own->points
                                       : arena_take(arena,
                                                    MOST_COMPARED * (int64_t)layout->input_pitch *
                                                        real_bytes(layout->precision),
                                                    DEVICE_MEMORY);
}

int64_t row_copy_bytes(const Layout *layout, int64_t rows)
{
    int64_t bytes = 0;
    for (int i = 0; i < layout->column_count; i++)
        bytes += padded_bytes(rows, layout->column_bytes[i]);
    return bytes;
}

/* A GPU's kernels copy the padding too, so it must have been written. */
RowCopy row_copy_take(const Program *program, Arena *arena, int64_t rows, MemoryKind kind)
{
    const Layout *layout = program->layout;
    const int64_t bytes = row_copy_bytes(layout, rows);
    char *memory = bytes ? arena_take(arena, bytes, kind) : NULL;
    RowCopy copy = {0};
    if (memory && program->target.processor == PROCESSOR_GPU)
        arena_zero(arena, memory, bytes);
    for (int i = 0; memory && i < layout->column_count; i++) {
        copy.columns[i] = memory;
        memory += padded_bytes(rows, layout->column_bytes[i]);
    }
    return copy;
}

/* The number of `count` rising `rows` that come before `row`. */
static int64_t count_before(const int64_t *rows, int64_t count, int64_t row)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = (low + count) / 2;
        if (rows[middle] < row)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

Range row_lists_own(const Program *program, const int64_t *rows, int64_t count)
{
    const ShardRows shard = shard_rows(program->shard);
    const int64_t first = count_before(rows, count, shard.first);
    return (Range){first, count_before(rows, count, shard.end) - first};
}

static bool is_generated(const Program *program, int field)
{
    return dataset_column(program->active->deployment->pool->rows, program->layout->columns[field])
        ->function;
}

/* Of rows that the device does not hold, this makes only the generated columns. */
static int gather_on_device(Program *program, const int64_t *rows, int64_t count, bool are_held,
                            const RowCopy *copy, int64_t place, starling_error *error)
{
    const Layout *layout = program->layout;
    const RowLists *own = &program->row_lists;
    StarlingColumnCopy copies[STARLING_MOST_COLUMNS] = {0};
    StarlingRowLaunch launch = {program->shard->view, .list = {own->entries, own->parameters}};
    for (int64_t done = 0; done < count; done += own->length) {
        launch.list.length = smaller(count - done, own->length);
        launch.last = (int)divide_up(launch.list.length, STARLING_GATHERED_TOGETHER);
        for (int i = 0; i < layout->column_count; i++) {
            const int64_t bytes = layout->column_bytes[i];
            copies[i] = (StarlingColumnCopy){
                (unsigned char *)copy->columns[i] + (place + done) * bytes, bytes};
            launch.columns[i] = are_held && !is_generated(program, i)
                                    ? (unsigned char *)program->active->origins[i].device
                                    : NULL;
        }
        TRY(device_copy(program->device, own->parameters, copies, sizeof copies, error));
        TRY(device_copy(program->device, own->entries, rows + done,
                        launch.list.length * (int64_t)sizeof *rows, error));
        TRY(program_run(program, ROWS_GATHER, &launch, error));
    }
    return 0;
}

static int gather_from_host(Program *program, int field, const int64_t *rows, int64_t count,
                            char *to, starling_error *error)
{
    const char *origin = program->active->origins[field].host;
    const int64_t bytes = program->layout->column_bytes[field];
    const int64_t most = smaller(divide_up(STAGED_BYTES, bytes), count);
    char *staged = malloc((size_t)(most * bytes));
    int status = staged ? 0 : NO_MEMORY(error);
    for (int64_t done = 0; !status && done < count; done += most) {
        const int64_t some = smaller(count - done, most);
        for (int64_t i = 0; i < some; i++)
            memcpy(staged + i * bytes, origin + rows[done + i] * bytes, (size_t)bytes);
        status = device_copy(program->device, to + done * bytes, staged, some * bytes, error);
        program->device->uploaded_bytes += some * bytes;
    }
    free(staged);
    return status;
}

int row_lists_gather(Program *program, const int64_t *rows, Range part, const RowCopy *copy,
                     int64_t place, starling_error *error)
{
    const Layout *layout = program->layout;
    rows += part.first;
    place += part.first;
    const int64_t held = count_before(rows, part.count, shard_rows(program->shard).held_end);
    TRY(gather_on_device(program, rows, held, true, copy, place, error));
    if (layout->has_generated)
        TRY(gather_on_device(program, rows + held, part.count - held, false, copy, place + held,
                             error));
    for (int i = 0; held < part.count && i < layout->column_count; i++)
        if (!is_generated(program, i))
            TRY(gather_from_host(program, i, rows + held, part.count - held,
                                 copy->columns[i] + (place + held) * layout->column_bytes[i],
                                 error));
    return device_wait(program->device, error);
}

/* Waits for the kernel. */
static int pick_rows(Program *program, const StarlingView *view, Bands bands, const void *points,
                     int count, StarlingRowList list, starling_error *error)
{
    const RowLists *own = &program->row_lists;
    StarlingRowLaunch launch = {*view, own->points, own->inputs, .count = count, .list = list};
    if (count)
        TRY(device_copy(program->device, own->points, points, count * point_bytes(program->layout),
                        error));
    if (count && program->layout->is_prepared)
        TRY(program_run(program, ROWS_PREPARE, &launch, error));
    TRY(run_on_bands(program, ROWS_PICK, &launch, bands, error));
    program->usage->rows_read +=
        (double)count * (double)(band_row(view, bands.end) - band_row(view, bands.first));
    return device_wait(program->device, error);
}

int row_lists_list(Program *program, Bands bands, const void *point,
                   const StarlingRowFilter *filters, int64_t *entries, int64_t *count,
                   starling_error *error)
{
    Device *device = program->device;
    const RowLists *own = &program->row_lists;
    const StarlingRowList list = {own->entries, own->parameters,
                                  .length = listing_room(program->layout)};
    TRY(device_clear(device, own->entries, sizeof *own->entries, error));
    TRY(device_copy(device, own->parameters, filters,
                    program->layout->total_count * (int64_t)sizeof *filters, error));
    TRY(pick_rows(program, &program->shard->view, bands, point, point != NULL, list, error));
    TRY(device_copy(device, count, own->entries, sizeof *count, error));
    return *count && *count <= list.length ? device_copy(device, entries, own->entries + 1,
                                                         *count * (int64_t)sizeof *entries, error)
                                           : 0;
}

int row_lists_rank(Program *program, Bands bands, const void *points, int count,
                   StarlingRowList list, int64_t *cells, starling_error *error)
{
    const int64_t bytes = count * rank_cells(program->layout) * (int64_t)sizeof *cells;
    list.entries = program->row_lists.entries;
    TRY(device_clear(program->device, list.entries, bytes, error));
    TRY(pick_rows(program, &program->shard->view, bands, points, count, list, error));
    return device_copy(program->device, cells, list.entries, bytes, error);
}

int row_lists_values(Program *program, Range part, const void *points, int count, double *values,
                     starling_error *error)
{
    const StarlingView *view = &program->scan.views[SMALL_SUBSET];
    const int64_t band_rows = band_row(view, 1);
    const Bands bands = {(int)(part.first / band_rows),
                         (int)((part.first + part.count) / band_rows)};
    const int64_t bytes =
        part.count * count * program->layout->total_count * (int64_t)sizeof *values;
    const StarlingRowList list = {program->row_lists.entries, .length = part.count,
                                  .writes_values = true, .first_row = part.first};
    TRY(device_clear(program->device, list.entries, bytes, error));
    TRY(pick_rows(program, view, bands, points, count, list, error));
    return device_copy(program->device, values, list.entries, bytes, error);
}
