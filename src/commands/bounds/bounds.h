/* The part of `starling check` that runs a cost file on the CPU under bounds checks. */
#ifndef STARLING_COMMANDS_BOUNDS_BOUNDS_H
#define STARLING_COMMANDS_BOUNDS_BOUNDS_H

#include "base/json.h"
#include "compile/source.h"

/* Runs the cost's C at some corners of the bounds and some points inside them, on the `rows`, which
 * are prepared or NULL. An index out of range or a crash is STARLING_BAD_INPUT, with its line. Adds
 * what it covered to `root`, or a line to `warnings` if it could not run to the end. Does nothing
 * for a cost without C of the user's. */
int bounds_check(const Cost *cost, const Dataset *rows, const GeneratedSource *generated,
                 cJSON *root, Text *warnings, starling_error *error);

#endif
