/* Costs that evaluate whole batches themselves: the user's kernel, or a plugin. */
#ifndef STARLING_EVAL_CUSTOM_H
#define STARLING_EVAL_CUSTOM_H

#include "eval/sub_batch.h"
#include "runtime/deployment.h"

typedef struct CustomCost {
    struct OpenPlugin *plugin; /* NULL for a kernel */
    void *scratch;             /* on the device: cost.custom.scratch_bytes for each point */
} CustomCost;

/* A DeviceTask that calls a plugin's `open`. Run it once the rows and tables are on the device. */
int custom_open(ActiveDevice *active, void *context, starling_error *error);

/* Calls the plugin's `close`, if one is open and has not crashed. */
void custom_close(Program *program);

/* Writes the costs of a sub-batch. */
int custom_evaluate(Program *program, const SubBatch *batch, starling_error *error);

#endif
