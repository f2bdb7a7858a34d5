/* What a benchmark has measured: a cell for each device set and swarm size. */
#ifndef STARLING_COMMANDS_BENCH_BENCH_H
#define STARLING_COMMANDS_BENCH_BENCH_H

#include "base/json.h"
#include "commands/bench/trial.h"

enum { MOST_SETS = 16, MOST_SIZES = 64 };

typedef struct DeviceSet {
    char name[256];
    DeviceNumbers devices;
    int gpus;
} DeviceSet;

typedef struct Cell {
    const DeviceSet *set;
    int size;
    char skipped[200]; /* why it was not timed, or "" */
    double estimate;   /* of an iteration that was too slow to measure, or 0 */
    Timing timing;
    SearchRecord *searches; /* by seed */
    int seeds;
} Cell;

typedef struct Bench {
    DeviceSet sets[MOST_SETS];
    int sizes[MOST_SIZES]; /* rising */
    int set_count, size_count;
    Cell *cells;
    int cell_count;
    double target; /* minus infinity to derive one */
    double sign;   /* from the costs here to the job's */
    bool interrupted;
} Bench;

/* Adds the cells and the conclusions to `root`. */
void bench_report(const Bench *bench, cJSON *root);

#endif
