/* What the files that use the HDF5 library share. Call these under library_lock, except for the
 * functions that read a prepared array, which take it themselves. */
#ifndef STARLING_DATA_ARRAY_HDF5_INTERNAL_H
#define STARLING_DATA_ARRAY_HDF5_INTERNAL_H

#include "data/array/archive.h"

#include <hdf5.h>

enum { ATTRIBUTE_BYTES = 256 };

/* The second is for strings of variable length, and the third for MATLAB's cell arrays of text. */
extern const ArrayReader hdf_reader, hdf_string_reader, hdf_cell_reader;

/* Stops HDF5 from printing errors. A thread-safe build keeps this setting for each thread. */
void hdf_silence(void);

/* Fails for a file or dataset, named by `label`, that HDF5 cannot read. */
int hdf_refuse_damage(const char *label, starling_error *error);

/* As hdf_refuse_damage, straight after a call on `file` has failed. It tells a format that is too
 * new from damage. */
int hdf_refuse_failure(hid_t file, const char *label, starling_error *error);

/* Fails for an `array` that is a link which hdf_open_link does not follow. */
int hdf_refuse_link(const Array *array, starling_error *error);

/* Opens `input` for reading. `*file` is negative after a failure. */
int hdf_open(const Input *input, hid_t *file, starling_error *error);

/* Opens the member `name` of `group`, unless its `link` leads out of the file. Returns a negative
 * number if it cannot. */
hid_t hdf_open_link(hid_t group, const char *name, const H5L_info_t *link);

/* Reads the attribute `name` of `object` into `text`. Returns false if it is not one short text. */
bool hdf_text_attribute(hid_t object, const char *name, char text[ATTRIBUTE_BYTES]);

/* Sets the type, the shape and the storage of `array` from the dataset `object`. */
int hdf_describe(Array *array, hid_t object, starling_error *error);

/* Sets only the shape and the chunks, after the type. */
int hdf_describe_layout(Array *array, hid_t dataset, starling_error *error);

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

/* Adds the variables of a v7.3 .mat `file`, and the fields of its structs. */
int mat73_list(Archive *archive, hid_t file, starling_error *error);

/* The `read_texts` of hdf_cell_reader. */
int mat73_read_cells(const Array *array, TextSink *sink, starling_error *error);

/* Whether `dataset` only stands for a NetCDF dimension, and has no data. */
bool netcdf_is_placeholder(hid_t dataset);

/* Whether `object`, a file or a dataset, has an attribute that only NetCDF writes. */
bool netcdf_has_mark(hid_t object);

/* Applies the attributes of the listed arrays, and if the file `is_netcdf`, its other rules. */
int netcdf_describe(Archive *archive, hid_t file, bool is_netcdf, starling_error *error);

/* Turns HDF5's number for an `axis` into the array's, or back. MATLAB reverses them. */
static inline int hdf_axis(const Array *array, int axis)
{
    return array->fortran ? array->rank - 1 - axis : axis;
}

#endif
