#include "eval/replicas.h"

#include "backend/readers.h"
#include "base/host.h"

#include <stdlib.h>

static bool is_generated(const Problem *problem, int field)
{
    return dataset_column(problem->pool->rows, problem->layout.columns[field])->function;
}

static Replica *replica_of(const Problem *problem, int member, int field)
{
    return &problem->pool->members[member].columns[problem->layout.columns[field]];
}

/* The first member at work on the same kind of processor, where there is a whole replica to share
 * or copy. Otherwise the member itself. */
static int source_of(const Problem *problem, int member)
{
    const Member *members = problem->pool->members, *own = &members[member];
    for (int seat = 0; !own->holding.is_spread && seat < problem->seat_count; seat++) {
        const DeviceName *name = &members[problem->members[seat]].name;
        if (name->processor != own->name.processor)
            continue;
        bool is_near = name->processor == PROCESSOR_CPU || name->ordinal == own->name.ordinal ||
                       cuda_can_reach(own->name.ordinal, name->ordinal);
        return is_near ? problem->members[seat] : member;
    }
    return member;
}

static bool borrows(const Problem *problem, int member)
{
    return problem->pool->members[member].name.processor == PROCESSOR_CPU &&
           source_of(problem, member) != member;
}

int64_t replicas_present_bytes(const Problem *problem, int member)
{
    const Layout *layout = &problem->layout;
    int64_t bytes = 0;
    for (int i = 0; i < layout->column_count; i++)
        if (is_first_use(layout, i) && replica_of(problem, member, i)->is_taken)
            bytes += arena_rounded(padded_bytes(problem_rows(problem), layout->column_bytes[i]));
    return bytes;
}

/* Kernels copy the padding too, so it must have been written. */
static char *take_held(Arena *arena, int64_t rows, int64_t row_bytes)
{
    char *memory = arena_take(arena, padded_bytes(rows, row_bytes), DEVICE_MEMORY);
    if (memory) {
        arena_zero(arena, memory, ROW_PADDING);
        arena_zero(arena, memory + rows * row_bytes, 2 * ROW_PADDING);
    }
    return memory;
}

/* Pinned memory is copied at the bus's full speed, but a machine must keep some that is not. */
static char *take_streamed(Arena *arena, int64_t bytes, int64_t all_bytes)
{
    const int64_t installed = host_installed_bytes();
    if (!arena->status && all_bytes > installed)
        arena->status = FAIL(arena->error, STARLING_NO_RESOURCE,
                             "%s of data would stay on the host, which has %s",
                             number_bytes(all_bytes).text, number_bytes(installed).text);
    if (arena->status)
        return NULL;
    char *pinned = all_bytes <= installed / 2 ? arena_take(arena, bytes, VISIBLE_MEMORY) : NULL;
    arena->status = 0;
    return pinned ? pinned : arena_take(arena, bytes, HOST_MEMORY);
}

/* The caller's own array, where it can serve as rows on the host. Only GPU kernels need padding. */
static char *lent_rows(const Problem *problem, int field)
{
    const Pool *pool = problem->pool;
    return (char *)dataset_in_place(pool->rows, problem->layout.columns[field], pool->precision);
}

int replicas_take(Problem *problem, int member, starling_error *error)
{
    const Layout *layout = &problem->layout;
    Member *own = &problem->pool->members[member];
    const int64_t first = holding_first_row(&own->holding), end = holding_end_row(&own->holding);
    const int64_t held_end = holding_held_end_row(&own->holding);
    own->data.device = own->device;
    own->data.error = error;
    for (int i = 0; !borrows(problem, member) && i < layout->column_count; i++) {
        Replica *replica = replica_of(problem, member, i);
        const int64_t bytes = layout->column_bytes[i];
        if (replica->is_taken)
            continue;
        char *lent = lent_rows(problem, i);
        if (lent && own->name.processor == PROCESSOR_CPU) {
            *replica = (Replica){{lent, end > held_end ? lent : NULL}, .is_taken = true};
            continue;
        }
        char *held = held_end > first ? take_held(&own->data, held_end - first, bytes) : NULL;
        char *streamed =
            end > held_end && !lent && !is_generated(problem, i)
                ? take_streamed(&own->data, (end - held_end) * bytes, problem->streamed_bytes)
                : NULL;
        TRY(own->data.status);
        *replica = (Replica){
            {held ? origin_in(held, first, bytes) : NULL, streamed ? streamed - held_end * bytes
                                                          : end > held_end ? lent
                                                                           : NULL},
            .is_taken = true};
    }
    return 0;
}

/* Loading a column that is read whole would keep all of it on the host, beside the streamed rows.
 */
static int load_apart(Device *device, ColumnLoad load, int64_t row_bytes, starling_error *error)
{
    char *to = load.origin + load.first * row_bytes,
         *rows = malloc((size_t)(load.count * row_bytes));
    if (!rows)
        return NO_MEMORY(error);
    load.origin = rows - load.first * row_bytes;
    int status = read_column(&load, error);
    if (!status)
        status = device->backend->copy(device, to, rows, load.count * row_bytes, error);
    free(rows);
    return status;
}

static int fill_column(const Problem *problem, int member, const Member *source, int field,
                       starling_error *error)
{
    const Pool *pool = problem->pool;
    Member *own = &pool->members[member];
    const Backend *backend = own->device->backend;
    const Origin origin = replica_of(problem, member, field)->origin;
    const int64_t first = holding_first_row(&own->holding),
                  bytes = problem->layout.column_bytes[field];
    ColumnLoad load = {pool->rows,
                       problem->layout.columns[field],
                       pool->precision,
                       first,
                       holding_held_end_row(&own->holding) - first,
                       origin.device};
    const char *lent = lent_rows(problem, field);
    if (lent && own->name.processor == PROCESSOR_CPU) {
        own->filled_from = "host";
        return 0;
    }
    bool copied = false;
    if (source != own)
        TRY(backend->copy_from_peer(own->device, source->device,
                                    (Transfer){origin.device,
                                               source->columns[load.column].origin.device,
                                               load.count * bytes},
                                    &copied, error));
    if (!copied && load.count)
        TRY(problem->streamed_bytes && dataset_is_read_whole(pool->rows, load.column)
                ? load_apart(own->device, load, bytes, error)
                : backend->load_column(own->device, &load, error));
    own->filled_from = copied ? source->name.text : "host";
    own->device->uploaded_bytes += load.count * bytes;
    load.first += load.count;
    load.count = holding_end_row(&own->holding) - load.first;
    load.origin = origin.host;
    return load.count && !lent ? read_column(&load, error) : 0;
}

static void borrow_column(const Problem *problem, int member, int field)
{
    Member *own = &problem->pool->members[member];
    *replica_of(problem, member, field) = *replica_of(problem, source_of(problem, member), field);
    if (is_generated(problem, field))
        return;
    own->filled_from = "host";
    if (!lent_rows(problem, field))
        own->device->uploaded_bytes += problem_rows(problem) * problem->layout.column_bytes[field];
}

/* Those without a source go first. The driver is asked once, so that nobody misses both turns. */
typedef struct Turn {
    int sources[MOST_DEVICES]; /* by seat */
    bool is_second;
} Turn;

static int fill(Problem *problem, int seat, void *context, starling_error *error)
{
    const int member = problem->members[seat];
    const Turn *turn = context;
    if ((turn->sources[seat] != member) != turn->is_second)
        return 0;
    for (int i = 0; i < problem->layout.column_count; i++) {
        Replica *replica = replica_of(problem, member, i);
        if (!replica->is_filled && borrows(problem, member))
            borrow_column(problem, member, i);
        else if (!replica->is_filled && !is_generated(problem, i))
            TRY(fill_column(problem, member, &problem->pool->members[turn->sources[seat]], i,
                            error));
        replica->is_filled = true;
        problem->programs[member].origins[i] = replica->origin;
    }
    return 0;
}

int replicas_fill(Problem *problem, starling_error *error)
{
    const Layout *layout = &problem->layout;
    int missing[STARLING_MOST_COLUMNS], count = 0;
    for (int i = 0; i < layout->column_count; i++) {
        bool is_missing = false;
        for (int seat = 0; seat < problem->seat_count; seat++)
            is_missing |= !replica_of(problem, problem->members[seat], i)->is_filled;
        if (is_missing)
            missing[count++] = layout->columns[i];
    }
    TRY(dataset_prepare(problem->pool->rows, missing, count, error));
    Turn turn = {0};
    for (int seat = 0; seat < problem->seat_count; seat++)
        turn.sources[seat] = source_of(problem, problem->members[seat]);
    TRY(problem_run(problem, fill, &turn, error));
    turn.is_second = true;
    return problem_run(problem, fill, &turn, error);
}

static int generate(Problem *problem, int seat, void *context, starling_error *error)
{
    (void)context;
    const int member = problem->members[seat];
    if (borrows(problem, member) &&
        replica_of(problem, member, 0)->origin.device ==
            replica_of(problem, source_of(problem, member), 0)->origin.device)
        return 0;
    return program_generate(&problem->programs[member], error);
}

int replicas_generate(Problem *problem, starling_error *error)
{
    bool is_stale = false;
    uint64_t maker = problem->code_hash;
    for (int i = 0; i < problem->cost->table_count; i++)
        maker ^= problem->cost->tables[i].key;
    for (int i = 0; problem->layout.has_generated && i < problem->layout.column_count; i++) {
        for (int seat = 0; is_generated(problem, i) && seat < problem->seat_count; seat++) {
            Replica *replica = replica_of(problem, problem->members[seat], i);
            is_stale |= replica->maker != maker;
            replica->maker = maker;
        }
    }
    return is_stale ? problem_compute(problem, generate, NULL, error) : 0;
}
