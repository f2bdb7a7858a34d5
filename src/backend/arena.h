/* Device memory that is given back all at once. An arena without a device only counts, which is
 * how `starling check` predicts memory by the very code that takes it. */
#ifndef STARLING_BACKEND_ARENA_H
#define STARLING_BACKEND_ARENA_H

#include "backend/device.h"

typedef struct Allocation Allocation;

/* Set `device` and `error`, take several blocks, and then look at `status` once. */
typedef struct Arena {
    Device *device;
    starling_error *error; /* where a failure goes */
    int status;            /* of the first failure, after which nothing more is taken */
    int64_t bytes;         /* of DEVICE_MEMORY */
    int64_t reserved;      /* the same as a GPU's driver rounds it */
    Allocation *allocations;
} Arena;

/* Allocates `bytes`, aligned to 64 and not cleared. NULL on failure, or if it only counts. */
void *arena_take(Arena *arena, int64_t bytes, MemoryKind kind);

/* Clears a part of what arena_take gave, and waits. Does nothing after a failure. */
void arena_zero(Arena *arena, char *memory, int64_t bytes);

/* Frees all the blocks and forgets any failure. Call it on the device's thread. */
void arena_clear(Arena *arena);

/* The most that a GPU's driver reserves for an allocation of `bytes`. */
int64_t arena_rounded(int64_t bytes);

/* What all the arenas of this process have reserved on card `ordinal`. Thread safe. */
int64_t arena_card_bytes(int ordinal);

#endif
