/* Randomised coordinate search, for variables that act separately. Each point of a step is the
 * centre with one coordinate changed, by a jump of random length on any scale. If several jumps
 * improve on the centre, the next step also tries them all together. */
#ifndef STARLING_TASKS_EXPLORE_COORDINATE_SEARCH_H
#define STARLING_TASKS_EXPLORE_COORDINATE_SEARCH_H

#include "tasks/task.h"

extern const TaskFunctions COORDINATE_SEARCH;

#endif
