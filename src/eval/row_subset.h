/* What a search asks of an evaluator that can work on subsets of the rows. Neither a subset nor its
 * sizes depend on the devices or on where the rows are. */
#ifndef STARLING_EVAL_ROW_SUBSET_H
#define STARLING_EVAL_ROW_SUBSET_H

#include "base/number.h"
#include "eval/request.h"

/* A subset is a stratified sample, and some pinned rows, which stand only for themselves. */
typedef struct SubsetPlan {
    RowSet set;
    int64_t sample; /* about so many rows for each total, as far as there is room */
    uint64_t seed;
    const int64_t *pins; /* at most most_pins, none of them twice, in any order */
    int pin_count;
    /* Of the large subset: NULL, or a point. A top or bottom mean that `can_focus` is then sampled
     * only among the rows that are at or near its end there. */
    const void *focus;
} SubsetPlan;

typedef struct SubsetFacts {
    int64_t rows;
    /* Some total hangs on a few rows at one end of its values, as a maximum does. A subset has that
     * total exactly if it has those rows. */
    bool has_tails;
    bool is_exact; /* it has every row of all the other totals */
    bool can_focus;
    unsigned estimated; /* a bit for each total that has no tail and lacks some of its rows */
} SubsetFacts;

typedef enum Influence {
    IN_TAILS,   /* at one point, the rows at the end that a total hangs on, and some near it */
    OUTLYING,   /* those whose value in a sum, or its change to a second point, is far out */
    ANY_CHANGED /* those whose value in one total is another at a second point */
} Influence;

/* A search of all the rows for those that are worth pinning. */
typedef struct RowQuery {
    Influence influence;
    const void *points; /* in the layout's precision and pitch */
    unsigned salt;      /* a few rows are missed by chance, and others with another salt */
    int most;
    int64_t *rows; /* found; some may be there twice */
    int count;
    int total; /* for ANY_CHANGED */
} RowQuery;

/* Sums over the small subset's sampled rows, of how one total's values change from a first point to
 * each of a pair of others. A pinned row has no part in them, nor has any of a total that the
 * subset has whole or that hangs on a tail. */
typedef struct Changes {
    double sums[2], magnitudes[2], squares[2], product;
    double value_squares; /* at the first point, of the rows that change */
    double rows;          /* that change at either point, or cease to be finite */
    double weight;        /* the rows that those stand for */
    double nonfinite;
} Changes;

enum { MOST_PAIRS = 15, MOST_COMPARED = 1 + 2 * MOST_PAIRS };

typedef struct ChangeQuery {
    const void *points; /* the first, and then the pairs */
    int pairs;
    Changes *changes; /* by pair and total */
} ChangeQuery;

/* The most rows in a subset of `rows`. */
static inline int64_t subset_capacity(const Layout *layout, int64_t rows)
{
    enum { LEAST_SHRINKING = 8, MOST_BYTES = 64 << 20, MOST_ROWS = 1 << 22 };
    return smaller(smaller(rows / LEAST_SHRINKING, MOST_ROWS),
                   MOST_BYTES / larger(layout->row_bytes, 1));
}

static inline int most_pins(int64_t capacity)
{
    return (int)smaller(capacity / 4, 1 << 15);
}

/* The most rows that a top or bottom mean, or a quantile, may hang on and yet count as a tail. */
static inline int longest_tail(int64_t capacity)
{
    return most_pins(capacity) / 8;
}

/* The values that lie beyond a ranked total's rank, at the nearer end, among `size`. */
static inline double tail_length(const Total *total, double size)
{
    const bool is_upper = total->reduction == STARLING_QUANTILE && total->fraction > 0.5;
    return size * (is_upper ? 1 - total->fraction : total->fraction);
}

#endif
