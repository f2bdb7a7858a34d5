#include "tasks/polish/sqp.h"

#include "tasks/linear_algebra.h"
#include "tasks/quadratic_program.h"

#include <string.h>

enum { MOST_COORDINATES = 300 };

/* Of the curvature along a move that the model states, it keeps at least this share. */
static const double LEAST_SHARE = 0.2;

/* A penalty is at least its multiplier times this. */
static const double PENALTY = 1.2;

bool sqp_suits(int dimension, int constraint_count)
{
    return dimension <= MOST_COORDINATES &&
           (int64_t)dimension * constraint_count <= SQP_MOST_SLOPES;
}

Sqp sqp_lay_out(ArrayPacker *packer, const UnitBox *box, const double *centre,
                const double *gradients)
{
    const size_t n = (size_t)box->dimension, m = (size_t)box->constraint_count;
    Sqp sqp = {.box = box, .centre = centre, .gradients = gradients};
    sqp.state = PACK_ARRAY(packer, 1, SqpState);
    sqp.hessian = PACK_ARRAY(packer, n * n, double);
    sqp.multipliers = PACK_ARRAY(packer, m, double);
    sqp.penalties = PACK_ARRAY(packer, m, double);
    sqp.weights = PACK_ARRAY(packer, m, double);
    sqp.factor = PACK_ARRAY(packer, n * n, double);
    sqp.pull = PACK_ARRAY(packer, n, double);
    sqp.lower = PACK_ARRAY(packer, n, double);
    sqp.upper = PACK_ARRAY(packer, n, double);
    sqp.targets = PACK_ARRAY(packer, m, double);
    sqp.spare = PACK_ARRAY(packer, m, double);
    sqp.work = PACK_ARRAY(
        packer, quadratic_program_work_length(box->dimension, box->constraint_count), double);
    sqp.no_equalities = PACK_ARRAY(packer, m, bool);
    return sqp;
}

static const double *row_of(const Sqp *sqp, ptrdiff_t constraint)
{
    return sqp->gradients + (1 + constraint) * sqp->box->dimension;
}

void sqp_reset(const Sqp *sqp, const double *diagonal)
{
    const size_t n = (size_t)sqp->box->dimension;
    memset(sqp->hessian, 0, n * n * sizeof(double));
    for (size_t i = 0; i < n; i++)
        sqp->hessian[i * n + i] = diagonal[i];
    sqp->state->margin = fmax(sqp->state->margin, 1);
    sqp->state->keeps_scale = false;
}

void sqp_lagrangian(const Sqp *sqp, double *gradient)
{
    memcpy(gradient, sqp->gradients, (size_t)sqp->box->dimension * sizeof *gradient);
    for (int k = 0; k < sqp->box->constraint_count; k++)
        algebra_add(sqp->box->dimension, gradient, sqp->multipliers[k], row_of(sqp, k));
}

/* BFGS is slow to lower a curvature, so a model that overstates it is scaled down first. Powell's
 * damping keeps the model positive definite. */
void sqp_learn(const Sqp *sqp, const double *move, double *change)
{
    const int n = sqp->box->dimension;
    double *image = sqp->pull;
    for (ptrdiff_t i = 0; i < n; i++)
        image[i] = algebra_dot(n, sqp->hessian + i * n, move);
    const double stated = algebra_dot(n, move, image);
    double found = algebra_dot(n, move, change);
    if (!(stated > 0 && isfinite(found)))
        return;
    if (found < LEAST_SHARE * stated) {
        const double share = (1 - LEAST_SHARE) * stated / (stated - found);
        for (int i = 0; i < n; i++)
            change[i] = share * change[i] + (1 - share) * image[i];
        found = LEAST_SHARE * stated;
    }
    const double scale = sqp->state->keeps_scale ? 1 : fmin(found / stated, 1);
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j < n; j++)
            sqp->hessian[i * n + j] =
                scale * (sqp->hessian[i * n + j] - image[i] * image[j] / stated) +
                change[i] * change[j] / found;
}

static double excess_of(const Sqp *sqp, int constraint, double value)
{
    return sqp->box->is_equality[constraint] ? fabs(value) : value <= 0 ? 0 : value;
}

double sqp_merit(const Sqp *sqp, Evaluation evaluation)
{
    double penalty = 0, squares = 0;
    for (int k = 0; k < sqp->box->constraint_count; k++) {
        const double excess = excess_of(sqp, k, evaluation.constraints[k]);
        penalty += sqp->penalties[k] * excess;
        squares += (sqp->weights[k] * excess) * (sqp->weights[k] * excess);
    }
    const double merit = sqp->state->is_restoring ? sqrt(squares) : evaluation.score.cost + penalty;
    return evaluation.score.cost < INFINITY && merit < INFINITY ? merit : INFINITY;
}

/* Sets the bounds of a step, and its targets: the `values`, with the margin for an inequality. */
static void set_limits(const Sqp *sqp, const double *values)
{
    const UnitBox *box = sqp->box;
    for (int i = 0; i < box->dimension; i++) {
        const bool wraps = box->coordinates[i].periodic;
        sqp->lower[i] = wraps ? -0.5 : -sqp->centre[i];
        sqp->upper[i] = wraps ? 0.5 : 1 - sqp->centre[i];
        sqp->pull[i] = sqp->state->margin * unit_resolution(&box->coordinates[i], sqp->centre[i]);
    }
    for (int k = 0; k < box->constraint_count; k++) {
        sqp->targets[k] = values[k];
        for (int i = 0; !box->is_equality[k] && i < box->dimension; i++)
            sqp->targets[k] += fabs(row_of(sqp, k)[i]) * sqp->pull[i];
    }
}

static bool solve(const Sqp *sqp, const double *gradient, const bool *is_equality, double *step,
                  double *multipliers)
{
    const QuadraticProgram program = {sqp->box->dimension, sqp->box->constraint_count,
                                      sqp->factor,         gradient,
                                      sqp->lower,          sqp->upper,
                                      sqp->targets,        row_of(sqp, 0),
                                      is_equality};
    return quadratic_program_solve(&program, sqp->work, step, multipliers);
}

/* Rounding may have left the model indefinite. Its diagonal is then raised. */
static bool factor_hessian(const Sqp *sqp)
{
    const size_t n = (size_t)sqp->box->dimension;
    for (int tries = 0; tries < 4; tries++) {
        memcpy(sqp->factor, sqp->hessian, n * n * sizeof(double));
        if (algebra_factor((int)n, sqp->factor))
            return true;
        for (size_t i = 0; i < n; i++)
            sqp->hessian[i * n + i] *= 1 + ldexp(1.0, 12 * tries - 44);
    }
    return false;
}

/* A damped Gauss-Newton step on the distances from the broken constraints, which keeps the others.
 */
static bool restore(const Sqp *sqp, const double *values, double *direction)
{
    const int n = sqp->box->dimension, m = sqp->box->constraint_count;
    double squares = 0;
    memset(sqp->factor, 0, (size_t)n * n * sizeof(double));
    memset(sqp->pull, 0, (size_t)n * sizeof(double));
    for (int k = 0; k < m; k++) {
        if (!sqp->box->is_equality[k] && values[k] <= 0) {
            sqp->targets[k] = fmin(sqp->targets[k], 0);
            continue;
        }
        const double *row = row_of(sqp, k), weight = sqp->weights[k] * sqp->weights[k];
        for (ptrdiff_t i = 0; i < n; i++)
            algebra_add(n, sqp->factor + i * n, weight * row[i], row);
        algebra_add(n, sqp->pull, weight * sqp->targets[k], row);
        squares += weight * sqp->targets[k] * sqp->targets[k];
        sqp->targets[k] = -INFINITY;
    }
    for (ptrdiff_t i = 0; i < n; i++)
        sqp->factor[i * n + i] += clamp(0.001 * sqrt(squares), 1e-12, 1);
    return algebra_factor(n, sqp->factor) &&
           solve(sqp, sqp->pull, sqp->no_equalities, direction, sqp->spare);
}

static void take_multipliers(const Sqp *sqp)
{
    for (int k = 0; k < sqp->box->constraint_count; k++) {
        const double needed = PENALTY * fabs(sqp->multipliers[k] = sqp->spare[k]);
        sqp->penalties[k] = fmax(needed, (sqp->penalties[k] + needed) / 2);
    }
}

double sqp_direction(const Sqp *sqp, const double *values, bool must_restore, double *direction)
{
    const int n = sqp->box->dimension, m = sqp->box->constraint_count;
    for (int k = 0; k < m; k++) {
        const double length = sqrt(algebra_dot(n, row_of(sqp, k), row_of(sqp, k)));
        sqp->weights[k] = length > 0 ? 1 / length : 0;
    }
    sqp->state->margin *= must_restore && sqp->state->margin < 1e4 ? 4 : 1;
    set_limits(sqp, values);
    memset(sqp->pull, 0, (size_t)n * sizeof(double));
    const bool is_solved =
        factor_hessian(sqp) && solve(sqp, must_restore ? sqp->pull : sqp->gradients,
                                     sqp->box->is_equality, direction, sqp->spare);
    sqp->state->is_restoring = must_restore || !is_solved;
    if (!is_solved && !restore(sqp, values, direction))
        return 0;
    if (!sqp->state->is_restoring)
        take_multipliers(sqp);
    for (int k = 0; k < m; k++)
        sqp->spare[k] = values[k] + algebra_dot(n, row_of(sqp, k), direction);
    const Evaluation predicted = {{0, algebra_dot(n, sqp->gradients, direction)}, sqp->spare};
    return sqp_merit(sqp, predicted) - sqp_merit(sqp, LITERAL(Evaluation){{0, 0}, values});
}

bool sqp_correct(const Sqp *sqp, const double *direction, const double *values, double *correction)
{
    const int n = sqp->box->dimension;
    for (int k = 0; k < sqp->box->constraint_count; k++)
        sqp->spare[k] = values[k] - algebra_dot(n, row_of(sqp, k), direction);
    set_limits(sqp, sqp->spare);
    bool is_found = !sqp->state->is_restoring && factor_hessian(sqp) &&
                    solve(sqp, sqp->gradients, sqp->box->is_equality, correction, sqp->spare);
    algebra_add(n, correction, -1, direction);
    const double square = algebra_dot(n, correction, correction),
                 whole = algebra_dot(n, direction, direction);
    if (!(is_found &= square < whole && square > 1e-12 * whole))
        memset(correction, 0, (size_t)n * sizeof *correction);
    return is_found;
}

void sqp_serialize(const Sqp *sqp, Codec *codec)
{
    const size_t n = (size_t)sqp->box->dimension, m = (size_t)sqp->box->constraint_count;
    codec_flag(codec, &sqp->state->is_restoring);
    if (codec_has_format(codec, 4))
        codec_flag(codec, &sqp->state->keeps_scale);
    codec_doubles(codec, &sqp->state->margin, 1);
    codec_doubles(codec, sqp->hessian, n * n);
    codec_doubles(codec, sqp->multipliers, m);
    codec_doubles(codec, sqp->penalties, m);
    codec_doubles(codec, sqp->weights, m);
}
