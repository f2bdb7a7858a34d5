/* The independent runs of a Method, as one batch of points in a cost's own terms. */
#ifndef STARLING_SEARCH_MULTISTART_H
#define STARLING_SEARCH_MULTISTART_H

#include "methods/method.h"
#include "search/fitting.h"

typedef struct Run {
    void *state;
    AutoBatch batch;
    Score best;
    void *leader; /* the best point, as it was evaluated */
    Vigil vigil;
    const char *stop;                /* why it has dropped out, or NULL */
    int64_t evaluations, iterations; /* its own, which stand still while it has dropped out */
} Run;

typedef struct Multistart {
    const SearchOptions *options;
    const Method *method;
    Transform transform;
    Space *space;
    double *starts; /* in the box, with room for one more */
    Run *runs;
    int64_t iteration; /* the number that were told */

    /* Of the latest ask. The caller fills the batch's costs, the violations and the jacobians'
     * sums, and may move the points. */
    Batch batch;
    double *units; /* the same points in the box */
    double *violations;
    Fitting fitting;
    int64_t evaluations;

    int64_t nonfinite; /* in the latest tell */
} Multistart;

/* Borrows all three. It asks for jacobians only if the caller `can_fit`. Close it even if this
 * fails. */
int multistart_open(Multistart *multistart, const Cost *cost, const Layout *layout,
                    const SearchOptions *options, bool can_fit, starling_error *error);
void multistart_close(Multistart *multistart);

/* Asks for no evaluations if `most` is too few. */
int multistart_ask(Multistart *multistart, int64_t most, starling_error *error);

/* Runs drop out only if the scores are `final`, and not estimates. */
void multistart_tell(Multistart *multistart, bool final);

/* The cost has changed a little. */
int multistart_forget(Multistart *multistart, starling_error *error);

/* The run with the best point; of several, the first. */
const Run *multistart_best(const Multistart *multistart);

/* Once all runs have dropped out, why the best did. Otherwise NULL. */
const char *multistart_stop(const Multistart *multistart);

/* The fewest evaluations that the next ask can do with. */
int64_t multistart_least(const Multistart *multistart);

/* With this many, the next ask gives what it would with any more. */
int64_t multistart_most(const Multistart *multistart);

/* Between a tell and an ask. Whether a run that is read has dropped out is judged by the present
 * stop rules, if its scores are `final`. */
int multistart_serialize(Multistart *multistart, bool final, Codec *codec, starling_error *error);

#endif
