#include "tasks/polish/slopes.h"

Slopes slopes_lay_out(ArrayPacker *packer, const UnitBox *box, const double *centre)
{
    const size_t n = (size_t)box->dimension;
    Slopes slopes = {.box = box, .centre = centre};
    slopes.widths = PACK_ARRAY(packer, n, double);
    slopes.curvatures = PACK_ARRAY(packer, n, double);
    slopes.scores = PACK_ARRAY(packer, 2 * n, Score);
    slopes.constraints = PACK_ARRAY(packer, 2 * n * (size_t)box->constraint_count, double);
    return slopes;
}

/* The `root`th root of the noise, as a share of the coordinate's scale. */
static double usual_width(const Slopes *slopes, int i, int root)
{
    return ldexp(unit_scale(&slopes->box->coordinates[i], slopes->centre[i]),
                 ilogb(slopes->box->noise) / root);
}

static double resolved_width(const Slopes *slopes, int i, double width)
{
    const double least = 4 * unit_resolution(&slopes->box->coordinates[i], slopes->centre[i]);
    return fmin(fmax(width, least), 0.25);
}

void slopes_start(const Slopes *slopes)
{
    for (int i = 0; i < slopes->box->dimension; i++)
        slopes->widths[i] = resolved_width(slopes, i, usual_width(slopes, i, 4));
}

/* This balances the cost's rounding against its curvature. The constraints' is not known. */
double slopes_forward_width(const Slopes *slopes, int coordinate, double cost)
{
    const double usual = usual_width(slopes, coordinate, 2),
                 curvature = slopes->curvatures[coordinate];
    const double balanced = 2 * sqrt(slopes->box->noise * fabs(cost) / curvature);
    return resolved_width(slopes, coordinate,
                          slopes->box->constraint_count || !(curvature > 0)
                              ? usual
                              : clamp(balanced, 1e-3 * usual, 100 * usual));
}

static double probe_position(const Slopes *slopes, bool is_central, double cost, int probe)
{
    const int i = is_central ? probe / 2 : probe;
    const double position = slopes->centre[i];
    const double width = is_central ? slopes->widths[i] : slopes_forward_width(slopes, i, cost);
    const bool goes_up = is_central ? probe % 2 : position < 0.5;
    return unit_confine(&slopes->box->coordinates[i], position + (goes_up ? width : -width));
}

void slopes_probe(const Slopes *slopes, bool is_central, double cost, int probe, double *point)
{
    point[is_central ? probe / 2 : probe] = probe_position(slopes, is_central, cost, probe);
}

void slopes_take(const Slopes *slopes, int probe, Evaluation evaluation)
{
    const ptrdiff_t m = slopes->box->constraint_count;
    slopes->scores[probe] = evaluation.score;
    for (ptrdiff_t k = 0; k < m; k++)
        slopes->constraints[probe * m + k] = evaluation.constraints[k];
}

/* One end of a difference. A probe with no finite cost is replaced by the centre. */
typedef struct End {
    double offset;
    Evaluation evaluation;
} End;

static End end_at(const Slopes *slopes, bool is_central, Evaluation centre, int probe)
{
    const int i = is_central ? probe / 2 : probe;
    if (slopes->scores[probe].cost == INFINITY)
        return LITERAL(End){0, centre};
    return LITERAL(End){unit_offset(&slopes->box->coordinates[i], slopes->centre[i],
                                    probe_position(slopes, is_central, centre.score.cost, probe)),
                        {slopes->scores[probe],
                         slopes->constraints + (ptrdiff_t)probe * slopes->box->constraint_count}};
}

static double curvature_between(End below, double cost, End above)
{
    const double bend = (above.evaluation.score.cost - cost) / above.offset -
                        (below.evaluation.score.cost - cost) / below.offset;
    const double curvature = 2 * fabs(bend) / (above.offset - below.offset);
    return isfinite(curvature) ? curvature : 0;
}

void slopes_estimate(const Slopes *slopes, bool is_central, Evaluation centre, double *gradients)
{
    const ptrdiff_t n = slopes->box->dimension;
    for (int i = 0; i < n; i++) {
        const End from = is_central ? end_at(slopes, true, centre, 2 * i) : LITERAL(End){0, centre};
        const End to = end_at(slopes, is_central, centre, is_central ? 2 * i + 1 : i);
        const double run = to.offset - from.offset;
        if (gradients)
            gradients[i] = (to.evaluation.score.cost - from.evaluation.score.cost) / run;
        for (ptrdiff_t k = 0; gradients && k < slopes->box->constraint_count; k++)
            gradients[(1 + k) * n + i] =
                (to.evaluation.constraints[k] - from.evaluation.constraints[k]) / run;
        if (is_central)
            slopes->curvatures[i] = curvature_between(from, centre.score.cost, to);
    }
}

/* Each width is set so that its second difference is far below the gain, which keeps kinks out of
 * the slope, but above the rounding of the cost. So it suits any unit and precision. */
void slopes_adapt(const Slopes *slopes, double gain, double cost)
{
    const double wanted = fmax(1e-6 * gain, 100 * slopes->box->noise * fabs(cost));
    for (int i = 0; i < slopes->box->dimension; i++) {
        const double width = slopes->widths[i], position = slopes->centre[i];
        const bool is_one_sided = position - width < 0 || position + width > 1;
        const double most =
            slopes->box->constraint_count || is_one_sided ? usual_width(slopes, i, 3) : 1;
        const double balanced =
            slopes->curvatures[i] > 0 ? sqrt(wanted / slopes->curvatures[i]) : 1;
        slopes->widths[i] =
            resolved_width(slopes, i, fmin(clamp(balanced, 0.03 * width, 4 * width), most));
    }
}

void slopes_serialize(const Slopes *slopes, int taken, Codec *codec)
{
    const size_t n = (size_t)slopes->box->dimension;
    codec_positions(codec, slopes->widths, n);
    codec_doubles(codec, slopes->curvatures, n);
    codec_scores(codec, slopes->scores, (size_t)taken);
    codec_doubles(codec, slopes->constraints,
                  (size_t)taken * (size_t)slopes->box->constraint_count);
}
