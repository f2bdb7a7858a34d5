#include "backend/readers.h"
#include "eval/program.h"

void island_rows_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    for (int i = 0; layout->islands.axes && program->shard->is_spread && i < layout->column_count;
         i++)
        program->island_rows.columns[i] = arena_take(
            &program->fixed, padded_bytes(program->shard->view.rows, layout->column_bytes[i]),
            DEVICE_MEMORY);
}

static int load(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    Program *program = active->work;
    const Layout *layout = program->layout;
    const Pool *pool = active->deployment->pool;
    StarlingRowLaunch launch = {program->shard->view, .last = program->shard->view.chunks};
    for (int i = 0; i < layout->column_count; i++) {
        const ColumnLoad column = {pool->rows, layout->columns[i], pool->precision,
                                   .count = launch.view.rows,
                                   .origin = program->island_rows.columns[i]};
        launch.columns[i] = (const unsigned char *)column.origin;
        if (dataset_column(pool->rows, column.column)->function)
            continue;
        TRY(program->device->backend->load_column(program->device, &column, error));
        program->device->uploaded_bytes += column.count * layout->column_bytes[i];
    }
    if (layout->has_generated)
        TRY(program_run(program, ROWS_GENERATE, &launch, error));
    return device_wait(program->device, error);
}

int island_rows_load(Deployment *deployment, starling_error *error)
{
    const Layout *layout = deployment->layout;
    if (!layout->islands.axes || !deployment_is_spread(deployment))
        return 0;
    TRY(dataset_prepare(deployment->pool->rows, layout->columns, layout->column_count, error));
    return deployment_compute(deployment, load, NULL, error);
}
