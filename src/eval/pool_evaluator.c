#include "eval/pool_evaluator.h"

#include "eval/islands/layout.h"
#include "eval/problem.h"

#include <math.h>

static Problem *problem_of(const Evaluator *evaluator)
{
    return ((const PoolEvaluator *)evaluator)->problem;
}

static int submit(Evaluator *evaluator, const Request *request, starling_error *error)
{
    (void)error;
    ((PoolEvaluator *)evaluator)->request = request;
    return 0;
}

/* The devices' threads work while the caller's waits for them, so all of it is done here. */
static int wait_for_reply(Evaluator *evaluator, Reply *reply, starling_error *error)
{
    const Request *request = ((PoolEvaluator *)evaluator)->request;
    *reply = (Reply){request->first_id, request->count};
    return problem_evaluate(problem_of(evaluator), request, error);
}

static int begin(Evaluator *evaluator, Workload workload, starling_error *error)
{
    TRY(problem_begin(problem_of(evaluator), workload, error));
    const Deployment *deployment = &problem_of(evaluator)->deployment;
    evaluator->can.resident_pso &= deployment->plan.workload.pso_runs == workload.pso_runs;
    evaluator->can.islands &= workload.wants_islands && deployment->layout->islands.axes;
    return deployment->has_no_finite_cost
               ? BAD_INPUT(error, "no cost can be finite: %s", text_string(&deployment->missing))
               : 0;
}

static int draw_subset(Evaluator *evaluator, const SubsetPlan *plan, SubsetFacts *facts,
                       starling_error *error)
{
    return subsets_draw(problem_of(evaluator), plan, facts, error);
}

static int find_rows(Evaluator *evaluator, RowQuery *query, starling_error *error)
{
    return subsets_find_rows(problem_of(evaluator), query, error);
}

static int measure_changes(Evaluator *evaluator, const ChangeQuery *query, starling_error *error)
{
    return subsets_measure_changes(problem_of(evaluator), query, error);
}

static int open_swarm(Evaluator *evaluator, const SwarmPlan *plan, Allocations *memory,
                      Resident **swarm, starling_error *error)
{
    return resident_open(problem_of(evaluator), plan, memory, swarm, error);
}

static int open_pso(Evaluator *evaluator, const PsoPlan *plan, Allocations *memory,
                    ResidentPso **pso, starling_error *error)
{
    return resident_pso_open(problem_of(evaluator), plan, memory, pso, error);
}

static int run_islands(Evaluator *evaluator, Epoch *epoch, starling_error *error)
{
    return islands_run_epoch(problem_of(evaluator), epoch, error);
}

static const EachProblems *each_problems(const Evaluator *evaluator)
{
    return &problem_of(evaluator)->each;
}

static int search_each(Evaluator *evaluator, EachBatch *batch, starling_error *error)
{
    return each_search_batch(problem_of(evaluator), batch, error);
}

static void note_iteration(Evaluator *evaluator, double seconds, bool next_is_alike)
{
    IterationTimes *times = &problem_of(evaluator)->deployment.iterations;
    *times = (IterationTimes){fmax(times->longest_seconds, seconds), next_is_alike};
}

static bool announce(Evaluator *evaluator, const char *notice)
{
    return pool_announce(problem_of(evaluator)->pool, notice);
}

static void describe_devices(Evaluator *evaluator, starling_progress *progress)
{
    PoolEvaluator *pooled = (PoolEvaluator *)evaluator;
    const Problem *problem = pooled->problem;
    for (int i = 0; i < problem->deployment.count; i++)
        pooled->device_names[i] = problem->deployment.active[i].home->name.text;
    progress->device_count = problem->deployment.count;
    progress->device_names = pooled->device_names;
    progress->device_particles = problem->partitioner.shares;
}

static int digest_data(Evaluator *evaluator, const Digests **digests, starling_error *error)
{
    Problem *problem = problem_of(evaluator);
    *digests = &problem->digests;
    return digest_all(&problem->deployment, &problem->digests, error);
}

/* The data was hashed before the devices were taken, which may have meant a long wait. */
static int identify_arithmetic(Evaluator *evaluator, uint64_t *hash, starling_error *error)
{
    const Problem *problem = problem_of(evaluator);
    if (problem->pool->rows)
        TRY(dataset_check_unchanged(problem->pool->rows, error));
    for (int i = 0; i < problem->cost->table_count; i++)
        TRY(dataset_check_unchanged(problem->cost->tables[i].data, error));
    return compile_arithmetic(evaluator->source, problem->deployment.active[0].home->card.target,
                              hash, error);
}

static const EvaluatorFunctions FUNCTIONS = {
    submit,     wait_for_reply,   begin,       draw_subset,        find_rows,   measure_changes,
    open_swarm, open_pso,         run_islands, each_problems,      search_each, note_iteration,
    announce,   describe_devices, digest_data, identify_arithmetic};

/* Nothing can interrupt a thread while it repairs a point, so long repairs are left to the host. */
static bool is_repair_short(const Layout *layout)
{
    enum { MOST_COORDINATES = 512, MOST_PROJECTION_WORK = 1 << 15 };
    const int64_t m = layout->equality_count, n = layout->dimension;
    return !m || (n <= MOST_COORDINATES && m * m * n <= MOST_PROJECTION_WORK);
}

Capabilities pool_capabilities(const Cost *cost, const Layout *layout, const Cluster *cluster)
{
    return (Capabilities){
        .normal_equations = layout->has_residuals && !cost->maximize,
        .resident_swarm = !layout->has_rows && !layout->is_custom && cluster->link.size == 1,
        .resident_pso = !layout->has_rows && !layout->is_custom && is_repair_short(layout),
        .row_subsets = is_scanned(layout) && !layout->groups.count,
        .islands = islands_suit(layout) && !layout->groups.count};
}

void pool_evaluator_open(PoolEvaluator *pooled, Problem *problem, Listener listener)
{
    Pool *pool = problem->pool;
    *pooled = (PoolEvaluator){
        {&FUNCTIONS, pool_capabilities(problem->cost, problem->layout, pool->cluster),
         problem->cost, problem->layout, problem->deployment.generated.relations,
         problem->layout->relation_count, &problem->deployment.generated, pool->rows,
         .cluster = pool->cluster, .readers = problem->deployment.generated.readers},
        .problem = problem};
    pool->listener = listener;
    pool->is_searching = true;
}

void pool_evaluator_close(PoolEvaluator *pooled)
{
    Problem *problem = pooled->problem;
    problem->pool->listener = (Listener){0};
    problem->pool->is_searching = problem->deployment.iterations.next_is_alike = false;
}
