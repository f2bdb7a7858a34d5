#include "config.h"

#include "compile/toolchain/nvrtc_library.h"

#include "base/number.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13, MOST_ARCHITECTURES = 128, MOST_TARGETS = 32 };

/* The search for one target's library. */
typedef struct Choice {
    Nvrtc nvrtc;
    Target target;
    char refusal[160]; /* why the first library that could be loaded does not serve, or "" */
    bool is_too_old;   /* the card is, for that library */
} Choice;

const char *toolkit_root(int index)
{
    const char *roots[TOOLKIT_ROOTS] = {getenv("CUDA_HOME"), CUDA_ROOT, "/usr/local/cuda"};
    return roots[index];
}

/* NVRTC opens its built-ins by name alone, so one outside the search path needs them loaded. */
static void *open_path(const char *path)
{
    const char *slash = strrchr(path, '/');
    char pattern[PATH_MAX];
    glob_t found = {0};
    if (slash && access(path, F_OK) == 0) {
        snprintf(pattern, sizeof pattern, "%.*s/libnvrtc-builtins.so.*", (int)(slash - path), path);
        if (glob(pattern, 0, NULL, &found) == 0)
            dlopen(found.gl_pathv[0], RTLD_NOW);
        globfree(&found);
    }
    return dlopen(path, RTLD_NOW);
}

/* Loads the library at `nvrtc->path`, and returns whether it is an NVRTC of version 12 or later. */
static bool load(Nvrtc *nvrtc)
{
    void *library = open_path(nvrtc->path);
    bool complete = library;
#define BIND(name) complete = complete && (*(void **)&nvrtc->name = dlsym(library, "nvrtc" #name))
    BIND(Version), BIND(GetErrorString), BIND(CreateProgram), BIND(DestroyProgram);
    BIND(CompileProgram), BIND(GetProgramLogSize), BIND(GetProgramLog), BIND(GetCUBINSize);
    BIND(GetCUBIN), BIND(GetNumSupportedArchs), BIND(GetSupportedArchs);
    int major = 0, minor = 0;
    if (!complete || nvrtc->Version(&major, &minor) != 0)
        return false;
    nvrtc->version = 100 * major + minor;
    return major >= OLDEST_MAJOR;
}

/* Returns whether the library at the choice's path serves its target. A driver cannot load the code
 * of a later major version. */
static bool try_library(Choice *choice)
{
    const Nvrtc *nvrtc = &choice->nvrtc;
    int known[MOST_ARCHITECTURES], count = 0;
    if (!load(&choice->nvrtc) || nvrtc->GetNumSupportedArchs(&count) || count < 1 ||
        count > MOST_ARCHITECTURES || nvrtc->GetSupportedArchs(known))
        return false;
    const int major = nvrtc->version / 100, minor = nvrtc->version % 100;
    const int wanted = choice->target.architecture, driver = choice->target.cuda_version;
    const bool is_too_late = driver && major > driver;
    for (int i = 0; !is_too_late && i < count; i++)
        if (known[i] == wanted)
            return true;
    if (*choice->refusal)
        return false;
    choice->is_too_old = wanted < known[0];
    if (is_too_late)
        snprintf(choice->refusal, sizeof choice->refusal,
                 "NVRTC %d.%d is later than the driver, which is of CUDA %d", major, minor, driver);
    else
        snprintf(choice->refusal, sizeof choice->refusal,
                 "NVRTC %d.%d cannot compile for compute capability %d.%d", major, minor,
                 wanted / 10, wanted % 10);
    return false;
}

static bool try_toolkit(Choice *choice, const char *root, int major)
{
    static const char *const FOLDERS[] = {"lib64", "lib"};
    for (int i = 0; root && i < COUNT_OF(FOLDERS); i++) {
        snprintf(choice->nvrtc.path, PATH_MAX, "%s/%s/libnvrtc.so.%d", root, FOLDERS[i], major);
        if (try_library(choice))
            return true;
    }
    return false;
}

/* An upgrade moves /usr/local/cuda to the new toolkit, and leaves the earlier ones beside it. */
static bool try_other_toolkits(Choice *choice, int major)
{
    char pattern[32];
    snprintf(pattern, sizeof pattern, "/usr/local/cuda-%d*", major);
    glob_t found = {0};
    size_t left = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    while (left && !try_toolkit(choice, found.gl_pathv[left - 1], major))
        left--;
    globfree(&found);
    return left > 0;
}

static bool try_usual_places(Choice *choice)
{
    const int driver = choice->target.cuda_version;
    for (int major = driver ? driver : NEWEST_MAJOR; major >= OLDEST_MAJOR; major--) {
        snprintf(choice->nvrtc.path, PATH_MAX, "libnvrtc.so.%d", major);
        if (try_library(choice))
            return true;
        for (int i = 0; i < TOOLKIT_ROOTS; i++)
            if (try_toolkit(choice, toolkit_root(i), major))
                return true;
        if (try_other_toolkits(choice, major))
            return true;
    }
    return false;
}

/* STARLING_NVRTC has paths with colons between them. An empty one stands for the usual places. */
static bool try_all(Choice *choice)
{
    const char *paths = getenv("STARLING_NVRTC");
    paths = paths ? paths : "";
    do {
        const int length = (int)strcspn(paths, ":");
        snprintf(choice->nvrtc.path, PATH_MAX, "%.*s", length, paths);
        if (length ? try_library(choice) : try_usual_places(choice))
            return true;
        paths += length;
    } while (*paths++);
    return false;
}

static int choose(Choice *choice, starling_error *error)
{
    if (try_all(choice))
        return 0;
    if (!*choice->refusal)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "NVRTC 12 or later, and no later than the driver, was not found. Install the "
                    "CUDA toolkit, or set STARLING_NVRTC to the path of libnvrtc.so");
    return FAIL(error, STARLING_NO_RESOURCE, "%s. Set STARLING_NVRTC to the libnvrtc.so of %s",
                choice->refusal,
                choice->is_too_old
                    ? "CUDA 12, which `pip install nvidia-cuda-nvrtc-cu12` fetches"
                    : "a toolkit that knows the card and is no later than the driver");
}

int nvrtc_find(Target target, const Nvrtc **nvrtc, starling_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Choice choices[MOST_TARGETS];
    static int count;
    pthread_mutex_lock(&lock);
    int index = 0, status = 0;
    while (index < count && choices[index].target.architecture != target.architecture)
        index++;
    if (index == MOST_TARGETS) {
        status = FAIL(error, STARLING_NO_RESOURCE, "there are over %d kinds of GPU", MOST_TARGETS);
    } else if (index == count) {
        choices[index] = (Choice){.target = target};
        status = choose(&choices[index], error);
        count += !status;
    }
    *nvrtc = status ? NULL : &choices[index].nvrtc;
    pthread_mutex_unlock(&lock);
    return status;
}

int nvrtc_version(Target target, int *version, starling_error *error)
{
    const Nvrtc *nvrtc = NULL;
    TRY(nvrtc_find(target, &nvrtc, error));
    *version = nvrtc->version;
    return 0;
}
