/* Loads the shared library of a `cost.plugin`. */
#ifndef STARLING_COMPILE_PLUGIN_H
#define STARLING_COMPILE_PLUGIN_H

#include "base/error.h"
#include "starling/plugin.h"

/* The library stays loaded, since the CUDA runtime in it may have handlers to run at exit. */
int plugin_load(const char *path, const starling_plugin **entry, starling_error *error);

/* `entry` may be NULL. */
int plugin_check(const starling_plugin *entry, starling_error *error);

#endif
