/* A cost turned into C, with everything about it that is fixed at compile time. */
#ifndef STARLING_COMPILE_SOURCE_H
#define STARLING_COMPILE_SOURCE_H

#include "base/text.h"
#include "compile/expression/expression.h"
#include "model/layout.h"

typedef enum Processor { PROCESSOR_CPU, PROCESSOR_GPU } Processor;

/* What a cost calls each Element. */
extern const char *const ELEMENT_TYPES[];

enum { MOST_PER_THREAD = 4, MOST_EXTRA_OPTIONS = 16 };

/* The shape of the kernels on one kind of processor. It follows from the layout alone. */
typedef struct Tuning {
    /* With rows: on a GPU they pass through shared memory, on a CPU they are transposed. Without
     * rows the same holds for points. */
    bool staged;
    int longest_strip, shortest_strip; /* in rows */
    int tile_rows;                     /* staged at once */
    int group_rows;                    /* unrolled together */
    int per_thread;                    /* particles */
    int input_place;                   /* STARLING_IN_REGISTERS and so on */
    int shared_pitch;                  /* reals between inputs in shared memory */
    int step_blocks;                   /* blocks to fit in starling_step */
    int scan_blocks; /* blocks to fit in starling_scan; 0 leaves it to the compiler */
} Tuning;

typedef struct GeneratedSource {
    Layout layout;
    Fields fields;
    Text includes;    /* a kernel's system headers, which cannot be read inside a namespace */
    Text definitions; /* the macros that kernels/ needs */
    Text code;        /* the user's, and what was generated from expressions */
    Text hint;        /* to follow a compiler's errors */
    Text warnings;    /* a line each */
    Text paths;       /* of the cost's files, each ending in a NUL */
    Text hashes;      /* a uint64_t for each of those, as it was read */
    Relation relations[MOST_CONSTRAINTS];

    /* From analysis/analysis.h. */
    Text promoted_code;      /* compiled in place of `code`, unless it is empty */
    bool has_real_quotients; /* it differs in a division */
    bool knots_may_fall;     /* of some call of interp1 */

    /* From derivatives.h. */
    Text derivative_code; /* compiled if the layout has a gradient */
    Text obstacle;        /* why the cost, or else its constraints, have no exact derivatives */

    /* NULL, or further options for the system compiler, ending with NULL. The cache does not know
     * of them, so they are only for a direct call of Compiler.build. */
    const char *const *extra_options;
    uint64_t converted_data; /* the data_bit of each integer source that a file may make a real */
} GeneratedSource;

/* The bit for the field with this `place`, or for a table, whose places follow those of the fields.
 * Every 64th shares one. */
static inline uint64_t data_bit(int place)
{
    return UINT64_C(1) << place % 64;
}

/* Turns `cost` into `generated`. `rows` is NULL for a job without them. Call source_free even after
 * a failure. */
int source_generate(const Cost *cost, const Dataset *rows, Precision precision,
                    GeneratedSource *generated, starling_error *error);

/* Frees the texts of `generated`. */
void source_free(GeneratedSource *generated);

/* A hash of all in `generated` that decides the results. It does not depend on where the files
 * are. */
uint64_t source_hash(const GeneratedSource *generated);

/* The code that is compiled, without the definitions and the kernels. */
static inline const Text *source_code(const GeneratedSource *generated)
{
    return generated->promoted_code.length ? &generated->promoted_code : &generated->code;
}

/* Appends to `source` the embedded file `name`, with those that it includes. */
void source_add_embedded(const char *name, Text *source);

/* Appends to `source` the whole text to compile for `processor`, with the kernels and no #include
 * of ours. */
int source_assemble(const GeneratedSource *generated, Processor processor, Text *source,
                    starling_error *error);

/* Appends to `text` the shape of a row of `column` as C declares it, such as [3][16]. */
void source_add_extents(const Column *column, Text *text);

/* The shape of the kernels for `layout` on `processor`. */
Tuning tuning_for(const Layout *layout, Processor processor);

#endif
