#include "tasks/explore/evolution_strategy.h"

#include "tasks/linear_algebra.h"
#include "tasks/principal_axes.h"

/* Deviations along an axis: the most, and the least in levels, with which a few members still try
 * the next level. */
static const double WIDEST = 0.4, NARROWEST_IN_LEVELS = 0.25;

/* Of a mean that is clipped, in deviations. */
static const double FARTHEST_OUTSIDE = 1.5;

/* While the mean is at a bound the penalty is slight, so that an optimum there is reached. It grows
 * as the mean lies deeper in the box, so that the flat cost beyond does not draw it from one
 * inside. */
static const double LEAST_PENALTY = 0.2, PENALTY_A_DEVIATION = 0.5;

/* Of the folds, as a share of the range. */
static const double ROUNDING = 0.03;

/* The least variance, as a share of the mean one. Rounding would make a smaller one negative. */
static const double LEAST_VARIANCE = 1e-15;

/* One that `learns_fast` has this multiple of the rank-mu rate, up to a limit that keeps the
 * covariance of a few coordinates from following chance. */
static const double FAST_LEARNING = 3, FAST_RATE = 0.06;

/* The learning rates of a generation. */
typedef struct Rates {
    double gains,
        losses;  /* the sums of the positive raw weights, and of the negative ones' sizes */
    double mass; /* the number of equal weights that the positive ones are worth */
    double step, damping, path, rank_one, rank_mu, negative;
} Rates;

typedef struct Scratch {
    double *normal, *offset;           /* of a member: along the axes, and in the box */
    double *mean_normal, *mean_offset; /* their weighted sums */
    double *work;
} Scratch;

static bool is_full(const Strategy *strategy)
{
    return strategy->box->dimension <= MOST_CORRELATED;
}

static size_t matrix_length(const Strategy *strategy)
{
    const size_t n = (size_t)strategy->box->dimension;
    return is_full(strategy) ? n * n : n;
}

static double *variance_of(const Strategy *strategy, ptrdiff_t i)
{
    return strategy->covariance + (is_full(strategy) ? i * (strategy->box->dimension + 1) : i);
}

static Scratch scratch_of(const Strategy *strategy)
{
    const ptrdiff_t n = strategy->box->dimension;
    double *first = strategy->scratch;
    return (Scratch){first, first + n, first + 2 * n, first + 3 * n, first + 4 * n};
}

Strategy strategy_open(const UnitBox *box, int most_size, Allocations *memory)
{
    Strategy strategy = {.box = box};
    const size_t n = (size_t)box->dimension, side = is_full(&strategy) ? n : 0;
    strategy.mean = calloc_in(memory, n, sizeof(double));
    strategy.paths = calloc_in(memory, 2 * n, sizeof(double));
    strategy.covariance = calloc_in(memory, matrix_length(&strategy), sizeof(double));
    strategy.axes = calloc_in(memory, side * side + 1, sizeof(double));
    strategy.lengths = calloc_in(memory, n, sizeof(double));
    strategy.scratch = calloc_in(memory, 4 * n + principal_axes_work_length(side), sizeof(double));
    strategy.ranking = calloc_in(memory, (size_t)most_size + 1, sizeof(Ranked));
    return strategy;
}

/* A range of a full turn is nearly always an angle. If it is not, every point can still be reached.
 */
static bool wraps(const Coordinate *coordinate)
{
    return coordinate->periodic || coordinate->period_tests;
}

static bool is_clipped(const Strategy *strategy, int index)
{
    return strategy->clips && !wraps(&strategy->box->coordinates[index]);
}

static double rounding_of(const Coordinate *coordinate)
{
    return coordinate->levels || wraps(coordinate) ? 0 : ROUNDING;
}

/* The folds are one rounding outside the box. Within two of each, the map is a parabola. */
static double fold(const Coordinate *coordinate, double value)
{
    const double rounding = rounding_of(coordinate), width = 1 + 2 * rounding;
    if (value >= rounding && value <= 1 - rounding)
        return value;
    if (wraps(coordinate))
        return clamp(value - floor(value), 0, 1);
    const double turned = fabs(remainder(value + rounding, 2 * width));
    const double from_fold = fmin(turned, width - turned);
    const double from_bound =
        from_fold < 2 * rounding ? from_fold * from_fold / (4 * rounding) : from_fold - rounding;
    return clamp(turned < width / 2 ? from_bound : 1 - from_bound, 0, 1);
}

static double unfold(const Coordinate *coordinate, double position)
{
    const double rounding = rounding_of(coordinate), from_bound = fmin(position, 1 - position);
    if (from_bound >= rounding)
        return position;
    const double inside = 2 * sqrt(rounding * from_bound) - rounding;
    return position < 0.5 ? inside : 1 - inside;
}

void strategy_start(Strategy *strategy, const double *point, double step, uint64_t stream)
{
    const ptrdiff_t n = strategy->box->dimension;
    strategy->stream = stream;
    strategy->drawn = strategy->generation = 0;
    strategy->step = step;
    memset(strategy->paths, 0, 2 * (size_t)n * sizeof(double));
    memset(strategy->covariance, 0, matrix_length(strategy) * sizeof(double));
    for (ptrdiff_t i = 0; i < n; i++) {
        strategy->mean[i] =
            strategy->clips ? point[i] : unfold(&strategy->box->coordinates[i], point[i]);
        *variance_of(strategy, i) = strategy->lengths[i] = 1;
    }
    if (is_full(strategy))
        memcpy(strategy->axes, strategy->covariance, matrix_length(strategy) * sizeof(double));
}

static uint64_t draws_a_member(const Strategy *strategy)
{
    return 3 * (uint64_t)strategy->box->dimension;
}

/* Writes the vector that has these parts `along` the axes, each times its length if it `is_scaled`.
 */
static void combine_axes(const Strategy *strategy, const double *along, bool is_scaled,
                         double *vector)
{
    const ptrdiff_t n = strategy->box->dimension;
    memset(vector, 0, (size_t)n * sizeof *vector);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double part = is_scaled ? along[i] * strategy->lengths[i] : along[i];
        if (is_full(strategy))
            algebra_add((int)n, vector, part, strategy->axes + i * n);
        else
            vector[i] = part;
    }
}

/* A member is drawn again when it is needed, so a large generation takes no memory. */
static Scratch draw_member(const Strategy *strategy, int64_t index)
{
    const Scratch scratch = scratch_of(strategy);
    RandomStream stream = {.name = strategy->stream};
    stream_seek(&stream, strategy->box,
                strategy->drawn + (uint64_t)index * draws_a_member(strategy));
    for (int i = 0; i < strategy->box->dimension; i++)
        scratch.normal[i] = stream_normal(&stream, strategy->box);
    combine_axes(strategy, scratch.normal, true, scratch.offset);
    return scratch;
}

void strategy_member(const Strategy *strategy, int index, double *point)
{
    const double *offset = draw_member(strategy, index).offset;
    for (int i = 0; i < strategy->box->dimension; i++)
        point[i] = strategy->mean[i] + strategy->step * offset[i];
}

void strategy_fold(const Strategy *strategy, double *point)
{
    const UnitBox *box = strategy->box;
    for (int i = 0; i < box->dimension; i++)
        point[i] =
            is_clipped(strategy, i) ? clamp(point[i], 0, 1) : fold(&box->coordinates[i], point[i]);
    unit_snap_point(box, point);
}

double strategy_penalty(const Strategy *strategy, int index)
{
    const double *offset = draw_member(strategy, index).offset;
    double sum = 0;
    for (int i = 0; i < strategy->box->dimension; i++) {
        const double position = strategy->mean[i] + strategy->step * offset[i];
        const double excess =
            is_clipped(strategy, i) ? (position - clamp(position, 0, 1)) / strategy->step : 0;
        const double depth = fmin(strategy->mean[i], 1 - strategy->mean[i]) /
                             (strategy->step * sqrt(*variance_of(strategy, i)));
        sum += clamp(LEAST_PENALTY + PENALTY_A_DEVIATION * depth, LEAST_PENALTY, 1) * excess *
               excess / *variance_of(strategy, i);
    }
    return sum;
}

/* Nearly the logarithm of the middle rank over this one. The library's may differ between machines.
 */
static double raw_weight(int rank, int size)
{
    const double root = sqrt(sqrt(sqrt((size + 1) / (2.0 * (rank + 1)))));
    return 4 * (root - 1 / root);
}

static Rates rates_for(const Strategy *strategy, int size)
{
    const double n = strategy->box->dimension, faster = is_full(strategy) ? 1 : (n + 2) / 3;
    double squares[2] = {0};
    Rates rates = {0};
    for (int rank = 0; rank < size; rank++) {
        const double weight = raw_weight(rank, size);
        *(weight > 0 ? &rates.gains : &rates.losses) += fabs(weight);
        squares[weight <= 0] += weight * weight;
    }
    const double mass = rates.mass = rates.gains * rates.gains / squares[0];
    rates.step = (mass + 2) / (n + mass + 5);
    rates.damping = 1 + rates.step + 2 * fmax(sqrt((mass - 1) / (n + 1)) - 1, 0);
    rates.path = (4 + mass / n) / (n + 4 + 2 * mass / n);
    rates.rank_one = faster * 2 / ((n + 1.3) * (n + 1.3) + mass);
    rates.rank_mu = fmin(faster * 2 * (mass - 1.75 + 1 / mass) / ((n + 2) * (n + 2) + mass),
                         0.9 - rates.rank_one);
    if (strategy->learns_fast)
        rates.rank_mu = fmax(rates.rank_mu, fmin(FAST_LEARNING * rates.rank_mu, FAST_RATE));
    rates.negative = fmin(fmin(1 + rates.rank_one / rates.rank_mu,
                               1 + 2 * rates.losses * rates.losses / squares[1] / (mass + 2)),
                          (1 - rates.rank_one - rates.rank_mu) / (n * rates.rank_mu));
    return rates;
}

/* Adds `weight` times the vector's product with itself to the covariance. */
static void add_product(const Strategy *strategy, double weight, const double *vector)
{
    const ptrdiff_t n = strategy->box->dimension;
    for (ptrdiff_t i = 0; i < n; i++)
        if (is_full(strategy))
            algebra_add((int)n, strategy->covariance + i * n, weight * vector[i], vector);
        else
            strategy->covariance[i] += weight * vector[i] * vector[i];
}

/* Moves the mean, and leaves the weighted sums of the better members in the scratch. */
static void learn_from_members(const Strategy *strategy, const Rates *rates,
                               const double *gradient_weights, int size)
{
    const int n = strategy->box->dimension;
    const Scratch scratch = scratch_of(strategy);
    const double kept = 1 - rates->rank_one - rates->rank_mu * (1 - rates->negative);
    for (size_t i = 0; i < matrix_length(strategy); i++)
        strategy->covariance[i] *= kept;
    memset(scratch.mean_normal, 0, 2 * (size_t)n * sizeof(double));
    for (int rank = 0; rank < size; rank++) {
        double weight = raw_weight(rank, size);
        const int64_t member = strategy->ranking[rank].member;
        const double share = gradient_weights ? gradient_weights[member] / sqrt(rates->mass)
                                              : fmax(weight, 0) / rates->gains;
        draw_member(strategy, member);
        algebra_add(n, strategy->mean, strategy->step * share, scratch.offset);
        if (weight > 0) {
            weight /= rates->gains;
            algebra_add(n, scratch.mean_normal, weight, scratch.normal);
            algebra_add(n, scratch.mean_offset, weight, scratch.offset);
        } else {
            weight *= rates->negative / rates->losses * n /
                      (algebra_dot(n, scratch.normal, scratch.normal) + DBL_EPSILON);
        }
        add_product(strategy, rates->rank_mu * weight, scratch.offset);
    }
}

/* The step grows if its path is longer than chance would make it. */
static void follow_paths(Strategy *strategy, const Rates *rates)
{
    const int n = strategy->box->dimension;
    const Scratch scratch = scratch_of(strategy);
    double *of_step = strategy->paths, *of_covariance = strategy->paths + n;
    combine_axes(strategy, scratch.mean_normal, false, scratch.offset);
    for (int i = 0; i < n; i++)
        of_step[i] = (1 - rates->step) * of_step[i] +
                     sqrt(rates->step * (2 - rates->step) * rates->mass) * scratch.offset[i];
    const double excess = algebra_dot(n, of_step, of_step) / n - 1;
    const double taken =
        excess < 1 + 4.0 / (n + 1) ? sqrt(rates->path * (2 - rates->path) * rates->mass) : 0;
    for (int i = 0; i < n; i++)
        of_covariance[i] = (1 - rates->path) * of_covariance[i] + taken * scratch.mean_offset[i];
    add_product(strategy, rates->rank_one, of_covariance);
    const double half =
        fmin(rates->step / rates->damping * (sqrt(excess + 1) / (1 - 0.25 / n) - 1), 1) / 2;
    strategy->step *= (1 + half) / (1 - half);
}

/* Multiplies the deviation along axis `i` of the box by `factor`. */
static void stretch(const Strategy *strategy, ptrdiff_t i, double factor)
{
    const ptrdiff_t n = strategy->box->dimension;
    for (ptrdiff_t j = 0; is_full(strategy) && j < n; j++) {
        strategy->covariance[i * n + j] *= factor;
        strategy->covariance[j * n + i] *= factor;
    }
    if (!is_full(strategy))
        strategy->covariance[i] *= factor * factor;
}

/* The covariance keeps a mean variance of 1. */
static void keep_within_limits(Strategy *strategy)
{
    const int n = strategy->box->dimension;
    double trace = 0;
    for (int i = 0; i < n; i++) {
        const Coordinate *coordinate = &strategy->box->coordinates[i];
        double *variance = variance_of(strategy, i);
        *variance = fmax(*variance, LEAST_VARIANCE);
        const double own = strategy->step * sqrt(*variance);
        const double least = coordinate->levels && !coordinate->is_permuted
                                 ? NARROWEST_IN_LEVELS / (double)coordinate->levels
                                 : 0;
        if (own > WIDEST)
            stretch(strategy, i, WIDEST / own);
        if (own < least)
            *variance *= least / own * least / own;
        if (is_clipped(strategy, i))
            strategy->mean[i] =
                clamp(strategy->mean[i], -FARTHEST_OUTSIDE * own, 1 + FARTHEST_OUTSIDE * own);
        trace += *variance;
    }
    const double scale = sqrt(trace / n);
    for (size_t i = 0; i < matrix_length(strategy); i++)
        strategy->covariance[i] /= trace / n;
    for (int i = 0; i < n; i++)
        strategy->paths[n + i] /= scale;
    strategy->step = fmax(strategy->step * scale, DBL_EPSILON * DBL_EPSILON);
}

/* The matrix changes slowly, so a sweep now and then keeps the axes near its eigenvectors. */
static void find_axes(const Strategy *strategy, int size)
{
    const ptrdiff_t n = strategy->box->dimension;
    double *image = scratch_of(strategy).work;
    if (is_full(strategy) && strategy->generation % (1 + n / size) == 0)
        principal_axes_sweep((int)n, strategy->covariance, strategy->axes, image);
    for (ptrdiff_t i = 0; i < n; i++) {
        const double *axis = strategy->axes + (is_full(strategy) ? i * n : 0);
        for (ptrdiff_t j = 0; is_full(strategy) && j < n; j++)
            image[j] = algebra_dot((int)n, strategy->covariance + j * n, axis);
        const double variance =
            is_full(strategy) ? algebra_dot((int)n, image, axis) : strategy->covariance[i];
        strategy->lengths[i] = sqrt(fmax(variance, LEAST_VARIANCE));
    }
}

const double *strategy_direction(const Strategy *strategy, int index)
{
    const Scratch scratch = draw_member(strategy, index);
    combine_axes(strategy, scratch.normal, false, scratch.offset);
    return scratch.offset;
}

void strategy_advance(Strategy *strategy, const Score *scores, const double *gradient_weights,
                      int size)
{
    const Rates rates = rates_for(strategy, size);
    population_rank(scores, size, strategy->ranking);
    learn_from_members(strategy, &rates, gradient_weights, size);
    follow_paths(strategy, &rates);
    keep_within_limits(strategy);
    find_axes(strategy, size);
    strategy->drawn += (uint64_t)size * draws_a_member(strategy);
    strategy->generation++;
}

bool strategy_has_converged(const Strategy *strategy)
{
    for (int i = 0; i < strategy->box->dimension; i++) {
        const Coordinate *coordinate = &strategy->box->coordinates[i];
        const double finest = coordinate->levels
                                  ? (coordinate->is_permuted ? 0.1 : 1.1 * NARROWEST_IN_LEVELS) /
                                        (double)coordinate->levels
                                  : 64 * unit_resolution(coordinate, 1);
        if (strategy->step * sqrt(*variance_of(strategy, i)) > finest)
            return false;
    }
    return true;
}

void strategy_serialize(Strategy *strategy, Codec *codec)
{
    const size_t n = (size_t)strategy->box->dimension;
    codec_word(codec, &strategy->stream);
    codec_word(codec, &strategy->drawn);
    codec_count(codec, &strategy->generation, MOST_COUNTED);
    codec_doubles(codec, &strategy->step, 1);
    codec_doubles(codec, strategy->mean, n);
    codec_doubles(codec, strategy->paths, 2 * n);
    codec_doubles(codec, strategy->covariance, matrix_length(strategy));
    codec_doubles(codec, strategy->axes, is_full(strategy) ? n * n : 0);
    codec_doubles(codec, strategy->lengths, n);
}
