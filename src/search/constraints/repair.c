/* Takes the points of a batch through the steps of tasks/repair/iterate.h together, in groups, so
 * that one request evaluates the constraints for many. */
#include "search/constraints/repair.h"

#include "model/points.h"

#include <string.h>

enum { GROUP_NUMBERS = 1 << 18 };

/* Inequalities take no part if a projection onto them all would be more work than this. */
enum { MOST_WORK_OF_INEQUALITIES = 1 << 17, MOST_COUNTED_AXES = 256 };

/* Work is counted in multiplications, roughly. Ranks poll after equal work, and so together. */
enum { WORK_BETWEEN_POLLS = 1 << 22, WORK_OF_A_REQUEST = 1 << 14 };

/* The state of the polls for an interruption. */
typedef struct Polling {
    int64_t work; /* since the latest */
    bool must_stop;
} Polling;

typedef struct Repair {
    const RepairBatch *batch;
    RepairRules rules;
    int m, n,
        group; /* the relations and the axes that take part, and the points that step together */
    Iterate *iterates;
    double *values, *work; /* scratch */
    char *points;          /* the probes: one point for each iterate */
    Polling *polling;
} Repair;

/* Counts `work` that has been done, and polls if there has been enough. */
static int count_work(const Repair *repair, int64_t work, starling_error *error)
{
    Polling *polling = repair->polling;
    const Interruption *interruption = &repair->batch->interruption;
    if (polling->must_stop || (polling->work += work) < WORK_BETWEEN_POLLS)
        return 0;
    polling->work = 0;
    return interruption->poll(interruption->context, "moving points onto the constraints",
                              &polling->must_stop, error);
}

/* Evaluates the constraints at the first `count` probes. */
static int constrain(const Repair *repair, int count, starling_error *error)
{
    for (int i = 0; repair->rules.is_gauss_newton && i < count; i++)
        ++*repair->iterates[i].calls;
    /* A caller's function may take any time. */
    TRY(count_work(repair,
                   (repair->rules.is_gauss_newton ? WORK_BETWEEN_POLLS : WORK_OF_A_REQUEST) +
                       (int64_t)count * (repair->m + repair->batch->transform->dimension),
                   error));
    return evaluator_evaluate(
        repair->batch->evaluator,
        &(Request){.count = count, .points = repair->points, .constraints = repair->values}, error);
}

static char *probe_point(const Repair *repair, int probe)
{
    return repair->points + probe * point_bytes(repair->batch->evaluator->layout);
}

static void copy_point(const Repair *repair, void *to, const void *from)
{
    memcpy(to, from, (size_t)point_bytes(repair->batch->evaluator->layout));
}

static const double *values_of(const Repair *repair, int probe)
{
    return repair->values + probe * 2 * (int64_t)repair->batch->evaluator->relation_count;
}

/* Takes an iterate out of the first `*count`, by moving it behind them. */
static void deactivate(const Repair *repair, int index, int *count)
{
    const Iterate iterate = repair->iterates[index];
    repair->iterates[index] = repair->iterates[--*count];
    repair->iterates[*count] = iterate;
}

/* Keeps the iterates whose points break a constraint. */
static int keep_infeasible(const Repair *repair, int *count, starling_error *error)
{
    for (int i = 0; i < *count; i++)
        copy_point(repair, probe_point(repair, i), repair->iterates[i].point);
    TRY(constrain(repair, *count, error));
    for (int i = *count - 1; i >= 0; i--)
        if (!iterate_is_broken(&repair->rules, &repair->iterates[i], values_of(repair, i)))
            deactivate(repair, i, count);
    return 0;
}

/* Fills the Jacobians at the iterates' origins. */
static int differentiate(const Repair *repair, int count, starling_error *error)
{
    for (int axis = 0; count && axis < repair->n && !repair->polling->must_stop; axis++) {
        for (int i = 0; i < count; i++) {
            copy_point(repair, probe_point(repair, i), repair->iterates[i].point);
            iterate_probe(&repair->rules, &repair->iterates[i], axis, probe_point(repair, i));
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count; i++)
            iterate_take_slopes(&repair->rules, &repair->iterates[i], axis, values_of(repair, i));
    }
    return 0;
}

static int repair_group(const Repair *repair, int count, starling_error *error)
{
    TRY(keep_infeasible(repair, &count, error));
    TRY(differentiate(repair, count, error));
    for (int i = 0; i < count; i++)
        iterate_start(&repair->rules, &repair->iterates[i]);
    for (int step = 0; count && step < REPAIR_MOST_STEPS; step++) {
        for (int i = 0; i < count;) {
            TRY(count_work(repair, (int64_t)repair->m * repair->m * repair->n, error));
            if (repair->polling->must_stop)
                return 0;
            copy_point(repair, probe_point(repair, i), repair->iterates[i].point);
            if (iterate_propose(&repair->rules, &repair->iterates[i], probe_point(repair, i),
                                repair->work))
                i++;
            else
                deactivate(repair, i, &count);
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count; i++)
            iterate_take_step(&repair->rules, &repair->iterates[i], probe_point(repair, i),
                              values_of(repair, i), repair->work);
        int infeasible = repair->rules.is_gauss_newton ? count : 0;
        for (int i = infeasible - 1; i >= 0; i--)
            if (!(repair->iterates[i].distance > 0) || repair->iterates[i].failures)
                deactivate(repair, i, &infeasible);
        TRY(differentiate(repair, infeasible, error));
    }
    return 0;
}

static int repair_all(const Repair *repair, double *numbers, starling_error *error)
{
    const RepairBatch *batch = repair->batch;
    const int64_t length = ITERATE_LENGTH(repair->m, repair->n), n = batch->transform->dimension;
    for (int64_t next = 0; next < batch->count && !repair->polling->must_stop;) {
        int count = 0;
        for (; next < batch->count && count < repair->group; next++) {
            if (!batch->is_repaired[next])
                continue;
            Iterate *iterate = &repair->iterates[count];
            *iterate = iterate_open(&repair->rules, batch->positions + next * n,
                                    batch->points + next * point_bytes(batch->evaluator->layout),
                                    numbers + count++ * length);
            iterate->repaired = batch->repaired + next * n;
            iterate->calls = batch->calls + next;
        }
        if (count)
            TRY(repair_group(repair, count, error));
    }
    return 0;
}

static void choose_relations(RepairRules *rules, const Evaluator *evaluator,
                             bool takes_inequalities, int *relations, bool *is_equality)
{
    rules->count = 0;
    for (int i = 0; i < evaluator->relation_count; i++) {
        const Relation relation = evaluator->relations[i];
        if (relation.reads_totals ||
            !(relation.is_equality || (takes_inequalities && !relation.is_external)))
            continue;
        rules->is_gauss_newton |= relation.is_external;
        is_equality[rules->count] = relation.is_equality;
        relations[rules->count++] = i;
    }
}

/* A caller's relations may read any coordinate. */
static void choose_axes(RepairRules *rules, const Evaluator *evaluator, int *moved)
{
    const Readers *readers = rules->is_gauss_newton ? NULL : evaluator->readers;
    Readers kinds = 0;
    for (int k = 0; k < rules->count; k++)
        kinds |= relation_as_reader(evaluator->relations[rules->relations[k]]);
    for (int axis = 0; kinds && axis < rules->box.dimension; axis++)
        if (!rules->box.coordinates[axis].levels &&
            (!readers || readers[rules->map.axes[axis].coordinate] & kinds))
            moved[rules->moved_count++] = axis;
}

int repair_rules_open(RepairRules *rules, const Evaluator *evaluator, const SearchOptions *options,
                      const Transform *transform, const UnitBox *box, bool takes_inequalities,
                      Allocations *memory, starling_error *error)
{
    int *relations = calloc_in(memory, (size_t)evaluator->relation_count + 1, sizeof(int));
    bool *is_equality = calloc_in(memory, (size_t)evaluator->relation_count + 1, sizeof(bool));
    int *moved = calloc_in(memory, (size_t)box->dimension, sizeof(int));
    if (!relations || !is_equality || !moved)
        return NO_MEMORY(error);
    *rules = (RepairRules){
        *box,
        transform_map(transform),
        equality_rule(evaluator->cost, evaluator->layout->precision, options->equality_tolerance),
        .relations = relations,
        .is_equality = is_equality,
        .moved = moved};
    choose_relations(rules, evaluator, takes_inequalities, relations, is_equality);
    if ((int64_t)rules->count * rules->count * smaller(box->dimension, MOST_COUNTED_AXES) >
        MOST_WORK_OF_INEQUALITIES)
        choose_relations(rules, evaluator, false, relations, is_equality);
    choose_axes(rules, evaluator, moved);
    rules->count = rules->moved_count ? rules->count : 0;
    return 0;
}

static int allocate_and_repair(Repair *repair, Allocations *memory, starling_error *error)
{
    const RepairBatch *batch = repair->batch;
    const Evaluator *evaluator = batch->evaluator;
    TRY(repair_rules_open(&repair->rules, evaluator, batch->options, batch->transform, batch->box,
                          batch->options->method->repairs_inequalities, memory, error));
    if (!(repair->m = repair->rules.count))
        return 0;
    repair->n = repair->rules.moved_count;
    const int64_t length = ITERATE_LENGTH(repair->m, repair->n);
    const size_t group = repair->group =
        (int)smaller(GROUP_NUMBERS / (length + evaluator->layout->pitch) + 1, batch->count);
    repair->iterates = calloc_in(memory, group, sizeof *repair->iterates);
    repair->points = calloc_in(memory, group, (size_t)point_bytes(evaluator->layout));
    repair->values = calloc_in(memory, group, 2 * sizeof(double) * evaluator->relation_count);
    repair->work =
        calloc_in(memory, (size_t)ITERATE_WORK_LENGTH(repair->m, repair->n), sizeof(double));
    double *numbers = calloc_in(memory, group, length * sizeof(double));
    TRY(allocations_status(memory, error));
    return repair_all(repair, numbers, error);
}

int repair_batch(const RepairBatch *batch, starling_error *error)
{
    if (!memchr(batch->is_repaired, true, (size_t)batch->count))
        return 0;
    Allocations memory = {0};
    const int status =
        allocate_and_repair(&(Repair){batch, .polling = &(Polling){0}}, &memory, error);
    allocations_free(&memory);
    return status;
}
