#include "backend/arena.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { GRANULE = 2 << 20 };

struct Allocation {
    Allocation *next;
    void *memory;
    MemoryKind kind;
};

static atomic_int_fast64_t card_bytes[LARGEST_DEVICE_NUMBER + 1];

/* Small allocations share granules. */
int64_t arena_rounded(int64_t bytes)
{
    return bytes < GRANULE ? power_of_two_above(bytes) : round_up(bytes, GRANULE);
}

int64_t arena_card_bytes(int ordinal)
{
    return card_bytes[ordinal];
}

/* Returns the card's new total, which is 0 for a CPU. */
static int64_t count_on_card(const Device *device, int64_t change)
{
    const DeviceName *name = &device->name;
    return is_gpu(name) ? atomic_fetch_add(&card_bytes[name->ordinal], change) + change : 0;
}

static int allocate(Arena *arena, int64_t bytes, int64_t reserved, Allocation *allocation)
{
    Device *device = arena->device;
    if (allocation->kind == HOST_MEMORY)
        return (allocation->memory = aligned_alloc(64, (size_t)bytes)) ? 0
                                                                       : NO_MEMORY(arena->error);
    int status = count_on_card(device, reserved) > device->ceiling && reserved
                     ? FAIL(arena->error, STARLING_NO_RESOURCE, "%s more would pass memory.limit",
                            number_bytes(bytes).text)
                     : device->backend->allocate(device, bytes, allocation->kind,
                                                 &allocation->memory, arena->error);
    if (status)
        count_on_card(device, -reserved);
    return status;
}

void *arena_take(Arena *arena, int64_t bytes, MemoryKind kind)
{
    Device *device = arena->device;
    bytes = round_up(larger(bytes, 1), 64);
    const int64_t counted = kind == DEVICE_MEMORY ? bytes : 0;
    const int64_t reserved = counted ? arena_rounded(counted) : 0;
    Allocation *allocation = NULL;
    if (device && !arena->status) {
        allocation = malloc(sizeof *allocation);
        if (allocation)
            *allocation = (Allocation){arena->allocations, NULL, kind};
        arena->status =
            allocation ? allocate(arena, bytes, reserved, allocation) : NO_MEMORY(arena->error);
    }
    if (arena->status) {
        free(allocation);
        return NULL;
    }
    arena->bytes += counted;
    arena->reserved += reserved;
    if (!allocation)
        return NULL;
    arena->allocations = allocation;
    device->held_bytes += counted;
    device->peak_bytes = larger(device->peak_bytes, device->held_bytes);
    return allocation->memory;
}

void arena_zero(Arena *arena, char *memory, int64_t bytes)
{
    Device *device = arena->device;
    if (device && !arena->status)
        arena->status = device_clear(device, memory, bytes, arena->error);
    if (device && !arena->status)
        arena->status = device_wait(device, arena->error);
}

void arena_clear(Arena *arena)
{
    for (Allocation *allocation; (allocation = arena->allocations); free(allocation)) {
        arena->allocations = allocation->next;
        if (allocation->kind == HOST_MEMORY)
            free(allocation->memory);
        else
            arena->device->backend->release(arena->device, allocation->memory, allocation->kind);
    }
    if (arena->bytes) {
        arena->device->held_bytes -= arena->bytes;
        count_on_card(arena->device, -arena->reserved);
    }
    arena->bytes = arena->reserved = 0;
    arena->status = 0;
}
