/* Sums of derivatives over the rows: the normal equations of least squares, and gradients. The
 * devices sum each band, and the host adds the bands in order. See StarlingBandSums. */
#ifndef STARLING_EVAL_DERIVATIVES_BAND_SUMS_H
#define STARLING_EVAL_DERIVATIVES_BAND_SUMS_H

#include "backend/device.h"
#include "eval/partitioner.h"
#include "eval/sub_batch.h"

/* Items to sum. The arrays are the host's, and by item. */
typedef struct BandSums {
    RowKernel kernel; /* ROWS_JACOBIAN or ROWS_GRADIENT */
    int count;
    const void *inputs, *parameters;
    double *sums;
    int evaluations; /* that each gradient counts as */
} BandSums;

/* The sizes of an item. */
typedef struct ItemSizes {
    int64_t input_bytes, parameter_bytes;
    int64_t prepared_bytes; /* if its inputs are points that the device must prepare; else 0 */
    int64_t sum_count;
} ItemSizes;

typedef struct BandSumBuffers {
    void *inputs, *prepared;
    StarlingBandSums launch;
    double *host_sums; /* by band and item, as are the launch's */
} BandSumBuffers;

ItemSizes band_sums_sizes(const Layout *layout, RowKernel kernel);

/* The evaluations that the items in `range` count as. */
int64_t band_sums_evaluations(const BandSums *items, const Layout *layout, Range range);

/* Takes the part's memory, if the layout has either kernel. */
void band_sums_take_memory(Program *program);

/* Writes the sums of the items in `range`, over the rows of `request`. */
int band_sums_evaluate(const DeviceGroup *group, const Request *request, const BandSums *items,
                       Range range, starling_error *error);

#endif
