/* All that a search knows of where its points are evaluated: on a pool's devices, by the caller or
 * by a command. With several ranks, each makes the same calls with the same points and gets all of
 * every reply.
 */
#ifndef STARLING_EVAL_EVALUATOR_H
#define STARLING_EVAL_EVALUATOR_H

#include "eval/calls/queue.h"
#include "eval/each/batch.h"
#include "eval/each/problems.h"
#include "eval/islands/epoch.h"
#include "eval/request.h"
#include "eval/resident_pso.h"
#include "eval/resident_swarm.h"
#include "eval/row_subset.h"
#include "eval/value_digits.h"
#include "runtime/data/digest.h"
#include "runtime/memory/plan.h"

typedef struct Capabilities {
    bool normal_equations;
    bool violations;     /* it may write Request.violations */
    bool resident_swarm; /* plain PSO can run on the devices; see `open_swarm` */
    bool resident_pso;   /* so can configurable PSO, unless `begin` finds no room for it */
    bool row_subsets;
    bool islands; /* the layout has some, unless `begin` finds that the devices or the rows do not
                     suit */
} Capabilities;

typedef struct Evaluator Evaluator;

/* Only `submit` and `wait` must be there; any other may be NULL. */
typedef struct EvaluatorFunctions {
    /* Starts a request. The evaluator has no other that is unfinished. */
    int (*submit)(Evaluator *evaluator, const Request *request, starling_error *error);
    /* Waits until some more points of that request are done. */
    int (*wait)(Evaluator *evaluator, Reply *reply, starling_error *error);

    /* Takes the devices and all the memory for a search's requests, and loads the data. */
    int (*begin)(Evaluator *evaluator, Workload workload, starling_error *error);
    /* These three with `row_subsets`, after a `begin` that has wanted them. Draw one first. */
    int (*draw_subset)(Evaluator *evaluator, const SubsetPlan *plan, SubsetFacts *facts,
                       starling_error *error);
    int (*find_rows)(Evaluator *evaluator, RowQuery *query, starling_error *error);
    int (*measure_changes)(Evaluator *evaluator, const ChangeQuery *query, starling_error *error);
    /* With `resident_swarm`, after a `begin` for one. The host's part is in `memory`. */
    int (*open_swarm)(Evaluator *evaluator, const SwarmPlan *plan, Allocations *memory,
                      Resident **swarm, starling_error *error);
    /* The same with `resident_pso`. */
    int (*open_pso)(Evaluator *evaluator, const PsoPlan *plan, Allocations *memory,
                    ResidentPso **pso, starling_error *error);

    /* With `islands`, after a `begin` that has wanted them. As islands_run_epoch. */
    int (*run_islands)(Evaluator *evaluator, Epoch *epoch, starling_error *error);

    /* These two after a `begin` for `each`. The second is as each_search_batch. */
    const EachProblems *(*each_problems)(const Evaluator *evaluator);
    int (*search_each)(Evaluator *evaluator, EachBatch *batch, starling_error *error);

    /* Hears how long an iteration took, and whether the next is like it, to set its deadline. */
    void (*note_iteration)(Evaluator *evaluator, double seconds, bool next_is_alike);
    /* Tells the caller something that cannot wait for the result. Returns whether it asks to stop.
     */
    bool (*announce)(Evaluator *evaluator, const char *notice);
    /* Fills the fields of `progress` on devices. They last until the next call. */
    void (*describe_devices)(Evaluator *evaluator, starling_progress *progress);

    /* For checkpoints. Hashes the data, which reads all of it but takes no device. */
    int (*digest_data)(Evaluator *evaluator, const Digests **digests, starling_error *error);
    /* After `begin`. Fails if the data has changed since it was hashed, and otherwise gives
     * compile_arithmetic of the first device. */
    int (*identify_arithmetic)(Evaluator *evaluator, uint64_t *hash, starling_error *error);
} EvaluatorFunctions;

/* An implementation's own struct begins with this one. It borrows all that it points to. */
struct Evaluator {
    const EvaluatorFunctions *functions;
    Capabilities can;
    const Cost *cost;
    const Layout *layout;
    const Relation *relations; /* of all the constraints, in the order of Request.constraints */
    int relation_count;
    const GeneratedSource *source; /* NULL where the caller evaluates the cost */
    const Dataset *rows;           /* NULL if there are none */
    Cluster *cluster;
    const Readers *readers; /* by coordinate, of the job's own relations; NULL if not known */
    CallQueue *calls;       /* NULL unless the cost has `parallel` */
    ValueDigits *digits;    /* NULL unless the caller evaluates the cost */
    const char *warnings;   /* NULL, or lines besides those of the source */
};

/* Submits a request and waits for all of it. */
int evaluator_evaluate(Evaluator *evaluator, const Request *request, starling_error *error);

/* The second half of that: waits until every point of the submitted request has had its reply. */
int evaluator_collect(Evaluator *evaluator, const Request *request, starling_error *error);

static inline int64_t evaluator_rows(const Evaluator *evaluator)
{
    return evaluator->rows ? dataset_rows(evaluator->rows) : 0;
}

/* Of a fit, with any that are identically zero. */
static inline int64_t evaluator_residuals(const Evaluator *evaluator)
{
    return (evaluator->rows ? evaluator_rows(evaluator) : 1) * evaluator->layout->row_residuals;
}

#endif
