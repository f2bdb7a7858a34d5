#include "runtime/memory/plan.h"

#include "backend/arena.h"
#include "model/features.h"

#include <math.h>

const char *const PLACEMENT_NAMES[] = {"auto", "replicate", "shard", "stream", NULL};

/* The driver's own memory, fitted to an H200 and rounded up. A context has a stack for every thread
 * that the card can hold, state for each multiprocessor, and page tables for the data. */
enum {
    USUAL_STACK = 1024,
    CONTEXT_A_MULTIPROCESSOR = 2 << 20,
    CONTEXT_A_CARD = 8 << 20, /* for the streams of loading */
    CONTEXT_A_DEVICE = 2 << 20,
    CONTEXT_A_SLICE = 6 << 20,
    DATA_PER_PAGE_TABLE = 512
};

enum {
    FEWEST_AT_ONCE = 32,    /* particles; with less room the data is not worth replicating */
    FEWEST_BANDS_EACH = 16, /* for devices with replicas to share out the rows */
    LEAST_SCRATCH = 32 << 20,
    DATA_PER_SCRATCH = 25, /* scratch may also be 4% of the data */
    MOST_CUSTOM_SCRATCH = 1 << 30,
    ISLAND_SCRATCH = 512 << 20,
    LARGEST_SLAB = 128 << 20,
    ROOM_PER_SUBSETS = 3,
    ROOM_PER_PART = 8 /* spread, the scratch and each buffer take at most an eighth of the room */
};

static const int64_t UNLIMITED = INT64_MAX / 4;

CardNeed plan_card_need(const Plan *plan, int index)
{
    const DevicePlan *own = &plan->devices[index];
    const int64_t threads = (int64_t)own->card->multiprocessors * own->card->threads_each;
    int64_t mapped = plan->rows * plan->layout->row_bytes;
    for (int i = 0; i < plan->layout->table_count; i++)
        mapped += plan->layout->table_bytes[i];
    mapped = smaller(mapped, own->card->total_bytes);
    CardNeed need = {.context = CONTEXT_A_CARD + threads * USUAL_STACK +
                                (int64_t)own->card->multiprocessors * CONTEXT_A_MULTIPROCESSOR,
                     .local = threads * larger(round_up(own->stack_bytes, 16) - USUAL_STACK, 0),
                     .other = own->taken};
    for (const DevicePlan *other = plan->devices; other < plan->devices + plan->count; other++) {
        if (!share_a_card(own->name, other->name))
            continue;
        need.context += CONTEXT_A_DEVICE + mapped / DATA_PER_PAGE_TABLE +
                        (other->name->size ? CONTEXT_A_SLICE : 0);
        need.data += other->data.reserved;
        need.work += other->work.reserved;
    }
    need.total = need.context + need.local + need.data + need.work + need.other;
    return need;
}

/* A device's equal part of what its card has for data and work. */
static int64_t room_of(const Plan *plan, int index)
{
    const DevicePlan *own = &plan->devices[index];
    int sharers = 0;
    for (int i = 0; i < plan->count; i++)
        sharers += share_a_card(own->name, plan->devices[i].name);
    if (!sharers)
        return UNLIMITED;
    const CardNeed need = plan_card_need(plan, index);
    return larger(own->allowed - need.context - need.local - need.other, 0) / sharers;
}

bool is_first_use(const Layout *layout, int field)
{
    for (int earlier = 0; earlier < field; earlier++)
        if (layout->columns[earlier] == layout->columns[field])
            return false;
    return true;
}

static void add_block(Footprint *all, int64_t bytes)
{
    all->bytes += bytes;
    all->reserved += arena_rounded(bytes);
}

/* Of the tables, and of so many rows. */
static Footprint data_footprint(const Layout *layout, int64_t rows)
{
    Footprint all = {0};
    for (int i = 0; i < layout->table_count; i++)
        add_block(&all, round_up(layout->table_bytes[i], 64));
    for (int i = 0; rows && i < layout->column_count; i++)
        if (is_first_use(layout, i))
            add_block(&all, padded_bytes(rows, layout->column_bytes[i]));
    return all;
}

/* Fills in the device's footprints, and returns their sum. */
static int64_t set_footprints(const Plan *plan, DevicePlan *device, Workload workload)
{
    const ShardRows rows = shard_rows(&device->shard);
    device->data = data_footprint(plan->layout, rows.held_end - rows.first);
    if (plan->footprint)
        device->work = plan->footprint(plan->cost, plan->layout, device, workload);
    return device->data.reserved + device->work.reserved;
}

/* The scratch limit where memory is not short. */
static int64_t usual_scratch(const Plan *plan)
{
    if (plan->layout->is_custom || plan->layout->each.axes)
        return plan->footprint ? MOST_CUSTOM_SCRATCH : 0;
    if (plan->layout->islands.axes)
        return ISLAND_SCRATCH;
    return larger(LEAST_SCRATCH, plan->rows * plan->layout->row_bytes / DATA_PER_SCRATCH);
}

/* It is judged by the largest batch, so that a new swarm size never moves the data. */
static bool fits(const Plan *plan, DevicePlan *device, int64_t room)
{
    Workload largest = plan->workload;
    largest.count = largest.is_resident ? largest.count : INT32_MAX;
    return set_footprints(plan, device, largest) <= room;
}

static StarlingView view_for(const Plan *plan, Processor processor)
{
    const Tuning tuning = tuning_for(plan->layout, (Target){.processor = processor});
    return plan->rows ? view_of(&tuning, plan->rows) : (StarlingView){0};
}

bool plan_pays_for_exchanges(const Plan *plan, int exchanges)
{
    /* The instructions for a point on a device, beside which the exchange of one total is small. */
    static const double LEAST_WORK[] = {[PROCESSOR_CPU] = 1e5, [PROCESSOR_GPU] = 1e8};
    const double least = LEAST_WORK[plan->devices[0].name->processor] * plan->layout->total_count;
    return (double)plan->rows * term_work(plan->layout) / plan->count >= least * exchanges;
}

/* Whether devices with replicas may divide the rows of a batch among them. Not with tallies: each
 * replica has the same sample of the rows, so the counts of it would not add up. */
static bool may_read_part(const Plan *plan)
{
    for (int i = 1; i < plan->count; i++)
        if (plan->devices[i].name->processor != plan->devices[0].name->processor)
            return false;
    return is_scanned(plan->layout) && plan->count > 1 &&
           plan->count * FEWEST_BANDS_EACH <= STARLING_MOST_BANDS && !plan->layout->tally_words &&
           plan_pays_for_exchanges(plan, 1);
}

/* Gives the device a whole replica. Says whether that leaves room for batches of a useful size. */
static bool replicate(const Plan *plan, DevicePlan *device, int64_t room)
{
    device->shard = shard_whole(view_for(plan, device->name->processor));
    device->shard.may_read_part = may_read_part(plan);
    device->scratch_limit = usual_scratch(plan);
    return set_footprints(plan, device,
                          (Workload){.count = smaller(plan->workload.count, FEWEST_AT_ONCE)}) <=
           room;
}

/* Keeps on the device as many chunks, up to `most`, as fit beside the work. */
static void hold_most(const Plan *plan, DevicePlan *device, int most, int64_t room)
{
    Shard *shard = &device->shard;
    const int first = band_chunk(&shard->view, shard->bands.first);
    int low = 0;
    while (low < most) {
        int middle = (low + most + 1) / 2;
        shard->held_end = first + middle;
        if (fits(plan, device, room))
            low = middle;
        else
            most = middle - 1;
    }
    shard->held_end = first + low;
}

/* The bands that a device could hold. Its scratch is counted in full, whatever it will hold. */
static int capacity_of(const Plan *plan, DevicePlan *device, StarlingView view, int64_t room)
{
    DevicePlan least = {.card = device->card, .shard = shard_whole(view), .scratch_limit = 1};
    least.shard.is_spread = true;
    set_footprints(plan, &least, (Workload){.count = 1});
    const int64_t limit = device->scratch_limit =
        smaller(usual_scratch(plan), room / ROOM_PER_PART);
    const int64_t spare = room - larger(limit + limit / 4, least.work.reserved);
    int bands = view.bands;
    while (bands && data_footprint(plan->layout, band_row(&view, bands)).reserved > spare)
        bands--;
    return bands;
}

/* A device, or a rank with all its devices. */
typedef struct Taker {
    double capacity, speed; /* the first in bands */
} Taker;

/* Each band goes to the taker that would finish soonest, among those with room. What is left over
 * has to be streamed, and is shared evenly. */
static void assign_bands(const Taker *takers, int count, int bands, int *counts)
{
    for (int i = 0; i < count; i++)
        counts[i] = 0;
    while (bands--) {
        int best = 0;
        for (int i = 1; i < count; i++) {
            double excess = fmax(counts[i] + 1 - takers[i].capacity, 0);
            double least = fmax(counts[best] + 1 - takers[best].capacity, 0);
            if (excess != least
                    ? excess < least
                    : (counts[i] + 1) / takers[i].speed < (counts[best] + 1) / takers[best].speed)
                best = i;
        }
        counts[best]++;
    }
}

/* Gives the device `shard`. If that has more than `capacity` bands, the end of it is streamed. */
static void set_shard(const Plan *plan, DevicePlan *device, Shard shard, int capacity, int64_t room)
{
    const StarlingView *view = &shard.view;
    const int first = band_chunk(view, shard.bands.first), end = band_chunk(view, shard.bands.end);
    shard.held_end = end;
    device->shard = shard;
    if (plan->placement == PLACE_SHARD || shard.bands.end - shard.bands.first <= capacity)
        return;
    const int64_t chunk_bytes = larger(chunk_row(view, 1) * plan->layout->row_bytes, 1);
    const int64_t slab = smaller(LARGEST_SLAB, room / ROOM_PER_PART) / chunk_bytes;
    /* Even a little data goes in several slabs, so that copies overlap kernels. */
    device->shard.slab_chunks =
        (int)larger(smaller(slab, divide_up(end - first, ROOM_PER_PART)), 1);
    hold_most(plan, device, plan->wanted == PLACE_STREAM ? 0 : end - first - 1, room);
}

/* Divides the bands among the ranks, and then this rank's among its devices. CPUs and GPUs can only
 * merge their sums if they cut the rows alike, and the CPU's way suits both. */
static int spread(Plan *plan, const int64_t *rooms, starling_error *error)
{
    bool has_cpu = false;
    for (int i = 0; i < plan->count; i++)
        has_cpu |= !is_gpu(plan->devices[i].name);
    TRY(cluster_any(plan->cluster, &has_cpu, error));
    const StarlingView view = view_for(plan, has_cpu ? PROCESSOR_CPU : PROCESSOR_GPU);

    Taker own[MOST_DEVICES] = {0}, ranks[MOST_RANKS] = {0}, sum = {0};
    for (int i = 0; i < plan->count; i++) {
        int capacity = capacity_of(plan, &plan->devices[i], view, rooms[i]);
        own[i] = (Taker){plan->wanted == PLACE_STREAM ? 0 : capacity, plan->devices[i].speed};
        sum = (Taker){sum.capacity + own[i].capacity, sum.speed + own[i].speed};
    }
    TRY(cluster_gather(plan->cluster, 0, &sum, sizeof sum, ranks, error));
    const starling_cluster *link = &plan->cluster->link;
    int by_rank[MOST_RANKS] = {0}, by_device[MOST_DEVICES] = {0}, band = 0;
    assign_bands(ranks, link->size, view.bands, by_rank);
    assign_bands(own, plan->count, by_rank[link->rank], by_device);
    plan->row_cluster = link->size > 1 ? plan->cluster : NULL;
    double capacity = 0;
    for (int rank = 0; rank < link->size; rank++) {
        capacity += ranks[rank].capacity;
        band += rank < link->rank ? by_rank[rank] : 0;
    }
    plan->placement = plan->wanted             ? plan->wanted
                      : capacity >= view.bands ? PLACE_SHARD
                                               : PLACE_STREAM;
    for (int i = 0; i < plan->count; band += by_device[i++])
        set_shard(plan, &plan->devices[i],
                  (Shard){view, {band, band + by_device[i]}, .is_spread = true},
                  (int)own[i].capacity, rooms[i]);
    return 0;
}

static bool needs_all_rows(const Plan *plan)
{
    return plan->cost->cuda || plan->cost->plugin;
}

static int plan_workload(Plan *plan, starling_error *error)
{
    int64_t rooms[MOST_DEVICES] = {0};
    bool lacks_room = false;

    const char *placement = plan->wanted > PLACE_REPLICATE ? PLACEMENT_NAMES[plan->wanted] : NULL;
    TRY(features_check(&(Features){plan->cost, plan->layout->has_rows, .placement = placement},
                       error));
    for (int i = 0; i < plan->count; i++) {
        rooms[i] = room_of(plan, i);
        plan->devices[i].subset_limit = rooms[i] / ROOM_PER_SUBSETS;
        lacks_room |= !replicate(plan, &plan->devices[i], rooms[i]);
    }
    TRY(cluster_any(plan->cluster, &lacks_room, error));
    plan->placement = PLACE_REPLICATE;
    plan->row_cluster = NULL;
    if (!needs_all_rows(plan) && plan->rows && plan->layout->row_bytes &&
        (plan->wanted ? plan->wanted != PLACE_REPLICATE : lacks_room))
        TRY(spread(plan, rooms, error));
    for (int i = 0; i < plan->count; i++) {
        DevicePlan *device = &plan->devices[i];
        if (!fits(plan, device, rooms[i]))
            device->subset_limit = 0;
        while (!fits(plan, device, rooms[i]) && device->scratch_limit > 1)
            device->scratch_limit /= 2;
        set_footprints(plan, device, plan->workload);
    }
    return 0;
}

int plan_make(Plan *plan, starling_error *error)
{
    TRY(plan_workload(plan, error));
    if (!plan->workload.pso_runs)
        return 0;
    bool lacks_room = plan_check(plan, &(starling_error){0});
    TRY(cluster_any(plan->cluster, &lacks_room, error));
    if (!lacks_room)
        return 0;
    plan->workload = (Workload){.count = plan->workload.count};
    return plan_workload(plan, error);
}

int plan_check_device(const Plan *plan, int index, starling_error *error)
{
    const DevicePlan *own = &plan->devices[index];
    const CardNeed need = plan_card_need(plan, index);
    if (!is_gpu(own->name) || need.total <= own->allowed)
        return 0;
    const bool could_stream = plan->layout->has_rows && !needs_all_rows(plan) && plan->wanted &&
                              plan->wanted != PLACE_STREAM;
    return FAIL(error, STARLING_NO_RESOURCE,
                "cuda:%d needs %s, but %s %s. That is %s for the context, %s of kernels' local "
                "memory, %s of data, %s for the swarm and buffers, and %s already in use%s",
                own->name->ordinal, number_bytes(need.total).text, own->allowed_by,
                number_bytes(own->allowed).text, number_bytes(need.context).text,
                number_bytes(need.local).text, number_bytes(need.data).text,
                number_bytes(need.work).text, number_bytes(need.other).text,
                could_stream ? ". Data that does not fit can be streamed, but not with this "
                               "memory.placement"
                             : "");
}

int plan_check(const Plan *plan, starling_error *error)
{
    for (int i = 0; i < plan->count; i++)
        TRY(plan_check_device(plan, i, error));
    return 0;
}
