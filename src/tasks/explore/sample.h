/* A task of one step, which evaluates the points that it is given. */
#ifndef STARLING_TASKS_EXPLORE_SAMPLE_H
#define STARLING_TASKS_EXPLORE_SAMPLE_H

#include "tasks/task.h"

extern const TaskFunctions SAMPLE;

#endif
