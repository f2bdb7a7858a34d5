#include "double.h"

#include "base/number.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct Header {
    char *mapping;
    size_t mapped, bytes, unused;
} Header;

void *double_allocate(size_t bytes)
{
    const int64_t page = sysconf(_SC_PAGESIZE), padded = round_up((int64_t)bytes, 16);
    const size_t usable = (size_t)round_up(padded + (int64_t)sizeof(Header), page);
    char *mapping = mmap(NULL, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, usable, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    char *memory = mapping + usable - padded;
    ((Header *)memory)[-1] = (Header){mapping, usable + page, bytes, 0};
    for (int64_t word = 0; word < padded / 4; word++)
        ((uint32_t *)memory)[word] = DOUBLE_RUBBISH;
    return memory;
}

size_t double_release(void *memory)
{
    Header header = ((Header *)memory)[-1];
    munmap(header.mapping, header.mapped);
    return header.bytes;
}
