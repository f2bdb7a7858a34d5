/* Costs that evaluate whole batches themselves: the user's kernel, or a plugin. */
#ifndef STARLING_EVAL_CUSTOM_H
#define STARLING_EVAL_CUSTOM_H

#include "eval/program.h"

/* Opens any plugin. The rows and tables are on the device. `rows` is NULL for a job without them.
 */
int custom_open(Program *program, const Dataset *rows, starling_error *error);
void custom_close(Program *program);

/* The wave's points are on the device already. */
int custom_evaluate(Program *program, const Batch *wave, starling_error *error);

#endif
