#include "eval/scan/products.h"

#include <stdlib.h>

enum { POINTS = 4, SEED = 3 };

/* Of the sizes of the written values, the shares that the differences may have. */
static const double MOST_DIFFERENCE[] = {[FLOAT64] = 1e-9, [FLOAT32] = 2e-4};
static const double MOST_TENSOR_DIFFERENCE = 5e-5, MOST_TENSOR_SHIFT = 8e-6;

typedef struct Comparison {
    Request request;
    StarlingComparison by_device[MOST_DEVICES][MOST_TOTALS];
} Comparison;

static void add_to(StarlingComparison *sum, const StarlingComparison *part)
{
    sum->size += part->size;
    sum->difference += part->difference;
    sum->tensor_difference += part->tensor_difference;
    sum->tensor_shift += part->tensor_shift;
    sum->round_rows += part->round_rows;
}

void products_take_memory(Program *program)
{
    const int64_t count =
        (int64_t)program->shard->view.bands * POINTS * program->layout->total_count;
    if (tuning_for(program->layout, program->target).uses_products)
        program->scan.launch.products.compared = arena_take(
            &program->fixed, count * (int64_t)sizeof(StarlingComparison), VISIBLE_MEMORY);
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

static int compare_some(Program *program, const SubBatch *batch, StarlingComparison *sums,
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
    for (int64_t i = bands.first * totals * batch->count; i < bands.end * totals * batch->count;
         i++)
        add_to(sums + i % totals, launch->products.compared + i);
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

static void find_faults(const Layout *layout, const StarlingComparison *all, ProductFaults *faults)
{
    faults->differs |= !(all->difference <= MOST_DIFFERENCE[layout->precision] * all->size);
    faults->magnifies_rounding |= !(all->tensor_difference <= MOST_TENSOR_DIFFERENCE * all->size &&
                                    fabs(all->tensor_shift) <= MOST_TENSOR_SHIFT * all->size);
    faults->may_tie |= layout->products.has_thresholds && all->round_rows > 0;
}

/* Each replica is judged by itself, and shards together. */
static int judge(Problem *problem, const Comparison *comparison, ProductFaults *faults,
                 starling_error *error)
{
    const Deployment *deployment = &problem->deployment;
    Cluster *cluster = problem->pool->cluster;
    for (int total = 0; total < problem->layout->total_count; total++) {
        StarlingComparison all = {0};
        for (int i = 0; i < deployment->count; i++)
            if (deployment_is_spread(deployment))
                add_to(&all, &comparison->by_device[i][total]);
            else
                find_faults(problem->layout, &comparison->by_device[i][total], faults);
        double *const sums[] = {&all.size, &all.difference, &all.tensor_difference,
                                &all.tensor_shift, &all.round_rows};
        for (int i = 0; i < COUNT_OF(sums); i++)
            TRY(cluster_sum(cluster, sums[i], error));
        find_faults(problem->layout, &all, faults);
    }
    TRY(cluster_any(cluster, &faults->differs, error));
    TRY(cluster_any(cluster, &faults->magnifies_rounding, error));
    return cluster_any(cluster, &faults->may_tie, error);
}

int products_compare(Problem *problem, ProductFaults *faults, starling_error *error)
{
    void *points = draw_packed_points(problem->cost, problem->layout, SEED, POINTS, 1);
    Comparison comparison = {.request = {.count = POINTS, .points = points}};
    const int status =
        points ? deployment_compute(&problem->deployment, compare_own_rows, &comparison, error)
               : NO_MEMORY(error);
    free(points);
    return status ? status : judge(problem, &comparison, faults, error);
}
