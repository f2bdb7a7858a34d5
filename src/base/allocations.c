#include "base/allocations.h"

#include <stdint.h>
#include <stdlib.h>

void *allocate(Allocations *memory, size_t count, size_t size)
{
    const size_t head = _Alignof(max_align_t);
    void **block =
        !size || count <= (SIZE_MAX - head) / size ? calloc(1, head + count * size) : NULL;
    memory->failed |= !block;
    if (!block)
        return NULL;
    *block = memory->latest;
    memory->latest = block;
    return (char *)block + head;
}

void allocations_free(Allocations *memory)
{
    for (void **block; (block = memory->latest); free(block))
        memory->latest = *block;
}
