/* Finds a column's range from blocks of its array as they are stored, so that a compressed or
 * transposed one need not be loaded first. */
#include "data/dataset_groups.h"
#include "data/dataset_internal.h"

#include "base/number.h"

#include <stdlib.h>

enum { BLOCK_NUMBERS = 1 << 15, FEWEST_BLOCKS = 8, ENOUGH_BLOCKS = 256 };

typedef struct RangeScan {
    const Array *array;
    const Column *type;
    Hyperslab whole;
    int64_t block_numbers, block_count;
    char *stored;
    double *converted;
    double lowest, highest;
} RangeScan;

/* Reads a chunk, or a run of numbers, and sets `*count` to how many it has. */
static int read_block(const RangeScan *scan, int64_t block, int64_t *count, starling_error *error)
{
    const Array *array = scan->array;
    const int64_t bytes = array->stored.bytes, first = block * scan->block_numbers;
    if (array->chunk[0]) {
        const Hyperslab chunk =
            hyperslab_tile(array->rank, &scan->whole, array->chunk, array->fortran, block);
        *count = shape_elements(array->rank, chunk.count) * array->parts;
        TRY(array->reader->read_slab(array, &chunk, scan->stored, error));
    } else {
        *count = smaller(scan->block_numbers, array->bytes / bytes - first);
        TRY(array_fetch(array, first * bytes, *count * bytes, scan->stored, error));
    }
    convert_numbers(array->stored, FLOAT64, scan->stored, *count, scan->converted);
    return 0;
}

static void widen_range(RangeScan *scan, int64_t count)
{
    const Column *type = scan->type;
    const Element element = type->element == ELEMENT_COMPLEX ? ELEMENT_REAL : type->element;
    const int64_t bytes = element_bytes(element, FLOAT64);
    double lowest = scan->lowest, highest = scan->highest;
    for (int64_t i = 0; i < count; i++) {
        const char *at = (const char *)scan->converted + i * bytes;
        const double value = element_value(at, element, FLOAT64);
        if ((value >= lowest && value <= highest) || !isfinite(value) ||
            (type->has_fill && column_find_missing(type, FLOAT64, at, 1) == 0))
            continue;
        lowest = fmin(lowest, value);
        highest = fmax(highest, value);
    }
    scan->lowest = lowest;
    scan->highest = highest;
}

/* Whether more blocks could not change what is made of the range. */
static bool is_settled(const RangeScan *scan, int64_t blocks)
{
    const double magnitude = fmax(fmax(-scan->lowest, scan->highest), 0);
    if (scan->type->element > ELEMENT_COMPLEX)
        return magnitude > 0x1p53;
    const bool is_ordinary = magnitude > 1e-6 && scan->highest - scan->lowest > 1e-3 * magnitude;
    return blocks >= FEWEST_BLOCKS &&
           (is_ordinary || (magnitude > 0 && blocks >= ENOUGH_BLOCKS && !scan->array->sequential));
}

/* The blocks are taken in the order of their reversed bits, which spreads the first over the
 * array. A compressed stream can only be read from its start. */
static int scan_blocks(RangeScan *scan, starling_error *error)
{
    const int64_t turns = power_of_two_above(scan->block_count);
    for (int64_t turn = 0, blocks = 0; turn < turns && !is_settled(scan, blocks); turn++) {
        int64_t block = scan->array->sequential ? turn : 0, count = 0;
        for (int64_t bit = 1; !scan->array->sequential && bit < turns; bit *= 2)
            block = 2 * block + ((turn & bit) != 0);
        if (block >= scan->block_count)
            continue;
        TRY(read_block(scan, block, &count, error));
        widen_range(scan, count);
        blocks++;
    }
    return 0;
}

static int scan_array(DatasetColumn *column, starling_error *error)
{
    Array *array = column->rows.array;
    RangeScan scan = {array, &column->type, .block_numbers = BLOCK_NUMBERS, .lowest = INFINITY,
                      .highest = -INFINITY};
    scan.block_count = divide_up(array->bytes / array->stored.bytes, BLOCK_NUMBERS);
    if (array->chunk[0]) {
        scan.block_numbers = array->parts;
        for (int axis = 0; axis < array->rank; axis++) {
            scan.whole.count[axis] = array->shape[axis];
            scan.block_numbers *= smaller(array->chunk[axis], array->shape[axis]);
        }
        scan.block_count = hyperslab_tile_count(array->rank, &scan.whole, array->chunk);
    }
    TRY(array_prepare(array, error));
    scan.stored = calloc((size_t)scan.block_numbers, (size_t)array->stored.bytes);
    scan.converted = calloc((size_t)scan.block_numbers, sizeof *scan.converted);
    const int status = scan.stored && scan.converted ? scan_blocks(&scan, error) : NO_MEMORY(error);
    free(scan.stored);
    free(scan.converted);
    if (scan.lowest <= scan.highest)
        column->range = (ValueRange){scan.lowest, scan.highest};
    return status;
}

int dataset_range(const Dataset *dataset, int number, ValueRange *range, starling_error *error)
{
    DatasetColumn *column = &dataset->columns[number];
    if (column->numbers_groups)
        column->range = (ValueRange){0, MOST_PER_GROUPS};
    else if (column->has_codes)
        column->range = (ValueRange){NO_LABEL, column->labels.count};
    else if (column->file && !is_array(column->file) && column->type.element == ELEMENT_INT64)
        column->range = (ValueRange){-0x1p63, 0x1p63};
    else if (column->rows.array && column->type.content == CONTENT_NUMBERS && !column->has_range)
        TRY(scan_array(column, error));
    column->has_range = true;
    *range = column->range;
    return 0;
}
