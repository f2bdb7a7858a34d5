/* Automatic differentiation of a tape. Both modes add nodes that store the tape's outputs in
 * `values` and add derivatives to `gradient`; see primitives.h. */
#ifndef STARLING_COMPILE_TAPE_DIFFERENTIATE_H
#define STARLING_COMPILE_TAPE_DIFFERENTIATE_H

#include "compile/tape/tape.h"

/* Reverse mode. The gradient is that of the outputs' sum, each times its `seed`, which is
 * OP_GIVEN_SEED or OP_ROW_SEED. It takes a few times the function's work, whatever the number of
 * inputs, but has to keep the function's intermediate values. */
void tape_add_adjoint(Tape *tape, Opcode seed);

/* The same with OP_GIVEN_SEED. If the one output is a sum, each term is differentiated as soon as
 * it is known, so its values need not be kept. */
void tape_add_adjoint_by_terms(Tape *tape, Opcode seed);

/* Forward mode, which keeps nothing. With OP_GIVEN_SEED, `seeds` is a direction among the inputs,
 * and `gradient` gets each output's derivative along it. With OP_ROW_SEED it gives one element of
 * what tape_add_adjoint does: that numbered `direction`. */
void tape_add_tangent(Tape *tape, Opcode seed);

#endif
