/* Splits each batch across devices, or across ranks, by their measured times. It is a pure function
 * of what it is told: it reads no clock and touches no device.
 *
 * - A device's first measurement is warm-up, and is ignored.
 * - Its speed is the median of its last three measurements, so one hiccup changes nothing.
 * - The split changes only when finishing times differ by more than a tolerance. The tolerance
 *   widens whenever a change undoes the one before, which damps oscillation, and narrows again.
 * - Where times rise in steps, no split may be even. After a few changes that gain nothing it goes
 *   back to the fastest split that it saw, and holds it until the devices' speeds change.
 * - A device too slow to deserve any work is given one particle now and then, so it can recover. */
#ifndef STARLING_RUNTIME_BALANCER_H
#define STARLING_RUNTIME_BALANCER_H

#include "runtime/cluster.h"

typedef struct Gauge {
    bool is_warm;
    double pace;      /* seconds a particle; 0 until it is known */
    double recent[3]; /* paces since the split last changed, newest first */
    int recent_count;
    int64_t change; /* of its share, at the last change of split */
    int64_t idle_rounds, patience;
    double idle_seconds;
} Gauge;

/* The fastest of the splits tried since the devices were last in balance. */
typedef struct Fastest {
    int64_t shares[MOST_RANKS];
    double paces[MOST_RANKS];
    double seconds; /* 0 for none */
    int misses;     /* splits that were no faster than one before them */
} Fastest;

typedef struct Balancer {
    int devices;
    bool is_smooth; /* round shares are no faster than others; false after balancer_start */
    int64_t total;
    int64_t steady[MOST_RANKS]; /* the split, without probes */
    int64_t shares[MOST_RANKS]; /* the latest split */
    double tolerance;
    Fastest fastest;
    Gauge gauges[MOST_RANKS];
} Balancer;

void balancer_start(Balancer *balancer, int devices);

/* Sets `shares`, which add up to `total`. */
void balancer_split(Balancer *balancer, int64_t total);

/* Takes each device's time for the latest split. Those with no share are ignored. */
void balancer_record(Balancer *balancer, const double *seconds);

#endif
