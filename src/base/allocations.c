#include "base/allocations.h"

#include <stdint.h>
#include <stdlib.h>

struct HostBlock {
    HostBlock *earlier;
    void (*release)(void *object);
    max_align_t content[];
};

void *calloc_in(Allocations *memory, size_t count, size_t size)
{
    const bool fits = !size || count <= (SIZE_MAX - sizeof(HostBlock)) / size;
    HostBlock *block = fits ? calloc(1, sizeof(HostBlock) + count * size) : NULL;
    memory->failed |= !block;
    if (!block)
        return NULL;
    block->earlier = memory->latest;
    memory->latest = block;
    return block->content;
}

void *calloc_owner_in(Allocations *memory, size_t size, void (*release)(void *object))
{
    void *object = calloc_in(memory, 1, size);
    if (object)
        memory->latest->release = release;
    return object;
}

void allocations_free(Allocations *memory)
{
    for (HostBlock *block; (block = memory->latest); free(block)) {
        memory->latest = block->earlier;
        if (block->release)
            block->release(block->content);
    }
}
