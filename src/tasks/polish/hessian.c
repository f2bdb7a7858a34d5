#include "tasks/polish/hessian.h"

#include "tasks/linear_algebra.h"

#include <string.h>

enum { MOST_MEASURED = 100, MOST_TRIES = 3, LEAST_RESOLUTIONS = 64 };

/* Lengths are shares of the coordinates' scales. One is good enough within a factor. */
static const double FIRST_LENGTH = 1e-3, LONGEST = 0.1, GOOD_FACTOR = 3;

/* A direction in which the cost does not rise is given this share of the wanted change. */
static const double SHARE_OF_WANTED = 0.01;

/* Of the earlier model's diagonal, the share that keeps the new one definite. */
static const double KEPT_SHARE = 1e-10;

bool hessian_suits(const UnitBox *box)
{
    return box->dimension <= MOST_MEASURED && !box->constraint_count;
}

Hessian hessian_lay_out(ArrayPacker *packer, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension;
    Hessian hessian;
    hessian.state = PACK_ARRAY(packer, 1, HessianState);
    hessian.moves = PACK_ARRAY(packer, n * n, double);
    hessian.changes = PACK_ARRAY(packer, n * n, double);
    return hessian;
}

static double scale_of(const Descent *descent, ptrdiff_t axis)
{
    return unit_scale(&descent->box->coordinates[axis], descent->centre[axis]);
}

static bool is_held(const Descent *descent, ptrdiff_t axis)
{
    return unit_blocks_descent(&descent->box->coordinates[axis], descent->centre[axis],
                               descent->previous[axis]);
}

static void end_probes(const Hessian *hessian, const Descent *descent)
{
    const ptrdiff_t n = descent->box->dimension;
    double *model = descent->sqp.hessian;
    for (ptrdiff_t i = 0; i < n; i++) {
        const double diagonal = model[i * n + i] * (is_held(descent, i) ? 1 : KEPT_SHARE);
        memset(model + i * n, 0, (size_t)n * sizeof *model);
        model[i * n + i] = diagonal;
        for (const double *change = hessian->changes;
             change < hessian->changes + hessian->state->pairs * n; change += n)
            algebra_add((int)n, model + i * n, change[i], change);
    }
    descent->sqp.state->keeps_scale = true;
    memcpy(descent->gradients, descent->previous, (size_t)n * sizeof(double));
}

/* Of the two ways along the direction, it takes that which leaves the box less. */
static void turn_inwards(const Descent *descent, double length)
{
    double outside = 0;
    for (int i = 0; i < descent->box->dimension; i++) {
        const double centre = descent->centre[i], move = length * descent->direction[i];
        if (!descent->box->coordinates[i].periodic)
            outside += fabs(centre + move - clamp(centre + move, 0, 1)) -
                       fabs(centre - move - clamp(centre - move, 0, 1));
    }
    for (int i = 0; outside > 0 && i < descent->box->dimension; i++)
        descent->direction[i] = -descent->direction[i];
}

static bool plan_axis(const Hessian *hessian, const Descent *descent)
{
    HessianState *state = hessian->state;
    const int n = descent->box->dimension;
    double *direction = descent->direction, longest = 0;
    while (state->axis < n && is_held(descent, state->axis))
        state->axis++;
    if (state->axis == n) {
        end_probes(hessian, descent);
        return false;
    }
    memset(direction, 0, (size_t)n * sizeof *direction);
    direction[state->axis] = 1;
    for (ptrdiff_t pair = 0; pair < state->pairs; pair++)
        algebra_add(n, direction, -algebra_dot(n, hessian->changes + pair * n, direction),
                    hessian->moves + pair * n);
    for (int i = 0; i < n; i++)
        longest = fmax(longest, fabs(direction[i]) / scale_of(descent, i));
    for (int i = 0; i < n; i++)
        direction[i] /= longest;
    state->tries = 0;
    turn_inwards(descent, state->length);
    return true;
}

bool hessian_begin(const Hessian *hessian, const Descent *descent, double wanted_change)
{
    *hessian->state = LITERAL(HessianState){.length = FIRST_LENGTH, .wanted_change = wanted_change};
    return plan_axis(hessian, descent);
}

void hessian_probe(const Hessian *hessian, const Descent *descent, double *point)
{
    descent_go_along(descent, hessian->state->length, point);
}

/* The length that would give the wanted change, after a probe with this `product`. */
static double better_length(const HessianState *state, const Descent *descent, double product)
{
    const int axis = state->axis;
    const double shortest =
        LEAST_RESOLUTIONS / scale_of(descent, axis) *
        unit_resolution(&descent->box->coordinates[axis], descent->centre[axis]);
    const double factor = product > 0 ? sqrt(2 * state->wanted_change / product) : 10;
    return fmin(fmax(state->length * factor, shortest), LONGEST);
}

bool hessian_take(const Hessian *hessian, const Descent *descent)
{
    HessianState *state = hessian->state;
    const int n = descent->box->dimension;
    double *move = hessian->moves + (ptrdiff_t)state->pairs * n,
           *change = hessian->changes + (ptrdiff_t)state->pairs * n;
    hessian_probe(hessian, descent, move);
    for (int i = 0; i < n; i++) {
        move[i] = unit_offset(&descent->box->coordinates[i], descent->centre[i], move[i]);
        change[i] =
            isfinite(descent->gradients[i]) ? descent->gradients[i] - descent->previous[i] : 0;
    }
    const double product = algebra_dot(n, move, change), square = algebra_dot(n, move, move);
    const double length = better_length(state, descent, product), factor = length / state->length;
    state->length = length;
    if (++state->tries < MOST_TRIES && fmax(factor, 1 / factor) > GOOD_FACTOR) {
        turn_inwards(descent, length);
        return true;
    }
    const double least = SHARE_OF_WANTED * state->wanted_change;
    if (product < least)
        for (int i = 0; i < n; i++)
            change[i] = least * move[i] / square;
    const double root = sqrt(fmax(product, least));
    for (int i = 0; i < n; i++) {
        move[i] /= root;
        change[i] /= root;
    }
    state->pairs += square > 0 && isnormal(root);
    state->axis++;
    return plan_axis(hessian, descent);
}

void hessian_serialize(const Hessian *hessian, const UnitBox *box, Codec *codec)
{
    HessianState *state = hessian->state;
    codec_int(codec, &state->axis, box->dimension - 1);
    codec_int(codec, &state->pairs, state->axis);
    codec_int(codec, &state->tries, MOST_TRIES);
    codec_doubles(codec, &state->length, 1);
    codec_doubles(codec, &state->wanted_change, 1);
    codec_doubles(codec, hessian->moves, (size_t)state->pairs * (size_t)box->dimension);
    codec_doubles(codec, hessian->changes, (size_t)state->pairs * (size_t)box->dimension);
}
