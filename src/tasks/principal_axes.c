#include "tasks/principal_axes.h"

#include "model/portable.h"
#include "tasks/linear_algebra.h"

#include <math.h>

/* Two axes, of which the first is the lower. The second may be one past the last. */
typedef struct Plane {
    ptrdiff_t i, j;
} Plane;

/* Writes the matrix as it is along the axes. Lanes take all the rows at once, and one lane each in
 * turn. `images` has room for those. */
static void turn_matrix(int n, const double *matrix, const double *axes, double *turned,
                        double *images)
{
    const ptrdiff_t rows = HAS_LANES ? n : 1;
    for (ptrdiff_t first = 0; first < n; first += rows) {
        SHARED_ROWS (i, rows)
            SHARED_COLUMNS (j, n)
                images[i * n + j] = algebra_dot(n, matrix + j * n, axes + (first + i) * n);
        MEET_LANES();
        SHARED_ROWS (i, rows)
            SHARED_COLUMNS (j, first + i + 1)
                turned[(first + i) * n + j] = turned[j * n + first + i] =
                    algebra_dot(n, images + i * n, axes + j * n);
        MEET_LANES();
    }
}

/* One lane takes the planes in order. Lanes take many at once, as the games of a round robin. */
static Plane plane_at(int n, Plane in_order, ptrdiff_t round, ptrdiff_t game)
{
    if (!HAS_LANES)
        return in_order;
    const ptrdiff_t last = n - 1 + n % 2;
    const ptrdiff_t a = game ? (round + game) % last : last, b = (round + last - game) % last;
    return a < b ? LITERAL(Plane){a, b} : LITERAL(Plane){b, a};
}

/* Writes the cosine and the sine of the turn that clears the plane's entry. */
static void find_turn(int n, const double *turned, Plane plane, double *turn)
{
    const double entry = plane.j < n ? turned[plane.i * n + plane.j] : 0;
    turn[0] = turn[1] = 0;
    if (entry == 0)
        return;
    const double ratio = (turned[plane.j * (n + 1)] - turned[plane.i * (n + 1)]) / (2 * entry);
    const double tangent = copysign(1.0, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    turn[0] = 1 / sqrt(tangent * tangent + 1);
    turn[1] = tangent * turn[0];
}

/* Turns two rows of a matrix, or with a `step` of n two columns. A cosine of 0 is no turn. */
static void rotate(int n, double *matrix, ptrdiff_t step, Plane plane, const double *turn)
{
    const double cosine = turn[0], sine = turn[1];
    if (cosine == 0)
        return;
    double *restrict a = matrix + plane.i * (step == 1 ? n : 1);
    double *restrict b = matrix + plane.j * (step == 1 ? n : 1);
    SHARED_COLUMNS (k, n) {
        const double first = a[k * step];
        a[k * step] = cosine * first - sine * b[k * step];
        b[k * step] = sine * first + cosine * b[k * step];
    }
}

void principal_axes_sweep(int n, const double *matrix, double *axes, double *work)
{
    double *turned = work, *turns = work + (ptrdiff_t)n * n;
    turn_matrix(n, matrix, axes, turned, turns);
    const int games = HAS_LANES ? (n + 1) / 2 : 1;
    const int rounds = HAS_LANES && n > 1 ? 2 * games - 1 : n * (n - 1) / 2;
    Plane next = {0, 1};
    for (int round = 0; round < rounds; round++) {
        SHARED_LOOP (game, games)
            find_turn(n, turned, plane_at(n, next, round, game), turns + 2 * game);
        MEET_LANES();
        SHARED_ROWS (game, games) {
            rotate(n, turned, 1, plane_at(n, next, round, game), turns + 2 * game);
            rotate(n, axes, 1, plane_at(n, next, round, game), turns + 2 * game);
        }
        MEET_LANES();
        SHARED_ROWS (game, games)
            rotate(n, turned, n, plane_at(n, next, round, game), turns + 2 * game);
        MEET_LANES();
        next = next.j + 1 < n ? LITERAL(Plane){next.i, next.j + 1}
                              : LITERAL(Plane){next.i + 1, next.i + 2};
    }
}
