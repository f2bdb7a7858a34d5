/* An open data file, and its format as its first bytes show it. */
#ifndef STARLING_DATA_INPUT_H
#define STARLING_DATA_INPUT_H

#include "base/unicode.h"

#include <stdatomic.h>
#include <time.h>

typedef enum Format {
    FORMAT_NPY,
    FORMAT_ZIP,
    FORMAT_HDF5,
    FORMAT_MAT5, /* also v6 and v7 */
    FORMAT_MAT73,
    FORMAT_RAW,
    FORMAT_TEXT /* a table. The formats before this one hold arrays */
} Format;

typedef struct Input {
    char *path; /* NULL while closed */
    int descriptor;
    int64_t size;
    struct timespec written; /* as it was on opening */
    Format format;
    Encoding encoding; /* of FORMAT_TEXT */
    bool is_gzipped;   /* only FORMAT_TEXT can be. `size` and input_read are of the packed bytes */
    const atomic_bool *stop; /* or NULL */
} Input;

/* Opens `path` and recognises its format, unless the job says that it is `raw`. It refuses all but
 * regular files in a known format. Call input_close even after a failure. */
int input_open(const char *path, bool raw, Input *input, starling_error *error);

/* Closes `input`, which may be all zeros. */
void input_close(Input *input);

/* Fails if the file has been written since it was opened. */
int input_check_unchanged(const Input *input, starling_error *error);

/* Fails once `stop` is set. Long passes call it between their steps. */
int input_check_stop(const Input *input, starling_error *error);

/* Reads exactly `length` bytes from `offset` into `destination`. Thread safe. */
int input_read(const Input *input, int64_t offset, int64_t length, void *destination,
               starling_error *error);

#endif
