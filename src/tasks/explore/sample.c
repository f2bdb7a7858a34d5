#include "tasks/explore/sample.h"

#include <string.h>

static double *points_of(Task *task)
{
    return (double *)(task + 1);
}

static size_t bytes(const UnitBox *box, int size)
{
    return sizeof(Task) + (size_t)size * (size_t)box->dimension * sizeof(double);
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    task->count = setup->size;
    task->is_repaired = true;
    if (setup->start)
        memcpy(points_of(task), setup->start, bytes(box, setup->size) - sizeof(Task));
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const size_t n = (size_t)box->dimension;
    memcpy(point, points_of(task) + (size_t)index * n, n * sizeof *point);
    return INFINITY;
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    (void)task, (void)box, (void)index, (void)evaluation;
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    (void)box, (void)rival;
    task->ended = true;
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    codec_require(codec, task->count == task->size);
    codec_positions(codec, points_of(task), (size_t)task->size * (size_t)box->dimension);
}

const TaskFunctions SAMPLE = {bytes, start, give_point, take, advance, .serialize = serialize};
