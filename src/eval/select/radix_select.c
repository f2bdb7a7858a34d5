#include "eval/select/radix_select.h"

#include "eval/select/quickselect.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const double MARGIN_DEVIATIONS = 4.5, MARGIN_RANKS = 4;

/* A window is narrow enough when its end bins add no more than this share to it. */
static const double SLACK = 0.2;

/* More than exact_mean's rounding, so that a bound is never above the mean. */
static const double BOUND_ROUNDING = 8 * DBL_EPSILON;

static int64_t top_key(const Selection *selection)
{
    return starling_infinite_key(selection->sum.precision == FLOAT32);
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

static Tally tally_of(const Selection *selection, const unsigned long long *words)
{
    const bool is_of_kept = selection->wants == READ_KEPT;
    Tally tally = {selection->window, words + STARLING_FIRST_BIN,
                   (int64_t)words[STARLING_ABOVE] + (is_of_kept ? selection->above_kept : 0),
                   (int64_t)words[STARLING_LISTED],
                   is_of_kept ? selection->sum : (ExactSum){.precision = selection->sum.precision}};
    for (int bin = 0; tally.window.mode == STARLING_COUNT && bin < STARLING_WINDOW_BINS; bin++)
        tally.inside += (int64_t)tally.bins[bin];
    if (selection->total->reduction != STARLING_QUANTILE)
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

/* The sum of the top `rank` values, with each one inside taken at the low end of its bin. */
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

/* Looks next between the keys `low` and `high`, which have at most `inside` values between them.
 * Values that were kept are counted first. Returns false if the range is empty. */
static bool set_window(Selection *selection, int64_t low, int64_t high, int64_t inside)
{
    const int64_t kept_low = larger(low, selection->kept_low),
                  kept_high = smaller(high, selection->kept_high);
    selection->wants = kept_low <= kept_high ? READ_KEPT : READ_ROWS;
    selection->window = selection->wants == READ_KEPT ? window_between(kept_low, kept_high)
                                                      : window_between(low, high);
    if (inside <= STARLING_WINDOW_BINS)
        selection->window.mode = STARLING_LIST;
    else if (selection->wants == READ_ROWS && selection->window.shift &&
             inside <= selection->capacity)
        selection->window.keep = low;
    return low <= high;
}

static void forget_kept(Selection *selection)
{
    selection->kept_low = INT64_MAX;
    selection->kept_high = INT64_MIN;
}

double selection_margin(double fraction, double sampled)
{
    return MARGIN_DEVIATIONS * sqrt(sampled * fraction * (1 - fraction)) + MARGIN_RANKS;
}

/* A product such as 0.07 * 100 is a hair above the whole number that was meant. */
static void choose_rank(Selection *selection)
{
    const double size = (double)selection->size, fraction = selection->fraction;
    if (selection->total->reduction != STARLING_QUANTILE) {
        selection->rank = larger((int64_t)ceil(fraction * size * (1 - 2 * DBL_EPSILON)), 1);
        return;
    }
    const double place = fraction * (size - 1);
    selection->rank = selection->size - (int64_t)place;
    selection->weight = place - floor(place);
}

void selection_begin(Selection *selection, bool has_sample)
{
    selection->value = -INFINITY;
    choose_rank(selection);
    forget_kept(selection);
    set_window(selection, -top_key(selection), top_key(selection), selection->size);
    selection->is_estimating = has_sample && selection->size > STARLING_WINDOW_BINS;
    if (selection->is_estimating) {
        selection->wants = READ_SAMPLE;
        selection->window.keep = selection->window.low;
    }
}

/* The bin that has a rank of the sample. For a rank beyond either end, it is the last bin there. */
typedef struct SampleBin {
    int64_t low, high; /* the keys of its bin */
    int64_t above, count;
    bool is_beyond;
} SampleBin;

static SampleBin sample_bin(const Selection *selection, const Tally *tally, double rank)
{
    const int64_t within = larger(smaller((int64_t)rank, selection->sampled), 1);
    SampleBin found = {.is_beyond = within != (int64_t)rank};
    const int bin = find_bin(tally, within, &found.above);
    found.low = bin_low(&tally->window, bin);
    found.high = bin_high(&tally->window, bin);
    found.count = (int64_t)tally->bins[bin];
    return found;
}

/* Narrows the window within the sample, until it is good enough to read the rows with. */
static void narrow_on_sample(Selection *selection, const Tally *tally)
{
    const double sampled = (double)selection->sampled,
                 share = (double)selection->rank / (double)selection->size;
    const double margin = selection_margin(share, sampled), last = share * sampled + margin;
    const SampleBin upper = sample_bin(selection, tally, share * sampled - margin);
    const SampleBin lower = sample_bin(selection, tally, last);
    const SampleBin lowest =
        selection->may_bound ? sample_bin(selection, tally, last / FIRST_BOUND_SHARE) : lower;
    selection->window = window_between(lowest.low, upper.high);
    selection->wants = READ_KEPT;
    if (selection->sampled && (double)(upper.count + lower.count) > SLACK * 2 * margin &&
        selection->window.shift < tally->window.shift)
        return;
    selection->is_estimating = false;
    selection->wants = READ_ROWS;
    selection->window =
        window_between(lowest.is_beyond || !selection->sampled ? -top_key(selection) : lowest.low,
                       upper.is_beyond || !selection->sampled ? top_key(selection) : upper.high);
    const double inside = (double)(lower.above + lower.count - upper.above + 1) / (sampled + 1);
    if (selection->window.shift && inside * (double)selection->size <= (double)selection->capacity)
        selection->window.keep =
            lower.is_beyond || !selection->sampled ? selection->window.low : lower.low;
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
static bool take_value(Selection *selection, int64_t key, const ExactSum *sum)
{
    const double value = selection->at_ranks[0] = key_value(sum->precision, key);
    if (!selection->has_lower)
        selection->at_ranks[1] = value;
    if (selection->total->reduction != STARLING_QUANTILE) {
        const int sign = selection->total->reduction == STARLING_TOP_MEAN ? 1 : -1;
        selection->value = sign * exact_mean(sum, selection->rank) + 0.0;
        return true;
    }
    selection->value =
        selection->has_lower ? interpolate(selection->value, value, selection->weight) : value;
    selection->has_lower = !selection->has_lower && selection->weight > 0;
    selection->rank -= selection->has_lower;
    return !selection->has_lower;
}

/* Sets the next window from a tally, or finds the total. False if the tally contradicts another. */
static bool narrow(Selection *selection, const Tally *tally)
{
    const StarlingWindow *window = &tally->window;
    const int64_t through = tally->above + tally->inside;
    if (selection->rank <= tally->above)
        return set_window(selection, window->high + 1, top_key(selection), tally->above);
    if (selection->rank > through)
        return set_window(selection, -top_key(selection), window->low - 1,
                          selection->size - through);
    ExactSum sum = tally->sum;
    int64_t key = 0, above = 0;
    if (window->mode == STARLING_LIST) {
        int64_t keys[STARLING_WINDOW_BINS];
        memcpy(keys, tally->bins, (size_t)tally->inside * sizeof *keys);
        select_highest(keys, tally->inside, selection->rank - tally->above);
        for (int64_t i = 0; i < selection->rank - tally->above; i++)
            exact_add_key(&sum, key = keys[i], 1);
    } else {
        const int bin = find_bin(tally, selection->rank, &above);
        key = bin_low(window, bin);
        if (window->shift)
            return set_window(selection, key, bin_high(window, bin), (int64_t)tally->bins[bin]);
        sum = sum_to_rank(tally, selection->rank);
    }
    if (!take_value(selection, key, &sum))
        return narrow(selection, tally);
    selection->wants = READ_NOTHING;
    return true;
}

bool selection_read(Selection *selection, const unsigned long long *words)
{
    if (words[STARLING_NANS] && !selection->is_estimating) {
        selection->value = NAN;
        selection->wants = READ_NOTHING;
        return true;
    }
    if (words[STARLING_LISTED] > STARLING_WINDOW_BINS)
        return false;
    const Tally tally = tally_of(selection, words);
    if (selection->wants != READ_KEPT) {
        selection->kept_low = words[STARLING_LOST] ? INT64_MAX : selection->window.keep;
        selection->kept_high = selection->window.high;
        selection->above_kept = tally.above;
        selection->sum = tally.sum;
    }
    if (selection->wants == READ_SAMPLE)
        selection->sampled = tally.inside;
    if (!selection->is_estimating)
        return narrow(selection, &tally);
    narrow_on_sample(selection, &tally);
    return true;
}

/* With more than enough values above the window, the mean of them all is a bound. */
void selection_bound(Selection *selection, const unsigned long long *words)
{
    const Tally tally = tally_of(selection, words);
    if (tally.window.mode != STARLING_COUNT || tally.above + tally.inside < selection->rank)
        return;
    const int64_t count = larger(selection->rank, tally.above);
    const ExactSum sum = sum_to_rank(&tally, count);
    const double mean = exact_mean(&sum, count);
    selection->value = fmax(selection->value, mean * (1 - copysign(BOUND_ROUNDING, mean)));
}
