#include "eval/tables.h"

static Shelved *find(const Problem *problem, int member, int table)
{
    Shelf *shelf = &problem->pool->members[member].shelf;
    for (Shelved *item = shelf->items; item < shelf->items + shelf->count; item++)
        if (item->key == problem->cost->tables[table].key &&
            item->bytes == problem->layout.table_bytes[table])
            return item;
    return NULL;
}

static int owner_of(const Problem *problem, int member)
{
    const Member *members = problem->pool->members;
    for (int seat = 0; members[member].name.processor == PROCESSOR_CPU; seat++)
        if (problem_member(problem, seat)->name.processor == PROCESSOR_CPU)
            return problem->members[seat];
    return member;
}

bool tables_can_be_listed(const Problem *problem)
{
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Shelf *shelf = &problem_member(problem, seat)->shelf;
        if (shelf->count + problem->cost->table_count > COUNT_OF(shelf->items))
            return false;
    }
    return true;
}

int64_t tables_present_bytes(const Problem *problem, int member)
{
    int64_t bytes = 0;
    for (int i = 0; i < problem->cost->table_count; i++)
        bytes += find(problem, member, i) ? table_footprint(&problem->layout, i).reserved : 0;
    return bytes;
}

int tables_take(Problem *problem, int member, starling_error *error)
{
    Member *own = &problem->pool->members[member];
    own->data.device = own->device;
    own->data.error = error;
    for (int i = 0; owner_of(problem, member) == member && i < problem->cost->table_count; i++) {
        if (find(problem, member, i))
            continue;
        const int64_t bytes = problem->layout.table_bytes[i];
        void *lent = own->name.processor == PROCESSOR_CPU
                         ? (void *)dataset_in_place(problem->cost->tables[i].data, 0,
                                                    problem->layout.precision)
                         : NULL;
        void *memory = lent ? lent : arena_take(&own->data, bytes, DEVICE_MEMORY);
        TRY(own->data.status);
        own->shelf.items[own->shelf.count++] =
            (Shelved){problem->cost->tables[i].key, bytes, memory, lent != NULL};
    }
    return 0;
}

static bool is_missing(const Problem *problem, int member, int table)
{
    return owner_of(problem, member) == member && !find(problem, member, table)->is_filled;
}

int tables_count_missing(const Problem *problem, int table)
{
    int count = 0;
    for (int seat = 0; seat < problem->seat_count; seat++)
        count += is_missing(problem, problem->members[seat], table);
    return count;
}

static int fill(Problem *problem, int seat, void *context, starling_error *error)
{
    const int table = *(const int *)context, member = problem->members[seat];
    if (!is_missing(problem, member, table))
        return 0;
    Device *device = problem_device(problem, seat);
    Shelved *item = find(problem, member, table);
    const Dataset *data = problem->cost->tables[table].data;
    const ColumnLoad load = {data,        0, problem->layout.precision, 0, dataset_rows(data),
                             item->memory};
    TRY(device->backend->load_column(device, &load, error));
    device->uploaded_bytes += item->bytes;
    item->is_filled = true;
    return 0;
}

int tables_load(Problem *problem, int table, starling_error *error)
{
    Dataset *data = problem->cost->tables[table].data;
    int status = dataset_prepare(data, &(int){0}, 1, error);
    if (!status)
        status = problem_run(problem, fill, &table, error);
    dataset_release(data, 0);
    return status;
}

static int bind(Problem *problem, int seat, void *context, starling_error *error)
{
    (void)context;
    Program *program = problem_program(problem, seat);
    for (int i = 0; i < problem->cost->table_count; i++)
        program->tables[i] = find(problem, owner_of(problem, problem->members[seat]), i)->memory;
    return program_bind_tables(program, error);
}

int tables_bind(Problem *problem, starling_error *error)
{
    return problem->cost->table_count ? problem_run(problem, bind, NULL, error) : 0;
}
