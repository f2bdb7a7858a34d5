/* A tape is one of a cost's functions as a list of operations on single numbers, with its loops
 * unrolled and its branches turned into selections. Each node comes after its operands, and is
 * known by its number. Node 0 stands for "none", and an operation on none gives none.
 *
 * The tracer records a tape, differentiate.h extends it, and to_c.h writes it as C. */
#ifndef STARLING_COMPILE_TAPE_TAPE_H
#define STARLING_COMPILE_TAPE_TAPE_H

#include "base/text.h"
#include "compile/tape/primitives.h"

/* C's arithmetic types, in the order of its conversions. */
typedef enum Scalar {
    SCALAR_BOOL,
    SCALAR_INT8,
    SCALAR_UINT8,
    SCALAR_INT16,
    SCALAR_UINT16,
    SCALAR_INT,
    SCALAR_UNSIGNED,
    SCALAR_LONG,
    SCALAR_UNSIGNED_LONG,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALARS
} Scalar;

extern const char *const SCALAR_NAMES[SCALARS];
extern const int SCALAR_BYTES[SCALARS];

static inline bool scalar_is_floating(Scalar type)
{
    return type >= SCALAR_FLOAT;
}

/* The arguments, and for a partial derivative also the result. */
enum { TAPE_OPERANDS = MOST_ARGUMENTS + 1 };

typedef struct TapeNode {
    Opcode opcode;
    Scalar type;
    const char *form; /* see primitives.h */
    union {
        double real; /* these two are a constant's, by its type */
        int64_t integer;
    };
    int array; /* of a load */
    int operands[TAPE_OPERANDS];
    bool reads_point; /* it depends on the variables */
    bool is_active;   /* and may have a derivative by them */
} TapeNode;

/* What a function can load from: its input, the totals, a field of its row, or a table. */
typedef struct TapeArray {
    char address[200]; /* of its first number, in C */
    Scalar type;
    int64_t length;
    bool is_active;
    int gradient_place;  /* of an active one's first number */
    int64_t first_value; /* if it has no address, its constants start here in Tape.listed */
} TapeArray;

/* Start from {0}. After a failed allocation, which sets `failed`, new nodes are none. */
typedef struct Tape {
    TapeNode *nodes;
    int64_t count, capacity;
    TapeArray *arrays;
    int64_t array_count, array_capacity;
    int *listed;
    int64_t listed_count, listed_capacity;
    int *outputs; /* the function's results */
    int output_count;
    bool may_jump; /* some real can change in a step as the variables change */

    int *leaves; /* a hash table, by which each leaf has one node */
    int64_t leaf_count, leaf_capacity;
    bool failed;
} Tape;

/* Frees what the tape holds, and leaves it as {0}. */
void tape_free(Tape *tape);

/* Makes the empty `copy` equal to `tape`. */
void tape_copy(const Tape *tape, Tape *copy);

/* About how many instructions its nodes take. */
double tape_operations(const Tape *tape);

/* Appends `node` as it is, but for its flags. Pointers to nodes do not last over this call, or over
 * any below. */
int tape_add(Tape *tape, TapeNode node);

/* These give a constant, converted to `type`. */
int tape_real(Tape *tape, Scalar type, double value);
int tape_integer(Tape *tape, Scalar type, int64_t value);

/* Appends `array`, and returns its number. */
int tape_add_array(Tape *tape, const TapeArray *array);

/* The number of an array of the `count` constants in `nodes`, which have one type. */
int tape_list_constants(Tape *tape, const int *nodes, int64_t count);

/* The element of `array` at the node `index`, which is a long that is always in range. */
int tape_load(Tape *tape, int array, int index);

/* The three below are in folding.c. They work out what can be known, and add a node otherwise. */

/* `node` converted to `type`. */
int tape_cast(Tape *tape, int node, Scalar type);

/* The operation on up to three nodes. They have one type, but for a selection's condition and a
 * shift's distance. Conditions are ints that are 0 or 1. */
int tape_apply(Tape *tape, Opcode opcode, int a, int b, int c);

/* The condition that `node` is not zero. */
int tape_truth(Tape *tape, int node);

static inline bool tape_is_constant(const Tape *tape, int node)
{
    return node && tape->nodes[node].opcode == OP_CONSTANT;
}

/* Whether `node` is a constant with this value. */
static inline bool tape_equals(const Tape *tape, int node, double value)
{
    if (!tape_is_constant(tape, node))
        return false;
    const TapeNode *own = &tape->nodes[node];
    return (scalar_is_floating(own->type) ? own->real : (double)own->integer) == value;
}

/* A leaf is a constant, or a load from a constant place. It is written out wherever it is used. */
static inline bool tape_is_leaf(const Tape *tape, int node)
{
    const TapeNode *own = &tape->nodes[node];
    return own->opcode == OP_CONSTANT ||
           (own->opcode == OP_LOAD && tape_is_constant(tape, own->operands[0]));
}

#endif
