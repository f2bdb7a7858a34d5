#include "methods/noisy/descent.h"

#include "base/number.h"

/* Tuned together, on other instances and seeds than bench/noise.py reports.
 *
 * Above the first share of noise a generation counts as blurred. Above the second it is spread out,
 * or it would close in until nothing but noise was left. Selection narrows it again only where the
 * cost is steep, so that also stretches it along a valley. */
static const double BLURRED = 0.5, HIDDEN = 0.85, SPREADING = 1.15;

/* What a generation keeps of the latest measures of noise, and a clear one of the count of blurred
 * ones. The centre is averaged over a share of that count. */
static const double MEMORY = 0.7, FADING = 0.9, AVERAGED_SHARE = 0.12;

/* Many small generations follow a blurred valley further than a few large ones. So the size moves
 * to this, at this rate, and only then grows: by as much again in so many generations a coordinate.
 */
static const double BLURRED_SIZE = 16, BLURRED_SIZE_A_COORDINATE = 1.2, SIZE_RATE = 0.1,
                    GROWTH_GENERATIONS = 15;

/* The median size of the difference of two normal draws, over their deviation. */
static const double MEDIAN_DIFFERENCE = 0.954;

/* Chance can make the share of noise in one generation more than 1. */
static const double MOST_SHARE = 1.5;

/* What a generation keeps of the largest deviation, unless it shows that the noise has become
 * small. */
static const double LARGEST_MEMORY = 0.995;

/* Noise is skewed, or uneven from place to place, once the evidence has so many deviations. */
static const double CLEAR_EVIDENCE = 3.2;

/* The limit of a cost in the search gradient, in spreads of the members or in largest deviations.
 */
static const double LIMIT_IN_SPREADS = 3, LIMIT_IN_DEVIATIONS = 2;

/* Skewed noise with a deviation of so many spreads is in rare draws. The ranks hardly see those,
 * and would close in, so it is spread out, and faster if it has closed in already. That has a
 * limit, or most members would be clipped to the bounds and the mean would drift beyond one. */
static const double RARE = 20, FAST_SPREADING = 2, WIDEST_FOR_RARE = 0.1;

/* Of the members, under an equality on whole numbers. */
static const double TOLERATED_SHARE = 0.4;

enum { FEWEST_DRAWS = 3, MEMBERS_A_DRAW = 24, REPEATS = 2 };

/* It has arrived after so many blurred generations, or so many in all. */
enum { BLURRED_GENERATIONS = 40, MOST_GENERATIONS = 200, MOST_A_COORDINATE = 30 };

NoisyDescent noisy_descent_open(const UnitBox *box, int least_size, Allocations *memory)
{
    Strategy strategy = strategy_open(box, LARGEST_GENERATION, memory);
    strategy.clips = true;
    return (NoisyDescent){strategy,
                          (int)clamp(least_size, FEWEST_MEMBERS, LARGEST_GENERATION),
                          .centre = calloc_in(memory, (size_t)box->dimension, sizeof(double)),
                          .gradient =
                              search_gradient_open(box->dimension, LARGEST_GENERATION, memory),
                          .skew = evidence_open(1, memory),
                          .unevenness = evidence_open(box->dimension, memory)};
}

void noisy_descent_start(NoisyDescent *descent, const double *start, double step, int size,
                         uint64_t stream)
{
    strategy_start(&descent->strategy, start, step, stream);
    *descent = (NoisyDescent){descent->strategy,
                              descent->least_size,
                              clamp(size, descent->least_size, LARGEST_GENERATION),
                              NAN,
                              .centre = descent->centre,
                              .gradient = descent->gradient,
                              .skew = descent->skew,
                              .unevenness = descent->unevenness};
    search_gradient_reset(&descent->gradient);
    memcpy(descent->centre, descent->strategy.mean,
           (size_t)descent->strategy.box->dimension * sizeof *start);
}

int noisy_descent_members(const NoisyDescent *descent)
{
    return (int)descent->size + (descent->blurred >= 1 ? REPEATS : 0);
}

void noisy_descent_member(const NoisyDescent *descent, int index, double *point)
{
    strategy_point(&descent->strategy, index % (int)descent->size, point);
}

int noisy_descent_draws(const NoisyDescent *descent)
{
    return FEWEST_DRAWS + (int)descent->size / MEMBERS_A_DRAW;
}

void noisy_descent_centre(const NoisyDescent *descent, double *point)
{
    memcpy(point, descent->centre, (size_t)descent->strategy.box->dimension * sizeof *point);
    strategy_fold(&descent->strategy, point);
}

/* The deviation of the members' costs, by a median, since a few may be far off.
 * NaN if it is their violations that tell most of them apart. */
static double measure_spread(const NoisyDescent *descent, Score *scores)
{
    Score *differences = scores + LARGEST_GENERATION;
    int count = 0;
    for (int i = 1; i < (int)descent->size; i++)
        if (scores[i].violation == 0 && scores[i - 1].violation == 0)
            differences[count++] = (Score){0, fabs(scores[i].cost - scores[i - 1].cost)};
    if (count < 2)
        return NAN;
    population_rank(differences, count, descent->strategy.ranking);
    return descent->strategy.ranking[count / 2].score.cost / MEDIAN_DIFFERENCE;
}

static void measure_noise(NoisyDescent *descent, const Draws *at_centre, double spread)
{
    const double variance = draws_variance(at_centre);
    if (isfinite(variance))
        descent->variance = isnan(descent->variance)
                                ? variance
                                : MEMORY * descent->variance + (1 - MEMORY) * variance;
    const double kept = descent->noise_share > BLURRED || !variance ? LARGEST_MEMORY : MEMORY;
    descent->largest_deviation = fmax(kept * descent->largest_deviation, sqrt(at_centre->squares));
    const double noise = sqrt(descent->variance);
    const double share = noise > 0 && !isnan(spread) ? fmin(noise / spread, MOST_SHARE) : 0;
    descent->noise_share = MEMORY * descent->noise_share + (1 - MEMORY) * share;
}

/* Symmetric noise gives either sign of skewness as often. Even noise gives either of the members
 * that are repeated the larger difference as often. */
static void gather_evidence(NoisyDescent *descent, const Draws *at_centre, const Score *scores)
{
    const double skewness = at_centre->cubes / (at_centre->squares * sqrt(at_centre->squares));
    if (at_centre->count > 2 && isfinite(skewness))
        evidence_add(&descent->skew, skewness, &(double){1});
    const int size = (int)descent->size;
    if (noisy_descent_members(descent) == size)
        return;
    const double first = fabs(scores[size].cost - scores[0].cost),
                 second = fabs(scores[size + 1].cost - scores[1].cost);
    const double contrast = (first - second) / (first + second);
    for (int i = 0; i < REPEATS && isfinite(contrast); i++)
        evidence_add(&descent->unevenness, i ? -contrast : contrast,
                     strategy_direction(&descent->strategy, i));
}

/* Beyond a bound the cost goes on rising about as a bowl with this `spread` would. */
static void add_penalties(const NoisyDescent *descent, double spread, Score *scores)
{
    const Strategy *strategy = &descent->strategy;
    const double curvature = spread / sqrt(strategy->box->dimension);
    for (int i = 0; i < (int)descent->size; i++)
        scores[i].cost += curvature * strategy_penalty(strategy, i);
}

/* Repair cannot put whole numbers on an equality. If the violations ranked the members, it would
 * close in on the first point that keeps it. So those that are nearest count as feasible. */
static void relax_equalities(const NoisyDescent *descent, Score *scores)
{
    const Strategy *strategy = &descent->strategy;
    const int size = (int)descent->size;
    bool has_equality = false, has_levels = false;
    for (int k = 0; k < strategy->box->constraint_count; k++)
        has_equality |= strategy->box->is_equality[k];
    for (int i = 0; i < strategy->box->dimension; i++)
        has_levels |= strategy->box->coordinates[i].levels != 0;
    if (!has_equality || !has_levels)
        return;
    population_rank(scores, size, strategy->ranking);
    const double tolerated = strategy->ranking[(int)(size * TOLERATED_SHARE)].score.violation;
    for (int i = 0; tolerated < INFINITY && i < size; i++)
        scores[i].violation = scores[i].violation > tolerated ? scores[i].violation : 0;
}

static void move_centre(NoisyDescent *descent, double rate)
{
    for (int i = 0; i < descent->strategy.box->dimension; i++)
        descent->centre[i] += rate * (descent->strategy.mean[i] - descent->centre[i]);
}

static void resize(NoisyDescent *descent)
{
    const double n = fmin(descent->strategy.box->dimension, MOST_SIZED_COORDINATES);
    const double wanted = (BLURRED_SIZE + BLURRED_SIZE_A_COORDINATE * n) *
                          (1 + descent->blurred / (GROWTH_GENERATIONS * (n + 2)));
    descent->size = clamp(descent->size + SIZE_RATE * (wanted - descent->size), descent->least_size,
                          LARGEST_GENERATION);
}

bool noisy_descent_has_irregular_noise(const NoisyDescent *descent)
{
    return evidence_exceeds(&descent->skew, CLEAR_EVIDENCE) ||
           evidence_exceeds(&descent->unevenness, CLEAR_EVIDENCE);
}

void noisy_descent_learn_skew(NoisyDescent *descent, const NoisyDescent *other)
{
    if (evidence_exceeds(&descent->skew, CLEAR_EVIDENCE) ||
        !evidence_exceeds(&other->skew, CLEAR_EVIDENCE))
        return;
    *descent->skew.sum = *other->skew.sum;
    descent->skew.variance = other->skew.variance;
    descent->largest_deviation = fmax(descent->largest_deviation, other->largest_deviation);
}

static void advance_strategy(NoisyDescent *descent, const Score *scores, double spread)
{
    Strategy *strategy = &descent->strategy;
    const int size = (int)descent->size;
    const double step = strategy->step, largest = descent->largest_deviation;
    const bool is_rare =
        evidence_exceeds(&descent->skew, CLEAR_EVIDENCE) && largest > RARE * spread;
    const bool do_ranks_mislead =
        is_rare || (descent->blurred >= 1 && noisy_descent_has_irregular_noise(descent));
    const bool follows_gradient =
        do_ranks_mislead &&
        search_gradient_measure(&descent->gradient, strategy, scores, size,
                                fmax(LIMIT_IN_SPREADS * spread, LIMIT_IN_DEVIATIONS * largest));
    strategy_advance(strategy, scores, follows_gradient ? descent->gradient.weights : NULL, size);
    if (!is_rare)
        return;
    strategy->step =
        fmax(strategy->step, step * (largest > RARE * RARE * spread ? FAST_SPREADING : SPREADING));
    descent->gradient.widest_step = fmin(descent->gradient.widest_step, WIDEST_FOR_RARE);
}

/* A region that is not convex may have its mean outside it. Every other centre is then a member. */
void noisy_descent_advance(NoisyDescent *descent, const Draws *at_centre, Score *scores)
{
    const int members = (int)descent->size, best = best_score_index(scores, members);
    const Score centre = draws_score(at_centre);
    descent->evaluations += noisy_descent_members(descent) + noisy_descent_draws(descent);
    descent->is_centre_lost = !descent->is_centre_lost && scores[best].violation < centre.violation;
    if (descent->is_centre_lost)
        strategy_member(&descent->strategy, best, descent->centre);
    gather_evidence(descent, at_centre, scores);
    relax_equalities(descent, scores);
    const double spread = measure_spread(descent, scores);
    if (isfinite(spread))
        add_penalties(descent, spread, scores);
    advance_strategy(descent, scores, spread);
    measure_noise(descent, at_centre, spread);
    descent->blurred =
        descent->noise_share > BLURRED ? descent->blurred + 1 : descent->blurred * FADING;
    if (!descent->is_centre_lost)
        move_centre(descent, 1 / (1 + AVERAGED_SHARE * descent->blurred));
    if (descent->noise_share > HIDDEN)
        descent->strategy.step *= SPREADING;
    descent->strategy.step = fmin(descent->strategy.step, descent->gradient.widest_step);
    if (descent->blurred >= 1)
        resize(descent);
}

bool noisy_descent_has_arrived(const NoisyDescent *descent)
{
    const Strategy *strategy = &descent->strategy;
    return descent->blurred >= BLURRED_GENERATIONS || strategy_has_converged(strategy) ||
           strategy->generation >=
               MOST_GENERATIONS + MOST_A_COORDINATE * (int64_t)strategy->box->dimension;
}

void noisy_descent_serialize(NoisyDescent *descent, Codec *codec)
{
    strategy_serialize(&descent->strategy, codec);
    codec_doubles(codec, &descent->size, 1);
    codec_require(codec, descent->size >= FEWEST_MEMBERS && descent->size <= LARGEST_GENERATION);
    codec_doubles(codec, &descent->variance, 1);
    codec_doubles(codec, &descent->noise_share, 1);
    codec_doubles(codec, &descent->blurred, 1);
    codec_doubles(codec, descent->centre, (size_t)descent->strategy.box->dimension);
    codec_flag(codec, &descent->is_centre_lost);
    codec_count(codec, &descent->evaluations, MOST_COUNTED);
    codec_doubles(codec, &descent->largest_deviation, 1);
    evidence_serialize(&descent->skew, codec);
    evidence_serialize(&descent->unevenness, codec);
    search_gradient_serialize(&descent->gradient, codec);
}
