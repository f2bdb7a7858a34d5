/* The steps by which a problem moves onto its devices, by its plan. problem_admit takes them. */
#ifndef STARLING_EVAL_UPLOAD_H
#define STARLING_EVAL_UPLOAD_H

#include "eval/problem.h"

int settle_compile(Problem *problem, starling_error *error);
const Text *settle_binary(const Problem *problem, int member);

/* Opens the devices and loads the code. */
int settle_open(Problem *problem, starling_error *error);

/* Takes all the memory of the plan. */
int settle_take(Problem *problem, starling_error *error);

/* Takes the memory for another workload, and leaves the data as it is. */
int settle_reserve(Problem *problem, Workload workload, starling_error *error);

/* Loads the data, and counts what each total selects. Every rank takes part. */
int settle_fill(Problem *problem, starling_error *error);

/* Where spread rows go to unlike devices, times each on a few of the rows, and sets the berths'
 * speeds. It then leaves the devices empty. Every rank takes part. */
int settle_measure(Problem *problem, bool *measured, starling_error *error);

#endif
