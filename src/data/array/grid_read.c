/* In C order a block of rows is one stretch of the file. In Fortran order it is one run for each
 * element of a row, and the runs are transposed a tile at a time. */
#include "data/array/grid.h"

#include "base/number.h"

#include <stdlib.h>

enum {
    BUFFER_BYTES = 256 * 1024, /* stays in the second-level cache */
    TILE_ELEMENTS = 64,
    RUN_PADDING = 64 /* keeps the runs of a tile out of one cache set */
};

/* One call of grid_read. */
typedef struct Request {
    const GridRows *rows;
    const Grid *grid;
    Precision precision;
    int64_t first, count;
    int64_t row_elements;
    int stored_bytes, result_bytes; /* of an element */
    char *destination;
    char *buffer; /* BUFFER_BYTES in C order, and then room for a tile's runs */
} Request;

/* Converts elements from the buffer to position `at` of the destination, both in elements. */
static int deliver(const Request *request, int64_t from, int64_t count, int64_t at,
                   starling_error *error)
{
    const Grid *grid = request->grid;
    int64_t bad = convert_numbers(
        grid->stored, request->precision, request->buffer + from * request->stored_bytes,
        count * grid->parts, request->destination + at * request->result_bytes);
    if (bad < 0)
        return 0;
    double value = ((const double *)request->buffer)[from * grid->parts + bad];
    return grid_refuse_size(grid, request->first + (at + bad / grid->parts) / request->row_elements,
                            value, error);
}

static int64_t start_in_c_order(const Request *request)
{
    return request->first * request->row_elements * request->stored_bytes;
}

static int read_c_order(const Request *request, starling_error *error)
{
    int bytes = request->stored_bytes;
    int64_t total = request->count * request->row_elements, step = BUFFER_BYTES / bytes;
    for (int64_t done = 0; done < total; done += step) {
        int64_t count = smaller(step, total - done);
        TRY(grid_fetch(request->grid, start_in_c_order(request) + done * bytes, count * bytes,
                       request->buffer, error));
        TRY(deliver(request, 0, count, done, error));
    }
    return 0;
}

/* Fills the buffer, in C order, with `width` elements from `element` on of `rows` rows. */
static int gather_tile(const Request *request, int64_t element, int width, int64_t row,
                       int64_t rows, starling_error *error)
{
    const Column *column = &request->rows->column;
    const int bytes = request->stored_bytes;
    const int64_t pitch = rows * bytes + RUN_PADDING;
    char *const runs = request->buffer + BUFFER_BYTES;
    const Strides stored = box_strides(column->rank, column->shape, true, request->rows->count);
    for (int k = 0; k < width; k++) {
        const Box place = box_run(column->rank, column->shape, false, element + k, 1);
        const int64_t start = box_offset(column->rank, &stored, place.start) + request->first + row;
        TRY(grid_fetch(request->grid, start * bytes, rows * bytes, runs + k * pitch, error));
    }
    const BoxCopy transpose = {2,
                               (int64_t[]){rows, width},
                               .from = {{bytes, pitch}},
                               .to = {{(int64_t)width * bytes, bytes}},
                               .bytes = bytes,
                               .limit = BUFFER_BYTES};
    box_copy(&transpose, runs, request->buffer);
    return 0;
}

static int read_fortran_order(const Request *request, starling_error *error)
{
    int64_t elements = request->row_elements;
    int64_t step = BUFFER_BYTES / (smaller(elements, TILE_ELEMENTS) * request->stored_bytes);
    for (int64_t row = 0; row < request->count; row += step) {
        int64_t rows = smaller(step, request->count - row);
        for (int64_t element = 0; element < elements; element += TILE_ELEMENTS) {
            int width = (int)smaller(TILE_ELEMENTS, elements - element);
            TRY(gather_tile(request, element, width, row, rows, error));
            int64_t together = width == elements ? rows : 1;
            for (int64_t r = 0; r < rows; r += together)
                TRY(deliver(request, r * width, together * width, (row + r) * elements + element,
                            error));
        }
    }
    return 0;
}

int grid_read(const GridRows *rows, Precision precision, int64_t first, int64_t count,
              void *destination, starling_error *error)
{
    const Grid *grid = rows->grid;
    if (grid->chunk[0] && !grid->held)
        return grid_sweep(
            &(Sweep){rows, first, count, destination, .precision = precision, .threads = 1}, error);
    const bool transposed = rows->transposed && !grid->held;
    Request request = {.rows = rows,
                       .grid = grid,
                       .precision = precision,
                       .first = first,
                       .count = count,
                       .row_elements = column_row_elements(&rows->column),
                       .stored_bytes = grid_element_bytes(grid),
                       .result_bytes = element_bytes(rows->column.element, precision),
                       .destination = destination};
    if (!transposed && convert_is_copy(grid->stored, precision))
        return grid_fetch(grid, start_in_c_order(&request),
                          count * request.row_elements * request.stored_bytes, destination, error);

    char *buffer = malloc(2 * BUFFER_BYTES + TILE_ELEMENTS * RUN_PADDING);
    if (!buffer)
        return NO_MEMORY(error);
    request.buffer = buffer;
    int status = transposed ? read_fortran_order(&request, error) : read_c_order(&request, error);
    free(buffer);
    return status;
}
