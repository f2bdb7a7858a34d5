#include "device/arena.h"

#include "base/number.h"

#include <stdlib.h>

struct Allocation {
    Allocation *next;
    void *memory;
    MemoryKind kind;
};

void *arena_take(Arena *arena, int64_t bytes, MemoryKind kind)
{
    Device *device = arena->device;
    bytes = round_up(larger(bytes, 1), 64);
    int64_t counted = kind == DEVICE_MEMORY ? bytes : 0;
    if (!device)
        arena->bytes += counted;
    if (!device || arena->status)
        return NULL;
    Allocation *allocation = calloc(1, sizeof *allocation);
    arena->status = allocation ? device->backend->allocate(device, bytes, kind, &allocation->memory,
                                                           arena->error)
                               : NO_MEMORY(arena->error);
    if (arena->status) {
        free(allocation);
        return NULL;
    }
    allocation->kind = kind;
    allocation->next = arena->allocations;
    arena->allocations = allocation;
    arena->bytes += counted;
    device->held_bytes += counted;
    device->peak_bytes = larger(device->peak_bytes, device->held_bytes);
    return allocation->memory;
}

void arena_clear(Arena *arena)
{
    for (Allocation *allocation; (allocation = arena->allocations); free(allocation)) {
        arena->allocations = allocation->next;
        arena->device->backend->release(arena->device, allocation->memory, allocation->kind);
    }
    if (arena->device)
        arena->device->held_bytes -= arena->bytes;
    arena->bytes = 0;
    arena->status = 0;
}
