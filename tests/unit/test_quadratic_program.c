/* Random quadratic programs, whose solutions must meet the conditions of Karush, Kuhn and Tucker.
 */
#include "harness.h"

#include "model/random_stream.h"
#include "tasks/linear_algebra.h"
#include "tasks/quadratic_program.h"

#include <string.h>

enum { N = 7, M = 12, WORK = 2 * N * N + 9 * N + 2 * M + 2 };

typedef struct Case {
    double hessian[N][N], factor[N][N], gradient[N], lower[N], upper[N], values[M], jacobian[M][N];
    bool is_equality[M];
    double solution[N], multipliers[M];
} Case;

static double draw(void)
{
    static const UnitBox BOX = {.dimension = 0};
    static RandomStream stream;
    return 2 * stream_uniform(&stream, &BOX) - 1;
}

/* The constraints all hold at one random point. */
static Case random_case(int equalities, double stiffness)
{
    Case own = {0};
    double root[N][N], inside[N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++)
            root[i][j] = draw();
        inside[i] = draw() / 2;
        own.gradient[i] = 3 * draw();
        own.lower[i] = -1, own.upper[i] = 1;
    }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            own.hessian[i][j] = stiffness * (algebra_dot(N, root[i], root[j]) + 0.01 * (i == j));
    for (int k = 0; k < M; k++) {
        for (int i = 0; i < N; i++)
            own.jacobian[k][i] = draw();
        own.is_equality[k] = k < equalities;
        own.values[k] =
            -algebra_dot(N, own.jacobian[k], inside) - (k < equalities ? 0 : fabs(draw()));
    }
    return own;
}

static bool solve(Case *own)
{
    double work[WORK];
    ck_assert_uint_eq(quadratic_program_work_length(N, M), WORK);
    memcpy(own->factor, own->hessian, sizeof own->factor);
    ck_assert(algebra_factor(N, (double *)own->factor));
    const QuadraticProgram program = {
        N,          M,           (double *)own->factor,   own->gradient,   own->lower,
        own->upper, own->values, (double *)own->jacobian, own->is_equality};
    return quadratic_program_solve(&program, work, own->solution, own->multipliers);
}

/* The most by which the solution misses any of the conditions. */
static double miss(const Case *own)
{
    double slope[N], worst = 0;
    for (int i = 0; i < N; i++)
        slope[i] = own->gradient[i] + algebra_dot(N, own->hessian[i], own->solution);
    for (int k = 0; k < M; k++) {
        const double value = own->values[k] + algebra_dot(N, own->jacobian[k], own->solution);
        algebra_add(N, slope, own->multipliers[k], own->jacobian[k]);
        worst = fmax(worst, own->is_equality[k] || own->multipliers[k] ? fabs(value) : value);
        worst = fmax(worst, own->is_equality[k] ? 0 : -own->multipliers[k]);
    }
    for (int i = 0; i < N; i++) {
        const double x = own->solution[i];
        worst = fmax(fmax(worst, fabs(x) - 1), x == -1  ? -slope[i]
                                               : x == 1 ? slope[i]
                                                        : fabs(slope[i]));
    }
    return worst;
}

START_TEST(solutions_are_optimal)
{
    for (int i = 0; i < 600; i++) {
        Case own = random_case(i % 4, i % 3 ? 1 : 1e-6);
        ck_assert(solve(&own));
        ck_assert_double_lt(miss(&own), 1e-9);
    }
}
END_TEST

START_TEST(a_repeated_equality_is_harmless_and_a_contradiction_is_refused)
{
    for (int i = 0; i < 50; i++) {
        Case own = random_case(3, 1);
        for (int j = 0; j < N; j++)
            own.jacobian[2][j] = own.jacobian[0][j] - 2 * own.jacobian[1][j];
        own.values[2] = own.values[0] - 2 * own.values[1];
        ck_assert(solve(&own));
        ck_assert_double_lt(miss(&own), 1e-9);
        own.values[2] += 0.01;
        ck_assert(!solve(&own));
    }
}
END_TEST

Suite *test_suite(void)
{
    return suite_of(
        "quadratic_program",
        (const TTest *[]){solutions_are_optimal,
                          a_repeated_equality_is_harmless_and_a_contradiction_is_refused, NULL});
}
