/* The formulas are numbers 26.7.3 to 26.7.5 of Abramowitz and Stegun. */
#include "search/uncertainty/quantiles.h"

#include <math.h>

/* Beyond these degrees of freedom, an expansion is as exact as the sum. */
enum { MOST_SUMMED = 10000, BISECTIONS = 64 };

/* The probability that the size of the variate is less than the square root of the degrees of
 * freedom times the tangent of `angle`. For the normal distribution that factor is 1. */
static double probability_within(double angle, double freedom)
{
    if (isinf(freedom))
        return erf(tan(angle) / M_SQRT2);
    const int is_odd = (int)freedom % 2;
    const double cosine = cos(angle);
    double term = is_odd ? cosine : 1, sum = 0;
    for (int power = is_odd; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double two_sided_quantile(double level, double freedom)
{
    const double summed = freedom > MOST_SUMMED ? INFINITY : freedom;
    double low = 0, high = M_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        *(probability_within(middle, summed) < level ? &low : &high) = middle;
    }
    const double z = tan(low), square = z * z;
    if (isfinite(summed))
        return sqrt(summed) * z;
    return z * (1 + ((square + 1) / 4 + ((5 * square + 16) * square + 3) / 96 / freedom) / freedom);
}
