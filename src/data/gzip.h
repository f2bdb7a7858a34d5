/* Reading a gzip file from its start to its end, through zlib. */
#ifndef STARLING_DATA_GZIP_H
#define STARLING_DATA_GZIP_H

#include "data/input.h"

/* A file may inflate to GZIP_FREE_BYTES, or to GZIP_MOST_RATIO times its size if that is more. */
enum { GZIP_FREE_BYTES = 256 << 20, GZIP_MOST_RATIO = 200 };

typedef struct Gzip Gzip;

/* Starts to read `input`, which must outlive `*gzip`. Call gzip_close even after a failure. */
int gzip_open(const Input *input, Gzip **gzip, starling_error *error);

/* Inflates the next `length` bytes into `destination`, and sets `*filled` to their number. That is
 * less than `length` only at the end of the file, when every checksum has been tested. */
int gzip_read(Gzip *gzip, int64_t length, void *destination, int64_t *filled,
              starling_error *error);

/* The bytes of the file that have been inflated so far. */
int64_t gzip_consumed(const Gzip *gzip);

/* Frees `gzip`, which may be NULL. */
void gzip_close(Gzip *gzip);

#endif
