/* Searches a batch of the problems of `each`. The partitioner divides it among the ranks and the
 * devices. A device takes its part in sub-batches: it is sent their rows, searches them round by
 * round, and sends back their results. */
#ifndef STARLING_EVAL_EACH_BATCH_H
#define STARLING_EVAL_EACH_BATCH_H

#include "base/error.h"
#include "eval/range.h"

#include <stdbool.h>

typedef struct Problem Problem;

/* Where a device is in its part of a batch. */
typedef struct EachProgress {
    Range left, sub_batch; /* the second has no problems between two of them */
    int round;
    int active, judged; /* of the sub-batch's problems, in this round */
    int unfetched;      /* those of the round before, or at first all */
    int64_t evaluations;
} EachProgress;

/* Set the first two. */
typedef struct EachBatch {
    Range problems;
    char *results; /* an EachResult for each problem of the job */
    bool has_begun, is_done;
    int64_t evaluations; /* once it is done */
} EachBatch;

/* Works on the batch for a fraction of a second or more. Every rank takes part. */
int each_search_batch(Problem *problem, EachBatch *batch, starling_error *error);

#endif
