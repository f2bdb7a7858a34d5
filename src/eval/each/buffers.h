/* A program's part for `each`: its copy of the plan, and room for a sub-batch of problems. */
#ifndef STARLING_EVAL_EACH_BUFFERS_H
#define STARLING_EVAL_EACH_BUFFERS_H

#include "eval/each/problems.h"
#include "eval/range.h"

typedef struct Program Program;

/* The results of so few of a sub-batch's problems are quicker to gather than all are to copy. */
enum { GATHERED_ONE_IN = 8 };

typedef struct EachBuffers {
    const EachProblems *problems;
    EachLaunch launch;
    int64_t most_problems, most_rows, most_attempts; /* at once */
    bool holds_all_rows;                             /* they were sent when they were loaded */
    int64_t *row_starts;                             /* of the problems whose rows it holds */
    int *lists[3];                                   /* each as EachLaunch.next */
} EachBuffers;

/* Takes the part's memory, within the program's scratch limit where that is possible. Unless the
 * program only counts, it also sends the plan and the common columns. */
void each_take_memory(Program *program, const EachProblems *problems, const Card *card);

/* Sends the rows of some problems and their starts, for which there must be room. */
int each_send_rows(Program *program, Range range, starling_error *error);

/* These fetch results into those of the sub-batch, while kernels may be running. The first takes
 * all `count`, and the second those that have been gathered for the `problems` on the device. */
int each_fetch_results(Program *program, int64_t count, char *results, starling_error *error);
int each_fetch_gathered(Program *program, const int *problems, int count, char *results,
                        starling_error *error);

#endif
