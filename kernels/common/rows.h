/* The parts of a cost with rows that CPUs and GPUs share: the structs made from the job, the
 * user's functions, and the arithmetic of totals.
 *
 * The job supplies
 *   STARLING_TOTALS(X)   X(index, field, reduction, type in Totals) */
#include "kernels/common/columns.h"
#include "kernels/common/random.h"

#define STARLING_TERM_FIELD(index, field, ...) real field;
typedef struct Terms {
    STARLING_TOTALS(STARLING_TERM_FIELD)
} Terms;

typedef const double *StarlingBins;
#define STARLING_TOTAL_FIELD(index, field, reduction, type) type field;
typedef struct Totals {
    STARLING_TOTALS(STARLING_TOTAL_FIELD)
} Totals;

#ifdef STARLING_GPU
namespace user
{
#endif

#if STARLING_PREPARED
static void prepare(const real *x, real *p);
#endif
#if STARLING_HAS_TOTALS
STARLING_USER_INLINE void terms(const real *x, const Row *row, Terms *out);
static double finish(const real *x, const Totals *total);
#elif defined(STARLING_LISTED_RESIDUALS)
STARLING_USER_INLINE void residuals(const real *x, const Row *row, real *out);
#else
STARLING_USER_INLINE real term(const real *x, const Row *row);
#endif
STARLING_USER_INLINE int starling_where(int total, const Row *row);

#ifdef STARLING_GPU
}
#endif

#include "kernels/common/residuals.h"

STARLING_INLINE int starling_reduction(int total)
{
#define STARLING_REDUCTION_IF(index, field, reduction, type) total == (index) ? (reduction):
    return STARLING_TOTALS(STARLING_REDUCTION_IF) - 1;
}

#include "kernels/common/tally_count.h"

/* The sum of no rows, for `total`'s reduction. */
STARLING_INLINE real starling_identity(int total)
{
    int reduction = starling_reduction(total);
    return reduction == STARLING_MIN ? INFINITY : reduction == STARLING_MAX ? -INFINITY : 0;
}

/* A NaN on either side is kept. */
#define STARLING_COMBINE(total, a, b)                                                              \
    (starling_reduction(total) == STARLING_MIN   ? (((b) < (a)) | ((b) != (b)) ? (b) : (a))        \
     : starling_reduction(total) == STARLING_MAX ? (((b) > (a)) | ((b) != (b)) ? (b) : (a))        \
                                                 : (a) + (b))

STARLING_INLINE real starling_combine(int total, real a, real b)
{
#if STARLING_SINGLE && defined(STARLING_HAS_NAN_KEEPING_ORDER)
    if (starling_reduction(total) == STARLING_MIN)
        return smaller_or_nan(a, b);
    if (starling_reduction(total) == STARLING_MAX)
        return larger_or_nan(a, b);
#endif
    return STARLING_COMBINE(total, a, b);
}

STARLING_INLINE double starling_combine_wide(int total, double a, double b)
{
    return STARLING_COMBINE(total, a, b);
}

/* One row's value for each total. */
STARLING_INLINE void starling_row_values(const real *input, const Row *row, real *values)
{
#if STARLING_HAS_TOTALS
    Terms out = {0};
    STARLING_USER(terms)(input, row, &out);
#define STARLING_TAKE_TERM(index, field, ...) values[index] = starling_oriented(index, out.field);
    STARLING_TOTALS(STARLING_TAKE_TERM)
#else
    real value = starling_row_term(input, row);
    values[0] = STARLING_SQUARED ? value * value : value;
#endif
}

/* The end of the rows in a band. */
STARLING_INLINE long long starling_band_end(const StarlingView *view, int band)
{
    return view->band_ends ? view->band_ends[band] : view->rows;
}

STARLING_INLINE double starling_band_weight(const StarlingView *view, int band, int total)
{
    return view->band_weights ? view->band_weights[band * STARLING_TOTAL_COUNT + total] : 1;
}

STARLING_INLINE long long starling_strip_start(const StarlingView *view, long long strip)
{
    return strip * view->strip_rows;
}

STARLING_INLINE long long starling_chunk_start(const StarlingView *view, int chunk)
{
    return starling_strip_start(view, (long long)chunk * view->chunk_strips);
}

/* An empty chunk ends before it starts. */
STARLING_INLINE long long starling_chunk_end(const StarlingView *view, int chunk)
{
    const long long end = starling_band_end(view, chunk / view->band_chunks);
    const long long next = starling_chunk_start(view, chunk + 1);
    return next < end ? next : end;
}

/* The rows of a strip; none for a strip past the end. */
STARLING_INLINE int starling_strip_length(const StarlingView *view, long long strip)
{
    const long long end =
        view->band_ends ? view->band_ends[(int)strip / (view->chunk_strips * view->band_chunks)]
                        : view->rows;
    const long long left = end - starling_strip_start(view, strip);
    return left >= view->strip_rows ? view->strip_rows : left > 0 ? (int)left : 0;
}

/* The counter of a tallied total for the rows of `chunk`. Its window has no width if they do not
 * count, or if the chunk is -1. */
STARLING_INLINE StarlingCounter starling_chunk_counter(const StarlingRowLaunch *launch, int chunk,
                                                       int particle, int total)
{
    StarlingCounter counter = starling_counter(&launch->tallies, particle, total);
    if (chunk < 0 ||
        starling_band_weight(&launch->view, chunk / launch->view.band_chunks, total) == 0)
        counter.low = counter.high = INFINITY;
    return counter;
}

/* The particle at `slot` among the active ones. */
STARLING_INLINE int starling_particle(const StarlingRowLaunch *launch, int slot)
{
    return launch->active ? launch->active[slot] : slot;
}

/* The chunk at `place` in the order of reading. */
STARLING_INLINE int starling_chunk(const StarlingRowLaunch *launch, int place)
{
    return launch->order ? launch->order[place] : place;
}

/* The sum of a chunk: that at `place` within the device's band number `band`. Neighbouring threads
 * merge neighbouring bands, so those are neighbours in memory. */
STARLING_INLINE double *starling_partial(const StarlingRowLaunch *launch, int particle, int total,
                                         int band, int place)
{
    long long table = (long long)particle * STARLING_TOTAL_COUNT + total;
    return launch->partials + (table * launch->view.band_chunks + place) * launch->band_count +
           band;
}

STARLING_INLINE double *starling_chunk_partial(const StarlingRowLaunch *launch, int particle,
                                               int total, int chunk)
{
    return starling_partial(launch, particle, total,
                            chunk / launch->view.band_chunks - launch->first_band,
                            chunk % launch->view.band_chunks);
}

/* The sum of a band's chunks, which is a leaf of the tree that merges bands. A chunk that has not
 * been read counts as empty, so a partial result is a true bound on the whole, rounding
 * included. */
STARLING_INLINE double starling_band_sum(const StarlingRowLaunch *launch, int slot, int total,
                                         int band)
{
    const StarlingView *view = &launch->view;
    const long long at = ((long long)band * launch->count + slot) * STARLING_TOTAL_COUNT + total;
    double merged = starling_identity(total);
    if (launch->merge == STARLING_MERGE_FROM_BANDS)
        return band < view->bands ? launch->band_sums[at] : merged;
    if (band >= launch->band_count)
        return merged;
    const int particle = starling_particle(launch, slot);
    const int first = (launch->first_band + band) * view->band_chunks;
    const int count =
        view->chunks - first < view->band_chunks ? view->chunks - first : view->band_chunks;
    /* Without a test before them, the reads overlap. */
#pragma unroll 16
    for (int place = 0; place < (launch->rank ? 0 : count); place++)
        merged = starling_combine_wide(total, merged,
                                       *starling_partial(launch, particle, total, band, place));
    for (int place = 0; launch->rank && place < count; place++) {
        int is_read = launch->rank[place * view->bands + launch->first_band + band] < launch->last;
        double partial = is_read ? *starling_partial(launch, particle, total, band, place)
                                 : (double)starling_identity(total);
        merged = starling_combine_wide(total, merged, partial);
    }
    if (launch->merge == STARLING_MERGE_TO_BANDS)
        launch->band_sums[at] = merged;
    if (!view->band_weights || starling_reduction(total) > STARLING_MEAN)
        return merged;
    const double weight = starling_band_weight(view, band, total);
    return weight == 0 ? 0 : weight * merged;
}

STARLING_INLINE void starling_prepare_one(const StarlingRowLaunch *launch, long long particle)
{
#if STARLING_PREPARED
    real *input = (real *)launch->inputs + particle * STARLING_INPUT_PITCH;
    for (int i = 0; i < STARLING_INPUT_PITCH; i++)
        input[i] = 0;
    STARLING_USER(prepare)((const real *)launch->points + particle * STARLING_PITCH, input);
#else
    (void)launch, (void)particle;
#endif
}

/* The user's Totals, from a number for each total in `values` and the histograms' bins in
 * `given`. */
STARLING_INLINE Totals starling_name_totals(const double *values, const double *given)
{
    Totals totals;
#define STARLING_GIVE_double(index) values[index]
#define STARLING_GIVE_StarlingBins(index) (given + starling_tally(index).given)
#define STARLING_GIVE_TOTAL(index, field, reduction, type)                                         \
    totals.field = STARLING_GIVE_##type(index);
    STARLING_TOTALS(STARLING_GIVE_TOTAL)
    (void)values, (void)given;
    return totals;
}

/* Turns a particle's merged chunks into its totals and its cost. */
STARLING_INLINE void starling_finish_cost(const StarlingRowLaunch *launch, int slot,
                                          const double *merged)
{
    double *result =
        launch->results + (long long)slot * (1 + STARLING_HAS_TOTALS * STARLING_TOTAL_COUNT);
    const long long particle = starling_particle(launch, slot);
    const double *given = launch->tallies.given + particle * STARLING_GIVEN_COUNT;
    double values[STARLING_TOTAL_COUNT];
    int has_nan = 0;
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        values[total] = starling_is_tallied(total) ? given[total] : merged[total];
        if (starling_reduction(total) == STARLING_MEAN)
            values[total] /= launch->sizes[total];
        has_nan |= values[total] != values[total];
        if (STARLING_HAS_TOTALS)
            result[1 + total] = values[total];
    }
#if STARLING_HAS_TOTALS
    const Totals totals = starling_name_totals(values, given);
    const real *x = (const real *)launch->points + particle * STARLING_PITCH;
    result[0] = has_nan ? (double)NAN : STARLING_USER(finish)(x, &totals);
#else
    result[0] = has_nan ? (double)NAN : values[0];
#endif
}

#if STARLING_HAS_PRODUCTS
#include "kernels/common/products.h"
#endif
