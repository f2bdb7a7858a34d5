#include "tasks/explore/grouping.h"

#include <string.h>

/* The first step moves each coordinate alone, and ends with the start and with all moved. Each
 * later one moves `coordinate` together with each of its `partners`. */
typedef struct Grouping {
    Task task;
    int coordinate;
} Grouping;

typedef struct Arrays {
    double *start, *moved;
    Score *alone, *together;
    int *groups, *partners;
    size_t bytes;
} Arrays;

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    const size_t n = (size_t)box->dimension;
    ArrayPacker packer = {task, sizeof(Grouping)};
    Arrays arrays;
    arrays.start = PACK_ARRAY(&packer, n, double);
    arrays.moved = PACK_ARRAY(&packer, n, double);
    arrays.alone = PACK_ARRAY(&packer, n + 2, Score);
    arrays.together = PACK_ARRAY(&packer, n, Score);
    arrays.groups = PACK_ARRAY(&packer, n, int);
    arrays.partners = PACK_ARRAY(&packer, n, int);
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
    const Arrays arrays = arrays_of(task, box);
    RandomStream stream = {.name = setup->stream};
    task->count = box->dimension + 2;
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double position = arrays.start[i] = setup->start[i];
        double move = (0.1 + 0.2 * stream_uniform(&stream, box)) * unit_scale(coordinate, position);
        move = coordinate->levels ? fmax(move, 1 / (double)coordinate->levels) : move;
        arrays.moved[i] = clamp(position < 0.5 ? position + move : position - move, 0, 1);
        arrays.groups[i] = i;
    }
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    const int first = task->steps ? ((Grouping *)task)->coordinate : index;
    const int second = task->steps ? arrays.partners[index] : index;
    for (int i = 0; i < box->dimension; i++)
        point[i] =
            i == first || i == second || first > box->dimension ? arrays.moved[i] : arrays.start[i];
    return INFINITY;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    const Arrays arrays = arrays_of(task, box);
    (task->steps ? arrays.together : arrays.alone)[index] = evaluation.score;
}

static bool interact(const Arrays *arrays, const UnitBox *box, int first, int second,
                     Score together)
{
    const double costs[] = {together.cost, arrays->alone[first].cost, arrays->alone[second].cost,
                            arrays->alone[box->dimension].cost};
    const double size = fabs(costs[0]) + fabs(costs[1]) + fabs(costs[2]) + fabs(costs[3]);
    return !(fabs((costs[0] - costs[1]) - (costs[2] - costs[3])) / 16 / box->noise <= size &&
             size < INFINITY);
}

static bool all_act_alone(const Arrays *arrays, const UnitBox *box)
{
    const double start = arrays->alone[box->dimension].cost,
                 all = arrays->alone[box->dimension + 1].cost;
    double rest = all - start, size = fabs(all);
    for (int i = 0; i < box->dimension; i++) {
        rest -= arrays->alone[i].cost - start;
        size += fabs(arrays->alone[i].cost) + fabs(start);
    }
    return fabs(rest) / 16 / box->noise <= size && size < INFINITY;
}

static void join(const Arrays *arrays, const UnitBox *box, int first, int second)
{
    const int a = arrays->groups[first], b = arrays->groups[second];
    for (int i = 0; i < box->dimension; i++)
        if (arrays->groups[i] == a || arrays->groups[i] == b)
            arrays->groups[i] = a < b ? a : b;
}

static int list_partners(const Arrays *arrays, const UnitBox *box, int coordinate)
{
    int count = 0;
    for (int i = coordinate + 1; i < box->dimension; i++)
        if (arrays->groups[i] != arrays->groups[coordinate])
            arrays->partners[count++] = i;
    return count;
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    (void)rival;
    int *coordinate = &((Grouping *)task)->coordinate;
    const Arrays arrays = arrays_of(task, box);
    for (int i = 0; task->steps && i < task->count; i++)
        if (interact(&arrays, box, *coordinate, arrays.partners[i], arrays.together[i]))
            join(&arrays, box, *coordinate, arrays.partners[i]);
    if ((task->ended = all_act_alone(&arrays, box)))
        return;
    for (*coordinate += task->steps > 0; *coordinate < box->dimension; ++*coordinate)
        if ((task->count = list_partners(&arrays, box, *coordinate)))
            return;
    task->ended = true;
}

const int *grouping_groups(Task *task, const UnitBox *box)
{
    return arrays_of(task, box).groups;
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    int *coordinate = &((Grouping *)task)->coordinate;
    const Arrays arrays = arrays_of(task, box);
    const int n = box->dimension;
    codec_int(codec, coordinate, n - 1);
    codec_positions(codec, arrays.start, (size_t)n);
    codec_positions(codec, arrays.moved, (size_t)n);
    codec_scores(codec, arrays.alone, (size_t)n + 2);
    codec_scores(codec, arrays.together, (size_t)n);
    for (int i = 0; i < n; i++)
        codec_int(codec, &arrays.groups[i], i);
    codec_require(codec, task->count > 0 &&
                             task->count ==
                                 (task->steps ? list_partners(&arrays, box, *coordinate) : n + 2));
}

const TaskFunctions GROUPING = {bytes, start, give_point, take, advance, .serialize = serialize};
