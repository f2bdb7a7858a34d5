/* Counts the rows that each total's `where` selects, which a mean divides by and a ranked total
 * takes its rank from. The deployment's work is programs. */
#ifndef STARLING_EVAL_SCAN_ROW_COUNTS_H
#define STARLING_EVAL_SCAN_ROW_COUNTS_H

#include "eval/partitioner.h"
#include "eval/scan/scan.h"

/* Call this once the data is loaded. It counts all the rows, and also prepares the selection's
 * sample and the pruning order. The programs can then evaluate. Every rank takes part. */
int row_counts_of_all(Deployment *deployment, starling_error *error);

/* On a program's thread. Leaves the counts of each chunk of `bands` in its launch's `selected`. */
int row_counts_by_chunk(Program *program, const StarlingView *view, Bands bands,
                        starling_error *error);

/* Adds those of some `rows`, which start a chunk and end one, to each total's `sizes`. */
void row_counts_add(const Program *program, const StarlingView *view, Range rows, double *sizes);

#endif
