/* A problem is a cost that can be evaluated on a pool's devices: a deployment of its code and data,
 * a program on each active device, and the partitioner that divides requests among them.
 *
 * In a cluster, every rank makes the same calls. */
#ifndef STARLING_EVAL_PROBLEM_H
#define STARLING_EVAL_PROBLEM_H

#include "eval/device_group.h"
#include "eval/last_point.h"
#include "runtime/data/digest.h"

struct Problem {
    Pool *pool; /* these three are the deployment's */
    const Cost *cost;
    const Layout *layout;

    Deployment deployment;
    Partitioner partitioner;
    RowParallel row_parallel;
    Subsets subsets;
    LastPoint last_point;
    Digests digests;
    EachProblems each;                               /* while the workload is that of `each` */
    bool has_compared_copies, has_compared_products; /* see term_copies.h */
    bool is_traced, is_verified; /* see compile/derivatives.h and derivatives/derivatives.h */
    Program programs[];          /* by active device */
};

/* Generates the source of `cost`, which it borrows. It compiles nothing and touches no device. */
int problem_create(Pool *pool, const Cost *cost, Problem **problem, starling_error *error);

/* Gives back all but the data, which stays in the pool. */
void problem_free(Problem *problem);

/* Generates the cost's derivatives, unless that has been done. Admission does this for a workload
 * that wants them, so call it only to save a second compilation. */
int problem_trace(Problem *problem, starling_error *error);

/* Makes the problem ready for `workload`: it compiles, takes the devices and all the memory, and
 * loads the data, as far as any of that is still to do; see runtime/memory/admission.h.
 * Derivatives that are wanted are checked against the cost, which evaluates it. */
int problem_admit(Problem *problem, Workload workload, starling_error *error);

/* The same at the start of a search. It also forgets the usage and the measured times. */
int problem_begin(Problem *problem, Workload workload, starling_error *error);

/* Writes all the outputs of `request`, on every rank. The problem has been admitted for requests.
 * It is in dispatch.c. */
int problem_evaluate(Problem *problem, const Request *request, starling_error *error);

/* Writes the sums of `items` over the rows of `request`, on every rank. It is in dispatch.c too. */
int problem_sum_bands(Problem *problem, const Request *request, const BandSums *items,
                      starling_error *error);

/* Runs a `task` that reads problem_own_bands of all the rows. With spread rows the ranks together
 * read each band once, and with replicas each rank does. It is in dispatch.c as well. */
int problem_read_rows(Problem *problem, DeviceTask task, void *context, starling_error *error);

/* For a task whose `parts` are bands. */
static inline Bands problem_own_bands(const Problem *problem, const ActiveDevice *active)
{
    const Range part = problem->partitioner.parts[active->index];
    return (Bands){(int)part.first, (int)(part.first + part.count)};
}

/* As deployment_compute, for a task that works on the partitioner's `parts`. It adds each device's
 * time to the partitioner's `seconds`. */
int problem_compute_parts(Problem *problem, DeviceTask task, void *context, starling_error *error);

#endif
