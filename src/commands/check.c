/* All that can be known of a job without a search. */
#include "commands/bounds/bounds.h"
#include "commands/command_cost.h"
#include "commands/compare.h"
#include "compile/derivatives.h"
#include "compile/products/products.h"
#include "eval/islands/layout.h"
#include "eval/pool_evaluator.h"
#include "eval/program.h"
#include "job/problem.h"
#include "runtime/data/selection.h"
#include "runtime/island_kernels.h"
#include "search/solvers/each.h"

#include <string.h>

/* What a job is checked against where there is no card to ask. */
static const Card USUAL_CARD = {
    "an H200", {PROCESSOR_GPU, 90, 0}, 132, 2048, .total_bytes = INT64_C(139) << 30};

typedef struct Checking {
    const starling_job *job;
    Dataset *rows;
    JobCost cost;
    SearchOptions options;
    GeneratedSource generated;
    EachProblems each;
    DeviceList devices;
    int64_t stack_bytes;
    bool compiles_for_cpu;
    Text warnings;
    cJSON *root;
} Checking;

/* A compiler that is missing is only a warning, since the job may be meant for another machine.
 * One that the user has stopped ends the check. */
static int try_compiler(Checking *checking, Target target, bool *compiled, starling_error *error)
{
    Text binary = {0};
    int status = compile(&checking->generated, target, &binary, error);
    if (target.processor == PROCESSOR_GPU)
        checking->stack_bytes = binary_stack_bytes(&binary);
    text_free(&binary);
    *compiled = !status;
    if (status != STARLING_NO_RESOURCE || strstr(error->message, "stopped while compiling"))
        return status;
    text_format(&checking->warnings, "not compiled for the %s: %s\n",
                target.processor == PROCESSOR_GPU ? "GPU" : "CPU", error->message);
    return 0;
}

static Card card_or_usual(int ordinal)
{
    Card card;
    return gpu_describe(ordinal, &card, &(starling_error){0}) ? USUAL_CARD : card;
}

static int compile_both(Checking *checking, starling_error *error)
{
    const Card card = card_or_usual(0);
    bool for_cpu = false, for_gpu = false;
    if (cost_runs_on_cpus(&checking->cost.cost))
        TRY(try_compiler(checking, (Target){.processor = PROCESSOR_CPU}, &for_cpu, error));
    TRY(try_compiler(checking, card.target, &for_gpu, error));
    if (!for_cpu && !for_gpu)
        return FAIL(error, STARLING_NO_RESOURCE, "%s", text_string(&checking->warnings));
    checking->compiles_for_cpu = for_cpu;
    cJSON *compiled = json_add_object(checking->root, "compiled");
    json_add_flag(compiled, "cpu", for_cpu);
    json_add_flag(compiled, "gpu", for_gpu);
    return 0;
}

/* An algorithm that uses no derivatives runs without them. */
static int compile_as_for_search(Checking *checking, starling_error *error)
{
    GeneratedSource *generated = &checking->generated;
    const bool uses_derivatives = checking->options.method->uses_derivatives;
    if (!checking->cost.cost.is_each)
        TRY(products_generate(&checking->cost.cost, generated, error));
    if (uses_derivatives)
        TRY(derivatives_generate(&checking->cost.cost, generated, error));
    int status = compile_both(checking, error);
    while (status == STARLING_BAD_INPUT && compile_with_less(generated)) {
        text_free(&checking->warnings);
        status = compile_both(checking, error);
    }
    if (uses_derivatives)
        add_derivatives(checking->root, generated);
    return status;
}

static DevicePlan describe_device(Checking *checking, const DeviceName *name, int64_t limit,
                                  Card *card)
{
    starling_error absent;
    if (!is_gpu(name))
        return (DevicePlan){name, card, .speed = 1};
    if (gpu_describe(name->ordinal, card, &absent)) {
        *card = USUAL_CARD;
        text_format(&checking->warnings, "%s: %s. Its figures are for %s\n", name->text,
                    absent.message, card->model);
    }
    return (DevicePlan){name,
                        card,
                        checking->stack_bytes,
                        smaller(limit, card->total_bytes),
                        0,
                        limit < card->total_bytes ? "memory.limit allows" : "the card has",
                        .speed = name->size ? name->size : card->multiprocessors};
}

static Workload workload_of(const Checking *checking)
{
    const Cost *cost = &checking->cost.cost;
    const Cluster alone = {.link = ALONE};
    return solver_workload(&checking->options, cost,
                           pool_capabilities(cost, &checking->generated.layout, &alone));
}

static int add_memory(Checking *checking, const MemoryRules *rules, starling_error *error)
{
    const Layout *layout = &checking->generated.layout;
    Cluster alone = {.link = ALONE};
    Card cards[MOST_DEVICES] = {0};
    Plan plan = {&checking->cost.cost,
                 layout,
                 places_rows(layout) ? dataset_rows(checking->rows) : 0,
                 workload_of(checking),
                 program_footprint,
                 &alone,
                 rules->placement,
                 .count = checking->devices.count};
    plan.workload.islands = layout->islands;
    plan.workload.each.problems = layout->each.axes ? &checking->each : NULL;
    for (int i = 0; i < plan.count; i++)
        plan.devices[i] =
            describe_device(checking, &checking->devices.names[i], rules->limit, &cards[i]);
    TRY(plan_make(&plan, error));
    TRY(plan_check(&plan, error));
    if (places_rows(layout))
        json_add_text(checking->root, "placement", PLACEMENT_NAMES[plan.placement]);
    json_add_flag(checking->root, "islands", layout->islands.axes > 0);
    cJSON *list = json_add_list(checking->root, "devices");
    for (const DevicePlan *device = plan.devices; device < plan.devices + plan.count; device++) {
        cJSON *item = json_append_object(list);
        json_add_text(item, "name", device->name->text);
        job_add_shard(item, &device->shard);
        json_add_number(item, "data_bytes", (double)device->data.bytes);
        json_add_number(item, "swarm_bytes", (double)device->work.bytes);
        json_add_number(item, "total_bytes", (double)(device->data.bytes + device->work.bytes));
    }
    job_add_cards(checking->root, &plan, false);
    add_products(checking->root, &checking->generated, cards->target);
    return 0;
}

static void describe(Checking *checking)
{
    const Layout *layout = &checking->generated.layout;
    cJSON *root = checking->root;
    json_add_number(root, "dimension", layout->dimension);
    json_add_text(root, "algorithm", checking->options.method->name);
    json_add_number(root, "size", checking->options.size);
    json_add_text(root, "precision", precision_name(layout->precision));
    json_add_number(root, "rows", checking->rows ? (double)dataset_rows(checking->rows) : 0);
    if (layout->each.axes)
        json_add_number(root, "problems", (double)checking->each.groups.count);
    cJSON *columns = json_add_list(root, "columns");
    for (int i = 0; i < layout->column_count; i++)
        json_add_text(columns, NULL, dataset_column(checking->rows, layout->columns[i])->name);
}

/* Gives the source the kernels of `each`, if the job has that. */
static int plan_each(Checking *checking, starling_error *error)
{
    if (!checking->cost.cost.is_each)
        return 0;
    const Workload workload = each_workload(&checking->options);
    TRY(each_problems_plan(&checking->each, &checking->cost.cost, &checking->generated,
                           &workload.each, error));
    checking->generated.layout.each = checking->each.plan.shape;
    return 0;
}

/* Gives the source the kernels of the islands, if a search would have them. */
static int plan_islands(Checking *checking, starling_error *error)
{
    const DeviceList *devices = &checking->devices;
    bool suit = workload_of(checking).wants_islands;
    for (int i = 0; i < devices->count; i++)
        suit &= is_gpu(&devices->names[i]);
    if (!suit)
        return 0;
    IslandLayout islands = {0};
    TRY(islands_lay_out(&checking->cost.cost, &checking->generated,
                        card_or_usual(devices->names->ordinal).multiprocessors, &islands, error));
    if (rows_suit_islands(checking->rows, &islands))
        checking->generated.layout.islands = islands;
    return 0;
}

/* As admission does, it gives up islands that have no room. */
static int add_memory_as_for_search(Checking *checking, const MemoryRules *rules,
                                    starling_error *error)
{
    TRY(plan_islands(checking, error));
    const Card card = card_or_usual(0);
    if (checking->generated.layout.islands.axes) {
        const bool compiles = !try_compiler(checking, card.target, &(bool){0}, error);
        if (compiles && !add_memory(checking, rules, error))
            return 0;
        text_add(&checking->warnings, compiles ? NO_ROOM_FOR_ISLANDS : "");
        checking->generated.layout.islands = (IslandLayout){0};
        TRY(try_compiler(checking, card.target, &(bool){0}, error));
    }
    return add_memory(checking, rules, error);
}

static int check(Checking *checking, starling_error *error)
{
    const starling_job *job = checking->job;
    TRY(job_sized_search(job, true, &checking->options, error));
    MemoryRules rules;
    TRY(job_memory(job, &rules, error));
    TRY(job_rows(job, &checking->rows, error));
    Precision precision = job_precision(job, checking->rows);
    TRY(job_cost_widening(job, checking->rows, &precision, &checking->cost, error));
    TRY(job_devices(job, (JobWork){checking->rows, precision, &checking->cost.cost}, &ALONE,
                    &checking->devices, error));
    TRY(job_blame(job,
                  source_generate(&checking->cost.cost, checking->rows, precision,
                                  &checking->generated, error),
                  error));
    const Layout *layout = &checking->generated.layout;
    TRY(job_fit_search(job, &checking->cost.cost, layout, &checking->options, error));
    if (workload_of(checking).pso_runs)
        checking->generated.layout.pso =
            pso_replica_layout(&checking->cost.cost, &checking->generated,
                               batch_size(&checking->options), rules.limit < INT64_MAX);
    if (plan_each(checking, error) || compile_as_for_search(checking, error))
        return job_blame(job, error->status, error);
    TRY(search_check_outputs(&checking->options, &checking->generated.paths, error));
    TRY(selection_apply(
        &(SelectionRules){&checking->cost.cost, layout, .warnings = &checking->generated.warnings},
        checking->rows, &(bool){0}, error));
    text_add_new_lines(&checking->warnings, &checking->generated.warnings);
    if (checking->rows) {
        TRY(dataset_prepare(checking->rows, layout->columns, layout->column_count, error));
        TRY(dataset_verify(checking->rows, error));
    }
    if (layout->each.axes)
        TRY(groups_find(&checking->each.groups, checking->rows, &checking->cost.cost, layout,
                        error));
    TRY(groups_warn(&checking->each.groups, &checking->warnings, error));
    describe(checking);
    TRY(add_memory_as_for_search(checking, &rules, error));
    checking->generated.layout.each = (StarlingEachShape){0};
    derivatives_drop(&checking->generated, "");
    products_drop(&checking->generated, "");
    if (checking->compiles_for_cpu &&
        bounds_check(&checking->cost.cost, checking->rows, &checking->generated, checking->root,
                     &checking->warnings, error))
        return job_blame(job, error->status, error);
    TRY(text_status(&checking->warnings, error));
    json_add_lines(checking->root, "warnings", text_string(&checking->warnings));
    return 0;
}

/* Unless `count` is NULL, it goes on to compare so many points on the CPU and on a GPU. */
static int check_and_compare(const starling_job *job, const int64_t *count, Listener listener,
                             char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    TRY(job_check(job, error));
    Checking checking = {.job = job, .root = cJSON_CreateObject()};
    int status = job_has_command(job) && !count ? command_cost_check(job, checking.root, error)
                                                : check(&checking, error);
    text_free(&checking.warnings);
    each_problems_free(&checking.each);
    source_free(&checking.generated);
    job_cost_free(&checking.cost);
    dataset_close(checking.rows);
    job_search_free(&checking.options);
    if (!status && count)
        status = compare_devices(job, *count, listener, checking.root, error);
    if (status)
        cJSON_Delete(checking.root);
    return status ? status : json_finish(checking.root, json, error);
}

int starling_check(const starling_job *job, char **json, starling_error *error)
{
    return check_and_compare(job, NULL, (Listener){0}, json, error);
}

int starling_compare(const starling_job *job, int64_t count, starling_progress_function progress,
                     void *context, char **json, starling_error *error)
{
    return check_and_compare(job, &count, (Listener){progress, context}, json, error);
}
