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
} EachProgress;

/* Begins a batch of `problems`, unless that is NULL, and works on the batch for a fraction of a
 * second or more. Once it `is_done`, `results` has its EachResults, at the places of their
 * problems. Every rank takes part. */
int each_search_batch(Problem *problem, const Range *problems, char *results, bool *is_done,
                      starling_error *error);

#endif
