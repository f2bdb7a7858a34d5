/* What a cubin says of its kernels, read without a GPU. */
#include "base/number.h"
#include "compile/compile.h"

#include <elf.h>
#include <string.h>

/* The section .nv.info is a list of attributes: a format, a kind, two bytes of value or length. */
enum { SIZED_FORMAT = 4, LEAST_STACK_ATTRIBUTE = 0x12 };

static bool read_at(const Text *binary, uint64_t offset, void *value, size_t size)
{
    if (offset > binary->length || size > binary->length - offset)
        return false;
    memcpy(value, binary->data + offset, size);
    return true;
}

static int64_t largest_stack(const Text *binary, const Elf64_Shdr *section)
{
    struct {
        uint8_t format, kind;
        uint16_t length;
    } head;
    int64_t largest = 0;
    for (uint64_t at = 0;
         at < section->sh_size && read_at(binary, section->sh_offset + at, &head, sizeof head);
         at += sizeof head + (head.format == SIZED_FORMAT ? head.length : 0)) {
        int32_t function_and_bytes[2];
        if (head.format == SIZED_FORMAT && head.kind == LEAST_STACK_ATTRIBUTE &&
            read_at(binary, section->sh_offset + at + sizeof head, function_and_bytes,
                    sizeof function_and_bytes))
            largest = larger(largest, function_and_bytes[1]);
    }
    return largest;
}

int64_t binary_stack_bytes(const Text *binary)
{
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (!read_at(binary, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        !read_at(binary, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return 0;
    for (unsigned i = 0; i < header.e_shnum; i++) {
        char name[sizeof ".nv.info"];
        if (read_at(binary, header.e_shoff + i * sizeof section, &section, sizeof section) &&
            read_at(binary, names.sh_offset + section.sh_name, name, sizeof name) &&
            memcmp(name, ".nv.info", sizeof name) == 0)
            return largest_stack(binary, &section);
    }
    return 0;
}
