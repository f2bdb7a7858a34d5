#include "data/array/grid.h"

#include "base/host.h"
#include "base/number.h"
#include "base/team.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A block of wider rows in Fortran order costs a system call for every few bytes. A block inflates
 * all the chunks that its rows cross, and of a larger band of them it would use too little. */
enum { MOST_BLOCK_ELEMENTS = 2048, MOST_BAND_BYTES = 512 * 1024, HUGE_PAGE = 2 << 20 };

static pthread_mutex_t libraries = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Each type's NumPy code, and its name in a job. */
static const struct {
    const char *code, *name;
    Element element;
    StoredKind kind;
    int bytes; /* of a number */
} types[] = {
    {"f2", "float16", ELEMENT_REAL, STORED_FLOAT, 2},
    {"f4", "float32", ELEMENT_REAL, STORED_FLOAT, 4},
    {"f8", "float64", ELEMENT_REAL, STORED_FLOAT, 8},
    {"c8", "complex64", ELEMENT_COMPLEX, STORED_FLOAT, 4},
    {"c16", "complex128", ELEMENT_COMPLEX, STORED_FLOAT, 8},
    {"b1", "bool", ELEMENT_UINT8, STORED_BOOLEAN, 1},
    {"i1", "int8_t", ELEMENT_INT8, STORED_INTEGER, 1},
    {"u1", "uint8_t", ELEMENT_UINT8, STORED_INTEGER, 1},
    {"i2", "int16_t", ELEMENT_INT16, STORED_INTEGER, 2},
    {"u2", "uint16_t", ELEMENT_UINT16, STORED_INTEGER, 2},
    {"i4", "int32_t", ELEMENT_INT32, STORED_INTEGER, 4},
    {"u4", "uint32_t", ELEMENT_UINT32, STORED_INTEGER, 4},
    {"i8", "int64_t", ELEMENT_INT64, STORED_INTEGER, 8},
    {"u8", "uint64_t", ELEMENT_UINT64, STORED_INTEGER, 8},
};

const char *grid_type_code(const char *name)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return types[i].code;
    return "";
}

void grid_lock(void)
{
    pthread_mutex_lock(&libraries);
}

void grid_unlock(void)
{
    pthread_mutex_unlock(&libraries);
}

bool grid_set_type(Grid *grid, const char *code, bool swapped)
{
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(code, types[i].code) != 0)
            continue;
        grid->stored = (Stored){types[i].kind, types[i].bytes, swapped && types[i].bytes > 1};
        grid->type_name = types[i].name;
        grid->element = types[i].element;
        grid->parts = grid->element == ELEMENT_COMPLEX ? 2 : 1;
        return true;
    }
    return false;
}

int grid_set_shape(Grid *grid, int rank, const int64_t *shape, starling_error *error)
{
    const char *label = grid->label;
    if (rank > MOST_AXES)
        return BAD_INPUT(error, "%s: has %d axes, and the limit is %d. Reshape it.", label, rank,
                         MOST_AXES);
    bool overflows = false;
    grid->rank = rank;
    grid->bytes = grid_element_bytes(grid);
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0)
            return axis ? BAD_INPUT(error, "%s: axis %d has length 0, so its rows are empty", label,
                                    axis)
                        : BAD_INPUT(error, "%s: has no rows", label);
        overflows |=
            shape[axis] < 0 || __builtin_mul_overflow(grid->bytes, shape[axis], &grid->bytes);
        grid->shape[axis] = shape[axis];
    }
    /* Widening float16 to float64 makes four times the bytes. */
    if (overflows || grid->bytes > INT64_MAX / 4)
        return BAD_INPUT(error, "%s: the shape overflows a 64-bit size", label);
    return 0;
}

int grid_long_axis(const Grid *grid)
{
    int axis = 0;
    while (axis + 1 < grid->rank && grid->shape[axis] == 1)
        axis++;
    return axis;
}

static bool has_large_bands(const Grid *grid)
{
    const int axis = grid_long_axis(grid);
    return grid->bytes / grid->shape[axis] * smaller(grid->chunk[axis], grid->shape[axis]) >
           MOST_BAND_BYTES;
}

int grid_rows(Grid *grid, int axes, GridRows *rows, starling_error *error)
{
    if (grid->refusal)
        return BAD_INPUT(error, "%s", grid->refusal);
    if (axes > grid->rank)
        return BAD_INPUT(error, "%s: \"row_axes\" is %d, but the array has only %d ax%cs",
                         grid->label, axes, grid->rank, grid->rank == 1 ? 'i' : 'e');
    if (grid_is_matlab_vector(grid))
        axes = 2;
    *rows = (GridRows){.grid = grid, .count = 1};
    rows->column.element = grid->element;
    rows->column.single = grid->stored.kind == STORED_FLOAT && grid->stored.bytes <= 4;
    int long_axes = 0, long_row_axes = 0;
    for (int axis = 0; axis < grid->rank; axis++) {
        long_axes += grid->shape[axis] > 1;
        if (axis < larger(axes, 1)) {
            rows->count *= grid->shape[axis];
            long_row_axes = long_axes;
        } else {
            rows->column.shape[rows->column.rank++] = grid->shape[axis];
        }
    }
    rows->transposed = grid->fortran && long_axes > 1;
    if (grid->chunk[0]) {
        rows->is_swept = has_large_bands(grid);
        return 0;
    }
    rows->is_unbroken =
        grid->sequential || grid->parts_apart || (grid->fortran && long_row_axes > 1);
    rows->is_swept = rows->is_unbroken ||
                     (rows->transposed && column_row_elements(&rows->column) > MOST_BLOCK_ELEMENTS);
    return 0;
}

int grid_fetch(const Grid *grid, int64_t start, int64_t length, void *destination,
               starling_error *error)
{
    if (grid->held) {
        memcpy(destination, grid->held + start, (size_t)length);
        return 0;
    }
    return grid->reader ? grid->reader->read(grid, grid->offset + start, length, destination, error)
                        : input_read(grid->input, grid->offset + start, length, destination, error);
}

int grid_refuse_size(const Grid *grid, int64_t row, double value, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: row %" PRId64 " (counting from 0) holds %s, which is too large for "
                     "float32. Set \"precision\": \"float64\".",
                     grid->label, row, number_text(value).text);
}

/* Read in blocks, a swept array takes time that grows with the square of its size. Where memory is
 * short we pay that price. */
bool grid_wants_holding(const GridRows *rows)
{
    return rows->is_swept && !rows->grid->held &&
           (rows->is_unbroken || rows->grid->bytes <= host_installed_bytes() / 2);
}

int grid_hold(const GridRows *rows, starling_error *error)
{
    Grid *grid = rows->grid;
    const bool is_huge = grid->bytes >= 16 * HUGE_PAGE;
    void *held = NULL;
    if (grid->bytes > host_installed_bytes() ||
        posix_memalign(&held, is_huge ? HUGE_PAGE : sizeof(double), (size_t)grid->bytes) != 0)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "%s: needs %s of host memory while it loads. Save it uncompressed and in C "
                    "order, or with its rows on one axis, and it will be read in blocks.",
                    grid->label, number_bytes(grid->bytes).text);
    if (is_huge)
        madvise(held, (size_t)grid->bytes, MADV_HUGEPAGE);
    int status = grid_sweep(
        &(Sweep){rows, 0, rows->count, held, .as_stored = true, .threads = team_default_threads()},
        error);
    if (status)
        free(held);
    else
        grid->held = held;
    return status;
}

void grid_drop(Grid *grid)
{
    free(grid->held);
    grid->held = NULL;
}

int grid_prepare(Grid *grid, starling_error *error)
{
    if (!grid->reader || !grid->reader->prepare || grid->handle)
        return 0;
    grid_lock();
    int status = grid->reader->prepare(grid, error);
    if (status)
        grid->reader->release(grid);
    grid_unlock();
    return status;
}

void grid_release(Grid *grid)
{
    grid_drop(grid);
    if (!grid->reader || !grid->reader->release)
        return;
    grid_lock();
    grid->reader->release(grid);
    grid_unlock();
}
