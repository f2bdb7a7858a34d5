/* The weighted sums of a subset against plain sums of all the rows. */
#include "harness.h"

#include "eval/subset/strata.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 200000, RARE_EVERY = 100, PINS = 3, SEEDS = 200 };

static const int64_t OUTLIERS[PINS] = {150000, 7, 99999};

static Cost cost = {.total_count = 2};
static const Layout LAYOUT = {.total_count = 2, .row_bytes = 8};
static int64_t rare_rows[ROWS / RARE_EVERY];
static Population population;

static bool is_selected(int total, int64_t row)
{
    return !total || row % RARE_EVERY == 0;
}

/* They rise with the row, as in sorted data. */
static double value_of(int64_t row)
{
    for (int i = 0; i < PINS; i++)
        if (row == OUTLIERS[i])
            return 1e9;
    return (double)(row + row * 7919 % 1000);
}

static void list_population(void)
{
    static char where[] = "rare";
    cost.totals[0] = (Total){.reduction = STARLING_SUM};
    cost.totals[1] = (Total){.reduction = STARLING_SUM, .where = where};
    for (int64_t i = 0; i < COUNT_OF(rare_rows); i++)
        rare_rows[i] = i * RARE_EVERY;
    population = (Population){&cost,
                              &LAYOUT,
                              2,
                              ROWS,
                              subset_capacity(&LAYOUT, ROWS),
                              .sizes = {ROWS, COUNT_OF(rare_rows)}};
    population.selected.lists[1] = rare_rows;
    population.selected.counts[1] = COUNT_OF(rare_rows);
}

typedef struct Estimate {
    double sums[2], sizes[2];
    SubsetFacts facts;
} Estimate;

static Estimate estimate(int64_t sample, uint64_t seed)
{
    static double weights[STARLING_MOST_BANDS * 2];
    const SubsetPlan plan = {SMALL_SUBSET, sample, seed, OUTLIERS, .pin_count = PINS};
    double counts[MOST_STRATA][MOST_TOTALS] = {{0}};
    long long ends[STARLING_MOST_BANDS];
    starling_error error;
    Strata strata;
    TotalValues values;
    ck_assert_int_eq(strata_draw(&population, &plan, &strata, &error), 0);
    for (int i = 0; i < strata.count; i++)
        for (int64_t j = 0; j < 2 * strata.list[i].count; j++)
            counts[i][j % 2] +=
                is_selected((int)(j % 2), strata.rows[strata.list[i].place + j / 2]);
    Estimate found = {.facts =
                          strata_weigh(&population, &strata, (const double(*)[MOST_TOTALS])counts,
                                       weights, &values)};
    strata_ends(&strata, ends);
    for (int band = 0; band < strata.bands; band++)
        for (int64_t at = band * strata.band_rows;
             at < smaller(ends[band], (band + 1) * strata.band_rows); at++)
            for (int total = 0; total < 2; total++) {
                const double weight =
                    weights[2 * band + total] * is_selected(total, strata.rows[at]);
                found.sums[total] += weight * value_of(strata.rows[at]);
                found.sizes[total] += weight;
            }
    ck_assert_int_le(strata.bands * strata.band_rows,
                     strata_most_places(&cost, &LAYOUT, population.capacity));
    free(strata.rows);
    return found;
}

static double plain_sum(int total)
{
    double sum = 0;
    for (int64_t row = 0; row < ROWS; row++)
        sum += is_selected(total, row) * value_of(row);
    return sum;
}

/* A simple random sample of this size would err by 2%, or without the pins by far more. */
START_TEST(each_estimate_is_near_the_sum_and_their_mean_is_nearer)
{
    list_population();
    for (int total = 0; total < 2; total++) {
        const double sum = plain_sum(total);
        double mean_error = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            const Estimate found = estimate(1000, seed);
            ck_assert_double_eq_tol(found.sizes[total], population.sizes[total], 1e-6);
            ck_assert_double_eq_tol(found.sums[total] / sum, 1, 2e-3);
            mean_error += (found.sums[total] / sum - 1) / SEEDS;
        }
        ck_assert_double_eq_tol(mean_error, 0, 5e-5);
    }
}
END_TEST

START_TEST(a_total_of_few_rows_is_exact)
{
    list_population();
    const Estimate found = estimate(4096, 1);
    ck_assert_double_eq(found.sums[1], plain_sum(1));
    ck_assert(!found.facts.is_exact);
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("strata",
                    (const TTest *[]){each_estimate_is_near_the_sum_and_their_mean_is_nearer,
                                      a_total_of_few_rows_is_exact, NULL});
}
