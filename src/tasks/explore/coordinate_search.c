#include "tasks/explore/coordinate_search.h"

#include "base/number.h"

#include <string.h>

enum { LEAST_STEP = 24, JUMPS_A_CHECK = 200 /* for each coordinate */ };

typedef struct CoordinateSearch {
    Task task;
    RandomStream stream;
    Score score, checked; /* now, and when progress was last checked */
} CoordinateSearch;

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

/* It is larger where batches are, in which a polish has a larger `size`. */
static int step_size(const UnitBox *box, int size)
{
    return (int)larger((int64_t)LEAST_STEP * ((size + 1) / 2), box->dimension);
}

static Arrays lay_out_arrays(Task *task, const UnitBox *box, int size)
{
    const size_t n = (size_t)box->dimension;
    ArrayPacker packer = {task, sizeof(CoordinateSearch)};
    Arrays arrays;
    arrays.centre = PACK_ARRAY(&packer, n, double);
    arrays.merged = PACK_ARRAY(&packer, n, double);
    arrays.leading = PACK_ARRAY(&packer, n, Score);
    arrays.jumps = PACK_ARRAY(&packer, (size_t)step_size(box, size), Jump);
    arrays.bytes = packer.bytes;
    return arrays;
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    return lay_out_arrays(task, box, task->size);
}

/* A jump's reach is the box halved a random number of times. */
static Jump draw(CoordinateSearch *jumps, const Arrays *arrays, const UnitBox *box)
{
    RandomStream *stream = &jumps->stream;
    const int i = stream_below(stream, box, box->dimension);
    const Coordinate *coordinate = &box->coordinates[i];
    const bool is_near_focus = coordinate->halvings && stream_uniform(stream, box) < 0.5;
    double reach = is_near_focus ? unit_scale(coordinate, arrays->merged[i]) : 1;
    while (stream_uniform(stream, box) < 0.75)
        reach /= 2;
    double offset = reach * (2 * stream_uniform(stream, box) - 1);
    if (coordinate->levels)
        offset += copysign(0.5 / (double)coordinate->levels, offset);
    const double position = unit_reflect(coordinate, arrays->merged[i] + offset);
    return (Jump){i, unit_snap(coordinate, position), NO_SCORE};
}

static size_t bytes(const UnitBox *box, int size)
{
    return lay_out_arrays(NULL, box, size).bytes;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    CoordinateSearch *jumps = (CoordinateSearch *)task;
    task->count = step_size(box, task->size);
    task->is_repaired = true;
    jumps->stream.name = setup->stream;
    jumps->score = jumps->checked = NO_SCORE;
    const Arrays arrays = arrays_of(task, box);
    memcpy(arrays.centre, setup->start, (size_t)box->dimension * sizeof(double));
    memcpy(arrays.merged, setup->start, (size_t)box->dimension * sizeof(double));
    for (int i = 1; i < task->count; i++)
        arrays.jumps[i] = draw(jumps, &arrays, box);
}

static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    memcpy(point, index ? arrays.centre : arrays.merged, (size_t)box->dimension * sizeof *point);
    if (index)
        point[arrays.jumps[index].coordinate] = arrays.jumps[index].position;
    return score_to_beat(((CoordinateSearch *)task)->score);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    arrays_of(task, box).jumps[index].score = evaluation.score;
}

/* The centre moves to the best point of the step, and the merged point gets every jump that beat
 * the old centre. */
static void gather(CoordinateSearch *jumps, const Arrays *arrays, const UnitBox *box)
{
    const size_t length = (size_t)box->dimension * sizeof(double);
    const Score before = jumps->score;
    const Jump *best = arrays->jumps;
    for (int i = 1; i < jumps->task.count; i++)
        if (score_better(arrays->jumps[i].score, best->score))
            best = &arrays->jumps[i];
    if (score_better(best->score, before)) {
        jumps->score = best->score;
        if (best == arrays->jumps)
            memcpy(arrays->centre, arrays->merged, length);
        else
            arrays->centre[best->coordinate] = best->position;
    }
    if (!score_better(arrays->jumps[0].score, before))
        memcpy(arrays->merged, arrays->centre, length);
    for (int i = 0; i < box->dimension; i++)
        arrays->leading[i] = before;
    for (const Jump *jump = arrays->jumps + 1; jump < arrays->jumps + jumps->task.count; jump++)
        if (score_better(jump->score, arrays->leading[jump->coordinate])) {
            arrays->leading[jump->coordinate] = jump->score;
            arrays->merged[jump->coordinate] = jump->position;
        }
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    CoordinateSearch *jumps = (CoordinateSearch *)task;
    const Arrays arrays = arrays_of(task, box);
    if (task->steps == 0)
        jumps->score = arrays.jumps[0].score;
    gather(jumps, &arrays, box);
    for (int i = 1; i < task->count; i++)
        arrays.jumps[i] = draw(jumps, &arrays, box);
    if (task->steps % divide_up((int64_t)JUMPS_A_CHECK * box->dimension, task->count) == 0) {
        const double gain = score_gap(jumps->checked, jumps->score);
        task->ended = gain == 0 || task_is_hopeless(gain, jumps->score, rival);
        jumps->checked = jumps->score;
    }
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    CoordinateSearch *jumps = (CoordinateSearch *)task;
    const Arrays arrays = arrays_of(task, box);
    codec_require(codec, task->count == step_size(box, task->size));
    codec_stream(codec, &jumps->stream);
    codec_scores(codec, &jumps->score, 1);
    codec_scores(codec, &jumps->checked, 1);
    codec_positions(codec, arrays.centre, (size_t)box->dimension);
    codec_positions(codec, arrays.merged, (size_t)box->dimension);
    for (Jump *jump = arrays.jumps; jump < arrays.jumps + step_size(box, task->size); jump++) {
        codec_count(codec, &jump->coordinate, box->dimension - 1);
        codec_positions(codec, &jump->position, 1);
        codec_scores(codec, &jump->score, 1);
    }
}

const TaskFunctions COORDINATE_SEARCH = {bytes, start,   give_point,
                                         take,  advance, .serialize = serialize};
