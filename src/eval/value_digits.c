#include "eval/value_digits.h"

#include "base/number.h"

#include <float.h>

/* With more digits than this a value is taken to be a float's own. */
enum { MOST_PRINTED_DIGITS = 13, MOST_DECIMALS = 400 };

/* Whole numbers, and values with fewer digits than this, may be exact, as counts and prices are.
 * Their noise has the smaller limit, so that a search still tells them apart. */
enum { FEWEST_ROUNDED_DIGITS = 5 };
static const double MOST_NOISE = 0x1p-12, MOST_NOISE_IF_EXACT = 0x1p-20;

static bool are_printed(const ValueDigits *digits)
{
    return digits->most_digits <= MOST_PRINTED_DIGITS;
}

void value_digits_add(ValueDigits *digits, double value)
{
    if (!isfinite(value) || !value)
        return;
    digits->is_beyond_float32 |= fabs(value) > FLT_MAX || (float)value != value;
    if (!are_printed(digits) ||
        (value == rint(value) && fabs(value) < pow(10, digits->most_digits)))
        return;
    const NumberDigits own = number_digits(value, MOST_PRINTED_DIGITS);
    digits->most_digits = (int)larger(digits->most_digits, own.count);
    digits->most_decimals = (int)larger(digits->most_decimals, own.count - 1 - own.exponent);
}

/* Values are printed to so many decimals or to so many digits, and the coarser is the true one. */
double value_digits_spacing(const ValueDigits *digits, double value)
{
    if (!digits || !digits->most_digits || !isfinite(value))
        return 0;
    if (!are_printed(digits))
        return digits->is_beyond_float32 ? 0 : FLT_EPSILON * fabs(value);
    const int by_digits =
        value ? number_digits(value, MOST_PRINTED_DIGITS).exponent + 1 - digits->most_digits
              : -MOST_DECIMALS;
    return pow(10, (double)larger(by_digits, -digits->most_decimals));
}

double value_digits_noise(const ValueDigits *digits, double value)
{
    const double spacing = value_digits_spacing(digits, value);
    if (!spacing)
        return 0;
    const bool may_be_exact = !digits->most_decimals || digits->most_digits < FEWEST_ROUNDED_DIGITS;
    const double noise =
        fmin(spacing / 4 / fabs(value), may_be_exact ? MOST_NOISE_IF_EXACT : MOST_NOISE);
    return ldexp(1, -4 * (int)divide_up(-ilogb(noise), 4));
}

void value_digits_serialize(ValueDigits *digits, Codec *codec)
{
    codec_int(codec, &digits->most_digits, MOST_PRINTED_DIGITS + 1);
    codec_int(codec, &digits->most_decimals, MOST_DECIMALS);
    codec_flag(codec, &digits->is_beyond_float32);
}
