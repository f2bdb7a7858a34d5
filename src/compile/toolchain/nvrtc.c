/* Kernels for the GPU, by NVRTC, which is loaded when it is first needed and works without a GPU.
 * Its few functions are declared here, so that this file builds without the toolkit. */
#include "config.h"

#include "compile/compile.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NVRTC_INVALID_OPTION = 5, NVRTC_COMPILATION_FAILED = 6, MOST_OPTIONS = 16, ROOT_COUNT = 3 };

typedef struct Nvrtc {
    int (*Version)(int *major, int *minor);
    const char *(*GetErrorString)(int result);
    int (*CreateProgram)(void **program, const char *source, const char *name, int header_count,
                         const char *const *headers, const char *const *header_names);
    int (*DestroyProgram)(void **program);
    int (*CompileProgram)(void *program, int option_count, const char *const *options);
    int (*GetProgramLogSize)(void *program, size_t *size);
    int (*GetProgramLog)(void *program, char *log);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *cubin);
} Nvrtc;

static Nvrtc nvrtc;
static int loaded_version;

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

/* Where toolkits may be. NULL for a place that is not set. */
static const char *toolkit_root(int index)
{
    const char *roots[ROOT_COUNT] = {getenv("CUDA_HOME"), CUDA_ROOT, "/usr/local/cuda"};
    return roots[index];
}

/* A driver cannot load the code of a later major version. */
static void *open_library(int cuda_version)
{
    const char *chosen = getenv("STARLING_NVRTC");
    if (chosen && *chosen)
        return open_path(chosen);
    void *library = NULL;
    char path[PATH_MAX];
    for (int major = cuda_version ? cuda_version : 13; major >= 12 && !library; major--) {
        snprintf(path, sizeof path, "libnvrtc.so.%d", major);
        library = open_path(path);
        for (int i = 0; i < 2 * ROOT_COUNT && !library; i++) {
            if (!toolkit_root(i / 2))
                continue;
            snprintf(path, sizeof path, "%s/%s/libnvrtc.so.%d", toolkit_root(i / 2),
                     i % 2 ? "lib" : "lib64", major);
            library = open_path(path);
        }
    }
    return library;
}

static int load(int cuda_version, starling_error *error)
{
    void *library = open_library(cuda_version);
    bool complete = library;
#define BIND(name) complete = complete && (*(void **)&nvrtc.name = dlsym(library, "nvrtc" #name))
    BIND(Version), BIND(GetErrorString), BIND(CreateProgram), BIND(DestroyProgram);
    BIND(CompileProgram), BIND(GetProgramLogSize), BIND(GetProgramLog), BIND(GetCUBINSize);
    BIND(GetCUBIN);
    int major = 0, minor = 0;
    if (!complete || nvrtc.Version(&major, &minor) != 0 || major < 12)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "NVRTC 12 or later, and no later than the driver, was not found. Install the "
                    "CUDA toolkit, or set STARLING_NVRTC to the path of libnvrtc.so");
    loaded_version = 100 * major + minor;
    return 0;
}

int nvrtc_version(int cuda_version, int *version, starling_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    int status = loaded_version ? 0 : load(cuda_version, error);
    *version = loaded_version;
    pthread_mutex_unlock(&lock);
    return status;
}

typedef struct Options {
    char architecture[32], includes[2 * ROOT_COUNT][PATH_MAX];
    const char *list[MOST_OPTIONS];
    int count;
} Options;

static bool is_plain(const char *text, size_t length)
{
    for (const unsigned char *c = (const unsigned char *)text; length--; c++)
        if (*c && (*c < ' ' || *c > '~' || *c == '"' || *c == '\\'))
            return false;
    return true;
}

/* Line numbers let compute-sanitizer name the cost's line. For them NVRTC copies each path, and the
 * working folder before it, into its assembly without escaping. */
static bool can_number_lines(const GeneratedSource *generated)
{
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) && is_plain(folder, strlen(folder)) &&
           is_plain(generated->paths.data, generated->paths.length);
}

static void choose_options(const GeneratedSource *generated, Target target, Options *options)
{
    /* 117 and 940 are a missing return value, and 61 an integer overflow; 177 and 550 are unused
     * names. */
    *options = (Options){.list = {options->architecture, "-std=c++20", "-default-device",
                                  "--diag-error=61,117,940", "--diag-suppress=177,550",
                                  generated->layout.fast_math ? "--prec-div=false" : NULL,
                                  "--prec-sqrt=false"}};
    snprintf(options->architecture, sizeof options->architecture, "-arch=sm_%d",
             target.architecture);
    while (options->list[options->count])
        options->count++;
    if (can_number_lines(generated))
        options->list[options->count++] = "-lineinfo";
    /* From CUDA 13 on, the C++ libraries are in a folder of their own. */
    for (int i = 0; generated->includes.length && i < 2 * ROOT_COUNT; i++) {
        if (!toolkit_root(i / 2))
            continue;
        snprintf(options->includes[i], PATH_MAX, "-I%s/include%s", toolkit_root(i / 2),
                 i % 2 ? "/cccl" : "");
        options->list[options->count++] = options->includes[i];
    }
}

static int identify(const GeneratedSource *generated, Target target, Text *identity,
                    starling_error *error)
{
    int version = 0;
    TRY(nvrtc_version(target.cuda_version, &version, error));
    const char *chosen = getenv("STARLING_NVRTC");
    text_format(identity, "NVRTC %d %s\n", version, chosen ? chosen : "");
    Options options;
    choose_options(generated, target, &options);
    for (int i = 0; i < options.count; i++)
        text_format(identity, "%s\n", options.list[i]);
    return 0;
}

static int fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                 Text *text)
{
    size_t size = 0;
    TRY(get_size(program, &size));
    *text = (Text){calloc(size + 1, 1), size, (int64_t)size + 1, false};
    if (!text->data)
        *text = (Text){.failed = true};
    return text->data ? get(program, text->data) : 0;
}

static int build(const GeneratedSource *generated, Target target, const Text *source, Text *binary,
                 Text *log, starling_error *error)
{
    Options options;
    choose_options(generated, target, &options);
    void *program = NULL;
    int result = nvrtc.CreateProgram(&program, source->data, "kernel.cu", 0, NULL, NULL);
    if (!result)
        result = nvrtc.CompileProgram(program, options.count, options.list);
    if (!result)
        result = fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, binary);
    else if (result == NVRTC_COMPILATION_FAILED)
        fetch(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, log);
    if (program)
        nvrtc.DestroyProgram(&program);
    if (result == NVRTC_INVALID_OPTION)
        return FAIL(error, STARLING_NO_RESOURCE,
                    "NVRTC %d.%d cannot compile for compute capability %d.%d. Set STARLING_NVRTC "
                    "to the libnvrtc.so of a toolkit that can",
                    loaded_version / 100, loaded_version % 100, target.architecture / 10,
                    target.architecture % 10);
    if (result)
        return FAIL(error, STARLING_NO_RESOURCE, "NVRTC failed: %s", nvrtc.GetErrorString(result));
    return text_status(binary, error);
}

const Compiler NVRTC_COMPILER = {identify, build};
