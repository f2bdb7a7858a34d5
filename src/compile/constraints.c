/* Generates the C of a job's constraints, for kernels/common/constraints.h. */
#include "compile/definitions.h"

#include <stdlib.h>

static int add_call(const CostFile *file, const Constraint *constraint, GeneratedSource *generated,
                    starling_error *error)
{
    const bool has_totals = constraint->reads_totals;
    int *count = &generated->layout.relation_count;
    if (!cost_file_defines(file, constraint->function))
        return BAD_INPUT(error, "the cost's file must define `void %s(const real *x, %sdouble *c)`",
                         constraint->function, has_totals ? "const Totals *total, " : "");
    if (constraint->count > MOST_CONSTRAINTS - *count)
        return BAD_INPUT(error, "a job has at most %d constraints", MOST_CONSTRAINTS);
    text_format(file->code, "%s(starling_x, %sstarling_c + %d);\n", constraint->function,
                has_totals ? "(const Totals *)starling_named, " : "", *count);
    const Relation relation = {constraint->is_equality, .reads_totals = has_totals};
    for (int i = 0; i < constraint->count; i++)
        generated->relations[(*count)++] = relation;
    for (int i = 0; i < generated->layout.dimension; i++)
        generated->readers[i] |= relation_as_reader(relation);
    return 0;
}

int constraints_to_c(Scope scope, const CostFile *file, GeneratedSource *generated,
                     starling_error *error)
{
    const Cost *cost = scope.cost;
    if (!cost->constraint_count)
        return 0;
    scope.is_constraint = true;
    scope.readers = generated->readers = calloc((size_t)cost->dimension, sizeof(Readers));
    if (!scope.readers)
        return NO_MEMORY(error);
    text_add(&generated->code,
             "STARLING_USER_INLINE void starling_relate(const real *x, const double "
             "*total, double *c)\n{\n");
    text_add(file->code,
             "\n#line 1 \"generated from the job's constraints\"\nSTARLING_USER_INLINE void "
             "starling_call_constraints(const real *starling_x, const void *starling_named, double "
             "*starling_c)\n{\n");
    for (int i = 0; i < cost->constraint_count; i++) {
        const Constraint *constraint = &cost->constraints[i];
        text_add(&generated->code, "{\n");
        if (constraint->function
                ? add_call(file, constraint, generated, error)
                : expression_constraint_to_c(constraint->expression, &scope, &generated->code,
                                             generated->relations,
                                             &generated->layout.relation_count, error))
            return error_prefix(error, "constraints[%d], ", i);
        text_add(&generated->code, "}\n");
    }
    for (int i = 0; i < generated->layout.relation_count; i++)
        generated->layout.equality_count += generated->relations[i].is_equality;
    text_add(&generated->code, "}\n");
    text_add(file->code, "}\n");
    return 0;
}
