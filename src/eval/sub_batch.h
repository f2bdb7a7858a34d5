/* The part of a request that goes through a device's buffers at once. */
#ifndef STARLING_EVAL_SUB_BATCH_H
#define STARLING_EVAL_SUB_BATCH_H

#include "eval/request.h"

typedef struct DeviceGroup DeviceGroup;
typedef struct Program Program;

/* The request's points, or else some items of its derivatives, from `first` on. */
typedef struct SubBatch {
    const DeviceGroup *group; /* that works on it */
    const Request *request;
    int64_t first;
    int count;
} SubBatch;

#endif
