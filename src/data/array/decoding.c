/* Masks and unpacks stored numbers, in batches that stay in the first-level cache. */
#include "data/array/decoding.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

enum { BATCH = 1024 };

#define CONVERT_ALL(type, source, count, out)                                                      \
    _Pragma("omp simd") for (int64_t i = 0; i < (count); i++)(out)[i] = ((const type *)(source))[i]

static void load_ranks(Element element, const void *source, int64_t count, int64_t *ranks)
{
    switch (element) {
    case ELEMENT_INT8: // NOLINT(bugprone-branch-clone): the types differ
        CONVERT_ALL(int8_t, source, count, ranks); // NOLINT(*-signed-char-misuse,cert-str34-c)
        break;
    case ELEMENT_UINT8:
        CONVERT_ALL(uint8_t, source, count, ranks);
        break;
    case ELEMENT_INT16:
        CONVERT_ALL(int16_t, source, count, ranks);
        break;
    case ELEMENT_UINT16:
        CONVERT_ALL(uint16_t, source, count, ranks);
        break;
    case ELEMENT_INT32:
        CONVERT_ALL(int32_t, source, count, ranks);
        break;
    case ELEMENT_UINT32:
        CONVERT_ALL(uint32_t, source, count, ranks);
        break;
    default:
        for (int64_t i = 0; i < count; i++)
            ranks[i] = integer_rank(element, ((const int64_t *)source)[i]);
    }
}

static bool is_missing_rank(const Decoding *decoding, int64_t rank)
{
    bool is_missing = rank < decoding->valid.low_rank || rank > decoding->valid.high_rank;
    for (int k = 0; k < decoding->missing_count; k++)
        is_missing |= rank == decoding->missing[k].low_rank;
    return is_missing;
}

/* Copies integers that keep their type, with the one fill value for all that are missing. */
static void mask_integers(Stored stored, const void *source, int64_t count, char *destination)
{
    const Decoding *decoding = stored.decoding;
    int64_t ranks[BATCH];
    load_ranks(decoding->stored_as, source, count, ranks);
    memcpy(destination, source, (size_t)(count * stored.bytes));
    for (int64_t i = 0; i < count; i++)
        if (is_missing_rank(decoding, ranks[i]))
            convert_store_integer(decoding->fill, stored.bytes, destination + i * stored.bytes);
}

/* A double does not hold every integer of 64 bits, so those are compared as integers. */
static void load_wide_integers(const Decoding *decoding, const void *source, int64_t count,
                               double *values)
{
    const int64_t *integers = source;
    for (int64_t i = 0; i < count; i++)
        values[i] = is_missing_rank(decoding, integer_rank(decoding->stored_as, integers[i]))
                        ? NAN
                        : element_value(integers + i, decoding->stored_as, FLOAT64);
}

static void load_values(Stored stored, const void *source, int64_t count, double *values)
{
    if (stored.kind == STORED_FLOAT && stored.bytes == 8) {
        memcpy(values, source, (size_t)count * sizeof *values);
    } else if (stored.kind == STORED_FLOAT) {
        CONVERT_ALL(float, source, count, values);
    } else {
        int64_t ranks[BATCH];
        load_ranks(stored.decoding->stored_as, source, count, ranks);
        for (int64_t i = 0; i < count; i++)
            values[i] = (double)ranks[i];
    }
}

/* Replaces the values from `low` to `high` by NaN. */
static void mask_values(double low, double high, double *values, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] = (values[i] >= low) & (values[i] <= high) ? NAN : values[i];
}

static void decode_values(Stored stored, const void *source, int64_t count, double *values)
{
    const Decoding *decoding = stored.decoding;
    if (stored.kind == STORED_INTEGER && stored.bytes == 8) {
        load_wide_integers(decoding, source, count, values);
    } else {
        load_values(stored, source, count, values);
        if (decoding->valid.low > -INFINITY)
            mask_values(-INFINITY, nextafter(decoding->valid.low, -INFINITY), values, count);
        if (decoding->valid.high < INFINITY)
            mask_values(nextafter(decoding->valid.high, INFINITY), INFINITY, values, count);
        for (int k = 0; k < decoding->missing_count; k++)
            mask_values(decoding->missing[k].low, decoding->missing[k].high, values, count);
    }
    if (!decoding->is_packed)
        return;
    const double scale = decoding->scale, offset = decoding->offset;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] = values[i] * scale + offset;
}

int64_t decode_numbers(Stored stored, Precision precision, const void *source, int64_t count,
                       void *destination)
{
    const bool is_integer = stored.kind == STORED_INTEGER && !stored.decoding->is_packed;
    const int result_bytes = is_integer ? stored.bytes : real_bytes(precision);
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = smaller(count - done, BATCH);
        const char *from = (const char *)source + done * stored.bytes;
        char *to = (char *)destination + done * result_bytes;
        if (is_integer) {
            mask_integers(stored, from, batch, to);
            continue;
        }
        double values[BATCH];
        decode_values(stored, from, batch, values);
        const int64_t overflow = convert_doubles(precision, values, batch, to);
        if (overflow >= 0)
            return done + overflow;
    }
    return -1;
}
