/* A task of one step, which evaluates the points that it is given. */
#ifndef STARLING_METHODS_AUTO_EXPLORE_SAMPLE_H
#define STARLING_METHODS_AUTO_EXPLORE_SAMPLE_H

#include "methods/auto/task.h"

extern const TaskFunctions SAMPLE;

#endif
