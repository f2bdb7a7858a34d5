#include "eval/each/loading.h"

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/data/loading.h"

static int read_groups(LoadStep *step, starling_error *error)
{
    const Deployment *deployment = step->deployment;
    Dataset *rows = deployment->pool->rows;
    TRY(groups_find(step->context, rows, deployment->cost, deployment->layout, error));
    return groups_read(step->context, rows, deployment->layout, error);
}

static int compare_ranks(const Problem *problem, starling_error *error)
{
    const Groups *groups = &problem->each.groups;
    const Layout *layout = problem->layout;
    uint64_t hash = problem->each.hash;
    for (int i = 0; i < layout->column_count; i++)
        hash = hash_bytes(hash, groups->columns[i],
                          (size_t)(groups_column_rows(groups, i) * layout->column_bytes[i]));
    int rank = 0;
    TRY(cluster_find_odd(problem->pool->cluster, hash, &rank, error));
    return rank ? BAD_INPUT(error, "ranks 0 and %d have different data or groups", rank) : 0;
}

static int load(Problem *problem, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    const double start = clock_seconds();
    deployment->watched_seconds = 0;
    TRY(loading_select(deployment, error));
    TRY(loading_run(&(LoadStep){deployment, read_groups, .context = &problem->each.groups}, error));
    TRY(groups_warn(&problem->each.groups, &problem->pool->warnings, error));
    problem->each.hash = groups_hash(&problem->each.groups, problem->pool->rows);
    deployment->load_seconds += clock_seconds() - start;
    return problem->pool->cluster->link.size > 1 ? compare_ranks(problem, error) : 0;
}

/* The devices give up what they have, since `each` keeps no rows there and needs the room. */
int each_load(Problem *problem, Workload *workload, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    StarlingEachShape *shape = &deployment->generated.layout.each, wanted = {0};
    if (!workload->each.effort && !shape->axes)
        return 0;
    pool_evict(problem->pool);
    each_problems_free(&problem->each);
    if (workload->each.effort) {
        TRY(each_problems_plan(&problem->each, problem->cost, &deployment->generated,
                               &workload->each, error));
        wanted = problem->each.plan.shape;
        workload->each.problems = &problem->each;
    }
    if (memcmp(shape, &wanted, sizeof wanted) != 0)
        deployment_forget_binaries(deployment);
    *shape = wanted;
    if (!workload->each.effort)
        return 0;
    /* A cost that does not compile is reported before a long load. */
    TRY(deployment_prefer_what_compiles(deployment, error));
    TRY(deployment_compile(deployment, error));
    return load(problem, error);
}

static int preload(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    Program *program = active->work;
    if (program->each.holds_all_rows)
        TRY(each_send_rows(program, (Range){0, program->each.problems->groups.count}, error));
    return device_wait(program->device, error);
}

int each_preload(Problem *problem, starling_error *error)
{
    const double start = clock_seconds();
    TRY(deployment_run(&problem->deployment, preload, NULL, error));
    problem->deployment.load_seconds += clock_seconds() - start;
    return 0;
}

int each_size_batches(Problem *problem, starling_error *error)
{
    enum { CPU_ROWS = 1 << 10, ROWS_A_MULTIPROCESSOR = 1 << 13, PROBLEMS_A_MULTIPROCESSOR = 16 };
    const Deployment *deployment = &problem->deployment;
    const Groups *groups = &problem->each.groups;
    const int64_t rows = divide_up(groups->starts[groups->count], groups->count);
    double first = 0, least = 0;
    for (int i = 0; i < deployment->count; i++) {
        const PoolDevice *home = deployment->active[i].home;
        const int64_t size = home->name.size       ? home->name.size
                             : is_gpu(&home->name) ? home->card.multiprocessors
                                                   : team_default_threads();
        const int64_t fewest = (is_gpu(&home->name) ? PROBLEMS_A_MULTIPROCESSOR : 1) * size * rows;
        const int64_t usual = (is_gpu(&home->name) ? ROWS_A_MULTIPROCESSOR : CPU_ROWS) * size;
        least += (double)fewest;
        first += problem->each.first_parts[i] = (double)larger(usual, fewest);
    }
    TRY(cluster_sum(problem->pool->cluster, &first, error));
    TRY(cluster_sum(problem->pool->cluster, &least, error));
    problem->each.first_batch = (int64_t)first;
    problem->each.least_batch = (int64_t)least;
    return 0;
}
