/* How the rows, or a sample of them, are cut into strands and chunks. */
#ifndef STARLING_DEVICE_VIEW_H
#define STARLING_DEVICE_VIEW_H

#include "jit/recipe.h"

enum { MOST_CHUNKS = 16384 };

typedef struct Sample {
    int64_t rows; /* roughly; 0 for all of them */
    uint64_t seed;
} Sample;

/* No sample has more chunks than view_most_chunks. */
StarlingView view_of(const Tuning *tuning, int64_t rows, Sample sample);
int view_most_chunks(const Tuning *tuning, int64_t rows);

#endif
