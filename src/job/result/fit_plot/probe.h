/* A sample of a least-squares problem's rows on the host, and its term compiled for the CPU. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_PROBE_H
#define STARLING_JOB_RESULT_FIT_PLOT_PROBE_H

#include "eval/problem.h"

enum { PROBED_ROWS = 400 };

/* Some rows on the host, by field of Row. Fields of one column share their memory. */
typedef struct HostRows {
    char *columns[STARLING_MOST_COLUMNS];
    char *memory;
    int count;
} HostRows;

typedef struct Probe {
    Problem *problem;
    Range range; /* that the sample is of */
    HostRows sample;
    double rows[PROBED_ROWS]; /* their numbers within the range, rising */
    bool is_partial;          /* some rows are on other ranks, or are generated as they stream */

    void (*prepare)(const StarlingRowLaunch *launch, int place, int first, int last, void *scratch);
    void (*list_residuals)(const StarlingRowLaunch *launch, void *row);
    void *point, *inputs, *row;
    void *library; /* NULL if the code is a CPU device's, and so are the tables */
    void *tables[MOST_TABLES];
    Allocations memory;
} Probe;

/* Whether the problem has a CPU device, whose code a probe can use. */
bool probe_needs_no_compiler(const Problem *problem);

/* Finds or compiles for the CPU the term of a problem that has been admitted. Other ranks take no
 * part, here or below. Close the probe even if this fails. */
int probe_open(Probe *probe, Problem *problem, starling_error *error);

/* Takes a sample of `rows`, in place of any earlier one. With `each` they must be one group, as
 * Groups counts its rows. */
int probe_sample(Probe *probe, Range rows, starling_error *error);

/* Writes the sum of squares at `point` over all the `rows` of one group of `each`. */
int probe_group_cost(const Probe *probe, Range rows, const double *point, double *cost,
                     starling_error *error);

/* Frees all that the probe has. */
void probe_close(Probe *probe);

/* Allocates `rows` for `count` rows of the probe's columns. Free their `memory`. */
int probe_allocate_rows(const Probe *probe, int count, HostRows *rows, starling_error *error);

/* Writes the residual at `point` of each of `rows`. It runs the user's code, so guard it. */
void probe_residuals(const Probe *probe, const HostRows *rows, const double *point,
                     double *residuals);

/* Writes to `nudged` a point within the bounds that differs from `point` by a few percent in each
 * free coordinate. */
void probe_nudge(const Cost *cost, const double *point, double *nudged);

#endif
