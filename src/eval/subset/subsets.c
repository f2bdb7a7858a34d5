#include "base/hash.h"
#include "eval/problem.h"
#include "eval/scan/row_counts.h"

#include <stdlib.h>

enum { EXCHANGED_BYTES = 8 << 20 };

bool subsets_are_wanted(const Program *program)
{
    const int64_t from = program->workload.subsets_from;
    return from && is_scanned(program->layout) && program->shard->view.rows >= from;
}

void subsets_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    const int64_t places = strata_most_places(program->cost, layout,
                                              subset_capacity(layout, program->shard->view.rows));
    const bool fits = (ROW_SETS - 1) * row_copy_bytes(layout, places) <= program->subset_limit;
    Arena *arena = &program->scratch;
    for (int set = SMALL_SUBSET; subsets_are_wanted(program) && set < ROW_SETS; set++)
        program->subsets[set] = (SubsetBuffers){
            row_copy_take(program, arena, places, fits ? DEVICE_MEMORY : VISIBLE_MEMORY),
            arena_take(arena, STARLING_MOST_BANDS * sizeof(long long), DEVICE_MEMORY),
            .band_weights = arena_take(
                arena, (int64_t)sizeof(double) * STARLING_MOST_BANDS * layout->total_count,
                DEVICE_MEMORY)};
}

void subsets_forget(Subsets *subsets)
{
    population_free(&subsets->population);
    memset(subsets->copied, 0, sizeof subsets->copied);
}

/* ---- Copying the rows ---- */

/* Some places within one stratum. */
typedef struct Copying {
    RowSet set;
    const int64_t *rows;
    int64_t place, count;
    int field;    /* whose rows are exchanged */
    char *staged; /* on the host */
} Copying;

static int gather_own_rows(ActiveDevice *active, void *context, starling_error *error)
{
    const Copying *copying = context;
    Program *program = active->work;
    return row_lists_gather(program, copying->rows,
                            row_lists_own(program, copying->rows, copying->count),
                            &program->subsets[copying->set].copy, copying->place, error);
}

static char *copied_column(const Program *program, const Copying *copying)
{
    return program->subsets[copying->set].copy.columns[copying->field] +
           copying->place * program->layout->column_bytes[copying->field];
}

static int stage_own_rows(ActiveDevice *active, void *context, starling_error *error)
{
    const Copying *copying = context;
    const Program *program = active->work;
    const Range own = row_lists_own(program, copying->rows, copying->count);
    const int64_t bytes = program->layout->column_bytes[copying->field];
    return own.count ? device_copy(program->device, copying->staged + own.first * bytes,
                                   copied_column(program, copying) + own.first * bytes,
                                   own.count * bytes, error)
                     : 0;
}

static int take_staged_rows(ActiveDevice *active, void *context, starling_error *error)
{
    const Copying *copying = context;
    const Program *program = active->work;
    TRY(device_copy(program->device, copied_column(program, copying), copying->staged,
                    copying->count * program->layout->column_bytes[copying->field], error));
    return device_wait(program->device, error);
}

/* The devices' shards follow each other, and so do the ranks'. */
static int exchange_column(Problem *problem, Copying *copying, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    const int64_t bytes = problem->layout->column_bytes[copying->field];
    const Range first = row_lists_own(problem->programs, copying->rows, copying->count);
    const Range last =
        row_lists_own(problem->programs + deployment->count - 1, copying->rows, copying->count);
    TRY(deployment_compute(deployment, stage_own_rows, copying, error));
    if (deployment->plan.row_cluster)
        TRY(cluster_gather(deployment->plan.row_cluster, 0, copying->staged + first.first * bytes,
                           (last.first + last.count - first.first) * bytes, copying->staged,
                           error));
    return deployment_compute(deployment, take_staged_rows, copying, error);
}

static int exchange_rows(Problem *problem, Copying all, starling_error *error)
{
    int status = 0;
    for (int field = 0; !status && field < problem->layout->column_count; field++) {
        const int64_t bytes = problem->layout->column_bytes[field];
        const int64_t most = smaller(divide_up(EXCHANGED_BYTES, bytes), all.count);
        char *staged = malloc((size_t)(most * bytes));
        status = staged ? 0 : NO_MEMORY(error);
        for (int64_t done = 0; !status && done < all.count; done += most)
            status = exchange_column(problem,
                                     &(Copying){all.set, all.rows + done, all.place + done,
                                                smaller(all.count - done, most), field, staged},
                                     error);
        free(staged);
    }
    return status;
}

/* A stratum that is already in its place stays. */
static int copy_strata(Problem *problem, RowSet set, const Strata *strata, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    const bool must_exchange =
        deployment_is_spread(deployment) && (deployment->count > 1 || deployment->plan.row_cluster);
    uint64_t *copied = problem->subsets.copied[set];
    for (int i = 0; i < strata->count; i++) {
        const Stratum *own = &strata->list[i];
        Copying copying = {set, strata->rows + own->place, own->place, .count = own->count};
        const uint64_t hash =
            hash_bytes((uint64_t)own->place, copying.rows, (size_t)own->count * sizeof(int64_t));
        const bool is_there = copied[i] == hash;
        copied[i] = hash;
        if (is_there || !own->count)
            continue;
        TRY(deployment_compute(deployment, gather_own_rows, &copying, error));
        if (must_exchange)
            TRY(exchange_rows(problem, copying, error));
    }
    return 0;
}

/* ---- The weights ---- */

typedef struct Weighing {
    RowSet set;
    const Strata *strata;
    double counts[MOST_STRATA][MOST_TOTALS];
    const double *weights;
    TotalValues values;
} Weighing;

static int count_strata(ActiveDevice *active, void *context, starling_error *error)
{
    Weighing *weighing = context;
    Program *program = active->work;
    const Strata *strata = weighing->strata;
    const SubsetBuffers *own = &program->subsets[weighing->set];
    StarlingView *view = &program->scan.views[weighing->set];
    long long ends[STARLING_MOST_BANDS];
    strata_ends(strata, ends);
    *view = view_of_subset(&active->code->tuning, strata->bands, strata->band_rows);
    view->band_ends = own->band_ends;
    view->band_weights = own->band_weights;
    TRY(device_copy(program->device, own->band_ends, ends, view->bands * (int64_t)sizeof *ends,
                    error));
    if (active->index)
        return 0;
    TRY(row_counts_by_chunk(program, view, (Bands){0, view->bands}, error));
    for (int i = 0; i < strata->count; i++) {
        const Stratum *stratum = &strata->list[i];
        row_counts_add(program, view, (Range){stratum->place, stratum->count}, weighing->counts[i]);
    }
    return 0;
}

static int take_weights(ActiveDevice *active, void *context, starling_error *error)
{
    const Weighing *weighing = context;
    Program *program = active->work;
    SubsetBuffers *own = &program->subsets[weighing->set];
    program->scan.values[weighing->set] = weighing->values;
    own->host_weights = weighing->weights;
    return device_copy(
        program->device, own->band_weights, weighing->weights,
        (int64_t)sizeof(double) * weighing->strata->bands * program->layout->total_count, error);
}

static int weigh_strata(Problem *problem, RowSet set, const Strata *strata, SubsetFacts *facts,
                        starling_error *error)
{
    double *weights = problem->subsets.weights[set];
    Weighing weighing = {set, strata, .weights = weights};
    TRY(deployment_compute(&problem->deployment, count_strata, &weighing, error));
    *facts = strata_weigh(&problem->subsets.population, strata,
                          (const double(*)[MOST_TOTALS])weighing.counts, weights, &weighing.values);
    return deployment_compute(&problem->deployment, take_weights, &weighing, error);
}

int subsets_draw(Problem *problem, const SubsetPlan *plan, SubsetFacts *facts,
                 starling_error *error)
{
    Strata strata;
    if (!problem->subsets.population.cost)
        TRY(population_list(problem, &problem->subsets.population, error));
    if (plan->set == LARGE_SUBSET)
        TRY(population_focus(problem, &problem->subsets.population, plan->focus, error));
    int status = strata_draw(&problem->subsets.population, plan, &strata, error);
    status = status ? status : copy_strata(problem, plan->set, &strata, error);
    status = status ? status : weigh_strata(problem, plan->set, &strata, facts, error);
    free(strata.rows);
    return status;
}
