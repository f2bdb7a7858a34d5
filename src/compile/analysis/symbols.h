/* A table of names in nested scopes, each with an item of the caller's. */
#ifndef STARLING_COMPILE_ANALYSIS_SYMBOLS_H
#define STARLING_COMPILE_ANALYSIS_SYMBOLS_H

#include "compile/cost_file/tokens.h"

#include <stdint.h>

enum { SYMBOL_BUCKETS = 1024 };

/* Start from {item_bytes}. An item needs no more alignment than a double. */
typedef struct Symbols {
    size_t item_bytes;
    char *entries;
    int64_t count, capacity;
    int latest[SYMBOL_BUCKETS]; /* the number of each bucket's newest entry, from 1 */
    bool failed;                /* memory ran out */
} Symbols;

/* Adds a copy of `item` under `name`, which hides any earlier one in the same `space`. */
void symbols_add(Symbols *symbols, Token name, int space, const void *item);

/* The newest item of `name` in `space`, or NULL. It may move when another is added. */
void *symbols_find(const Symbols *symbols, Token name, int space);

/* Ends a scope, by removing all but the first `count` entries. */
void symbols_truncate(Symbols *symbols, int64_t count);

/* Frees the entries. */
void symbols_free(Symbols *symbols);

#endif
