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

enum { FEWEST_DRAWS = 3, MEMBERS_A_DRAW = 24 };

/* It has arrived after so many blurred generations, or so many in all. */
enum { BLURRED_GENERATIONS = 40, MOST_GENERATIONS = 200, MOST_A_COORDINATE = 30 };

NoisyDescent noisy_descent_open(const UnitBox *box, int least_size, Allocations *memory)
{
    Strategy strategy = strategy_open(box, LARGEST_GENERATION, memory);
    strategy.clips = true;
    return (NoisyDescent){strategy, (int)clamp(least_size, FEWEST_MEMBERS, LARGEST_GENERATION),
                          .centre = calloc_in(memory, (size_t)box->dimension, sizeof(double))};
}

void noisy_descent_start(NoisyDescent *descent, const double *start, double step, int size,
                         uint64_t stream)
{
    strategy_start(&descent->strategy, start, step, stream);
    *descent = (NoisyDescent){descent->strategy, descent->least_size,
                              clamp(size, descent->least_size, LARGEST_GENERATION), NAN,
                              .centre = descent->centre};
    memcpy(descent->centre, descent->strategy.mean,
           (size_t)descent->strategy.box->dimension * sizeof *start);
}

int noisy_descent_members(const NoisyDescent *descent)
{
    return (int)descent->size;
}

int noisy_descent_draws(const NoisyDescent *descent)
{
    return FEWEST_DRAWS + noisy_descent_members(descent) / MEMBERS_A_DRAW;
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
    for (int i = 1; i < noisy_descent_members(descent); i++)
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
    const double noise = sqrt(descent->variance);
    const double share = noise > 0 && !isnan(spread) ? fmin(noise / spread, MOST_SHARE) : 0;
    descent->noise_share = MEMORY * descent->noise_share + (1 - MEMORY) * share;
}

/* Beyond a bound the cost goes on rising about as a bowl with this `spread` would. */
static void add_penalties(const NoisyDescent *descent, double spread, Score *scores)
{
    const Strategy *strategy = &descent->strategy;
    const double curvature = spread / sqrt(strategy->box->dimension);
    for (int i = 0; i < noisy_descent_members(descent); i++)
        scores[i].cost += curvature * strategy_penalty(strategy, i);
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

/* A region that is not convex may have its mean outside it. Every other centre is then a member. */
void noisy_descent_advance(NoisyDescent *descent, const Draws *at_centre, Score *scores)
{
    const int members = noisy_descent_members(descent), best = best_score_index(scores, members);
    const Score centre = draws_score(at_centre);
    descent->evaluations += members + noisy_descent_draws(descent);
    descent->is_centre_lost = !descent->is_centre_lost && scores[best].violation < centre.violation;
    if (descent->is_centre_lost)
        strategy_member(&descent->strategy, best, descent->centre);
    const double spread = measure_spread(descent, scores);
    if (isfinite(spread))
        add_penalties(descent, spread, scores);
    strategy_advance(&descent->strategy, scores, members);
    measure_noise(descent, at_centre, spread);
    descent->blurred =
        descent->noise_share > BLURRED ? descent->blurred + 1 : descent->blurred * FADING;
    if (!descent->is_centre_lost)
        move_centre(descent, 1 / (1 + AVERAGED_SHARE * descent->blurred));
    if (descent->noise_share > HIDDEN)
        descent->strategy.step *= SPREADING;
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
}
