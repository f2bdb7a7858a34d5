/* Hashes of the data as a cost sees it, whatever the file's format. Checkpoints store them, so they
 * must never change. */
#ifndef STARLING_RUNTIME_DATA_DIGEST_H
#define STARLING_RUNTIME_DATA_DIGEST_H

#include "backend/readers.h"

typedef struct Deployment Deployment;

typedef struct Digests {
    bool are_known;
    uint64_t columns[STARLING_MOST_COLUMNS], tables[MOST_TABLES]; /* the first by field of Row */
} Digests;

/* Hashes the rows that `load` names. It does not use the load's `origin`. */
int digest_rows(const ColumnLoad *load, uint64_t *hash, starling_error *error);

/* Hashes a whole table, with its type and shape. */
int digest_table(const CostTable *table, Precision precision, uint64_t *hash,
                 starling_error *error);

/* Fills `digests` for all the columns and tables of a deployment, unless they are known. It reads
 * all the data, but takes no device. No other rank takes part. */
int digest_all(Deployment *deployment, Digests *digests, starling_error *error);

#endif
