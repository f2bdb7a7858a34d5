/* Deadlines for a cost, and the message for one that has crashed or hung. */
#ifndef STARLING_RUNTIME_FAULTS_H
#define STARLING_RUNTIME_FAULTS_H

#include "model/cost.h"

typedef struct Deployment Deployment;

/* What is known of a search's iterations. Start from {0}. */
typedef struct IterationTimes {
    double longest_seconds;
    bool next_is_alike; /* the next will be like those so far */
} IterationTimes;

/* The seconds after which the next batch of `cost` counts as hung. It may be infinite. */
double faults_deadline(const Cost *cost, IterationTimes iterations);

/* Call this after a round that ran the cost. If an active device's guard has a fault, it fails with
 * what happened and where, and clears the guards. A fault on a GPU ends the use of all GPUs. */
int faults_report(const Deployment *deployment, starling_error *error);

#endif
