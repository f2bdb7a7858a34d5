/* In C order a block of rows is one stretch of the file. In Fortran order it is one run for each
 * element of a row, and the runs are transposed a tile at a time. */
#include "data/npy.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 * 1024, /* stays in the second-level cache */
    TILE_ELEMENTS = 64,
    RUN_PADDING = 64, /* keeps the runs of a tile out of one cache set */
    MOST_STREAMED_ELEMENTS = 2048
};

/* One call of npy_read. */
typedef struct Request {
    const Npy *npy;
    Precision precision;
    int64_t first, count;
    int64_t row_elements;
    int stored_bytes, result_bytes; /* of an element */
    char *destination;
    char *buffer, *runs;
} Request;

/* Converts elements from the buffer to position `at` of the destination, both in elements. */
static int deliver(const Request *request, int64_t from, int64_t count, int64_t at,
                   starling_error *error)
{
    const Npy *npy = request->npy;
    int64_t bad = convert_numbers(
        npy->stored, request->precision, request->buffer + from * request->stored_bytes,
        count * npy->parts, request->destination + at * request->result_bytes);
    if (bad < 0)
        return 0;
    double value = ((const double *)request->buffer)[from * npy->parts + bad];
    return BAD_INPUT(error,
                     "%s: row %" PRId64 " (counting from 0) holds %s, which is too large for "
                     "float32. Set \"precision\": \"float64\".",
                     npy->input->path,
                     request->first + (at + bad / npy->parts) / request->row_elements,
                     number_text(value).text);
}

static int64_t start_in_c_order(const Request *request)
{
    return request->npy->offset + request->first * request->row_elements * request->stored_bytes;
}

static int read_c_order(const Request *request, starling_error *error)
{
    int bytes = request->stored_bytes;
    int64_t total = request->count * request->row_elements, step = BUFFER_BYTES / bytes;
    for (int64_t done = 0; done < total; done += step) {
        int64_t count = smaller(step, total - done);
        TRY(input_read(request->npy->input, start_in_c_order(request) + done * bytes, count * bytes,
                       request->buffer, error));
        TRY(deliver(request, 0, count, done, error));
    }
    return 0;
}

/* Steps through the elements of a row in C order, and knows their places in Fortran order. */
typedef struct Walk {
    int64_t index[MOST_ROW_AXES], stride[MOST_ROW_AXES];
    int64_t place;
} Walk;

static Walk walk_start(const Npy *npy)
{
    Walk walk = {0};
    int64_t stride = npy->rows;
    for (int axis = 0; axis < npy->column.rank; axis++) {
        walk.stride[axis] = stride;
        stride *= npy->column.shape[axis];
    }
    return walk;
}

static void walk_step(Walk *walk, const Column *column)
{
    for (int axis = column->rank - 1; axis >= 0; axis--) {
        walk->place += walk->stride[axis];
        if (++walk->index[axis] < column->shape[axis])
            return;
        walk->place -= walk->stride[axis] * column->shape[axis];
        walk->index[axis] = 0;
    }
}

static inline void transpose_sized(const char *const *runs, int width, int64_t rows, size_t bytes,
                                   char *out)
{
    for (int64_t row = 0; row < rows; row++)
        for (int k = 0; k < width; k++, out += bytes)
            memcpy(out, runs[k] + (size_t)row * bytes, bytes);
}

/* A constant size turns each memcpy into one move. */
static void transpose(const char *const *runs, int width, int64_t rows, int bytes, char *out)
{
    if (bytes == 1)
        transpose_sized(runs, width, rows, 1, out);
    else if (bytes == 2)
        transpose_sized(runs, width, rows, 2, out);
    else if (bytes == 4)
        transpose_sized(runs, width, rows, 4, out);
    else if (bytes == 8)
        transpose_sized(runs, width, rows, 8, out);
    else
        transpose_sized(runs, width, rows, 16, out);
}

/* Fills the buffer with the next `width` elements of some rows, in C order. */
static int gather_tile(const Request *request, Walk *walk, int width, int64_t row, int64_t rows,
                       starling_error *error)
{
    const Npy *npy = request->npy;
    int64_t run_bytes = rows * request->stored_bytes;
    const char *runs[TILE_ELEMENTS];
    for (int k = 0; k < width; k++, walk_step(walk, &npy->column)) {
        int64_t start = (walk->place + request->first + row) * request->stored_bytes;
        if (npy->held) {
            runs[k] = npy->held + start;
            continue;
        }
        char *run = request->runs + k * (run_bytes + RUN_PADDING);
        TRY(input_read(npy->input, npy->offset + start, run_bytes, run, error));
        runs[k] = run;
    }
    transpose(runs, width, rows, request->stored_bytes, request->buffer);
    return 0;
}

static int read_fortran_order(const Request *request, starling_error *error)
{
    int64_t elements = request->row_elements;
    int64_t step = BUFFER_BYTES / (smaller(elements, TILE_ELEMENTS) * request->stored_bytes);
    for (int64_t row = 0; row < request->count; row += step) {
        int64_t rows = smaller(step, request->count - row);
        Walk walk = walk_start(request->npy);
        for (int64_t element = 0; element < elements; element += TILE_ELEMENTS) {
            int width = (int)smaller(TILE_ELEMENTS, elements - element);
            TRY(gather_tile(request, &walk, width, row, rows, error));
            int64_t together = width == elements ? rows : 1;
            for (int64_t r = 0; r < rows; r += together)
                TRY(deliver(request, r * width, together * width, (row + r) * elements + element,
                            error));
        }
    }
    return 0;
}

int npy_read(const Npy *npy, Precision precision, int64_t first, int64_t count, void *destination,
             starling_error *error)
{
    Request request = {.npy = npy,
                       .precision = precision,
                       .first = first,
                       .count = count,
                       .row_elements = column_row_elements(&npy->column),
                       .stored_bytes = npy->stored.bytes * npy->parts,
                       .result_bytes = element_bytes(npy->column.element, precision),
                       .destination = destination};
    if (!npy->fortran && convert_is_copy(npy->stored, precision))
        return input_read(npy->input, start_in_c_order(&request),
                          count * request.row_elements * request.stored_bytes, destination, error);

    char *buffer = malloc(2 * BUFFER_BYTES + TILE_ELEMENTS * RUN_PADDING);
    if (!buffer)
        return NO_MEMORY(error);
    request.buffer = buffer;
    request.runs = buffer + BUFFER_BYTES;
    int status = npy->fortran ? read_fortran_order(&request, error) : read_c_order(&request, error);
    free(buffer);
    return status;
}

/* A block of wide rows in Fortran order costs a system call for every few bytes, and the calls
 * for a whole array grow with the square of its size. Where memory is short we pay that price. */
int npy_prepare(Npy *npy, starling_error *error)
{
    if (npy->held || !npy->fortran || column_row_elements(&npy->column) <= MOST_STREAMED_ELEMENTS)
        return 0;
    if (npy->bytes / sysconf(_SC_PAGESIZE) > sysconf(_SC_PHYS_PAGES) / 4)
        return 0;
    npy->held = malloc((size_t)npy->bytes);
    int status = npy->held ? input_read(npy->input, npy->offset, npy->bytes, npy->held, error) : 0;
    if (status)
        npy_release(npy);
    return status;
}

void npy_release(Npy *npy)
{
    free(npy->held);
    npy->held = NULL;
}
