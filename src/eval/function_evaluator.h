/* The Evaluator of a function that the caller supplies, or of a queue of slow calls. Either gives
 * costs, objectives or residuals. An ExternalEvaluator within it takes care of the constraints. */
#ifndef STARLING_EVAL_FUNCTION_EVALUATOR_H
#define STARLING_EVAL_FUNCTION_EVALUATOR_H

#include "eval/external_evaluator.h"
#include "runtime/pool.h"

typedef struct FunctionEvaluator {
    Evaluator evaluator;
    ExternalEvaluator *external;
    starling_function function; /* unused if the evaluator has `calls` */
    Listener listener;          /* hears of long work */
    int64_t capacity;           /* the points of one call */
    double *points;             /* of one Jacobian */
    double *values;             /* what the function writes */
    Reply reply;
} FunctionEvaluator;

/* Borrows `external`, which was opened for `capacity` points, and takes its arrays from `memory`.
 * If the function ends the search, that sets `external->is_interrupted`. */
int function_evaluator_open(FunctionEvaluator *own, ExternalEvaluator *external,
                            starling_function function, Listener listener, int64_t capacity,
                            Allocations *memory, starling_error *error);

/* Points to the residuals at `point`, which last until the next request. */
int function_evaluator_residuals(const FunctionEvaluator *own, const double *point,
                                 const double **residuals, starling_error *error);

#endif
