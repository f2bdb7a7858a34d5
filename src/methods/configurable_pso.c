/* `classic` with all its options, and `matlab`, as a Method. */
#include "base/number.h"
#include "methods/method.h"
#include "methods/topology.h"

#include <stdlib.h>
#include <string.h>

/* matlab: its inertia rises below the first count of failures and falls above the second. */
enum { FEW_FAILURES = 2, MANY_FAILURES = 5, STALL_ITERATIONS = 20 };
static const double STALL_TOLERANCE = 1e-6;

typedef struct Crowd {
    AutoOptions box;
    const SearchOptions *options;
    Space *space;
    Stream stream;
    int64_t iteration; /* the number that were told */
    uint64_t links;    /* names the stream of the random topology */
    bool has_forgotten;
    Score best;

    double inertia; /* matlab's state, to the end of the group */
    int neighbours, failures;
    Score recent[STALL_ITERATIONS + 1];

    double *positions, *velocities, *memories; /* by particle and coordinate */
    double *to_beat, *costs, *violations;
    Score *scores;
    int *guides;
    Placing *ranking;
} Crowd;

static bool is_matlab(const Crowd *crowd)
{
    return crowd->options->algorithm == ALGORITHM_MATLAB;
}

static int fewest_neighbours(const Crowd *crowd)
{
    return (int)fmax(2, floor(crowd->box.size * crowd->options->crowd.neighbour_share));
}

static void forget_scores(Crowd *crowd)
{
    crowd->best = NO_SCORE;
    for (int i = 0; i < crowd->box.size; i++)
        crowd->scores[i] = NO_SCORE;
    for (int i = 0; i < COUNT_OF(crowd->recent); i++)
        crowd->recent[i] = NO_SCORE;
}

static int open_crowd(const AutoOptions *box, const SearchOptions *options, void **opened,
                      starling_error *error)
{
    const size_t size = (size_t)box->size, bytes = box->dimension * sizeof(double);
    Crowd *crowd = *opened = malloc(sizeof *crowd);
    if (!crowd)
        return NO_MEMORY(error);
    *crowd = (Crowd){*box,
                     options,
                     auto_new_space(box),
                     .links = 1,
                     .inertia = options->rule.inertia,
                     .positions = calloc(size, bytes),
                     .velocities = calloc(size, bytes),
                     .memories = calloc(size, bytes),
                     .to_beat = calloc(size, 3 * sizeof(double)),
                     .scores = calloc(size, sizeof(Score)),
                     .guides = calloc(size, sizeof(int)),
                     .ranking = calloc(size, sizeof(Placing))};
    if (!crowd->space || !crowd->positions || !crowd->velocities || !crowd->memories ||
        !crowd->to_beat || !crowd->scores || !crowd->guides || !crowd->ranking)
        return NO_MEMORY(error);
    crowd->costs = crowd->to_beat + size;
    crowd->violations = crowd->costs + size;
    crowd->neighbours = fewest_neighbours(crowd);
    forget_scores(crowd);
    return 0;
}

static void close_crowd(void *state)
{
    Crowd *crowd = state;
    if (!crowd)
        return;
    free(crowd->space);
    free(crowd->positions);
    free(crowd->velocities);
    free(crowd->memories);
    free(crowd->to_beat);
    free(crowd->scores);
    free(crowd->guides);
    free(crowd->ranking);
    free(crowd);
}

static double uniform(Crowd *crowd)
{
    return stream_uniform(&crowd->stream, crowd->space);
}

static void scatter(Crowd *crowd)
{
    const ptrdiff_t n = crowd->box.dimension, size = crowd->box.size;
    if (crowd->options->crowd.is_latin)
        space_fill(crowd->space, &crowd->stream, crowd->box.size, crowd->positions);
    for (ptrdiff_t i = 0; !crowd->options->crowd.is_latin && i < size * n; i++)
        crowd->positions[i] = uniform(crowd);
    for (ptrdiff_t i = 0; !crowd->iteration && i < crowd->box.start_count * n; i++)
        crowd->positions[i] = crowd->box.starts[i];
    for (ptrdiff_t i = 0; i < size * n; i++)
        crowd->velocities[i] =
            is_matlab(crowd) ? 2 * uniform(crowd) - 1 : (uniform(crowd) - crowd->positions[i]) / 2;
}

static double inertia_now(const Crowd *crowd)
{
    const CrowdRules *rules = &crowd->options->crowd;
    if (is_matlab(crowd) || !rules->inertia_iterations)
        return crowd->inertia;
    const double done = fmin((double)crowd->iteration / (double)rules->inertia_iterations, 1);
    return crowd->inertia + done * (rules->other_inertia - crowd->inertia);
}

/* A step is at most the whole range, so one reflection is enough. */
static void step(Crowd *crowd, const Coordinate *coordinate, double *position, double *velocity)
{
    const CrowdRules *rules = &crowd->options->crowd;
    *velocity = clamp(*velocity, -rules->velocity_limit, rules->velocity_limit);
    const double next = *position + *velocity;
    *position = space_confine(coordinate, next);
    if (coordinate->periodic || *position == next)
        return;
    *velocity = rules->boundary == BOUNDARY_REFLECT ? -*velocity : 0;
    if (rules->boundary != BOUNDARY_CLIP)
        *position = rules->boundary == BOUNDARY_REFLECT ? 2 * *position - next : uniform(crowd);
}

static void fly(Crowd *crowd)
{
    const SearchOptions *options = crowd->options;
    const ptrdiff_t n = crowd->box.dimension;
    const double inertia = inertia_now(crowd);
    const Circle circle = {
        crowd->box.size, crowd->scores, crowd->guides, crowd->space, {.name = crowd->links}};
    if (is_matlab(crowd))
        guides_by_lot(circle, crowd->neighbours, crowd->ranking);
    else
        guides_by_topology(circle, options->crowd.topology);
    for (ptrdiff_t particle = 0; particle < crowd->box.size; particle++) {
        const double *own = crowd->memories + particle * n,
                     *guide = crowd->memories + crowd->guides[particle] * n;
        double *position = crowd->positions + particle * n,
               *velocity = crowd->velocities + particle * n;
        for (ptrdiff_t i = 0; i < n; i++) {
            const Coordinate *coordinate = &crowd->space->coordinates[i];
            const double own_pull = options->rule.cognitive * uniform(crowd);
            const double guide_pull = options->rule.social * uniform(crowd);
            velocity[i] = inertia * velocity[i] +
                          own_pull * space_way(coordinate, position[i], own[i]) +
                          guide_pull * space_way(coordinate, position[i], guide[i]);
            step(crowd, coordinate, position + i, velocity + i);
        }
    }
}

/* Until some score is finite, there is nothing to fly towards. */
static int ask(void *state, int64_t most, AutoBatch *batch, starling_error *error)
{
    (void)error;
    Crowd *crowd = state;
    const int size = most < crowd->box.size ? 0 : crowd->box.size;
    if (size && !crowd->has_forgotten)
        (crowd->best.cost < INFINITY ? fly : scatter)(crowd);
    for (int i = 0; i < size; i++) {
        crowd->to_beat[i] = score_to_beat(crowd->scores[i]);
        crowd->violations[i] = 0;
    }
    *batch = (AutoBatch){size,
                         crowd->has_forgotten ? crowd->memories : crowd->positions,
                         crowd->to_beat,
                         crowd->costs,
                         crowd->violations,
                         .evaluations = size};
    return 0;
}

static void adapt(Crowd *crowd, bool has_improved)
{
    const int fewest = fewest_neighbours(crowd);
    crowd->neighbours =
        has_improved ? fewest : (int)smaller((int64_t)crowd->neighbours + fewest, crowd->box.size);
    crowd->failures =
        (int)smaller(larger((int64_t)crowd->failures + (has_improved ? -1 : 1), 0), INT32_MAX);
    const double factor = crowd->failures < FEW_FAILURES    ? 2
                          : crowd->failures > MANY_FAILURES ? 0.5
                                                            : 1;
    crowd->inertia = clamp(crowd->inertia * factor, crowd->options->crowd.other_inertia,
                           crowd->options->rule.inertia);
}

/* A particle that has had no finite score has no place to go back to. */
static void tell(void *state, const AutoBatch *batch)
{
    Crowd *crowd = state;
    const size_t n = (size_t)crowd->box.dimension;
    const Score before = crowd->best;
    for (size_t i = 0; i < (size_t)batch->count; i++) {
        const Score score = score_of(batch->costs[i], batch->violations[i]);
        if (!score_better(score, crowd->scores[i]) && crowd->scores[i].cost < INFINITY)
            continue;
        crowd->scores[i] = score;
        memmove(crowd->memories + i * n, batch->points + i * n, n * sizeof(double));
        crowd->best = score_better(score, crowd->best) ? score : crowd->best;
    }
    const bool has_improved = score_better(crowd->best, before);
    crowd->has_forgotten = false;
    crowd->links += is_matlab(crowd) || !has_improved;
    crowd->recent[crowd->iteration++ % COUNT_OF(crowd->recent)] = crowd->best;
    if (is_matlab(crowd))
        adapt(crowd, has_improved);
}

/* The next batch is the particles' best points. */
static int forget(void *state, const double *best, starling_error *error)
{
    (void)best, (void)error;
    forget_scores(state);
    ((Crowd *)state)->has_forgotten = true;
    return 0;
}

static const char *settled(const void *state)
{
    const Crowd *crowd = state;
    const Score oldest = crowd->recent[crowd->iteration % COUNT_OF(crowd->recent)];
    const bool has_stalled =
        oldest.cost < INFINITY &&
        score_gap(oldest, crowd->best) < STALL_TOLERANCE * fmax(1, score_size(crowd->best));
    return is_matlab(crowd) && has_stalled ? "stall_iterations" : NULL;
}

static int serialize(void *state, Codec *codec, starling_error *error)
{
    Crowd *crowd = state;
    const size_t size = (size_t)crowd->box.size, cells = size * (size_t)crowd->box.dimension;
    codec_stream(codec, &crowd->stream);
    codec_count(codec, &crowd->iteration, MOST_COUNTED);
    codec_word(codec, &crowd->links);
    codec_scores(codec, &crowd->best, 1);
    codec_doubles(codec, &crowd->inertia, 1);
    codec_int(codec, &crowd->neighbours, INT32_MAX);
    codec_int(codec, &crowd->failures, INT32_MAX);
    codec_scores(codec, crowd->recent, COUNT_OF(crowd->recent));
    codec_units(codec, crowd->positions, cells);
    codec_doubles(codec, crowd->velocities, cells);
    codec_units(codec, crowd->memories, cells);
    codec_scores(codec, crowd->scores, size);
    return codec_status(codec, error);
}

const Method CROWD_METHOD = {open_crowd, close_crowd, ask, tell, forget, settled, serialize};
