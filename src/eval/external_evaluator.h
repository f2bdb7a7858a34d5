/* The Evaluator of ask and tell, whose costs the caller works out between `submit` and `wait`.
 *
 * Constraints are evaluated at once, within `submit`: the job's own by another evaluator, and then
 * the caller's through its function. */
#ifndef STARLING_EVAL_EXTERNAL_EVALUATOR_H
#define STARLING_EVAL_EXTERNAL_EVALUATOR_H

#include "base/allocations.h"
#include "eval/evaluator.h"

typedef struct ExternalLimit ExternalLimit;

typedef struct ExternalEvaluator {
    Evaluator evaluator;
    const Request *request; /* the latest that wants costs */
    double *points;         /* those of the latest request, in doubles and without padding */

    Evaluator *compiled; /* gives the job's constraints; NULL if it has none */
    starling_constraints constraints;
    bool is_interrupted; /* their function has returned other than 0 */
    bool is_searching;   /* from now on, a request that wants no costs comes from the repair */
    Relation *relations;
    ExternalLimit *limits; /* for the relations that follow the compiled ones */
    double *values;        /* scratch */
    ValueDigits digits;
    Reply reply;
    Cluster alone;
} ExternalEvaluator;

/* No request may have more than `capacity` points. `compiled` and `constraints` may be NULL.
 * Borrows the cost, the layout and `compiled`, and takes its arrays from `memory`. */
int external_evaluator_open(ExternalEvaluator *external, const Cost *cost, const Layout *layout,
                            Evaluator *compiled, const starling_constraints *constraints,
                            int64_t capacity, Allocations *memory, starling_error *error);

/* Answers the latest request that wants costs, with each point's cost or its objectives.
 * `violations` may be NULL. */
void external_evaluator_answer(ExternalEvaluator *external, const double *values,
                               const double *violations);

#endif
