/* Checks an array in the caller's memory, and gathers its elements from any strides. */
#include "data/array/caller_array.h"

#include "base/number.h"
#include "data/array/numpy_type.h"
#include "data/array/text_array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_pointers(const CallerArray *caller)
{
    return strcmp(caller->type, "string") == 0;
}

static bool set_type(const CallerArray *caller, Array *array)
{
    const char *type = caller->type;
    if (caller->imaginary)
        return array_set_type(array,
                              strcmp(type, "float32") == 0   ? "c8"
                              : strcmp(type, "float64") == 0 ? "c16"
                                                             : "",
                              false);
    if (has_pointers(caller))
        return array_set_text(array, 1, sizeof(char *), false);
    if (strcmp(type, "nullable_int64") == 0) {
        array->has_fill = true;
        array->fill = INT64_MIN;
        type = "int64_t";
    }
    return array_set_type(array, array_type_code(type), false) ||
           numpy_set_type(array, type, false);
}

static int describe(const CallerArray *caller, Array *array, starling_error *error)
{
    set_type(caller, array);
    return array_set_shape(array, caller->rank, caller->shape, error);
}

static int read_type(const starling_loan *loan, const char *label, CallerArray *caller,
                     starling_error *error)
{
    const char *type = loan->type ? loan->type : "";
    snprintf(caller->type, sizeof caller->type, "%s",
             strlen(type) < sizeof caller->type ? type : "");
    if (set_type(caller, &(Array){0}))
        return 0;
    if (loan->imaginary && *array_type_code(type))
        return BAD_INPUT(error,
                         "%s: the type is %s; with imaginary parts apart it must be float32 or "
                         "float64",
                         label, type);
    return BAD_INPUT(error,
                     "%s: the type is \"%.100s\"; it must be bool, float16, float32, float64, "
                     "complex64, complex128, one from int8_t to uint64_t, nullable_int64, string, "
                     "or like U8, S8, datetime64[ns] or timedelta64[s]",
                     label, type);
}

int caller_array_make(const starling_loan *loan, const char *label, CallerArray *caller,
                      starling_error *error)
{
    *caller =
        (CallerArray){loan->data, loan->imaginary, .rank = loan->rank, .row_axes = loan->row_axes};
    TRY(read_type(loan, label, caller, error));
    if (loan->rank < 0 || (loan->rank && !loan->shape))
        return BAD_INPUT(error, "%s: the rank is %d; it must be 0 or more, with a shape to match",
                         label, loan->rank);
    if (loan->row_axes < 0 || loan->row_axes > loan->rank)
        return BAD_INPUT(error, "%s: row_axes is %d; it must be from 0 to the rank, %d", label,
                         loan->row_axes, loan->rank);
    for (int axis = 0; axis < smaller(loan->rank, MOST_AXES); axis++)
        caller->shape[axis] = loan->shape[axis];
    Array array = {.label = (char *)label};
    TRY(describe(caller, &array, error));
    if (!loan->data)
        return BAD_INPUT(error, "%s: the array's address is NULL", label);
    caller->strides =
        strides_of(caller->rank, caller->shape, false,
                   loan->imaginary ? array.stored.bytes : array_element_bytes(&array));
    for (int axis = 0; loan->strides && axis < loan->rank; axis++)
        caller->strides.of[axis] = loan->strides[axis];
    return 0;
}

static bool is_in_c_order(const Array *array)
{
    const CallerArray *caller = array->library;
    const Strides plain = strides_of(array->rank, array->shape, false, array_element_bytes(array));
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] > 1 && caller->strides.of[axis] != plain.of[axis])
            return false;
    return !caller->imaginary;
}

/* The offset and the length are those of whole elements. */
static int gather(const Array *array, int64_t offset, int64_t length, void *destination,
                  starling_error *error)
{
    (void)error;
    const CallerArray *caller = array->library;
    if (is_in_c_order(array)) {
        memcpy(destination, caller->data + offset, (size_t)length);
        return 0;
    }
    const int bytes = array_element_bytes(array);
    StridedCopy copy = {array->rank, .from = caller->strides,
                        .to = strides_of(array->rank, array->shape, false, bytes),
                        .bytes = caller->imaginary ? array->stored.bytes : bytes, .limit = length};
    while (copy.at < length) {
        const Hyperslab slab =
            hyperslab_run(array->rank, array->shape, false, (offset + copy.at) / bytes,
                          (length - copy.at) / bytes);
        const int64_t start = strides_offset(array->rank, &caller->strides, slab.start);
        copy.count = slab.count;
        strided_copy(&copy, caller->data + start, destination);
        if (caller->imaginary)
            strided_copy(&copy, caller->imaginary + start, (char *)destination + copy.bytes);
        copy.at += shape_elements(array->rank, slab.count) * bytes;
    }
    return 0;
}

static int gather_texts(const Array *array, TextSink *sink, starling_error *error)
{
    const CallerArray *caller = array->library;
    const int bytes = array->stored.bytes;
    const bool is_indirect = has_pointers(caller);
    for (int64_t i = 0, count = shape_elements(array->rank, array->shape); i < count; i++) {
        const Hyperslab place = hyperslab_run(array->rank, array->shape, false, i, 1);
        const char *at = caller->data + strides_offset(array->rank, &caller->strides, place.start);
        if (is_indirect) {
            memcpy((void *)&at, at, sizeof at);
            TRY(text_sink_add_string(sink, at, error));
        } else {
            TRY(text_sink_add(sink, (Characters){at, array->parts, .stride = bytes, .bytes = bytes},
                              error));
        }
    }
    return 0;
}

static const ArrayReader READER = {.read = gather, .read_texts = gather_texts};

int caller_array_open(const CallerArray *caller, const char *label, Input *input, Archive *archive,
                      starling_error *error)
{
    *input = (Input){.path = strdup(label), .descriptor = -1, .format = FORMAT_RAW};
    *archive = (Archive){.input = input, .library = malloc(sizeof *caller), .close = free};
    if (!input->path || !archive->library)
        return NO_MEMORY(error);
    *(CallerArray *)archive->library = *caller;
    Array *array;
    TRY(archive_add(archive, NULL, &array, error));
    array->reader = &READER;
    return describe(caller, array, error);
}

const void *caller_array_in_place(const Array *array, Precision precision)
{
    if (array->reader != &READER || !is_in_c_order(array))
        return NULL;
    const CallerArray *caller = array->library;
    const bool is_aligned = (uintptr_t)caller->data % (uintptr_t)array->stored.bytes == 0;
    return is_aligned && convert_is_copy(array->stored, precision) ? caller->data : NULL;
}
