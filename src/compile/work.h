/* Counts the work of a cost, by which its devices and the sizes of its islands are chosen. */
#ifndef STARLING_COMPILE_WORK_H
#define STARLING_COMPILE_WORK_H

#include "compile/source.h"

typedef struct Work {
    double operations; /* about how many instructions the cost takes, or with rows its term */
    bool is_partial;   /* it cannot be traced, so those are only the ones before the obstacle */
} Work;

int work_count(const Cost *cost, const GeneratedSource *generated, Work *work,
               starling_error *error);

#endif
