/* The fields of MATLAB's structs, in any version of .mat. A struct is an array with a refusal, and
 * its fields follow it under names such as "scan.E". */
#ifndef STARLING_DATA_ARRAY_MATLAB_STRUCT_H
#define STARLING_DATA_ARRAY_MATLAB_STRUCT_H

#include "data/array/archive.h"

enum { DEEPEST_STRUCT = 16, MOST_FIELDS = 10000, LONGEST_FIELD_NAME = 1024 };

/* As archive_add, for the `field` of the struct at index `parent`. The new array is the archive's
 * last. Fails beyond the limits above. */
int matlab_struct_add_field(Archive *archive, int parent, const char *field, starling_error *error);

/* Call this once the fields of the struct at `index` are added, with the `status` of that. It gives
 * the struct its refusal, which lists the fields or tells what went wrong. */
int matlab_struct_finish(Archive *archive, int index, int status, starling_error *error);

/* Fails for an `array` that is a struct with other than one element. */
int matlab_struct_refuse_array(const Array *array, starling_error *error);

/* Fails for a struct, `array`, whose fields are beyond the limits. */
int matlab_struct_refuse_size(const Array *array, starling_error *error);

/* Fails for a cell `array` that has more than texts. */
int matlab_refuse_cell(const Array *array, starling_error *error);

#endif
