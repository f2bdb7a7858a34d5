/* The parts of a request that ask for derivatives. Every rank makes the same calls. */
#ifndef STARLING_EVAL_DERIVATIVES_DERIVATIVES_H
#define STARLING_EVAL_DERIVATIVES_DERIVATIVES_H

#include "eval/problem.h"

/* Whether gradients_evaluate needs the totals at the points. These two are in gradients.c. */
bool gradients_need_totals(const Problem *problem, const Gradients *wanted);

/* Writes the request's `gradients`. It overwrites the `totals` and the `levels` at their points,
 * which are as in a request, or NULL if it needs none. */
int gradients_evaluate(Problem *problem, const Request *request, double *totals, Levels *levels,
                       starling_error *error);

/* Writes the request's `normal_equations`. It is in normal_equations.c. */
int normal_equations_evaluate(Problem *problem, const Request *request, starling_error *error);

/* Compares the traced functions with the written ones at a few points. Sets `*doubt` to the reason
 * why they cannot be trusted, and otherwise to NULL. It is in verification.c. */
int derivatives_verify(Problem *problem, const char **doubt, starling_error *error);

#endif
