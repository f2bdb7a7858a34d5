/* The polish for least squares: Levenberg-Marquardt. A request for sums alternates with a step that
 * tries several dampings at once. Where it crawls it leaps ahead, and comes back if that does not
 * pay. Variables with levels are left alone.
 *
 * With n coordinates, a jacobian is 3n numbers: a point, then a position below it for each
 * coordinate, then one above. Column i of J is the residuals with coordinate i above, less those
 * with it below, over the difference of the two positions. Either may be the point's own position,
 * which costs no evaluation, and if both are the column is zero. All are inside the box.
 *
 * The sums are n * n + n + 1 numbers: J'J (only its lower triangle is read), J'r and r'r. */
#ifndef STARLING_METHODS_AUTO_LEVENBERG_MARQUARDT_H
#define STARLING_METHODS_AUTO_LEVENBERG_MARQUARDT_H

#include "methods/auto/task.h"

/* Beyond this the sums and the solves cost more than they gain. */
enum { FIT_MOST_COORDINATES = STARLING_MOST_FITTED };

static inline size_t fit_jacobian_length(int dimension)
{
    return 3 * (size_t)dimension;
}

static inline size_t fit_sums_length(int dimension)
{
    return (size_t)dimension * ((size_t)dimension + 1) + 1;
}

/* `sums` are from a jacobian near the point, and tell each coordinate's scale. They may be NULL. */
void fit_jacobian(const Space *space, const double *point, const double *sums, bool central,
                  double *jacobian);

/* The evaluations that a jacobian costs. */
int fit_evaluations(int dimension, const double *jacobian);

/* The standard errors in units of the box, from the sums over `rows` residuals, which it spoils.
 * A coordinate whose column is zero gets NaN, and so do all if the others are not determined. */
void fit_standard_errors(int dimension, double *sums, int64_t rows, double *errors);

/* These are as in descent.h. */
Task *fit_new(const Space *space, const double *start);
double fit_point(Task *task, const Space *space, int index, double *point);
void fit_take(Task *task, const Space *space, int index, Score score);
void fit_advance(Task *task, const Space *space, Score record);
void fit_serialize(Task *task, const Space *space, Codec *codec);

/* For a step with no points. */
void fit_request(Task *task, const Space *space, double *jacobian);
void fit_take_sums(Task *task, const Space *space, const double *sums);

#endif
