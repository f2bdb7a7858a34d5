/* Numbers to and from text, whatever locale the host program has set, and small integer arithmetic.
 * Thread safe. */
#ifndef STARLING_BASE_NUMBER_H
#define STARLING_BASE_NUMBER_H

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Returned by value, so that `number_text(x).text` can be an argument of a format. */
typedef struct NumberText {
    char text[32];
} NumberText;

/* The "C" locale, for uselocale around other libraries' calls. */
locale_t number_locale(void);

/* strtod in the "C" locale. */
double number_parse(const char *text, char **end);

/* vsnprintf in the "C" locale. */
int number_vformat(char *buffer, size_t size, const char *format, va_list arguments);

/* A short text that reads back as exactly `value`. */
NumberText number_text(double value);

typedef struct NumberDigits {
    int count;    /* the significant ones, without zeros at the end */
    int exponent; /* of ten, for the first */
} NumberDigits;

/* Of the shortest decimal that reads back as a finite `value` other than 0. If that has more than
 * `most` digits, the count is one more than `most`, which is from 1 to 15. */
NumberDigits number_digits(double value, int most);

/* A size such as "1.5 GiB". */
NumberText number_bytes(int64_t bytes);

/* The minimum of `a` and `b`. */
static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The maximum of `a` and `b`. */
static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* `value` over `divisor`, rounded up. Neither may be negative. */
static inline int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* The least multiple of `multiple` that is at least `value`. */
static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* The largest power of two that is at most `value`, and at least 1. */
static inline int64_t power_of_two_below(int64_t value)
{
    return value < 1 ? 1 : INT64_C(1) << (63 - __builtin_clzll((unsigned long long)value));
}

/* The smallest power of two that is at least `value`. */
static inline int64_t power_of_two_above(int64_t value)
{
    return power_of_two_below(2 * value - 1);
}

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#endif
