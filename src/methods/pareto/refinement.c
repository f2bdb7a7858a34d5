#include "methods/pareto/refinement.h"

#include "base/number.h"

/* In the front's shares: the side of the small box, the part of the other objectives in the cost of
 * an end, how far beyond the end a tangent starts, and differences that are not worth more work. */
static const double BOX_SIDE = 0.15, OTHERS_AT_AN_END = 1e-3, TANGENT_OFFSET = 2e-4,
                    FINE_ENOUGH = 1e-5;

/* The first step is this, halved up to so many times. */
static const double WIDEST_STEP = 0.2;
enum { MOST_HALVINGS = 3 };

enum { LARGEST_SIZE = 256, PATIENCE = 30, PATIENCE_A_COORDINATE = 2 };

/* Two take up to four fifths of a batch. */
FrontRefinement front_refinement_open(const UnitBox *box, int batch_size, bool serves_ends,
                                      Allocations *memory)
{
    bool has_real = false;
    for (int i = 0; i < box->dimension; i++)
        has_real |= !box->coordinates[i].levels;
    const int size = (int)smaller(
        smaller(2 * (int64_t)batch_size / 5, 8 + 2 * (int64_t)box->dimension), LARGEST_SIZE);
    Strategy strategy = strategy_open(box, size, memory);
    strategy.learns_fast = true;
    return (FrontRefinement){strategy, serves_ends, has_real && size >= FEWEST_MEMBERS ? size : 0,
                             .scores = calloc_in(memory, (size_t)size + 1, sizeof(Score)),
                             .reference = NO_SCORE};
}

/* Outside the box it is the distance to that. A tangent's cost is the others' share of the way from
 * the end, which unlike the rate is bounded. */
static double cost_of(const FrontRefinement *refinement, int m, const double *objectives)
{
    const double own = extent_share(&refinement->extent, objectives, refinement->objective);
    double others = -own, outside = 0, volume = BOX_SIDE;
    for (int k = 0; k < m; k++) {
        const double share = extent_share(&refinement->extent, objectives, k);
        others += share;
        outside += fmax(share - BOX_SIDE, 0);
        volume *= 1 - share / BOX_SIDE;
    }
    if (refinement->aim == AIM_END)
        return own + OTHERS_AT_AN_END * others;
    if (refinement->aim == AIM_TANGENT)
        return others / (fabs(others) + fmax(own, 0) + TANGENT_OFFSET);
    return outside > 0 ? outside : -volume;
}

static int least_in(const Members *members, int objective)
{
    int least = 0;
    for (int i = 1; i < members->front_count; i++)
        if (members->list[i].objectives[objective] < members->list[least].objectives[objective])
            least = i;
    return least;
}

static int best_for_aim(const FrontRefinement *refinement, const Members *members)
{
    int best = 0;
    for (int i = 1; i < members->front_count; i++)
        if (cost_of(refinement, members->m, members->list[i].objectives) <
            cost_of(refinement, members->m, members->list[best].objectives))
            best = i;
    return best;
}

/* One kind takes the knee and then random members. The other takes each end's tangent, and then the
 * ends. The first tangents begin wide, since an end is often a degenerate point, and later ones go
 * on from the best so far. */
void front_refinement_begin(FrontRefinement *refinement, const Members *members,
                            RandomStream *stream)
{
    const UnitBox *box = refinement->strategy.box;
    const int64_t turn = refinement->begun++;
    const bool serves_ends = refinement->serves_ends;
    refinement->objective = (int)(turn % members->m);
    refinement->aim = !serves_ends ? AIM_VOLUME : turn / members->m % 2 ? AIM_END : AIM_TANGENT;
    const int chosen = serves_ends ? least_in(members, refinement->objective)
                       : turn      ? stream_below(stream, box, members->front_count)
                                   : members_knee(members);
    const int halvings =
        serves_ends && turn < members->m ? 0 : stream_below(stream, box, MOST_HALVINGS + 1);
    refinement->extent = extent_of(members->list, members->front_count, members->m);
    memcpy(refinement->extent.least, members->list[chosen].objectives,
           sizeof refinement->extent.least);
    const bool goes_on = refinement->aim == AIM_TANGENT && turn >= members->m;
    strategy_start(&refinement->strategy,
                   member_position(members, goes_on ? best_for_aim(refinement, members) : chosen),
                   ldexp(WIDEST_STEP, -halvings), 2 * (uint64_t)refinement->begun + serves_ends);
    refinement->is_active = true;
    refinement->reference = NO_SCORE;
    refinement->reference_generation = 0;
}

void front_refinement_advance(FrontRefinement *refinement, int m, const double *objectives,
                              const double *violations)
{
    Strategy *strategy = &refinement->strategy;
    for (int i = 0; i < refinement->size; i++)
        refinement->scores[i] =
            score_of(cost_of(refinement, m, objectives + (ptrdiff_t)i * m), violations[i]);
    strategy_advance(strategy, refinement->scores, NULL, refinement->size);
    const Score best = strategy->ranking[0].score,
                median = strategy->ranking[refinement->size / 2].score;
    if (score_better(median, refinement->reference) &&
        score_gap(refinement->reference, median) > FINE_ENOUGH) {
        refinement->reference = median;
        refinement->reference_generation = strategy->generation;
    }
    const bool is_level = median.violation == 0 && score_gap(median, best) < FINE_ENOUGH;
    refinement->is_active =
        !is_level &&
        strategy->generation - refinement->reference_generation <
            PATIENCE + PATIENCE_A_COORDINATE * smaller(strategy->box->dimension, MOST_CORRELATED);
}

void front_refinement_serialize(FrontRefinement *refinement, int m, Codec *codec)
{
    codec_count(codec, &refinement->begun, MOST_COUNTED);
    codec_flag(codec, &refinement->is_active);
    codec_require(codec, refinement->size || !refinement->is_active);
    if (!refinement->is_active)
        return;
    int aim = (int)refinement->aim;
    codec_int(codec, &aim, AIM_END);
    refinement->aim = (Aim)aim;
    codec_int(codec, &refinement->objective, m - 1);
    strategy_serialize(&refinement->strategy, codec);
    codec_doubles(codec, refinement->extent.least, (size_t)m);
    codec_doubles(codec, refinement->extent.range, (size_t)m);
    codec_scores(codec, &refinement->reference, 1);
    codec_count(codec, &refinement->reference_generation, MOST_COUNTED);
}
