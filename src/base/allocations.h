/* Host memory that is freed all at once. Start from {0}. A failed allocation sets `failed`, so one
 * check after several is enough. */
#ifndef STARLING_BASE_ALLOCATIONS_H
#define STARLING_BASE_ALLOCATIONS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Allocations {
    void *latest; /* each block begins with the address of the one before */
    bool failed;
} Allocations;

/* As calloc. The memory lasts until allocations_free. */
void *allocate(Allocations *memory, size_t count, size_t size);
void allocations_free(Allocations *memory);

/* Reports an allocation that failed. */
static inline int allocations_status(const Allocations *memory, starling_error *error)
{
    return memory->failed ? NO_MEMORY(error) : 0;
}

#endif
