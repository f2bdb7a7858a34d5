/* Finds a cost file's literal index past the end of a point, which no compiler would see, since
 * the functions take pointers. */
#ifndef STARLING_COMPILE_COST_FILE_SUBSCRIPTS_H
#define STARLING_COMPILE_COST_FILE_SUBSCRIPTS_H

#include "base/error.h"
#include "compile/cost_file/tokens.h"
#include "model/cost.h"

/* Looks at the file-scope declaration from `token` to `end`. On failure `*fault` is in the text. */
int subscripts_check(const Cost *cost, Token token, const char *end, const char **fault,
                     starling_error *error);

#endif
