#include "tasks/explore/differential_evolution.h"

#include "base/number.h"
#include "tasks/explore/population.h"

#include <string.h>

enum { REMEMBERED = 6 };

/* What a trial is made with. */
typedef struct Controls {
    double step, crossover;
} Controls;

typedef struct Evolution {
    Task task;
    RandomStream stream;
    Controls remembered[REMEMBERED];
    int64_t successes; /* the steps that had one */
    int64_t evaluations;
    int former_count;
} Evolution;

typedef struct Arrays {
    double *members, *trials, *former; /* a row for each */
    Score *scores, *evaluated;
    Controls *controls;
    Ranked *ranking;
    size_t bytes;
} Arrays;

static Arrays lay_out_arrays(Task *task, const UnitBox *box, size_t size)
{
    const size_t n = (size_t)box->dimension;
    ArrayPacker packer = {task, sizeof(Evolution)};
    Arrays arrays;
    arrays.members = PACK_ARRAY(&packer, size * n, double);
    arrays.trials = PACK_ARRAY(&packer, size * n, double);
    arrays.former = PACK_ARRAY(&packer, size * n, double);
    arrays.scores = PACK_ARRAY(&packer, size, Score);
    arrays.evaluated = PACK_ARRAY(&packer, size, Score);
    arrays.controls = PACK_ARRAY(&packer, size, Controls);
    arrays.ranking = PACK_ARRAY(&packer, size, Ranked);
    arrays.bytes = packer.bytes;
    return arrays;
}

static Arrays arrays_of(Task *task, const UnitBox *box)
{
    return lay_out_arrays(task, box, (size_t)task->size);
}

static size_t bytes(const UnitBox *box, int size)
{
    return lay_out_arrays(NULL, box, (size_t)size).bytes;
}

static void start(Task *task, const UnitBox *box, const TaskSetup *setup)
{
    Evolution *evolution = (Evolution *)task;
    const Arrays arrays = arrays_of(task, box);
    task->count = setup->size;
    task->is_repaired = true;
    evolution->stream.name = setup->stream;
    for (int i = 0; i < REMEMBERED; i++)
        evolution->remembered[i] = LITERAL(Controls){0.5, 0.5};
    for (int i = 0; i < setup->size; i++)
        arrays.scores[i] = NO_SCORE;
    population_scatter(box, setup, &evolution->stream, arrays.trials);
}

static void copy_row(const UnitBox *box, double *to, ptrdiff_t row, const double *from,
                     ptrdiff_t from_row)
{
    const ptrdiff_t n = box->dimension;
    memcpy(to + row * n, from + from_row * n, (size_t)n * sizeof *to);
}

/* A trial that ties replaces its member, so only a higher cost may be pruned. */
static double give_point(Task *task, const UnitBox *box, int index, double *point)
{
    const Arrays arrays = arrays_of(task, box);
    copy_row(box, point, 0, arrays.trials, index);
    return nextafter(score_to_beat(arrays.scores[index]), HUGE_VAL);
}

static void take(Task *task, const UnitBox *box, int index, Evaluation evaluation)
{
    arrays_of(task, box).evaluated[index] = evaluation.score;
}

/* Keeps the trials that are no worse than their members. The controls of those that are better are
 * remembered by their Lehmer means, weighted by the gains. */
static void select_members(Evolution *evolution, const Arrays *arrays, const UnitBox *box)
{
    const Task *task = &evolution->task;
    Controls sum = {0}, squares = {0};
    for (int i = 0; i < task->count; i++) {
        if (score_better(arrays->scores[i], arrays->evaluated[i]))
            continue;
        const double gain = score_gap(arrays->scores[i], arrays->evaluated[i]);
        if (gain > 0 && gain < INFINITY) {
            const Controls own = arrays->controls[i];
            sum.step += gain * own.step;
            sum.crossover += gain * own.crossover;
            squares.step += gain * own.step * own.step;
            squares.crossover += gain * own.crossover * own.crossover;
            const int place = evolution->former_count < task->count
                                  ? evolution->former_count++
                                  : stream_below(&evolution->stream, box, task->count);
            copy_row(box, arrays->former, place, arrays->members, i);
        }
        copy_row(box, arrays->members, i, arrays->trials, i);
        arrays->scores[i] = arrays->evaluated[i];
    }
    if (sum.step > 0)
        evolution->remembered[evolution->successes++ % REMEMBERED] =
            LITERAL(Controls){clamp(squares.step / sum.step, 0.01, 1),
                              clamp(squares.crossover / sum.crossover, 0, 1)};
}

/* Puts the members in the order of their scores, and keeps the first `count`. */
static void keep_best(Evolution *evolution, const Arrays *arrays, const UnitBox *box, int count)
{
    population_rank(arrays->scores, evolution->task.count, arrays->ranking);
    for (int i = 0; i < count; i++) {
        copy_row(box, arrays->trials, i, arrays->members, arrays->ranking[i].member);
        arrays->scores[i] = arrays->ranking[i].score;
    }
    memcpy(arrays->members, arrays->trials, (size_t)count * box->dimension * sizeof(double));
    evolution->task.count = count;
    evolution->former_count = (int)smaller(evolution->former_count, count);
}

/* The step has a Cauchy distribution, which is that of the slope of a point in a disc. */
static Controls draw_controls(Evolution *evolution, const UnitBox *box)
{
    RandomStream *stream = &evolution->stream;
    const Controls usual = evolution->remembered[stream_below(stream, box, REMEMBERED)];
    double step = 0;
    while (!(step > 0)) {
        const double across = stream_uniform(stream, box), up = 2 * stream_uniform(stream, box) - 1;
        step = across * across + up * up < 1 ? usual.step + 0.1 * up / across : 0;
    }
    return LITERAL(Controls){fmin(step, 1),
                             clamp(usual.crossover + 0.1 * stream_normal(stream, box), 0, 1)};
}

/* A coordinate that would leave the box goes half-way to its bound. */
static void make_trial(Evolution *evolution, const Arrays *arrays, const UnitBox *box,
                       ptrdiff_t member)
{
    RandomStream *stream = &evolution->stream;
    const ptrdiff_t n = box->dimension;
    const int count = evolution->task.count;
    const Controls controls = arrays->controls[member] = draw_controls(evolution, box);
    const double *own = arrays->members + member * n;
    const double *leader = arrays->members + stream_below(stream, box, count / 9 + 2) * n;
    const double *to =
        arrays->members + (member + 1 + stream_below(stream, box, count - 1)) % count * n;
    const int other = stream_below(stream, box, count + evolution->former_count);
    const double *from =
        other < count ? arrays->members + other * n : arrays->former + (other - count) * n;
    const int surely = stream_below(stream, box, box->dimension);
    for (ptrdiff_t i = 0; i < n; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        double position = own[i];
        if (i == surely || stream_uniform(stream, box) < controls.crossover)
            position += controls.step * (unit_offset(coordinate, own[i], leader[i]) +
                                         unit_offset(coordinate, from[i], to[i]));
        const double confined = unit_confine(coordinate, position);
        arrays->trials[member * n + i] =
            confined == position || coordinate->periodic ? confined : (own[i] + confined) / 2;
    }
}

static void advance(Task *task, const UnitBox *box, Score rival)
{
    Evolution *evolution = (Evolution *)task;
    const Arrays arrays = arrays_of(task, box);
    select_members(evolution, &arrays, box);
    evolution->evaluations += task->count;
    const double lifetime = task->size * (50 + 0.5 * task->size);
    const double left = fmax(1 - (double)evolution->evaluations / lifetime, 0);
    keep_best(evolution, &arrays, box,
              (int)smaller(FEWEST_MEMBERS + (int)(left * (task->size - FEWEST_MEMBERS + 1)),
                           task->count));
    const int middle = task->count / 2;
    const double spread = score_gap(arrays.scores[middle], arrays.scores[0]);
    task->ended = left == 0 || arrays.scores[0].cost == INFINITY ||
                  !population_are_apart(box, arrays.members,
                                        arrays.members + (ptrdiff_t)middle * box->dimension, 1) ||
                  (spread > 0 && task_is_hopeless(10 * spread, arrays.scores[0], rival));
    for (int member = 0; member < task->count; member++)
        make_trial(evolution, &arrays, box, member);
}

static void serialize_controls(Controls *controls, int count, Codec *codec)
{
    for (Controls *own = controls; own < controls + count; own++) {
        codec_positions(codec, &own->step, 1);
        codec_positions(codec, &own->crossover, 1);
    }
}

static void serialize(Task *task, const UnitBox *box, Codec *codec)
{
    Evolution *evolution = (Evolution *)task;
    const Arrays arrays = arrays_of(task, box);
    codec_require(codec, task->count >= FEWEST_MEMBERS && task->count <= task->size);
    if (codec->is_damaged)
        return;
    const size_t n = (size_t)box->dimension, count = (size_t)task->count;
    codec_stream(codec, &evolution->stream);
    serialize_controls(evolution->remembered, REMEMBERED, codec);
    codec_count(codec, &evolution->successes, MOST_COUNTED);
    codec_count(codec, &evolution->evaluations, MOST_COUNTED);
    codec_int(codec, &evolution->former_count, task->count);
    codec_positions(codec, arrays.members, count * n);
    codec_positions(codec, arrays.trials, count * n);
    codec_positions(codec, arrays.former, (size_t)evolution->former_count * n);
    codec_scores(codec, arrays.scores, count);
    codec_scores(codec, arrays.evaluated, (size_t)task->given);
    serialize_controls(arrays.controls, task->count, codec);
}

DEFINE_TASK(DIFFERENTIAL_EVOLUTION, bytes, start, give_point, take, advance, serialize, NULL, NULL,
            NULL);
