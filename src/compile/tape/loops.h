/* Finds the loops in a tape again, so that its C stays short enough to compile quickly. */
#ifndef STARLING_COMPILE_TAPE_LOOPS_H
#define STARLING_COMPILE_TAPE_LOOPS_H

#include "base/allocations.h"
#include "compile/tape/tape.h"

/* A statement is a node that has an effect or leads to one, and is no leaf. A loop is `turns` times
 * `period` statements from `first` on, where those a period apart differ only in their operands.
 * A statement that is in no loop counts as one with a single turn. */
typedef struct TapeLoop {
    int first, period, turns;
} TapeLoop;

/* How an operand changes with the turns of its statement's loop. */
typedef enum Variation {
    VARIES_NOT,
    VARIES_AS_LEAF,    /* it is another constant, or another element of one array */
    VARIES_WITH_TURN,  /* it is always the same statement of the same turn */
    VARIES_WITH_CARRY, /* or of the turn before, in all but the first */
    VARIES_FREELY      /* it is read from the slots */
} Variation;

typedef struct TapeStatement {
    int node;
    const TapeLoop *loop;
    Variation variations[TAPE_OPERANDS]; /* set in the first turn */
    int slot;           /* from 1: where its value is stored for later; 0 if it is not */
    bool outlives_loop; /* it is of the last turn, and is used by name afterwards */
} TapeStatement;

typedef struct TapeLoops {
    TapeStatement *statements;
    int *places; /* by node: among the statements */
    TapeLoop *list;
    int count, slot_count;
    int length; /* the statements that the C would have */
} TapeLoops;

/* Lists the statements of `tape`, and its loops if it has over `most_unrolled` statements. It gives
 * up once the length is over `longest`. The arrays are in `memory`. */
int loops_find(const Tape *tape, int most_unrolled, int longest, Allocations *memory,
               TapeLoops *loops, starling_error *error);

/* The operand `which` of a `statement` of the first turn, as it is in the given `turn`. */
static inline int loop_operand(const Tape *tape, const TapeStatement *statement, int which,
                               int turn)
{
    return tape->nodes[statement[(ptrdiff_t)turn * statement->loop->period].node].operands[which];
}

#endif
