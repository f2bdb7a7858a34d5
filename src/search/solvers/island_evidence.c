#include "search/solvers/island_evidence.h"

#include "model/points.h"

/* An optimum must stand for as many epochs as it took to find, and for these: if most of the host's
 * searches agree, if MANY islands do, and otherwise or on a plateau. */
enum { MANY = 8, IDLE_IF_HOST_AGREES = 1, IDLE_IF_MANY_AGREE = 2, IDLE_OTHERWISE = 6 };

void island_locate(const Multistart *host, const void *point, double *position)
{
    double values[MOST_ISLAND_COORDINATES];
    point_unpack(host->layout, point, values);
    transform_to_box(&host->transform, values, position);
    unit_snap_point(host->box, position);
}

bool island_scores_agree(const Multistart *host, Score worse, Score better)
{
    const double tolerance = host->layout->precision == FLOAT32 ? 1e-5 : 1e-9;
    return worse.cost < INFINITY && (worse.violation > 0) <= (better.violation > 0) &&
           score_gap(worse, better) <= tolerance * score_size(better);
}

/* Costs near 0 have no digits to compare, so the places count too. */
static bool is_near(const IslandEvidence *evidence, const Multistart *host, Score score,
                    const void *point)
{
    double position[MOST_ISLAND_COORDINATES];
    if (score.cost == INFINITY || evidence->score.cost == INFINITY ||
        (score.violation > 0) != (evidence->score.violation > 0))
        return false;
    island_locate(host, point, position);
    return unit_are_near(host->box, evidence->position, position);
}

bool evidence_review(IslandEvidence *evidence, const Multistart *host, const Run *run)
{
    if (run->best.cost == INFINITY || island_scores_agree(host, evidence->score, run->best))
        return false;
    const bool has_moved = !is_near(evidence, host, run->best, run->leader);
    evidence->score = run->best;
    if (!has_moved)
        return false;
    island_locate(host, run->leader, evidence->position);
    evidence->found_at = evidence->epochs;
    evidence->agreeing = 0;
    return true;
}

bool evidence_is_at(const IslandEvidence *evidence, const Multistart *host, const Island *island)
{
    return island_scores_agree(host, island->score, evidence->score) ||
           is_near(evidence, host, island->score, island_point(island, host->transform.dimension));
}

bool evidence_confirms(const IslandEvidence *evidence)
{
    return evidence->agreeing >= MANY;
}

bool evidence_has_stood(const IslandEvidence *evidence, MethodFindings findings)
{
    const int least = findings.is_flat              ? IDLE_OTHERWISE
                      : findings.is_confirmed       ? IDLE_IF_HOST_AGREES
                      : evidence_confirms(evidence) ? IDLE_IF_MANY_AGREE
                                                    : IDLE_OTHERWISE;
    return evidence->epochs - evidence->found_at >= larger(evidence->found_at, least);
}

void evidence_serialize(IslandEvidence *evidence, const Multistart *host, Codec *codec)
{
    codec_scores(codec, &evidence->score, 1);
    codec_positions(codec, evidence->position, (size_t)host->transform.dimension);
    codec_int(codec, &evidence->epochs, INT32_MAX / 4);
    codec_int(codec, &evidence->found_at, evidence->epochs);
    codec_int(codec, &evidence->agreeing, INT32_MAX);
}
