/* Splits residuals into data and a model, though a cost gives only their difference.
 *
 * A column is the measured one if the residual is a straight line in it, or in its logarithm, root
 * or reciprocal. The model is then the value of that column at which the residual would be zero. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_MODEL_H
#define STARLING_JOB_RESULT_FIT_PLOT_MODEL_H

#include "job/result/fit_plot/probe.h"

enum { MOST_QUANTITIES = 32, CURVE_POINTS = 300 };

/* A number in each row: a scalar column, or an element of a short one. */
typedef struct Quantity {
    char name[LONGEST_NAME + 8];
    int field, offset; /* the second in bytes */
    Element element;
    double values[PROBED_ROWS];
    int lowest, highest; /* places in the sample */
} Quantity;

typedef struct Model {
    Quantity quantities[MOST_QUANTITIES];
    int quantity_count;
    double residuals[PROBED_ROWS];

    const Quantity *measured; /* NULL if there is none, and then no more is set */
    double values[PROBED_ROWS];

    const Quantity *along; /* NULL unless the model depends on this one alone */
    bool is_log;           /* the curve's points are even in its logarithm, and not in itself */
    double curve[CURVE_POINTS];
} Model;

/* Fills `model` for the fit at `point`. It evaluates the term on the probe's sample, and on rows
 * that mix the sample's values. */
int model_find(const Probe *probe, const double *point, Model *model, starling_error *error);

#endif
