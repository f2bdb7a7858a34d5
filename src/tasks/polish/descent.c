#include "tasks/polish/descent.h"

#include "base/number.h"
#include "tasks/linear_algebra.h"

#include <string.h>

Descent descent_lay_out(ArrayPacker *packer, const UnitBox *box, bool is_dense)
{
    const size_t n = (size_t)box->dimension, m = (size_t)box->constraint_count;
    Descent descent = {.box = box, .is_dense = is_dense || m};
    descent.centre = PACK_ARRAY(packer, n, double);
    descent.direction = PACK_ARRAY(packer, n, double);
    descent.correction = PACK_ARRAY(packer, n, double);
    descent.move = PACK_ARRAY(packer, n, double);
    descent.gradients = PACK_ARRAY(packer, (1 + m) * n, double);
    descent.constraints = PACK_ARRAY(packer, m, double);
    descent.previous = PACK_ARRAY(packer, n, double);
    descent.change = PACK_ARRAY(packer, n, double);
    if (descent.is_dense)
        descent.sqp = sqp_lay_out(packer, box, descent.centre, descent.gradients);
    else
        descent.lbfgs = lbfgs_lay_out(packer, box->dimension);
    return descent;
}

/* L-BFGS knows no bounds, so it is shown no slope that leads out of the box. */
void descent_clean_gradients(const Descent *descent)
{
    const UnitBox *box = descent->box;
    double *gradients = descent->gradients;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)(1 + box->constraint_count) * box->dimension; i++)
        if (!isfinite(gradients[i]) ||
            (!descent->is_dense &&
             unit_blocks_descent(&box->coordinates[i], descent->centre[i], gradients[i])))
            gradients[i] = 0;
}

void descent_reset(const Descent *descent, const double *curvatures)
{
    const UnitBox *box = descent->box;
    double *diagonal = descent->change, steepest = DBL_MIN;
    for (int i = 0; i < box->dimension; i++)
        steepest = fmax(steepest, fabs(descent->gradients[i]) *
                                      unit_scale(&box->coordinates[i], descent->centre[i]));
    for (int i = 0; i < box->dimension; i++) {
        const double scale = unit_scale(&box->coordinates[i], descent->centre[i]);
        const double curvature = curvatures ? curvatures[i] : 0;
        const double slope = curvature > 0 && !box->constraint_count
                                 ? fmax(fabs(descent->gradients[i]) * scale, 1e-8 * steepest)
                             : steepest > DBL_MIN ? steepest
                                                  : 1;
        diagonal[i] = fmax(curvature, 2 * slope / (scale * scale));
    }
    if (descent->is_dense)
        sqp_reset(&descent->sqp, diagonal);
    else
        lbfgs_reset(&descent->lbfgs, diagonal);
}

void descent_learn(const Descent *descent)
{
    const int n = descent->box->dimension;
    if (descent->is_dense) {
        sqp_lagrangian(&descent->sqp, descent->change);
        algebra_add(n, descent->change, -1, descent->previous);
        sqp_learn(&descent->sqp, descent->move, descent->change);
        return;
    }
    for (int i = 0; i < n; i++)
        descent->change[i] =
            descent->gradients[i] == 0 ? 0 : descent->gradients[i] - descent->previous[i];
    lbfgs_learn(&descent->lbfgs, descent->move, descent->change);
}

double descent_direct(const Descent *descent, bool must_restore)
{
    const int n = descent->box->dimension;
    memset(descent->correction, 0, (size_t)n * sizeof(double));
    if (descent->is_dense) {
        const double slope =
            sqp_direction(&descent->sqp, descent->constraints, must_restore, descent->direction);
        sqp_lagrangian(&descent->sqp, descent->previous);
        return slope;
    }
    lbfgs_direction(&descent->lbfgs, descent->gradients, descent->direction);
    memcpy(descent->previous, descent->gradients, (size_t)n * sizeof(double));
    return algebra_dot(n, descent->gradients, descent->direction);
}

Score descent_merit(const Descent *descent, Evaluation evaluation)
{
    return descent->box->constraint_count ? score_of(sqp_merit(&descent->sqp, evaluation), 0)
                                          : evaluation.score;
}

void descent_go_along(const Descent *descent, double length, double *point)
{
    for (int i = 0; i < descent->box->dimension; i++)
        point[i] = unit_confine(&descent->box->coordinates[i],
                                descent->centre[i] + length * (descent->direction[i] +
                                                               length * descent->correction[i]));
}

void descent_move(const Descent *descent)
{
    for (int i = 0; i < descent->box->dimension; i++) {
        const double position = descent->move[i];
        descent->move[i] = unit_offset(&descent->box->coordinates[i], descent->centre[i], position);
        descent->centre[i] = position;
    }
}

bool descent_turn_idle_angles(const Descent *descent)
{
    const UnitBox *box = descent->box;
    bool is_held = false, has_turned = false;
    for (int i = 0; i < box->dimension; i++)
        is_held |= descent->centre[i] == 0 && descent->gradients[i] > 0;
    for (int i = 0; is_held && i < box->dimension; i++) {
        if (!box->coordinates[i].periodic || descent->gradients[i] != 0)
            continue;
        descent->centre[i] = unit_confine(&box->coordinates[i], descent->centre[i] + 0.5);
        has_turned = true;
    }
    return has_turned;
}

void descent_serialize_vectors(const Descent *descent, Codec *codec)
{
    const size_t n = (size_t)descent->box->dimension, m = (size_t)descent->box->constraint_count;
    codec_positions(codec, descent->centre, n);
    double *const vectors[] = {descent->direction, descent->correction, descent->move,
                               descent->previous};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        codec_doubles(codec, vectors[i], n);
    codec_doubles(codec, descent->gradients, (1 + m) * n);
    codec_doubles(codec, descent->constraints, m);
}

void descent_serialize_model(const Descent *descent, Codec *codec)
{
    if (descent->is_dense)
        sqp_serialize(&descent->sqp, codec);
    else
        lbfgs_serialize(&descent->lbfgs, codec);
}
