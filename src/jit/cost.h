/* A cost as a job describes it. It borrows all that it points to. */
#ifndef STARLING_JIT_COST_H
#define STARLING_JIT_COST_H

#include <stdbool.h>

enum { MOST_TOTALS = 32 };

typedef struct Variable {
    const char *name;
    int offset, count; /* its coordinates within a point */
    bool is_vector;
} Variable;

typedef struct Constant {
    const char *name;
    double value;
} Constant;

typedef struct Total {
    const char *name;
    int reduction;     /* STARLING_SUM and so on */
    const char *where; /* NULL for every row */
    bool rising;       /* the cost never falls when this total rises */
} Total;

typedef struct Cost {
    Variable *variables;
    int variable_count, dimension;
    double *lower, *upper; /* by coordinate */
    Constant *constants;
    int constant_count;

    const char *expression, *file, *builtin; /* one of them */
    bool least_squares, nonnegative, fast_math, prune;
    int prepared;
    const int *also_columns; /* of the dataset, to load though the cost does not use them */
    int also_count;
    Total totals[MOST_TOTALS];
    int total_count; /* 0 for a plain `term` or `cost` */
} Cost;

#endif
