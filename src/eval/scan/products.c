#include "eval/scan/products.h"

#include <stdlib.h>

enum { POINTS = 4, SEED = 3 };

/* Of the sizes of the written values, the share that the sizes of the differences may have. */
static const double ALLOWED_SHARE[] = {[FLOAT64] = 1e-9, [FLOAT32] = 2e-4};

typedef struct Sizes {
    double values, differences;
} Sizes;

typedef struct Comparison {
    Request request;
    Sizes by_device[MOST_DEVICES][MOST_TOTALS];
} Comparison;

void products_take_memory(Program *program)
{
    const int64_t count =
        (int64_t)program->shard->view.bands * POINTS * program->layout->total_count;
    if (tuning_for(program->layout, program->target).uses_products)
        program->scan.launch.products.compared =
            arena_take(&program->fixed, count * (int64_t)sizeof(Sizes), VISIBLE_MEMORY);
}

/* A GPU has room for whole groups of particles. */
void products_take_scratch(Program *program)
{
    const Tuning all = tuning_for(program->layout, program->target);
    const ProductTuning tuning = all.products;
    if (!all.uses_products)
        return;
    StarlingProducts *products = &program->scan.launch.products;
    const int64_t each =
        (int64_t)weight_count(&program->layout->products) * real_bytes(program->layout->precision);
    const int64_t group = larger(tuning.group_particles, 1);
    const int64_t groups = divide_up(program->capacity, group);
    program->bytes_per_point += each + tuning.packed_bytes / group;
    products->weights = arena_take(&program->scratch, groups * group * each, DEVICE_MEMORY);
    if (tuning.packed_bytes)
        products->packed =
            arena_take(&program->scratch, groups * tuning.packed_bytes, DEVICE_MEMORY);
}

static int compare_some(Program *program, const SubBatch *batch, Sizes *sizes,
                        starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    const Bands bands = program->shard->bands;
    const int64_t totals = program->layout->total_count;
    TRY(scan_prepare_points(program, batch, error));
    launch->view = program->shard->view;
    launch->active = NULL;
    TRY(program_run(program, ROWS_WEIGH, launch, error));
    TRY(run_on_bands(program, ROWS_COMPARE, launch, bands, error));
    TRY(device_wait(program->device, error));
    const Sizes *found = (const Sizes *)launch->products.compared;
    for (int64_t i = bands.first * totals * batch->count; i < bands.end * totals * batch->count;
         i++) {
        sizes[i % totals].values += found[i].values;
        sizes[i % totals].differences += found[i].differences;
    }
    return 0;
}

static int compare_own_rows(ActiveDevice *active, void *context, starling_error *error)
{
    Comparison *comparison = context;
    Program *program = active->work;
    for (int first = 0; active->code->tuning.uses_products && first < POINTS;
         first += program->capacity) {
        const SubBatch batch = {NULL, &comparison->request, first,
                                (int)smaller(program->capacity, POINTS - first)};
        TRY(compare_some(program, &batch, comparison->by_device[active->index], error));
    }
    return 0;
}

/* Shards add up. Of replicas, the first on the first rank stands for all. */
static int judge(Problem *problem, const Comparison *comparison, bool *differ,
                 starling_error *error)
{
    const Deployment *deployment = &problem->deployment;
    Cluster *cluster = problem->pool->cluster;
    const int devices = deployment_is_spread(deployment) ? deployment->count : !cluster->link.rank;
    for (int total = 0; total < problem->layout->total_count; total++) {
        Sizes all = {0};
        for (int i = 0; i < devices; i++) {
            all.values += comparison->by_device[i][total].values;
            all.differences += comparison->by_device[i][total].differences;
        }
        TRY(cluster_sum(cluster, &all.values, error));
        TRY(cluster_sum(cluster, &all.differences, error));
        *differ |= !(all.differences <= ALLOWED_SHARE[problem->layout->precision] * all.values);
    }
    return 0;
}

int products_compare(Problem *problem, bool *differ, starling_error *error)
{
    void *points = draw_packed_points(problem->cost, problem->layout, SEED, POINTS, 1);
    Comparison comparison = {.request = {.count = POINTS, .points = points}};
    const int status =
        points ? deployment_compute(&problem->deployment, compare_own_rows, &comparison, error)
               : NO_MEMORY(error);
    free(points);
    return status ? status : judge(problem, &comparison, differ, error);
}
