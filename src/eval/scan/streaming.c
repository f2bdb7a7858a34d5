#include "eval/program.h"

/* A column's part of a buffer. */
static int64_t slab_bytes(const Program *program, int field)
{
    return padded_bytes(chunk_row(&program->shard->view, program->shard->slab_chunks),
                        program->layout->column_bytes[field]);
}

void streaming_take_memory(Program *program)
{
    int64_t bytes = 0;
    for (int i = 0; program->shard->slab_chunks && i < program->layout->column_count; i++)
        bytes += slab_bytes(program, i);
    for (int i = 0; bytes && i < 2; i++) {
        program->streaming.buffers[i] = arena_take(&program->fixed, bytes, DEVICE_MEMORY);
        arena_zero(&program->fixed, program->streaming.buffers[i], bytes);
    }
}

/* The subset that a view is of, or NULL. */
static const SubsetBuffers *subset_of(const Program *program, const StarlingView *view)
{
    for (int set = SMALL_SUBSET; view->band_ends && set < ROW_SETS; set++)
        if (program->subsets[set].band_ends == view->band_ends)
            return &program->subsets[set];
    return NULL;
}

/* At places first to last - 1 of the launch's order. */
static int run_on_held_chunks(Program *program, RowKernel kernel, StarlingRowLaunch *launch,
                              int first, int last, starling_error *error)
{
    const SubsetBuffers *subset = subset_of(program, &launch->view);
    for (int i = 0; i < program->layout->column_count; i++)
        launch->columns[i] = (const unsigned char *)(subset ? subset->copy.columns[i]
                                                            : program->active->origins[i].device);
    launch->first = first;
    launch->last = last;
    return first < last ? program_run(program, kernel, launch, error) : 0;
}

/* Streams the launch's chunks. Generated columns are made in the buffer, and are never on the host.
 */
static int run_on_slab(Program *program, RowKernel kernel, StarlingRowLaunch *launch, int buffer,
                       starling_error *error)
{
    const Layout *layout = program->layout;
    Device *device = program->device;
    const int64_t row = chunk_row(&launch->view, launch->first);
    const int64_t rows = chunk_row(&launch->view, launch->last) - row;
    char *region = program->streaming.buffers[buffer];
    Transfer transfers[STARLING_MOST_COLUMNS];
    int count = 0;
    for (int i = 0; i < layout->column_count; region += slab_bytes(program, i++)) {
        const int64_t bytes = layout->column_bytes[i];
        const char *host = program->active->origins[i].host;
        char *origin = origin_in(region, row, bytes);
        launch->columns[i] = (const unsigned char *)origin;
        if (host) {
            transfers[count++] = (Transfer){origin + row * bytes, host + row * bytes, rows * bytes};
            device->uploaded_bytes += rows * bytes;
        }
    }
    TRY(device->backend->fill_buffer(device, buffer, transfers, count, error));
    if (layout->has_generated)
        TRY(program_run(program, ROWS_GENERATE, launch, error));
    TRY(program_run(program, kernel, launch, error));
    return device->backend->free_buffer ? device->backend->free_buffer(device, buffer, error) : 0;
}

int run_on_bands(Program *program, RowKernel kernel, StarlingRowLaunch *launch, Bands bands,
                 starling_error *error)
{
    const Shard *shard = program->shard;
    const int first = band_chunk(&launch->view, bands.first);
    const int end = band_chunk(&launch->view, bands.end);
    if (launch->view.band_ends || !shard->slab_chunks || shard->held_end == end)
        return run_on_held_chunks(program, kernel, launch, first, end, error);
    const int slabs = (int)divide_up(end - shard->held_end, shard->slab_chunks);
    /* The held chunks that are read between slabs. */
    const int between = sums_bands(kernel) ? 0 : shard->held_end - first;
    TRY(run_on_held_chunks(program, kernel, launch, first + between, shard->held_end, error));
    for (int slab = 0; slab < slabs; slab++) {
        TRY(run_on_held_chunks(program, kernel, launch, first + between * slab / slabs,
                               first + between * (slab + 1) / slabs, error));
        launch->first = shard->held_end + slab * shard->slab_chunks;
        launch->last = (int)smaller(launch->first + shard->slab_chunks, end);
        TRY(run_on_slab(program, kernel, launch, slab % 2, error));
    }
    return 0;
}

/* Streamed chunks that follow each other share a slab. */
int run_on_places(Program *program, RowKernel kernel, StarlingRowLaunch *launch,
                  const int *host_order, int first, int last, starling_error *error)
{
    const Shard *shard = program->shard;
    const int *order = launch->order;
    if (!shard->slab_chunks)
        return run_on_held_chunks(program, kernel, launch, first, last, error);
    for (int slab = 0, end; first < last; first = end) {
        const int chunk = host_order[first];
        const bool is_held = chunk < shard->held_end;
        for (end = first + 1; end < last && (is_held ? host_order[end] < shard->held_end
                                                     : host_order[end] == chunk + end - first &&
                                                           end - first < shard->slab_chunks);)
            end++;
        launch->order = is_held ? order : NULL;
        launch->first = chunk;
        launch->last = chunk + end - first;
        TRY(is_held ? run_on_held_chunks(program, kernel, launch, first, end, error)
                    : run_on_slab(program, kernel, launch, slab++ % 2, error));
    }
    launch->order = order;
    return 0;
}
