/* The polish of coordinates with levels. A step that probes each coordinate one level down and up
 * alternates with one that tries what those probes predict: pairs of them, which is how an equality
 * is kept, and longer moves in the direction that seems best. */
#ifndef STARLING_TASKS_POLISH_INTEGER_SEARCH_H
#define STARLING_TASKS_POLISH_INTEGER_SEARCH_H

#include "tasks/task.h"

extern const TaskFunctions INTEGER_SEARCH;

#endif
