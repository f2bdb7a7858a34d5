/* How a population with several objectives has offspring. Each operator's share of them follows how
 * often its own have lately survived. */
#ifndef STARLING_METHODS_PARETO_VARIATION_H
#define STARLING_METHODS_PARETO_VARIATION_H

#include "methods/pareto/members.h"

typedef enum Operator {
    OPERATOR_CROSSOVER,  /* simulated binary, and then mutation, as in NSGA-II */
    OPERATOR_DIFFERENCE, /* adds that of two neighbours on the front, and so follows a valley */
    OPERATOR_SPARSE,     /* differential evolution in a few coordinates */
    OPERATOR_MUTATION,   /* of one coordinate, at any scale */
    OPERATORS
} Operator;

/* Start with all but the first two zero. */
typedef struct Variation {
    const UnitBox *box;
    const Members *members;
    RandomStream stream;
    double tried[OPERATORS], survived[OPERATORS]; /* lately */
} Variation;

/* Writes an offspring of the members, of which there is at least one, and returns its operator.
 * `extent` is theirs. */
Operator variation_offspring(Variation *variation, const Extent *extent, double *point);

/* Call this after a generation's selection. The members' `origin` is that operator for those that
 * are new, and OPERATORS or more for the others. */
void variation_learn(Variation *variation);

void variation_serialize(Variation *variation, Codec *codec);

#endif
