/* A cost compiled with a check before each access to memory, and the thread that runs it. */
#ifndef STARLING_COMMANDS_BOUNDS_CHECKED_COST_H
#define STARLING_COMMANDS_BOUNDS_CHECKED_COST_H

#include "backend/guard.h"
#include "base/team.h"
#include "commands/bounds/regions.h"
#include "compile/compile.h"

/* A call of the user's code is given up after this time. */
enum { LONGEST_CALL_SECONDS = 5 };

/* Start from {0}. */
typedef struct CheckedCost {
    Regions regions;
    Team *team;
    Guard guard;
    _Atomic int64_t calls; /* the running thread adds 1 before each call of the user's code */
    Text binary;
    void *library; /* NULL if the compiler has no such checks */

    /* From kernels/cpu/checked.c. Those for rows and tables are NULL in a job without them. */
    void (*generate)(long long index, void *row);
    void (*prepare)(const void *x, void *p);
    unsigned (*terms)(const void *input, const void *row, void *out);
    void (*cost)(const void *x, const void *totals);
    /* Calls the job's constraint `number`, which is a function. */
    void (*constrain)(int number, const void *x, const void *totals, double *values);
    const long *row_offsets;
    const void **tables;
} CheckedCost;

/* Starts the thread, and compiles and loads the cost. Close it even if this fails. */
int checked_cost_open(CheckedCost *checked, const Cost *cost, const GeneratedSource *generated,
                      starling_error *error);

/* Ends the thread and unloads the cost. */
void checked_cost_close(CheckedCost *checked);

/* Runs `work` on the thread, and waits. If a check fails, the cost crashes or a call lasts too
 * long, it leaves `work` and sets `checked->guard.fault`. */
void checked_cost_run(CheckedCost *checked, void (*work)(void *context), void *context);

/* After such a fault, appends the "file:line: " of the user's code to `place`, if it is known. */
void checked_cost_locate(const CheckedCost *checked, Text *place);

#endif
