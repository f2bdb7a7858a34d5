/* Evaluates points on a device group, a sub-batch at a time. With rows, a sub-batch goes through
 * passes over them: any that its tallies need, and the stages of pruning, which without pruning are
 * one stage. */
#ifndef STARLING_EVAL_SCAN_STAGES_H
#define STARLING_EVAL_SCAN_STAGES_H

#include "eval/device_group.h"

/* Writes the costs, and any totals, of the request's points in `range`. */
int group_evaluate(const DeviceGroup *group, const Request *request, Range range,
                   starling_error *error);

#endif
