/* One device's steps in evaluating points on rows. The scan kernel leaves a partial sum for each
 * point, total and chunk, and the merge kernel adds those in a fixed order and finishes the cost.
 */
#ifndef STARLING_EVAL_SCAN_SCAN_H
#define STARLING_EVAL_SCAN_SCAN_H

#include "eval/select/selector.h"
#include "eval/sub_batch.h"
#include "runtime/deployment.h"

typedef struct Scan {
    StarlingRowLaunch launch; /* kept from one kernel to the next */
    StarlingView views[ROW_SETS];
    TotalValues values[ROW_SETS];
    double *partials; /* these two as in the launch, which does not always have them */
    int *active;
} Scan;

/* One pass over rows, which every device of a group does alike. */
typedef struct Pass {
    const SubBatch *batch;
    bool is_first; /* the devices do not have the points yet */
    Reading reading;
    const int *active; /* the points to work on; NULL for 0 to count - 1 */
    int count;
    bool is_stage;   /* it makes sums, and does not only tally */
    bool is_ordered; /* the stage is places first to last - 1 of the pruning order */
    int first, last;
    const StarlingWindow *windows; /* new ones; NULL to add to the tallies that there are */
    const double *given;           /* the tallied totals, for the merge */
} Pass;

/* Takes the part's memory that depends on the data. */
void scan_take_memory(Program *program);

/* Takes the part's memory that depends on the capacity. */
void scan_take_scratch(Program *program);

/* Gives the device a sub-batch's points, and runs any `prepare` on them. */
int scan_prepare_points(Program *program, const SubBatch *batch, starling_error *error);

/* Does the pass on `bands`. Any tallies are in the program's selector on return, but sums may still
 * be in the making. */
int scan_read(Program *program, const Pass *pass, Bands bands, starling_error *error);

/* After a stage on some of the bands, writes their sums at their places in `band_sums`. That is on
 * the host, by band, active point and total. */
int scan_sum_bands(Program *program, const Pass *pass, double *band_sums, starling_error *error);

/* Leaves a stage's costs and totals in the program's `results`. `band_sums` has the sums of all the
 * bands, or is NULL if this device has read them all itself. */
int scan_merge(Program *program, const Pass *pass, const double *band_sums, starling_error *error);

/* DeviceWork's `measure`: the terms a second, for a full sub-batch in the middle of the bounds. */
int scan_measure(ActiveDevice *active, void *context, starling_error *error);

#endif
