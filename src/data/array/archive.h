/* The arrays of one file, in any format. Opening reads their descriptions alone. */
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
    Names names;                  /* for archive_check_unique, while the file is being opened */
    void *library;                /* the format's open file */
    void (*close)(void *library); /* called under library_lock */
} Archive;

/* `input` must outlive the archive. Close it even after a failure. */
int archive_open(const Input *input, const RawLayout *raw, Archive *archive, starling_error *error);
void archive_close(Archive *archive);

/* The array that a source means by its "variable" or its name. */
int archive_choose(const Archive *archive, const Source *source, int *index, starling_error *error);

/* ---- For the formats, which are called under library_lock ---- */

/* Adds a array for the format to describe. The pointer lasts until the next call. */
int archive_add(Archive *archive, const char *name, Array **array, starling_error *error);

int archive_check_unique(Archive *archive, const Array *array, starling_error *error);

/* Keeps a STARLING_BAD_INPUT from describing a array until the array is used, so that one array
 * does not spoil a file. Returns any other status. */
int archive_defer(Array *array, int status, starling_error *error);

/* Refuses a MATLAB variable that is `what`, such as "a struct". */
int archive_refuse_class(const Array *array, const char *what, starling_error *error);

int npz_list(Archive *archive, starling_error *error);
int hdf_list(Archive *archive, starling_error *error); /* also MATLAB's v7.3 */
int mat_list(Archive *archive, starling_error *error);
int raw_describe(Array *array, const RawLayout *raw, starling_error *error);

int npy_describe(Array *array, int64_t size, starling_error *error);

#endif
