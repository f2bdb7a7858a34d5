/* Vectorised loops that swap bytes and convert between floating types. */
#include "data/array/convert.h"

#include "data/array/decoding.h"

#include <math.h>
#include <string.h>

bool convert_is_copy(Stored stored, Precision precision)
{
    if (stored.swapped || stored.months || stored.decoding || stored.kind == STORED_BOOLEAN ||
        stored.kind == STORED_TEXT)
        return false;
    return stored.kind == STORED_INTEGER || stored.bytes == real_bytes(precision);
}

void convert_swap(void *numbers, int bytes, int64_t count)
{
    if (bytes == 2) {
        uint16_t *words = numbers;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            words[i] = __builtin_bswap16(words[i]);
    } else if (bytes == 4) {
        uint32_t *words = numbers;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            words[i] = __builtin_bswap32(words[i]);
    } else if (bytes == 8) {
        uint64_t *words = numbers;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            words[i] = __builtin_bswap64(words[i]);
    }
}

/* Masks in place of branches let the loops vectorise. No subnormal float is formed on the way,
 * so a host program's flush-to-zero mode changes nothing. */
static inline float from_half(uint16_t half)
{
    int32_t magnitude = half & 0x7FFF;
    float small = (float)magnitude * 0x1p-24F;
    uint32_t small_bits, is_small = -(uint32_t)(magnitude < 0x400);
    memcpy(&small_bits, &small, sizeof small);
    uint32_t bits = ((uint32_t)magnitude << 13) + ((127U - 15U) << 23);
    bits |= -(uint32_t)(magnitude >= 0x7C00) & 0x7F800000U;
    bits = (bits & ~is_small) | (small_bits & is_small) | (uint32_t)(half & 0x8000) << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void convert_halves(Precision precision, const uint16_t *source, int64_t count,
                           void *destination)
{
    if (precision == FLOAT32) {
        float *out = destination;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            out[i] = from_half(source[i]);
    } else {
        double *out = destination;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            out[i] = from_half(source[i]);
    }
}

static void widen_floats(const float *source, int64_t count, double *out)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = source[i];
}

static void convert_booleans(const uint8_t *source, int64_t count, uint8_t *out)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = source[i] != 0;
}

/* The days from 1970-01-01 to the start of a `month`, counted from then in the Gregorian calendar.
 * Years start in March here, which puts a leap day last. The calendar repeats after 400 years. */
static int64_t days_before_month(int64_t month)
{
    enum {
        CYCLE_MONTHS = 4800,
        CYCLE_DAYS = 146097,
        MONTHS_TO_1970 = 23638,
        DAYS_TO_1970 = 719468
    };
    static const int DAYS_BEFORE[] = {0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 306, 337};
    month += MONTHS_TO_1970;
    const int64_t within = (month % CYCLE_MONTHS + CYCLE_MONTHS) % CYCLE_MONTHS, year = within / 12;
    return (month - within) / CYCLE_MONTHS * CYCLE_DAYS + 365 * year + year / 4 - year / 100 +
           DAYS_BEFORE[within % 12] - DAYS_TO_1970;
}

/* A date whose days would overflow becomes NOT_A_TIME. */
static void convert_months(int months, const int64_t *source, int64_t count, int64_t *out)
{
    const int64_t most = INT64_MAX / 32 / months;
    for (int64_t i = 0; i < count; i++)
        out[i] = source[i] < -most || source[i] > most ? NOT_A_TIME
                                                       : days_before_month(source[i] * months);
}

int64_t convert_doubles(Precision precision, const double *source, int64_t count, void *destination)
{
    if (precision == FLOAT64) {
        memcpy(destination, source, (size_t)count * sizeof *source);
        return -1;
    }
    float *out = destination;
    int infinite = 0;
#pragma omp simd reduction(| : infinite)
    for (int64_t i = 0; i < count; i++) {
        float value = (float)source[i];
        out[i] = value;
        infinite |= fabsf(value) == INFINITY;
    }
    for (int64_t i = 0; infinite && i < count; i++)
        if (isinf(out[i]) && !isinf(source[i]))
            return i;
    return -1;
}

double convert_overflowing(Stored stored, const void *source, int64_t index)
{
    const char *at = (const char *)source + index * stored.bytes;
    double value = 0;
    if (stored.decoding)
        decode_numbers(stored, FLOAT64, at, 1, &value);
    else
        memcpy(&value, at, sizeof value);
    return value;
}

void convert_store_integer(int64_t integer, int bytes, void *destination)
{
    const int skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? (int)sizeof integer - bytes : 0;
    memcpy(destination, (const char *)&integer + skipped, (size_t)bytes);
}

int64_t convert_numbers(Stored stored, Precision precision, void *source, int64_t count,
                        void *destination)
{
    if (stored.swapped)
        convert_swap(source, stored.bytes, count);
    stored.swapped = false;
    if (stored.decoding)
        return decode_numbers(stored, precision, source, count, destination);
    if (convert_is_copy(stored, precision))
        memcpy(destination, source, (size_t)(count * stored.bytes));
    else if (stored.months)
        convert_months(stored.months, source, count, destination);
    else if (stored.kind == STORED_BOOLEAN)
        convert_booleans(source, count, destination);
    else if (stored.bytes == 2)
        convert_halves(precision, source, count, destination);
    else if (stored.bytes == 4)
        widen_floats(source, count, destination);
    else
        return convert_doubles(precision, source, count, destination);
    return -1;
}
