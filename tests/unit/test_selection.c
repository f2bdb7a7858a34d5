/* Radix selection against sorting. A plain loop stands in for the kernels that count. */
#include "harness.h"

#include "eval/select/radix_select.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 40000, SHARDS = 2, WORDS = STARLING_FIRST_LIMB + STARLING_MOST_LIMBS };

static double values[MOST_ROWS];
static int rows;

static Cost cost;
static Layout layout;
static Selector selector;
static Arena arena;

/* What each of the devices that share the rows has kept. */
static int64_t kept[SHARDS][MOST_ROWS];
static int kept_counts[SHARDS];

static int row_readings;
static double drift; /* added to every value after each reading of the rows */

static int64_t key_of(double value)
{
    const double size = fabs(value);
    int64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return value < 0 ? -bits : bits;
}

static void count_key(int64_t key, int shard, unsigned long long *words)
{
    const StarlingWindow *window = selector.windows;
    if (key > window->high) {
        ExactSum sum = {.precision = FLOAT64};
        exact_add_key(&sum, key, 1);
        for (int i = 0; i < STARLING_MOST_LIMBS; i++)
            words[STARLING_FIRST_LIMB + i] += (unsigned long long)sum.limbs[i];
        words[STARLING_ABOVE]++;
    }
    if (key < window->low || key > window->high)
        return;
    if (window->mode == STARLING_COUNT)
        words[STARLING_FIRST_BIN + (((uint64_t)key - (uint64_t)window->low) >> window->shift)]++;
    else if (words[STARLING_LISTED]++ < STARLING_WINDOW_BINS)
        words[STARLING_FIRST_BIN + words[STARLING_LISTED] - 1] = (unsigned long long)key;
    if (key >= window->keep && kept_counts[shard] == selector.capacity)
        words[STARLING_LOST] = 1;
    else if (key >= window->keep)
        kept[shard][kept_counts[shard]++] = key;
}

static void count_shard(Reading reading, int shard, int end, unsigned long long *words)
{
    memset(words, 0, WORDS * sizeof *words);
    for (int i = 0; reading == READ_KEPT && i < kept_counts[shard]; i++)
        count_key(kept[shard][i], shard, words);
    if (reading == READ_KEPT)
        return;
    kept_counts[shard] = 0;
    const double sign = cost.totals[0].reduction == STARLING_BOTTOM_MEAN ? -1 : 1;
    const int stride = reading == READ_SAMPLE ? (int)selector.stride : 1;
    for (int row = end * shard / SHARDS; row < end * (shard + 1) / SHARDS; row += stride) {
        if (isnan(values[row]))
            words[STARLING_NANS]++;
        else
            count_key(key_of(sign * values[row] + drift * row_readings), shard, words);
    }
}

/* Counts the rows before `end`. */
static void count(Reading reading, int end)
{
    unsigned long long other[WORDS];
    count_shard(reading, 0, end, selector.words);
    count_shard(reading, 1, end, other);
    selector_add(&selector, other);
    row_readings += reading == READ_ROWS;
}

static void begin(int reduction, double fraction, bool may_bound)
{
    cost = (Cost){.totals = {{"t", reduction, .fraction = fraction}}, .total_count = 1};
    layout = (Layout){.precision = FLOAT64,
                      .total_count = 1,
                      .first_words = {0, WORDS},
                      .tally_words = WORDS,
                      .ranked_count = 1,
                      .given_count = 1,
                      .row_bytes = 8};
    selector = selector_plan(&cost, &layout, rows);
    static TotalValues values;
    values = (TotalValues){true, {rows}, {fraction}, {1}};
    arena.error = &failure;
    assert_ok(cpu_open(&(DeviceName){PROCESSOR_CPU, .size = 1}, &arena.device, &failure));
    selector_take_memory(&selector, 1, &arena);
    assert_ok(arena.status);
    selector_begin(&selector, &values, 1, may_bound);
    row_readings = 0;
}

static double end(void)
{
    const double total = selector.given[0];
    arena_clear(&arena);
    arena.device->backend->close(arena.device);
    return total;
}

static int read_until(Reading last)
{
    for (Reading reading; (reading = selector_next(&selector)) < last;) {
        count(reading, rows);
        TRY(selector_read(&selector, reading, &failure));
    }
    return 0;
}

static double selected(int reduction, double fraction)
{
    begin(reduction, fraction, false);
    assert_ok(read_until(READ_NOTHING));
    return end();
}

static int compare_rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double by_sorting(int reduction, double fraction)
{
    static double sorted[MOST_ROWS];
    memcpy(sorted, values, sizeof sorted);
    qsort(sorted, (size_t)rows, sizeof *sorted, compare_rising);
    if (reduction == STARLING_QUANTILE) {
        const double place = fraction * (rows - 1), weight = place - floor(place);
        return sorted[(int)place] * (1 - weight) + sorted[(int)ceil(place)] * weight;
    }
    const int taken = (int)fmax(ceil(fraction * rows - 1e-9), 1);
    long double sum = 0;
    for (int i = 0; i < taken; i++)
        sum += sorted[reduction == STARLING_TOP_MEAN ? rows - 1 - i : i];
    return (double)(sum / taken);
}

typedef enum Shape { SMOOTH, TIED, WIDE, RISING, HIDDEN_FROM_THE_SAMPLE, SHAPES } Shape;

static void make_values(Shape shape, int count)
{
    unsigned short seed[3] = {1, 2, 3};
    rows = count;
    for (int row = 0; row < rows; row++) {
        const double even = erand48(seed);
        values[row] = shape == SMOOTH   ? even - 0.3
                      : shape == TIED   ? floor(3 * even)
                      : shape == WIDE   ? exp(400 * even - 200)
                      : shape == RISING ? row
                                        : even + (row % 32 ? 1000 : 0);
    }
}

START_TEST(every_ranked_total_is_that_of_sorting)
{
    static const int SIZES[] = {1, 2, 257, 5000, MOST_ROWS};
    static const double FRACTIONS[] = {0.001, 0.07, 0.5, 1};
    for (Shape shape = 0; shape < SHAPES; shape++)
        for (int size = 0; size < COUNT_OF(SIZES); size++)
            for (int kind = STARLING_TOP_MEAN; kind <= STARLING_QUANTILE; kind++)
                for (int i = 0; i < COUNT_OF(FRACTIONS); i++) {
                    make_values(shape, SIZES[size]);
                    const double found = selected(kind, FRACTIONS[i]);
                    const double wanted = by_sorting(kind, FRACTIONS[i]);
                    ck_assert_msg(fabs(found - wanted) <= 1e-14 * fabs(wanted),
                                  "shape %d, %d rows, total %d of %g: %.17g, not %.17g", shape,
                                  rows, kind, FRACTIONS[i], found, wanted);
                }
}
END_TEST

START_TEST(a_fair_sample_means_one_reading_and_a_misleading_one_only_costs_more)
{
    make_values(SMOOTH, MOST_ROWS);
    selected(STARLING_QUANTILE, 0.5);
    ck_assert_int_eq(row_readings, 1);
    make_values(HIDDEN_FROM_THE_SAMPLE, MOST_ROWS);
    ck_assert_double_gt(selected(STARLING_QUANTILE, 0.5), 1000);
    ck_assert_int_gt(row_readings, 1);
}
END_TEST

START_TEST(a_mean_is_exact_where_a_plain_sum_would_cancel)
{
    rows = 3;
    memcpy(values, (double[]){1e300, 3, -1e300}, 3 * sizeof *values);
    ck_assert_double_eq(selected(STARLING_TOP_MEAN, 1), 1);
}
END_TEST

START_TEST(one_nan_makes_the_total_nan)
{
    make_values(SMOOTH, MOST_ROWS);
    values[12345] = NAN;
    ck_assert_double_nan(selected(STARLING_TOP_MEAN, 0.1));
}
END_TEST

START_TEST(half_of_the_rows_bound_a_top_mean_from_below)
{
    make_values(SMOOTH, MOST_ROWS);
    begin(STARLING_TOP_MEAN, 0.05, true);
    assert_ok(read_until(READ_ROWS));
    count(READ_ROWS, rows / 2);
    selector_bound(&selector, 0);
    const double bound = end();
    ck_assert_double_le(bound, by_sorting(STARLING_TOP_MEAN, 0.05));
    ck_assert_double_gt(bound, by_sorting(STARLING_TOP_MEAN, 0.15));
}
END_TEST

START_TEST(values_that_change_between_readings_are_refused)
{
    make_values(HIDDEN_FROM_THE_SAMPLE, MOST_ROWS);
    drift = 1e6;
    begin(STARLING_QUANTILE, 0.5, false);
    assert_fails(read_until(READ_NOTHING), STARLING_BAD_INPUT, "cost.totals.t: `terms` gave other");
    end();
    drift = 0;
}
END_TEST

Suite *test_suite(void)
{
    return suite_of(
        "selection",
        (const TTest *[]){every_ranked_total_is_that_of_sorting,
                          a_fair_sample_means_one_reading_and_a_misleading_one_only_costs_more,
                          a_mean_is_exact_where_a_plain_sum_would_cancel,
                          one_nan_makes_the_total_nan, half_of_the_rows_bound_a_top_mean_from_below,
                          values_that_change_between_readings_are_refused, NULL});
}
