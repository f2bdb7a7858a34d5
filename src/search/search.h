/* A search on a problem: the loop, its stop rules and what it reports. */
#ifndef STARLING_SEARCH_SEARCH_H
#define STARLING_SEARCH_SEARCH_H

#include "pool/problem.h"
#include "search/stop.h"

typedef struct SearchOptions {
    int size;
    StarlingRule rule;
    StopRules stop;
    bool prune, coarse_to_fine;
    const char *history; /* a path, or NULL */
} SearchOptions;

/* The state after an iteration. */
typedef struct Outcome {
    double cost; /* infinite while no cost has been finite */
    double *point;
    const char *stop; /* the reason, once there is one */
    int64_t iteration, evaluations, nonfinite;
    double seconds;
} Outcome;

typedef struct Observer {
    starling_progress_function progress; /* may be NULL, as may `burst` */
    void *progress_context;
    /* After each burst of `steps` iterations, with the best cost after each of them. */
    void (*burst)(void *context, const Outcome *outcome, const double *costs, int steps,
                  double seconds);
    void *context;
} Observer;

/* Without rows the swarm lives on the devices, unless they belong to several ranks or the cost is a
 * kernel or a plugin. */
Workload search_workload(const Layout *layout, int size, const Cluster *cluster);

/* Free `outcome->point` in any case. It is NULL if the search could not begin. */
int search_run(Problem *problem, const SearchOptions *options, const Observer *observer,
               Outcome *outcome, starling_error *error);

#endif
