/* A program's memory. It is predicted by the very code that takes it. */
#ifndef STARLING_EVAL_PROGRAM_MEMORY_H
#define STARLING_EVAL_PROGRAM_MEMORY_H

#include "eval/program.h"

/* Takes what depends on the holding, which is ignored for a cost without rows. */
int program_hold(Program *program, const Holding *holding, int64_t allowance,
                 starling_error *error);

/* Takes the memory for a workload, so that running it takes none. */
int program_reserve(Program *program, Workload workload, starling_error *error);
void program_drop_scratch(Program *program);

/* The allowance where memory is not short. */
int64_t program_usual_allowance(const Layout *layout, int64_t rows);

typedef struct Footprint {
    int64_t bytes, reserved; /* as asked for, and as a GPU's driver rounds them */
} Footprint;

/* What the two would take on a device. */
Footprint program_footprint(const Cost *cost, const Layout *layout, const Holding *holding,
                            int64_t allowance, Workload workload);

#endif
