/* The parts of a request that ask for derivatives. Every rank makes the same calls. */
#ifndef STARLING_EVAL_DERIVATIVES_DERIVATIVES_H
#define STARLING_EVAL_DERIVATIVES_DERIVATIVES_H

#include "eval/problem.h"

/* Writes the request's `gradients`. It is in gradients.c. */
int gradients_evaluate(Problem *problem, const Request *request, starling_error *error);

/* Writes the request's `normal_equations`. It is in normal_equations.c. */
int normal_equations_evaluate(Problem *problem, const Request *request, starling_error *error);

/* Compares the traced functions with the written ones at a few points. Sets `*doubt` to the reason
 * why they cannot be trusted, and otherwise to NULL. It is in verification.c. */
int derivatives_verify(Problem *problem, const char **doubt, starling_error *error);

#endif
