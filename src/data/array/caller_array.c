#include "data/array/caller_array.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

static int describe(const CallerArray *loan, Grid *grid, starling_error *error)
{
    grid_set_type(grid, loan->code, false);
    return grid_set_shape(grid, loan->rank, loan->shape, error);
}

static int read_type(const starling_loan *lent, const char *label, CallerArray *loan,
                     starling_error *error)
{
    const char *type = lent->type ? lent->type : "";
    if (!*grid_type_code(type))
        return BAD_INPUT(error,
                         "%s: the type is \"%.100s\"; it must be bool, float16, float32, float64, "
                         "complex64, complex128, or one from int8_t to uint64_t",
                         label, type);
    loan->code = !lent->imaginary               ? grid_type_code(type)
                 : strcmp(type, "float32") == 0 ? "c8"
                 : strcmp(type, "float64") == 0 ? "c16"
                                                : NULL;
    return loan->code ? 0
                      : BAD_INPUT(error,
                                  "%s: the type is %s; with imaginary parts apart it must be "
                                  "float32 or float64",
                                  label, type);
}

int caller_array_make(const starling_loan *lent, const char *label, CallerArray *loan,
                      starling_error *error)
{
    *loan =
        (CallerArray){lent->data, lent->imaginary, .rank = lent->rank, .row_axes = lent->row_axes};
    TRY(read_type(lent, label, loan, error));
    if (lent->rank < 0 || (lent->rank && !lent->shape))
        return BAD_INPUT(error, "%s: the rank is %d; it must be 0 or more, with a shape to match",
                         label, lent->rank);
    if (lent->row_axes < 0 || lent->row_axes > lent->rank)
        return BAD_INPUT(error, "%s: row_axes is %d; it must be from 0 to the rank, %d", label,
                         lent->row_axes, lent->rank);
    for (int axis = 0; axis < smaller(lent->rank, MOST_AXES); axis++)
        loan->shape[axis] = lent->shape[axis];
    Grid grid = {.label = (char *)label};
    TRY(describe(loan, &grid, error));
    if (!lent->data)
        return BAD_INPUT(error, "%s: the array's address is NULL", label);
    loan->strides = box_strides(loan->rank, loan->shape, false,
                                lent->imaginary ? grid.stored.bytes : grid_element_bytes(&grid));
    for (int axis = 0; lent->strides && axis < lent->rank; axis++)
        loan->strides.of[axis] = lent->strides[axis];
    return 0;
}

static bool is_in_c_order(const Grid *grid)
{
    const CallerArray *loan = grid->library;
    const Strides plain = box_strides(grid->rank, grid->shape, false, grid_element_bytes(grid));
    for (int axis = 0; axis < grid->rank; axis++)
        if (grid->shape[axis] > 1 && loan->strides.of[axis] != plain.of[axis])
            return false;
    return !loan->imaginary;
}

/* The offset and the length are those of whole elements. */
static int gather(const Grid *grid, int64_t offset, int64_t length, void *destination,
                  starling_error *error)
{
    (void)error;
    const CallerArray *loan = grid->library;
    if (is_in_c_order(grid)) {
        memcpy(destination, loan->data + offset, (size_t)length);
        return 0;
    }
    const int bytes = grid_element_bytes(grid);
    BoxCopy copy = {grid->rank, .from = loan->strides,
                    .to = box_strides(grid->rank, grid->shape, false, bytes),
                    .bytes = loan->imaginary ? grid->stored.bytes : bytes, .limit = length};
    while (copy.at < length) {
        const Box box = box_run(grid->rank, grid->shape, false, (offset + copy.at) / bytes,
                                (length - copy.at) / bytes);
        const int64_t start = box_offset(grid->rank, &loan->strides, box.start);
        copy.count = box.count;
        box_copy(&copy, loan->data + start, destination);
        if (loan->imaginary)
            box_copy(&copy, loan->imaginary + start, (char *)destination + copy.bytes);
        copy.at += shape_elements(grid->rank, box.count) * bytes;
    }
    return 0;
}

static const GridReader READER = {.read = gather};

int caller_array_open(const CallerArray *loan, const char *label, Input *input, Archive *archive,
                      starling_error *error)
{
    *input = (Input){.path = strdup(label), .descriptor = -1, .format = FORMAT_RAW};
    *archive = (Archive){.input = input, .library = malloc(sizeof *loan), .close = free};
    if (!input->path || !archive->library)
        return NO_MEMORY(error);
    *(CallerArray *)archive->library = *loan;
    Grid *grid;
    TRY(archive_add(archive, NULL, &grid, error));
    grid->reader = &READER;
    return describe(loan, grid, error);
}

const void *caller_array_in_place(const Grid *grid, Precision precision)
{
    if (grid->reader != &READER || !is_in_c_order(grid))
        return NULL;
    const CallerArray *loan = grid->library;
    const bool is_aligned = (uintptr_t)loan->data % (uintptr_t)grid->stored.bytes == 0;
    return is_aligned && convert_is_copy(grid->stored, precision) ? loan->data : NULL;
}
