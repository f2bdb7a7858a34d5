#include "runtime/data/row_pass.h"

#include "base/number.h"
#include "base/team.h"

#include <stdlib.h>

enum { SCRATCH_BYTES = 4 << 20, MOST_BLOCK_ROWS = 1 << 17, BLOCKS_A_THREAD = 4 };

/* Each reader has `bytes` of `scratch`: a flag for each row of a block, and from `values_at` on the
 * room to work them out. */
typedef struct Running {
    RowPass pass;
    char *scratch;
    int64_t bytes, values_at;
} Running;

static int drop_rows(const ReadPlan *plan, void *context, int reader, int64_t first, int64_t count,
                     starling_error *error)
{
    (void)plan;
    const Running *running = context;
    const RowPass *pass = &running->pass;
    bool *drops = (bool *)(running->scratch + reader * running->bytes);
    void *room = (char *)drops + running->values_at;
    const double *values = NULL;
    TRY(pass->condition
            ? graph_evaluate(pass->condition, pass->root, first, count, room, &values, error)
            : dataset_find_missing(pass->rows, pass->column, first, count, room, drops, error));
    for (int64_t row = 0; values && row < count; row++)
        drops[row] = values[row] == 0 || isnan(values[row]);
    row_mask_remove(pass->mask, first, count, drops);
    return 0;
}

int row_pass_run(RowPass pass, starling_error *error)
{
    const ColumnLoad load = {pass.rows, .count = dataset_unselected_rows(pass.rows),
                             .meter = pass.meter};
    const int64_t bytes = pass.condition
                              ? graph_scratch_bytes(pass.condition, 1)
                              : column_row_bytes(dataset_column(pass.rows, pass.column), FLOAT64);
    ReadPlan plan = {&load, .block_rows = smaller(larger(SCRATCH_BYTES / bytes, 1),
                                                  smaller(MOST_BLOCK_ROWS, load.count))};
    plan.readers = (int)smaller(divide_up(load.count, plan.block_rows * BLOCKS_A_THREAD),
                                smaller(team_default_threads(), MOST_READERS));
    Running running = {pass, .values_at = round_up(plan.block_rows, sizeof(double))};
    running.bytes = running.values_at + round_up(plan.block_rows * bytes, sizeof(double));
    running.scratch = calloc((size_t)plan.readers, (size_t)running.bytes);
    const int status =
        running.scratch ? read_blocks(&plan, drop_rows, &running, error) : NO_MEMORY(error);
    free(running.scratch);
    return status;
}
