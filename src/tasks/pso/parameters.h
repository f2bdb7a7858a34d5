/* The `swarm` keys of the PSO methods, `classic` and `matlab`. */
#ifndef STARLING_TASKS_PSO_PARAMETERS_H
#define STARLING_TASKS_PSO_PARAMETERS_H

#include <stdbool.h>
#include <stdint.h>

/* Checkpoints store the numbers of these two enums, so they must not change. */
typedef enum Topology {
    TOPOLOGY_GLOBAL = 0,
    TOPOLOGY_RING = 1,
    TOPOLOGY_VON_NEUMANN = 2,
    TOPOLOGY_RANDOM = 3
} Topology;

typedef enum Boundary { BOUNDARY_CLIP = 0, BOUNDARY_REFLECT = 1, BOUNDARY_RANDOM = 2 } Boundary;

typedef struct PsoParameters {
    double inertia, cognitive, social;
    double other_inertia;       /* where a schedule ends, or the low end of matlab's range */
    int64_t inertia_iterations; /* the length of that schedule; 0 for none */
    Topology topology;
    Boundary boundary;
    double velocity_limit;  /* as a share of the range */
    double neighbour_share; /* matlab's smallest neighbourhood, as a share of the swarm */
    bool is_latin;          /* the first positions are on a Latin hypercube */
} PsoParameters;

#endif
