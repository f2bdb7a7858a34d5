/* The operations that a tape is made of, each with its C and its partial derivatives. */
#ifndef STARLING_COMPILE_TAPE_PRIMITIVES_H
#define STARLING_COMPILE_TAPE_PRIMITIVES_H

#include "compile/cost_file/tokens.h"

/* In a form, $a, $b and $c stand for the arguments. In a partial derivative $y is the result. */
enum { MOST_ARGUMENTS = 3 };

enum {
    IS_STEEP = 1, /* a partial derivative can be infinite where the result is finite */
    MAY_JUMP = 2  /* the result is not continuous */
};

typedef struct Primitive {
    const char *name; /* as a cost writes it; NULL if only Starling makes it */
    const char *form;
    int arguments;
    int traits;
    const char *partials[MOST_ARGUMENTS]; /* NULL where it is zero */
    double (*of_one)(double);             /* NULL unless it is a function of the library */
    double (*of_two)(double, double);
} Primitive;

/* Places in PRIMITIVES, where the library's other functions follow these. */
typedef enum Opcode {
    OP_CONSTANT,
    OP_LOAD, /* of the element $a of an array */
    OP_CAST,
    OP_SELECT,
    OP_SELECT_BY_ORDER, /* a selection whose condition compares the two values themselves */
    OP_MIX,             /* from $b to $c by the fraction $a */

    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_QUOTIENT, /* from here to the comparisons, of integers */
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,

    OP_LESS, /* from here to OP_NOT, they give an int that is 0 or 1 */
    OP_GREATER,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    OP_NOT,

    /* Those of derivatives. The generated function's parameters have the names that they use. */
    OP_PARTIAL,    /* its node has the form */
    OP_CHAIN,      /* a product that is 0 if either factor is, whatever the other */
    OP_SCALE,      /* the same at less cost, if $a is finite and $b is a leaf */
    OP_GIVEN_SEED, /* the element $a of `seeds` */
    OP_ROW_SEED,   /* the weight of a row whose value for the total $a is $b */
    OP_DIRECTION,  /* the input by which a pass of forward mode differentiates */
    OP_UNIT_SEED,  /* 1 if $a is that input, and else 0 */
    OP_STORE,      /* from here on they give nothing, and are kept for their effects */
    OP_ACCUMULATE,

    OP_FIRST_FUNCTION
} Opcode;

extern const Primitive PRIMITIVES[];

/* The place in PRIMITIVES of the function called `name`, or 0 if there is none. */
Opcode primitive_find(Token name);

#endif
