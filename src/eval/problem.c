#include "eval/problem.h"

#include "base/clock.h"
#include "compile/derivatives.h"
#include "compile/products/products.h"
#include "eval/derivatives/derivatives.h"
#include "eval/each/loading.h"
#include "eval/islands/layout.h"
#include "eval/scan/products.h"
#include "eval/scan/row_counts.h"
#include "eval/term_copies.h"
#include "runtime/data/columns.h"
#include "runtime/island_kernels.h"
#include "runtime/memory/admission.h"

#include <stdlib.h>

static const DeviceWork PROGRAM_WORK = {program_footprint, program_allocate, scan_measure,
                                        program_release};

int problem_create(Pool *pool, const Cost *cost, Problem **problem, starling_error *error)
{
    Problem *made = calloc(1, sizeof *made + pool->count * sizeof *made->programs);
    if (!made)
        return NO_MEMORY(error);
    Deployment *deployment = &made->deployment;
    int status = deployment_open(deployment, pool, cost, &PROGRAM_WORK, error);
    const double start = clock_seconds();
    if (!status && !cost->is_each)
        status = products_generate(cost, &deployment->generated, error);
    deployment->compile_seconds += clock_seconds() - start;
    made->pool = pool;
    made->cost = cost;
    made->layout = deployment->layout;
    for (int i = 0; i < deployment->count; i++) {
        deployment->active[i].work = &made->programs[i];
        made->programs[i].usage = &made->partitioner.usage[i];
    }
    if (status)
        problem_free(made);
    else
        *problem = made;
    return status;
}

void problem_free(Problem *problem)
{
    if (!problem || (problem->deployment.pool && problem->pool->is_poisoned))
        return;
    deployment_close(&problem->deployment);
    subsets_forget(&problem->subsets);
    last_point_forget(&problem->last_point);
    each_problems_free(&problem->each);
    free(problem);
}

/* Admission, and then what the programs need to know of the data before they can evaluate. */
static int set_up(Problem *problem, Text *warnings, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    TRY(admission_run(deployment, warnings, error));
    partitioner_start(&problem->partitioner, problem->pool->cluster, deployment->count);
    const double start = clock_seconds();
    if (problem->cost->custom.entry)
        TRY(deployment_compute(deployment, custom_open, NULL, error));
    TRY(island_rows_load(deployment, error));
    if (is_scanned(problem->layout))
        TRY(row_counts_of_all(deployment, error));
    if (problem->layout->has_rows || problem->layout->table_count)
        deployment->load_seconds += clock_seconds() - start;
    return row_parallel_prepare(problem, error);
}

/* Gives up the rewritten term, or only its tensor cores, if there is a doubt of them, and then sets
 * `*has_changed`. One rank's compiler may have refused the term. */
static int check_products(Problem *problem, bool *has_changed, starling_error *error)
{
    GeneratedSource *generated = &problem->deployment.generated;
    bool any_lacks = !problem->layout->products.length;
    ProductFaults faults = {0};
    TRY(cluster_any(problem->pool->cluster, &any_lacks, error));
    if (!any_lacks && !problem->has_compared_products)
        TRY(products_compare(problem, &faults, error));
    problem->has_compared_products = true;
    const char *doubt = any_lacks ? "another rank runs the term as it is written"
                        : faults.differs
                            ? "the rewritten term gave other values than the written one"
                            : NULL;
    const char *tensor_doubt =
        faults.may_tie ? "the rows have round numbers, and tensor cores would lose their exact ties"
        : faults.magnifies_rounding ? "the term would magnify the rounding of tensor cores"
                                    : NULL;
    *has_changed = problem->layout->products.length && (doubt || tensor_doubt);
    if (*has_changed && doubt)
        products_drop(generated, doubt);
    else if (*has_changed)
        products_avoid_tensor_cores(generated, tensor_doubt);
    return cluster_any(problem->pool->cluster, has_changed, error);
}

/* Sets up anew, with simpler kernels, for as long as those that there are fail their checks. */
static int set_up_checked(Problem *problem, Text *warnings, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    bool differ = false, has_changed = false;
    TRY(set_up(problem, warnings, error));
    TRY(check_products(problem, &has_changed, error));
    if (!has_changed)
        TRY(term_copies_compare(problem, &differ, error));
    if (!differ && !has_changed)
        return 0;
    deployment_forget_binaries(deployment);
    text_free(warnings);
    if (differ && problem->layout->products.length) {
        products_drop(&deployment->generated,
                      "the GPU compiler rounds its copies of the rewritten term differently");
        problem->has_compared_copies = false;
        has_changed = true;
    }
    if (has_changed)
        return set_up_checked(problem, warnings, error);
    deployment->generated.layout.has_one_copy = true;
    text_add(warnings,
             "the GPU compiler rounds its copies of this cost differently, so a slower "
             "kernel with one copy is used. Write a*b + c*d as fma(a, b, c*d) to avoid that\n");
    return set_up(problem, warnings, error);
}

static int resize(Problem *problem, starling_error *error)
{
    TRY(deployment_run(&problem->deployment, program_resize, NULL, error));
    return row_parallel_prepare(problem, error);
}

/* Requests of a new size need only new scratch memory. If there is no room for that, a process on
 * its own goes through admission again. */
static int admit(Problem *problem, Workload workload, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    const Workload before = deployment->plan.workload;
    const bool is_same =
        before.count == workload.count && before.is_resident == workload.is_resident &&
        before.pso_runs == workload.pso_runs && before.subsets_from == workload.subsets_from &&
        before.wants_islands == workload.wants_islands;
    deployment->plan.workload = workload;
    bool suit = false;
    TRY(island_kernels_suit(deployment, &suit, error));
    const bool has_islands = problem->layout->islands.axes;
    deployment->user.is_ready &=
        !workload.wants_islands || suit == has_islands || (suit && is_same);
    if (deployment->user.is_ready && (is_same || !workload.is_resident)) {
        const int status = is_same ? 0 : resize(problem, error);
        deployment->user.is_ready = !status;
        if (status != STARLING_NO_RESOURCE || problem->pool->cluster->link.size > 1)
            return status ? status : columns_generate(deployment, error);
    }
    Text warnings = {0};
    return admission_end(deployment, set_up_checked(problem, &warnings, error), &warnings);
}

int problem_trace(Problem *problem, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    const double start = clock_seconds();
    if (problem->is_traced)
        return 0;
    TRY(derivatives_generate(problem->cost, &deployment->generated, error));
    deployment->compile_seconds += clock_seconds() - start;
    problem->is_traced = true;
    if (problem->layout->derivatives.has_gradient)
        deployment_forget_binaries(deployment);
    return 0;
}

/* One rank's compiler may have refused the derivatives, and then no rank uses them. */
static int verify(Problem *problem, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    bool any_lacks = !problem->layout->derivatives.has_gradient;
    const char *doubt = "another rank has no exact derivatives";
    TRY(cluster_any(problem->pool->cluster, &any_lacks, error));
    if (!any_lacks)
        TRY(derivatives_verify(problem, &doubt, error));
    bool must_drop = doubt && problem->layout->derivatives.has_gradient;
    if (must_drop) {
        derivatives_drop(&deployment->generated, doubt);
        deployment_forget_binaries(deployment);
    }
    TRY(cluster_any(problem->pool->cluster, &must_drop, error));
    problem->is_verified = true;
    deployment->user.is_ready = !must_drop;
    return must_drop ? admit(problem, deployment->plan.workload, error) : 0;
}

/* They stay in the code from then on, and other workloads take no notice of them. */
static void add_pso_kernels(Problem *problem, int64_t particles)
{
    PsoLayout *own = &problem->deployment.generated.layout.pso;
    const PsoLayout wanted = pso_replica_layout(problem->cost, &problem->deployment.generated,
                                                particles, problem->pool->memory.limit < INT64_MAX);
    if (!own->axes || own->has_local_scratch != wanted.has_local_scratch)
        deployment_forget_binaries(&problem->deployment);
    *own = wanted;
}

/* All ranks go by the first card of rank 0. */
static int lay_out_islands(Problem *problem, IslandLayout *islands, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    TRY(cluster_tell(
        cluster, problem->pool->devices[problem->deployment.wanted.numbers[0]].card.multiprocessors,
        error));
    const int multiprocessors = (int)cluster->headers[0].value;
    return multiprocessors ? islands_lay_out(problem->cost, &problem->deployment.generated,
                                             multiprocessors, islands, error)
                           : 0;
}

int problem_admit(Problem *problem, Workload workload, starling_error *error)
{
    if (workload.wants_derivatives)
        TRY(problem_trace(problem, error));
    if (workload.pso_runs)
        add_pso_kernels(problem, workload.count);
    if (workload.wants_islands)
        TRY(lay_out_islands(problem, &workload.islands, error));
    TRY(each_load(problem, &workload, error));
    TRY(admit(problem, workload, error));
    /* The kernels of `each` check the derivatives themselves, for every problem. */
    if (workload.each.problems) {
        TRY(each_preload(problem, error));
        return each_size_batches(problem, error);
    }
    return workload.wants_derivatives && !problem->is_verified ? verify(problem, error) : 0;
}

int problem_begin(Problem *problem, Workload workload, starling_error *error)
{
    TRY(problem_admit(problem, workload, error));
    subsets_forget(&problem->subsets);
    last_point_forget(&problem->last_point);
    partitioner_start(&problem->partitioner, problem->pool->cluster, problem->deployment.count);
    if (workload.wants_islands && problem->layout->islands.axes)
        partitioner_keep_quick_points_whole(&problem->partitioner);
    for (int i = 0; i < problem->deployment.count; i++)
        problem->programs[i].device->peak_bytes = problem->programs[i].device->held_bytes;
    return 0;
}

int problem_compute_parts(Problem *problem, DeviceTask task, void *context, starling_error *error)
{
    TRY(deployment_compute(&problem->deployment, task, context, error));
    for (int i = 0; i < problem->deployment.count; i++)
        problem->partitioner.seconds[i] += problem->deployment.active[i].home->seconds;
    return 0;
}
