/* Finds whether the last bits of a sum can matter by more than their size.
 *
 * In plain arithmetic, the sum of a row of dummy variables is exactly one weight. It then ties with
 * a threshold that has that weight's value, and the term may count on that. Tensor cores lose such
 * a tie. */
#ifndef STARLING_COMPILE_PRODUCTS_THRESHOLDS_H
#define STARLING_COMPILE_PRODUCTS_THRESHOLDS_H

#include "base/allocations.h"
#include "compile/source.h"
#include "compile/tape/tape.h"

/* Sets `*has_thresholds` if the `rest` of a split term takes a sum, by operations that can be
 * exact, to a comparison, a rounding or the edge of a function's domain. The cost's totals,
 * constraints and declarations count too. */
int thresholds_find(const Tape *rest, const Cost *cost, const GeneratedSource *generated,
                    Allocations *memory, bool *has_thresholds, starling_error *error);

#endif
