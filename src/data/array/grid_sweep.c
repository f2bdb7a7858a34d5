/* Reads an array a box at a time, as its storage suits, and spreads each box over the rows that it
 * belongs to. Every byte is read and inflated once, and the only other memory is a box a thread. */
#include "data/array/grid.h"

#include "base/number.h"
#include "base/team.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    LEAST_BOX_BYTES = 64 * 1024,
    MOST_BOX_BYTES = 2 << 20,
    LEAST_BOXES = 256,
    RUN_BYTES = 16 * 1024, /* repays a system call */
    MOST_THREADS = 16,
    BYTES_A_THREAD = 4 << 20, /* less than this does not repay starting one */
    SCRATCH_SHARE = 10        /* all the threads' memory is within a tenth of the array's */
};

typedef struct Pass {
    const Sweep *sweep;
    const Grid *grid;
    Box region;
    int64_t shape[MOST_AXES];       /* of a box */
    int planes;                     /* 2 if real and imaginary parts come in separate boxes */
    int stored_bytes, result_bytes; /* of an element in a box, and once it is converted */
    bool converts;
    int64_t box_count; /* in a plane */

    pthread_mutex_t lock;
    int64_t next, failed;
    starling_error *error;
} Pass;

/* The slabs along the first long axis that hold the rows. A stream is read to its checksum. */
static void choose_region(Pass *pass)
{
    const Grid *grid = pass->grid;
    const Sweep *sweep = pass->sweep;
    for (int axis = 0; axis < grid->rank; axis++)
        pass->region.count[axis] = grid->shape[axis];
    if (grid->sequential || !grid->rank)
        return;
    const int axis = grid_long_axis(grid);
    const int64_t elements = column_row_elements(&sweep->rows->column);
    const int64_t slab = box_strides(grid->rank, grid->shape, false, 1).of[axis];
    const int64_t step = larger(grid->chunk[axis], 1);
    const int64_t end = round_up(divide_up((sweep->first + sweep->count) * elements, slab), step);
    pass->region.start[axis] = sweep->first * elements / slab / step * step;
    pass->region.count[axis] = smaller(end, grid->shape[axis]) - pass->region.start[axis];
}

/* Multiplies the box's lengths, from the first axis or the last, while it stays within `bytes`. */
static void grow_box(Pass *pass, bool from_first, int64_t bytes)
{
    const int rank = pass->grid->rank;
    for (int i = 0; i < rank; i++) {
        const int axis = from_first ? i : rank - 1 - i;
        const int64_t times =
            larger(bytes / pass->stored_bytes / shape_elements(rank, pass->shape), 1);
        pass->shape[axis] = smaller(pass->shape[axis] * times, pass->region.count[axis]);
        if (pass->shape[axis] < pass->region.count[axis])
            return;
    }
}

/* A box is long where the storage is contiguous and, if the reader can skip, where the rows are. */
static void choose_box(Pass *pass, int64_t region_bytes)
{
    const Grid *grid = pass->grid;
    const int64_t bytes =
        smaller(larger(region_bytes / LEAST_BOXES, LEAST_BOX_BYTES), MOST_BOX_BYTES);
    for (int axis = 0; axis < grid->rank; axis++)
        pass->shape[axis] = smaller(larger(grid->chunk[axis], 1), pass->region.count[axis]);
    if (grid->fortran && !grid->sequential) {
        grow_box(pass, true, smaller(RUN_BYTES, bytes / 16));
        grow_box(pass, false, bytes);
    }
    grow_box(pass, grid->fortran, bytes);
}

static int fetch_box(const Pass *pass, const Box *box, int plane, char *buffer,
                     starling_error *error)
{
    const Grid *grid = pass->grid;
    TRY(input_check_stop(grid->input, error));
    if (grid->chunk[0])
        return grid->reader->read_box(grid, box, buffer, error);
    const int rank = grid->rank;
    int64_t run[MOST_AXES] = {0};
    bool is_unbroken = true;
    for (int i = 0; i < rank; i++) {
        const int axis = grid->fortran ? i : rank - 1 - i;
        run[axis] = is_unbroken ? box->count[axis] : 1;
        is_unbroken &= run[axis] == grid->shape[axis];
    }
    const Strides strides = box_strides(rank, grid->shape, grid->fortran, pass->stored_bytes);
    const int64_t bytes = shape_elements(rank, run) * pass->stored_bytes;
    for (int64_t i = 0, runs = box_tile_count(rank, box, run); i < runs; i++) {
        const Box part = box_tile(rank, box, run, grid->fortran, i);
        TRY(grid_fetch(grid, plane * (grid->bytes / 2) + box_offset(rank, &strides, part.start),
                       bytes, buffer + i * bytes, error));
    }
    return 0;
}

static int convert_box(const Pass *pass, const Box *box, char *stored, char *converted,
                       starling_error *error)
{
    const Grid *grid = pass->grid;
    const int parts = grid->parts / pass->planes;
    const int64_t bad = convert_numbers(grid->stored, pass->sweep->precision, stored,
                                        shape_elements(grid->rank, box->count) * parts, converted);
    if (bad < 0)
        return 0;
    const int64_t one[MOST_AXES] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const Box place = box_tile(grid->rank, box, one, grid->fortran, bad / parts);
    const Strides strides = box_strides(grid->rank, grid->shape, false, 1);
    return grid_refuse_size(grid,
                            box_offset(grid->rank, &strides, place.start) /
                                column_row_elements(&pass->sweep->rows->column),
                            ((const double *)stored)[bad], error);
}

static void spread_box(const Pass *pass, const Box *box, int plane, const char *numbers)
{
    const Grid *grid = pass->grid;
    const Sweep *sweep = pass->sweep;
    const int bytes = pass->result_bytes * pass->planes;
    const int64_t row_bytes = column_row_elements(&sweep->rows->column) * bytes;
    BoxCopy copy = {.rank = grid->rank,
                    .count = box->count,
                    .from = box_strides(grid->rank, box->count, grid->fortran, pass->result_bytes),
                    .to = box_strides(grid->rank, grid->shape, false, bytes),
                    .bytes = pass->result_bytes,
                    .limit = sweep->count * row_bytes};
    copy.at = box_offset(grid->rank, &copy.to, box->start) + (int64_t)plane * pass->result_bytes -
              sweep->first * row_bytes;
    box_copy(&copy, numbers, sweep->destination);
}

/* Keeps the failure that is earliest in the file. Called under the lock. */
static void note_failure(Pass *pass, int64_t number, const starling_error *error)
{
    if (number < pass->failed) {
        pass->failed = number;
        *pass->error = *error;
    }
}

/* Called under the lock, which it keeps while it reads a stream, so that the reads are in order. */
static void take_box(Pass *pass, char *stored, char *converted)
{
    const Grid *grid = pass->grid;
    const int64_t number = pass->next++;
    const int plane = (int)(number / pass->box_count);
    const Box box =
        box_tile(grid->rank, &pass->region, pass->shape, grid->fortran, number % pass->box_count);
    starling_error error;
    if (grid->sequential && fetch_box(pass, &box, plane, stored, &error)) {
        note_failure(pass, number, &error);
        return;
    }
    pthread_mutex_unlock(&pass->lock);
    int status = grid->sequential ? 0 : fetch_box(pass, &box, plane, stored, &error);
    if (!status && pass->converts)
        status = convert_box(pass, &box, stored, converted, &error);
    if (!status && pass->sweep->destination)
        spread_box(pass, &box, plane, pass->converts ? converted : stored);
    pthread_mutex_lock(&pass->lock);
    if (status)
        note_failure(pass, number, &error);
}

static void take_boxes(void *context, int64_t index, int member)
{
    (void)index, (void)member;
    Pass *pass = context;
    const size_t elements = (size_t)shape_elements(pass->grid->rank, pass->shape);
    char *stored = malloc(elements * (size_t)pass->stored_bytes);
    char *converted = pass->converts ? malloc(elements * (size_t)pass->result_bytes) : NULL;
    pthread_mutex_lock(&pass->lock);
    if (!stored || (pass->converts && !converted)) {
        pass->failed = -1;
        (void)NO_MEMORY(pass->error);
    }
    while (pass->failed == INT64_MAX && pass->next < pass->planes * pass->box_count)
        take_box(pass, stored, converted);
    pthread_mutex_unlock(&pass->lock);
    free(stored);
    free(converted);
}

static int count_threads(const Pass *pass, int64_t region_bytes)
{
    const Grid *grid = pass->grid;
    const int64_t box_bytes = shape_elements(grid->rank, pass->shape) *
                              (pass->stored_bytes + pass->converts * pass->result_bytes);
    const int64_t chunk_bytes = shape_elements(grid->rank, grid->chunk) * pass->stored_bytes;
    const int64_t each = larger(SCRATCH_SHARE * (box_bytes + 2 * chunk_bytes), BYTES_A_THREAD);
    return (int)larger(smaller(smaller(pass->sweep->threads, MOST_THREADS), region_bytes / each),
                       1);
}

int grid_sweep(const Sweep *sweep, starling_error *error)
{
    const Grid *grid = sweep->rows->grid;
    Pass pass = {.sweep = sweep,
                 .grid = grid,
                 .planes = grid->parts_apart ? 2 : 1,
                 .converts = !sweep->as_stored && !convert_is_copy(grid->stored, sweep->precision),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .failed = INT64_MAX,
                 .error = error};
    pass.stored_bytes = grid_element_bytes(grid) / pass.planes;
    pass.result_bytes = pass.converts ? element_bytes(grid->element, sweep->precision) / pass.planes
                                      : pass.stored_bytes;
    choose_region(&pass);
    const int64_t bytes =
        shape_elements(grid->rank, pass.region.count) * pass.stored_bytes * pass.planes;
    choose_box(&pass, bytes);
    pass.box_count = box_tile_count(grid->rank, &pass.region, pass.shape);

    const int threads = count_threads(&pass, bytes);
    Team *team = NULL;
    TRY(team_open(threads - 1, &team, error));
    team_run_shared(team, threads, take_boxes, &pass);
    team_close(team);
    return pass.failed == INT64_MAX ? 0 : error->status;
}
