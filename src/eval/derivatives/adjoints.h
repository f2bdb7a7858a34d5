/* The derivatives of the functions that read no rows; see StarlingAdjointLaunch. One device finds
 * them for all the ranks, so that even unlike ones stay in step. */
#ifndef STARLING_EVAL_DERIVATIVES_ADJOINTS_H
#define STARLING_EVAL_DERIVATIVES_ADJOINTS_H

#include "eval/sub_batch.h"
#include "runtime/deployment.h"

/* A launch with the host's arrays. */
typedef struct Adjoints {
    int count, width;
    const void *points;
    double *given, *found;
} Adjoints;

/* Takes the memory of a program's `adjoints`. */
void adjoints_take_memory(Program *program);

/* Makes zeroed arrays in `memory`, for `count` points that it borrows. */
int adjoints_open(Adjoints *adjoints, const Layout *layout, const void *points, int count,
                  Allocations *memory, starling_error *error);

/* Writes the values and gradients of `function`, such as STARLING_PREPARE_ADJOINT. The deployment's
 * work is programs. Every rank takes part. */
int adjoints_evaluate(Deployment *deployment, int function, const Adjoints *adjoints,
                      starling_error *error);

/* The four vectors of a point. */
static inline double *adjoint_totals(const Adjoints *adjoints, int64_t point)
{
    return adjoints->given + 2 * point * adjoints->width;
}

static inline double *adjoint_seeds(const Adjoints *adjoints, int64_t point)
{
    return adjoint_totals(adjoints, point) + adjoints->width;
}

static inline double *adjoint_values(const Adjoints *adjoints, int64_t point)
{
    return adjoints->found + 2 * point * adjoints->width;
}

static inline double *adjoint_gradient(const Adjoints *adjoints, int64_t point)
{
    return adjoint_values(adjoints, point) + adjoints->width;
}

/* Writes `values` as the term's input numbered `index` in `inputs`. */
void input_pack(const Layout *layout, const double *values, void *inputs, int64_t index);

#endif
