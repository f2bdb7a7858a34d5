/* An Array's type and shape, the choice of how to read it, and its cache. */
#include "data/array/array.h"

#include "base/host.h"
#include "base/number.h"
#include "base/team.h"
#include "data/array/text_array.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Limits on reading in blocks. In Fortran order, wider rows would cost a system call for every few
 * bytes. A block inflates all the chunks that its rows cross, so if a row of chunks is larger, it
 * would use too little of them. */
enum { MOST_BLOCK_ELEMENTS = 2048, MOST_CHUNK_ROW_BYTES = 512 * 1024, HUGE_PAGE = 2 << 20 };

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

const char *array_type_code(const char *name)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return types[i].code;
    return "";
}

void library_lock(void)
{
    pthread_mutex_lock(&libraries);
}

void library_unlock(void)
{
    pthread_mutex_unlock(&libraries);
}

bool array_set_type(Array *array, const char *code, bool swapped)
{
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(code, types[i].code) != 0)
            continue;
        array->stored =
            (Stored){types[i].kind, types[i].bytes, .swapped = swapped && types[i].bytes > 1};
        array->type_name = types[i].name;
        array->element = types[i].element;
        array->single = types[i].kind == STORED_FLOAT && types[i].bytes <= 4;
        array->parts = array->element == ELEMENT_COMPLEX ? 2 : 1;
        return true;
    }
    return false;
}

int array_set_shape(Array *array, int rank, const int64_t *shape, starling_error *error)
{
    const char *label = array->label;
    if (rank > MOST_AXES)
        return BAD_INPUT(error, "%s: has %d axes, and the limit is %d. Reshape it.", label, rank,
                         MOST_AXES);
    bool overflows = false;
    array->rank = rank;
    array->bytes = array_element_bytes(array);
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0)
            return axis ? BAD_INPUT(error, "%s: axis %d has length 0, so its rows are empty", label,
                                    axis)
                        : BAD_INPUT(error, "%s: has no rows", label);
        overflows |=
            shape[axis] < 0 || __builtin_mul_overflow(array->bytes, shape[axis], &array->bytes);
        array->shape[axis] = shape[axis];
    }
    /* Widening float16 to float64 makes four times the bytes. */
    if (overflows || array->bytes > INT64_MAX / 4)
        return BAD_INPUT(error, "%s: the shape overflows a 64-bit size", label);
    return 0;
}

int array_long_axis(const Array *array)
{
    int axis = 0;
    while (axis + 1 < array->rank && array->shape[axis] == 1)
        axis++;
    return axis;
}

static bool has_wide_chunk_rows(const Array *array)
{
    const int axis = array_long_axis(array);
    return array->bytes / array->shape[axis] * smaller(array->chunk[axis], array->shape[axis]) >
           MOST_CHUNK_ROW_BYTES;
}

int array_rows(Array *array, int axes, ArrayRows *rows, starling_error *error)
{
    if (array->refusal)
        return BAD_INPUT(error, "%s", array->refusal);
    if (axes > array->rank)
        return BAD_INPUT(error, "%s: \"row_axes\" is %d, but the array has only %d ax%cs",
                         array->label, axes, array->rank, array->rank == 1 ? 'i' : 'e');
    if (array->content == CONTENT_TEXT)
        return text_array_rows(array, axes, rows, error);
    if (array_is_matlab_vector(array))
        axes = 2;
    *rows = (ArrayRows){.array = array, .count = 1};
    rows->column = (Column){.element = array->element,
                            .content = array->content,
                            .tick_seconds = array->tick_seconds,
                            .single = array->single,
                            .is_zoned = array->is_zoned,
                            .has_fill = array->has_fill && array->element != ELEMENT_REAL,
                            .fill = array->fill};
    int long_axes = 0, long_row_axes = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        long_axes += array->shape[axis] > 1;
        if (axis < larger(axes, 1)) {
            rows->count *= array->shape[axis];
            long_row_axes = long_axes;
        } else {
            rows->column.shape[rows->column.rank++] = array->shape[axis];
        }
    }
    rows->transposed = array->fortran && long_axes > 1;
    if (array->chunk[0]) {
        rows->prefers_bulk = has_wide_chunk_rows(array);
        return 0;
    }
    rows->needs_bulk =
        array->sequential || array->parts_apart || (array->fortran && long_row_axes > 1);
    rows->prefers_bulk =
        rows->needs_bulk ||
        (rows->transposed && column_row_elements(&rows->column) > MOST_BLOCK_ELEMENTS);
    return 0;
}

int array_fetch(const Array *array, int64_t start, int64_t length, void *destination,
                starling_error *error)
{
    if (array->cached) {
        memcpy(destination, array->cached + start, (size_t)length);
        return 0;
    }
    return array->reader
               ? array->reader->read(array, array->offset + start, length, destination, error)
               : input_read(array->input, array->offset + start, length, destination, error);
}

int array_refuse_overflow(const Array *array, int64_t row, double value, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: row %" PRId64 " (counting from 0) holds %s, which is too large for "
                     "float32. Set \"precision\": \"float64\".",
                     array->label, row, number_text(value).text);
}

/* Read in blocks, an array that prefers a bulk read takes time that grows with the square of its
 * size. Where memory is short we pay that price. */
bool array_needs_cache(const ArrayRows *rows)
{
    return rows->prefers_bulk && !rows->array->cached &&
           (rows->needs_bulk || rows->array->bytes <= host_installed_bytes() / 2);
}

int array_cache(const ArrayRows *rows, starling_error *error)
{
    Array *array = rows->array;
    const bool is_huge = array->bytes >= 16 * HUGE_PAGE;
    void *cached = NULL;
    if (array->bytes > host_installed_bytes() ||
        posix_memalign(&cached, is_huge ? HUGE_PAGE : sizeof(double), (size_t)array->bytes) != 0)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "%s: needs %s of host memory while it loads. Save it uncompressed and in C "
                    "order, or with its rows on one axis, and it will be read in blocks.",
                    array->label, number_bytes(array->bytes).text);
    if (is_huge)
        madvise(cached, (size_t)array->bytes, MADV_HUGEPAGE);
    int status = array_read_bulk(&(BulkRead){rows, 0, rows->count, cached, .as_stored = true,
                                             .threads = team_default_threads()},
                                 error);
    if (status)
        free(cached);
    else
        array->cached = cached;
    return status;
}

void array_uncache(Array *array)
{
    free(array->cached);
    array->cached = NULL;
}

int array_prepare(Array *array, starling_error *error)
{
    if (!array->reader || !array->reader->prepare || array->handle)
        return 0;
    library_lock();
    int status = array->reader->prepare(array, error);
    if (status)
        array->reader->release(array);
    library_unlock();
    return status;
}

void array_release(Array *array)
{
    array_uncache(array);
    if (!array->reader || !array->reader->release)
        return;
    library_lock();
    array->reader->release(array);
    library_unlock();
}
