/* The Evaluator whose points go to a pool's devices. */
#ifndef STARLING_EVAL_POOL_EVALUATOR_H
#define STARLING_EVAL_POOL_EVALUATOR_H

#include "eval/evaluator.h"
#include "runtime/pool.h"

typedef struct PoolEvaluator {
    Evaluator evaluator;
    Problem *problem;
    const Request *request; /* the one submitted */
    const char *device_names[MOST_DEVICES];
} PoolEvaluator;

/* Lends the problem to one search. Until it is closed, the listener hears of waits and loads, and
 * the pool's data stays where it is. */
void pool_evaluator_open(PoolEvaluator *pooled, Problem *problem, Listener listener);

/* Ends that loan. */
void pool_evaluator_close(PoolEvaluator *pooled);

/* What a problem's evaluator can do, as far as that is known before the rows are placed. */
Capabilities pool_capabilities(const Cost *cost, const Layout *layout, const Cluster *cluster);

#endif
