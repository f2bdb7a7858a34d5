/* Totals that are found by counting. This file is compiled into the library and into the kernels.
 *
 * A tally is made of integers, so it is the same in whatever order rows are read, and tallies of
 * parts add up. A histogram is one tally. A ranked total finds the value at a rank from the top by
 * radix selection: the host sets a window of values, a kernel counts the values above it and in
 * each of its bins, and the host narrows the window to one bin. Values in the first window are
 * kept, so the narrower ones need no further reading of the rows. The sum of the values above is
 * exact, and so does not depend on the windows that led to it. */
#ifndef STARLING_KERNELS_COMMON_TALLY_H
#define STARLING_KERNELS_COMMON_TALLY_H

#include "kernels/common/launch.h"

/* A value's key is its bits as a signed magnitude. Keys are in the order of the values. */
STARLING_INLINE long long starling_infinite_key(int single)
{
    return single ? 0xFFLL << 23 : 0x7FFLL << 52;
}

/* A window's mode: it is not in use, its bins count keys, or they list the keys themselves, of
 * which there are then no more than bins. */
enum { STARLING_IDLE, STARLING_COUNT, STARLING_LIST };

typedef struct StarlingWindow {
    long long low, high; /* keys, both included */
    long long keep;      /* the lowest key that is kept */
    int shift;           /* from a key's distance above `low` to its bin */
    int mode;
} StarlingWindow;

/* The words of a tally. After the bins, a mean has the limbs of the sum above the window. */
enum {
    STARLING_ABOVE,
    STARLING_LISTED,
    STARLING_LOST, /* not 0 if there was no room to keep some values */
    STARLING_NANS,
    STARLING_FIRST_BIN,
    STARLING_WINDOW_BINS = 256,
    STARLING_FIRST_LIMB = STARLING_FIRST_BIN + STARLING_WINDOW_BINS
};

/* An exact sum counts units of the least denormal number, in signed limbs with room for the carries
 * of 2^39 values. The last two limbs count plus and minus infinity. */
enum { STARLING_LIMB_BITS = 24, STARLING_MOST_LIMBS = 91 };

/* The limbs of an exact sum of floats if `single`, and else of doubles. */
STARLING_INLINE int starling_limb_count(int single)
{
    return single ? 14 : STARLING_MOST_LIMBS;
}

/* The most limbs that one value spans. */
STARLING_INLINE int starling_part_count(int single)
{
    return single ? 2 : 4;
}

/* What a value adds to the limbs from `limb` on. */
typedef struct StarlingLimbParts {
    int limb, parts[4];
} StarlingLimbParts;

/* Splits the value with this `key` among the limbs. */
STARLING_INLINE StarlingLimbParts starling_limb_parts(long long key, int single)
{
    const int fraction_bits = single ? 23 : 52;
    const unsigned long long size = (unsigned long long)(key < 0 ? -key : key);
    StarlingLimbParts split = {starling_limb_count(single) - 1 - (key > 0), {1, 0, 0, 0}};
    if ((long long)size == starling_infinite_key(single))
        return split;
    const unsigned exponent = (unsigned)(size >> fraction_bits), place = exponent - (exponent > 0);
    const unsigned long long mantissa = size - ((unsigned long long)place << fraction_bits);
    const int shift = (int)(place % STARLING_LIMB_BITS);
    split.limb = (int)(place / STARLING_LIMB_BITS);
    for (int i = 0; i < starling_part_count(single); i++) {
        const int from = i * STARLING_LIMB_BITS - shift;
        const unsigned long long bits = !i ? mantissa << shift : from < 64 ? mantissa >> from : 0;
        const int part = (int)(bits & ((1U << STARLING_LIMB_BITS) - 1));
        split.parts[i] = key < 0 ? -part : part;
    }
    return split;
}

#endif
