#include "tasks/polish/damped_step.h"

#include "model/portable.h"
#include "tasks/linear_algebra.h"

STARLING_INLINE bool is_free(ptrdiff_t n, const UnitBox *box, const double *centre,
                             const double *sums, ptrdiff_t i)
{
    const double curvature = sums[i * n + i];
    return curvature >= DBL_MIN && curvature < INFINITY &&
           !unit_blocks_descent(&box->coordinates[i], centre[i], sums[n * n + i]);
}

/* Replaces the lower triangle by the L of L D L', and the diagonal by the reciprocal of D. A small
 * system's time is that of its divisions and roots, of which this has fewer than Cholesky's form.
 * `scaled` is scratch for a row. False unless the matrix is positive definite. */
STARLING_INLINE bool factorize(ptrdiff_t n, double *restrict matrix, double *restrict scaled)
{
    bool is_positive = true;
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++) {
        double *own = matrix + i * n, pivot = own[i];
        UNROLL_IF_SMALL
        for (ptrdiff_t j = 0; j < i; j++) {
            const double *above = matrix + j * n;
            scaled[j] = own[j] - algebra_dot((int)j, scaled, above);
            own[j] = scaled[j] * above[j];
            pivot -= scaled[j] * own[j];
        }
        is_positive &= pivot > 0 && pivot < INFINITY;
        own[i] = 1 / pivot;
    }
    return is_positive;
}

/* Solves in place with such a factor. */
STARLING_INLINE void solve(ptrdiff_t n, const double *restrict factor, double *restrict vector)
{
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++)
        vector[i] -= algebra_dot((int)i, factor + i * n, vector);
    UNROLL_IF_SMALL
    for (ptrdiff_t i = n - 1; i >= 0; i--) {
        vector[i] *= factor[i * n + i];
        UNROLL_IF_SMALL
        for (ptrdiff_t j = i + 1; j < n; j++)
            vector[i] -= factor[j * n + i] * vector[j];
    }
}

STARLING_INLINE void step_of_size(ptrdiff_t n, const UnitBox *box, const double *restrict centre,
                                  const double *restrict sums, double damping,
                                  double *restrict factor, double *restrict trial)
{
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++) {
        const bool moves = is_free(n, box, centre, sums, i);
        trial[i] = moves; /* for the rows below */
        double *row = factor + i * n;
        UNROLL_IF_SMALL
        for (ptrdiff_t j = 0; j < i; j++)
            row[j] = moves && trial[j] > 0 ? sums[i * n + j] : 0;
        row[i] = moves ? sums[i * n + i] * (1 + damping) : 1;
    }
    const bool is_solved = factorize(n, factor, trial);
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++)
        trial[i] = is_free(n, box, centre, sums, i) ? -sums[n * n + i] : 0;
    solve(n, factor, trial);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double step = is_solved && isfinite(trial[i]) ? trial[i] : 0;
        trial[i] = unit_confine(&box->coordinates[i], centre[i] + step);
    }
}

/* The loops of a small system take longer than its arithmetic, unless their length is known. A
 * GPU's code knows it anyway. */
void damped_step(const UnitBox *box, const double *centre, const double *sums, double damping,
                 double *factor, double *trial)
{
    switch (box->dimension) {
#ifndef STARLING_GPU
#define CASE_OF_SIZE(n)                                                                            \
    case n:                                                                                        \
        step_of_size(n, box, centre, sums, damping, factor, trial);                                \
        break
        CASE_OF_SIZE(2);
        CASE_OF_SIZE(3);
        CASE_OF_SIZE(4);
        CASE_OF_SIZE(5);
        CASE_OF_SIZE(6);
#endif
    default:
        step_of_size(box->dimension, box, centre, sums, damping, factor, trial);
    }
}
