/* The kernels' side of tally.h, for CPUs and GPUs: it adds each row's value to the tallies of
 * histograms and ranked totals. The job supplies
 *   STARLING_TALLIES(X)  X(index, the fields of StarlingTally) */
#include "kernels/common/tally.h"

/* Where a total's numbers are among those of a particle. */
typedef struct StarlingTally {
    int word, kept, given;
    int bins; /* the rest is a histogram's */
    double lowest, highest;
} StarlingTally;

STARLING_INLINE StarlingTally starling_tally(int total)
{
#define STARLING_TALLY_IF(index, ...)                                                              \
    if (total == (index)) {                                                                        \
        const StarlingTally found = {__VA_ARGS__};                                                 \
        return found;                                                                              \
    }
    STARLING_TALLIES(STARLING_TALLY_IF)
    const StarlingTally none = {0, 0, 0, 0, 0, 0};
    (void)total;
    return none;
}

STARLING_INLINE int starling_is_tallied(int total)
{
    return STARLING_TALLY_WORDS && starling_reduction(total) >= STARLING_TOP_MEAN;
}

STARLING_INLINE int starling_is_ranked(int total)
{
    return starling_is_tallied(total) && starling_reduction(total) != STARLING_HISTOGRAM;
}

/* Adds `amount` to `word` atomically, and returns what it held. */
STARLING_INLINE unsigned long long starling_count(unsigned long long *word, long long amount)
{
#ifdef STARLING_GPU
    return atomicAdd((unsigned long long *)in_global_memory(word), (unsigned long long)amount);
#else
    return __atomic_fetch_add(word, (unsigned long long)amount, __ATOMIC_RELAXED);
#endif
}

typedef union StarlingRealBits {
    real value;
#if STARLING_SINGLE
    int bits;
#else
    long long bits;
#endif
} StarlingRealBits;

STARLING_INLINE long long starling_key(real value)
{
    StarlingRealBits size;
    size.value = fabs(value);
    return value < 0 ? -size.bits : size.bits;
}

STARLING_INLINE real starling_key_value(long long key)
{
    StarlingRealBits size;
    size.bits = key < 0 ? -key : key;
    return key < 0 ? -size.value : size.value;
}

STARLING_INLINE long long starling_total_place(int particle, int total)
{
    return (long long)particle * STARLING_TOTAL_COUNT + total;
}

STARLING_INLINE unsigned long long *starling_words(const StarlingTallies *tallies, int particle,
                                                   int total)
{
    return tallies->words + (long long)particle * STARLING_TALLY_WORDS + starling_tally(total).word;
}

STARLING_INLINE real *starling_kept(const StarlingTallies *tallies, int particle, int total)
{
    const long long list = (long long)particle * STARLING_RANKED_COUNT + starling_tally(total).kept;
    return (real *)tallies->kept + list * tallies->capacity;
}

/* A thread's state for one tallied total of one particle. `low` and `high` are the window's ends.
 * The caller counts the values above `high`. */
typedef struct StarlingCounter {
    real low, high;
    int count; /* of the buffered values, or of a histogram's latest run in `word` */
    int word;
} StarlingCounter;

/* The values that a ranked total must tally wait in a buffer of this many. The loop over the rows
 * then has no branch, and the values share their round trips to global memory. */
enum { STARLING_BUFFERED = 32 };

STARLING_INLINE StarlingCounter starling_counter(const StarlingTallies *tallies, int particle,
                                                 int total)
{
    const StarlingWindow *window = tallies->windows + starling_total_place(particle, total);
    const StarlingCounter counter = {starling_key_value(window->low),
                                     starling_key_value(window->high), 0, STARLING_ABOVE};
    return counter;
}

/* A bottom mean is found as the top mean of the negated values. */
STARLING_INLINE real starling_oriented(int total, real value)
{
    return starling_reduction(total) == STARLING_BOTTOM_MEAN ? -value : value;
}

/* What `value` adds to the sum of `total`. A tallied total's sum counts the values above its
 * window. */
STARLING_INLINE real starling_summand(int total, const StarlingCounter *counter, real value)
{
    return starling_is_tallied(total) ? (real)(value > counter->high) : value;
}

STARLING_INLINE int starling_wants_sums(const StarlingRowLaunch *launch)
{
    return !STARLING_TALLY_WORDS || launch->partials;
}

/* Whether a ranked total must tally `value` besides counting it: it is in the window, a NaN, or
 * above the window of a mean, which needs its exact sum. */
STARLING_INLINE int starling_needs_tally(int total, const StarlingCounter *counter, real value)
{
    return !(value < counter->low) &
           !((starling_reduction(total) == STARLING_QUANTILE) & (value > counter->high));
}

/* The edges are those of numpy.histogram, so the product must be rounded by itself. */
STARLING_INLINE double starling_edge(StarlingTally tally, int bin)
{
    const double step = (tally.highest - tally.lowest) / tally.bins;
#ifdef STARLING_GPU
    return tally.lowest + __dmul_rn(bin, step);
#else
    const volatile double offset = bin * step;
    return tally.lowest + offset;
#endif
}

STARLING_INLINE int starling_histogram_word(StarlingTally tally, double value)
{
    if (!(value >= tally.lowest && value <= tally.highest))
        return value != value ? STARLING_NANS : STARLING_ABOVE;
    int bin = (int)((value - tally.lowest) * (tally.bins / (tally.highest - tally.lowest)));
    if (tally.lowest != 0 || tally.highest != tally.bins)
        bin += (value >= starling_edge(tally, bin + 1)) - (value < starling_edge(tally, bin));
    return STARLING_FIRST_BIN + (bin < tally.bins ? bin : tally.bins - 1);
}

/* Parts of an exact sum that are not yet in the limbs. */
typedef struct StarlingCarry {
    int limb;
    long long parts[4];
} StarlingCarry;

STARLING_INLINE void starling_flush_carry(StarlingCarry *carry, unsigned long long *words)
{
    for (int i = 0; i < starling_part_count(STARLING_SINGLE); i++) {
        if (carry->parts[i])
            starling_count(words + STARLING_FIRST_LIMB + carry->limb + i, carry->parts[i]);
        carry->parts[i] = 0;
    }
}

STARLING_INLINE void starling_add_to_carry(StarlingCarry *carry, unsigned long long *words,
                                           long long key)
{
    const StarlingLimbParts split = starling_limb_parts(key, STARLING_SINGLE);
    if (split.limb != carry->limb)
        starling_flush_carry(carry, words);
    carry->limb = split.limb;
    for (int i = 0; i < starling_part_count(STARLING_SINGLE); i++)
        carry->parts[i] += split.parts[i];
}

STARLING_INLINE void starling_bin(const StarlingWindow *window, unsigned long long *words,
                                  long long key)
{
    const unsigned long long distance = (unsigned long long)key - (unsigned long long)window->low;
    if (window->mode == STARLING_COUNT) {
        starling_count(words + STARLING_FIRST_BIN + (distance >> window->shift), 1);
        return;
    }
    const unsigned long long place = starling_count(words + STARLING_LISTED, 1);
    if (place < STARLING_WINDOW_BINS)
        words[STARLING_FIRST_BIN + place] = (unsigned long long)key;
}

STARLING_INLINE int starling_lowest_bit(unsigned bits)
{
#ifdef STARLING_GPU
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

/* Adds `count` buffered values to a tally's `words`, and keeps those in the window. */
STARLING_OUTLINE void starling_tally_buffer(const real *buffered, int count,
                                            const StarlingWindow *own_window,
                                            unsigned long long *words,
                                            unsigned long long *kept_count, real *kept,
                                            int capacity)
{
    const StarlingWindow window = *own_window;
    StarlingCarry carry = {0, {0, 0, 0, 0}};
    const real high = starling_key_value(window.high), size = fabs(high);
    const real keep = window.keep > window.high ? NAN : starling_key_value(window.keep);
    double near_sum = 0;
    unsigned others = 0;
    int keeping = 0, nans = 0;
    /* These reads overlap, and bring a GPU's buffer into its cache for those below. A buffer's
     * floats within a factor of 1,024 of some size have an exact sum in double. */
#pragma unroll 8
    for (int i = 0; i < count; i++) {
        const real value = buffered[i];
        const int is_near = STARLING_SINGLE & (value > high) & (fabs(value) > size / 1024) &
                            (fabs(value) < fmin(size * 1024, (real)1e30));
        near_sum += is_near ? value : 0;
        others |= (unsigned)!is_near << i;
        nans += value != value;
        keeping += (value >= keep) & (value <= high);
    }
    if (nans)
        starling_count(words + STARLING_NANS, nans);
    if (nans || window.mode == STARLING_IDLE)
        return;
    long long place = keeping ? (long long)starling_count(kept_count, keeping) : 0;
    for (; near_sum != 0; near_sum -= (real)near_sum)
        starling_add_to_carry(&carry, words, starling_key((real)near_sum));
    for (; others; others &= others - 1) {
        const real value = buffered[starling_lowest_bit(others)];
        if (value > high) {
            starling_add_to_carry(&carry, words, starling_key(value));
            continue;
        }
        starling_bin(&window, words, starling_key(value));
        if (value >= keep && place++ < capacity)
            kept[place - 1] = value;
    }
    starling_flush_carry(&carry, words);
    if (place > capacity)
        starling_count(words + STARLING_LOST, 1);
}

/* Adds what `counter` has buffered to its tally, and empties it. */
STARLING_INLINE void starling_flush_counter(const StarlingTallies *tallies, int particle, int total,
                                            StarlingCounter *counter, real *buffered)
{
    const long long place = starling_total_place(particle, total);
    unsigned long long *const words = starling_words(tallies, particle, total);
    if (counter->count && starling_reduction(total) == STARLING_HISTOGRAM)
        starling_count(words + counter->word, counter->count);
    else if (counter->count)
        starling_tally_buffer(buffered, counter->count, tallies->windows + place, words,
                              tallies->kept_counts + place, starling_kept(tallies, particle, total),
                              tallies->capacity);
    counter->count = 0;
}

STARLING_INLINE void starling_buffer_value(int total, StarlingCounter *counter, real *buffered,
                                           real value, int is_selected)
{
    if (is_selected & starling_needs_tally(total, counter, value))
        buffered[counter->count++] = value;
}

/* Neighbouring rows often share a bin. An idle window has no width. */
STARLING_INLINE void starling_add_to_histogram(const StarlingTallies *tallies, int particle,
                                               int total, StarlingCounter *counter, real value)
{
    if (counter->low == counter->high)
        return;
    const int word = starling_histogram_word(starling_tally(total), value);
    if (word != counter->word)
        starling_flush_counter(tallies, particle, total, counter, 0);
    counter->word = word;
    counter->count++;
}

STARLING_INLINE void starling_close_counter(const StarlingTallies *tallies, int particle, int total,
                                            StarlingCounter *counter, real *buffered,
                                            long long above)
{
    starling_flush_counter(tallies, particle, total, counter, buffered);
    if (above)
        starling_count(starling_words(tallies, particle, total) + STARLING_ABOVE, above);
}

/* Tallies every `step`th kept value of a particle's totals, from the one numbered `first`. */
STARLING_INLINE void starling_recount_kept(const StarlingTallies *tallies, int particle, int first,
                                           int step)
{
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        const long long place = starling_total_place(particle, total);
        if (!starling_is_ranked(total) || tallies->windows[place].mode == STARLING_IDLE)
            continue;
        StarlingCounter counter = starling_counter(tallies, particle, total);
        real buffered[STARLING_BUFFERED];
        const real *kept = starling_kept(tallies, particle, total);
        const int count = (int)tallies->kept_counts[place];
        int above = 0;
        for (int i = first; i < count; i += step) {
            above += kept[i] > counter.high;
            starling_buffer_value(total, &counter, buffered, kept[i], 1);
            if (counter.count == STARLING_BUFFERED)
                starling_flush_counter(tallies, particle, total, &counter, buffered);
        }
        starling_close_counter(tallies, particle, total, &counter, buffered, above);
    }
}
