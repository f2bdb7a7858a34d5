/* A shard is the rows that one device works on. With replicas it is all of them. */
#ifndef STARLING_RUNTIME_DATA_SHARD_H
#define STARLING_RUNTIME_DATA_SHARD_H

#include "backend/view.h"

/* Some bands of a view. Their chunks before `held_end` stay on the device. The rest are streamed
 * from the host through two buffers, a slab of `slab_chunks` at a time. */
typedef struct Shard {
    StarlingView view;
    Bands bands;
    int held_end, slab_chunks;
    bool is_spread;     /* it is no replica: other devices may have the other bands */
    bool may_read_part; /* of a replica, while other devices read the other parts of theirs */
} Shard;

/* Rows first to held_end - 1 are on the device, and held_end to end - 1 are streamed. */
typedef struct ShardRows {
    int64_t first, held_end, end;
} ShardRows;

static inline ShardRows shard_rows(const Shard *shard)
{
    const StarlingView *view = &shard->view;
    return (ShardRows){band_row(view, shard->bands.first), chunk_row(view, shard->held_end),
                       band_row(view, shard->bands.end)};
}

/* Whether the device may read only some bands for a point, and so must hand their sums on. */
static inline bool shard_shares_rows(const Shard *shard)
{
    return shard->is_spread || shard->may_read_part;
}

/* Room for a table by band of the shard and by place within a band. */
static inline int64_t shard_chunk_places(const Shard *shard)
{
    return (int64_t)(shard->bands.end - shard->bands.first) * shard->view.band_chunks;
}

/* The shard that holds all of `view` on the device. */
static inline Shard shard_whole(StarlingView view)
{
    return (Shard){view, {0, view.bands}, .held_end = view.chunks};
}

/* Where row 0 of a column would be, on the device and among the streamed rows on the host. */
typedef struct Origin {
    char *device, *host;
} Origin;

/* GPU kernels copy aligned 16 bytes, so a run of rows needs room to spare at both ends. */
enum { ROW_PADDING = 16 };

/* The memory for `rows` rows of a column, with that room. */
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
