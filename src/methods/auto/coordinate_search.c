#include "methods/auto/coordinate_search.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_STEP = 24, JUMPS_A_CHECK = 200 /* for each coordinate */ };

typedef struct Jumps {
    Task task;
    Stream stream;
    Score score, checked; /* now, and when progress was last checked */
} Jumps;

typedef struct Jump {
    int64_t coordinate;
    double position;
    Score score;
} Jump;

typedef struct Arrays {
    double *centre, *merged; /* the merged point is the first of a step */
    Score *leading;          /* for each coordinate, of its best jump */
    Jump *jumps;
    size_t bytes;
} Arrays;

static int step_size(const Space *space)
{
    return (int)larger(LEAST_STEP, space->dimension);
}

static Arrays arrays_of(Task *task, const Space *space)
{
    const size_t n = (size_t)space->dimension;
    Carver carver = {task, sizeof(Jumps)};
    Arrays arrays;
    arrays.centre = CARVE(&carver, n, double);
    arrays.merged = CARVE(&carver, n, double);
    arrays.leading = CARVE(&carver, n, Score);
    arrays.jumps = CARVE(&carver, (size_t)step_size(space), Jump);
    arrays.bytes = carver.bytes;
    return arrays;
}

/* A jump's reach is the box halved a random number of times. One that would leave the box is
 * reflected, so that the walls are not tried again and again. */
static Jump draw(Jumps *jumps, const Arrays *arrays, const Space *space)
{
    Stream *stream = &jumps->stream;
    const int i = stream_below(stream, space, space->dimension);
    const Coordinate *coordinate = &space->coordinates[i];
    double reach = 1;
    while (stream_uniform(stream, space) < 0.75)
        reach /= 2;
    double way = reach * (2 * stream_uniform(stream, space) - 1);
    if (coordinate->levels)
        way += copysign(0.5 / (double)coordinate->levels, way);
    double position = arrays->merged[i] + way;
    if (!coordinate->periodic)
        position = position > 1 ? 2 - position : fabs(position);
    return (Jump){i, space_snap(coordinate, space_confine(coordinate, position)), NO_SCORE};
}

Task *jumps_new(const Space *space, const double *start, uint64_t name)
{
    const size_t bytes = arrays_of(NULL, space).bytes;
    Jumps *jumps = calloc(1, bytes);
    if (!jumps)
        return NULL;
    jumps->task = (Task){.kind = TASK_JUMPS, .count = step_size(space)};
    jumps->stream.name = name;
    jumps->score = jumps->checked = NO_SCORE;
    const Arrays arrays = arrays_of(&jumps->task, space);
    memcpy(arrays.centre, start, (size_t)space->dimension * sizeof *start);
    memcpy(arrays.merged, start, (size_t)space->dimension * sizeof *start);
    for (int i = 1; i < jumps->task.count; i++)
        arrays.jumps[i] = draw(jumps, &arrays, space);
    return &jumps->task;
}

double jumps_point(Task *task, const Space *space, int index, double *point)
{
    const Arrays arrays = arrays_of(task, space);
    memcpy(point, index ? arrays.centre : arrays.merged, (size_t)space->dimension * sizeof *point);
    if (index)
        point[arrays.jumps[index].coordinate] = arrays.jumps[index].position;
    return score_to_beat(((Jumps *)task)->score);
}

void jumps_take(Task *task, const Space *space, int index, Score score)
{
    arrays_of(task, space).jumps[index].score = score;
}

Score jumps_best(Task *task, const Space *space, double *point)
{
    memcpy(point, arrays_of(task, space).centre, (size_t)space->dimension * sizeof *point);
    return ((Jumps *)task)->score;
}

/* The centre moves to the best point of the step, and the merged point gets every jump that beat
 * the old centre. */
static void gather(Jumps *jumps, const Arrays *arrays, const Space *space)
{
    const size_t bytes = (size_t)space->dimension * sizeof(double);
    const Score before = jumps->score;
    const Jump *best = arrays->jumps;
    for (int i = 1; i < jumps->task.count; i++)
        if (score_better(arrays->jumps[i].score, best->score))
            best = &arrays->jumps[i];
    if (score_better(best->score, before)) {
        jumps->score = best->score;
        if (best == arrays->jumps)
            memcpy(arrays->centre, arrays->merged, bytes);
        else
            arrays->centre[best->coordinate] = best->position;
    }
    if (!score_better(arrays->jumps[0].score, before))
        memcpy(arrays->merged, arrays->centre, bytes);
    for (int i = 0; i < space->dimension; i++)
        arrays->leading[i] = before;
    for (const Jump *jump = arrays->jumps + 1; jump < arrays->jumps + jumps->task.count; jump++)
        if (score_better(jump->score, arrays->leading[jump->coordinate])) {
            arrays->leading[jump->coordinate] = jump->score;
            arrays->merged[jump->coordinate] = jump->position;
        }
}

void jumps_advance(Task *task, const Space *space, Score record)
{
    Jumps *jumps = (Jumps *)task;
    const Arrays arrays = arrays_of(task, space);
    if (task->steps == 0)
        jumps->score = arrays.jumps[0].score;
    gather(jumps, &arrays, space);
    for (int i = 1; i < task->count; i++)
        arrays.jumps[i] = draw(jumps, &arrays, space);
    if (task->steps % divide_up((int64_t)JUMPS_A_CHECK * space->dimension, task->count) == 0) {
        const double gain = score_gap(jumps->checked, jumps->score);
        task->ended = gain == 0 || task_hopeless(gain, jumps->score, record);
        jumps->checked = jumps->score;
    }
}

void jumps_serialize(Task *task, const Space *space, Codec *codec)
{
    Jumps *jumps = (Jumps *)task;
    const Arrays arrays = arrays_of(task, space);
    codec_require(codec, task->count == step_size(space));
    codec_stream(codec, &jumps->stream);
    codec_scores(codec, &jumps->score, 1);
    codec_scores(codec, &jumps->checked, 1);
    codec_units(codec, arrays.centre, (size_t)space->dimension);
    codec_units(codec, arrays.merged, (size_t)space->dimension);
    for (Jump *jump = arrays.jumps; jump < arrays.jumps + step_size(space); jump++) {
        codec_count(codec, &jump->coordinate, space->dimension - 1);
        codec_units(codec, &jump->position, 1);
        codec_scores(codec, &jump->score, 1);
    }
}
