/* Lists from malloc that grow as items are added. */
#ifndef STARLING_BASE_LIST_H
#define STARLING_BASE_LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for `needed` items of `item_bytes` each, at least doubling the list if it must grow.
 * `list` is the address of the pointer to the items, which may move, and `*capacity` is the room
 * that they have. Returns false, and changes nothing, if memory runs out. */
static inline bool list_reserve(void *list, int64_t *capacity, int64_t needed, size_t item_bytes)
{
    if (needed <= *capacity)
        return true;
    void *items = NULL;
    memcpy(&items, list, sizeof items);
    if (!(items = realloc(items, (size_t)(needed + *capacity) * item_bytes)))
        return false;
    memcpy(list, &items, sizeof items);
    *capacity += needed;
    return true;
}

#endif
