/* The members of a result's `best` that say how well it is known. */
#include "job/result/result.h"

#include "job/result/fields.h"

#include <math.h>
#include <stdlib.h>

/* Beyond these coordinates there is the covariance alone, which already takes megabytes. */
enum { MOST_CORRELATED = 256, MOST_DRAWN_PROFILES = 24 };

static int add_correlations(cJSON *best, int dimension, const Uncertainty *own,
                            starling_error *error)
{
    double *row = calloc(MOST_CORRELATED, sizeof *row);
    if (!row)
        return NO_MEMORY(error);
    cJSON *rows = json_add_list(best, "correlations");
    for (ptrdiff_t i = 0; i < dimension; i++) {
        for (ptrdiff_t j = 0; j < dimension; j++)
            row[j] = i == j && own->errors[i] > 0
                         ? 1
                         : own->covariance[i * dimension + j] / own->errors[i] / own->errors[j];
        json_add_numbers(rows, NULL, row, dimension);
    }
    free(row);
    return 0;
}

/* Its points are in no order. */
static void add_profile(cJSON *item, const Outcome *outcome, int d)
{
    double values[2 * PROFILE_POINTS + 1] = {outcome->point[d]},
                                       rises[2 * PROFILE_POINTS + 1] = {0};
    int count = 1;
    for (int end = 2 * d; end < 2 * d + 2; end++) {
        const ProfileSide *side = &outcome->uncertainty.profiles[end];
        memcpy(values + count, side->values, side->count * sizeof *values);
        memcpy(rises + count, side->rises, side->count * sizeof *rises);
        count += side->count;
    }
    json_add_number(item, "coordinate", d);
    result_add_series(item, "values", values, count);
    result_add_series(item, "rises", rises, count);
}

/* The shared variables come first. */
static void add_profiles(cJSON *profiles, const Cost *cost, const Outcome *outcome)
{
    const ProfileSide *sides = outcome->uncertainty.profiles;
    json_add_number(profiles, "threshold", outcome->uncertainty.interval_rise);
    cJSON *list = json_add_list(profiles, "each");
    int count = 0;
    for (int is_per = 0; is_per < 2; is_per++)
        for (ptrdiff_t d = 0; d < cost->dimension && count < MOST_DRAWN_PROFILES; d++) {
            if ((variable_at(cost, (int)d)->per != NULL) != is_per ||
                !(sides[2 * d].count + sides[2 * d + 1].count))
                continue;
            add_profile(json_append_object(list), outcome, (int)d);
            count++;
        }
}

int result_add_uncertainty(cJSON *root, cJSON *best, const Cost *cost, const SearchOptions *options,
                           const Outcome *outcome, starling_error *error)
{
    const Uncertainty *own = &outcome->uncertainty;
    if (own->reason)
        json_add_text(best, "missing_errors", own->reason);
    if (!own->errors)
        return 0;
    result_add_by_variable(best, "standard_errors", cost, own->errors, 1);
    const struct {
        const char *name;
        double value;
    } statistics[] = {{"degrees_of_freedom", own->freedom},
                      {"reduced_chi_square", own->reduced_chi_square},
                      {"aic", own->aic},
                      {"bic", own->bic}};
    for (int i = 0; i < COUNT_OF(statistics); i++)
        json_add_number(best, statistics[i].name, statistics[i].value);
    if (own->intervals) {
        json_add_number(best, "interval_level", options->interval_level);
        result_add_by_variable(best, "intervals", cost, own->intervals, 2);
        add_profiles(json_add_object(root, "profiles"), cost, outcome);
    }
    if (!own->covariance)
        return 0;
    cJSON *rows = json_add_list(best, "covariance");
    for (ptrdiff_t i = 0; i < cost->dimension; i++)
        json_add_numbers(rows, NULL, own->covariance + i * cost->dimension, cost->dimension);
    return cost->dimension <= MOST_CORRELATED ? add_correlations(best, cost->dimension, own, error)
                                              : 0;
}
