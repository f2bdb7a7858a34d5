/* What a search has found. Its costs are those that it lowers: see cost_sign. */
#ifndef STARLING_SEARCH_OUTCOME_H
#define STARLING_SEARCH_OUTCOME_H

#include "base/allocations.h"
#include "model/assessment.h"
#include "search/trace.h"

/* The end of one of several runs. */
typedef struct RunOutcome {
    Score score;
    double *point;
    const char *stop;
    int64_t evaluations;
    bool agrees; /* with the best run */
} RunOutcome;

/* The problems of `each`. */
typedef struct EachOutcome {
    const struct EachProblems *problems; /* the evaluator's */
    char *results;                       /* an EachResult for each, even if it is not done */
} EachOutcome;

enum { PROFILE_POINTS = 6 };

/* The trials of the search for one end of an interval. A rise is in units of that at one standard
 * error. */
typedef struct ProfileSide {
    int count;
    double values[PROFILE_POINTS], rises[PROFILE_POINTS];
} ProfileSide;

/* Of the best point of a fit or a likelihood. Its arrays are by coordinate, and NULL if there is
 * none. A number that cannot be given is NaN. */
typedef struct Uncertainty {
    double *errors;
    double *covariance;    /* NULL too for a global fit of over MOST_FITTED coordinates */
    double *intervals;     /* two ends for each; NULL unless they were asked for and found */
    ProfileSide *profiles; /* beside those ends */
    bool *is_undetermined; /* the data does not tell its value */
    const char *reason;    /* why a free variable has no error, or NULL */
    double freedom, reduced_chi_square, aic, bic;
    double unit_rise;     /* of the cost, at one standard error */
    double interval_rise; /* at an interval's ends, in those units */
    double error_seconds, interval_seconds;
} Uncertainty;

/* The feasible points that no other beats in every objective, by their first. */
typedef struct Front {
    int count;
    double *points, *costs; /* each one point after another, with the job's own signs */
} Front;

typedef struct Outcome {
    Score best;            /* infinite while no cost has been finite */
    double *point;         /* the one with that score */
    Assessment assessment; /* of that point, if the method makes them */
    const char *stop;      /* the reason, once there is one */
    int64_t iteration, evaluations, nonfinite;
    bool is_partial; /* that iteration is not complete */
    double seconds;
    Trace trace;   /* may end before the best point */
    Text warnings; /* a line each */

    int64_t resumed_at;          /* the iteration of the checkpoint that it went on from, or -1 */
    int64_t earlier_evaluations; /* up to that checkpoint */
    double earlier_seconds;

    /* Filled by search_summarize, where they apply, and otherwise NULL. */
    Uncertainty uncertainty;
    bool *is_flat;           /* by coordinate: the cost does not depend on it at the best point */
    bool was_found_once;     /* by one of several independent searches within the best run */
    bool is_noise_irregular; /* see MethodFindings for these two */
    int lost_draws;
    bool has_discrete_equality; /* one reads a coordinate that repair cannot move */
    RunOutcome *runs;           /* one allocation with their points */
    int run_count;
    Front front;

    EachOutcome each; /* all zeros without `each`. With it, an iteration is a problem */

    Allocations memory; /* holds all of those arrays */
} Outcome;

/* The last iteration that is complete, or -1. */
static inline int64_t outcome_whole_iteration(const Outcome *outcome)
{
    return outcome->iteration - outcome->is_partial;
}

/* The outcome as an entry of its trace. Its point has `dimension` coordinates. */
TraceEntry outcome_as_entry(const Outcome *outcome, int dimension);

/* Gives the outcome `count` runs, with room for their points and otherwise zeros. */
int outcome_add_runs(Outcome *outcome, int count, const Layout *layout, starling_error *error);

/* Frees what the outcome holds. */
void outcome_free(Outcome *outcome);

#endif
