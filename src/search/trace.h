/* The convergence trace that the report draws: the best point at iterations that improved on it.
 * Those are at least 5% apart, so a trace stays within a few hundred entries. */
#ifndef STARLING_SEARCH_TRACE_H
#define STARLING_SEARCH_TRACE_H

#include "model/codec.h"

/* Steps of 5% pass 2^63 iterations before the room runs out. */
enum { TRACED_COORDINATES = 48, MOST_TRACE_ENTRIES = 1024 };

typedef struct TraceEntry {
    int64_t iteration, evaluations;
    double seconds, cost, violation;  /* the cost is the one that the search lowers */
    double point[TRACED_COORDINATES]; /* its first coordinates */
} TraceEntry;

typedef struct Trace {
    TraceEntry *entries; /* with room for MOST_TRACE_ENTRIES */
    int count;
} Trace;

/* The entry to fill for an improvement at `iteration`, or NULL if it is too soon for one. */
TraceEntry *trace_next(Trace *trace, int64_t iteration);

/* Writes or reads the entries, for points of `dimension` coordinates. */
void trace_serialize(Trace *trace, int dimension, Codec *codec);

#endif
