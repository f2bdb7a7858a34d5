#include "methods/auto/visited.h"

#include "base/hash.h"
#include "base/number.h"

#include <stdlib.h>

enum { MOST_BYTES = 24 << 20, FIRST_CAPACITY = 256 };

typedef struct Record {
    uint64_t hash;
    Score score;
    double constraints[];
} Record;

static size_t record_bytes(const Visited *visited)
{
    return sizeof(Record) + (size_t)visited->constraint_count * sizeof(double);
}

static Record *record_at(const Visited *visited, int record)
{
    return (Record *)(visited->records + (size_t)record * record_bytes(visited));
}

Visited visited_begin(const UnitBox *box)
{
    Visited visited = {.points = 1, .constraint_count = box->constraint_count};
    for (int i = 0, placed = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        if (!coordinate->levels)
            return (Visited){0};
        visited.points *= (double)(coordinate->levels - placed);
        placed = coordinate->is_permuted ? (placed + 1) % (int)coordinate->levels : 0;
    }
    visited.most = (int)(MOST_BYTES / record_bytes(&visited));
    return visited;
}

void visited_free(Visited *visited)
{
    free(visited->records);
    free(visited->table);
    *visited = (Visited){0};
}

static uint64_t hash_of(const UnitBox *box, const double *point)
{
    uint64_t hash = 1;
    for (int i = 0; i < box->dimension; i++)
        hash = hash_step(hash_step(hash, (uint64_t)(point[i] * (double)box->coordinates[i].levels)),
                         0);
    return hash;
}

/* The entry of the table that has this hash, or else the free one where it would go. */
static int *entry_of(const Visited *visited, uint64_t hash)
{
    const uint64_t mask = 2 * (uint64_t)visited->capacity - 1;
    uint64_t at = hash & mask;
    while (visited->table[at] && record_at(visited, visited->table[at] - 1)->hash != hash)
        at = (at + 1) & mask;
    return &visited->table[at];
}

int visited_find(const Visited *visited, const UnitBox *box, const double *point)
{
    return visited->count ? *entry_of(visited, hash_of(box, point)) - 1 : NO_RECORD;
}

static int grow(Visited *visited, starling_error *error)
{
    const int capacity = (int)larger(2 * (int64_t)visited->capacity, FIRST_CAPACITY);
    char *records =
        realloc(visited->records, (size_t)smaller(capacity, visited->most) * record_bytes(visited));
    visited->records = records ? records : visited->records;
    int *table = records ? calloc(2 * (size_t)capacity, sizeof *table) : NULL;
    if (!table)
        return NO_MEMORY(error);
    free(visited->table);
    visited->table = table;
    visited->capacity = capacity;
    for (int i = 0; i < visited->count; i++)
        *entry_of(visited, record_at(visited, i)->hash) = i + 1;
    return 0;
}

static int add_hash(Visited *visited, uint64_t hash, starling_error *error)
{
    if (visited->count == visited->capacity)
        TRY(grow(visited, error));
    memset(record_at(visited, visited->count), 0, record_bytes(visited));
    record_at(visited, visited->count)->hash = hash;
    *entry_of(visited, hash) = ++visited->count;
    return 0;
}

int visited_add(Visited *visited, const UnitBox *box, const double *point, int *record,
                starling_error *error)
{
    *record = visited->count < visited->most ? visited->count : NO_RECORD;
    return *record == NO_RECORD ? 0 : add_hash(visited, hash_of(box, point), error);
}

void visited_store(const Visited *visited, int record, Evaluation evaluation)
{
    Record *own = record_at(visited, record);
    own->score = evaluation.score;
    for (int k = 0; k < visited->constraint_count; k++)
        own->constraints[k] = evaluation.constraints[k];
}

Evaluation visited_evaluation(const Visited *visited, int record)
{
    const Record *own = record_at(visited, record);
    return (Evaluation){own->score, own->constraints};
}

int visited_serialize(Visited *visited, Codec *codec, starling_error *error)
{
    int count = visited->count;
    codec_int(codec, &count, visited->most);
    for (int i = 0; i < count && !codec->is_damaged; i++) {
        uint64_t hash = codec->is_reading ? 0 : record_at(visited, i)->hash;
        codec_word(codec, &hash);
        if (codec->is_reading)
            TRY(add_hash(visited, hash, error));
        codec_scores(codec, &record_at(visited, i)->score, 1);
        codec_doubles(codec, record_at(visited, i)->constraints, (size_t)visited->constraint_count);
    }
    return codec_status(codec, error);
}
