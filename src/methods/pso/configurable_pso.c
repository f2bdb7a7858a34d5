/* Configurable PSO: the methods `classic` and `matlab`.
 *
 * `classic` is inertia-weight PSO, with the topologies, boundary rules and inertia schedule that a
 * job may choose. With none of those it runs in a faster form; see search/solvers/plain_pso.h.
 * `matlab` is the scheme that MATLAB documents for particleswarm: random neighbourhoods that widen
 * during a stall, and an inertia that adapts.
 *
 * The algorithm is in tasks/pso. This file runs it on the host, a batch at a time. */
#include "methods/pso/configurable_pso.h"

#include "base/number.h"
#include "methods/method.h"
#include "tasks/pso/move.h"

#include <string.h>

typedef struct Pso {
    PsoRules rules;
    PsoState state;
    PsoSwarm swarm;
    UnitBox *box;
    bool has_forgotten; /* so the next batch is the personal bests */
    double *to_beat, *costs, *violations;
} Pso;

PsoSwarm configurable_pso_swarm(void *state)
{
    return ((Pso *)state)->swarm;
}

static void forget_scores(Pso *pso)
{
    pso->state.best = NO_SCORE;
    pso->state.last_ranked = (RankedParticle){NO_SCORE, pso->rules.size};
    for (int i = 0; i < pso->rules.size; i++)
        pso->swarm.scores[i] = NO_SCORE;
    for (int i = 0; i < COUNT_OF(pso->state.recent); i++)
        pso->state.recent[i] = NO_SCORE;
}

static int open_pso(const MethodSetup *setup, bool is_matlab, void **opened, starling_error *error)
{
    const size_t size = (size_t)setup->size, bytes = setup->dimension * sizeof(double);
    Allocations *memory = setup->memory;
    Pso *pso = *opened = calloc_in(memory, 1, sizeof *pso);
    if (!pso)
        return NO_MEMORY(error);
    *pso = (Pso){{*setup->pso, is_matlab, .size = setup->size, .dimension = setup->dimension},
                 {setup->seed, .links = 1, .start_count = setup->start_count,
                  .inertia = setup->pso->inertia},
                 {&pso->rules, &pso->state, .positions = calloc_in(memory, size, bytes),
                  .velocities = calloc_in(memory, size, bytes),
                  .bests = calloc_in(memory, size, bytes),
                  .scores = calloc_in(memory, size, sizeof(Score))},
                 .box = method_new_box(setup),
                 .to_beat = calloc_in(memory, size, 3 * sizeof(double))};
    TRY(allocations_status(memory, error));
    pso->costs = pso->to_beat + size;
    pso->violations = pso->costs + size;
    pso->rules.ranked = pso_ranked_count(&pso->rules);
    pso->state.neighbours = pso_fewest_neighbours(&pso->rules);
    if (setup->start_count)
        memcpy(pso->swarm.positions, setup->starts, setup->start_count * bytes);
    forget_scores(pso);
    return 0;
}

static int open_classic(const MethodSetup *setup, void **opened, starling_error *error)
{
    return open_pso(setup, false, opened, error);
}

static int open_matlab(const MethodSetup *setup, void **opened, starling_error *error)
{
    return open_pso(setup, true, opened, error);
}

static int ask(void *state, int64_t most, MethodBatch *batch, starling_error *error)
{
    (void)error;
    Pso *pso = state;
    const PsoSwarm *swarm = &pso->swarm;
    const PsoMove move = pso_plan_move(swarm);
    const int size = most < pso->rules.size ? 0 : pso->rules.size;
    for (int i = 0; i < size; i++) {
        if (!pso->has_forgotten)
            pso_move_particle(swarm, &move, pso->box->coordinates, i);
        pso->to_beat[i] = score_to_beat(swarm->scores[i]);
        pso->violations[i] = 0;
    }
    *batch = (MethodBatch){size,
                           pso->has_forgotten ? swarm->bests : swarm->positions,
                           pso->to_beat,
                           pso->costs,
                           pso->violations,
                           .evaluations = size};
    return 0;
}

static int tell(void *state, const MethodBatch *batch, starling_error *error)
{
    (void)error;
    Pso *pso = state;
    const PsoSwarm *swarm = &pso->swarm;
    const size_t n = (size_t)pso->rules.dimension;
    for (int i = 0; i < batch->count; i++)
        if (pso_take_score(swarm, i, score_of(batch->costs[i], batch->violations[i])))
            memmove(swarm->bests + i * n, batch->points + i * n, n * sizeof(double));
    pso->has_forgotten = false;
    pso_rank(swarm);
    pso_end_iteration(&pso->rules, &pso->state, swarm->scores[pso->state.ranking[0]]);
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
    return pso_has_stalled(&pso->rules, &pso->state) ? "stall_iterations" : NULL;
}

static void personal_bests(const void *state, const double **points, const Score **scores)
{
    *points = ((const Pso *)state)->swarm.bests;
    *scores = ((const Pso *)state)->swarm.scores;
}

/* Earlier formats begin with the place in one stream of random numbers for all the particles. */
static int serialize(void *state, Codec *codec, starling_error *error)
{
    Pso *pso = state;
    PsoState *own = &pso->state;
    const size_t size = (size_t)pso->rules.size, cells = size * (size_t)pso->rules.dimension;
    if (!codec_has_format(codec, 4))
        codec_stream(codec, &(RandomStream){0});
    codec_count(codec, &own->iteration, MOST_COUNTED);
    codec_word(codec, &own->links);
    codec_scores(codec, &own->best, 1);
    codec_doubles(codec, &own->inertia, 1);
    codec_int(codec, &own->neighbours, INT32_MAX);
    codec_int(codec, &own->failures, INT32_MAX);
    codec_scores(codec, own->recent, COUNT_OF(own->recent));
    codec_positions(codec, pso->swarm.positions, cells);
    codec_doubles(codec, pso->swarm.velocities, cells);
    codec_positions(codec, pso->swarm.bests, cells);
    codec_scores(codec, pso->swarm.scores, size);
    TRY(codec_status(codec, error));
    if (codec->is_reading)
        pso_rank(&pso->swarm);
    return 0;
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
