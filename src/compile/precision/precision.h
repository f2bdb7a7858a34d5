/* Decides whether float32 can work out a cost, from the cost's text and the sizes of its numbers.
 */
#ifndef STARLING_COMPILE_PRECISION_PRECISION_H
#define STARLING_COMPILE_PRECISION_PRECISION_H

#include "compile/source.h"

/* Appends to `reason` why float32 would lose digits or range in `cost`, which was generated in that
 * precision, or nothing if it would not. It reads the used integer columns, and a sample of the
 * others. */
int precision_find_loss(const Cost *cost, const Dataset *rows, const GeneratedSource *generated,
                        Text *reason, starling_error *error);

/* ---- For precision.c ---- */

/* Over a range that is this small a share of its magnitude, float32 has about 1,000 values. */
static const double NARROWEST = 0x1p-13;

/* How a cost uses a column or a table. */
typedef struct Usage {
    const char *key; /* "rows" or "tables" */
    const Dataset *data;
    int number;
    bool is_converted; /* it is taken as a real, and not only compared or used as an index */
    bool is_centred;   /* a fixed number is subtracted from it before anything else */
    bool is_squared;   /* it may be, for all that is known */
} Usage;

/* Appends to `reason` what float32 would lose of that column. */
int precision_check_usage(Usage usage, Text *reason, starling_error *error);

/* The same for every column in an expression's `graph`, and for the values made from them. */
int precision_check_graph(const Graph *graph, Text *reason, starling_error *error);

#endif
