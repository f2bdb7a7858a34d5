#include "methods/noisy/search_gradient.h"

#include "base/number.h"

/* What a generation keeps of the variance, and of the asymmetry. */
static const double MEMORY = 0.9, ASYMMETRY_MEMORY = 0.995;

/* An asymmetry of so many deviations narrows the distribution by this factor. */
static const double CLEAR_ASYMMETRY = 2.2, NARROWING = 0.7;

SearchGradient search_gradient_open(int dimension, int most_size, Allocations *memory)
{
    return (SearchGradient){calloc_in(memory, (size_t)most_size, sizeof(double)),
                            .asymmetry = evidence_open(dimension, memory)};
}

void search_gradient_reset(SearchGradient *gradient)
{
    gradient->variance = 0;
    gradient->widest_step = INFINITY;
    evidence_fade(&gradient->asymmetry, 0);
}

/* By the Hermite polynomials of the third degree, which are blind to a slope and to a bowl. */
static void review_asymmetry(SearchGradient *gradient, const Strategy *strategy, int size)
{
    const int n = strategy->box->dimension;
    evidence_fade(&gradient->asymmetry, ASYMMETRY_MEMORY);
    for (int member = 0; member < size; member++) {
        const double *direction = strategy_direction(strategy, member),
                     weight = gradient->weights[member];
        const double excess = algebra_dot(n, direction, direction) - (n + 2);
        algebra_add(n, gradient->asymmetry.sum, weight * excess / sqrt(2.0 * (n + 2)), direction);
        gradient->asymmetry.variance += weight * weight;
    }
    if (evidence_exceeds(&gradient->asymmetry, CLEAR_ASYMMETRY)) {
        gradient->widest_step = NARROWING * fmin(strategy->step, gradient->widest_step);
        evidence_fade(&gradient->asymmetry, 0);
    }
}

/* A member that is infeasible or not finite counts as the worst of the others. */
bool search_gradient_measure(SearchGradient *gradient, const Strategy *strategy,
                             const Score *scores, int size, double limit)
{
    population_rank(scores, size, strategy->ranking);
    const Score median = strategy->ranking[size / 2].score;
    if (median.violation > 0 || median.cost == INFINITY)
        return false;
    double excess = 0, mean = 0, variance = 0;
    for (const Ranked *own = strategy->ranking; own < strategy->ranking + size; own++) {
        if (own->score.violation == 0 && own->score.cost < INFINITY)
            excess = clamp(own->score.cost - median.cost, -limit, limit);
        gradient->weights[own->member] = excess;
        mean += excess / size;
    }
    for (int i = 0; i < size; i++)
        variance += (gradient->weights[i] - mean) * (gradient->weights[i] - mean) / size;
    if (!(variance > 0 && variance < INFINITY))
        return false;
    gradient->variance = gradient->variance ? MEMORY * fmin(gradient->variance, limit * limit) +
                                                  (1 - MEMORY) * variance
                                            : variance;
    for (int i = 0; i < size; i++)
        gradient->weights[i] = (mean - gradient->weights[i]) / sqrt(size * gradient->variance);
    review_asymmetry(gradient, strategy, size);
    return true;
}

void search_gradient_serialize(SearchGradient *gradient, Codec *codec)
{
    codec_doubles(codec, &gradient->variance, 1);
    evidence_serialize(&gradient->asymmetry, codec);
    codec_doubles(codec, &gradient->widest_step, 1);
    codec_require(codec, gradient->variance >= 0 && gradient->variance < INFINITY &&
                             gradient->widest_step > 0);
}
