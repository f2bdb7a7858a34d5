/* Hashes of the data as a cost sees it, whatever the file's format. Checkpoints store them, so they
 * must never change. */
#ifndef STARLING_EVAL_DIGEST_H
#define STARLING_EVAL_DIGEST_H

#include "eval/problem.h"

/* Of some rows of a prepared column. */
int digest_rows(const ColumnLoad *load, uint64_t *hash, starling_error *error);

int digest_table(const CostTable *table, Precision precision, uint64_t *hash,
                 starling_error *error);

/* Into the problem's `digests`. Its columns are prepared. */
int digest_columns(Problem *problem, starling_error *error);

#endif
