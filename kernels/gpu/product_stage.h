/* How the rows pass through shared memory in the scans of products. A stage has STAGE_ROWS rows of
 * a row lane. Narrow rows are there whole, column after column. Of wide ones it has one slice of
 * each row vector, and with the last slice any narrow columns; the rest reads the others where they
 * are. */

enum {
    STAGE_ROWS = STARLING_STAGE_ROWS,
    ROW_VECTORS = STARLING_ROW_VECTOR_COUNT,
    SLICE = STARLING_SLICE_BYTES / sizeof(real),
    VECTOR_SLICES = (STARLING_VECTOR_LENGTH + SLICE - 1) / SLICE,
    STAGES = STARLING_STAGES,
    STEPS = STARLING_SLICED ? VECTOR_SLICES : 1, /* the stages that the same rows take */
    WEIGHT_VECTORS = STARLING_WEIGHT_VECTOR_COUNT,
    PIECE = 16 / sizeof(real) /* what is copied or loaded at once */
};

/* Where a vector's last run has room, the tensor cores add the intercepts, as the weights of a
 * factor that is 1. */
constexpr bool MULTIPLIES_INTERCEPTS =
    STARLING_WARPGROUPS && STARLING_INTERCEPTS && STARLING_VECTOR_LENGTH % 16;

typedef Aligned<real, PIECE> Piece;

constexpr bool is_staged(int bytes)
{
    return !STARLING_SLICED || starling_is_beside_slices(bytes, COLUMNS, STAGE_ROWS);
}

/* Where each column starts in a stage, and then where the last one ends. */
struct StageOffsets {
    int of[COLUMNS + 1];

    constexpr StageOffsets() : of{STARLING_SLICED * ROW_VECTORS * STAGE_ROWS * STARLING_SLICE_PITCH}
    {
        for (int i = 0; i < COLUMNS; i++)
            of[i + 1] = of[i] + (is_staged(column_bytes(i)) ? STAGE_ROWS * column_bytes(i) : 0);
    }
};
constexpr StageOffsets STAGE_OFFSETS;
template <int COLUMN> constexpr int STAGE_OFFSET = STAGE_OFFSETS.of[COLUMN];

/* A factor past the end of a vector is loaded, though it is not used. */
static_assert(STAGE_OFFSET<COLUMNS> + !STARLING_SLICED * STARLING_SLICE_BYTES ==
                  STARLING_STAGE_ROW_BYTES,
              "src/compile/product_tuning.c has another size of a stage");

/* Whether the vector's pieces start on 16 bytes in every row. */
constexpr bool is_aligned(int vector)
{
    const StarlingRowVector own = starling_row_vector(vector);
#define IS_REAL_IF(index, ...) own.column == (index) ? (STARLING_PART(index))0.5 != 0:
    return !STARLING_IS_GATHERED && (STARLING_COLUMNS(IS_REAL_IF) false) &&
           column_bytes(own.column) % 16 == 0 && own.element % PIECE == 0;
}

/* Calls `act` with each staged column's offset, its row at `start`, and the bytes of a row. Many
 * columns share a loop, which compiles sooner. */
template <class Act>
__forceinline__ void each_staged_column(const StarlingRowLaunch &launch, long long start, Act act)
{
    if constexpr (COLUMNS > STARLING_FEW_COLUMNS) {
#pragma unroll 1
        for (int i = 0, offset = 0; !STARLING_SLICED && i < COLUMNS; i++) {
            const int bytes = STARLING_ROW_BYTES[i];
            act(offset, launch.columns[i] + start * bytes, bytes);
            offset += STAGE_ROWS * bytes;
        }
    } else {
#define ACT_IF_STAGED(column, ...)                                                                 \
    if constexpr (constexpr int BYTES = sizeof(StarlingColumn##column); is_staged(BYTES))          \
        act(STAGE_OFFSET<column>, launch.columns[column] + start * BYTES, BYTES);
        STARLING_COLUMNS(ACT_IF_STAGED)
    }
}

/* One of `count` threads that share a copy. That is COUNT too, unless COUNT is 0. */
template <int COUNT> struct Copier {
    int number, count = COUNT;

    __forceinline__ void copy(unsigned char *to, const unsigned char *from, int bytes) const
    {
        from += 16 * number;
#pragma unroll 1
        for (int byte = 16 * number; byte < bytes; byte += 16 * count, from += 16 * count)
            start_copy(to + byte, from);
    }

    /* Eight threads take each row. A slice that starts anywhere can have a ninth piece. */
    template <int VECTOR>
    __forceinline__ void copy_slice(const StarlingRowLaunch &launch, unsigned char *stage,
                                    long long start, int rows, int slice) const
    {
        constexpr StarlingRowVector OWN = starling_row_vector(VECTOR);
        constexpr int BYTES = column_bytes(OWN.column);
        constexpr bool ALIGNED = is_aligned(VECTOR);
        const int left = min(OWN.length - slice * SLICE, (int)SLICE) * (int)sizeof(real);
        const int first = number / 8, step = count / 8, byte = number % 8 * 16;
        const unsigned char *from = launch.columns[OWN.column] + (start + first) * BYTES +
                                    (OWN.element + slice * SLICE) * (int)sizeof(real) + byte;
        unsigned char *to = stage + (VECTOR * STAGE_ROWS + first) * STARLING_SLICE_PITCH + byte;
        from = computed_once(from);
        constexpr int UNROLLED = COUNT ? STAGE_ROWS : 1;
#pragma unroll UNROLLED
        for (int row = 0; row < STAGE_ROWS;
             row += step, from += (long long)step * BYTES, to += step * STARLING_SLICE_PITCH) {
            if (first + row >= rows || left <= 0)
                continue;
            const int skew = ALIGNED ? 0 : (int)(unsigned long long)from & 15;
            if (byte < skew + left)
                start_copy(to, from - skew);
            if (!ALIGNED && byte + STARLING_SLICE_BYTES < skew + left)
                start_copy(to + STARLING_SLICE_BYTES, from - skew + STARLING_SLICE_BYTES);
        }
    }

    /* `start` is a multiple of STAGE_ROWS, so each staged column's first row is aligned. */
    __forceinline__ void copy_rows(const StarlingRowLaunch &launch, unsigned char *stage,
                                   long long start, int rows, int slice) const
    {
#define COPY_SLICE(vector, ...) copy_slice<vector>(launch, stage, start, rows, slice);
        if constexpr (STARLING_SLICED) {
            STARLING_ROW_VECTORS(COPY_SLICE)
            if (slice < VECTOR_SLICES - 1)
                return;
        }
        each_staged_column(launch, start, [&](int offset, const unsigned char *from, int bytes) {
            copy(stage + offset, from, rows * bytes);
        });
    }
};

#if STARLING_IS_GATHERED
/* For each gathered factor, its place in a stage's first row and the bytes to the next row. */
struct GatheredPlaces {
    struct {
        int offset, pitch;
    } of[ROW_VECTORS * STARLING_VECTOR_PITCH];

    constexpr GatheredPlaces() : of{}
    {
        constexpr StarlingFactorPlace PLACES[] = {STARLING_FACTOR_PLACES};
        constexpr int BYTES[] = {STARLING_COLUMNS(STARLING_COLUMN_BYTES)};
        for (int i = 0; i < ROW_VECTORS * STARLING_VECTOR_PITCH; i++)
            of[i] = {STAGE_OFFSETS.of[PLACES[i].column] + PLACES[i].element * (int)sizeof(real),
                     BYTES[PLACES[i].column]};
    }
};
__constant__ GatheredPlaces gathered_places;
#endif

/* A stage whose copies have arrived. `start` is its first row. */
struct Stage {
    const unsigned char *at;
    long long start;

    /* Where the factor `k` of a row is. In a stage of slices, `k` must be in its slice. */
    template <int VECTOR, class Part> __forceinline__ const Part *find(int row, int k) const
    {
        constexpr StarlingRowVector OWN = starling_row_vector(VECTOR);
        constexpr int BYTES = column_bytes(OWN.column);
#if STARLING_IS_GATHERED
        const auto place = gathered_places.of[VECTOR * STARLING_VECTOR_PITCH + k];
        return (const Part *)(at + place.offset + row * place.pitch);
#endif
        if (!STARLING_SLICED)
            return (const Part *)(at + STAGE_OFFSET<OWN.column> + row * BYTES) + OWN.element + k;
        const int skew = (row % 4 * (BYTES % 16) + OWN.element * (int)sizeof(real)) & 15;
        return (const Part *)(at + (VECTOR * STAGE_ROWS + row) * STARLING_SLICE_PITCH + skew) +
               (unsigned)k % SLICE;
    }

    /* The factors from `first` + `k` on, padded past the vector's end. Both are multiples of
     * PIECE, and `first` + `k` + PIECE is at most `end`. */
    template <int VECTOR, class Part>
    __forceinline__ Piece piece_of(int row, int first, int k, int end) const
    {
        constexpr int LENGTH = starling_row_vector(VECTOR).length;
        constexpr bool ALIGNED = is_aligned(VECTOR);
        Piece piece = {};
        if (LENGTH + (end - first) <= VECTOR_SLICES * SLICE && first >= LENGTH)
            return piece;
        if (ALIGNED)
            piece = *(const Piece *)find<VECTOR, Part>(row, first + k);
#pragma unroll
        for (int i = 0; i < PIECE; i++) {
            if (!ALIGNED)
                piece.at[i] = (real)*find<VECTOR, Part>(row, first + k + i);
            if (LENGTH % (end - first) && first + k + i >= LENGTH && end - PIECE + i >= LENGTH)
                piece.at[i] = MULTIPLIES_INTERCEPTS && first + k + i == LENGTH;
        }
        return piece;
    }

    __forceinline__ Piece piece(int vector, int row, int first, int k, int end) const
    {
#define PIECE_IF(index, column, ...)                                                               \
    if (vector == (index))                                                                         \
        return piece_of<index, STARLING_PART(column)>(row, first, k, end);
        STARLING_ROW_VECTORS(PIECE_IF)
        return {};
    }

    __forceinline__ Row row(const StarlingRowLaunch &launch, int index) const
    {
        Cursor cursor = global_cursor(launch, start);
#define POINT_AT_STAGE(column, ...)                                                                \
    if constexpr (is_staged(sizeof(StarlingColumn##column)))                                       \
        cursor.at[column] = at + STAGE_OFFSET<column>;
        STARLING_COLUMNS(POINT_AT_STAGE)
        return cursor.row(index);
    }
};

__noinline__ Strip strip_by_call(const StarlingView &view, int chunk, int place)
{
    return strip_of(view, chunk, place);
}

/* All of a warp's threads call this. The compiler then knows that they have one strip. */
__forceinline__ Strip find_strip(const StarlingView &view, int chunk, int place)
{
    const Strip own = strip_by_call(view, chunk, place);
    return {from_lane(own.start, 0), from_lane(own.length, 0)};
}

/* Which rows and slice a stage has. All of a block's row lanes go through as many stages. */
struct Position {
    Strip strip;
    int place, row, slice, stage;
    int is_odd; /* how often the stages have gone round */

    __forceinline__ Position(const StarlingView &view, int chunk)
        : strip(find_strip(view, chunk, 0)), place(0), row(0), slice(0), stage(0), is_odd(0)
    {
    }

    __forceinline__ int rows() const
    {
        return max(min(strip.length - row, (int)STAGE_ROWS), 0);
    }

    /* Returns whether that ended a strip. */
    __forceinline__ bool advance(const StarlingView &view, int chunk)
    {
        stage = stage + 1 < STAGES ? stage + 1 : 0;
        is_odd ^= !stage;
        if (STEPS > 1 && ++slice < STEPS)
            return false;
        slice = 0;
        if ((row += STAGE_ROWS) < view.strip_rows)
            return false;
        row = 0;
        strip = ++place < view.chunk_strips ? find_strip(view, chunk, place) : Strip{0, 0};
        return true;
    }
};
