/* Opens a plugin's library and checks its entry. */
#include "compile/plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

int plugin_check(const starling_plugin *entry, starling_error *error)
{
    if (!entry)
        return BAD_INPUT(error, "it does not define starling_plugin_entry; see starling/plugin.h");
    if (entry->version < 1 || entry->version > STARLING_PLUGIN_VERSION)
        return BAD_INPUT(error, "its version is %d, and this Starling knows those from 1 to %d",
                         entry->version, STARLING_PLUGIN_VERSION);
    if (!entry->open || !entry->evaluate ||
        !(entry->processors & (STARLING_ON_CPU | STARLING_ON_GPU)))
        return BAD_INPUT(error,
                         "its starling_plugin_entry needs `processors`, `open` and `evaluate`");
    return 0;
}

static int open_library(const char *path, const starling_plugin **entry, starling_error *error)
{
    char *whole = realpath(path, NULL);
    if (!whole)
        return BAD_INPUT(error, "%s", strerror(errno));
    void *library = dlopen(whole, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    free(whole);
    if (!library)
        return BAD_INPUT(error, "%s", dlerror());
    *entry = dlsym(library, "starling_plugin_entry");
    dlclose(library);
    return plugin_check(*entry, error);
}

int plugin_load(const char *path, const starling_plugin **entry, starling_error *error)
{
    return open_library(path, entry, error)
               ? error_prefix(error, "cost.plugin: cannot load %s: ", path)
               : 0;
}
