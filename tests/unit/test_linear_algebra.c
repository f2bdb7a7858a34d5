/* The small dense matrices of the methods. */
#include "harness.h"

#include "tasks/linear_algebra.h"
#include "tasks/principal_axes.h"

#include <math.h>

START_TEST(axes_become_eigenvectors)
{
    const double matrix[] = {4, 1, 2, 1, 3, 0.5, 2, 0.5, 9};
    double axes[] = {1, 0, 0, 0, 1, 0, 0, 0, 1}, work[14];
    for (int sweep = 0; sweep < 6; sweep++)
        principal_axes_sweep(3, matrix, axes, work);
    for (ptrdiff_t i = 0; i < 3; i++) {
        for (ptrdiff_t j = 0; j < 3; j++)
            work[j] = algebra_dot(3, matrix + 3 * j, axes + 3 * i);
        for (ptrdiff_t j = 0; j < 3; j++) {
            ck_assert_double_eq_tol(algebra_dot(3, axes + 3 * i, axes + 3 * j), i == j, 1e-14);
            ck_assert(i == j || fabs(algebra_dot(3, work, axes + 3 * j)) < 1e-13);
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("linear_algebra", (const TTest *[]){axes_become_eigenvectors, NULL});
}
