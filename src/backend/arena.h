/* Device memory that is given back all at once. An arena without a device only counts, which is
 * how `starling check` predicts memory by the very code that takes it. */
#ifndef STARLING_BACKEND_ARENA_H
#define STARLING_BACKEND_ARENA_H

#include "backend/device.h"

typedef struct Allocation Allocation;

typedef struct Arena {
    Device *device;
    starling_error *error; /* where a failure goes */
    int status;            /* of the first failure, after which nothing more is taken */
    int64_t bytes;         /* on the device */
    int64_t reserved;      /* the same as a GPU's driver rounds it */
    Allocation *allocations;
} Arena;

/* Aligned to 64 bytes and not cleared. NULL on failure. */
void *arena_take(Arena *arena, int64_t bytes, MemoryKind kind);

/* Clears a part of what arena_take gave, and waits. Does nothing after a failure. */
void arena_zero(Arena *arena, char *memory, int64_t bytes);

void arena_clear(Arena *arena);

/* What a GPU's driver reserves for an allocation, at most. */
int64_t arena_rounded(int64_t bytes);

/* What all arenas of this process have reserved on a card. */
int64_t arena_card_bytes(int ordinal);

#endif
