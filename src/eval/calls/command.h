/* The calls of a cost.command, as processes of this machine.
 *
 * Each is started without a shell, in a new empty folder, and leads a process group. When it ends
 * or is cancelled, that group is killed and the folder is removed. */
#ifndef STARLING_EVAL_CALLS_COMMAND_H
#define STARLING_EVAL_CALLS_COMMAND_H

#include "eval/calls/arguments.h"

/* Gives `calls` with so many `slots`. They borrow the `line`, and last until `memory` is freed, by
 * when none may be running. */
int command_calls_open(const CommandLine *line, int slots, Allocations *memory,
                       starling_calls *calls, starling_error *error);

#endif
