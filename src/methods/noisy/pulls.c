#include "methods/noisy/pulls.h"

#include "base/number.h"

/* What a generation keeps of the variance, and of the asymmetry. */
static const double MEMORY = 0.9, ASYMMETRY_MEMORY = 0.995;

/* An asymmetry of so many deviations narrows the distribution by this factor. */
static const double CLEAR_ASYMMETRY = 2.2, NARROWING = 0.7;

Pulls pulls_open(int dimension, int most_size, Allocations *memory)
{
    return (Pulls){calloc_in(memory, (size_t)most_size, sizeof(double)),
                   .asymmetry = evidence_open(dimension, memory)};
}

void pulls_reset(Pulls *pulls)
{
    pulls->variance = 0;
    pulls->widest_step = INFINITY;
    evidence_fade(&pulls->asymmetry, 0);
}

/* By the Hermite polynomials of the third degree, which are blind to a slope and to a bowl. */
static void review_asymmetry(Pulls *pulls, const Strategy *strategy, int size)
{
    const int n = strategy->box->dimension;
    evidence_fade(&pulls->asymmetry, ASYMMETRY_MEMORY);
    for (int member = 0; member < size; member++) {
        const double *direction = strategy_direction(strategy, member),
                     pull = pulls->of_members[member];
        const double excess = algebra_dot(n, direction, direction) - (n + 2);
        algebra_add(n, pulls->asymmetry.sum, pull * excess / sqrt(2.0 * (n + 2)), direction);
        pulls->asymmetry.variance += pull * pull;
    }
    if (evidence_exceeds(&pulls->asymmetry, CLEAR_ASYMMETRY)) {
        pulls->widest_step = NARROWING * fmin(strategy->step, pulls->widest_step);
        evidence_fade(&pulls->asymmetry, 0);
    }
}

/* A member that is infeasible or not finite counts as the worst of the others. */
bool pulls_measure(Pulls *pulls, const Strategy *strategy, const Score *scores, int size,
                   double limit)
{
    population_rank(scores, size, strategy->ranking);
    const Score median = strategy->ranking[size / 2].score;
    if (median.violation > 0 || median.cost == INFINITY)
        return false;
    double excess = 0, mean = 0, variance = 0;
    for (const Ranked *own = strategy->ranking; own < strategy->ranking + size; own++) {
        if (own->score.violation == 0 && own->score.cost < INFINITY)
            excess = clamp(own->score.cost - median.cost, -limit, limit);
        pulls->of_members[own->member] = excess;
        mean += excess / size;
    }
    for (int i = 0; i < size; i++)
        variance += (pulls->of_members[i] - mean) * (pulls->of_members[i] - mean) / size;
    if (!(variance > 0 && variance < INFINITY))
        return false;
    pulls->variance = pulls->variance
                          ? MEMORY * fmin(pulls->variance, limit * limit) + (1 - MEMORY) * variance
                          : variance;
    for (int i = 0; i < size; i++)
        pulls->of_members[i] = (mean - pulls->of_members[i]) / sqrt(size * pulls->variance);
    review_asymmetry(pulls, strategy, size);
    return true;
}

void pulls_serialize(Pulls *pulls, Codec *codec)
{
    codec_doubles(codec, &pulls->variance, 1);
    evidence_serialize(&pulls->asymmetry, codec);
    codec_doubles(codec, &pulls->widest_step, 1);
    codec_require(codec,
                  pulls->variance >= 0 && pulls->variance < INFINITY && pulls->widest_step > 0);
}
