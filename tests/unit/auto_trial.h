/* Asks and tells the `auto` search directly, on costs in the unit box, and checks each batch. */
#ifndef STARLING_TESTS_AUTO_TRIAL_H
#define STARLING_TESTS_AUTO_TRIAL_H

#include "methods/method.h"

enum { MOST_COORDINATES = 2000, ROWS = 12 };

/* A search and what it has been seen to do. */
typedef struct Trial {
    MethodSetup options;
    double (*cost)(const double *u);
    double (*violation)(const double *u);
    double (*residual)(const double *u, int row);
    void (*constraints)(const double *u, double *values); /* as many as the options say */
    bool prune;
    int least; /* it stops short of a budget rather than ask with fewer left */

    void *search;
    Allocations memory;
    int64_t evaluations, iterations, batches, pruned;
    uint64_t digest; /* of every point */
    Score score;
    double best[MOST_COORDINATES];
} Trial;

/* That of the latest trial to begin, for the costs to read. */
extern int dimension;

void trial_begin(Trial *trial);
void trial_end(Trial *trial);

/* Goes on until `budget` evaluations are made in all. */
Score trial_spend(Trial *trial, int64_t budget);

/* Begins, spends the budget and ends. */
Score trial_run(Trial *trial, int64_t budget);

/* Writes the normal equations of the trial's residuals, from the `differences` around a point. */
void trial_form_sums(const Trial *trial, const double *differences, double *sums);

#endif
