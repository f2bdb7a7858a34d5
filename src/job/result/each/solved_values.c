#include "job/result/each/solved_values.h"

#include "eval/select/quickselect.h"

#include <stdlib.h>

int solved_values_open(SolvedValues *solved, const EachArrays *arrays, starling_error *error)
{
    const size_t count = (size_t)arrays->problems;
    *solved = (SolvedValues){arrays, malloc(count * sizeof(double)),
                             .keys = malloc(count * sizeof(int64_t))};
    if (solved->values && solved->keys)
        return 0;
    solved_values_close(solved);
    return NO_MEMORY(error);
}

void solved_values_gather(SolvedValues *solved, const starling_named_array *array, int element)
{
    const EachArrays *arrays = solved->arrays;
    const int64_t length = shape_elements(array->rank, array->shape) / arrays->problems;
    const bool is_single = strcmp(array->type, "float32") == 0;
    double least = INFINITY, most = -INFINITY;
    int64_t count = 0;
    for (int64_t i = 0, at = element; i < arrays->problems; i++, at += length) {
        if (!each_is_solved(arrays->statuses[i]))
            continue;
        const double value = solved->values[count++] =
            is_single ? ((const float *)array->data)[at] : ((const double *)array->data)[at];
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    solved->count = count;
    solved->least = count ? least : NAN;
    solved->most = count ? most : NAN;
}

/* Integers in the order of the numbers. The map is its own inverse. */
static int64_t ordered_bits(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

double solved_values_select(SolvedValues *solved, int64_t rank)
{
    int64_t *keys = memcpy(solved->keys, solved->values, (size_t)solved->count * sizeof *keys);
    for (int64_t i = 0; i < solved->count; i++)
        keys[i] = ordered_bits(keys[i]);
    select_highest(keys, solved->count, solved->count - rank);
    const int64_t bits = ordered_bits(keys[solved->count - rank - 1]);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void solved_values_close(SolvedValues *solved)
{
    free(solved->values);
    free(solved->keys);
}
