/* The robust losses of a fit, as SciPy's least_squares defines them, and what the normal equations
 * make of one residual. This file is compiled into the library and into the kernels. */
#ifndef STARLING_KERNELS_COMMON_LOSS_H
#define STARLING_KERNELS_COMMON_LOSS_H

/* Checkpoints store a hash of these numbers. */
#define STARLING_LINEAR 0
#define STARLING_HUBER 1
#define STARLING_SOFT_L1 2
#define STARLING_CAUCHY 3

/* What stands in for `s`, the square of a residual in units of the loss's scale. */
#define STARLING_LOSS_OF(loss, s)                                                                  \
    ((loss) == STARLING_HUBER     ? ((s) > 1 ? 2 * sqrt(s) - 1 : (s))                              \
     : (loss) == STARLING_SOFT_L1 ? 2 * (s) / (sqrt(1 + (s)) + 1)                                  \
     : (loss) == STARLING_CAUCHY  ? log1p(s)                                                       \
                                  : (s))

/* What takes a residual's place in the normal equations, so that r'r is the sum of its squares. The
 * influence is half the slope of the loss by the residual, and the bend is the slope of that. */
typedef enum StarlingMeasure {
    STARLING_ROOT_OF_LOSS, /* with its sign. The other measures leave the columns as they are */
    STARLING_PRESENCE,     /* 1, or 0 if the residual and its slopes are all 0 */
    STARLING_BEND,
    STARLING_BEND_PLUS_ONE,
    STARLING_INFLUENCE,
    STARLING_MEASURES
} StarlingMeasure;

typedef struct StarlingMeasured {
    double value, factor; /* the second multiplies the residual's slopes */
} StarlingMeasured;

/* Whether a residual and its slopes stay as they are. */
STARLING_INLINE int starling_measure_is_plain(int loss, int measure)
{
    return loss == STARLING_LINEAR && measure != STARLING_PRESENCE;
}

/* For a measure that is not plain. */
STARLING_INLINE StarlingMeasured starling_measure(int loss, double scale, int measure,
                                                  double residual, int has_slope)
{
    StarlingMeasured measured = {residual != 0 || has_slope, 1};
    if (loss == STARLING_LINEAR || measure == STARLING_PRESENCE || measured.value == 0)
        return measured;
    const double s = residual / scale * (residual / scale);
    const double weight = loss == STARLING_HUBER     ? (s > 1 ? 1 / sqrt(s) : 1)
                          : loss == STARLING_SOFT_L1 ? 1 / sqrt(1 + s)
                                                     : 1 / (1 + s);
    if (measure == STARLING_ROOT_OF_LOSS) {
        const double shrinkage = s > 1e-30 ? sqrt(STARLING_LOSS_OF(loss, s) / s) : 1;
        measured.value = shrinkage * residual;
        measured.factor = weight / shrinkage;
    } else if (measure == STARLING_INFLUENCE) {
        measured.value = weight * residual;
    } else {
        measured.value = (measure == STARLING_BEND_PLUS_ONE) + (loss == STARLING_HUBER ? s <= 1
                                                                : loss == STARLING_SOFT_L1
                                                                    ? weight * weight * weight
                                                                    : (1 - s) * weight * weight);
    }
    return measured;
}

#endif
