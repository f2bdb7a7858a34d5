#include "eval/pool_evaluator.h"

#include "eval/loading.h"
#include "eval/services.h"

#include <math.h>
#include <stdlib.h>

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

static int evaluate_points(Problem *problem, const Request *request, double *totals,
                           starling_error *error)
{
    if (request->costs)
        TRY(problem_evaluate(problem,
                             &(Batch){request->points, request->count, 0, request->to_beat,
                                      request->rows == SAMPLED_ROWS, request->costs, totals},
                             error));
    return request->constraints
               ? problem_constrain(problem,
                                   &(StarlingConstraintLaunch){request->points, totals,
                                                               request->constraints,
                                                               (int)request->count},
                                   error)
               : 0;
}

static int evaluate(Problem *problem, const Request *request, starling_error *error)
{
    const size_t total_count =
        request->costs && request->constraints && !request->totals ? request->count * problem->layout.given_count : 0;
    double *totals = total_count ? calloc(total_count, sizeof *totals) : NULL;
    if (total_count && !totals)
        return NO_MEMORY(error);
    const int status = request->count ? evaluate_points(problem, request, totals ? totals : request->totals, error) : 0;
    free(totals);
    if (status || !request->normal_equations)
        return status;
    Jacobians jacobians = *request->normal_equations;
    jacobians.sampled = request->rows == SAMPLED_ROWS;
    return (request->is_uncounted ? problem_sum_jacobians_aside
                                  : problem_sum_jacobians)(problem, &jacobians, error);
}

static int evaluate_untimed(Problem *problem, const Request *request, starling_error *error)
{
    const Balancers before = problem->balancers;
    const int status = evaluate(problem, request, error);
    problem->balancers = before;
    return status;
}

/* The devices' threads work while the caller's waits for them, so all of it is done here. */
static int wait_for_reply(Evaluator *evaluator, Reply *reply, starling_error *error)
{
    const Request *request = ((PoolEvaluator *)evaluator)->request;
    *reply = (Reply){request->first_id, request->count};
    return (request->is_untimed ? evaluate_untimed : evaluate)(problem_of(evaluator), request,
                                                               error);
}

static int begin(Evaluator *evaluator, Workload workload, starling_error *error)
{
    TRY(problem_begin(problem_of(evaluator), workload, error));
    evaluator->can.row_sample &= !problem_is_spread(problem_of(evaluator));
    return 0;
}

static int draw_sample(Evaluator *evaluator, Sample sample, double *fewest, starling_error *error)
{
    return problem_set_sample(problem_of(evaluator), sample, fewest, error);
}

static int open_swarm(Evaluator *evaluator, const SwarmPlan *plan, Resident **swarm,
                      starling_error *error)
{
    return resident_open(problem_of(evaluator), plan, swarm, error);
}

static void note_iteration(Evaluator *evaluator, double seconds, bool next_is_alike)
{
    Problem *problem = problem_of(evaluator);
    problem->longest_seconds = fmax(problem->longest_seconds, seconds);
    problem->has_usual_batches = next_is_alike;
}

static bool announce(Evaluator *evaluator, const char *notice)
{
    return pool_announce(problem_of(evaluator)->pool, notice);
}

static void describe_devices(Evaluator *evaluator, starling_progress *progress)
{
    PoolEvaluator *pooled = (PoolEvaluator *)evaluator;
    const Problem *problem = pooled->problem;
    for (int seat = 0; seat < problem->seat_count; seat++)
        pooled->device_names[seat] = problem_device(problem, seat)->name.text;
    progress->device_count = problem->seat_count;
    progress->device_names = pooled->device_names;
    progress->device_particles = problem->shares;
}

static int digest_data(Evaluator *evaluator, const Digests **digests, starling_error *error)
{
    *digests = &problem_of(evaluator)->digests;
    return loading_digest(problem_of(evaluator), error);
}

/* The data was hashed before the devices were taken, which may have meant a long wait. */
static int identify_arithmetic(Evaluator *evaluator, uint64_t *hash, starling_error *error)
{
    const Problem *problem = problem_of(evaluator);
    if (problem->pool->rows)
        TRY(dataset_check_unchanged(problem->pool->rows, error));
    for (int i = 0; i < problem->cost->table_count; i++)
        TRY(dataset_check_unchanged(problem->cost->tables[i].data, error));
    return compile_arithmetic(&problem->generated, problem_member(problem, 0)->card.target, hash,
                              error);
}

static const EvaluatorFunctions FUNCTIONS = {
    submit,   wait_for_reply,   begin,       draw_sample,        open_swarm, note_iteration,
    announce, describe_devices, digest_data, identify_arithmetic};

Capabilities pool_capabilities(const Cost *cost, const Layout *layout, const Cluster *cluster)
{
    return (Capabilities){.normal_equations = layout->has_residuals && !cost->maximize,
                          .resident_swarm =
                              !layout->has_rows && !layout->is_custom && cluster->link.size == 1,
                          .row_sample = is_scanned(layout)};
}

void pool_evaluator_open(PoolEvaluator *pooled, Problem *problem, Listener listener)
{
    Pool *pool = problem->pool;
    *pooled = (PoolEvaluator){
        {&FUNCTIONS, pool_capabilities(problem->cost, &problem->layout, pool->cluster),
         problem->cost, &problem->layout, problem->generated.relations,
         problem->layout.relation_count, &problem->generated, pool->rows, pool->cluster},
        .problem = problem};
    pool->progress = listener.function;
    pool->progress_context = listener.context;
    pool->is_searching = true;
}

void pool_evaluator_close(PoolEvaluator *pooled)
{
    Problem *problem = pooled->problem;
    problem->pool->progress = NULL;
    problem->pool->is_searching = problem->has_usual_batches = false;
}
