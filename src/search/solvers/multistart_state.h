/* The state of the multistart solver, which multistart.c shares with its opening, its summary,
 * device_pso.c and islands.c. */
#ifndef STARLING_SEARCH_SOLVERS_MULTISTART_STATE_H
#define STARLING_SEARCH_SOLVERS_MULTISTART_STATE_H

#include "search/least_squares/jacobian_batch.h"
#include "search/solvers/gradient_batch.h"
#include "search/solvers/solver.h"

typedef struct Run {
    void *state; /* the method's */
    MethodBatch batch;
    Score best;
    void *leader; /* the best point, as it was evaluated */
    double noise; /* that a caller's values have shown, or 0 */
    StallDetector stall;
    const char *stop;                /* why it has dropped out, or NULL */
    int64_t evaluations, iterations; /* its own, which stand still once it has dropped out */
    bool is_waiting;                 /* it has finished this iteration, and another run has not */
} Run;

typedef struct Multistart {
    Solver solver;
    const Method *method;
    const Layout *layout;
    Transform transform;
    UnitBox *box;
    int gradient_evaluations;
    double *starts; /* in the box, with room for one more point */
    Run *runs, *runs_end;
    int64_t iteration;     /* the number that are complete */
    bool is_out_of_budget; /* the latest ask could give nothing */
    Assessment assessment; /* the latest, if the method makes them. It then has one run */
    double largest_best;   /* in size, of the finite best costs so far */
    bool has_warned_of_noise;

    /* The latest request. */
    char *points;
    double *positions, *repaired; /* the same points in the box, before and after their repair */
    bool *is_repaired;
    int *repair_calls;
    double *to_beat, *costs, *violations, *constraints, *objectives;
    JacobianBatch jacobians;
    GradientBatch gradients;
} Multistart;

extern const SolverFunctions MULTISTART_FUNCTIONS;

static inline MethodFindings findings_of(const Multistart *multistart, const Run *run)
{
    return multistart->method->findings ? multistart->method->findings(run->state)
                                        : (MethodFindings){0};
}

/* Of several with the same score, the first. */
static inline const Run *best_run(const Multistart *multistart)
{
    const Run *best = multistart->runs;
    for (const Run *run = best; run < multistart->runs_end; run++)
        best = score_better(run->best, best->best) ? run : best;
    return best;
}

/* Writes the `point` at a position in the box. One that `may_be_start` and is one gives the start
 * as the job wrote it, without the rounding of the way into the box and back. */
void multistart_place(const Multistart *multistart, const double *position, bool may_be_start,
                      void *point);

/* Sets the `stop` of a run that has been told a batch, which `is_partial` if the iteration goes on.
 */
void multistart_apply_stop_rules(const Multistart *multistart, Run *run, bool is_partial);

/* Gives a run a better `point`, at `position` in the box, that was found elsewhere. It goes on from
 * there even if it had settled. Call it between a tell and an ask. */
int multistart_adopt(Multistart *multistart, Run *run, const void *point, const double *position,
                     Score score, starling_error *error);

/* The solver's `summarize`. */
int multistart_summarize(Solver *solver, Outcome *outcome, starling_error *error);

#endif
