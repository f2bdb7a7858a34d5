/* One device's copy of all the runs of configurable PSO. It is used in resident_pso.c. */
#ifndef STARLING_EVAL_PSO_REPLICA_H
#define STARLING_EVAL_PSO_REPLICA_H

#include "eval/device_rules.h"
#include "tasks/pso/launch.h"

typedef struct PsoReplica {
    PsoLaunch launch; /* its plan points to the device's memory */
    DeviceRules rules;
    int most_steps; /* that the records have room for, with all the runs active */
} PsoReplica;

/* The `pso` that a layout must have for so many particles in all the runs. */
PsoLayout pso_replica_layout(const Cost *cost, const GeneratedSource *generated, int64_t particles,
                             bool is_capped);

/* Takes the memory for the program's workload, from its scratch arena. */
void pso_replica_take_memory(Program *program);

/* Sends `plan` and all that it points to, and waits. */
int pso_replica_send_plan(Program *program, const PsoPlan *plan, starling_error *error);

/* Copies the swarm of `run` to the device, or else only its particles from there. Wait afterwards.
 */
int pso_replica_copy(Program *program, int run, const PsoSwarm *swarm, bool to_device,
                     starling_error *error);

#endif
