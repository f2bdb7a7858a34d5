/* Expressions to C. The C is written from the parse, so no text of a job or a header becomes code
 * and any name is allowed. */
#ifndef STARLING_COMPILE_EXPRESSION_EXPRESSION_H
#define STARLING_COMPILE_EXPRESSION_EXPRESSION_H

#include "base/names.h"
#include "base/text.h"
#include "compile/fields.h"
#include "model/cost.h"

/* What the names in an expression can mean, and which kind of expression it is. */
typedef struct Scope {
    const Cost *cost;
    Fields *fields; /* gains the columns that are used */
    Precision precision;
    bool is_condition;  /* a `where`: it has no variables, and gives 0 or 1 */
    bool is_constraint; /* it has totals and no columns, and works in double */
    Names names;        /* of the variables, and numbered on from them the constants */
} Scope;

/* Fills `scope->names`; call it before translating. Call names_close even if it fails. */
int scope_index(Scope *scope, starling_error *error);

/* Appends to `code` statements that return the value of `expression`, in terms of `x` and `row`. A
 * refusal shows the expression with a mark under the fault. */
int expression_to_c(const char *expression, const Scope *scope, Text *code, starling_error *error);

/* Appends to `code` statements that set an element of `c` for each relation in `expression`, in
 * terms of `x` and `total`. They start at `c[*count]` and `list[*count]`, and `*count` grows. A
 * chain such as 1 <= a <= 2 has two relations. */
int expression_constraint_to_c(const char *expression, const Scope *scope, Text *code,
                               Relation *list, int *count, starling_error *error);

#endif
