/* The memory that a checked cost may use, and the functions that it calls to ask. */
#ifndef STARLING_COMMANDS_BOUNDS_REGIONS_H
#define STARLING_COMMANDS_BOUNDS_REGIONS_H

#include "kernels/common/checks.h"
#include "model/cost.h"

/* Enough for the fields, the tables, the histograms and a few arguments. */
enum { MOST_REGIONS = STARLING_MOST_COLUMNS + MOST_TABLES + MOST_TOTALS + 8 };

/* An array that the cost is given. Messages call it `what` and then `name`. */
typedef struct Region {
    const char *what, *name;
    char *start;
    int64_t length; /* in elements */
    int element_bytes;
    bool has_checked_knots; /* interp1 need not look at its order again */
} Region;

/* A range of addresses. */
typedef struct Extent {
    uintptr_t start, bytes;
} Extent;

/* Start from {0}. */
typedef struct Regions {
    Region list[MOST_REGIONS]; /* by rising address */
    int count;
    Extent row;   /* which may be copied whole, with the gaps between its fields */
    Extent image; /* of the compiled cost, with its constants */
    const StarlingGlobal *globals;
    int64_t global_count;

    /* The stack of the thread that runs the cost, with a byte for every 8 of it. The compiled cost
     * marks the gaps around its local arrays there, as for the address sanitizer. */
    Extent stack;
    signed char *shadow;

    int64_t accesses; /* so far */
    char fault[400];  /* what a check has found, or "" */
} Regions;

/* Adds `region`. If its `start` is NULL, it gets zeroed memory from `memory`, with a wide gap on
 * each side. Returns its start, or NULL if memory ran out. */
void *regions_add(Regions *regions, Region region, Allocations *memory);

/* Changes the length of the region at `start`, to no more than it was added with. */
void regions_resize(Regions *regions, const void *start, int64_t length);

/* Makes REGION_CHECKS go by `regions` on the calling thread. A check that fails there fills
 * `regions->fault` and traps, so the cost must run under a Guard. */
void regions_enter(Regions *regions);

/* The functions for the compiled cost's `starling_checks`. */
extern const StarlingChecks REGION_CHECKS;

#endif
