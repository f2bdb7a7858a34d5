/* How long work within one iteration learns that the search must stop. */
#ifndef STARLING_SEARCH_INTERRUPTION_H
#define STARLING_SEARCH_INTERRUPTION_H

#include "base/error.h"

#include <stdbool.h>

typedef struct Interruption {
    /* Sets `*must_stop` if the time limit has passed or the caller asks to stop. The work should
     * then end at once, and the iteration is the last. All ranks must call it at the same points of
     * the work, and they get the same answer. The caller hears of the `activity` if it lasts. */
    int (*poll)(void *context, const char *activity, bool *must_stop, starling_error *error);
    void *context;
} Interruption;

#endif
