/* How the rows, or a sample of them, are cut into strips and chunks. */
#ifndef STARLING_EVAL_VIEW_H
#define STARLING_EVAL_VIEW_H

#include "compile/source.h"

enum { MOST_CHUNKS = 16384 };

typedef struct Sample {
    int64_t rows; /* roughly; 0 for all of them */
    uint64_t seed;
} Sample;

StarlingView view_of(const Tuning *tuning, int64_t rows, Sample sample);

/* At least bands times band_chunks, for a view of all the rows and for every sample of them. */
int view_most_places(const StarlingView *view);

#endif
