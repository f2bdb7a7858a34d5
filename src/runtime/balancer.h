/* Splits each batch across devices, or across ranks, by their measured times. It is a pure function
 * of what it is told: it reads no clock and touches no device.
 *
 * - A device's first measurement is warm-up, and is ignored.
 * - Its speed is the median of its last three measurements, so one hiccup changes nothing.
 * - The split changes only when finishing times differ by more than a tolerance. The tolerance
 *   widens whenever a change undoes the one before, which damps oscillation, and narrows again.
 * - Where times rise in steps, no split may be even. After a few changes that gain nothing it goes
 *   back to the fastest split that it saw, and holds it until the devices' speeds change.
 * - A device too slow to deserve any work is given one item now and then, a probe, so it can
 *   recover.
 * - A device may work in waves, of which a part takes as long as a whole.
 * - Batches that are mostly latency may all go to one device. */
#ifndef STARLING_RUNTIME_BALANCER_H
#define STARLING_RUNTIME_BALANCER_H

#include "runtime/cluster.h"

typedef struct DeviceSpeed {
    bool is_warm;
    double pace;      /* seconds an item; 0 until it is known */
    double recent[3]; /* paces since the split last changed, newest first */
    int recent_count;
    int64_t wave;                        /* the items in one, or 0 */
    int64_t change;                      /* of its share, at the last change of split */
    int64_t idle_rounds, probe_interval; /* since it last had work, and until its next probe */
    double idle_seconds;
} DeviceSpeed;

/* The fastest of the splits tried since the devices were last in balance. */
typedef struct FastestSplit {
    int64_t shares[MOST_RANKS];
    double paces[MOST_RANKS];
    double seconds; /* 0 for none */
    int misses;     /* splits that were no faster than one before them */
} FastestSplit;

typedef struct Balancer {
    int devices;
    bool is_smooth; /* round shares are no faster than others */
    /* While all the devices together have lately spent less on a batch, one gets all of it. Set it
     * after balancer_start, which leaves it 0. */
    double least_seconds;
    double batch_seconds;
    int64_t total;
    int64_t steady[MOST_RANKS]; /* the split, without probes */
    int64_t shares[MOST_RANKS]; /* the latest split */
    double tolerance;
    FastestSplit fastest;
    DeviceSpeed speeds[MOST_RANKS];
} Balancer;

/* Forgets all measurements, and prepares to split among so many `devices`, or ranks. */
void balancer_start(Balancer *balancer, int devices, bool is_smooth);

/* Call this before the first split, if the devices' `rates` relative to each other can be guessed.
 * They hold until the devices have been measured. */
void balancer_assume(Balancer *balancer, const double *rates);

/* Call this then too, if each device takes so many items at once. */
void balancer_set_waves(Balancer *balancer, const double *waves);

/* Splits `total` items into `shares`. Call it before each batch. */
void balancer_split(Balancer *balancer, int64_t total);

/* Writes the `shares` for a batch whose times will not be recorded. */
void balancer_guess(const Balancer *balancer, int64_t total, int64_t *shares);

/* Takes each device's `seconds` for the latest split. Those with no share are ignored. */
void balancer_record(Balancer *balancer, const double *seconds);

#endif
