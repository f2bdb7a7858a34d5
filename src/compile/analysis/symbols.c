/* A hash table whose buckets are chains through one list, from the newest entry to the oldest. */
#include "compile/analysis/symbols.h"

#include "base/hash.h"
#include "base/list.h"

/* Its item follows it. */
typedef struct Entry {
    Token name;
    int space, earlier;
} Entry;

static Entry *entry_at(const Symbols *symbols, int64_t index)
{
    return (Entry *)(symbols->entries + (size_t)index * (sizeof(Entry) + symbols->item_bytes));
}

static int bucket_of(Token name, int space)
{
    return (int)(hash_bytes((uint64_t)space, name.start, name.length) % SYMBOL_BUCKETS);
}

void symbols_add(Symbols *symbols, Token name, int space, const void *item)
{
    if (!list_reserve(&symbols->entries, &symbols->capacity, symbols->count + 1,
                      sizeof(Entry) + symbols->item_bytes)) {
        symbols->failed = true;
        return;
    }
    int *latest = &symbols->latest[bucket_of(name, space)];
    Entry *entry = entry_at(symbols, symbols->count++);
    *entry = (Entry){name, space, *latest};
    memcpy(entry + 1, item, symbols->item_bytes);
    *latest = (int)symbols->count;
}

void *symbols_find(const Symbols *symbols, Token name, int space)
{
    for (int number = symbols->latest[bucket_of(name, space)]; number;) {
        Entry *entry = entry_at(symbols, number - 1);
        if (entry->space == space && token_equals(entry->name, name))
            return entry + 1;
        number = entry->earlier;
    }
    return NULL;
}

void symbols_truncate(Symbols *symbols, int64_t count)
{
    while (symbols->count > count) {
        const Entry *entry = entry_at(symbols, --symbols->count);
        symbols->latest[bucket_of(entry->name, entry->space)] = entry->earlier;
    }
}

void symbols_free(Symbols *symbols)
{
    free(symbols->entries);
}
