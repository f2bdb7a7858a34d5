/* Finds the coordinates that the cost does not depend on at a point, by moving each one down and
 * up. A real one is flat if either move changes nothing, and one with levels if neither does. */
#ifndef STARLING_TASKS_POLISH_PLATEAU_TEST_H
#define STARLING_TASKS_POLISH_PLATEAU_TEST_H

#include "tasks/task.h"

extern const TaskFunctions PLATEAU_TEST;

/* Once the task has ended: whether the cost is flat along a coordinate. */
bool plateau_test_is_flat(Task *task, const UnitBox *box, int coordinate);

#endif
