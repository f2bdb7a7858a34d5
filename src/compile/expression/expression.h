/* Parses expressions to graphs, and translates them to C. */
#ifndef STARLING_COMPILE_EXPRESSION_EXPRESSION_H
#define STARLING_COMPILE_EXPRESSION_EXPRESSION_H

#include "base/names.h"
#include "base/text.h"
#include "compile/expression/graph.h"
#include "model/layout.h"

/* What the names in an expression can mean, and which kind of expression it is. */
typedef struct Scope {
    const Cost *cost;
    Fields *fields; /* gains the columns that are used */
    Precision precision;
    bool is_condition;  /* a `where`: it has no variables, and gives 0 or 1 */
    bool is_on_host;    /* the job's own `where`, which has no tables either */
    bool is_constraint; /* it has totals and no columns, and works in double */
    Names names;        /* of the variables, and numbered on from them the constants */
    Text *warnings;     /* gains a line each, or is NULL */
    Readers *readers;   /* by coordinate: gains the relations of a constraint, or is NULL */
} Scope;

/* Fills `scope->names`; call it before parsing. Call names_close even if it fails. */
int scope_index(Scope *scope, starling_error *error);

/* Parses `expression` into `graph`, which is to be freed even if this fails. A refusal shows the
 * expression with a mark under the fault. */
int expression_parse(const char *expression, const Scope *scope, Graph *graph,
                     starling_error *error);

/* The same for the expression of `cost` or, with `of_where`, for its `where`, in float64.
 * `warnings` may be NULL. */
int expression_parse_part(const Cost *cost, bool of_where, const Dataset *rows, Text *warnings,
                          Graph *graph, starling_error *error);

/* Appends to `code` the function that the cost's expression stands for, and sets the residuals of
 * the `layout` if it has several. See Graph for `mixes_groups`. */
int expression_cost_to_c(const Scope *scope, Text *code, Layout *layout, bool *mixes_groups,
                         starling_error *error);

/* Appends to `code` statements that return the value of a scalar `expression`, in terms of `x` and
 * `row`. */
int expression_to_c(const char *expression, const Scope *scope, Text *code, starling_error *error);

/* Appends to `code` statements that set an element of `c` for each relation in `expression`, in
 * terms of `x` and `total`. They start at `c[*count]` and `list[*count]`, and `*count` grows. A
 * chain such as 1 <= a <= 2 has two relations, as has a complex equality, and vectors have one for
 * each element. */
int expression_constraint_to_c(const char *expression, const Scope *scope, Text *code,
                               Relation *list, int *count, starling_error *error);

#endif
