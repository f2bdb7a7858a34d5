#include "eval/value_digits.h"

#include "base/number.h"

#include <float.h>

/* Values with more digits than this are a float's own, unless all have few decimals: "%.4f" prints
 * a large cost with many digits, and still rounds a small one. */
enum { MOST_PRINTED_DIGITS = 13, MOST_FIXED_DECIMALS = 10, MOST_DECIMALS = 400 };

/* Whole numbers, and values with fewer digits than this, may be exact, as counts and prices are.
 * Their noise has the smaller limit, so that a search still tells them apart. */
enum { FEWEST_ROUNDED_DIGITS = 5 };
static const double MOST_NOISE = 0x1p-12, MOST_NOISE_IF_EXACT = 0x1p-20;

static bool have_few_digits(const ValueDigits *digits)
{
    return digits->most_digits <= MOST_PRINTED_DIGITS;
}

static bool have_few_decimals(const ValueDigits *digits)
{
    return digits->most_decimals <= MOST_FIXED_DECIMALS;
}

/* Also true if float64 is too coarse at `value` to show a further decimal. */
static bool fits_decimals(double value, int decimals)
{
    const double scale = pow(10, decimals);
    return fabs(value) * scale > 0x1p50 || rint(value * scale) / scale == value;
}

void value_digits_add(ValueDigits *digits, double value)
{
    if (!isfinite(value) || !value)
        return;
    digits->is_beyond_float32 |= fabs(value) > FLT_MAX || (float)value != value;
    if (have_few_digits(digits) &&
        (value != rint(value) || fabs(value) >= pow(10, digits->most_digits))) {
        const NumberDigits own = number_digits(value, MOST_PRINTED_DIGITS);
        digits->most_digits = (int)larger(digits->most_digits, own.count);
        digits->most_decimals = (int)larger(digits->most_decimals, own.count - 1 - own.exponent);
    }
    while (!have_few_digits(digits) && have_few_decimals(digits) &&
           !fits_decimals(value, digits->most_decimals))
        digits->most_decimals++;
}

/* Values are printed to so many decimals or to so many digits, and the coarser is the true one. */
static double decimal_spacing(const ValueDigits *digits, double value)
{
    if (!have_few_digits(digits) && !have_few_decimals(digits))
        return 0;
    const int exponent =
        value ? number_digits(value, MOST_PRINTED_DIGITS).exponent : -MOST_DECIMALS;
    const int by_digits = exponent + 1 - digits->most_digits, by_decimals = -digits->most_decimals;
    return have_few_digits(digits) || by_decimals > by_digits
               ? pow(10, (double)larger(by_digits, by_decimals))
               : 0;
}

double value_digits_spacing(const ValueDigits *digits, double value)
{
    if (!digits || !digits->most_digits || !isfinite(value))
        return 0;
    return fmax(decimal_spacing(digits, value),
                digits->is_beyond_float32 ? 0 : FLT_EPSILON * fabs(value));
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
