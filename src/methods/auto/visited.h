/* The points of a discrete space that have been evaluated, so that none is evaluated again. A point
 * is known by a 64-bit hash. */
#ifndef STARLING_METHODS_AUTO_VISITED_H
#define STARLING_METHODS_AUTO_VISITED_H

#include "tasks/task.h"

enum { NO_RECORD = -1 };

typedef struct Visited {
    int most;      /* records; 0 if the space is not discrete */
    double points; /* in the space */
    int constraint_count;
    int count, capacity;
    char *records;
    int *table; /* twice the capacity: 1 more than a record's number, or 0 */
} Visited;

Visited visited_begin(const UnitBox *box);
void visited_free(Visited *visited);

/* The number of a snapped point's record, or NO_RECORD. */
int visited_find(const Visited *visited, const UnitBox *box, const double *point);

/* Makes a record for a point that has none. Gives NO_RECORD once there are `most`. */
int visited_add(Visited *visited, const UnitBox *box, const double *point, int *record,
                starling_error *error);

void visited_store(const Visited *visited, int record, Evaluation evaluation);
Evaluation visited_evaluation(const Visited *visited, int record);

/* Whether every point of the space has a record. */
static inline bool visited_is_complete(const Visited *visited)
{
    return visited->most && visited->count >= visited->points;
}

int visited_serialize(Visited *visited, Codec *codec, starling_error *error);

#endif
