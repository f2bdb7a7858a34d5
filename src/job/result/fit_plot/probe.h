/* A sample of a least-squares problem's rows on the host, and its term compiled for the CPU. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_PROBE_H
#define STARLING_JOB_RESULT_FIT_PLOT_PROBE_H

#include "eval/problem.h"

enum { PROBED_ROWS = 400, MOST_SERIES = 16 };

/* Up to this many residuals of a row are drawn apart. More are taken to be a series, such as one in
 * time. */
enum { MOST_SEPARATE_RESIDUALS = 8 };

/* Some rows on the host, by field of Row. Fields of one column share their memory. */
typedef struct HostRows {
    char *columns[STARLING_MOST_COLUMNS];
    char *memory;
    int count;
    int places[PROBED_ROWS]; /* which of each row's residuals is meant */
} HostRows;

typedef struct Probe {
    Problem *problem;
    Range range; /* that the sample is of */
    HostRows sample;
    double rows[PROBED_ROWS]; /* their numbers within the range, rising. A series repeats its row */
    const Variable *grouping; /* one that is per group, if its groups are the series; else NULL */
    int series_count;         /* 0 if the rows are drawn as one */
    int series[PROBED_ROWS];  /* of each of the rows */
    int64_t series_names[MOST_SERIES]; /* the number of each one's group, or else of its row */
    bool is_partial; /* some rows are on other ranks, or are generated as they stream */

    void (*prepare)(const StarlingRowLaunch *launch, int place, int first, int last, void *scratch);
    void (*list_residuals)(const StarlingRowLaunch *launch, const int *places, void *row);
    void *point, *inputs, *row;
    void *library; /* NULL if the code is a CPU device's, and so are the tables */
    void *tables[MOST_TABLES];
    Allocations memory;
} Probe;

/* Whether the problem has a CPU device, whose code a probe can use. */
bool probe_needs_no_compiler(const Problem *problem);

static inline bool rows_are_series(const Layout *layout)
{
    return layout->row_residuals > MOST_SEPARATE_RESIDUALS;
}

/* The place of item `i` in a sample of `wanted` among `all`, which has one in each equal stretch.
 */
int64_t sample_in_stretch(int64_t i, int64_t wanted, int64_t all);

/* Chooses the `rows` of a sample of the probe's range, with their places and series, and returns
 * their number. */
int probe_choose_rows(Probe *probe, int *places);

/* Whether this process has the `row` of the range in its memory. */
bool probe_has_row(const Probe *probe, int64_t row);

/* Finds or compiles for the CPU the term of a problem that has been admitted. Other ranks take no
 * part, here or below. Close the probe even if this fails. */
int probe_open(Probe *probe, Problem *problem, starling_error *error);

/* Takes a sample of `rows`, in place of any earlier one. With `each` they must be one group, as
 * Groups counts its rows. */
int probe_sample(Probe *probe, Range rows, starling_error *error);

/* Writes the cost at `point` over all the `rows` of one group of `each`. */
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
