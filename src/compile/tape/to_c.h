/* Writes a differentiated tape as the body of a function in C. */
#ifndef STARLING_COMPILE_TAPE_TO_C_H
#define STARLING_COMPILE_TAPE_TO_C_H

#include "compile/tape/tape.h"

/* Start from {0}, and free `text`. */
typedef struct TapeCode {
    Text text;
    int slot_count; /* the length of `slots`, an array of StarlingSlot that the text uses */
    bool has_loops;
    bool is_too_long; /* to compile quickly, and then the text is not complete */
} TapeCode;

/* Fills `code` with the statements of `tape` that lead to its effects. If they are over
 * `most_unrolled`, repeated ones become loops, which compile sooner but keep less in registers. */
int tape_to_c(const Tape *tape, int most_unrolled, TapeCode *code, starling_error *error);

#endif
