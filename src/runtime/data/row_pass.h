/* A pass over all the rows on the host's threads, which drops some from a mask. */
#ifndef STARLING_RUNTIME_DATA_ROW_PASS_H
#define STARLING_RUNTIME_DATA_ROW_PASS_H

#include "backend/readers.h"
#include "compile/expression/graph.h"
#include "data/dataset_select.h"

/* It drops the rows for which the node `root` of `condition` is 0 or NaN or, without a condition,
 * those that lack a value in `column`. The columns must be prepared. */
typedef struct RowPass {
    const Dataset *rows;
    const RowMask *mask;
    ReadMeter *meter; /* or NULL */
    const Graph *condition;
    int root, column;
} RowPass;

/* Makes the pass. The mask is not counted anew. */
int row_pass_run(RowPass pass, starling_error *error);

#endif
