#include "model/layout.h"

#include "base/number.h"

Layout layout_of(const Cost *cost, bool has_rows, Precision precision)
{
    /* Random numbers come for two coordinates at a time. */
    int pitch = (int)round_up(cost->dimension, 2);
    return (Layout){.precision = precision,
                    .dimension = cost->dimension,
                    .pitch = pitch,
                    .has_rows = has_rows,
                    .fast_math = cost->fast_math,
                    .is_custom = cost->cuda || cost->plugin || cost->is_external,
                    .has_residuals = cost->least_squares && (has_rows || cost->has_function) &&
                                     cost->dimension <= MOST_FITTED,
                    .row_residuals = cost->residuals ? cost->residuals : cost->least_squares,
                    .lists_residuals = cost->residuals,
                    .is_squared = cost->least_squares && !cost->residuals && !cost->loss,
                    .has_kernel = cost->cuda,
                    .is_prepared = cost->prepared > 0,
                    .inputs = cost->prepared ? cost->prepared : cost->dimension,
                    .input_pitch = cost->prepared ? (int)round_up(cost->prepared, 2) : pitch,
                    .total_count = (int)larger(cost->total_count, 1)};
}
