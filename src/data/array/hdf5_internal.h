/* What hdf.c, which describes datasets, shares with hdf_read.c. */
#ifndef STARLING_DATA_ARRAY_HDF5_INTERNAL_H
#define STARLING_DATA_ARRAY_HDF5_INTERNAL_H

#include "data/array/archive.h"

#include <hdf5.h>

extern const ArrayReader hdf_reader;

/* Stops HDF5 from printing errors. A thread-safe build keeps this setting for each thread. */
void hdf_silence(void);

int hdf_refuse_damage(const char *label, starling_error *error);

/* Sets the array's type and returns the same as a new HDF5 type, or a negative number. */
hid_t hdf_memory_type(Array *array, hid_t type);

/* Turns HDF5's number for an axis into the owner's, or back. */
static inline int hdf_axis(const Array *array, int axis)
{
    return array->fortran ? array->rank - 1 - axis : axis;
}

#endif
