#include "eval/plan.h"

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
    LARGEST_SLAB = 128 << 20,
    ROOM_PER_PART = 8 /* spread, the scratch and each buffer take at most an eighth of the room */
};

static const int64_t UNLIMITED = INT64_MAX / 4;

CardNeed plan_card_need(const Plan *plan, int berth)
{
    const Berth *own = &plan->berths[berth];
    const int64_t threads = (int64_t)own->card->multiprocessors * own->card->threads_each;
    int64_t mapped = plan->rows * plan->layout->row_bytes;
    for (int i = 0; i < plan->layout->table_count; i++)
        mapped += plan->layout->table_bytes[i];
    mapped = smaller(mapped, own->card->total_bytes);
    CardNeed need = {.context = CONTEXT_A_CARD + threads * USUAL_STACK +
                                (int64_t)own->card->multiprocessors * CONTEXT_A_MULTIPROCESSOR,
                     .local = threads * larger(round_up(own->stack_bytes, 16) - USUAL_STACK, 0),
                     .other = own->taken};
    for (const Berth *other = plan->berths; other < plan->berths + plan->count; other++) {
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

/* A berth's equal part of what its card has for data and work. */
static int64_t room_of(const Plan *plan, int berth)
{
    const Berth *own = &plan->berths[berth];
    int sharers = 0;
    for (int i = 0; i < plan->count; i++)
        sharers += share_a_card(own->name, plan->berths[i].name);
    if (!sharers)
        return UNLIMITED;
    const CardNeed need = plan_card_need(plan, berth);
    return larger(own->allowed - need.context - need.local - need.other, 0) / sharers;
}

bool is_first_use(const Layout *layout, int field)
{
    for (int earlier = 0; earlier < field; earlier++)
        if (layout->columns[earlier] == layout->columns[field])
            return false;
    return true;
}

Footprint table_footprint(const Layout *layout, int table)
{
    const int64_t bytes = round_up(layout->table_bytes[table], 64);
    return (Footprint){bytes, arena_rounded(bytes)};
}

static Footprint data_footprint(const Layout *layout, int64_t rows)
{
    Footprint all = {0};
    for (int i = 0; i < layout->table_count; i++) {
        all.bytes += table_footprint(layout, i).bytes;
        all.reserved += table_footprint(layout, i).reserved;
    }
    for (int i = 0; rows && i < layout->column_count; i++) {
        int64_t bytes = is_first_use(layout, i) ? padded_bytes(rows, layout->column_bytes[i]) : 0;
        all.bytes += bytes;
        all.reserved += bytes ? arena_rounded(bytes) : 0;
    }
    return all;
}

/* Fills in the berth's footprints, and returns their sum. */
static int64_t weigh(const Plan *plan, Berth *berth, Workload workload)
{
    const Holding *holding = &berth->holding;
    berth->data =
        data_footprint(plan->layout, holding_held_end_row(holding) - holding_first_row(holding));
    berth->work = program_footprint(plan->cost, plan->layout, holding, berth->allowance, workload);
    return berth->data.reserved + berth->work.reserved;
}

/* The largest batch stands for all, so that a new swarm size never moves the data. */
static bool fits(const Plan *plan, Berth *berth, int64_t room)
{
    return weigh(plan, berth,
                 plan->workload.is_resident ? plan->workload : (Workload){INT32_MAX, false}) <=
           room;
}

static StarlingView view_for(const Plan *plan, Processor processor)
{
    const Tuning tuning = tuning_for(plan->layout, processor);
    return plan->rows ? view_of(&tuning, plan->rows, (Sample){0}) : (StarlingView){0};
}

bool plan_pays_for_exchanges(const Plan *plan, int exchanges)
{
    /* The instructions for a point on a device, beside which the exchange of one total is small. */
    static const double LEAST_WORK[] = {[PROCESSOR_CPU] = 1e5, [PROCESSOR_GPU] = 1e8};
    const double least = LEAST_WORK[plan->berths[0].name->processor] * plan->layout->total_count;
    return (double)plan->rows * term_work(plan->layout) / plan->count >= least * exchanges;
}

/* Each replica has the same sample, so tallies of it would not add up. */
static bool may_read_part(const Plan *plan)
{
    for (int i = 1; i < plan->count; i++)
        if (plan->berths[i].name->processor != plan->berths[0].name->processor)
            return false;
    return is_scanned(plan->layout) && plan->count > 1 &&
           plan->count * FEWEST_BANDS_EACH <= STARLING_MOST_BANDS && !plan->layout->tally_words &&
           plan_pays_for_exchanges(plan, 1);
}

/* Says whether the replica leaves room for batches of a useful size. */
static bool replicate(const Plan *plan, Berth *berth, int64_t room)
{
    berth->holding = holding_whole(view_for(plan, berth->name->processor));
    berth->holding.may_read_part = may_read_part(plan);
    berth->allowance = program_usual_allowance(plan->layout, plan->rows);
    return weigh(plan, berth, (Workload){smaller(plan->workload.count, FEWEST_AT_ONCE), false}) <=
           room;
}

/* The most chunks, up to `most`, that fit beside the work. */
static int hold_most(const Plan *plan, Berth *berth, int most, int64_t room)
{
    Holding *holding = &berth->holding;
    const int first = band_chunk(&holding->view, holding->first_band);
    int low = 0;
    while (low < most) {
        int middle = (low + most + 1) / 2;
        holding->held_end = first + middle;
        if (fits(plan, berth, room))
            low = middle;
        else
            most = middle - 1;
    }
    holding->held_end = first + low;
    return low;
}

/* The bands that a berth could hold. Its scratch is counted in full, whatever it will hold. */
static int capacity_of(const Plan *plan, Berth *berth, StarlingView view, int64_t room)
{
    berth->allowance =
        smaller(program_usual_allowance(plan->layout, plan->rows), room / ROOM_PER_PART);
    Holding all = holding_whole(view);
    all.is_spread = true;
    const Footprint least =
        program_footprint(plan->cost, plan->layout, &all, 1, (Workload){1, false});
    const int64_t spare = room - larger(berth->allowance + berth->allowance / 4, least.reserved);
    int bands = view.bands;
    while (bands &&
           data_footprint(plan->layout, chunk_row(&view, band_chunk(&view, bands))).reserved >
               spare)
        bands--;
    return bands;
}

typedef struct Offer {
    double capacity, speed;
} Offer;

/* Each band goes to the taker that would finish soonest, among those with room. What is left over
 * has to be streamed, and is shared evenly. */
static void deal_bands(const Offer *offers, int takers, int bands, int *counts)
{
    for (int i = 0; i < takers; i++)
        counts[i] = 0;
    while (bands--) {
        int best = 0;
        for (int i = 1; i < takers; i++) {
            double excess = fmax(counts[i] + 1 - offers[i].capacity, 0);
            double least = fmax(counts[best] + 1 - offers[best].capacity, 0);
            if (excess != least
                    ? excess < least
                    : (counts[i] + 1) / offers[i].speed < (counts[best] + 1) / offers[best].speed)
                best = i;
        }
        counts[best]++;
    }
}

static void give_bands(const Plan *plan, Berth *berth, Holding holding, int capacity, int64_t room)
{
    const StarlingView *view = &holding.view;
    const int first = band_chunk(view, holding.first_band),
              end = band_chunk(view, holding.end_band);
    holding.held_end = end;
    berth->holding = holding;
    if (plan->placement == PLACE_SHARD || holding.end_band - holding.first_band <= capacity)
        return;
    const int64_t chunk_bytes = larger(chunk_row(view, 1) * plan->layout->row_bytes, 1);
    const int64_t slab = smaller(LARGEST_SLAB, room / ROOM_PER_PART) / chunk_bytes;
    /* Even a little data goes in several slabs, so that copies overlap kernels. */
    berth->holding.slab_chunks =
        (int)larger(smaller(slab, divide_up(end - first, ROOM_PER_PART)), 1);
    hold_most(plan, berth, plan->wanted == PLACE_STREAM ? 0 : end - first - 1, room);
}

/* CPUs and GPUs can only merge their sums if they cut the rows alike, and the CPU's way suits both.
 */
static int spread(Plan *plan, const int64_t *rooms, starling_error *error)
{
    bool has_cpu = false;
    for (int i = 0; i < plan->count; i++)
        has_cpu |= plan->berths[i].name->processor == PROCESSOR_CPU;
    TRY(cluster_any(plan->cluster, &has_cpu, error));
    const StarlingView view = view_for(plan, has_cpu ? PROCESSOR_CPU : PROCESSOR_GPU);

    Offer own[MOST_DEVICES] = {0}, ranks[MOST_RANKS] = {0}, sum = {0};
    for (int i = 0; i < plan->count; i++) {
        int capacity = capacity_of(plan, &plan->berths[i], view, rooms[i]);
        own[i] = (Offer){plan->wanted == PLACE_STREAM ? 0 : capacity, plan->berths[i].speed};
        sum = (Offer){sum.capacity + own[i].capacity, sum.speed + own[i].speed};
    }
    TRY(cluster_gather(plan->cluster, 0, &sum, sizeof sum, ranks, error));
    const starling_cluster *link = &plan->cluster->link;
    int by_rank[MOST_RANKS] = {0}, by_berth[MOST_DEVICES] = {0}, band = 0;
    deal_bands(ranks, link->size, view.bands, by_rank);
    deal_bands(own, plan->count, by_rank[link->rank], by_berth);
    double capacity = 0;
    for (int rank = 0; rank < link->size; rank++) {
        capacity += ranks[rank].capacity;
        band += rank < link->rank ? by_rank[rank] : 0;
    }
    plan->placement = plan->wanted             ? plan->wanted
                      : capacity >= view.bands ? PLACE_SHARD
                                               : PLACE_STREAM;
    for (int i = 0; i < plan->count; band += by_berth[i++])
        give_bands(plan, &plan->berths[i],
                   (Holding){view, band, band + by_berth[i], .is_spread = true},
                   (int)own[i].capacity, rooms[i]);
    return 0;
}

int plan_make(Plan *plan, starling_error *error)
{
    int64_t rooms[MOST_DEVICES] = {0};
    bool is_cramped = false;
    if (plan->layout->is_custom && plan->layout->has_rows && plan->wanted > PLACE_REPLICATE)
        return BAD_INPUT(error,
                         "memory.placement is \"%s\", but a kernel or a plugin needs all the rows "
                         "on each device",
                         PLACEMENT_NAMES[plan->wanted]);
    for (int i = 0; i < plan->count; i++) {
        rooms[i] = room_of(plan, i);
        is_cramped |= !replicate(plan, &plan->berths[i], rooms[i]);
    }
    TRY(cluster_any(plan->cluster, &is_cramped, error));
    plan->placement = PLACE_REPLICATE;
    if (is_scanned(plan->layout) && plan->layout->row_bytes &&
        (plan->wanted ? plan->wanted != PLACE_REPLICATE : is_cramped))
        TRY(spread(plan, rooms, error));
    for (int i = 0; i < plan->count; i++) {
        Berth *berth = &plan->berths[i];
        while (!fits(plan, berth, rooms[i]) && berth->allowance > 1)
            berth->allowance /= 2;
        weigh(plan, berth, plan->workload);
    }
    return 0;
}

int plan_check_berth(const Plan *plan, int berth, starling_error *error)
{
    const Berth *own = &plan->berths[berth];
    const CardNeed need = plan_card_need(plan, berth);
    if (own->name->processor == PROCESSOR_CPU || need.total <= own->allowed)
        return 0;
    const bool can_yield = is_scanned(plan->layout) && plan->wanted && plan->wanted != PLACE_STREAM;
    return FAIL(error, STARLING_NO_RESOURCE,
                "cuda:%d needs %s, but %s %s. That is %s for the context, %s of kernels' local "
                "memory, %s of data, %s for the swarm and buffers, and %s already in use%s",
                own->name->ordinal, number_bytes(need.total).text, own->allowed_by,
                number_bytes(own->allowed).text, number_bytes(need.context).text,
                number_bytes(need.local).text, number_bytes(need.data).text,
                number_bytes(need.work).text, number_bytes(need.other).text,
                can_yield ? ". Data that does not fit can be streamed, but not with this "
                            "memory.placement or coarse to fine"
                          : "");
}

int plan_check(const Plan *plan, starling_error *error)
{
    for (int i = 0; i < plan->count; i++)
        TRY(plan_check_berth(plan, i, error));
    return 0;
}
