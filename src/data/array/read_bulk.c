/* Reads an array in one pass, a hyperslab at a time in the shape that its storage suits, and
 * scatters each to the rows that it belongs to. Every byte is read and inflated once, and the only
 * other memory is a hyperslab for each thread. */
#include "data/array/array.h"

#include "base/number.h"
#include "base/team.h"
#include "data/array/text_array.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    LEAST_SLAB_BYTES = 64 * 1024,
    MOST_SLAB_BYTES = 2 << 20,
    LEAST_SLABS = 256,
    RUN_BYTES = 16 * 1024, /* repays a system call */
    MOST_THREADS = 16,
    BYTES_A_THREAD = 4 << 20, /* less than this does not repay starting one */
    SCRATCH_SHARE = 10        /* all the threads' memory is within a tenth of the array's */
};

typedef struct Pass {
    const BulkRead *request;
    const Array *array;
    Hyperslab region;
    int64_t shape[MOST_AXES];       /* of a slab */
    int planes;                     /* 2 if real and imaginary parts come in separate slabs */
    int stored_bytes, result_bytes; /* of an element in a slab, and once it is converted */
    bool converts;
    int64_t slab_count; /* in a plane */

    pthread_mutex_t lock;
    int64_t next, failed;
    starling_error *error;
} Pass;

/* The slices along the first long axis that hold the rows. A compressed stream is read whole, to
 * reach its checksum. */
static void choose_region(Pass *pass)
{
    const Array *array = pass->array;
    const BulkRead *request = pass->request;
    for (int axis = 0; axis < array->rank; axis++)
        pass->region.count[axis] = array->shape[axis];
    if (array->sequential || !array->rank)
        return;
    const int axis = array_long_axis(array);
    const int64_t elements = column_row_elements(&request->rows->column);
    const int64_t slice = strides_of(array->rank, array->shape, false, 1).of[axis];
    const int64_t step = larger(array->chunk[axis], 1);
    const int64_t end =
        round_up(divide_up((request->first + request->count) * elements, slice), step);
    pass->region.start[axis] = request->first * elements / slice / step * step;
    pass->region.count[axis] = smaller(end, array->shape[axis]) - pass->region.start[axis];
}

/* Multiplies the slab's lengths, from the first axis or the last, while it stays within `bytes`. */
static void grow_slab(Pass *pass, bool from_first, int64_t bytes)
{
    const int rank = pass->array->rank;
    for (int i = 0; i < rank; i++) {
        const int axis = from_first ? i : rank - 1 - i;
        const int64_t times =
            larger(bytes / pass->stored_bytes / shape_elements(rank, pass->shape), 1);
        pass->shape[axis] = smaller(pass->shape[axis] * times, pass->region.count[axis]);
        if (pass->shape[axis] < pass->region.count[axis])
            return;
    }
}

/* A slab is long where the storage is contiguous and, if the reader can skip, where the rows are.
 */
static void choose_slab(Pass *pass, int64_t region_bytes)
{
    const Array *array = pass->array;
    const int64_t bytes =
        smaller(larger(region_bytes / LEAST_SLABS, LEAST_SLAB_BYTES), MOST_SLAB_BYTES);
    for (int axis = 0; axis < array->rank; axis++)
        pass->shape[axis] = smaller(larger(array->chunk[axis], 1), pass->region.count[axis]);
    if (array->fortran && !array->sequential) {
        grow_slab(pass, true, smaller(RUN_BYTES, bytes / 16));
        grow_slab(pass, false, bytes);
    }
    grow_slab(pass, array->fortran, bytes);
}

static int fetch_slab(const Pass *pass, const Hyperslab *slab, int plane, char *buffer,
                      starling_error *error)
{
    const Array *array = pass->array;
    TRY(input_check_stop(array->input, error));
    if (array->chunk[0])
        return array->reader->read_slab(array, slab, buffer, error);
    const int rank = array->rank;
    int64_t run[MOST_AXES] = {0};
    bool is_contiguous = true;
    for (int i = 0; i < rank; i++) {
        const int axis = array->fortran ? i : rank - 1 - i;
        run[axis] = is_contiguous ? slab->count[axis] : 1;
        is_contiguous &= run[axis] == array->shape[axis];
    }
    const Strides strides = strides_of(rank, array->shape, array->fortran, pass->stored_bytes);
    const int64_t bytes = shape_elements(rank, run) * pass->stored_bytes;
    for (int64_t i = 0, runs = hyperslab_tile_count(rank, slab, run); i < runs; i++) {
        const Hyperslab part = hyperslab_tile(rank, slab, run, array->fortran, i);
        TRY(array_fetch(array,
                        plane * (array->bytes / 2) + strides_offset(rank, &strides, part.start),
                        bytes, buffer + i * bytes, error));
    }
    return 0;
}

static int convert_slab(const Pass *pass, const Hyperslab *slab, char *stored, char *converted,
                        starling_error *error)
{
    const Array *array = pass->array;
    const int parts = array->parts / pass->planes;
    const int64_t bad =
        convert_numbers(array->stored, pass->request->precision, stored,
                        shape_elements(array->rank, slab->count) * parts, converted);
    if (bad < 0)
        return 0;
    const int64_t one[MOST_AXES] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const Hyperslab place = hyperslab_tile(array->rank, slab, one, array->fortran, bad / parts);
    const Strides strides = strides_of(array->rank, array->shape, false, 1);
    return array_refuse_overflow(array,
                                 strides_offset(array->rank, &strides, place.start) /
                                     column_row_elements(&pass->request->rows->column),
                                 convert_overflowing(array->stored, stored, bad), error);
}

static void scatter_slab(const Pass *pass, const Hyperslab *slab, int plane, const char *numbers)
{
    const Array *array = pass->array;
    const BulkRead *request = pass->request;
    const int bytes = pass->result_bytes * pass->planes;
    const int64_t row_bytes = column_row_elements(&request->rows->column) * bytes;
    StridedCopy copy = {
        .rank = array->rank,
        .count = slab->count,
        .from = strides_of(array->rank, slab->count, array->fortran, pass->result_bytes),
        .to = strides_of(array->rank, array->shape, false, bytes),
        .bytes = pass->result_bytes,
        .limit = request->count * row_bytes};
    copy.at = strides_offset(array->rank, &copy.to, slab->start) +
              (int64_t)plane * pass->result_bytes - request->first * row_bytes;
    strided_copy(&copy, numbers, request->destination);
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
static void read_next_slab(Pass *pass, char *stored, char *converted)
{
    const Array *array = pass->array;
    const int64_t number = pass->next++;
    const int plane = (int)(number / pass->slab_count);
    const Hyperslab slab = hyperslab_tile(array->rank, &pass->region, pass->shape, array->fortran,
                                          number % pass->slab_count);
    starling_error error;
    if (array->sequential && fetch_slab(pass, &slab, plane, stored, &error)) {
        note_failure(pass, number, &error);
        return;
    }
    pthread_mutex_unlock(&pass->lock);
    int status = array->sequential ? 0 : fetch_slab(pass, &slab, plane, stored, &error);
    if (!status && pass->converts)
        status = convert_slab(pass, &slab, stored, converted, &error);
    if (!status && pass->request->destination)
        scatter_slab(pass, &slab, plane, pass->converts ? converted : stored);
    pthread_mutex_lock(&pass->lock);
    if (status)
        note_failure(pass, number, &error);
}

static void read_slabs(void *context, int64_t index, int member)
{
    (void)index, (void)member;
    Pass *pass = context;
    const size_t elements = (size_t)shape_elements(pass->array->rank, pass->shape);
    char *stored = malloc(elements * (size_t)pass->stored_bytes);
    char *converted = pass->converts ? malloc(elements * (size_t)pass->result_bytes) : NULL;
    pthread_mutex_lock(&pass->lock);
    if (!stored || (pass->converts && !converted)) {
        pass->failed = -1;
        (void)NO_MEMORY(pass->error);
    }
    while (pass->failed == INT64_MAX && pass->next < pass->planes * pass->slab_count)
        read_next_slab(pass, stored, converted);
    pthread_mutex_unlock(&pass->lock);
    free(stored);
    free(converted);
}

static int count_threads(const Pass *pass, int64_t region_bytes)
{
    const Array *array = pass->array;
    const int64_t slab_bytes = shape_elements(array->rank, pass->shape) *
                               (pass->stored_bytes + pass->converts * pass->result_bytes);
    const int64_t chunk_bytes = shape_elements(array->rank, array->chunk) * pass->stored_bytes;
    const int64_t each = larger(SCRATCH_SHARE * (slab_bytes + 2 * chunk_bytes), BYTES_A_THREAD);
    return (int)larger(smaller(smaller(pass->request->threads, MOST_THREADS), region_bytes / each),
                       1);
}

int array_read_bulk(const BulkRead *request, starling_error *error)
{
    const Array *array = request->rows->array;
    /* array_read_labels reads text to its end, so there is nothing more to check. */
    if (array->content == CONTENT_TEXT)
        return request->destination ? text_array_refuse_numbers(array, error) : 0;
    Pass pass = {.request = request,
                 .array = array,
                 .planes = array->parts_apart ? 2 : 1,
                 .converts =
                     !request->as_stored && !convert_is_copy(array->stored, request->precision),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .failed = INT64_MAX,
                 .error = error};
    pass.stored_bytes = array_element_bytes(array) / pass.planes;
    pass.result_bytes = pass.converts
                            ? element_bytes(array->element, request->precision) / pass.planes
                            : pass.stored_bytes;
    choose_region(&pass);
    const int64_t bytes =
        shape_elements(array->rank, pass.region.count) * pass.stored_bytes * pass.planes;
    choose_slab(&pass, bytes);
    pass.slab_count = hyperslab_tile_count(array->rank, &pass.region, pass.shape);

    const int threads = count_threads(&pass, bytes);
    Team *team = NULL;
    TRY(team_open(threads - 1, &team, error));
    team_run_shared(team, threads, read_slabs, &pass);
    team_close(team);
    return pass.failed == INT64_MAX ? 0 : error->status;
}
