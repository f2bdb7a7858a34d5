/* NVRTC's functions. A "cubin" is the length of a shared library, and then its bytes. */
#include "base/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INVALID_OPTION = 5, COMPILATION_FAILED = 6, LARGEST_LIBRARY = 1 << 28, KNOWN_COUNT = 4 };

/* Version 12 knows all but the last, and version 13 all but the first. */
static const int ARCHITECTURES[KNOWN_COUNT + 1] = {61, 75, 86, 90, 120};

static bool is_version_12(void)
{
    Dl_info own;
    return dladdr(ARCHITECTURES, &own) && strstr(own.dli_fname, "libnvrtc.so.12");
}

static const int *known_architectures(void)
{
    return ARCHITECTURES + !is_version_12();
}

static bool knows(const char *option)
{
    for (int i = 0; i < KNOWN_COUNT; i++)
        if (known_architectures()[i] == strtol(option + strlen("-arch=sm_"), NULL, 10))
            return true;
    return false;
}

int nvrtcGetNumSupportedArchs(int *count)
{
    *count = KNOWN_COUNT;
    return 0;
}

int nvrtcGetSupportedArchs(int *architectures)
{
    memcpy(architectures, known_architectures(), KNOWN_COUNT * sizeof *architectures);
    return 0;
}

int nvrtcVersion(int *major, int *minor)
{
    *major = is_version_12() ? 12 : 13;
    *minor = is_version_12() ? 4 : 0;
    return 0;
}

const char *nvrtcGetErrorString(int result)
{
    return result ? "the double's compiler failed" : "success";
}

int nvrtcCreateProgram(Text **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names)
{
    (void)name, (void)header_count, (void)headers, (void)header_names;
    *program = calloc(1, sizeof **program);
    text_format(*program, "#include \"before.hpp\"\n%s\n#include \"after.hpp\"\n", source);
    return 0;
}

int nvrtcDestroyProgram(Text **program)
{
    text_free(*program);
    free(*program);
    return 0;
}

/* The compiler's messages go to stderr. The program's text becomes the library. */
int nvrtcCompileProgram(Text *program, int option_count, const char *const *options)
{
    if (!option_count || !knows(options[0]))
        return INVALID_OPTION;
    char folder[] = "/tmp/starling-double-XXXXXX", source[PATH_MAX], library[PATH_MAX];
    if (!mkdtemp(folder))
        return COMPILATION_FAILED;
    snprintf(source, sizeof source, "%s/kernel.cpp", folder);
    snprintf(library, sizeof library, "%s/kernel.so", folder);
    char *words[] = {"c++",
                     "-std=c++20",
                     "-O1",
                     "-w",
                     "-ffp-contract=off",
                     "-shared",
                     "-fPIC",
                     "-I",
                     DOUBLE_FOLDER,
                     "-o",
                     library,
                     source,
                     "-fno-strict-aliasing",
                     "-Wl,-Bsymbolic",
                     NULL};
    starling_error error;
    pid_t child = 0;
    int status = 0;
    bool failed = file_write(source, program->data, program->length, &error) ||
                  posix_spawnp(&child, words[0], NULL, NULL, words, environ) ||
                  waitpid(child, &status, 0) < 0 || status;
    text_free(program);
    failed = failed || file_read(library, LARGEST_LIBRARY, program, &error);
    unlink(source);
    unlink(library);
    rmdir(folder);
    return failed ? COMPILATION_FAILED : 0;
}

int nvrtcGetProgramLogSize(const Text *program, size_t *size)
{
    (void)program;
    *size = 0;
    return 0;
}

int nvrtcGetProgramLog(const Text *program, char *log)
{
    (void)program;
    *log = 0;
    return 0;
}

int nvrtcGetCUBINSize(const Text *program, size_t *size)
{
    *size = sizeof program->length + program->length;
    return 0;
}

int nvrtcGetCUBIN(const Text *program, char *cubin)
{
    memcpy(mempcpy(cubin, &program->length, sizeof program->length), program->data,
           program->length);
    return 0;
}
