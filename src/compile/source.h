/* A cost turned into C, with everything about it that is fixed at compile time. */
#ifndef STARLING_COMPILE_SOURCE_H
#define STARLING_COMPILE_SOURCE_H

#include "base/text.h"
#include "compile/expression/expression.h"
#include "model/layout.h"

typedef enum Processor { PROCESSOR_CPU, PROCESSOR_GPU } Processor;

typedef struct Target {
    Processor processor;
    int architecture; /* of a GPU: 90 for compute capability 9.0 */
    int cuda_version; /* the driver's major version, or 0 if there is no driver */
} Target;

/* What a cost calls each Element. */
extern const char *const ELEMENT_TYPES[];

enum { MOST_PER_THREAD = 4, MOST_PRODUCT_COPIES = 32, MOST_EXTRA_OPTIONS = 16 };

/* The shape of kernels/gpu/product_scan.cu or warpgroup_scan.cu, which explain these. */
typedef struct ProductTuning {
    bool uses_tensor_cores, uses_warpgroups;
    bool is_sliced;
    int group_particles; /* that a warp has */
    int row_tiles,
        column_tiles; /* that it multiplies at once, in the first kernel and the second */
    int stage_rows, stages;
    int weight_place;            /* STARLING_IN_REGISTERS and so on */
    int warps;                   /* at most, in a block */
    int row_bytes, weight_bytes; /* in a stage, of a row lane and of a group of particles */
    int64_t packed_bytes;        /* all of a group's weights */
} ProductTuning;

static inline int warpgroup_shared_bytes(const ProductTuning *tuning, int warps)
{
    return (tuning->is_sliced ? tuning->stages : 1) * tuning->weight_bytes +
           warps * tuning->stages * tuning->row_bytes;
}

/* The shape of the kernels for one target. It follows from the layout alone, and the strips do not
 * depend on a GPU's architecture. */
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
    /* The scan uses the rewritten term; the gradient does; either does. */
    bool scans_products, differentiates_products, uses_products;
    ProductTuning products;
} Tuning;

/* The most particles that a GPU thread has, each with its own copy of the term. */
static inline int most_copies(const Layout *layout)
{
    return layout->products.length ? MOST_PRODUCT_COPIES : MOST_PER_THREAD;
}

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
    Readers *readers; /* by coordinate; NULL without constraints */

    /* From analysis/analysis.h. */
    Text promoted_code;      /* compiled in place of `code`, unless it is empty */
    bool has_real_quotients; /* it differs in a division */
    bool knots_may_fall;     /* of some call of interp1 */

    /* From derivatives.h. */
    Text derivative_code; /* compiled if the layout has a gradient */
    Text obstacle;        /* why the cost, or else its constraints, have no exact derivatives */

    /* From products/products.h. */
    Text product_definitions, product_code;
    Text product_obstacle; /* why a term is not rewritten, or else avoids the tensor cores */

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

/* Frees the texts and arrays of `generated`. */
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

/* Appends to `source` the whole text to compile for `target`, with the kernels and no #include
 * of ours. */
int source_assemble(const GeneratedSource *generated, Target target, Text *source,
                    starling_error *error);

/* Appends to `text` the shape of a row of `column` as C declares it, such as [3][16]. */
void source_add_extents(const Column *column, Text *text);

/* The shape of the kernels for `layout` on `target`. */
Tuning tuning_for(const Layout *layout, Target target);

/* Its part for a term with sums of products. It changes `tuning`, which is that for the written
 * term, where the rewritten one is faster. */
void tune_products(const Layout *layout, Target target, Tuning *tuning);

#endif
