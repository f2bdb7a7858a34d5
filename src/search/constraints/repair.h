/* Repair moves points onto the constraints that they break, before they are evaluated. Chance would
 * never put a point on an equality, and seldom where several inequalities meet. A particle stays
 * where it was, so it sees a cost that is continuous in the whole box.
 *
 * Only constraints are evaluated here, so those that read totals take no part. Inequalities take
 * part only if the method asks for that and they are few, and never the caller's own, whose calls
 * may be slow. */
#ifndef STARLING_SEARCH_CONSTRAINTS_REPAIR_H
#define STARLING_SEARCH_CONSTRAINTS_REPAIR_H

#include "eval/evaluator.h"
#include "model/transform.h"
#include "search/interruption.h"
#include "search/options.h"
#include "tasks/repair/iterate.h"

/* Chooses the relations and the axes that take part, which are none if no axis can move. The rules
 * borrow the arrays of `transform` and `box`, and take their own from `memory`. */
int repair_rules_open(RepairRules *rules, const Evaluator *evaluator, const SearchOptions *options,
                      const Transform *transform, const UnitBox *box, bool takes_inequalities,
                      Allocations *memory, starling_error *error);

typedef struct RepairBatch {
    Evaluator *evaluator;
    const SearchOptions *options;
    const Transform *transform;
    const UnitBox *box;
    int64_t count;
    const double *positions; /* of the points in the box, one after another */
    char *points;            /* the same in the layout's precision and pitch; these are moved */
    const bool *is_repaired; /* by point; the others stay */
    double *repaired;        /* a copy of `positions`, which moves with the points */
    int *calls;              /* by point: adds those of the caller's constraint function */
    Interruption interruption;
} RepairBatch;

/* Moves the batch's points, for an evaluator that has constraints. If it is interrupted, the rest
 * stay as far as they have come. */
int repair_batch(const RepairBatch *batch, starling_error *error);

#endif
