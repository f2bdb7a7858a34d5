#include "tasks/finite_differences.h"

#include "tasks/linear_algebra.h"

#include <stddef.h>
#include <string.h>

static double magnitude(const UnitBox *box, const double *point, ptrdiff_t i)
{
    return fmin(fabs(point[i] - box->coordinates[i].origin), 1);
}

/* A width is a share of the variable's magnitude. Near zero that would be lost in the rounding of
 * the residuals, so it is at least that share of the move that changes them by `reach`. */
void differences_around(const UnitBox *box, const double *point, const double *sums, bool central,
                        double *differences)
{
    const ptrdiff_t n = box->dimension;
    const double share = central ? ldexp(0.25, ilogb(box->noise) / 3) : sqrt(box->noise);
    double reach = sums ? sqrt(sums[n * n + n]) : 0;
    for (ptrdiff_t i = 0; sums && i < n; i++)
        reach = fmax(reach, 0.01 * magnitude(box, point, i) * sqrt(sums[i * n + i]));
    for (ptrdiff_t i = 0; i < n; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double least = sums ? fmin(reach / sqrt(sums[i * n + i]), 1) : 1e-3;
        double width = share * fmax(magnitude(box, point, i), least);
        width = coordinate->levels ? 0 : fmax(width, 4 * unit_resolution(coordinate, point[i]));
        const bool up = point[i] + width <= 1;
        differences[i] = point[i];
        differences[n + i] = central || !up ? fmax(point[i] - width, 0) : point[i];
        differences[2 * n + i] = central || up ? fmin(point[i] + width, 1) : point[i];
    }
}

int differences_evaluations(int dimension, const double *differences)
{
    int evaluations = 1;
    for (int i = dimension; i < 3 * dimension; i++)
        evaluations += differences[i] != differences[i % dimension];
    return evaluations;
}

void normal_equations_errors(int dimension, double *sums, const ResidualNoise *noise,
                             double *errors)
{
    const ptrdiff_t n = dimension;
    double *column = sums + n * n;
    int parameters = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        errors[i] = sums[i * n + i];
        if (errors[i] == 0)
            sums[i * n + i] = 1;
        else
            parameters++;
    }
    const double variance = noise_variance(noise, parameters);
    bool determined = variance >= 0 && algebra_factor(dimension, sums);
    for (ptrdiff_t i = 0; determined && i < n; i++)
        determined = sums[i * n + i] * sums[i * n + i] > 64 * DBL_EPSILON * errors[i];
    for (ptrdiff_t i = 0; i < n; i++) {
        if (!determined || errors[i] == 0) {
            errors[i] = NAN;
            continue;
        }
        memset(column, 0, (size_t)n * sizeof *column);
        column[i] = 1;
        algebra_solve(dimension, sums, column);
        errors[i] = sqrt(column[i] * variance);
    }
}
