/* The attributes with which NetCDF and the CF conventions pack numbers and mark missing ones. */
#ifndef STARLING_DATA_ARRAY_CF_ATTRIBUTES_H
#define STARLING_DATA_ARRAY_CF_ATTRIBUTES_H

#include "data/array/array.h"
#include "data/array/decoding.h"

/* A numeric attribute. A long double holds every double and every integer of 64 bits. */
typedef struct CfNumbers {
    int count; /* 0 if the attribute is absent */
    long double values[MOST_MISSING_VALUES];
    bool is_floating;
    int bytes; /* of each number, as it is stored */
} CfNumbers;

/* What "_Unsigned" says. */
typedef enum Signedness { SIGN_AS_STORED, SIGN_UNSIGNED, SIGN_SIGNED } Signedness;

typedef struct CfAttributes {
    CfNumbers scale_factor, add_offset, fill_value, missing_value;
    CfNumbers valid_min, valid_max, valid_range;
    Signedness signedness;
    bool is_netcdf; /* so that there is a default fill value */
} CfAttributes;

/* NetCDF's default fill value for the type of `array`, or NaN for bytes, which have none. */
long double cf_default_fill(const Array *array);

/* Gives `array`, which is of real or integer numbers, the type and the decoding that `attributes`
 * ask for. Fails if their meaning is unclear. */
int cf_apply(Array *array, const CfAttributes *attributes, starling_error *error);

/* Fails for the attribute `name` of `array`, whose `fault` completes "its attribute ...". */
int cf_refuse(const Array *array, const char *name, const char *fault, starling_error *error);

#endif
