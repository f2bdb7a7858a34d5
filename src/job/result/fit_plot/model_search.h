/* What model.c, quantities.c and curves.c share while they find a Model. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_MODEL_SEARCH_H
#define STARLING_JOB_RESULT_FIT_PLOT_MODEL_SEARCH_H

#include "job/result/fit_plot/model.h"

/* A function in which the residual may be a straight line, and its inverse. */
typedef struct Link {
    double (*to)(double), (*from)(double);
} Link;

typedef struct ModelSearch {
    const Probe *probe;
    const Layout *layout;
    const double *point;
    double *nudged;
    HostRows spare; /* for the curve, if it has memory */
    Model *model;
    const Link *link;        /* of the measured quantity; NULL if the residual is no line in it */
    int score;               /* how likely that quantity is to be the measured one */
    const Quantity *named_y; /* by the job, or NULL */
} ModelSearch;

/* Lists the model's quantities with their values in the sample, and finds those that the job names.
 */
void quantities_list(ModelSearch *search);

/* Where one of the `rows` has the quantity. */
char *quantity_place(const ModelSearch *search, const HostRows *rows, const Quantity *quantity,
                     int row);

/* Sets a real quantity there. */
void quantity_write(const ModelSearch *search, const HostRows *rows, const Quantity *quantity,
                    int row, double value);

/* Writes the model at each of the `rows`, once the measured quantity is known. It leaves them as
 * they were. */
void model_at_rows(const ModelSearch *search, const HostRows *rows, double *values);

/* Gives the model a curve for each series, if within each it depends on `along` alone. `rows` is
 * scratch. */
void curves_try(const ModelSearch *search, HostRows *rows, const Quantity *along);

#endif
