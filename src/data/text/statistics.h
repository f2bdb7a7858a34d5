/* The words that label summaries of a column, and the values that they stand for. */
#ifndef STARLING_DATA_TEXT_STATISTICS_H
#define STARLING_DATA_TEXT_STATISTICS_H

#include "data/text/record.h"

typedef enum Statistic {
    STATISTIC_OTHER, /* one that is not worked out, such as a median */
    STATISTIC_SUM,
    STATISTIC_MEAN,
    STATISTIC_DEVIATION,
    STATISTIC_ERROR, /* of the mean */
    STATISTIC_VARIANCE,
    STATISTIC_MINIMUM,
    STATISTIC_MAXIMUM,
    STATISTIC_COUNT
} Statistic;

/* How much a word says by itself. */
typedef enum LabelStrength {
    LABEL_FOLLOWS, /* nothing, but it may be among summaries: 25%, Q1 */
    LABEL_WEAK,    /* it is also a name, a state or a unit: Max, SD, N */
    LABEL_STRONG,  /* it is rarely anything else: Median */
    LABEL_TOTAL    /* and where it starts rows higher up, those are subtotals: Total, Mean */
} LabelStrength;

typedef struct SummaryLabel {
    const char *words; /* as cell_is_one_of takes them */
    Statistic statistic;
    LabelStrength strength;
    uint32_t bit; /* its own, for sets of labels */
} SummaryLabel;

/* The label that `cell` is, or NULL. Letter case, punctuation and a remark in brackets do not
 * matter. */
const SummaryLabel *statistics_find_label(Cell cell);

/* The numbers of a column so far. Start from {0}. */
typedef struct Moments {
    int64_t count;
    double mean, squares; /* the sum of squared distances from the mean */
    double least, most;
} Moments;

/* Adds `value` to `moments`. */
void statistics_add(Moments *moments, double value);

/* Whether `value`, as far as the digits of its `cell` go, is that `statistic` of `moments`. */
bool statistics_match(const Moments *moments, Statistic statistic, double value, Cell cell);

#endif
