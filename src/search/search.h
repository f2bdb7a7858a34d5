/* A search on a problem: the loop, its stop rules and what it reports. */
#ifndef STARLING_SEARCH_SEARCH_H
#define STARLING_SEARCH_SEARCH_H

#include "eval/problem.h"
#include "search/outcome.h"

typedef struct Observer {
    starling_progress_function progress; /* may be NULL, as may `burst` */
    void *progress_context;
    /* After each burst of `steps` iterations, with the best cost of each of them, infinite if that
     * was not feasible. */
    void (*burst)(void *context, const Outcome *outcome, const double *costs, int steps,
                  double seconds);
    void *context;
} Observer;

/* Whether it is `classic` at its plainest, which has a faster form in the layout's own precision.
 */
bool search_is_plain(const SearchOptions *options, const Cost *cost);

/* Without rows a plain swarm lives on the devices, unless they belong to several ranks or the cost
 * is a kernel or a plugin. */
Workload search_workload(const Cost *cost, const Layout *layout, const SearchOptions *options,
                         const Cluster *cluster);

/* Refuses an output that is one of `inputs`, each of which ends in a NUL. */
int search_spare_inputs(const SearchOptions *options, const Text *inputs, starling_error *error);

/* Free the outcome in any case. It has no evaluations if the search could not begin. The options
 * take a checkpoint's seed. */
int search_run(Problem *problem, SearchOptions *options, const Observer *observer, Outcome *outcome,
               starling_error *error);

#endif
