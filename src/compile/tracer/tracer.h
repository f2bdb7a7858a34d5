/* The tracer runs a cost's C with unknown variables and rows, and records the arithmetic on a tape.
 * It needs no compiler, and runs none of the user's machine code. */
#ifndef STARLING_COMPILE_TRACER_TRACER_H
#define STARLING_COMPILE_TRACER_TRACER_H

#include "compile/analysis/preprocessor.h"
#include "compile/source.h"
#include "compile/tape/tape.h"

/* kernels/traced/functions.h has the C that calls each. */
typedef enum TracedFunction {
    TRACED_OBJECTIVE, /* `cost`, or `finish` */
    TRACED_PREPARE,
    TRACED_CONSTRAINTS,
    TRACED_TERMS, /* `term` or `terms` */
    TRACED_FUNCTIONS
} TracedFunction;

/* The tape's arrays: the function's first argument, the totals, each field of Row, and the tables.
 */
enum { INPUT_ARRAY, TOTALS_ARRAY, FIRST_FIELD_ARRAY };

/* A cost's code, ready to be traced. Start from {0}. */
typedef struct TraceableCode {
    const Cost *cost;
    const GeneratedSource *generated;
    const Text *code;
    Text prelude;
    Preprocessed preprocessed;
} TraceableCode;

/* Preprocesses `generated`, which it borrows with `cost`, after any further `definitions`. Close it
 * even if this fails. */
int traceable_open(TraceableCode *traceable, const Cost *cost, const GeneratedSource *generated,
                   const char *definitions, starling_error *error);

void traceable_close(TraceableCode *traceable);

/* The reason in an obstacle, if every call of the function has that fault. */
#define INDEX_OUT_OF_RANGE "an index is out of range"

/* Records `function` on the empty `tape`. Its active inputs are the function's first argument, and
 * then the totals. If the code cannot be traced, that is no failure: `obstacle` then gets the line
 * and the reason, and the tape is only fit to be freed. */
int trace_function(const TraceableCode *traceable, TracedFunction function, Tape *tape,
                   Text *obstacle, starling_error *error);

#endif
