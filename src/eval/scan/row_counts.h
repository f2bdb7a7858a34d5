/* Counts the rows that each total's `where` selects, which a mean divides by and a ranked total
 * takes its rank from. The deployment's work is programs. Every rank takes part. */
#ifndef STARLING_EVAL_SCAN_ROW_COUNTS_H
#define STARLING_EVAL_SCAN_ROW_COUNTS_H

#include "runtime/deployment.h"

/* Call this once the data is loaded. It counts all the rows, and also prepares the selection's
 * sample and the pruning order. The programs can then evaluate. */
int row_counts_of_all(Deployment *deployment, starling_error *error);

/* Makes `sample` the rows of later requests for SAMPLED_ROWS, which needs replicas. `*fewest` is
 * the least number of rows that a total selects there. */
int row_counts_of_sample(Deployment *deployment, Sample sample, double *fewest,
                         starling_error *error);

#endif
