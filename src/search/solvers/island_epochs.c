#include "search/solvers/island_epochs.h"

#include "eval/islands/layout.h"
#include "search/constraints/repair.h"
#include "tasks/explore/rotated_pso.h"
#include "tasks/hops.h"

enum {
    /* The first epochs fill one card. Later ones grow, so that a long search fills several. */
    EPOCHS_A_DOUBLING = 8,
    MOST_DOUBLINGS = 3,
    ISLANDS_A_DEPENDENT = 4,
    HOP_STEPS = 512,
    HOP_PATIENCE = 2 /* epochs without a gain, after which a hop island starts anew */
};

static int run_count(const IslandEpochs *epochs)
{
    return epochs->host->solver.options->runs;
}

static int count_in_epoch(const IslandEpochs *epochs, IslandKind kind, int epoch)
{
    const IslandLayout *layout = &epochs->host->layout->islands;
    const int64_t wanted = (int64_t)layout->counts[kind] * layout->multiprocessors
                           << smaller(epoch / EPOCHS_A_DOUBLING, MOST_DOUBLINGS);
    return (int)larger(wanted / run_count(epochs), 1) * run_count(epochs);
}

static Island *island_at(const IslandEpochs *epochs, IslandKind kind, int number)
{
    return (Island *)(epochs->groups[kind].islands +
                      number * bytes_of_island(epochs->host->layout));
}

/* An island's part among those of its run, from 0. The last is that of the dependent ones. */
static int part_of(const IslandEpochs *epochs, int number)
{
    return number / run_count(epochs) % ISLANDS_A_DEPENDENT;
}

static bool is_independent(const IslandEpochs *epochs, int number)
{
    return part_of(epochs, number) < ISLANDS_A_DEPENDENT - 1;
}

/* Swarms come first where they can learn the cost's axes, and hops elsewhere. From then on, the
 * kind that is behind gets one more epoch whenever the other's have grown fourfold. */
static IslandKind next_kind(const IslandEpochs *epochs)
{
    const Layout *layout = epochs->host->layout;
    const IslandGroup *swarms = &epochs->groups[SWARM_ISLANDS],
                      *hops = &epochs->groups[HOP_ISLANDS];
    const bool rotates =
        !layout->islands.is_discrete && layout->islands.axes <= MOST_ROTATED_COORDINATES;
    const bool hops_lead =
        swarms->epochs && hops->epochs ? score_better(hops->best, swarms->best) : !rotates;
    const int ahead = (hops_lead ? hops : swarms)->epochs,
              behind = (hops_lead ? swarms : hops)->epochs;
    const bool is_trial = ahead >= ldexp(rotates ? 1 : 8, 2 * behind);
    return has_hop_islands(layout) && hops_lead != is_trial ? HOP_ISLANDS : SWARM_ISLANDS;
}

/* One lane of a discrete island predicts every pair of moves, which makes a step long. */
static int most_steps(const IslandLayout *layout, IslandKind kind)
{
    enum { MOST_PAIRS = 1 << 20, FEWEST_STEPS = 64 };
    const int64_t pairs =
        layout->is_discrete ? 2 * (int64_t)layout->level_axes * layout->level_axes : 0;
    return kind == SWARM_ISLANDS
               ? rotated_pso_most_steps(layout->axes)
               : (int)smaller(larger(MOST_PAIRS / (pairs + 1), FEWEST_STEPS), HOP_STEPS);
}

/* Each of several runs must reach the target by itself, and discrete hops have uneven steps. */
Epoch island_epochs_next(const IslandEpochs *epochs)
{
    const Multistart *host = epochs->host;
    const IslandKind kind = next_kind(epochs);
    const IslandGroup *group = &epochs->groups[kind];
    const bool may_end_early = run_count(epochs) == 1 && !host->layout->islands.is_discrete;
    return (Epoch){kind,
                   &epochs->rules,
                   host->transform.blank,
                   group->epochs,
                   most_steps(&host->layout->islands, kind),
                   count_in_epoch(epochs, kind, group->epochs),
                   group->islands,
                   .target = may_end_early ? host->solver.options->stop.target : -INFINITY};
}

int64_t island_epochs_step_evaluations(const IslandEpochs *epochs, const Epoch *epoch)
{
    return (int64_t)epoch->count * epochs->host->layout->islands.most_points[epoch->kind];
}

/* Counts an epoch that a hop island has had, whose `rival` is the score that it began with. */
static bool goes_on(const IslandEpochs *epochs, Island *island)
{
    const bool has_gained = !island_scores_agree(epochs->host, island->rival, island->score);
    island->idle_epochs = has_gained ? 0 : island->idle_epochs + 1;
    return island->score.cost < INFINITY && island->idle_epochs < HOP_PATIENCE;
}

void island_epochs_prepare(IslandEpochs *epochs, const Epoch *epoch)
{
    const bool hops = epoch->kind == HOP_ISLANDS, has_focus = hop_has_focus(epochs->host->box);
    for (int i = 0; i < epoch->count; i++) {
        const Run *run = &epochs->host->runs[i % run_count(epochs)];
        Island *island = island_at(epochs, epoch->kind, i);
        const bool is_kept =
            hops && i < epochs->groups[HOP_ISLANDS].count && goes_on(epochs, island);
        *island = (Island){is_kept ? island->score : NO_SCORE, run->best,
                           .idle_epochs = is_kept ? island->idle_epochs : 0,
                           .start = has_focus && part_of(epochs, i) == 1 ? AT_MAGNITUDES : ANYWHERE,
                           .has_ended = !epochs->runs[i % run_count(epochs)].takes_part};
        if (!is_kept && !is_independent(epochs, i) && run->best.cost < INFINITY) {
            island_locate(epochs->host, run->leader, island_positions(island));
            island->score = run->best;
            island->start = NEAR_BEST;
        }
        if (hops)
            island->rival = island->score;
    }
}

static void take_for_run(IslandEpochs *epochs, const Epoch *epoch, int run, Burst *burst)
{
    RunIslands *own = &epochs->runs[run];
    IslandGroup *group = &epochs->groups[epoch->kind];
    Score best = NO_SCORE;
    own->winner = NULL;
    for (int i = run; i < epoch->count; i += run_count(epochs)) {
        const Island *island = island_at(epochs, epoch->kind, i);
        epochs->host->runs[run].evaluations += island->evaluations;
        burst->evaluations += island->evaluations;
        burst->nonfinite += island->nonfinite;
        if (island->steps && score_better(island->score, best))
            best = (own->winner = island)->score;
        if (is_independent(epochs, i) && score_better(island->score, group->best))
            group->best = island->score;
    }
}

void island_epochs_take(IslandEpochs *epochs, const Epoch *epoch, Burst *burst)
{
    for (int run = 0; run < run_count(epochs); run++)
        take_for_run(epochs, epoch, run, burst);
    epochs->groups[epoch->kind].count = epoch->count;
    epochs->groups[epoch->kind].epochs++;
}

void island_epochs_judge(const IslandEpochs *epochs, const Epoch *epoch, int run)
{
    IslandEvidence *evidence = &epochs->runs[run].evidence;
    int agreeing = 0;
    evidence->epochs++;
    evidence_review(evidence, epochs->host, &epochs->host->runs[run]);
    for (int i = run; i < epoch->count; i += run_count(epochs)) {
        const Island *island = island_at(epochs, epoch->kind, i);
        agreeing += is_independent(epochs, i) && island->steps &&
                    evidence_is_at(evidence, epochs->host, island);
    }
    evidence->agreeing = (int)larger(evidence->agreeing, agreeing);
}

/* A smaller card has no room for all that were stored, and drops the last. */
static void serialize_hops(IslandEpochs *epochs, Codec *codec)
{
    IslandGroup *hops = &epochs->groups[HOP_ISLANDS];
    const int most = has_hop_islands(epochs->host->layout)
                         ? count_in_epoch(epochs, HOP_ISLANDS, hops->epochs)
                         : 0;
    const size_t section = codec_begin_section(codec);
    codec_int(codec, &hops->count, INT32_MAX);
    const bool is_cut = hops->count > most;
    hops->count = is_cut ? most : hops->count;
    for (int i = 0; i < hops->count; i++) {
        Island *island = island_at(epochs, HOP_ISLANDS, i);
        codec_scores(codec, &island->score, 1);
        codec_scores(codec, &island->rival, 1);
        codec_int(codec, &island->idle_epochs, HOP_PATIENCE);
        codec_positions(codec, island_positions(island),
                        island->score.cost < INFINITY ? (size_t)epochs->host->transform.dimension
                                                      : 0);
    }
    if (is_cut && !codec->is_damaged)
        codec->at = section;
    codec_end_section(codec, section);
}

void island_epochs_serialize(IslandEpochs *epochs, Codec *codec)
{
    for (int run = 0; run < run_count(epochs); run++)
        evidence_serialize(&epochs->runs[run].evidence, epochs->host, codec);
    for (IslandGroup *group = epochs->groups; group < epochs->groups + ISLAND_KINDS; group++) {
        codec_int(codec, &group->epochs, INT32_MAX / 4);
        codec_scores(codec, &group->best, 1);
    }
    serialize_hops(epochs, codec);
}

int island_epochs_open(IslandEpochs *epochs, Multistart *host, starling_error *error)
{
    const Solver *solver = &host->solver;
    *epochs = (IslandEpochs){
        host, .runs = calloc_in(solver->memory, (size_t)solver->options->runs, sizeof(RunIslands))};
    for (int kind = 0; kind < ISLAND_KINDS; kind++)
        epochs->groups[kind] =
            (IslandGroup){calloc_in(solver->memory, (size_t)count_in_epoch(epochs, kind, INT32_MAX),
                                    (size_t)bytes_of_island(epochs->host->layout)),
                          .best = NO_SCORE};
    for (int run = 0; epochs->runs && run < run_count(epochs); run++)
        epochs->runs[run].evidence = (IslandEvidence){
            NO_SCORE, .position = calloc_in(solver->memory, (size_t)host->transform.dimension,
                                            sizeof(double))};
    TRY(allocations_status(solver->memory, error));
    return repair_rules_open(&epochs->rules, solver->evaluator, solver->options, &host->transform,
                             host->box, false, solver->memory, error);
}
