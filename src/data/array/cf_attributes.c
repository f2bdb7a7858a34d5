/* Turns an array's attributes into a Decoding. Missing values and limits are in stored units, and
 * are tested before the numbers are unpacked. */
#include "data/array/cf_attributes.h"

#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Within this many steps of 0, float32 rounds a packed number by at most a sixteenth of a step. */
enum { MOST_SINGLE_STEPS = 1 << 20 };

/* An array whose attributes are being applied. */
typedef struct Variable {
    Array *array;
    bool is_integer;
    bool has_changed_sign;
    long double default_fill; /* of the type that the file states */
    long double least, most;  /* that its type holds */
    Decoding decoding;
} Variable;

int cf_refuse(const Array *array, const char *name, const char *fault, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: its attribute \"%s\" %s, so the meaning of its numbers is unclear. "
                     "Correct or delete the attribute.",
                     array->label, name, fault);
}

static bool is_unsigned(Element element)
{
    return element >= ELEMENT_INT8 && (element - ELEMENT_INT8) % 2;
}

long double cf_default_fill(const Array *array)
{
    const int bits = 8 * array->stored.bytes;
    if (array->stored.kind == STORED_FLOAT)
        return 0x1.Ep122L;
    if (bits == 8)
        return NAN;
    const int inset = bits == 64;
    return is_unsigned(array->element) ? ldexpl(1, bits) - 1 - inset
                                       : -ldexpl(1, bits - 1) + 1 + inset;
}

/* Before "_Unsigned", a valid range beyond 127 was the way to say that bytes are unsigned. */
static bool implies_unsigned_bytes(const Array *array, const CfAttributes *attributes)
{
    const CfNumbers *range = &attributes->valid_range;
    return array->element == ELEMENT_INT8 && range->count == 2 && !range->is_floating &&
           range->values[0] >= 0 && range->values[1] > INT8_MAX && range->values[1] <= UINT8_MAX;
}

static void set_signedness(Variable *variable, const CfAttributes *attributes)
{
    Array *array = variable->array;
    const bool was_unsigned = is_unsigned(array->element);
    const bool as_unsigned = attributes->signedness == SIGN_AS_STORED
                                 ? was_unsigned || implies_unsigned_bytes(array, attributes)
                                 : attributes->signedness == SIGN_UNSIGNED;
    char code[16];
    snprintf(code, sizeof code, "%c%d", as_unsigned ? 'u' : 'i', array->stored.bytes);
    array_set_type(array, code, false);
    const long double span = ldexpl(1, 8 * array->stored.bytes);
    variable->has_changed_sign = as_unsigned != was_unsigned;
    variable->least = as_unsigned ? 0 : -span / 2;
    variable->most = variable->least + span - 1;
}

/* Number `i` of `numbers` as the variable would store it. An integer attribute that has the
 * variable's bits with the other signedness stands for the same bits. */
static long double as_stored(const Variable *variable, const CfNumbers *numbers, int i)
{
    const long double value = numbers->values[i], span = variable->most - variable->least + 1;
    if (!variable->is_integer)
        return variable->array->stored.bytes == 4 && fabsl(value) <= FLT_MAX ? (float)value : value;
    if (numbers->is_floating || !variable->has_changed_sign || value < -span / 2 || value >= span)
        return value;
    return value < variable->least ? value + span : value > variable->most ? value - span : value;
}

static bool holds_integer(const Variable *variable, long double value)
{
    return value >= variable->least && value <= variable->most && value == floorl(value);
}

/* The rank of a `value` that holds_integer accepts. */
static int64_t rank_of(const Variable *variable, long double value)
{
    return integer_rank(variable->decoding.stored_as,
                        value < 0 ? (int64_t)value : (int64_t)(uint64_t)value);
}

/* The stored number that is unpacked to `value`. */
static long double pack(const Variable *variable, long double value)
{
    return (value - variable->decoding.offset) / variable->decoding.scale;
}

/* Whether some stored integer is unpacked to about `value`. */
static bool can_pack(const Variable *variable, long double value)
{
    return pack(variable, value) > variable->least - 2 &&
           pack(variable, value) < variable->most + 2;
}

static int read_factor(const Array *array, const char *name, const CfNumbers *numbers,
                       double *factor, starling_error *error)
{
    if (numbers->count > 1 || (numbers->count && !isfinite(*numbers->values)))
        return cf_refuse(array, name, "is not one finite number", error);
    *factor = numbers->count ? (double)*numbers->values : *factor;
    return 0;
}

static int set_packing(Variable *variable, const CfAttributes *attributes, starling_error *error)
{
    const Array *array = variable->array;
    Decoding *decoding = &variable->decoding;
    TRY(read_factor(array, "scale_factor", &attributes->scale_factor, &decoding->scale, error));
    TRY(read_factor(array, "add_offset", &attributes->add_offset, &decoding->offset, error));
    decoding->is_packed = decoding->scale != 1 || decoding->offset != 0;
    return decoding->scale == 0 ? cf_refuse(array, "scale_factor", "is 0", error) : 0;
}

/* A float32 attribute of float64 numbers marks those that round to it, unless it is exact. */
static StoredRange floating_mark(const Variable *variable, const CfNumbers *numbers, double value)
{
    if (!numbers->is_floating || numbers->bytes >= variable->array->stored.bytes ||
        !isfinite(value) || (value == floor(value) && fabs(value) < 1 / FLT_EPSILON))
        return (StoredRange){.low = value, .high = value};
    const double slack = fabs(value) * FLT_EPSILON / 2;
    return (StoredRange){.low = value - slack, .high = value + slack};
}

/* A mark that the type cannot hold marks nothing, unless it could be an unpacked number. */
static int add_missing(Variable *variable, const char *name, const CfNumbers *numbers,
                       starling_error *error)
{
    Decoding *decoding = &variable->decoding;
    for (int i = 0; i < numbers->count; i++) {
        long double value = as_stored(variable, numbers, i);
        if (variable->is_integer && !numbers->is_floating &&
            numbers->bytes == variable->array->stored.bytes && !holds_integer(variable, value))
            value -= copysignl(variable->most - variable->least + 1, value);
        StoredRange mark = {.low = (double)value, .high = (double)value};
        if (!variable->is_integer)
            mark = floating_mark(variable, numbers, (double)value);
        else if (holds_integer(variable, value))
            mark.low_rank = mark.high_rank = rank_of(variable, value);
        else if (decoding->is_packed && can_pack(variable, value))
            return cf_refuse(variable->array, name, "is not of the packed type", error);
        else
            continue;
        if (!isnan(value))
            decoding->missing[decoding->missing_count++] = mark;
    }
    return 0;
}

/* Some writers give the `limits` of packed integers in unpacked units, as floating numbers. This
 * converts them if nothing else can be meant, and fails if they could be in either unit. */
static int pack_limits(const Variable *variable, const char *name, long double limits[2],
                       starling_error *error)
{
    bool may_be_stored = true, may_be_unpacked = true, units_agree = variable->decoding.scale > 0;
    for (int i = 0; i < 2; i++) {
        if (isinf(limits[i]))
            continue;
        may_be_stored &= holds_integer(variable, limits[i]);
        may_be_unpacked &= can_pack(variable, limits[i]);
        units_agree &= pack(variable, limits[i]) == limits[i];
    }
    if (may_be_stored && may_be_unpacked && !units_agree)
        return cf_refuse(variable->array, name,
                         "is not of the packed type, and could be in packed or unpacked units",
                         error);
    if (may_be_stored)
        return 0;
    const long double first = roundl(pack(variable, limits[0]));
    const long double second = roundl(pack(variable, limits[1]));
    limits[0] = fminl(first, second);
    limits[1] = fmaxl(first, second);
    return 0;
}

/* Narrows `valid` by the attribute `name`, which gives `count` of its two ends from `first` on. */
static int add_limits(const Variable *variable, const char *name, const CfNumbers *numbers,
                      int first, int count, long double valid[2], starling_error *error)
{
    if (!numbers->count)
        return 0;
    if (numbers->count != count)
        return cf_refuse(variable->array, name,
                         count == 1 ? "is not one number" : "is not two numbers", error);
    long double limits[2] = {-INFINITY, INFINITY};
    for (int i = 0; i < count; i++)
        if (!isnan(numbers->values[i]))
            limits[first + i] = as_stored(variable, numbers, i);
    if (limits[0] <= limits[1] && numbers->is_floating && variable->is_integer &&
        variable->decoding.is_packed)
        TRY(pack_limits(variable, name, limits, error));
    valid[0] = fmaxl(valid[0], variable->is_integer ? ceill(limits[0]) : limits[0]);
    valid[1] = fminl(valid[1], variable->is_integer ? floorl(limits[1]) : limits[1]);
    return valid[0] > valid[1] ? cf_refuse(variable->array, name, "leaves no value valid", error)
                               : 0;
}

static int set_valid_range(Variable *variable, const CfAttributes *attributes,
                           starling_error *error)
{
    long double valid[2] = {variable->least, variable->most};
    TRY(add_limits(variable, "valid_range", &attributes->valid_range, 0, 2, valid, error));
    TRY(add_limits(variable, "valid_min", &attributes->valid_min, 0, 1, valid, error));
    TRY(add_limits(variable, "valid_max", &attributes->valid_max, 1, 1, valid, error));
    StoredRange *range = &variable->decoding.valid;
    range->low = valid[0] > variable->least ? (double)valid[0] : -INFINITY;
    range->high = valid[1] < variable->most ? (double)valid[1] : INFINITY;
    if (variable->is_integer) {
        range->low_rank = rank_of(variable, valid[0]);
        range->high_rank = rank_of(variable, valid[1]);
    }
    return 0;
}

static int set_missing_values(Variable *variable, const CfAttributes *attributes,
                              starling_error *error)
{
    if (attributes->fill_value.count > 1)
        return cf_refuse(variable->array, "_FillValue", "is not one number", error);
    CfNumbers fill = attributes->fill_value;
    if (!fill.count && attributes->is_netcdf)
        fill = (CfNumbers){1, {variable->default_fill}, .bytes = variable->array->stored.bytes};
    TRY(add_missing(variable, "_FillValue", &fill, error));
    return add_missing(variable, "missing_value", &attributes->missing_value, error);
}

static bool fits_float32(const Variable *variable)
{
    const double scale = fabs(variable->decoding.scale), offset = fabs(variable->decoding.offset);
    if (scale < 0x1p-64 || scale > 0x1p64)
        return false;
    if (!variable->is_integer)
        return variable->array->stored.bytes == 4 && offset == 0;
    return variable->most + offset / scale <= MOST_SINGLE_STEPS;
}

/* Gives the array the variable's decoding, unless its stored numbers can be used as they are. */
static int finish(Variable *variable, starling_error *error)
{
    Array *array = variable->array;
    Decoding *decoding = &variable->decoding;
    const bool has_limits = decoding->valid.low > -INFINITY || decoding->valid.high < INFINITY;
    if (variable->is_integer && (decoding->missing_count || has_limits)) {
        const long double invalid =
            decoding->valid.low > -INFINITY ? variable->least : variable->most;
        const int64_t rank =
            decoding->missing_count ? decoding->missing->low_rank : rank_of(variable, invalid);
        array->fill = decoding->fill = integer_rank(decoding->stored_as, rank);
        array->has_fill = true;
    }
    if (!decoding->is_packed && !has_limits && decoding->missing_count <= variable->is_integer)
        return 0;
    if (!(array->stored.decoding = malloc(sizeof *decoding)))
        return NO_MEMORY(error);
    *array->stored.decoding = *decoding;
    if (decoding->is_packed) {
        array->element = ELEMENT_REAL;
        array->single = fits_float32(variable);
    }
    return 0;
}

int cf_apply(Array *array, const CfAttributes *attributes, starling_error *error)
{
    Variable variable = {array, .is_integer = array->stored.kind == STORED_INTEGER,
                         .default_fill = cf_default_fill(array), .least = -INFINITY,
                         .most = INFINITY};
    if (variable.is_integer)
        set_signedness(&variable, attributes);
    variable.decoding = (Decoding){.stored_as = array->element, .scale = 1};
    TRY(set_packing(&variable, attributes, error));
    TRY(set_missing_values(&variable, attributes, error));
    TRY(set_valid_range(&variable, attributes, error));
    return finish(&variable, error);
}
