/* Splits residuals into data and a model, though a cost gives only their difference.
 *
 * A column is the measured one if the residual is a straight line in it, or in its logarithm, root
 * or reciprocal. The model is then the value of that column at which the residual would be zero. If
 * the job names the column, the residual may be any function of it. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_MODEL_H
#define STARLING_JOB_RESULT_FIT_PLOT_MODEL_H

#include "job/result/fit_plot/probe.h"

enum { MOST_QUANTITIES = 32, CURVE_POINTS = 300 };

/* A number in each row: a scalar column, or an element of a short one. In rows that are series it
 * may be the element that goes with the residual. */
typedef struct Quantity {
    char name[LONGEST_NAME + 16];
    int field, offset;       /* the second in bytes */
    int step, places_a_step; /* the bytes to the next element, and the residuals that go with each;
                                or 0 and 1 */
    Element element;
    double values[PROBED_ROWS];
    int lowest, highest; /* places in the sample */
} Quantity;

typedef struct Curve {
    double from, to;
    double values[CURVE_POINTS];
} Curve;

typedef struct Model {
    Quantity quantities[MOST_QUANTITIES];
    int quantity_count;
    double residuals[PROBED_ROWS];

    const Quantity *measured; /* NULL if there is none, and then no more is set */
    double values[PROBED_ROWS];

    const Quantity *along;   /* NULL unless the model depends on this one alone, in each series */
    const Quantity *named_x; /* by the job, or NULL */
    bool is_log;             /* the curve's points are even in its logarithm, and not in itself */
    int curve_points;
    Curve curves[MOST_SERIES];
} Model;

/* Fills `model` for the fit at `point`. It evaluates the term on the probe's sample, and on rows
 * that mix the sample's values. */
int model_find(const Probe *probe, const double *point, Model *model, starling_error *error);

#endif
