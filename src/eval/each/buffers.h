/* A program's part for `each`: its copy of the plan, and room for a sub-batch of problems. */
#ifndef STARLING_EVAL_EACH_BUFFERS_H
#define STARLING_EVAL_EACH_BUFFERS_H

#include "eval/each/problems.h"

typedef struct Program Program;

typedef struct EachBuffers {
    const EachProblems *problems;
    EachLaunch launch;
    int64_t most_problems, most_rows, most_attempts; /* at once */
    int *lists[2];                                   /* each as EachLaunch.next; they take turns */
} EachBuffers;

/* Takes the part's memory, within the program's scratch limit where that is possible. Unless the
 * program only counts, it also sends the plan and the common columns. */
void each_take_memory(Program *program, const EachProblems *problems, const Card *card);

#endif
