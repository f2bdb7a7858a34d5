/* What the driver iterates. A solver turns an algorithm into requests for an Evaluator, in the
 * cost's own variables.
 *
 *   multistart     the independent runs of any Method, with repair and normal equations
 *   plain_pso      `classic` with no options, on the host or living on the devices
 *   device_pso     the other forms of `classic`, and `matlab`, living on the devices
 *   islands        `auto`, taking turns with many small searches that live on GPUs
 *   each           many problems, which the devices search by themselves
 *   row_sampling   wraps either, and lets it search on a subset of the rows; see search/sampling/
 */
#ifndef STARLING_SEARCH_SOLVERS_SOLVER_H
#define STARLING_SEARCH_SOLVERS_SOLVER_H

#include "eval/evaluator.h"
#include "model/transform.h"
#include "search/interruption.h"
#include "search/state.h"

/* What a solver foresees of its next iteration. */
typedef struct Forecast {
    int64_t least;    /* the fewest evaluations that it can do with */
    int64_t most;     /* with this many left, it goes as it would with any more */
    bool tells_cuts;  /* with fewer left it may too, and its burst then says whether it did not */
    bool may_be_cut;  /* by the target or the clock, whatever is left */
    int64_t reserved; /* evaluations that it keeps for `close` or `conclude` */
    int64_t rows;     /* in the subset that it searches on, or 0 for all the rows */
    bool is_provisional; /* it has work on that subset that all the rows have yet to confirm */
    int64_t problems;    /* of `each`, or 0 */
    const char *stop;    /* the result's `stop`, if it has ended by a rule of its own */
} Forecast;

/* One of a solver's runs. It lasts until the solver is told again. */
typedef struct RunState {
    Score score;
    const void *point;
    bool has_settled; /* by its method's own rule */
    MethodFindings findings;
    const Transform *transform; /* of the findings' box; NULL if there are none */
} RunState;

typedef struct Solver Solver;

typedef struct SolverFunctions {
    /* Starts a burst, and fills in the request that it needs, which arrives empty. A solver that
     * lives on the devices makes the whole burst here, leaves the request empty, and has no `tell`.
     */
    int (*ask)(Solver *solver, Burst *burst, Request *request, starling_error *error);
    /* Takes that request once it has been evaluated, and fills in what the burst has found. */
    int (*tell)(Solver *solver, Burst *burst, const Request *request, starling_error *error);
    Forecast (*forecast)(const Solver *solver);
    /* Writes or reads the solver between two bursts. A reader was just opened, and the search's
     * state has been read. */
    int (*serialize)(Solver *solver, Codec *codec, starling_error *error);

    /* The others may be NULL. */

    /* The cost has changed, so the scores so far no longer hold. Each run goes on from its point
     * among `starts`, or from its own best where that or `starts` is NULL. A solver may evaluate
     * its personal bests again here, and then adds that to the burst. */
    int (*forget)(Solver *solver, const void *const *starts, Burst *burst, starling_error *error);
    RunState (*inspect)(const Solver *solver, int run);
    /* These two are for a solver on a subset, whose runs do not drop out by themselves. */
    void (*set_accuracy)(Solver *solver, Accuracy accuracy);
    void (*end_run)(Solver *solver, int run, const char *stop);
    /* After a stop on a subset: makes one more burst, until it `is_closed`. Those evaluate its best
     * points on all the rows, and if it `is_thorough` first polish them. */
    int (*close)(Solver *solver, bool is_thorough, Burst *burst, bool *is_closed,
                 starling_error *error);
    /* After a stop on all the rows: whether it wants to be asked and told once more. */
    bool (*conclude)(Solver *solver);
    /* Adds the runs and the standard errors to the outcome, where there are any. */
    int (*summarize)(Solver *solver, Outcome *outcome, starling_error *error);
} SolverFunctions;

/* An implementation's own struct begins with this one. */
struct Solver {
    const SolverFunctions *functions;
    Evaluator *evaluator;
    const SearchOptions *options;
    const SearchState *state;
    Allocations *memory; /* the search's, which holds the solver itself and its arrays */
    RowSet rows;         /* that its requests are for */
    int64_t reserved; /* evaluations that it must leave for its conclusion, or for the solver that
                         wraps it */
    Interruption interruption; /* for the long parts of `ask` */
};

/* The memory that the devices must take for the solver that these options get. */
Workload solver_workload(const SearchOptions *options, const Cost *cost, Capabilities can);

/* Chooses a solver and opens it. `base` has its evaluator, options, state, memory and interruption.
 * Freeing that memory closes the solver. */
int solver_open(Solver base, Solver **solver, starling_error *error);

static inline void solver_set_accuracy(Solver *solver, Accuracy accuracy)
{
    if (solver->functions->set_accuracy)
        solver->functions->set_accuracy(solver, accuracy);
}

/* With `stop` NULL the run goes on. */
static inline void solver_end_run(Solver *solver, int run, const char *stop)
{
    if (solver->functions->end_run)
        solver->functions->end_run(solver, run, stop);
}

/* What stop.evaluations leaves, after those that `burst` has made so far. */
static inline int64_t solver_budget(const Solver *solver, const Burst *burst)
{
    return solver->options->stop.evaluations - solver->state->outcome->evaluations -
           burst->evaluations - solver->reserved;
}

/* A request for `count` points on the solver's rows, whose ids go on from the evaluations so far.
 */
static inline Request solver_request(const Solver *solver, const Burst *burst, const void *points,
                                     int64_t count)
{
    return (Request){solver->state->outcome->evaluations + burst->evaluations, count, points,
                     .rows = solver->rows};
}

#endif
