/* The search for a Pareto front, which stands in for `auto` when a cost has several objectives. An
 * iteration is a generation.
 *
 *   members.c      keeps the population whose front has the most hypervolume
 *   variation.c    makes its offspring
 *   refinement.c   takes a part of each generation, once the front moves only slowly */
#include "methods/method.h"
#include "base/number.h"
#include "methods/pareto/refinement.h"
#include "methods/pareto/variation.h"

enum { LARGEST_FRONT = 500 };

/* Progress is a gain of this share of the hypervolume. */
static const double LEAST_GAIN = 3e-4;

/* Refinements begin after so many evaluations for each coordinate, and one of them sooner if
 * progress has taken so many generations. */
enum { UNREFINED_A_COORDINATE = 2000, SLOW_GENERATIONS = 10 };

/* The search settles when it has made no progress for a third of its length, nor in so many
 * evaluations for each coordinate. */
enum { IDLE_A_COORDINATE = 1500 };

typedef struct Pareto {
    MethodSetup setup;
    Members members;
    Variation variation;
    FrontRefinement refinements[2]; /* the second serves the ends */
    int64_t evaluations;

    /* The front as it was at the latest progress. */
    Member *reference;
    int reference_count;
    int64_t gains,
        gained_at; /* how often there has been progress, and the evaluations by the latest */
    double least_violation;

    /* Of a batch. The active refinements' points come first. */
    double *points, *costs, *violations, *objectives;
    int *origins;

    double *front_points, *front_objectives; /* for `front` to give */
} Pareto;

static int open_pareto(const MethodSetup *setup, void **opened, starling_error *error)
{
    Allocations *memory = setup->memory;
    const int kept = (int)smaller(setup->size, LARGEST_FRONT);
    const size_t size = (size_t)setup->size, bytes = (size_t)setup->dimension * sizeof(double);
    const size_t objective_bytes = (size_t)setup->objective_count * sizeof(double);
    Pareto *search = *opened = calloc_in(memory, 1, sizeof *search);
    const UnitBox *box = method_new_box(setup);
    if (!search || !box)
        return NO_MEMORY(error);
    *search = (Pareto){*setup,
                       members_open(setup->dimension, setup->objective_count, kept, memory),
                       {.box = box, .members = &search->members},
                       {front_refinement_open(box, setup->size, false, memory),
                        front_refinement_open(box, setup->size, true, memory)},
                       .reference = calloc_in(memory, (size_t)kept, sizeof(Member)),
                       .least_violation = DBL_MAX,
                       .points = calloc_in(memory, size, bytes),
                       .costs = calloc_in(memory, size, sizeof(double)),
                       .violations = calloc_in(memory, size, sizeof(double)),
                       .objectives = calloc_in(memory, size, objective_bytes),
                       .origins = calloc_in(memory, size, sizeof(int)),
                       .front_points = calloc_in(memory, (size_t)kept, bytes),
                       .front_objectives = calloc_in(memory, (size_t)kept, objective_bytes)};
    return allocations_status(memory, error);
}

/* Until there are members and no starts are left, a batch has those and then a Latin hypercube. */
static void scatter(Pareto *search)
{
    const UnitBox *box = search->variation.box;
    const ptrdiff_t n = box->dimension, size = search->setup.size;
    const ptrdiff_t starts =
        smaller(larger(search->setup.start_count - search->evaluations, 0), size);
    if (starts)
        memcpy(search->points, search->setup.starts + search->evaluations * n,
               (size_t)(starts * n) * sizeof(double));
    latin_hypercube(box, &search->variation.stream, (int)(size - starts),
                    search->points + starts * n);
    for (ptrdiff_t i = 0; i < size; i++) {
        unit_snap_point(box, search->points + i * n);
        search->origins[i] = OPERATORS;
    }
}

static int64_t counted_coordinates(const Pareto *search)
{
    return smaller(search->members.n, MOST_CORRELATED) + 1;
}

/* Writes the points of the refinements that are due, and returns how many. */
static int refine(Pareto *search)
{
    const Members *members = &search->members;
    const bool is_slow =
        search->evaluations - search->gained_at >= SLOW_GENERATIONS * (int64_t)search->setup.size;
    const bool is_late =
        search->evaluations >= UNREFINED_A_COORDINATE * counted_coordinates(search);
    int count = 0;
    for (int i = 0; i < COUNT_OF(search->refinements); i++) {
        FrontRefinement *refinement = &search->refinements[i];
        if (!refinement->is_active && refinement->size && members->front_count &&
            (is_late || (is_slow && !refinement->serves_ends)))
            front_refinement_begin(refinement, members, &search->variation.stream);
        for (int member = 0; refinement->is_active && member < refinement->size; member++) {
            strategy_point(&refinement->strategy, member,
                           search->points + (ptrdiff_t)count * members->n);
            search->origins[count++] = OPERATORS;
        }
    }
    return count;
}

static void breed(Pareto *search)
{
    const Members *members = &search->members;
    const Extent extent = extent_of(members->list, members->count, members->m);
    for (int i = refine(search); i < search->setup.size; i++)
        search->origins[i] = (int)variation_offspring(&search->variation, &extent,
                                                      search->points + (ptrdiff_t)i * members->n);
}

static int ask(void *opened, int64_t most, MethodBatch *batch, starling_error *error)
{
    (void)error;
    Pareto *search = opened;
    const int count = (int)smaller(search->setup.size, larger(most, 0));
    if (count && search->members.count && search->evaluations >= search->setup.start_count)
        breed(search);
    else if (count)
        scatter(search);
    const bool is_cut = count < search->setup.size;
    *batch = (MethodBatch){count,
                           search->points,
                           .costs = search->costs,
                           .violations = search->violations,
                           .objectives = search->objectives,
                           .repaired_points = search->points,
                           .evaluations = count,
                           .is_partial = is_cut,
                           .is_cut = is_cut};
    return 0;
}

/* Both volumes are relative to the present front, whose extent may have changed. */
static bool has_gained(const Pareto *search)
{
    const Members *members = &search->members;
    if (!members->front_count)
        return members->count &&
               members->list->violation < (1 - LEAST_GAIN) * search->least_violation;
    const Extent extent = extent_of(members->list, members->front_count, members->m);
    return members_hypervolume(members, search->reference, search->reference_count, &extent) <
           (1 - LEAST_GAIN) *
               members_hypervolume(members, members->list, members->front_count, &extent);
}

static void review_progress(Pareto *search)
{
    if (!has_gained(search))
        return;
    search->gains++;
    search->gained_at = search->evaluations;
    search->least_violation = search->members.list->violation;
    search->reference_count = search->members.front_count;
    memcpy(search->reference, search->members.list,
           (size_t)search->reference_count * sizeof(Member));
}

static void advance_refinements(Pareto *search, const MethodBatch *batch)
{
    const int m = search->members.m;
    for (ptrdiff_t i = 0, first = 0; i < COUNT_OF(search->refinements); i++) {
        FrontRefinement *refinement = &search->refinements[i];
        if (!refinement->is_active)
            continue;
        front_refinement_advance(refinement, m, batch->objectives + first * m,
                                 batch->violations + first);
        first += refinement->size;
    }
}

static int tell(void *opened, const MethodBatch *batch, starling_error *error)
{
    (void)error;
    Pareto *search = opened;
    Members *members = &search->members;
    for (int i = 0; i < members->count; i++)
        members->list[i].origin = OPERATORS;
    for (ptrdiff_t i = 0; i < batch->count; i++) {
        if (members->count == 2 * members->size)
            members_select(members);
        if (batch->costs[i] < INFINITY)
            members_add(members, batch->points + i * members->n, batch->objectives + i * members->m,
                        batch->violations[i], search->origins[i]);
    }
    members_select(members);
    variation_learn(&search->variation);
    if (!batch->is_cut)
        advance_refinements(search, batch);
    search->evaluations += batch->count;
    review_progress(search);
    return 0;
}

/* The members' scores no longer hold, so they go. */
static int forget(void *opened, const double *best, bool is_own, starling_error *error)
{
    (void)best, (void)is_own, (void)error;
    Pareto *search = opened;
    search->members.count = search->members.front_count = search->reference_count = 0;
    search->refinements[0].is_active = search->refinements[1].is_active = false;
    search->least_violation = DBL_MAX;
    return 0;
}

static const char *settled(const void *opened)
{
    const Pareto *search = opened;
    const int64_t idle = search->evaluations - search->gained_at;
    const FrontRefinement *of_ends = &search->refinements[1];
    const bool lacks_tangents =
        of_ends->size && search->members.front_count && of_ends->begun <= search->members.m;
    return !lacks_tangents && 3 * idle >= search->evaluations &&
                   idle >= IDLE_A_COORDINATE * counted_coordinates(search)
               ? "settled"
               : NULL;
}

static Assessment assess(const void *opened, const double **point)
{
    const Pareto *search = opened;
    const Members *members = &search->members;
    if (!members->count)
        return NO_ASSESSMENT;
    const int index = members_knee(members);
    const Member *knee = &members->list[index];
    Assessment assessment = {{knee->violation, knee->objectives[0]},
                             {knee->violation, -(double)search->gains},
                             .error = NAN};
    memcpy(assessment.objectives, knee->objectives, sizeof assessment.objectives);
    *point = member_position(members, index);
    return assessment;
}

static MethodFront front(const void *opened)
{
    const Pareto *search = opened;
    const Members *members = &search->members;
    const size_t n = (size_t)members->n, m = (size_t)members->m;
    for (int i = 0; i < members->front_count; i++) {
        memcpy(search->front_points + i * n, member_position(members, i), n * sizeof(double));
        memcpy(search->front_objectives + i * m, members->list[i].objectives, m * sizeof(double));
    }
    return (MethodFront){members->front_count, search->front_points, search->front_objectives};
}

static int serialize(void *opened, Codec *codec, starling_error *error)
{
    Pareto *search = opened;
    members_serialize(&search->members, codec);
    variation_serialize(&search->variation, codec);
    for (int i = 0; i < COUNT_OF(search->refinements); i++)
        front_refinement_serialize(&search->refinements[i], search->members.m, codec);
    codec_count(codec, &search->evaluations, MOST_COUNTED);
    codec_count(codec, &search->gains, MOST_COUNTED);
    codec_count(codec, &search->gained_at, search->evaluations);
    codec_doubles(codec, &search->least_violation, 1);
    codec_int(codec, &search->reference_count, search->members.size);
    for (int i = 0; i < search->reference_count; i++)
        codec_doubles(codec, search->reference[i].objectives, (size_t)search->members.m);
    return codec_status(codec, error);
}

const Method PARETO_METHOD = {.name = "auto",
                              .keys = "",
                              .defaults = {.size = 100},
                              .splits_batches = true,
                              .repairs_inequalities = true,
                              .searches_magnitudes = true,
                              .open = open_pareto,
                              .ask = ask,
                              .tell = tell,
                              .forget = forget,
                              .settled = settled,
                              .assess = assess,
                              .front = front,
                              .serialize = serialize};
