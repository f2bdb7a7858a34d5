/* Reads a block of an array's rows. In C order the block is one range of the file. In Fortran order
 * it is one run for each element of a row, and the runs are transposed a tile at a time. */
#include "data/array/array.h"

#include "base/number.h"
#include "data/array/text_array.h"

#include <stdlib.h>

enum {
    BUFFER_BYTES = 256 * 1024, /* stays in the second-level cache */
    TILE_ELEMENTS = 64,
    RUN_PADDING = 64 /* keeps the runs of a tile out of one cache set */
};

/* One call of array_read_block. */
typedef struct BlockRead {
    const ArrayRows *rows;
    const Array *array;
    Precision precision;
    int64_t first, count;
    int64_t row_elements;
    int stored_bytes, result_bytes; /* of an element */
    char *destination;
    char *buffer; /* BUFFER_BYTES in C order, and then room for a tile's runs */
} BlockRead;

/* Converts elements from the buffer to position `at` of the destination, both in elements. */
static int convert_buffer(const BlockRead *block, int64_t from, int64_t count, int64_t at,
                          starling_error *error)
{
    const Array *array = block->array;
    int64_t bad =
        convert_numbers(array->stored, block->precision, block->buffer + from * block->stored_bytes,
                        count * array->parts, block->destination + at * block->result_bytes);
    if (bad < 0)
        return 0;
    const double value =
        convert_overflowing(array->stored, block->buffer, from * array->parts + bad);
    return array_refuse_overflow(
        array, block->first + (at + bad / array->parts) / block->row_elements, value, error);
}

static int64_t start_in_c_order(const BlockRead *block)
{
    return block->first * block->row_elements * block->stored_bytes;
}

static int read_c_order(const BlockRead *block, starling_error *error)
{
    int bytes = block->stored_bytes;
    int64_t total = block->count * block->row_elements, step = BUFFER_BYTES / bytes;
    for (int64_t done = 0; done < total; done += step) {
        int64_t count = smaller(step, total - done);
        TRY(array_fetch(block->array, start_in_c_order(block) + done * bytes, count * bytes,
                        block->buffer, error));
        TRY(convert_buffer(block, 0, count, done, error));
    }
    return 0;
}

/* Fills the buffer, in C order, with `width` elements from `element` on of `rows` rows. */
static int gather_tile(const BlockRead *block, int64_t element, int width, int64_t row,
                       int64_t rows, starling_error *error)
{
    const Column *column = &block->rows->column;
    const int bytes = block->stored_bytes;
    const int64_t pitch = rows * bytes + RUN_PADDING;
    char *const runs = block->buffer + BUFFER_BYTES;
    const Strides stored = strides_of(column->rank, column->shape, true, block->rows->count);
    for (int k = 0; k < width; k++) {
        const Hyperslab place = hyperslab_run(column->rank, column->shape, false, element + k, 1);
        const int64_t start =
            strides_offset(column->rank, &stored, place.start) + block->first + row;
        TRY(array_fetch(block->array, start * bytes, rows * bytes, runs + k * pitch, error));
    }
    const StridedCopy transpose = {2,
                                   (int64_t[]){rows, width},
                                   .from = {{bytes, pitch}},
                                   .to = {{(int64_t)width * bytes, bytes}},
                                   .bytes = bytes,
                                   .limit = BUFFER_BYTES};
    strided_copy(&transpose, runs, block->buffer);
    return 0;
}

static int read_fortran_order(const BlockRead *block, starling_error *error)
{
    int64_t elements = block->row_elements;
    int64_t step = BUFFER_BYTES / (smaller(elements, TILE_ELEMENTS) * block->stored_bytes);
    for (int64_t row = 0; row < block->count; row += step) {
        int64_t rows = smaller(step, block->count - row);
        for (int64_t element = 0; element < elements; element += TILE_ELEMENTS) {
            int width = (int)smaller(TILE_ELEMENTS, elements - element);
            TRY(gather_tile(block, element, width, row, rows, error));
            int64_t together = width == elements ? rows : 1;
            for (int64_t r = 0; r < rows; r += together)
                TRY(convert_buffer(block, r * width, together * width,
                                   (row + r) * elements + element, error));
        }
    }
    return 0;
}

int array_read_block(const ArrayRows *rows, Precision precision, int64_t first, int64_t count,
                     void *destination, starling_error *error)
{
    const Array *array = rows->array;
    if (array->content == CONTENT_TEXT)
        return text_array_refuse_numbers(array, error);
    if (array->chunk[0] && !array->cached)
        return array_read_bulk(
            &(BulkRead){rows, first, count, destination, .precision = precision, .threads = 1},
            error);
    const bool transposed = rows->transposed && !array->cached;
    BlockRead block = {.rows = rows,
                       .array = array,
                       .precision = precision,
                       .first = first,
                       .count = count,
                       .row_elements = column_row_elements(&rows->column),
                       .stored_bytes = array_element_bytes(array),
                       .result_bytes = element_bytes(rows->column.element, precision),
                       .destination = destination};
    if (!transposed && convert_is_copy(array->stored, precision))
        return array_fetch(array, start_in_c_order(&block),
                           count * block.row_elements * block.stored_bytes, destination, error);

    char *buffer = malloc(2 * BUFFER_BYTES + TILE_ELEMENTS * RUN_PADDING);
    if (!buffer)
        return NO_MEMORY(error);
    block.buffer = buffer;
    int status = transposed ? read_fortran_order(&block, error) : read_c_order(&block, error);
    free(buffer);
    return status;
}
