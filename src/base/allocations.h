/* Host memory that is freed all at once. Start from {0}. A failed allocation sets `failed`, so one
 * check after several is enough. */
#ifndef STARLING_BASE_ALLOCATIONS_H
#define STARLING_BASE_ALLOCATIONS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct HostBlock HostBlock;

typedef struct Allocations {
    HostBlock *latest;
    bool failed;
} Allocations;

/* As calloc. The memory lasts until allocations_free. */
void *calloc_in(Allocations *memory, size_t count, size_t size);

/* The same for one object that holds other resources. `release` is given it just before it is
 * freed, by when all later allocations are gone. */
void *calloc_owner_in(Allocations *memory, size_t size, void (*release)(void *object));

/* Frees every allocation, the latest first. */
void allocations_free(Allocations *memory);

/* Reports an allocation that failed. */
static inline int allocations_status(const Allocations *memory, starling_error *error)
{
    return memory->failed ? NO_MEMORY(error) : 0;
}

#endif
