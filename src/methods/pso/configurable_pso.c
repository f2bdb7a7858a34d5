/* Configurable PSO: the methods `classic` and `matlab`.
 *
 * `classic` is inertia-weight PSO, with the topologies, boundary rules and inertia schedule that a
 * job may choose. With none of those it runs in a faster form; see search/solvers/plain_pso.h.
 * `matlab` is the scheme that MATLAB documents for particleswarm: random neighbourhoods that widen
 * during a stall, and an inertia that adapts. */
#include "base/number.h"
#include "methods/method.h"
#include "methods/pso/topology.h"

#include <string.h>

/* matlab's inertia doubles below FEW_FAILURES, and halves above MANY_FAILURES. */
enum { FEW_FAILURES = 2, MANY_FAILURES = 5, STALL_ITERATIONS = 20 };
static const double STALL_TOLERANCE = 1e-6;

typedef struct Pso {
    MethodSetup setup;
    bool is_matlab;
    UnitBox *box;
    RandomStream stream;
    int64_t iteration;  /* the number that were told */
    uint64_t links;     /* names the stream of the random topology */
    bool has_forgotten; /* so the next batch is the personal bests */
    Score best;

    double inertia; /* this and the next three change only for matlab */
    int neighbours, failures;
    Score recent[STALL_ITERATIONS + 1];

    double *positions, *velocities, *bests; /* by particle and coordinate */
    double *to_beat, *costs, *violations;
    Score *scores;
    int *guides;
    RankedParticle *ranking;
} Pso;

static int fewest_neighbours(const Pso *pso)
{
    return (int)fmax(2, floor(pso->setup.size * pso->setup.pso->neighbour_share));
}

static void forget_scores(Pso *pso)
{
    pso->best = NO_SCORE;
    for (int i = 0; i < pso->setup.size; i++)
        pso->scores[i] = NO_SCORE;
    for (int i = 0; i < COUNT_OF(pso->recent); i++)
        pso->recent[i] = NO_SCORE;
}

static int open_classic(const MethodSetup *setup, void **opened, starling_error *error)
{
    const size_t size = (size_t)setup->size, bytes = setup->dimension * sizeof(double);
    Allocations *memory = setup->memory;
    Pso *pso = *opened = calloc_in(memory, 1, sizeof *pso);
    if (!pso)
        return NO_MEMORY(error);
    *pso = (Pso){*setup,
                 .box = method_new_box(setup),
                 .links = 1,
                 .inertia = setup->pso->inertia,
                 .positions = calloc_in(memory, size, bytes),
                 .velocities = calloc_in(memory, size, bytes),
                 .bests = calloc_in(memory, size, bytes),
                 .to_beat = calloc_in(memory, size, 3 * sizeof(double)),
                 .scores = calloc_in(memory, size, sizeof(Score)),
                 .guides = calloc_in(memory, size, sizeof(int)),
                 .ranking = calloc_in(memory, size, sizeof(RankedParticle))};
    TRY(allocations_status(memory, error));
    pso->costs = pso->to_beat + size;
    pso->violations = pso->costs + size;
    pso->neighbours = fewest_neighbours(pso);
    forget_scores(pso);
    return 0;
}

static int open_matlab(const MethodSetup *setup, void **opened, starling_error *error)
{
    TRY(open_classic(setup, opened, error));
    ((Pso *)*opened)->is_matlab = true;
    return 0;
}

static double uniform(Pso *pso)
{
    return stream_uniform(&pso->stream, pso->box);
}

static void scatter(Pso *pso)
{
    const ptrdiff_t n = pso->setup.dimension, size = pso->setup.size;
    if (pso->setup.pso->is_latin)
        latin_hypercube(pso->box, &pso->stream, pso->setup.size, pso->positions);
    for (ptrdiff_t i = 0; !pso->setup.pso->is_latin && i < size * n; i++)
        pso->positions[i] = uniform(pso);
    for (ptrdiff_t i = 0; !pso->iteration && i < pso->setup.start_count * n; i++)
        pso->positions[i] = pso->setup.starts[i];
    for (ptrdiff_t i = 0; i < size * n; i++)
        pso->velocities[i] =
            pso->is_matlab ? 2 * uniform(pso) - 1 : (uniform(pso) - pso->positions[i]) / 2;
}

static double inertia_now(const Pso *pso)
{
    const PsoParameters *parameters = pso->setup.pso;
    if (pso->is_matlab || !parameters->inertia_iterations)
        return pso->inertia;
    const double done = fmin((double)pso->iteration / (double)parameters->inertia_iterations, 1);
    return pso->inertia + done * (parameters->other_inertia - pso->inertia);
}

/* A step is at most the whole range, so one reflection is enough. */
static void step(Pso *pso, const Coordinate *coordinate, double *position, double *velocity)
{
    const PsoParameters *parameters = pso->setup.pso;
    *velocity = clamp(*velocity, -parameters->velocity_limit, parameters->velocity_limit);
    const double next = *position + *velocity;
    *position = unit_confine(coordinate, next);
    if (coordinate->periodic || *position == next)
        return;
    *velocity = parameters->boundary == BOUNDARY_REFLECT ? -*velocity : 0;
    if (parameters->boundary != BOUNDARY_CLIP)
        *position = parameters->boundary == BOUNDARY_REFLECT ? 2 * *position - next : uniform(pso);
}

static void move_particles(Pso *pso)
{
    const PsoParameters *parameters = pso->setup.pso;
    const ptrdiff_t n = pso->setup.dimension;
    const double inertia = inertia_now(pso);
    const Neighbourhoods swarm = {
        pso->setup.size, pso->scores, pso->guides, pso->box, {.name = pso->links}};
    if (pso->is_matlab)
        guides_by_random_neighbours(swarm, pso->neighbours, pso->ranking);
    else
        guides_by_topology(swarm, parameters->topology);
    for (ptrdiff_t particle = 0; particle < pso->setup.size; particle++) {
        const double *own = pso->bests + particle * n,
                     *guide = pso->bests + pso->guides[particle] * n;
        double *position = pso->positions + particle * n,
               *velocity = pso->velocities + particle * n;
        for (ptrdiff_t i = 0; i < n; i++) {
            const Coordinate *coordinate = &pso->box->coordinates[i];
            const double own_pull = parameters->cognitive * uniform(pso);
            const double guide_pull = parameters->social * uniform(pso);
            velocity[i] = inertia * velocity[i] +
                          own_pull * unit_offset(coordinate, position[i], own[i]) +
                          guide_pull * unit_offset(coordinate, position[i], guide[i]);
            step(pso, coordinate, position + i, velocity + i);
        }
    }
}

/* Until some score is finite there is no best to move towards, so the particles scatter again. */
static int ask(void *state, int64_t most, MethodBatch *batch, starling_error *error)
{
    (void)error;
    Pso *pso = state;
    const int size = most < pso->setup.size ? 0 : pso->setup.size;
    if (size && !pso->has_forgotten)
        (pso->best.cost < INFINITY ? move_particles : scatter)(pso);
    for (int i = 0; i < size; i++) {
        pso->to_beat[i] = score_to_beat(pso->scores[i]);
        pso->violations[i] = 0;
    }
    *batch = (MethodBatch){size,
                           pso->has_forgotten ? pso->bests : pso->positions,
                           pso->to_beat,
                           pso->costs,
                           pso->violations,
                           .evaluations = size};
    return 0;
}

static void adapt(Pso *pso, bool has_improved)
{
    const int fewest = fewest_neighbours(pso);
    pso->neighbours =
        has_improved ? fewest : (int)smaller((int64_t)pso->neighbours + fewest, pso->setup.size);
    pso->failures =
        (int)smaller(larger((int64_t)pso->failures + (has_improved ? -1 : 1), 0), INT32_MAX);
    const double factor = pso->failures < FEW_FAILURES    ? 2
                          : pso->failures > MANY_FAILURES ? 0.5
                                                          : 1;
    pso->inertia =
        clamp(pso->inertia * factor, pso->setup.pso->other_inertia, pso->setup.pso->inertia);
}

/* Until a particle has had a finite score, its personal best is wherever it is. */
static int tell(void *state, const MethodBatch *batch, starling_error *error)
{
    (void)error;
    Pso *pso = state;
    const size_t n = (size_t)pso->setup.dimension;
    const Score before = pso->best;
    for (size_t i = 0; i < (size_t)batch->count; i++) {
        const Score score = score_of(batch->costs[i], batch->violations[i]);
        if (!score_better(score, pso->scores[i]) && pso->scores[i].cost < INFINITY)
            continue;
        pso->scores[i] = score;
        memmove(pso->bests + i * n, batch->points + i * n, n * sizeof(double));
        pso->best = score_better(score, pso->best) ? score : pso->best;
    }
    const bool has_improved = score_better(pso->best, before);
    pso->has_forgotten = false;
    pso->links += pso->is_matlab || !has_improved;
    pso->recent[pso->iteration++ % COUNT_OF(pso->recent)] = pso->best;
    if (pso->is_matlab)
        adapt(pso, has_improved);
    return 0;
}

/* The next batch is the particles' best points. */
static int forget(void *state, const double *best, bool is_own, starling_error *error)
{
    (void)best, (void)is_own, (void)error;
    forget_scores(state);
    ((Pso *)state)->has_forgotten = true;
    return 0;
}

static const char *settled(const void *state)
{
    const Pso *pso = state;
    const Score oldest = pso->recent[pso->iteration % COUNT_OF(pso->recent)];
    const bool has_stalled =
        oldest.cost < INFINITY &&
        score_gap(oldest, pso->best) < STALL_TOLERANCE * fmax(1, score_size(pso->best));
    return pso->is_matlab && has_stalled ? "stall_iterations" : NULL;
}

static void personal_bests(const void *state, const double **points, const Score **scores)
{
    *points = ((const Pso *)state)->bests;
    *scores = ((const Pso *)state)->scores;
}

static int serialize(void *state, Codec *codec, starling_error *error)
{
    Pso *pso = state;
    const size_t size = (size_t)pso->setup.size, cells = size * (size_t)pso->setup.dimension;
    codec_stream(codec, &pso->stream);
    codec_count(codec, &pso->iteration, MOST_COUNTED);
    codec_word(codec, &pso->links);
    codec_scores(codec, &pso->best, 1);
    codec_doubles(codec, &pso->inertia, 1);
    codec_int(codec, &pso->neighbours, INT32_MAX);
    codec_int(codec, &pso->failures, INT32_MAX);
    codec_scores(codec, pso->recent, COUNT_OF(pso->recent));
    codec_positions(codec, pso->positions, cells);
    codec_doubles(codec, pso->velocities, cells);
    codec_positions(codec, pso->bests, cells);
    codec_scores(codec, pso->scores, size);
    return codec_status(codec, error);
}

#define PSO_FUNCTIONS                                                                              \
    .ask = ask, .tell = tell, .forget = forget, .settled = settled,                                \
    .personal_bests = personal_bests, .serialize = serialize

const Method CLASSIC_METHOD = {
    .name = "classic",
    .keys =
        " inertia cognitive social scatter topology boundary velocity_limit inertia_iterations ",
    .defaults = {100, .iterations_a_coordinate = 200, .fewest_iterations = 1000,
                 .stall_iterations = 100},
    .open = open_classic,
    PSO_FUNCTIONS};

const Method MATLAB_METHOD = {
    .name = "matlab",
    .keys = " inertia cognitive social scatter neighbors ",
    .defaults = {100, .size_a_coordinate = 10, .iterations_a_coordinate = 200},
    .open = open_matlab,
    PSO_FUNCTIONS};
