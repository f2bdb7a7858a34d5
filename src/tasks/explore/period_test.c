#include "tasks/explore/period_test.h"

#include "base/number.h"

#include <string.h>

static const double POSITIONS[] = {0, 0.005, 0.995, 1};
enum { PROBES = COUNT_OF(POSITIONS) };

/* Of the change over a step, the share by which the ends may differ, and that by which the two
 * steps' changes may. Slopes that are opposite differ by twice that change. */
static const double MOST_JUMP = 0.02, MOST_BEND = 1.5;

typedef struct Arrays {
    double *start;
    double *costs, *constraints; /* by probe; the second is the sum of their values */
    size_t bytes;
} Arrays;

int period_test_candidates(const UnitBox *box)
{
    int count = 0;
    for (int i = 0; i < box->dimension; i++)
        count += box->coordinates[i].period_tests > 0;
    return count;
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t probes = PROBES * (size_t)period_test_candidates(box);
    ArrayPacker packer = {task, sizeof(Task)};
    Arrays arrays;
    arrays.start = PACK_ARRAY(&packer, (size_t)box->dimension, double);
    arrays.costs = PACK_ARRAY(&packer, probes, double);
    arrays.constraints = PACK_ARRAY(&packer, probes, double);
    arrays.bytes = packer.bytes;
    return arrays;
}

static size_t bytes(const UnitBox *box, int size)
{
    (void)size;
    return arrays_of(NULL, box).bytes;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    task->count = PROBES * period_test_candidates(box);
    memcpy(arrays_of(task, box).start, setup->start, (size_t)box->dimension * sizeof(double));
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    memcpy(point, arrays_of(task, box).start, (size_t)box->dimension * sizeof *point);
    for (int i = 0, candidate = 0; i < box->dimension; i++)
        if (box->coordinates[i].period_tests && candidate++ == index / PROBES)
            point[i] = POSITIONS[index % PROBES];
    return INFINITY;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    const Arrays arrays = arrays_of(task, box);
    arrays.costs[index] = evaluation.score.cost;
    for (int k = 0; k < box->constraint_count; k++)
        arrays.constraints[index] += evaluation.constraints[k];
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    (void)box, (void)rival;
    task->ended = true;
}

static double change_over_a_step(const double *values)
{
    return fmax(fabs(values[1] - values[0]), fabs(values[3] - values[2]));
}

static bool has_jump(const double *values, double noise)
{
    return fabs(values[3] - values[0]) >
           MOST_JUMP * change_over_a_step(values) + 16 * noise * fabs(*values);
}

static bool is_smooth(const double *values, double noise)
{
    return fabs(values[1] - values[0] - values[3] + values[2]) <=
           MOST_BEND * change_over_a_step(values) + 16 * noise * fabs(*values);
}

/* A periodic cost may happen to be flat there, or to turn, so that is no proof. */
void period_test_apply(Task *task, UnitBox *box)
{
    const Arrays arrays = arrays_of(task, box);
    for (ptrdiff_t i = 0, first = 0; i < box->dimension; i++) {
        Coordinate *coordinate = &box->coordinates[i];
        if (!coordinate->period_tests)
            continue;
        const double *costs = arrays.costs + first, *constraints = arrays.constraints + first;
        const double change = change_over_a_step(costs) + change_over_a_step(constraints);
        const bool jumps = has_jump(costs, box->noise) || has_jump(constraints, box->noise);
        coordinate->periodic = !jumps && change > 0 && change < INFINITY &&
                               is_smooth(costs, box->noise) && is_smooth(constraints, box->noise);
        coordinate->period_tests = jumps || coordinate->periodic ? 0 : coordinate->period_tests - 1;
        first += PROBES;
    }
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    const Arrays arrays = arrays_of(task, box);
    const int probes = PROBES * period_test_candidates(box);
    codec_require(codec, probes && task->count == probes);
    codec_positions(codec, arrays.start, (size_t)box->dimension);
    codec_doubles(codec, arrays.costs, (size_t)probes);
    codec_doubles(codec, arrays.constraints, (size_t)probes);
}

const TaskFunctions PERIOD_TEST = {bytes, start, give_point, take, advance, .serialize = serialize};
