/* A device's copy of the rules of repair, which hold the box and its map too. */
#ifndef STARLING_EVAL_DEVICE_RULES_H
#define STARLING_EVAL_DEVICE_RULES_H

#include "eval/sub_batch.h"
#include "tasks/repair/iterate.h"

typedef struct DeviceRules {
    RepairRules rules; /* its pointers are the device's */
    double *listed;    /* on the device: the values of the listed variables, one after another */
} DeviceRules;

/* Takes the memory for a box with so many `axes`, from the program's scratch arena. */
DeviceRules device_rules_take_memory(Program *program, int axes);

/* Makes `own` a copy of `rules` and of all that they point to, and waits. */
int device_rules_send(Program *program, DeviceRules *own, const RepairRules *rules,
                      starling_error *error);

#endif
