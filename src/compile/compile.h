/* Source to machine code, through a cache on disk. Thread safe. */
#ifndef STARLING_COMPILE_COMPILE_H
#define STARLING_COMPILE_COMPILE_H

#include "compile/source.h"

/* Compiles `generated` for `target` into the empty `binary`: a shared library for a CPU, or a cubin
 * for a GPU. A cost that does not compile is STARLING_BAD_INPUT, with the compiler's words; a
 * missing compiler is STARLING_NO_RESOURCE. */
int compile(const GeneratedSource *generated, Target target, Text *binary, starling_error *error);

/* Call this if `generated` did not compile. It takes out one of the parts that Starling made of the
 * cost's trace, and returns false if there is none left. Then the cost itself is at fault. */
bool compile_with_less(GeneratedSource *generated);

/* Sets `*hash` to a value that differs between targets and compilers that may round a cost
 * differently. Checkpoints store it. */
int compile_arithmetic(const GeneratedSource *generated, Target target, uint64_t *hash,
                       starling_error *error);

/* What compile needs of a toolchain. Those there are live in toolchain/. */
typedef struct Compiler {
    /* Appends to `identity` all that decides the binary besides the source, for the cache's key. */
    int (*identify)(const GeneratedSource *generated, Target target, Text *identity,
                    starling_error *error);
    /* Compiles `source` into `binary`. If the source is at fault, fails and fills `log`. */
    int (*build)(const GeneratedSource *generated, Target target, const Text *source, Text *binary,
                 Text *log, starling_error *error);
} Compiler;

extern const Compiler SYSTEM_COMPILER, NVRTC_COMPILER;

/* Gives the `version` of the NVRTC that compiles for `target`, such as 1300 for 13.0. Fails with
 * the reason if there is none. */
int nvrtc_version(Target target, int *version, starling_error *error);

/* The most local memory that a thread of any kernel in a cubin needs. */
int64_t binary_stack_bytes(const Text *binary);

/* Whether $STARLING_CC, or else cc, is there to be run. */
bool system_compiler_exists(void);

/* Loads a `binary` from the system compiler as `*library`. Close it with dlclose. */
int system_compiler_load(const Text *binary, void **library, starling_error *error);

/* Appends to `place` the "file:line" of the user's code at `offset` in such a `binary`, for the
 * message about a crash. Appends nothing if it is not known or there is no addr2line. */
void system_compiler_locate(const Text *binary, uint64_t offset, Text *place);

#endif
