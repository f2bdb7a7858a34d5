/* Writes arrays as a NumPy archive. */
#ifndef STARLING_DATA_ARRAY_NPZ_WRITE_H
#define STARLING_DATA_ARRAY_NPZ_WRITE_H

#include "base/error.h"

/* Fails if this build cannot. */
int npz_check_writing(starling_error *error);

/* Replaces the file at `path`, as file_replace does. */
int npz_write(const starling_named_array *arrays, int count, const char *path,
              starling_error *error);

#endif
