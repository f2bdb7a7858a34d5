#include "tasks/polish/plateau_test.h"

#include "base/number.h"

#include <string.h>

enum { MOST_TESTED = 1024 };
static const double MOVE = 0.01;

/* The points go down and up each tested coordinate in turn, and the last is the start. */
typedef struct Arrays {
    double *start;
    Score *evaluated;
    size_t bytes;
} Arrays;

static int count_points(const UnitBox *box)
{
    return 2 * (int)smaller(box->dimension, MOST_TESTED) + 1;
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    ArrayPacker packer = {task, sizeof(Task)};
    Arrays arrays;
    arrays.start = PACK_ARRAY(&packer, (size_t)box->dimension, double);
    arrays.evaluated = PACK_ARRAY(&packer, (size_t)count_points(box), Score);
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
    task->count = count_points(box);
    memcpy(arrays_of(task, box).start, setup->start, (size_t)box->dimension * sizeof(double));
}

/* A move that would leave the box is not made. */
static double moved_position(const Arrays *arrays, const UnitBox *box, int index)
{
    const Coordinate *coordinate = &box->coordinates[index / 2];
    const double position = arrays->start[index / 2];
    const double move = coordinate->levels ? fmax(MOVE, 1 / (double)coordinate->levels) : MOVE;
    const double moved = position + (index % 2 ? move : -move);
    return coordinate->is_permuted || (!coordinate->periodic && (moved < 0 || moved > 1))
               ? position
               : unit_confine(coordinate, moved);
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    memcpy(point, arrays.start, (size_t)box->dimension * sizeof *point);
    if (index < task->count - 1)
        point[index / 2] = moved_position(&arrays, box, index);
    return INFINITY;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    arrays_of(task, box).evaluated[index] = evaluation.score;
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    (void)box, (void)rival;
    task->ended = true;
}

bool plateau_test_is_flat(Task *task, const UnitBox *box, int coordinate)
{
    const Arrays arrays = arrays_of(task, box);
    const Score start = arrays.evaluated[task->count - 1];
    int moves = 0, unchanged = 0;
    for (int index = 2 * coordinate; coordinate < MOST_TESTED && index < 2 * coordinate + 2;
         index++) {
        const Score moved = arrays.evaluated[index];
        if (moved_position(&arrays, box, index) == arrays.start[coordinate])
            continue;
        moves++;
        unchanged += moved.violation == start.violation &&
                     fabs(moved.cost - start.cost) <= box->noise * fabs(start.cost);
    }
    return unchanged && (unchanged == moves || !box->coordinates[coordinate].levels);
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    const Arrays arrays = arrays_of(task, box);
    codec_require(codec, task->count == count_points(box));
    codec_positions(codec, arrays.start, (size_t)box->dimension);
    codec_scores(codec, arrays.evaluated, (size_t)count_points(box));
}

const TaskFunctions PLATEAU_TEST = {bytes, start,   give_point,
                                    take,  advance, .serialize = serialize};
