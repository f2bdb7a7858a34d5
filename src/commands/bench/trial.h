/* Measurements of one swarm size on a problem's active devices. */
#ifndef STARLING_COMMANDS_BENCH_TRIAL_H
#define STARLING_COMMANDS_BENCH_TRIAL_H

#include "job/problem.h"

typedef struct Observation {
    double value, weight; /* seconds an iteration and their count, or a cost and its time */
} Observation;

typedef struct Observations {
    Observation *list;
    int64_t count, capacity;
    bool failed;
} Observations;

typedef struct SearchRecord {
    Observations falls; /* of the best cost, each with its time */
    double seconds;     /* infinite if the time limit ended it */
} SearchRecord;

typedef struct Timing {
    double low, median, high; /* quartiles of the seconds an iteration */
    int64_t iterations, peak_bytes;
    double balance; /* the devices' mean busy time over the longest */
    int64_t shares[MOST_DEVICES];
} Timing;

/* Grows a batch towards `size` until its time says how long an iteration would take. `*seconds` is
 * 0 if batches stay too short to matter. */
int trial_estimate(Problem *problem, int size, double *seconds, starling_error *error);

/* Times whole iterations on all the rows, after warm-up, for about `options.stop.seconds`. The
 * observer needs a progress function. */
int trial_time(Problem *problem, SearchOptions options, const Observer *observer, Timing *timing,
               starling_error *error);

/* Whether a search explores on a subset of the rows. Call trial_estimate first. */
bool trial_samples_rows(const Problem *problem, const SearchOptions *options);

/* Free `search->falls.list`. */
int trial_search(Problem *problem, const SearchOptions *options, const Observer *observer,
                 SearchRecord *search, starling_error *error);

#endif
