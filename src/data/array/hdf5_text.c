/* HDF5's strings. Those of fixed length are read as plain bytes, and the others by the library. */
#include "data/array/hdf5_internal.h"

#include "base/number.h"
#include "data/array/text_array.h"

#include <stdlib.h>

enum { STRINGS_A_BLOCK = 1 << 18 };

hid_t hdf_string_type(Array *array, hid_t type)
{
    if (!array_set_text(array, 1, (int64_t)H5Tget_size(type), false))
        return H5I_INVALID_HID;
    array->is_space_padded |= H5Tget_strpad(type) == H5T_STR_SPACEPAD;
    if (H5Tis_variable_str(type) > 0)
        array->reader = &hdf_string_reader;
    return H5Tcopy(type);
}

/* Reads the `count` strings of `run`, and leaves the pointers in `strings` NULL again. */
static int read_run(const Array *array, const Hyperslab *run, int64_t count, char **strings,
                    TextSink *sink, starling_error *error)
{
    int status = hdf_read_slab(array, run, run->count, (void *)strings, error);
    for (int64_t i = 0; !status && i < count; i++)
        status = text_sink_add_string(sink, strings[i], error);
    library_lock();
    for (int64_t i = 0; i < count; i++) {
        H5free_memory(strings[i]);
        strings[i] = NULL;
    }
    library_unlock();
    return status;
}

int hdf_read_strings(const Array *array, TextSink *sink, starling_error *error)
{
    const int64_t total = shape_elements(array->rank, array->shape);
    const int64_t most = smaller(total, STRINGS_A_BLOCK);
    char **strings = (char **)calloc((size_t)most, sizeof *strings);
    int status = strings ? 0 : NO_MEMORY(error);
    for (int64_t done = 0; !status && done < total;) {
        const Hyperslab run = hyperslab_run(array->rank, array->shape, array->fortran, done,
                                            smaller(most, total - done));
        const int64_t count = shape_elements(array->rank, run.count);
        status = read_run(array, &run, count, strings, sink, error);
        done += count;
    }
    free((void *)strings);
    return status;
}
