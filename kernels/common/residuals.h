/* The term of a row, and the residuals of a fit's row. The tracer reads this file too.
 *
 * A fit with one residual and no loss is STARLING_SQUARED: its term is the residual. For any other
 * fit the job supplies those of these that it has, and the term is the row's whole cost.
 *   STARLING_LISTED_RESIDUALS            the number that the function `residuals` writes
 *   STARLING_LOSS, STARLING_LOSS_SCALE */
#include "kernels/common/loss.h"

#ifdef STARLING_LISTED_RESIDUALS
#define STARLING_RESIDUALS STARLING_LISTED_RESIDUALS
#else
#define STARLING_LISTED_RESIDUALS 0
#define STARLING_RESIDUALS 1
#endif

#ifndef STARLING_LOSS
#define STARLING_LOSS STARLING_LINEAR
#define STARLING_LOSS_SCALE 1
#endif

#define STARLING_ADDS_LOSSES (STARLING_LISTED_RESIDUALS || STARLING_LOSS)

#if !STARLING_HAS_TOTALS
STARLING_INLINE void starling_row_residuals(const real *input, const Row *row, real *out)
{
#if STARLING_LISTED_RESIDUALS
    for (int k = 0; k < STARLING_RESIDUALS; k++)
        out[k] = 0;
    STARLING_USER(residuals)(input, row, out);
#else
    out[0] = STARLING_USER(term)(input, row);
#endif
}

STARLING_INLINE real starling_row_term(const real *input, const Row *row)
{
#if STARLING_ADDS_LOSSES
    const real scale = STARLING_LOSS_SCALE;
    real out[STARLING_RESIDUALS], sum = 0;
    starling_row_residuals(input, row, out);
    for (int k = 0; k < STARLING_RESIDUALS; k++) {
        const real scaled = out[k] * (1 / scale), square = scaled * scaled;
        sum += STARLING_LOSS_OF(STARLING_LOSS, square);
    }
    return sum * (scale * scale);
#else
    return STARLING_USER(term)(input, row);
#endif
}
#endif
