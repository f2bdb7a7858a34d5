/* Lets losing points drop out early.
 *
 * The chunks are read in stages. After each, those read so far give a lower bound on a point's
 * cost: the terms are never negative, or the cost rises with a maximum or a top mean and every
 * other total is already complete. A point whose bound reaches the cost that it had to beat is
 * pruned. The others are merged in the usual order, so they get the bits that they would have had
 * anyway. */
#ifndef STARLING_EVAL_PRUNING_H
#define STARLING_EVAL_PRUNING_H

#include "eval/program.h"

bool cost_can_be_pruned(const Cost *cost);

/* Fills the program's order, rank and leading. Follows the survey of all the rows. */
int pruning_choose_order(Program *program, starling_error *error);

/* The place in the order where the stage from `start` ends. */
int pruning_stage_end(const Program *program, const Batch *wave, int start);

/* Takes a point's result after a stage, and says whether it may still win. */
int pruning_judge(Program *program, const Batch *wave, int point, const double *result,
                  bool *may_win, starling_error *error);

#endif
