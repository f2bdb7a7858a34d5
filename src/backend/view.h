/* How the rows, or a subset of them, are cut into strips, chunks and bands. StarlingView defines
 * those. The cut depends on the data's shape alone, which is what fixes the order of summing. */
#ifndef STARLING_BACKEND_VIEW_H
#define STARLING_BACKEND_VIEW_H

#include "base/number.h"
#include "compile/source.h"

/* The bands first to end - 1. */
typedef struct Bands {
    int first, end;
} Bands;

enum { MOST_SUBSET_CHUNKS = 2048 };

/* The fewest rows in a subset's band. No strip is longer, whatever the kernels. */
static inline int least_subset_band(const Layout *layout)
{
    return layout->row_bytes > 1024 ? 256 : 512;
}

/* The view of `rows` rows, for kernels with this tuning. */
StarlingView view_of(const Tuning *tuning, int64_t rows);

/* The same for a subset, without its tables. `band_rows` is a power of two. */
StarlingView view_of_subset(const Tuning *tuning, int bands, int64_t band_rows);

/* Room for a table by band and by place within a band. */
static inline int view_places(const StarlingView *view)
{
    return view->bands * view->band_chunks;
}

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
