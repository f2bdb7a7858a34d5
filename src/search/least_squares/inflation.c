/* The factors are the diagonal of the inverse of the columns' correlation matrix. */
#include "search/least_squares/inflation.h"

#include "tasks/linear_algebra.h"

#include <math.h>
#include <string.h>

/* Added to the diagonal, so that a singular matrix has an inverse too. */
static const double RIDGE = 1e-12;

void variance_inflation(int dimension, const double *sums, double *factors)
{
    const ptrdiff_t n = dimension;
    double *column = factors + n, *matrix = column + n;
    for (ptrdiff_t i = 0; i < n; i++) {
        for (ptrdiff_t j = 0; j <= i; j++) {
            const double scale = sqrt(sums[i * n + i]) * sqrt(sums[j * n + j]);
            matrix[i * n + j] = scale == 0 ? 0 : sums[i * n + j] / scale;
        }
        matrix[i * n + i] += RIDGE;
        factors[i] = 1;
    }
    if (!algebra_factor(dimension, matrix))
        return;
    for (ptrdiff_t i = 0; i < n; i++) {
        memset(column, 0, (size_t)n * sizeof *column);
        column[i] = 1;
        algebra_solve(dimension, matrix, column);
        factors[i] = column[i];
    }
}
