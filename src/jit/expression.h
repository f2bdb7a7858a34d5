/* Expressions to C. The C is written from the parse, so no text of a job or a header becomes code
 * and any name is allowed. */
#ifndef STARLING_JIT_EXPRESSION_H
#define STARLING_JIT_EXPRESSION_H

#include "base/text.h"
#include "jit/cost.h"
#include "jit/fields.h"

typedef struct Scope {
    const Cost *cost;
    Fields *fields; /* gains the columns that are used */
    Precision precision;
    bool is_condition; /* a `where`: it has no variables, and gives 0 or 1 */
} Scope;

/* Appends statements that return the value, in terms of `x` and `row`. */
int expression_to_c(const char *expression, const Scope *scope, Text *code, starling_error *error);

#endif
