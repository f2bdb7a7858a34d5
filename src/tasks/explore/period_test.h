/* Finds the angles among the coordinates. An angle that is given as a plain range has a false
 * optimum at each of its bounds, where a polish stops though the way goes on from the other. A
 * coordinate with tests left is periodic if the cost has the same value and slope at both. */
#ifndef STARLING_TASKS_EXPLORE_PERIOD_TEST_H
#define STARLING_TASKS_EXPLORE_PERIOD_TEST_H

#include "tasks/task.h"

extern const TaskFunctions PERIOD_TEST;

/* The coordinates with tests left. The task needs at least one. */
int period_test_candidates(const UnitBox *box);

/* Once the task has ended, gives `box` what it has found. */
void period_test_apply(Task *task, UnitBox *box);

#endif
