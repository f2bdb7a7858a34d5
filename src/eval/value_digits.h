/* How finely a caller's values are rounded, as their digits show. A program that prints 6 digits,
 * or a function that computes in float32, needs far longer differences than float64 does. */
#ifndef STARLING_EVAL_VALUE_DIGITS_H
#define STARLING_EVAL_VALUE_DIGITS_H

#include "model/codec.h"

/* Of all the values so far. Start from {0}. */
typedef struct ValueDigits {
    int most_digits;   /* significant ones, in decimal */
    int most_decimals; /* 0 while all are whole numbers */
    bool is_beyond_float32;
} ValueDigits;

void value_digits_add(ValueDigits *digits, double value);

/* The distance between neighbouring values near `value`. It is 0 for those of float64, and if
 * `digits` is NULL. */
double value_digits_spacing(const ValueDigits *digits, double value);

/* The relative noise that a search should allow for near `value`, or 0. It is a power of 16, so it
 * seldom changes. */
double value_digits_noise(const ValueDigits *digits, double value);

void value_digits_serialize(ValueDigits *digits, Codec *codec);

#endif
