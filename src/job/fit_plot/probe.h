/* A sample of a least-squares problem's rows on the host, and its term compiled for the CPU. */
#ifndef STARLING_JOB_FIT_PLOT_PROBE_H
#define STARLING_JOB_FIT_PLOT_PROBE_H

#include "eval/problem.h"

enum { PROBED_ROWS = 400 };

/* By field of Row. Fields of one column share their memory. */
typedef struct Specimens {
    char *columns[STARLING_MOST_COLUMNS];
    char *memory;
    int count;
} Specimens;

typedef struct Probe {
    Problem *problem;
    Specimens sample;
    double rows[PROBED_ROWS]; /* their numbers, rising */
    bool is_partial;          /* some rows are on other ranks, or are generated as they stream */

    void (*prepare)(const StarlingRowLaunch *launch, int place, int first, int last, void *scratch);
    void (*list_residuals)(const StarlingRowLaunch *launch, void *row);
    void *point, *inputs, *row;
    void *library; /* NULL if the code is a CPU device's, and so are the tables */
    void *tables[MOST_TABLES];
} Probe;

/* Whether a probe needs no compiler. */
bool probe_is_at_hand(const Problem *problem);

/* The problem has its data. Other ranks take no part. Close the probe even if this fails. */
int probe_open(Probe *probe, Problem *problem, starling_error *error);
void probe_close(Probe *probe);

/* Room for `count` rows. Free their `memory`. */
int probe_make_room(const Probe *probe, int count, Specimens *rows, starling_error *error);

void probe_residuals(const Probe *probe, const Specimens *rows, const double *point,
                     double *residuals);

/* A point within the bounds that differs from `point` by a few percent in each free coordinate. */
void probe_nudge(const Cost *cost, const double *point, double *nudged);

#endif
