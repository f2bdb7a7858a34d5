/* Deadlines for a problem's batches, and what to tell of a cost that has crashed or hung. */
#ifndef STARLING_EVAL_FAULTS_H
#define STARLING_EVAL_FAULTS_H

#include "eval/problem.h"

/* In seconds, for the next batch. */
double faults_deadline(const Problem *problem);

/* Fails if a device's guard has a fault, and clears them all. A GPU is lost by one. */
int faults_report(Problem *problem, starling_error *error);

#endif
