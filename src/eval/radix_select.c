#include "eval/radix_select.h"

#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const double MARGIN_DEVIATIONS = 4.5, MARGIN_RANKS = 4;

/* A window is narrow enough when its end bins add no more than this share to it. */
static const double SLACK = 0.2;

/* More than exact_mean's rounding, so that a bound is never above the mean. */
static const double BOUND_ROUNDING = 8 * DBL_EPSILON;

static int64_t top_key(const Seek *seek)
{
    return starling_infinite_key(seek->sum.precision == FLOAT32);
}

static uint64_t width_of(const StarlingWindow *window)
{
    return (uint64_t)window->high - (uint64_t)window->low;
}

static StarlingWindow window_between(int64_t low, int64_t high)
{
    StarlingWindow window = {low, high, INT64_MAX, 0, STARLING_COUNT};
    while (width_of(&window) >> window.shift >= STARLING_WINDOW_BINS)
        window.shift++;
    return window;
}

StarlingWindow window_over_all(Precision precision)
{
    const int64_t top = starling_infinite_key(precision == FLOAT32);
    return window_between(-top, top);
}

static int64_t bin_low(const StarlingWindow *window, int bin)
{
    return (int64_t)((uint64_t)window->low + ((uint64_t)bin << window->shift));
}

static int64_t bin_high(const StarlingWindow *window, int bin)
{
    const bool is_last = (uint64_t)bin == width_of(window) >> window->shift;
    return is_last ? window->high : bin_low(window, bin + 1) - 1;
}

/* A tally with what lay above the kept values added in. */
typedef struct Tally {
    StarlingWindow window;
    const unsigned long long *bins;
    int64_t above, inside;
    ExactSum sum; /* of those above */
} Tally;

static Tally tally_of(const Seek *seek, const unsigned long long *words)
{
    const bool is_of_kept = seek->wants == READ_KEPT;
    Tally tally = {seek->window, words + STARLING_FIRST_BIN,
                   (int64_t)words[STARLING_ABOVE] + (is_of_kept ? seek->above_kept : 0),
                   (int64_t)words[STARLING_LISTED],
                   is_of_kept ? seek->sum : (ExactSum){.precision = seek->sum.precision}};
    for (int bin = 0; tally.window.mode == STARLING_COUNT && bin < STARLING_WINDOW_BINS; bin++)
        tally.inside += (int64_t)tally.bins[bin];
    if (seek->total->reduction != STARLING_QUANTILE)
        exact_add_limbs(&tally.sum, words + STARLING_FIRST_LIMB);
    return tally;
}

/* The bin of a rank inside the window, and how many values lie above that bin. */
static int find_bin(const Tally *tally, int64_t rank, int64_t *above)
{
    int bin = STARLING_WINDOW_BINS - 1;
    for (*above = tally->above; bin && *above + (int64_t)tally->bins[bin] < rank; bin--)
        *above += (int64_t)tally->bins[bin];
    return bin;
}

/* The sum of the top `rank` values, with each one inside taken at the foot of its bin. */
static ExactSum sum_to_rank(const Tally *tally, int64_t rank)
{
    ExactSum sum = tally->sum;
    int64_t left = rank - tally->above;
    for (int bin = STARLING_WINDOW_BINS - 1; left; bin--) {
        const int64_t taken = smaller(left, (int64_t)tally->bins[bin]);
        if (taken)
            exact_add_key(&sum, bin_low(&tally->window, bin), taken);
        left -= taken;
    }
    return sum;
}

/* Looks next between two keys, which at most `inside` values are; first among those kept. */
static bool aim(Seek *seek, int64_t low, int64_t high, int64_t inside)
{
    const int64_t kept_low = larger(low, seek->kept_low),
                  kept_high = smaller(high, seek->kept_high);
    seek->wants = kept_low <= kept_high ? READ_KEPT : READ_ROWS;
    seek->window =
        seek->wants == READ_KEPT ? window_between(kept_low, kept_high) : window_between(low, high);
    if (inside <= STARLING_WINDOW_BINS)
        seek->window.mode = STARLING_LIST;
    else if (seek->wants == READ_ROWS && seek->window.shift && inside <= seek->capacity)
        seek->window.keep = low;
    return low <= high;
}

static void forget_kept(Seek *seek)
{
    seek->kept_low = INT64_MAX;
    seek->kept_high = INT64_MIN;
}

double seek_margin(double fraction, double sampled)
{
    return MARGIN_DEVIATIONS * sqrt(sampled * fraction * (1 - fraction)) + MARGIN_RANKS;
}

/* A product such as 0.07 * 100 is a hair above the whole number that was meant. */
static void choose_rank(Seek *seek)
{
    const double size = (double)seek->size, fraction = seek->total->fraction;
    if (seek->total->reduction != STARLING_QUANTILE) {
        seek->rank = larger((int64_t)ceil(fraction * size * (1 - 2 * DBL_EPSILON)), 1);
        return;
    }
    const double place = fraction * (size - 1);
    seek->rank = seek->size - (int64_t)place;
    seek->weight = place - floor(place);
}

void seek_begin(Seek *seek, bool has_sample)
{
    seek->value = -INFINITY;
    choose_rank(seek);
    forget_kept(seek);
    aim(seek, -top_key(seek), top_key(seek), seek->size);
    seek->is_estimating = has_sample && seek->size > STARLING_WINDOW_BINS;
    if (seek->is_estimating) {
        seek->wants = READ_SAMPLE;
        seek->window.keep = seek->window.low;
    }
}

/* A rank of the sample, which may lie beyond either end. */
typedef struct Mark {
    int64_t low, high; /* the keys of its bin */
    int64_t above, count;
    bool is_beyond;
} Mark;

static Mark mark_of(const Seek *seek, const Tally *tally, double rank)
{
    const int64_t within = larger(smaller((int64_t)rank, seek->sampled), 1);
    Mark mark = {.is_beyond = within != (int64_t)rank};
    const int bin = find_bin(tally, within, &mark.above);
    mark.low = bin_low(&tally->window, bin);
    mark.high = bin_high(&tally->window, bin);
    mark.count = (int64_t)tally->bins[bin];
    return mark;
}

/* Narrows the window within the sample, until it is good enough to read the rows with. */
static void estimate(Seek *seek, const Tally *tally)
{
    const double sampled = (double)seek->sampled, share = (double)seek->rank / (double)seek->size;
    const double margin = seek_margin(share, sampled), last = share * sampled + margin;
    const Mark upper = mark_of(seek, tally, share * sampled - margin);
    const Mark lower = mark_of(seek, tally, last);
    const Mark foot = seek->may_bound ? mark_of(seek, tally, last / FIRST_BOUND_SHARE) : lower;
    seek->window = window_between(foot.low, upper.high);
    seek->wants = READ_KEPT;
    if (seek->sampled && (double)(upper.count + lower.count) > SLACK * 2 * margin &&
        seek->window.shift < tally->window.shift)
        return;
    seek->is_estimating = false;
    seek->wants = READ_ROWS;
    seek->window = window_between(foot.is_beyond || !seek->sampled ? -top_key(seek) : foot.low,
                                  upper.is_beyond || !seek->sampled ? top_key(seek) : upper.high);
    const double inside = (double)(lower.above + lower.count - upper.above + 1) / (sampled + 1);
    if (seek->window.shift && inside * (double)seek->size <= (double)seek->capacity)
        seek->window.keep = lower.is_beyond || !seek->sampled ? seek->window.low : lower.low;
}

static int compare_falling(const void *first, const void *second)
{
    const long long a = *(const long long *)first, b = *(const long long *)second;
    return (a < b) - (a > b);
}

/* As NumPy's default, which also decides the rounding. */
static double interpolate(double lower, double upper, double weight)
{
    if (lower == upper || isinf(lower) || isinf(upper))
        return lower == upper ? lower : lower + upper;
    const double gap = upper - lower;
    return weight < 0.5 ? lower + gap * weight : upper - gap * (1 - weight);
}

/* Takes the value at the rank and the sum down to it. Says whether the total is then known. */
static bool settle(Seek *seek, int64_t key, const ExactSum *sum)
{
    const double value = key_value(sum->precision, key);
    if (seek->total->reduction != STARLING_QUANTILE) {
        const int sign = seek->total->reduction == STARLING_TOP_MEAN ? 1 : -1;
        seek->value = sign * exact_mean(sum, seek->rank) + 0.0;
        return true;
    }
    seek->value = seek->has_lower ? interpolate(seek->value, value, seek->weight) : value;
    seek->has_lower = !seek->has_lower && seek->weight > 0;
    seek->rank -= seek->has_lower;
    return !seek->has_lower;
}

static bool narrow(Seek *seek, const Tally *tally)
{
    const StarlingWindow *window = &tally->window;
    const int64_t through = tally->above + tally->inside;
    if (seek->rank <= tally->above)
        return aim(seek, window->high + 1, top_key(seek), tally->above);
    if (seek->rank > through)
        return aim(seek, -top_key(seek), window->low - 1, seek->size - through);
    ExactSum sum = tally->sum;
    int64_t key = 0, above = 0;
    if (window->mode == STARLING_LIST) {
        for (int64_t i = 0; i < seek->rank - tally->above; i++)
            exact_add_key(&sum, key = (int64_t)tally->bins[i], 1);
    } else {
        const int bin = find_bin(tally, seek->rank, &above);
        key = bin_low(window, bin);
        if (window->shift)
            return aim(seek, key, bin_high(window, bin), (int64_t)tally->bins[bin]);
        sum = sum_to_rank(tally, seek->rank);
    }
    if (!settle(seek, key, &sum))
        return narrow(seek, tally);
    seek->wants = READ_NOTHING;
    return true;
}

bool seek_read(Seek *seek, unsigned long long *words)
{
    if (words[STARLING_NANS] && !seek->is_estimating) {
        seek->value = NAN;
        seek->wants = READ_NOTHING;
        return true;
    }
    if (words[STARLING_LISTED] > STARLING_WINDOW_BINS)
        return false;
    qsort(words + STARLING_FIRST_BIN, words[STARLING_LISTED], sizeof *words, compare_falling);
    const Tally tally = tally_of(seek, words);
    if (seek->wants != READ_KEPT) {
        seek->kept_low = words[STARLING_LOST] ? INT64_MAX : seek->window.keep;
        seek->kept_high = seek->window.high;
        seek->above_kept = tally.above;
        seek->sum = tally.sum;
    }
    if (seek->wants == READ_SAMPLE)
        seek->sampled = tally.inside;
    if (!seek->is_estimating)
        return narrow(seek, &tally);
    estimate(seek, &tally);
    return true;
}

/* With more than enough values above the window, the mean of them all is a bound. */
void seek_bound(Seek *seek, const unsigned long long *words)
{
    const Tally tally = tally_of(seek, words);
    if (tally.window.mode != STARLING_COUNT || tally.above + tally.inside < seek->rank)
        return;
    const int64_t count = larger(seek->rank, tally.above);
    const ExactSum sum = sum_to_rank(&tally, count);
    const double mean = exact_mean(&sum, count);
    seek->value = fmax(seek->value, mean * (1 - copysign(BOUND_ROUNDING, mean)));
}
