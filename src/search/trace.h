/* The best point over a search's course, for the report. It holds the iterations that improved on
 * it, at least 5% apart, so it stays within a few hundred entries. */
#ifndef STARLING_SEARCH_TRACE_H
#define STARLING_SEARCH_TRACE_H

#include "model/codec.h"

/* Steps of 5% pass 2^63 iterations before the room runs out. */
enum { TRACED_COORDINATES = 48, MOST_MILESTONES = 1024 };

typedef struct Milestone {
    int64_t iteration, evaluations;
    double seconds, cost, violation;  /* the cost is the one that the search lowers */
    double point[TRACED_COORDINATES]; /* its first coordinates */
} Milestone;

typedef struct Trace {
    Milestone *milestones;
    int count;
} Trace;

/* Makes all the room that a trace can need. Free the milestones. */
int trace_open(Trace *trace, starling_error *error);

/* The entry to fill for an improvement at `iteration`, or NULL if it is too soon for one. */
Milestone *trace_next(Trace *trace, int64_t iteration);

void trace_serialize(Trace *trace, int dimension, Codec *codec);

#endif
