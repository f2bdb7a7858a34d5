/* How the rows, or a sample of them, are cut into strips, chunks and bands. StarlingView defines
 * those. The cut depends on the data's shape alone, which is what fixes the order of summing. */
#ifndef STARLING_BACKEND_VIEW_H
#define STARLING_BACKEND_VIEW_H

#include "base/number.h"
#include "compile/source.h"

typedef struct Sample {
    int64_t rows; /* roughly; 0 for all of them */
    uint64_t seed;
} Sample;

/* The bands first to end - 1. */
typedef struct Bands {
    int first, end;
} Bands;

/* The view of `sample` among `rows` rows, for kernels with this tuning. */
StarlingView view_of(const Tuning *tuning, int64_t rows, Sample sample);

/* Room for a table by chunk: at least bands times band_chunks, both for `view`, which is of all
 * the rows, and for every sample of them. */
int view_most_places(const StarlingView *view);

/* The first chunk of a band. For the band after the last, it is the number of chunks. */
static inline int band_chunk(const StarlingView *view, int band)
{
    return (int)smaller((int64_t)band * view->band_chunks, view->chunks);
}

/* The first row of a chunk. For the chunk after the last, it is the number of rows. */
static inline int64_t chunk_row(const StarlingView *view, int64_t chunk)
{
    return smaller(chunk * view->chunk_strips * view->strip_rows, view->rows);
}

/* The first row of a band, in the same way. */
static inline int64_t band_row(const StarlingView *view, int band)
{
    return chunk_row(view, band_chunk(view, band));
}

/* The bands that have any of the chunks that a launch reads. */
static inline Bands launch_bands(const StarlingRowLaunch *launch)
{
    return (Bands){launch->first / launch->view.band_chunks,
                   (int)divide_up(launch->last, launch->view.band_chunks)};
}

#endif
