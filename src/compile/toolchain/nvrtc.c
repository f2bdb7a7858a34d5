/* Kernels for the GPU, by NVRTC, which is loaded when it is first needed and works without a GPU.
 */
#include "compile/toolchain/nvrtc_library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NVRTC_COMPILATION_FAILED = 6, MOST_OPTIONS = 16 };

typedef struct Options {
    char architecture[32], includes[2 * TOOLKIT_ROOTS][PATH_MAX];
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
    snprintf(options->architecture, sizeof options->architecture, "-arch=sm_%d%s",
             target.architecture,
             tuning_for(&generated->layout, target).products.uses_warpgroups ? "a" : "");
    while (options->list[options->count])
        options->count++;
    if (can_number_lines(generated))
        options->list[options->count++] = "-lineinfo";
    /* From CUDA 13 on, the C++ libraries are in a folder of their own. */
    for (int i = 0; generated->includes.length && i < 2 * TOOLKIT_ROOTS; i++) {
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
    const Nvrtc *nvrtc = NULL;
    TRY(nvrtc_find(target, &nvrtc, error));
    text_format(identity, "NVRTC %d %s\n", nvrtc->version, nvrtc->path);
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
    const Nvrtc *nvrtc = NULL;
    TRY(nvrtc_find(target, &nvrtc, error));
    Options options;
    choose_options(generated, target, &options);
    void *program = NULL;
    int result = nvrtc->CreateProgram(&program, source->data, "kernel.cu", 0, NULL, NULL);
    if (!result)
        result = nvrtc->CompileProgram(program, options.count, options.list);
    if (!result)
        result = fetch(program, nvrtc->GetCUBINSize, nvrtc->GetCUBIN, binary);
    else if (result == NVRTC_COMPILATION_FAILED)
        fetch(program, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog, log);
    if (program)
        nvrtc->DestroyProgram(&program);
    if (result)
        return FAIL(error, STARLING_NO_RESOURCE, "NVRTC failed: %s", nvrtc->GetErrorString(result));
    return text_status(binary, error);
}

const Compiler NVRTC_COMPILER = {identify, build};
