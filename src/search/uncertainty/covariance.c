/* With P the projection that removes the equalities' normals Q, the inverse of H within the other
 * directions is P (P H P + Q Q')^-1 P. */
#include "search/uncertainty/covariance.h"

#include "search/least_squares/inflation.h"
#include "tasks/linear_algebra.h"

#include <float.h>
#include <math.h>

/* An equality follows from the earlier ones if no more than this share of its normal is new. */
static const double DEPENDENT = 1e-6;

/* Writes each axis's unit, in which its curvature is 1. One that only an equality knows keeps its
 * scale, and one with no effect gets 0. */
static int choose_units(const Curvature *curvature, double *units)
{
    const ptrdiff_t n = curvature->count;
    int effective = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        const double bend = fabs(curvature->matrix[i * n + i]);
        units[i] = bend ? 1 / sqrt(bend) : 0;
        for (ptrdiff_t k = 0; !units[i] && k < curvature->equality_count; k++)
            units[i] = curvature->slopes[k * n + i] != 0;
        effective += units[i] != 0;
    }
    return effective;
}

/* Makes the slopes orthonormal, by Gram and Schmidt's method, and returns how many are left. */
static int find_normals(const Curvature *curvature, const double *units)
{
    const int n = curvature->count;
    int count = 0;
    for (ptrdiff_t k = 0; k < curvature->equality_count; k++) {
        double *normal = curvature->slopes + (ptrdiff_t)count * n;
        for (int i = 0; i < n; i++)
            normal[i] = curvature->slopes[k * n + i] * units[i];
        const double whole = sqrt(algebra_dot(n, normal, normal));
        for (const double *earlier = curvature->slopes; earlier < normal; earlier += n)
            algebra_add(n, normal, -algebra_dot(n, normal, earlier), earlier);
        const double length = sqrt(algebra_dot(n, normal, normal));
        for (int i = 0; i < n; i++)
            normal[i] /= length;
        count += !(length <= DEPENDENT * whole);
    }
    return count;
}

/* Replaces a whole symmetric `matrix` M by P M P + `along` q q', for one normal q. */
static void project(int n, double *matrix, const double *normal, double along, double *image)
{
    for (ptrdiff_t i = 0; i < n; i++)
        image[i] = algebra_dot(n, matrix + i * n, normal);
    const double both = algebra_dot(n, image, normal) + along;
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j < n; j++)
            matrix[i * n + j] +=
                both * normal[i] * normal[j] - normal[i] * image[j] - image[i] * normal[j];
}

/* It factors `matrix` in place. False if that is singular, as far as rounding can tell. */
static bool invert(int n, double *matrix, double *inverse)
{
    bool exists = algebra_factor(n, matrix);
    for (ptrdiff_t i = 0; exists && i < n; i++)
        exists = matrix[i * n + i] * matrix[i * n + i] > 64 * DBL_EPSILON;
    for (ptrdiff_t i = 0; exists && i < n; i++) {
        inverse[i * n + i] = 1;
        algebra_solve(n, matrix, inverse + i * n);
    }
    return exists;
}

/* A variance that the projection has cancelled to rounding is that of a value that equalities fix.
 */
static void restore_units(const Curvature *curvature, double *units, Inverse *inverse)
{
    const ptrdiff_t n = curvature->count;
    double *matrix = inverse->matrix;
    for (ptrdiff_t i = 0; i < n; i++)
        units[i] = !inverse->exists || !units[i]          ? NAN
                   : matrix[i * n + i] < 64 * DBL_EPSILON ? 0
                                                          : units[i] * curvature->scales[i];
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            matrix[j * n + i] = matrix[i * n + j] = matrix[i * n + j] * units[i] * units[j] + 0.0;
}

int covariance_invert(const Curvature *curvature, Inverse *inverse, Allocations *memory,
                      starling_error *error)
{
    const int n = curvature->count;
    double *units = calloc_in(memory, 2 * (size_t)n + 1, sizeof(double)),
           *matrix = curvature->matrix;
    *inverse = (Inverse){n, curvature->coordinates,
                         calloc_in(memory, (size_t)n * (size_t)n + 1, sizeof(double)),
                         calloc_in(memory, (size_t)n + 1, sizeof(double)),
                         .inflation = calloc_in(memory, inflation_length(n) + 1, sizeof(double))};
    if (!units || !inverse->matrix || !inverse->variances || !inverse->inflation)
        return NO_MEMORY(error);
    const int effective = choose_units(curvature, units), normals = find_normals(curvature, units);
    inverse->rank = effective - normals;
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            matrix[j * n + i] = matrix[i * n + j] = matrix[i * n + j] * units[i] * units[j];
    for (ptrdiff_t k = 0; k < normals; k++)
        project(n, matrix, curvature->slopes + k * n, 1, units + n);
    variance_inflation(n, matrix, inverse->inflation);
    for (ptrdiff_t i = 0; i < n; i++)
        matrix[i * n + i] += !units[i];
    inverse->exists = invert(n, matrix, inverse->matrix);
    for (ptrdiff_t k = 0; k < normals; k++)
        project(n, inverse->matrix, curvature->slopes + k * n, 0, units + n);
    restore_units(curvature, units, inverse);
    for (ptrdiff_t i = 0; i < n; i++)
        inverse->variances[i] = inverse->matrix[i * (n + 1)];
    return 0;
}
