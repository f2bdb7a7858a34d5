#include "search/multistart.h"

#include "base/host.h"
#include "base/number.h"
#include "methods/auto/levenberg_marquardt.h"
#include "model/points.h"

#include <stdlib.h>
#include <string.h>

/* A particle has five rows of coordinates, and auto's first swarm has a size of its own. */
static int64_t needed_bytes(const Multistart *multistart)
{
    const SearchOptions *options = multistart->options;
    const int64_t n = multistart->transform.dimension;
    const int64_t flock =
        larger(options->size, multistart->method == &AUTO_METHOD ? smaller(30 + 10 * n, 300) : 0);
    return options->runs *
           (options->size * (8 * n + point_bytes(multistart->transform.layout) + 48) +
            flock * (24 * n + 16));
}

static int take_memory(Multistart *multistart, bool can_fit, starling_error *error)
{
    const SearchOptions *options = multistart->options;
    const size_t size = (size_t)batch_size(options),
                 unit_bytes = multistart->transform.dimension * sizeof(double);
    multistart->starts = calloc((size_t)options->start_count + 1, unit_bytes);
    multistart->runs = calloc((size_t)options->runs, sizeof *multistart->runs);
    multistart->units = calloc(size, unit_bytes);
    multistart->violations = calloc(size, sizeof(double));
    Batch *batch = &multistart->batch;
    *batch = (Batch){.points = calloc(size, (size_t)point_bytes(multistart->transform.layout)),
                     .to_beat = calloc(size, sizeof(double)),
                     .costs = calloc(size, sizeof(double))};
    if (!multistart->starts || !multistart->runs || !multistart->units || !multistart->violations ||
        !batch->points || !batch->to_beat || !batch->costs)
        return NO_MEMORY(error);
    const int jacobians =
        options->runs * auto_most_jacobians(options->size, multistart->transform.dimension);
    return can_fit ? fitting_open(&multistart->fitting, &multistart->transform, jacobians, error)
                   : 0;
}

/* With one run, the search as a whole applies the job's rules. Only the first has the starts, or
 * the runs would not be independent. */
int multistart_open(Multistart *multistart, const Cost *cost, const Layout *layout,
                    const SearchOptions *options, bool can_fit, starling_error *error)
{
    const bool is_auto = options->algorithm == ALGORITHM_AUTO;
    *multistart = (Multistart){options, .method = is_auto ? &AUTO_METHOD : &CROWD_METHOD};
    TRY(transform_open(&multistart->transform, cost, layout, error));
    TRY(host_check_swarm(needed_bytes(multistart), error));
    TRY(take_memory(multistart, can_fit && is_auto, error));
    const Transform *transform = &multistart->transform;
    for (int64_t i = 0; i < options->start_count; i++)
        transform_locate(transform, options->starts + i * layout->dimension,
                         multistart->starts + i * transform->dimension);
    AutoOptions box = {transform->dimension,
                       transform->coordinates,
                       layout->precision == FLOAT32 ? FLT_EPSILON : 0,
                       options->rule.seed,
                       options->size,
                       can_fit,
                       cost->constraint_count,
                       options->start_count,
                       multistart->starts};
    if (!(multistart->space = auto_new_space(&box)))
        return NO_MEMORY(error);
    const StopRules never = stop_never();
    for (Run *run = multistart->runs; run < multistart->runs + options->runs;
         run++, box.seed++, box.start_count = 0) {
        *run = (Run){.best = NO_SCORE,
                     .leader = calloc(1, (size_t)point_bytes(layout)),
                     .vigil = stop_vigil(options->runs > 1 ? &options->stop : &never)};
        TRY(run->leader ? multistart->method->open(&box, options, &run->state, error)
                        : NO_MEMORY(error));
    }
    return 0;
}

void multistart_close(Multistart *multistart)
{
    for (int i = 0; multistart->runs && i < multistart->options->runs; i++) {
        multistart->method->close(multistart->runs[i].state);
        free(multistart->runs[i].leader);
    }
    fitting_close(&multistart->fitting);
    free((void *)multistart->batch.points);
    free((void *)multistart->batch.to_beat);
    free(multistart->batch.costs);
    free(multistart->violations);
    free(multistart->units);
    free(multistart->runs);
    free(multistart->starts);
    free(multistart->space);
    transform_close(&multistart->transform);
}

static int count_at_work(const Multistart *multistart)
{
    int count = 0;
    for (int i = 0; i < multistart->options->runs; i++)
        count += !multistart->runs[i].stop;
    return count;
}

/* A start is evaluated as it was given, and not as it comes back from the box. */
static void place(const Multistart *multistart, const double *unit, void *point)
{
    const Transform *transform = &multistart->transform;
    const SearchOptions *options = multistart->options;
    transform_place(transform, unit, point);
    for (int64_t i = 0; !multistart->iteration && i < options->start_count; i++)
        if (memcmp(unit, multistart->starts + i * transform->dimension,
                   transform->dimension * sizeof *unit) == 0)
            point_pack(transform->layout, transform->cost,
                       options->starts + i * options->start_dimension, point);
}

static void add_batch(Multistart *multistart, const AutoBatch *own)
{
    Batch *batch = &multistart->batch;
    const size_t n = (size_t)multistart->transform.dimension;
    memcpy(multistart->units + batch->count * n, own->points, own->count * n * sizeof(double));
    for (int i = 0; i < own->count; i++, batch->count++) {
        place(multistart, own->points + i * n,
              (char *)batch->points + batch->count * point_bytes(multistart->transform.layout));
        ((double *)batch->to_beat)[batch->count] = own->to_beat[i];
        multistart->violations[batch->count] = 0;
    }
    for (int i = 0; i < own->jacobian_count; i++)
        fitting_add(&multistart->fitting, own->jacobians + i * fit_jacobian_length((int)n));
    multistart->evaluations += own->evaluations;
}

int multistart_ask(Multistart *multistart, int64_t most, starling_error *error)
{
    multistart->batch.count = multistart->evaluations = multistart->fitting.jacobians.count = 0;
    int left = count_at_work(multistart);
    for (Run *run = multistart->runs; left; run++) {
        if (run->stop)
            continue;
        TRY(multistart->method->ask(run->state, (most - multistart->evaluations) / left--,
                                    &run->batch, error));
        add_batch(multistart, &run->batch);
    }
    return 0;
}

static void tell_points(Multistart *multistart, Run *run, int64_t first)
{
    const Layout *layout = multistart->transform.layout;
    for (int64_t i = first; i < first + run->batch.count; i++) {
        const Score score =
            score_of(cost_sign(multistart->transform.cost) * multistart->batch.costs[i],
                     multistart->violations[i]);
        run->batch.costs[i - first] = score.cost;
        run->batch.violations[i - first] = score.violation;
        multistart->nonfinite += score.cost == INFINITY;
        if (!score_better(score, run->best))
            continue;
        run->best = score;
        memcpy(run->leader, (const char *)multistart->batch.points + i * point_bytes(layout),
               (size_t)point_bytes(layout));
    }
}

static const char *judge(const Multistart *multistart, Run *run)
{
    const char *stop = stop_observe(&run->vigil, run->best, run->iterations - 1);
    return stop || !multistart->options->stops_itself ? stop
                                                      : multistart->method->settled(run->state);
}

void multistart_tell(Multistart *multistart, bool final)
{
    int64_t point = 0;
    int jacobian = 0;
    multistart->nonfinite = 0;
    for (Run *run = multistart->runs; run < multistart->runs + multistart->options->runs; run++) {
        if (run->stop || !run->batch.evaluations)
            continue;
        tell_points(multistart, run, point);
        point += run->batch.count;
        for (int i = 0; i < run->batch.jacobian_count; i++)
            fitting_read(&multistart->fitting, jacobian++,
                         run->batch.sums + i * fit_sums_length(multistart->transform.dimension));
        multistart->method->tell(run->state, &run->batch);
        run->evaluations += run->batch.evaluations;
        run->iterations++;
        run->stop = final ? judge(multistart, run) : NULL;
    }
    multistart->iteration++;
}

int multistart_forget(Multistart *multistart, starling_error *error)
{
    const Transform *transform = &multistart->transform;
    double *unit =
        multistart->starts + (int64_t)multistart->options->start_count * transform->dimension;
    double *values = calloc((size_t)transform->layout->dimension, sizeof *values);
    int status = values ? 0 : NO_MEMORY(error);
    for (Run *run = multistart->runs; !status && run < multistart->runs + multistart->options->runs;
         run++) {
        point_unpack(transform->layout, run->best.cost < INFINITY ? run->leader : transform->blank,
                     values);
        transform_locate(transform, values, unit);
        run->best = NO_SCORE;
        status = multistart->method->forget(run->state, unit, error);
    }
    free(values);
    return status;
}

const Run *multistart_best(const Multistart *multistart)
{
    const Run *best = multistart->runs;
    for (const Run *run = best; run < multistart->runs + multistart->options->runs; run++)
        best = score_better(run->best, best->best) ? run : best;
    return best;
}

const char *multistart_stop(const Multistart *multistart)
{
    return count_at_work(multistart) ? NULL : multistart_best(multistart)->stop;
}

int64_t multistart_least(const Multistart *multistart)
{
    return multistart->method == &AUTO_METHOD
               ? 1
               : (int64_t)multistart->options->size * count_at_work(multistart);
}

int64_t multistart_most(const Multistart *multistart)
{
    const int64_t jacobian =
        multistart->fitting.capacity ? 2 * multistart->transform.dimension + 1 : 0;
    return larger(jacobian, multistart->options->size) * count_at_work(multistart);
}

int multistart_serialize(Multistart *multistart, bool final, Codec *codec, starling_error *error)
{
    codec_count(codec, &multistart->iteration, MOST_COUNTED);
    for (Run *run = multistart->runs; run < multistart->runs + multistart->options->runs; run++) {
        codec_scores(codec, &run->best, 1);
        point_serialize(multistart->transform.layout, run->leader, run->best.cost < INFINITY,
                        codec);
        stop_serialize(&run->vigil, codec);
        codec_count(codec, &run->evaluations, MOST_COUNTED);
        codec_count(codec, &run->iterations, MOST_COUNTED);
        TRY(multistart->method->serialize(run->state, codec, error));
        if (codec->is_reading && final)
            run->stop = judge(multistart, run);
    }
    return 0;
}
