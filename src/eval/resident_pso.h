/* The runs of configurable PSO, living on the devices, for costs without rows.
 *
 * One device makes whole bursts of iterations by itself. With several, or with several ranks, a
 * particle's guide may be anywhere. So each device has all the particles and moves them all alike.
 * They divide the repair and the evaluation of the points, and exchange only costs and violations.
 */
#ifndef STARLING_EVAL_RESIDENT_PSO_H
#define STARLING_EVAL_RESIDENT_PSO_H

#include "base/allocations.h"
#include "tasks/pso/launch.h"

typedef struct Problem Problem;
typedef struct ResidentPso ResidentPso;

typedef struct PsoBurst {
    const PsoActiveRun *active;
    int active_count;
    int64_t most_steps;

    /* Found by the devices. The arrays are as in PsoLaunch, and last until the next burst. */
    int steps;
    const PsoRecord *records;
    const char *leaders;
} PsoBurst;

/* Sends the plan to a problem that has been admitted for it. The host's part is in `memory`. Call
 * resident_pso_send before the first burst. */
int resident_pso_open(Problem *problem, const PsoPlan *plan, Allocations *memory, ResidentPso **pso,
                      starling_error *error);

/* The most steps that a burst makes. */
int resident_pso_most_steps(const ResidentPso *pso);

/* Gives the devices a swarm for each run, and a point for each particle. Those have the fixed
 * values, and are the points themselves of the particles that are given their first positions. */
int resident_pso_send(ResidentPso *pso, const PsoSwarm *swarms, const void *points,
                      starling_error *error);

/* Brings the particles of each run back into `swarms`, but not their states. */
int resident_pso_fetch(ResidentPso *pso, const PsoSwarm *swarms, starling_error *error);

/* Runs at least one iteration of the active runs, and fills in what they found. */
int resident_pso_advance(ResidentPso *pso, PsoBurst *burst, starling_error *error);

#endif
