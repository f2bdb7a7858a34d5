/* Differential grouping, which finds the coordinates that act on the cost together. Two interact if
 * moving both changes the cost by other than the sum of moving each. Groups that do not interact
 * can be searched one at a time. Pairs that are known to be in one group are not tried, so a cost
 * in which all coordinates interact takes two evaluations for each. One in which none do takes one.
 */
#ifndef STARLING_TASKS_EXPLORE_GROUPING_H
#define STARLING_TASKS_EXPLORE_GROUPING_H

#include "tasks/task.h"

extern const TaskFunctions GROUPING;

/* For each coordinate, the first of its group. Final once the task has ended. */
const int *grouping_groups(Task *task, const UnitBox *box);

#endif
