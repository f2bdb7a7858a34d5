/* One device's steps in a wave of points with rows. */
#ifndef STARLING_EVAL_SCAN_H
#define STARLING_EVAL_SCAN_H

#include "eval/program.h"

/* What every device of a crew is asked to do next. */
typedef struct Pass {
    const Batch *wave;
    bool is_first; /* the devices do not have the points yet */
    Reading reading;
    const int *active; /* the points to work on; NULL for 0 to count - 1 */
    int count;
    bool is_stage;   /* it makes sums, and does not only tally */
    bool is_ordered; /* the stage is places first to last - 1 of the pruning order */
    int first, last;
    const StarlingWindow *windows; /* new ones; NULL to add to the tallies that there are */
    const double *given;           /* the tallied totals, for a merge that concludes */
} Pass;

/* Reads the device's `bands`. Any tallies are in the program's ledger on return; sums may still be
 * in the making. */
int scan_read(Program *program, const Pass *pass, Bands bands, starling_error *error);

/* After a stage on all bands, leaves the costs and totals in launch.results. */
int scan_merge(Program *program, const Pass *pass, starling_error *error);

/* The same in two parts. `sums` is on the host, by band, active point and total. The first writes
 * those of the bands that the device read, and the second takes them all. */
int scan_sum_bands(Program *program, const Pass *pass, double *sums, starling_error *error);
int scan_conclude(Program *program, const Pass *pass, const double *sums, starling_error *error);

#endif
