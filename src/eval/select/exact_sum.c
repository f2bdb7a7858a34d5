#include "eval/select/exact_sum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BASE = 1 << STARLING_LIMB_BITS, CARRY_LIMBS = 2, LEADING_LIMBS = 4 };

double key_value(Precision precision, int64_t key)
{
    const int64_t bits = llabs(key);
    const int32_t short_bits = (int32_t)bits;
    double size = 0;
    float short_size = 0;
    memcpy(&size, &bits, sizeof size);
    memcpy(&short_size, &short_bits, sizeof short_size);
    return (key < 0 ? -1 : 1) * (precision == FLOAT32 ? short_size : size);
}

void exact_add_key(ExactSum *sum, int64_t key, int64_t times)
{
    const StarlingLimbParts split = starling_limb_parts(key, sum->precision == FLOAT32);
    for (int i = 0; i < starling_part_count(sum->precision == FLOAT32); i++)
        if (split.parts[i])
            sum->limbs[split.limb + i] += split.parts[i] * times;
}

void exact_add_limbs(ExactSum *sum, const unsigned long long *limbs)
{
    for (int i = 0; i < starling_limb_count(sum->precision == FLOAT32); i++)
        sum->limbs[i] += (int64_t)limbs[i];
}

/* Writes `sign` times the sum as digits from 0 to BASE - 1. False if that is negative. */
static bool carry(const int64_t *limbs, int count, int sign, int64_t *digits)
{
    int64_t rest = 0;
    for (int i = 0; i < count + CARRY_LIMBS; i++) {
        rest += i < count ? sign * limbs[i] : 0;
        digits[i] = rest & (BASE - 1);
        rest = (rest - digits[i]) / BASE;
    }
    return rest >= 0;
}

double exact_mean(const ExactSum *sum, int64_t count)
{
    const bool single = sum->precision == FLOAT32;
    const int finite = starling_limb_count(single) - 2;
    if (sum->limbs[finite] || sum->limbs[finite + 1])
        return !sum->limbs[finite + 1] ? INFINITY : !sum->limbs[finite] ? -INFINITY : NAN;
    int64_t digits[STARLING_MOST_LIMBS] = {0};
    const int sign = carry(sum->limbs, finite, 1, digits) ? 1 : -1;
    if (sign < 0)
        carry(sum->limbs, finite, sign, digits);
    int top = finite + CARRY_LIMBS - 1;
    while (top >= LEADING_LIMBS && !digits[top])
        top--;
    const double high = (double)(digits[top] * BASE + digits[top - 1]);
    const double low = (double)(digits[top - 2] * BASE + digits[top - 3]);
    return sign * ldexp((high * BASE * BASE + low) / (double)count,
                        (top - 3) * STARLING_LIMB_BITS + (single ? -149 : -1074));
}
