/* An archive is the arrays of one file, in any format: an .npy or raw file is an archive of one.
 * Opening reads only their descriptions. Each format has a function below, which archive.c
 * calls. */
#ifndef STARLING_DATA_ARRAY_ARCHIVE_H
#define STARLING_DATA_ARRAY_ARCHIVE_H

#include "base/names.h"
#include "data/array/array.h"
#include "data/dataset.h"

typedef struct Archive {
    const Input *input;
    Array *arrays;
    int count;
    int64_t capacity;
    int field_count; /* of the arrays, those within MATLAB structs */
    const char
        *only_array_as; /* while a dataset opens: the first source that took the only array */
    Names names;        /* for archive_check_unique, while the file is being opened */
    void *library;      /* the format's open file */
    void (*close)(void *library); /* called under library_lock */
} Archive;

/* Lists the arrays of `input`, which must outlive the archive. `raw` is used for FORMAT_RAW only.
 * Call archive_close even after a failure. */
int archive_open(const Input *input, const RawLayout *raw, Archive *archive, starling_error *error);

/* Frees the arrays and closes the format's file. `archive` may be all zeros. */
void archive_close(Archive *archive);

/* The index of the array called `name`, or -1. */
int archive_find(const Archive *archive, const char *name);

/* The row count of a file that is given whole: that of its first array of data, or if it has none,
 * of its first annotation with several rows. It is 1 if there is neither. An annotation is an
 * array that describes the data, such as text, dates or a coordinate, and may have any length. */
int64_t archive_row_count(const Archive *archive, int row_axes);

/* Whether `array` is an annotation that does not have `count` rows, so that it is left out of a
 * file that is given whole. */
bool array_is_stray_annotation(Array *array, int row_axes, int64_t count);

/* Sets `*index` to the array that `source` means by its "variable" or its name, or else to the
 * file's only array, apart from stray annotations. Two names cannot both mean that one. */
int archive_choose(Archive *archive, const Source *source, int *index, starling_error *error);

/* ---- For the formats, which are called under library_lock ---- */

/* Adds an empty `*array` for the format to describe. `name` is NULL in a file of one unnamed array.
 * The pointer lasts until the next call. */
int archive_add(Archive *archive, const char *name, Array **array, starling_error *error);

/* Fails if an array that was checked before has the name of `array`. For formats that can repeat a
 * name. */
int archive_check_unique(Archive *archive, const Array *array, starling_error *error);

/* Pass this the `status` of describing `array`. If it is STARLING_BAD_INPUT, the message is kept
 * until the array is used and 0 is returned, so that one bad array does not spoil a file. */
int archive_defer(Array *array, int status, starling_error *error);

/* Fails for a MATLAB variable that is `what`, such as "sparse". */
int archive_refuse_class(const Array *array, const char *what, starling_error *error);

/* Adds the arrays of an .npz file. */
int npz_list(Archive *archive, starling_error *error);

/* Adds the datasets of an HDF5 file, or the variables of a v7.3 .mat file. */
int hdf_list(Archive *archive, starling_error *error);

/* Adds the variables of a .mat file before v7.3. */
int mat_list(Archive *archive, starling_error *error);

/* Describes `array` from the layout `raw` that the job states, and checks the file's size. */
int raw_describe(Array *array, const RawLayout *raw, starling_error *error);

/* Describes `array` from the header of an .npy file or .npz member of `size` bytes, and checks that
 * size. */
int npy_describe(Array *array, int64_t size, starling_error *error);

#endif
