/* Islands read all the rows. Where a job has asked for those to be sharded or streamed, each device
 * has a copy for the islands too, so that the placement changes no result. */
#ifndef STARLING_EVAL_ISLANDS_ROWS_H
#define STARLING_EVAL_ISLANDS_ROWS_H

#include "eval/sub_batch.h"
#include "runtime/deployment.h"

typedef struct IslandRows {
    char *columns[STARLING_MOST_COLUMNS]; /* by field of Row */
} IslandRows;

/* Takes the copy's memory from the program's fixed arena, if it needs one. */
void island_rows_take_memory(Program *program);

/* Fills the copies. Call it after admission. */
int island_rows_load(Deployment *deployment, starling_error *error);

#endif
