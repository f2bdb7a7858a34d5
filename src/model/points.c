#include "model/points.h"

#include "base/hash.h"

#include <float.h>

#include "kernels/common/random.h"

#include <math.h>

double variable_snap(const Variable *variable, double value)
{
    if (variable->kind != VARIABLE_LISTED)
        return variable_has_slope(variable) ? value : round(value) + 0.0;
    const double *low = variable->values, *high = low + variable->value_count - 1;
    while (high - low > 1) {
        const double *middle = low + (high - low) / 2;
        *(*middle <= value ? &low : &high) = middle;
    }
    return value - *low <= *high - value ? *low : *high;
}

void point_pack(const Layout *layout, const Cost *cost, const double *values, void *point)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int d = v->offset; d < v->offset + v->count; d++) {
            const double lower = cost->lower[d], upper = cost->upper[d];
            const double middle = v->kind == VARIABLE_PERMUTATION
                                      ? d - v->offset
                                      : cost->usual_lower[d] / 2 + cost->usual_upper[d] / 2;
            const double value = variable_snap(v, values ? values[d] : middle);
            if (layout->precision == FLOAT32)
                ((float *)point)[d] = (float)fmin(fmax(value, bound_inward(FLOAT32, lower, upper)),
                                                  bound_inward(FLOAT32, upper, lower));
            else
                ((double *)point)[d] = value;
        }
    }
}

void point_draw(const Cost *cost, uint64_t seed, int index, double *values)
{
    const StarlingPhiloxKeys keys = starling_philox_keys(seed);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int i = 0, d = v->offset; i < v->count; i++, d++) {
            const double share = ldexp(starling_move_bits(&keys, 0, index, d).a + 0.5, -32);
            values[d] =
                cost->usual_lower[d] + share * (cost->usual_upper[d] - cost->usual_lower[d]);
            if (v->kind != VARIABLE_PERMUTATION)
                continue;
            double *other = values + v->offset + (int)(share * (i + 1));
            values[d] = *other;
            *other = i;
        }
    }
}

/* Each seed starts elsewhere among the whole numbers that the precision holds. */
void point_set_draw(const Layout *layout, uint64_t seed, int64_t id, void *point)
{
    const uint64_t number = hash_step(hash_step(1, seed), 0) + (uint64_t)id;
    if (layout->precision == FLOAT32)
        ((float *)point)[layout->dimension] = (float)(number % (UINT64_C(1) << FLT_MANT_DIG));
    else
        ((double *)point)[layout->dimension] = (double)(number % (UINT64_C(1) << DBL_MANT_DIG));
}

void point_unpack(const Layout *layout, const void *point, double *values)
{
    for (int d = 0; d < layout->dimension; d++)
        values[d] =
            layout->precision == FLOAT32 ? ((const float *)point)[d] : ((const double *)point)[d];
}

double bound_inward(Precision precision, double bound, double other)
{
    if (precision == FLOAT64)
        return bound;
    float rounded = (float)bound;
    if (bound < other && rounded < bound)
        return nextafterf(rounded, INFINITY);
    return bound > other && rounded > bound ? nextafterf(rounded, -INFINITY) : rounded;
}

EqualityRule equality_rule(const Cost *cost, Precision precision, double tolerance)
{
    if (tolerance)
        return (EqualityRule){tolerance, -1};
    bool is_discrete = false;
    for (int i = 0; i < cost->variable_count; i++)
        is_discrete |= !variable_has_slope(&cost->variables[i]);
    return precision == FLOAT32 ? (EqualityRule){1e-5, is_discrete ? 0x1p23 : -1}
                                : (EqualityRule){1e-8, is_discrete ? 0x1p52 : -1};
}
