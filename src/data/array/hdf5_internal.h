/* What hdf5_list.c, which describes datasets, shares with hdf5_read.c. */
#ifndef STARLING_DATA_ARRAY_HDF5_INTERNAL_H
#define STARLING_DATA_ARRAY_HDF5_INTERNAL_H

#include "data/array/archive.h"

#include <hdf5.h>

/* The second is for strings of variable length. */
extern const ArrayReader hdf_reader, hdf_string_reader;

/* Stops HDF5 from printing errors. A thread-safe build keeps this setting for each thread. */
void hdf_silence(void);

/* Fails for a file or dataset, named by `label`, that HDF5 cannot read. */
int hdf_refuse_damage(const char *label, starling_error *error);

/* Sets the type of `array` from the dataset's `type`. Returns the HDF5 type to read it as, which
 * the caller closes, or a negative number if there is none. */
hid_t hdf_memory_type(Array *array, hid_t type);

/* As hdf_memory_type, for a `type` of strings. It also chooses their reader. */
hid_t hdf_string_type(Array *array, hid_t type);

/* Lets HDF5 read `slab` of a prepared array into the start of an array of `shape`. */
int hdf_read_slab(const Array *array, const Hyperslab *slab, const int64_t *shape,
                  void *destination, starling_error *error);

/* The `read_texts` of hdf_string_reader. */
int hdf_read_strings(const Array *array, TextSink *sink, starling_error *error);

/* Turns HDF5's number for an `axis` into the array's, or back. MATLAB reverses them. */
static inline int hdf_axis(const Array *array, int axis)
{
    return array->fortran ? array->rank - 1 - axis : axis;
}

#endif
