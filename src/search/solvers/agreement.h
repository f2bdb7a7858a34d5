/* Which of several runs have found the same optimum as the best. */
#ifndef STARLING_SEARCH_SOLVERS_AGREEMENT_H
#define STARLING_SEARCH_SOLVERS_AGREEMENT_H

#include "eval/evaluator.h"
#include "model/transform.h"
#include "search/outcome.h"

/* Sets each run's `agrees`. On a plateau, which the outcome's `is_flat` shows, equal costs prove
 * nothing and only near points agree. With `tests_plateau` it first fills that in, unless the
 * caller evaluates the cost. Those evaluations are not counted. */
int agreement_judge(Evaluator *evaluator, const Transform *transform, bool tests_plateau,
                    Outcome *outcome, starling_error *error);

#endif
