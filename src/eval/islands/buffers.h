/* A program's part for islands. */
#ifndef STARLING_EVAL_ISLANDS_BUFFERS_H
#define STARLING_EVAL_ISLANDS_BUFFERS_H

#include "eval/device_rules.h"
#include "eval/range.h"
#include "runtime/memory/plan.h"
#include "tasks/islands.h"

typedef struct IslandBuffers {
    IslandLaunch launch;
    DeviceRules rules;
    int capacities[ISLAND_KINDS]; /* the most islands at once */
    int steps[ISLAND_KINDS];      /* that one launch makes in a short time */

    /* Where the device is in its part of an epoch. */
    Range left, wave; /* the second is at work, or has no islands */
} IslandBuffers;

/* Takes the part's memory for as many islands as fill the device, within the program's scratch
 * limit if one island fits that. */
void islands_take_memory(Program *program, const DevicePlan *device);

#endif
