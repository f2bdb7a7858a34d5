/* A cost as a job describes it. It borrows its names, paths and expressions from the job. */
#ifndef STARLING_MODEL_COST_H
#define STARLING_MODEL_COST_H

#include "base/allocations.h"
#include "data/dataset.h"
#include "kernels/common/each_launch.h"
#include "starling/plugin.h"

#include <math.h>
#include <string.h>

#include "kernels/common/loss.h"

enum { MOST_ROW_RESIDUALS = 4096, MOST_PROFILED = 128 /* coordinates with intervals */ };
enum { MOST_TOTALS = STARLING_MOST_TOTALS, MOST_TABLES = 64, MOST_CONSTRAINTS = 256 };
enum { MOST_OBJECTIVES = 5, MOST_PARALLEL = 1000 };

/* Checkpoints store a hash of these numbers, so they must not change. */
typedef enum VariableKind {
    VARIABLE_REAL = 0,
    VARIABLE_LOG = 1,
    VARIABLE_INTEGER = 2,
    VARIABLE_PERIODIC = 3,
    VARIABLE_LISTED = 4,
    VARIABLE_PERMUTATION = 5
} VariableKind;

typedef struct Variable {
    const char *name;
    int offset, count; /* its coordinates within a point */
    bool is_vector;
    bool has_start;
    bool is_open; /* the job leaves out a bound, so that one is far away */
    VariableKind kind;
    double *values; /* of a listed one, rising, as the job's precision holds them */
    int value_count;
    /* Of a vector with an element for each group of the column `per`. Otherwise NULL. */
    const char *per, *const *groups;
    int group_column; /* see data/dataset_groups.h */
} Variable;

/* Appends to `text` the name of its coordinate `d` for people, such as k, w[2] or a[control]. */
void variable_add_name(const Variable *variable, int d, Text *text);

typedef struct Constant {
    const char *name;
    double value;
    bool is_real; /* it was written with a point or an exponent, as 2.0 is, or is long */
    int excess;   /* over `value`, of an integer that a double rounds */
} Constant;

/* Whether `value` is an integer of 64 bits that a double may have rounded. */
static inline bool is_long_integer(double value)
{
    return (value >= 0x1p53 && value < 0x1p63) || (value <= -0x1p53 && value > -0x1p63);
}

/* In the C, a table is a macro with this before its name. */
#define TABLE_PREFIX "starling_table_"

/* An array that the cost reads at will. */
typedef struct CostTable {
    const char *name;
    Dataset *data; /* its one column, whose rows are the first axis */
    uint64_t key;  /* the same for the same source, until its file changes */
} CostTable;

typedef struct Total {
    const char *name;
    int reduction;     /* STARLING_SUM and so on */
    const char *where; /* NULL for every row */
    bool rising;       /* the cost never falls when this total rises */
    double fraction;   /* of a ranked total */
    int bins;          /* of a histogram, as are the next two */
    double lowest, highest;
} Total;

/* The values of `reduce`, by reduction. Ends with NULL. */
extern const char *const REDUCTION_NAMES[];

/* The values of cost.loss, by loss. Ends with NULL. */
extern const char *const LOSS_NAMES[];

/* Whether the total is found by counting values: a top or bottom mean, a quantile or a histogram.
 */
static inline bool total_is_tallied(const Total *total)
{
    return total->reduction >= STARLING_TOP_MEAN;
}

static inline bool total_is_extreme(const Total *total)
{
    return total->reduction == STARLING_MIN || total->reduction == STARLING_MAX;
}

/* Whether it depends on the value of some rank: any of those but a histogram. */
static inline bool total_is_ranked(const Total *total)
{
    return total_is_tallied(total) && total->reduction != STARLING_HISTOGRAM;
}

/* An expression, or else a function of the cost's file that gives `count` values. */
typedef struct Constraint {
    const char *expression, *function;
    int count;
    bool is_equality;  /* of a function: its values must be 0, and not just no more */
    bool reads_totals; /* of a function: it takes them */
} Constraint;

/* One relation of a constraint. It holds if its value is 0 or, for an inequality, less. */
typedef struct Relation {
    bool is_equality, reads_totals;
    bool is_external; /* the caller evaluates it */
} Relation;

/* The kinds of relation that may read a coordinate, as a set of these. */
typedef unsigned char Readers;
enum { READ_BY_EQUALITY = 1, READ_BY_INEQUALITY = 2 };

static inline Readers relation_as_reader(Relation relation)
{
    return relation.is_equality ? READ_BY_EQUALITY : READ_BY_INEQUALITY;
}

/* The settings of a cost that evaluates whole batches itself: the user's kernel, or a plugin. */
typedef struct Custom {
    int threads, blocks, points; /* a kernel's: in a block, for a point, and for a block */
    int shared_bytes;
    int64_t scratch_bytes; /* for each point */
    int64_t own_bytes;     /* that a plugin takes by itself on each device */
    const starling_plugin *entry;
    bool is_callers; /* the entry is part of the calling program, which answers for its faults */
} Custom;

typedef struct Cost {
    Variable *variables;
    int variable_count;
    int dimension;         /* the coordinates of a point, over all the variables */
    double *lower, *upper; /* by coordinate */
    double *start;         /* by coordinate: the variable's own, or else the middle of its range */
    /* By coordinate, the range to draw trial points from: the bounds, or near the start. */
    double *usual_lower, *usual_upper;
    Constant *constants;
    int constant_count, table_count;
    CostTable tables[MOST_TABLES];

    /* The keys of `cost`. One of the first five is set, unless the cost is external or its
     * objectives are expressions. */
    const char *expression, *file, *builtin, *cuda, *plugin;
    const char *source; /* the text of `file`, if that is not on disk; else NULL */
    Custom custom;
    double deadline_seconds; /* of a batch, or of a call; 0 for the default */
    const char **command;    /* NULL, or its words as the job has them and then NULL */
    int parallel;            /* the calls of that or of the caller's at once; 0 for another cost */
    bool is_noisy;
    int objective_count;                     /* 0 for one cost */
    const char *objectives[MOST_OBJECTIVES]; /* expressions, or NULL if a function gives them */
    bool sums_objectives; /* over the rows, in totals that the job does not have */
    bool least_squares, nonnegative, fast_math, prune, maximize;
    bool absolute_sigma, likelihood;
    int residuals; /* that the file writes for a row, or that the caller's function gives; else 0 */
    int loss;      /* STARLING_LINEAR and so on */
    double loss_scale;
    bool may_rewrite; /* cost.rewrite */
    bool
        is_external; /* the caller or a command evaluates it, and a `file` holds only constraints */
    bool has_function; /* the library calls that, as it cannot with ask and tell */
    int prepared;
    Total totals[MOST_TOTALS];
    int total_count; /* 0 for a plain `term` or `cost` */

    bool is_each;                 /* the rows are those of many problems; see data/dataset_each.h */
    const char *where;            /* selects the job's rows, or is NULL */
    bool skips_missing;           /* "missing" is "skip" */
    const char *precision_reason; /* why it is float64 though its arrays are not, or NULL */

    const char *drawn_x, *drawn_y; /* output.axes, or NULL */

    int constraint_count;
    Constraint *constraints;
    const int *also_columns; /* of the dataset, to load though the cost does not use them */
    int also_count;

    Allocations memory; /* holds the variables, bounds, constants and constraints */
} Cost;

/* The variable that has coordinate `d`. */
const Variable *variable_at(const Cost *cost, int d);

/* -1 with cost.maximize, and else 1. A search always lowers the cost times this. */
static inline double cost_sign(const Cost *cost)
{
    return cost->maximize ? -1 : 1;
}

/* What one residual adds to a fit's cost. */
static inline double cost_of_residual(const Cost *cost, double residual)
{
    const double scaled = residual / cost->loss_scale, square = scaled * scaled;
    return STARLING_LOSS_OF(cost->loss, square) * (cost->loss_scale * cost->loss_scale);
}

/* The number of its totals that are a maximum or a minimum. */
static inline int cost_extremes(const Cost *cost)
{
    int count = 0;
    for (int i = 0; i < cost->total_count; i++)
        count += total_is_extreme(&cost->totals[i]);
    return count;
}

/* Whether it has nothing to evaluate, and only names `also_columns` for a pool to hold. */
static inline bool cost_is_absent(const Cost *cost)
{
    return !cost->expression && !cost->file && !cost->builtin && !cost->cuda && !cost->plugin &&
           !cost->objectives[0];
}

/* The numbers that the caller or a command gives for a point. */
static inline int cost_value_count(const Cost *cost)
{
    return cost->residuals ? cost->residuals : cost->objective_count ? cost->objective_count : 1;
}

/* Whether some rows may be left out. */
static inline bool cost_selects_rows(const Cost *cost)
{
    return cost->where || cost->skips_missing;
}

static inline bool cost_runs_on_cpus(const Cost *cost)
{
    return cost->plugin ? cost->custom.entry->processors & STARLING_ON_CPU : !cost->cuda;
}

static inline const Column *table_column(const CostTable *table)
{
    return dataset_column(table->data, 0);
}

/* The table named by the `length` characters at `name`, or NULL. */
static inline const CostTable *cost_find_table(const Cost *cost, const char *name, size_t length)
{
    for (const CostTable *table = cost->tables; table < cost->tables + cost->table_count; table++)
        if (strlen(table->name) == length && memcmp(table->name, name, length) == 0)
            return table;
    return NULL;
}

#endif
