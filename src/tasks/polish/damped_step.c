#include "tasks/polish/damped_step.h"

#include "model/portable.h"
#include "tasks/linear_algebra.h"

static bool is_free(const UnitBox *box, const double *centre, const double *sums, ptrdiff_t i)
{
    const ptrdiff_t n = box->dimension;
    const double curvature = sums[i * n + i];
    return curvature > 0 && curvature < INFINITY &&
           !unit_blocks_descent(&box->coordinates[i], centre[i], sums[n * n + i]);
}

void damped_step(const UnitBox *box, const double *centre, const double *sums, double damping,
                 double *factor, double *trial)
{
    const ptrdiff_t n = box->dimension;
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++) {
        const bool moves = is_free(box, centre, sums, i);
        double *row = factor + i * n;
        UNROLL_IF_SMALL
        for (ptrdiff_t j = 0; j < i; j++)
            row[j] = moves && is_free(box, centre, sums, j) ? sums[i * n + j] : 0;
        row[i] = moves ? sums[i * n + i] * (1 + damping) : 1;
        trial[i] = moves ? -sums[n * n + i] : 0;
    }
    const bool solved = algebra_factor(box->dimension, factor);
    if (solved)
        algebra_solve(box->dimension, factor, trial);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double step = solved && isfinite(trial[i]) ? trial[i] : 0;
        trial[i] = unit_confine(&box->coordinates[i], centre[i] + step);
    }
}
