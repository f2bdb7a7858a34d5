/* The CPU kernels for costs with rows.
 *
 * A strip is copied once into a buffer that fits the first-level cache, and every particle reads
 * it there. Narrow rows are transposed on the way, so that the compiler can vectorise the user's
 * term across rows. Blocks of rows are padded to a fixed length, because vector and scalar maths
 * functions differ in the last bits and a loop with a tail would use both. */
#include "kernels/common/rows.h"

enum {
    STARLING_LANES = STARLING_STAGED ? 16 : 1,
    STARLING_BLOCKS = (STARLING_TILE_ROWS + STARLING_LANES - 1) / STARLING_LANES
};

typedef struct StarlingBlock {
#if STARLING_STAGED
#define STARLING_BLOCK_FIELD(index, type, field, extents)                                          \
    _Alignas(32) STARLING_PART(index) column##index[STARLING_PARTS(index)][STARLING_LANES];
    STARLING_COLUMNS(STARLING_BLOCK_FIELD)
#else
    Row row;
#endif
    _Alignas(32) real counts[STARLING_TOTAL_COUNT][STARLING_LANES]; /* 1 where a row counts */
} StarlingBlock;

STARLING_INLINE void starling_read_row(const StarlingRowLaunch *launch, long long index, Row *row)
{
#define STARLING_READ_FIELD(column, type, field, extents)                                          \
    __builtin_memcpy(&row->field, launch->columns[column] + index * sizeof row->field,             \
                     sizeof row->field);
    STARLING_COLUMNS(STARLING_READ_FIELD)
    (void)launch, (void)index, (void)row;
}

/* The row in one lane. The copy is unrolled, and then the compiler keeps none of it in memory. */
STARLING_INLINE const Row *starling_lane_row(const StarlingBlock *block, int lane, Row *row)
{
#if STARLING_STAGED
#define STARLING_GATHER_FIELD(index, type, field, extents)                                         \
    _Pragma("GCC unroll 256") for (int part = 0; part < STARLING_PARTS(index); part++)(            \
        (STARLING_PART(index) *)&row->field)[part] = block->column##index[part][lane];
    STARLING_COLUMNS(STARLING_GATHER_FIELD)
    (void)block, (void)lane;
    return row;
#else
    /* Keeps gcc from vectorising across wide rows, which gains nothing and takes it seconds. */
    __asm__ volatile("");
    (void)lane, (void)row;
    return &block->row;
#endif
}

#if STARLING_STAGED
#define STARLING_SPARE_ROW(name) Row name[1]
#else
#define STARLING_SPARE_ROW(name) Row *name = NULL
#endif

#if STARLING_STAGED
/* A function for each column, which transposes its part of a block's rows. It is not inlined,
 * or the compiler would compare every column's stores with every other's, in a time that grows
 * with the square of the columns. A column of scalars needs only a copy. */
#define STARLING_DEFINE_TRANSPOSE(index, type, field, extents)                                     \
    STARLING_OUTLINE void starling_transpose##index(                                               \
        STARLING_PART(index)(*restrict to)[STARLING_LANES],                                        \
        const STARLING_PART(index) *restrict from)                                                 \
    {                                                                                              \
        _Pragma("GCC unroll 1") for (int part = 0; part < STARLING_PARTS(index);                   \
                                     part++) for (int lane = 0; lane < STARLING_LANES; lane++)     \
            to[part][lane] = from[lane * STARLING_PARTS(index) + part];                            \
    }
STARLING_COLUMNS(STARLING_DEFINE_TRANSPOSE)

/* The same for the last `length` rows of a column, which have `parts` numbers of `bytes` each.
 * Lanes past the end repeat the last row, so that the user's term sees only real data. */
STARLING_OUTLINE void starling_transpose_last(void *to, const void *from, int length, int parts,
                                              int bytes)
{
#pragma GCC unroll 1
    for (int i = 0; i < parts * STARLING_LANES; i++) {
        const int part = i / STARLING_LANES, lane = min(i % STARLING_LANES, length - 1);
        const char *number = (const char *)from + (lane * parts + part) * bytes;
        if (bytes == 8)
            __builtin_memcpy((char *)to + i * bytes, number, 8);
        else if (bytes == 4)
            __builtin_memcpy((char *)to + i * bytes, number, 4);
        else
            __builtin_memcpy((char *)to + i * bytes, number, bytes);
    }
}
#endif

STARLING_INLINE void starling_fill_block(const StarlingRowLaunch *launch, long long start,
                                         int length, StarlingBlock *restrict block)
{
#if STARLING_STAGED
#define STARLING_SCATTER_FIELD(index, type, field, extents)                                        \
    {                                                                                              \
        const STARLING_PART(index) *from =                                                         \
            (const STARLING_PART(index) *)launch->columns[index] + start * STARLING_PARTS(index);  \
        if (length < STARLING_LANES)                                                               \
            starling_transpose_last(block->column##index, from, length, STARLING_PARTS(index),     \
                                    sizeof *from);                                                 \
        else if (STARLING_PARTS(index) == 1)                                                       \
            __builtin_memcpy(block->column##index, from, sizeof block->column##index);             \
        else                                                                                       \
            starling_transpose##index(block->column##index, from);                                 \
    }
    STARLING_COLUMNS(STARLING_SCATTER_FIELD)
    (void)launch, (void)start;
#else
    starling_read_row(launch, start, &block->row);
#endif
#pragma GCC unroll 1
    for (int lane = 0; lane < STARLING_LANES; lane++) {
        STARLING_SPARE_ROW(spare);
        const Row *row = starling_lane_row(block, lane, spare);
        for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
            block->counts[total][lane] = (real)((lane < length) & starling_where(total, row));
    }
}

/* The strips first to end - 1. */
typedef struct StarlingStripRange {
    long long first, end;
} StarlingStripRange;

/* Those that are both in `band` and in the launch's chunks. */
STARLING_INLINE StarlingStripRange starling_band_strips(const StarlingRowLaunch *launch, int band)
{
    const StarlingView *view = &launch->view;
    const long long first = max(launch->first, band * view->band_chunks);
    const long long end = min(launch->last, (band + 1) * view->band_chunks);
    return (StarlingStripRange){first * view->chunk_strips, end * view->chunk_strips};
}

/* Copies the rows of `strip` into `blocks`, and returns how many blocks they fill. */
__attribute__((flatten)) static int starling_fill(const StarlingRowLaunch *launch, long long strip,
                                                  StarlingBlock *blocks)
{
    int length = starling_strip_length(&launch->view, strip), count = 0;
    long long start = starling_strip_start(&launch->view, strip);
    for (; length >= STARLING_LANES; length -= STARLING_LANES, start += STARLING_LANES)
        starling_fill_block(launch, start, STARLING_LANES, blocks + count++);
    if (length)
        starling_fill_block(launch, start, length, blocks + count++);
    return count;
}

STARLING_INLINE void starling_tally_block(const StarlingTallies *tallies, int particle, int total,
                                          StarlingCounter *counter, real *buffered,
                                          const real *counts, const real *values)
{
    int any = !starling_is_ranked(total);
    for (int lane = 0; lane < STARLING_LANES; lane++)
        any |= (counts[lane] != 0) & starling_needs_tally(total, counter, values[lane]);
#pragma GCC unroll 1
    for (int lane = 0; any && lane < STARLING_LANES; lane++) {
        if (starling_is_ranked(total))
            starling_buffer_value(total, counter, buffered, values[lane], counts[lane] != 0);
        else if (counts[lane] != 0)
            starling_add_to_histogram(tallies, particle, total, counter, values[lane]);
    }
    if (starling_is_ranked(total) && counter->count > STARLING_BUFFERED - STARLING_LANES)
        starling_flush_counter(tallies, particle, total, counter, buffered);
}

/* With `?:` gcc would move the term into a branch, where it cannot vectorise sin or cos. */
STARLING_INLINE real starling_select(int holds, real chosen, real otherwise)
{
    union {
        real value;
        __typeof__(__builtin_choose_expr(STARLING_SINGLE, 0, 0LL)) bits;
    } a = {chosen}, b = {otherwise};
    a.bits = b.bits ^ ((a.bits ^ b.bits) & -(__typeof__(a.bits))holds);
    return a.value;
}

#if STARLING_HAS_PRODUCTS
#include "kernels/cpu/products.c"
#else
/* The particles that are worked on together, and what they need for that. */
enum { STARLING_TOGETHER = 1 };
typedef struct StarlingScanScratch {
    StarlingBlock blocks[STARLING_BLOCKS];
} StarlingScanScratch;
#define starling_transpose_factors(launch, strip, work)
#define starling_multiply(launch, slot, last, rows, work)
#define starling_scanned_values(launch, slot, own, work, index, input, row, values)                \
    starling_row_values(input, row, values)
#endif

const long long starling_scratch_bytes = sizeof(StarlingScanScratch);

/* The sums over a strip of the particle at `slot`, which is number `own` of those that are worked
 * on together. Returns whether a term was negative that must not be. */
__attribute__((flatten, noinline)) static int
starling_sum_strip(const StarlingRowLaunch *launch, int chunk, int slot, int own,
                   const real *restrict input, const StarlingScanScratch *restrict work, int count,
                   real *restrict strip_sums)
{
    const int particle = starling_particle(launch, slot);
    const StarlingBlock *blocks = work->blocks;
    StarlingCounter counters[STARLING_TOTAL_COUNT];
    real tallied[STARLING_TOTAL_COUNT][STARLING_LANES],
        buffered[STARLING_TOTAL_COUNT][STARLING_BUFFERED];
#pragma GCC unroll 64
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        if (starling_is_tallied(total))
            counters[total] = starling_chunk_counter(launch, chunk, particle, total);
    real sums[STARLING_TOTAL_COUNT][STARLING_LANES], lowest[STARLING_LANES] = {0};
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        for (int lane = 0; lane < STARLING_LANES; lane++)
            sums[total][lane] = starling_identity(total);

    for (const StarlingBlock *block = blocks; block < blocks + count; block++) {
#pragma GCC ivdep
#pragma GCC unroll 1
        for (int lane = 0; lane < STARLING_LANES; lane++) {
            STARLING_SPARE_ROW(spare);
            real values[STARLING_TOTAL_COUNT];
            starling_scanned_values(launch, slot, own, work,
                                    (block - blocks) * STARLING_LANES + lane, input,
                                    starling_lane_row(block, lane, spare), values);
            if (STARLING_NONNEGATIVE)
                lowest[lane] = values[0] < lowest[lane] ? values[0] : lowest[lane];
#pragma GCC unroll 64
            for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
                if (starling_is_tallied(total))
                    tallied[total][lane] = values[total];
                real value = starling_summand(total, counters + total, values[total]);
                value = starling_select(block->counts[total][lane] != 0, value,
                                        starling_identity(total));
                sums[total][lane] = starling_combine(total, sums[total][lane], value);
            }
        }
#pragma GCC unroll 64
        for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
            if (starling_is_tallied(total))
                starling_tally_block(&launch->tallies, particle, total, counters + total,
                                     buffered[total], block->counts[total], tallied[total]);
    }

    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        for (int half = STARLING_LANES / 2; half; half /= 2)
            for (int lane = 0; lane < half; lane++)
                sums[total][lane] =
                    starling_combine(total, sums[total][lane], sums[total][lane + half]);
        strip_sums[total] = sums[total][0];
        if (starling_is_tallied(total))
            starling_close_counter(&launch->tallies, particle, total, counters + total,
                                   buffered[total], (long long)sums[total][0]);
    }
    int negative = 0;
    for (int lane = 0; STARLING_NONNEGATIVE && lane < STARLING_LANES; lane++)
        negative |= lowest[lane] < 0;
    return negative;
}

/* Each kernel below works on the chunk at `place` in the order of reading, and on the active
 * particles first to last - 1. Some have no use for one or the other. */
void starling_scan(const StarlingRowLaunch *launch, int place, int first, int last, void *scratch)
{
    const int chunk = starling_chunk(launch, place);
    StarlingScanScratch *work = scratch;
    for (int i = 0; i < launch->view.chunk_strips; i++) {
        const long long strip = (long long)chunk * launch->view.chunk_strips + i;
        int count = starling_fill(launch, strip, work->blocks);
        if (!count && i)
            break;
        starling_transpose_factors(launch, strip, work);
        for (int slot = first; slot < last; slot++) {
            const int own = (slot - first) % STARLING_TOGETHER;
            if (!own) {
                starling_multiply(launch, slot, last, count * STARLING_LANES, work);
            }
            int particle = starling_particle(launch, slot);
            const real *input =
                (const real *)launch->inputs + (long long)particle * STARLING_INPUT_PITCH;
            real sums[STARLING_TOTAL_COUNT];
            if (starling_sum_strip(launch, chunk, slot, own, input, work, count, sums))
                __atomic_store_n(launch->negative_seen, 1, __ATOMIC_RELAXED);
            for (int total = 0; starling_wants_sums(launch) && total < STARLING_TOTAL_COUNT;
                 total++) {
                double *partial = starling_chunk_partial(launch, particle, total, chunk);
                *partial = i ? starling_combine_wide(total, *partial, sums[total]) : sums[total];
            }
        }
    }
}

void starling_merge(const StarlingRowLaunch *launch, int place, int first, int last, void *scratch)
{
    (void)place, (void)scratch;
    for (int slot = first; slot < last; slot++) {
        double merged[STARLING_TOTAL_COUNT];
        for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
            double sums[STARLING_MOST_BANDS];
            for (int band = 0; band < launch->lanes; band++)
                sums[band] = starling_band_sum(launch, slot, total, band);
            for (int half = launch->lanes / 2; half; half /= 2)
                for (int band = 0; band < half; band++)
                    sums[band] = starling_combine_wide(total, sums[band], sums[band + half]);
            merged[total] = sums[0];
        }
        if (launch->merge != STARLING_MERGE_TO_BANDS)
            starling_finish_cost(launch, slot, merged);
    }
}

void starling_prepare(const StarlingRowLaunch *launch, int place, int first, int last,
                      void *scratch)
{
    (void)place, (void)scratch;
    for (int particle = first; particle < last; particle++)
        starling_prepare_one(launch, particle);
}

/* Counts the rows of a chunk that each total selects. */
void starling_count_selected(const StarlingRowLaunch *launch, int place, int first, int last,
                             void *scratch)
{
    (void)first, (void)last;
    double counts[STARLING_TOTAL_COUNT] = {0};
    const StarlingBlock *blocks = scratch;
    for (int i = 0; i < launch->view.chunk_strips; i++) {
        int count =
            starling_fill(launch, (long long)place * launch->view.chunk_strips + i, scratch);
        for (int row = 0; row < count * STARLING_LANES; row++)
            for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
                counts[total] += blocks[row / STARLING_LANES].counts[total][row % STARLING_LANES];
    }
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        launch->selected[total * launch->view.chunks + place] = counts[total];
}

void starling_recount(const StarlingRowLaunch *launch, int place, int first, int last,
                      void *scratch)
{
    (void)place, (void)scratch;
    for (int slot = first; slot < last; slot++)
        starling_recount_kept(&launch->tallies, starling_particle(launch, slot), 0, 1);
}

#if STARLING_SQUARED || STARLING_ADDS_LOSSES
/* For the report: a residual of each of the first `count` rows, at the first input. `places` says
 * which of the row's, or is NULL for the first. `row` is scratch memory for one row. */
__attribute__((cold)) void starling_list_residuals(const StarlingRowLaunch *launch,
                                                   const int *places, Row *row)
{
    for (int i = 0; i < launch->count; i++) {
        real out[STARLING_RESIDUALS];
        starling_read_row(launch, i, row);
        starling_row_residuals((const real *)launch->inputs, row, out);
        launch->results[i] = out[places ? places[i] : 0];
    }
}
#endif
