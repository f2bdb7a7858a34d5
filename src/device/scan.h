/* Evaluates a cost over its rows, in stages where that lets losing points drop out early.
 *
 * After each stage the chunks read so far give a lower bound on a point's cost: the terms are never
 * negative, or the cost rises with a maximum and every other total is already complete. A point
 * whose bound reaches the cost that it had to beat is pruned. The others are merged in the usual
 * order, so they get the bits that they would have had anyway. */
#ifndef STARLING_DEVICE_SCAN_H
#define STARLING_DEVICE_SCAN_H

#include "device/program.h"

bool cost_can_be_pruned(const Cost *cost);

/* Fills the program's order, rank and leading. Follows the survey of all the rows. */
int scan_choose_order(Program *program, starling_error *error);

/* The wave's points are on the device already. */
int scan_rows(Program *program, const Batch *wave, starling_error *error);

/* The same in two parts, for spread rows, without pruning: up to launch.band_sums and from them. */
int scan_bands(Program *program, const Batch *wave, starling_error *error);
int scan_conclude(Program *program, const Batch *wave, starling_error *error);

#endif
