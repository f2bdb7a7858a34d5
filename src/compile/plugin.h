/* Loads the shared library of a `cost.plugin`. */
#ifndef STARLING_COMPILE_PLUGIN_H
#define STARLING_COMPILE_PLUGIN_H

#include "base/error.h"
#include "starling/plugin.h"

/* Loads the library at `path` and sets `*entry` to its checked entry. The library stays loaded,
 * since the CUDA runtime in it may have handlers to run at exit. */
int plugin_load(const char *path, const starling_plugin **entry, starling_error *error);

/* Fails if `entry` is NULL, of an unknown version, or incomplete. */
int plugin_check(const starling_plugin *entry, starling_error *error);

#endif
