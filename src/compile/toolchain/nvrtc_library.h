/* Finds and loads an NVRTC that can compile for a card. No one version knows every card, so a
 * process may load several. Its few functions are declared here, so that Starling builds without
 * the toolkit. Thread safe. */
#ifndef STARLING_COMPILE_TOOLCHAIN_NVRTC_LIBRARY_H
#define STARLING_COMPILE_TOOLCHAIN_NVRTC_LIBRARY_H

#include "compile/compile.h"

#include <limits.h>

/* A loaded library. Its functions have NVRTC's names, without the prefix. */
typedef struct Nvrtc {
    int (*Version)(int *major, int *minor);
    int (*GetNumSupportedArchs)(int *count);
    int (*GetSupportedArchs)(int *architectures);
    const char *(*GetErrorString)(int result);
    int (*CreateProgram)(void **program, const char *source, const char *name, int header_count,
                         const char *const *headers, const char *const *header_names);
    int (*DestroyProgram)(void **program);
    int (*CompileProgram)(void *program, int option_count, const char *const *options);
    int (*GetProgramLogSize)(void *program, size_t *size);
    int (*GetProgramLog)(void *program, char *log);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *cubin);
    int version;         /* such as 1300 for 13.0 */
    char path[PATH_MAX]; /* as it was given to dlopen */
} Nvrtc;

/* Gives the first NVRTC that knows the target's architecture and is no later than its driver. A
 * target always gets the same one, which stays loaded. If there is none, the message says what
 * was found and what to install. */
int nvrtc_find(Target target, const Nvrtc **nvrtc, starling_error *error);

enum { TOOLKIT_ROOTS = 3 };

/* The folder in which toolkit `index` may be, or NULL if that place is not set. */
const char *toolkit_root(int index);

#endif
