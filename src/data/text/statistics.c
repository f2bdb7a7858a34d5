/* Recognises the labels of summaries, and compares a cell with the statistic that it claims to be.
 */
#include "data/text/statistics.h"

#include "base/number.h"

#include <math.h>

enum { LONGEST_LABEL = 24 };

/* A whole number that ends in zeros may have been rounded by this share. */
static const double ROUGH_SHARE = 0.05;

static const SummaryLabel labels[] = {
    {"total|totals|grandtotal|sum|summe|gesamt|", STATISTIC_SUM, LABEL_TOTAL, 1U << 0},
    {"mean|average|", STATISTIC_MEAN, LABEL_TOTAL, 1U << 1},
    {"means|averages|avg|meanvalue|meansd|meansem|overallmean|grandmean|mittelwert|moyenne|"
     "promedio|",
     STATISTIC_MEAN, LABEL_STRONG, 1U << 2},
    {"stdev|stddev|stdevp|stdevs|stddeviation|standarddeviation|stabw|standardabweichung|",
     STATISTIC_DEVIATION, LABEL_STRONG, 1U << 3},
    {"stderr|stderror|standarderror|", STATISTIC_ERROR, LABEL_STRONG, 1U << 4},
    {"variance|", STATISTIC_VARIANCE, LABEL_STRONG, 1U << 5},
    {"count|", STATISTIC_COUNT, LABEL_STRONG, 1U << 6},
    {"median|geomean|geometricmean|skewness|kurtosis|subtotal|cv%|%cv|rsd%|%rsd|", STATISTIC_OTHER,
     LABEL_STRONG, 1U << 7},
    {"sd|std|", STATISTIC_DEVIATION, LABEL_WEAK, 1U << 8},
    {"se|sem|", STATISTIC_ERROR, LABEL_WEAK, 1U << 9},
    {"var|", STATISTIC_VARIANCE, LABEL_WEAK, 1U << 10},
    {"min|minimum|", STATISTIC_MINIMUM, LABEL_WEAK, 1U << 11},
    {"max|maximum|", STATISTIC_MAXIMUM, LABEL_WEAK, 1U << 12},
    {"n|", STATISTIC_COUNT, LABEL_WEAK, 1U << 13},
    {"ave|", STATISTIC_MEAN, LABEL_WEAK, 1U << 14},
    {"cv|rsd|iqr|range|mode|skew|", STATISTIC_OTHER, LABEL_WEAK, 1U << 15},
    {"5%|10%|25%|50%|75%|90%|95%|99%|q1|q3|1stqu|3rdqu|95%ci|ci|unique|top|freq|", STATISTIC_OTHER,
     LABEL_FOLLOWS, 1U << 16},
    {"all|overall|", STATISTIC_OTHER, LABEL_STRONG, 1U << 17},
};

/* The first or last word of a longer label, as in "Sum of y". In capitals, ALL is often a name. */
static const SummaryLabel partial_labels[] = {
    {"total|subtotal|sum|all|", STATISTIC_SUM, LABEL_WEAK, 1U << 18},
    {"mean|average|avg|overall|", STATISTIC_MEAN, LABEL_WEAK, 1U << 18},
};

static const SummaryLabel *find_partial_label(Cell cell)
{
    Cell first = {cell.start, cell.start, false}, last = {cell.end, cell.end, false};
    while (first.end < cell.end && *first.end != ' ')
        first.end++;
    while (last.start > cell.start && last.start[-1] != ' ')
        last.start--;
    for (int i = 0; i < COUNT_OF(partial_labels); i++)
        if (cell_is_one_of(first, partial_labels[i].words, true) ||
            cell_is_one_of(last, partial_labels[i].words, true))
            return &partial_labels[i];
    return NULL;
}

static const SummaryLabel *find_whole_label(Cell cell)
{
    char word[LONGEST_LABEL];
    int length = 0;
    bool is_number = true;
    for (const char *c = cell.start; c < cell.end && !(length && (*c == '(' || *c == '[')); c++) {
        const bool is_digit = *c >= '0' && *c <= '9';
        const bool is_letter = (*c | 0x20) >= 'a' && (*c | 0x20) <= 'z';
        /* Of the letters outside ASCII, only the sign of "mean ± SD" is passed over. */
        if (*c & 0x80 && *c != '\xC2' && *c != '\xB1' && *c != '\xA0')
            return NULL;
        if (!is_digit && !is_letter && *c != '%')
            continue;
        if (length == LONGEST_LABEL)
            return NULL;
        is_number &= is_digit;
        word[length++] = *c;
    }
    for (int i = 0; !is_number && i < COUNT_OF(labels); i++)
        if (cell_is_one_of((Cell){word, word + length, false}, labels[i].words, true))
            return &labels[i];
    return NULL;
}

const SummaryLabel *statistics_find_label(Cell cell)
{
    const SummaryLabel *whole = cell_is_one_of(cell, "ALL|", false) ? NULL : find_whole_label(cell);
    return whole ? whole : find_partial_label(cell);
}

/* Welford's update. */
void statistics_add(Moments *moments, double value)
{
    const double distance = value - moments->mean;
    moments->least = moments->count ? fmin(moments->least, value) : value;
    moments->most = moments->count ? fmax(moments->most, value) : value;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

/* The worth of the last digit of a number that is written as `cell`. */
static double last_place(Cell cell, double value)
{
    int digits = 0;
    for (const char *c = cell.start; c < cell.end && (*c | 0x20) != 'e'; c++)
        digits += *c >= (digits ? '0' : '1') && *c <= '9';
    return digits ? pow(10, floor(log10(fabs(value))) + 1 - digits) : 0;
}

static bool is_near(double value, double exact, Cell cell)
{
    const double rough = ROUGH_SHARE * fabs(exact), place = last_place(cell, value);
    const bool is_rough = place == 1 && cell.end[-1] == '0';
    return fabs(value - exact) <= fmax(is_rough ? rough : fmin(place, rough), 1e-9 * fabs(exact));
}

bool statistics_match(const Moments *moments, Statistic statistic, double value, Cell cell)
{
    const double count = (double)moments->count;
    const double sample = moments->squares / (count - 1), population = moments->squares / count;
    switch (statistic) {
    case STATISTIC_SUM:
        return is_near(value, moments->mean * count, cell);
    case STATISTIC_MEAN:
        return is_near(value, moments->mean, cell);
    case STATISTIC_DEVIATION:
        return is_near(value, sqrt(sample), cell) || is_near(value, sqrt(population), cell);
    case STATISTIC_ERROR:
        return is_near(value, sqrt(sample / count), cell);
    case STATISTIC_VARIANCE:
        return is_near(value, sample, cell) || is_near(value, population, cell);
    case STATISTIC_MINIMUM:
        return value == moments->least ||
               (last_place(cell, value) < 1 &&
                fabs(value - moments->least) <= last_place(cell, value) / 2);
    case STATISTIC_MAXIMUM:
        return value == moments->most ||
               (last_place(cell, value) < 1 &&
                fabs(value - moments->most) <= last_place(cell, value) / 2);
    case STATISTIC_COUNT:
        return value == count;
    default:
        return false;
    }
}
