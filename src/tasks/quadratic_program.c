#include "tasks/quadratic_program.h"

#include "tasks/linear_algebra.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A constraint depends on the active ones if this share of its squared length is outside their
 * span, and holds if it is missed by this share of what is added up in it. */
static const double DEPENDENT = 1e-22, ROUNDING = 64 * DBL_EPSILON, REDUNDANT = 1e-6;

/* The program's constraints are numbered first, then each lower bound, then each upper. With N the
 * normals of the active ones, the rows of `basis` are orthonormal under H, and basis . N is upper
 * triangular. Its columns are the rows of `triangle`. */
typedef struct ActiveSet {
    const QuadraticProgram *program;
    int n, count;
    double *solution, *basis, *triangle;
    double *members, *multipliers; /* by place in the set; a member is its number */
    double *signs;   /* by number: 0 outside the set, and -1 for a reversed equality */
    double *lengths; /* of the constraints' rows */
    double *normal, *image, *dual_step;
} ActiveSet;

static double *row_of(const ActiveSet *set, double *matrix, int row)
{
    return matrix + (ptrdiff_t)row * set->n;
}

static bool is_equality(const ActiveSet *set, int number)
{
    return number < set->program->constraint_count && set->program->is_equality[number];
}

static double value_of(const ActiveSet *set, int number)
{
    const QuadraticProgram *program = set->program;
    const int bound = number - program->constraint_count, n = set->n;
    if (bound >= 0)
        return bound < n ? program->lower[bound] - set->solution[bound]
                         : set->solution[bound - n] - program->upper[bound - n];
    return program->values[number] +
           algebra_dot(n, program->jacobian + (ptrdiff_t)number * n, set->solution);
}

/* Sets the normal along which the constraint's value, times `sign`, falls, and its image. */
static void load_normal(const ActiveSet *set, int number, double sign)
{
    const int bound = number - set->program->constraint_count, n = set->n;
    for (int i = 0; bound < 0 && i < n; i++)
        set->normal[i] = -sign * set->program->jacobian[(ptrdiff_t)number * n + i];
    for (int i = 0; i < n; i++) {
        const double *row = row_of(set, set->basis, i);
        set->image[i] = bound < 0   ? algebra_dot(n, row, set->normal)
                        : bound < n ? row[bound]
                                    : -row[bound - n];
    }
}

/* The constraint outside the set that is furthest from holding, or -1. Equalities come first. */
static int most_broken(const ActiveSet *set)
{
    const int m = set->program->constraint_count;
    const double rounding = ROUNDING * sqrt(algebra_dot(set->n, set->solution, set->solution));
    int worst = -1;
    double distance = rounding;
    for (int number = 0; number < m + 2 * set->n; number++) {
        if (set->signs[number])
            continue;
        if (is_equality(set, number))
            return number;
        const double own = value_of(set, number) / (number < m ? set->lengths[number] : 1);
        if (own > distance)
            worst = number, distance = own;
    }
    return worst;
}

/* The Givens rotation of rows `row` and `row + 1` of the basis that takes (*a, *b) to (length, 0).
 * Also turns the triangle's columns from `column` on. */
static void rotate(const ActiveSet *set, int row, double *a, double *b, int column)
{
    const double largest = fmax(fabs(*a), fabs(*b));
    if (*b == 0)
        return;
    const double length =
        largest * sqrt((*a / largest) * (*a / largest) + (*b / largest) * (*b / largest));
    const double cosine = *a / length, sine = -*b / length;
    *a = length, *b = 0;
    algebra_rotate(set->n, row_of(set, set->basis, row), row_of(set, set->basis, row + 1), 1,
                   cosine, sine);
    double *rest = row_of(set, set->triangle, column) + row;
    if (column < set->count)
        algebra_rotate(set->count - column, rest, rest + 1, set->n, cosine, sine);
}

static void add_member(ActiveSet *set, int number, double sign, double multiplier)
{
    for (int i = set->n - 1; i > set->count; i--)
        rotate(set, i - 1, &set->image[i - 1], &set->image[i], set->count);
    memcpy(row_of(set, set->triangle, set->count), set->image, set->n * sizeof(double));
    set->members[set->count] = number;
    set->multipliers[set->count++] = multiplier;
    set->signs[number] = sign;
}

static void drop_member(ActiveSet *set, int place)
{
    const size_t later = (size_t)(--set->count - place) * sizeof(double);
    set->signs[(int)set->members[place]] = 0;
    memmove(set->members + place, set->members + place + 1, later);
    memmove(set->multipliers + place, set->multipliers + place + 1, later);
    memmove(row_of(set, set->triangle, place), row_of(set, set->triangle, place + 1),
            later * set->n);
    for (int i = place; i < set->count; i++) {
        double *column = row_of(set, set->triangle, i);
        rotate(set, i, &column[i], &column[i + 1], i + 1);
    }
}

/* Sets how fast the multipliers fall as the new one rises. Returns the place of the inequality
 * whose multiplier reaches 0 first, at the `*step` of the new one, or -1. */
static int first_to_leave(const ActiveSet *set, double *step)
{
    int first = -1;
    *step = INFINITY;
    memcpy(set->dual_step, set->image, set->count * sizeof(double));
    for (int i = set->count - 1; i >= 0; i--) {
        const double *column = row_of(set, set->triangle, i);
        const double rate = set->dual_step[i] /= column[i];
        algebra_add(i, set->dual_step, -rate, column);
        if (rate > 0 && !is_equality(set, (int)set->members[i]) &&
            set->multipliers[i] / rate < *step)
            first = i, *step = set->multipliers[i] / rate;
    }
    return first;
}

/* Moves until the constraint holds, dropping the members that get in the way. One that follows from
 * the members is marked as active, but is no member. */
static bool satisfy(ActiveSet *set, int number)
{
    const double sign = value_of(set, number) < 0 ? -1 : 1;
    for (double multiplier = 0;;) {
        load_normal(set, number, sign);
        const double *outside = set->image + set->count;
        const double free_square = algebra_dot(set->n - set->count, outside, outside);
        const bool can_move = free_square > DEPENDENT * algebra_dot(set->n, set->image, set->image);
        const double excess = fmax(sign * value_of(set, number), 0);
        double partial = 0;
        const int leaving = first_to_leave(set, &partial);
        const double whole = can_move ? excess / free_square : INFINITY,
                     step = fmin(partial, whole);
        if (!(step < INFINITY)) {
            const bool is_bound = number >= set->program->constraint_count;
            const double size = sqrt(algebra_dot(set->n, set->solution, set->solution));
            set->signs[number] = sign;
            return excess <= (ROUNDING + REDUNDANT * size) * (is_bound ? 1 : set->lengths[number]);
        }
        for (int i = set->count; can_move && i < set->n; i++)
            algebra_add(set->n, set->solution, step * set->image[i], row_of(set, set->basis, i));
        algebra_add(set->count, set->multipliers, -step, set->dual_step);
        multiplier += step;
        if (whole <= partial) {
            add_member(set, number, sign, multiplier);
            return true;
        }
        drop_member(set, leaving);
    }
}

/* The basis starts as the inverse of the factor. */
static void start_unconstrained(const ActiveSet *set)
{
    const QuadraticProgram *program = set->program;
    const int n = set->n;
    memset(set->basis, 0, (size_t)n * n * sizeof(double));
    for (int i = 0; i < n; i++) {
        const double *factor = program->factor + (ptrdiff_t)i * n;
        double *row = row_of(set, set->basis, i);
        row[i] = 1 / factor[i];
        for (int j = 0; j < i; j++)
            algebra_add(j + 1, row, -factor[j] / factor[i], row_of(set, set->basis, j));
        set->solution[i] = -program->gradient[i];
    }
    algebra_solve(n, program->factor, set->solution);
}

/* The unconstrained minimum may have been far away, and rounded accordingly. This moves the
 * solution back onto the members. */
static void refine(const ActiveSet *set)
{
    for (int i = 0; i < set->count; i++) {
        const int number = (int)set->members[i];
        const double along =
            set->signs[number] * value_of(set, number) / row_of(set, set->triangle, i)[i];
        algebra_add(set->n, set->solution, along, row_of(set, set->basis, i));
    }
}

bool quadratic_program_solve(const QuadraticProgram *program, double *work, double *solution,
                             double *multipliers)
{
    const ptrdiff_t n = program->dimension, m = program->constraint_count;
    double *const vectors = work + 2 * n * n;
    ActiveSet set = {.program = program,
                     .n = program->dimension,
                     .solution = solution,
                     .basis = work,
                     .triangle = work + n * n,
                     .members = vectors,
                     .multipliers = vectors + n,
                     .signs = vectors + 5 * n + m,
                     .lengths = vectors + 5 * n,
                     .normal = vectors + 2 * n,
                     .image = vectors + 3 * n,
                     .dual_step = vectors + 4 * n};
    memset(set.signs, 0, (size_t)(m + 2 * n) * sizeof(double));
    for (ptrdiff_t k = 0; k < m; k++) {
        const double *row = program->jacobian + k * n;
        set.lengths[k] = fmax(sqrt(algebra_dot(set.n, row, row)), DBL_MIN);
        multipliers[k] = 0;
    }
    start_unconstrained(&set);
    ptrdiff_t additions_left = 4 * (n + m) + 20;
    for (int number; (number = most_broken(&set)) >= 0; refine(&set))
        if (!additions_left-- || !satisfy(&set, number))
            return false;
    for (int i = 0; i < set.count; i++) {
        const ptrdiff_t number = (ptrdiff_t)set.members[i], bound = number - m;
        if (bound < 0)
            multipliers[number] = set.signs[number] * set.multipliers[i];
        else
            solution[bound % n] = bound < n ? program->lower[bound] : program->upper[bound - n];
    }
    return isfinite(algebra_dot(set.n, solution, solution));
}
