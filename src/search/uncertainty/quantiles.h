#ifndef STARLING_SEARCH_UNCERTAINTY_QUANTILES_H
#define STARLING_SEARCH_UNCERTAINTY_QUANTILES_H

/* The value within plus and minus which Student's t lies with the probability `level`. The degrees
 * of `freedom` are a whole number from 1, or infinite for the normal distribution. */
double two_sided_quantile(double level, double freedom);

#endif
