/* `eval` and `check` for a job whose cost is a command. */
#ifndef STARLING_COMMANDS_COMMAND_COST_H
#define STARLING_COMMANDS_COMMAND_COST_H

#include "job/external_search.h"

/* Calls it once, and adds its cost to `root`. A call that fails is an error. */
int command_cost_evaluate(const starling_job *job, const double *point, Listener listener,
                          cJSON *root, starling_error *error);

/* Adds the arguments of a first call to `root`, and makes none. */
int command_cost_check(const starling_job *job, cJSON *root, starling_error *error);

#endif
