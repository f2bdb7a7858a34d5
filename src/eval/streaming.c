#include "eval/streaming.h"

int64_t feed_buffer_bytes(const Layout *layout, const Holding *holding)
{
    int64_t bytes = 0;
    for (int i = 0; holding->slab_chunks && i < layout->column_count; i++)
        bytes +=
            padded_bytes(chunk_row(&holding->view, holding->slab_chunks), layout->column_bytes[i]);
    return bytes;
}

int feed_held(Program *program, RowKernel kernel, int first, int last, starling_error *error)
{
    StarlingRowLaunch *launch = &program->launch;
    for (int i = 0; i < program->code->layout.column_count; i++)
        launch->columns[i] = (const unsigned char *)program->origins[i].device;
    launch->first = first;
    launch->last = last;
    return first < last
               ? program->code->device->backend->run_rows(program->code, kernel, launch, error)
               : 0;
}

/* Generated columns are made in the buffer, and never exist on the host. */
static int run_slab(Program *program, RowKernel kernel, int buffer, int first, int last,
                    starling_error *error)
{
    const Layout *layout = &program->code->layout;
    const StarlingView *view = &program->holding.view;
    Device *device = program->code->device;
    StarlingRowLaunch *launch = &program->launch;
    const int64_t row = chunk_row(view, first), rows = chunk_row(view, last) - row;
    char *region = program->buffers[buffer];
    Transfer transfers[STARLING_MOST_COLUMNS];
    int count = 0;
    for (int i = 0; i < layout->column_count; i++) {
        const int64_t bytes = layout->column_bytes[i];
        char *origin = origin_in(region, row, bytes);
        launch->columns[i] = (const unsigned char *)origin;
        if (program->origins[i].host) {
            transfers[count++] = (Transfer){origin + row * bytes,
                                            program->origins[i].host + row * bytes, rows * bytes};
            device->uploaded_bytes += rows * bytes;
        }
        region += padded_bytes(chunk_row(view, program->holding.slab_chunks), bytes);
    }
    launch->first = first;
    launch->last = last;
    TRY(device->backend->fill_buffer(device, buffer, transfers, count, error));
    if (layout->has_generated)
        TRY(device->backend->run_rows(program->code, ROWS_GENERATE, launch, error));
    TRY(device->backend->run_rows(program->code, kernel, launch, error));
    return device->backend->free_buffer(device, buffer, error);
}

int feed_rows(Program *program, RowKernel kernel, starling_error *error)
{
    const Holding *holding = &program->holding;
    if (!holding->is_spread)
        return feed_held(program, kernel, 0, program->launch.view.chunks, error);
    const int first = band_chunk(&holding->view, holding->first_band);
    const int end = band_chunk(&holding->view, holding->end_band);
    if (holding->held_end == end || kernel == ROWS_GENERATE)
        return feed_held(program, kernel, first, holding->held_end, error);
    const int slabs = (int)divide_up(end - holding->held_end, holding->slab_chunks);
    /* A jacobian's sums take their chunks in order. */
    const int held = kernel == ROWS_JACOBIAN ? 0 : holding->held_end - first;
    TRY(feed_held(program, kernel, first + held, holding->held_end, error));
    for (int slab = 0; slab < slabs; slab++) {
        int start = holding->held_end + slab * holding->slab_chunks;
        TRY(feed_held(program, kernel, first + held * slab / slabs,
                      first + held * (slab + 1) / slabs, error));
        TRY(run_slab(program, kernel, slab % 2, start,
                     (int)smaller(start + holding->slab_chunks, end), error));
    }
    return 0;
}
