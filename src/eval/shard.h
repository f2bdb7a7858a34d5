/* The rows that one device works on, and where they are. */
#ifndef STARLING_EVAL_SHARD_H
#define STARLING_EVAL_SHARD_H

#include "base/number.h"
#include "kernels/common/launch.h"

#include <stdbool.h>

/* Bands first_band to end_band - 1 of a view. Their chunks before held_end are on the device. The
 * rest pass through two buffers of slab_chunks each. */
typedef struct Holding {
    StarlingView view;
    int first_band, end_band;
    int held_end, slab_chunks;
    bool is_spread;     /* other devices may have the other bands */
    bool may_read_part; /* of a whole replica, while other devices read the rest of theirs */
} Holding;

typedef struct Bands {
    int first, end;
} Bands;

static inline Bands holding_bands(const Holding *holding)
{
    return (Bands){holding->first_band, holding->end_band};
}

/* Where row 0 of a column would be, on the device and among the streamed rows on the host. */
typedef struct Origin {
    char *device, *host;
} Origin;

static inline int band_chunk(const StarlingView *view, int band)
{
    return (int)smaller((int64_t)band * view->band_chunks, view->chunks);
}

/* The bands that have any of the chunks first to last - 1. */
static inline Bands bands_of_chunks(const StarlingView *view, int first, int last)
{
    return (Bands){first / view->band_chunks, (int)divide_up(last, view->band_chunks)};
}

static inline int64_t chunk_row(const StarlingView *view, int64_t chunk)
{
    return smaller(chunk * view->chunk_strips * view->strip_rows, view->rows);
}

static inline int64_t holding_first_row(const Holding *holding)
{
    return chunk_row(&holding->view, band_chunk(&holding->view, holding->first_band));
}

static inline int64_t holding_held_end_row(const Holding *holding)
{
    return chunk_row(&holding->view, holding->held_end);
}

static inline int64_t holding_end_row(const Holding *holding)
{
    return chunk_row(&holding->view, band_chunk(&holding->view, holding->end_band));
}

static inline Holding holding_whole(StarlingView view)
{
    return (Holding){view, .end_band = view.bands, .held_end = view.chunks};
}

/* GPU kernels copy aligned 16 bytes, so a run of rows needs room to spare at both ends. */
enum { ROW_PADDING = 16 };

static inline int64_t padded_bytes(int64_t rows, int64_t row_bytes)
{
    return round_up(rows * row_bytes + 2 * ROW_PADDING, 64);
}

/* The origin that puts `first_row` at the start of `memory`, and keeps its alignment. */
static inline char *origin_in(char *memory, int64_t first_row, int64_t row_bytes)
{
    return memory - first_row * row_bytes / ROW_PADDING * ROW_PADDING;
}

#endif
