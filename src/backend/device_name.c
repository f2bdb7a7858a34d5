#include "backend/device_name.h"

#include "backend/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool take(const char **cursor, const char *word)
{
    bool found = strncmp(*cursor, word, strlen(word)) == 0;
    *cursor += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **cursor, int least, int *number)
{
    size_t digits = strspn(*cursor, "0123456789");
    long value = digits ? strtol(*cursor, NULL, 10) : -1;
    *cursor += digits;
    *number = (int)value;
    return value >= least && value <= LARGEST_DEVICE_NUMBER;
}

static bool parse(const char *cursor, size_t length, DeviceName *name)
{
    const char *end = cursor + length;
    if (length >= sizeof name->text)
        return false;
    snprintf(name->text, sizeof name->text, "%.*s", (int)length, cursor);
    name->processor = take(&cursor, "cuda:") ? PROCESSOR_GPU : PROCESSOR_CPU;
    bool is_known = is_gpu(name) ? take_number(&cursor, 0, &name->ordinal) : take(&cursor, "cpu");
    return is_known && (!take(&cursor, "/") || take_number(&cursor, 1, &name->size)) &&
           cursor == end;
}

int device_list_add(DeviceList *list, const char *text, starling_error *error)
{
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        DeviceName name = {0};
        if (!parse(text, length, &name))
            return BAD_INPUT(
                error,
                "\"%.*s\" is not a device. Write cuda:0, cuda:0/32 (a slice of 32 "
                "multiprocessors), cpu, or cpu/4 (four threads), with numbers up to %d",
                (int)length, text, LARGEST_DEVICE_NUMBER);
        if (list->count == MOST_DEVICES)
            return BAD_INPUT(error, "there can be at most %d devices", MOST_DEVICES);
        for (const DeviceName *other = list->names; other < list->names + list->count; other++)
            if (share_a_card(other, &name))
                name.offset += other->size;
        list->names[list->count++] = name;
        text += length;
    } while (*text++);
    return 0;
}

DeviceName gpu_name(int ordinal)
{
    DeviceName name = {PROCESSOR_GPU, .ordinal = ordinal};
    snprintf(name.text, sizeof name.text, "cuda:%d", ordinal);
    return name;
}

DeviceList usable_gpus(void)
{
    DeviceList list = {0};
    starling_error ignored;
    int count = 0;
    gpu_count(&count, &ignored);
    for (int ordinal = 0; ordinal < count && ordinal < MOST_DEVICES; ordinal++) {
        Card card;
        if (!gpu_describe(ordinal, &card, &ignored) && !gpu_check_usable(&card, &ignored))
            list.names[list.count++] = gpu_name(ordinal);
    }
    return list;
}
