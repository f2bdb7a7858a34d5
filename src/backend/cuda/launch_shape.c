#include "backend/cuda/launch_shape.h"

#include <math.h>

enum {
    WARP = STARLING_WARP,
    REGISTERS = 65536,      /* of a multiprocessor */
    MOST_BLOCKS = 16,       /* on a multiprocessor */
    SHARED_RESERVED = 1024, /* by the driver, for each block */
    BUSY_PARTICLES = 1024,  /* at work on a multiprocessor, enough to keep it issuing */
    SPARE_WARPS = 16,       /* with more than these, others fill in while one waits */
    SCHEDULERS = 4,
    GROUP_COUNTS_TRIED = 16,
    KEPT_A_THREAD = 32,
    STAGE_BYTES = 34 << 10,
    BLOCK_BEST_BYTES = 16,
    STATIC_BYTES = 2048 /* at least what kernels/gpu/math.h declares */
};

static int segment_rows(const Code *code, const StarlingView *view, int row_lanes)
{
    return (int)smaller(view->strip_rows, code->tuning.tile_rows / row_lanes);
}

/* One row lane's part of the two strip tables and the two tiles of starling_scan. */
static int row_lane_bytes(const Code *code, int rows)
{
    int bytes = 16;
    for (int i = 0; code->tuning.staged && i < code->layout.column_count; i++)
        bytes +=
            starling_segment_bytes(code->layout.column_bytes[i], code->tuning.group_rows, rows);
    return 2 * bytes;
}

static Grid scan_grid(const Code *code, const StarlingRowLaunch *launch, int lanes, int row_lanes,
                      int lane_bytes)
{
    int size = real_bytes(code->layout.precision), per_thread = code->tuning.per_thread;
    int64_t sums = round_up((int64_t)lanes * row_lanes * per_thread * code->layout.total_count, 4);
    int64_t inputs = (int64_t)lanes * per_thread * code->tuning.shared_pitch;
    int64_t chunks_a_block = larger(row_lanes / launch->view.chunk_strips, 1);
    return (Grid){divide_up(launch->count, (int64_t)lanes * per_thread) *
                      divide_up(launch->last - launch->first, chunks_a_block),
                  (int)round_up((int64_t)lanes * row_lanes, WARP),
                  (int)((int64_t)row_lanes * lane_bytes + (sums + inputs) * size)};
}

/* A rough time for a shape, in instructions, fitted to sweeps of all shapes on an H200. It weighs
 * threads that have no particle, rows copied once for each group of particles, the fixed cost of a
 * tile, too few warps to hide latencies or to share out evenly, row lanes that wait for each
 * other, and the half-empty last round of blocks. */
static double scan_time(const Card *card, const Code *code, int registers, const StarlingView *view,
                        Grid grid, int row_lanes)
{
    double row_bytes = (double)code->layout.row_bytes;
    double rows = (double)view->strip_rows * (double)larger(view->chunk_strips / row_lanes, 1);
    double computing = grid.threads * code->tuning.per_thread * term_work(&code->layout);
    double copying = row_lanes * (2 + row_bytes / 2);
    double overhead = grid.threads * (100.0 / segment_rows(code, view, row_lanes) + 200 / rows);
    int64_t blocks_each = divide_up(grid.blocks, card->multiprocessors);
    int64_t most_warps = SCHEDULERS * (REGISTERS / SCHEDULERS / (round_up(registers, 8) * WARP));
    int64_t resident = smaller(card->shared_bytes / (grid.shared_bytes + SHARED_RESERVED),
                               most_warps * WARP / grid.threads);
    resident = smaller(larger(smaller(resident, MOST_BLOCKS), 1), blocks_each);
    int64_t warps = resident * grid.threads / WARP;
    double busy = fmin((double)(warps * WARP * code->tuning.per_thread) / BUSY_PARTICLES, 1);
    double idling = busy < 0.5 ? 1.08 / sqrt(2 * busy) : 1.16 - 0.16 * busy;
    double uneven = warps > SPARE_WARPS ? 1 : (double)round_up(warps, SCHEDULERS) / (double)warps;
    double waiting = warps > SPARE_WARPS ? 0 : 0.02 * (row_lanes - 1);
    double tail = blocks_each > resident ? (double)resident / 2 : 0;
    return ((double)blocks_each + tail) * rows * (computing + copying + overhead) *
           (fmax(idling, uneven) + waiting);
}

/* Few chunks are spread over as many multiprocessors as they can fill with a warpgroup. */
static Grid warpgroup_scan_shape(const Card *card, const Code *code, StarlingRowLaunch *launch)
{
    const ProductTuning *tuning = &code->tuning.products;
    const int64_t groups = divide_up(launch->count, tuning->group_particles);
    const int64_t chunks = launch->last - launch->first;
    const int64_t warps =
        smaller(tuning->warps,
                round_up(divide_up(groups * chunks, card->multiprocessors), STARLING_WARPGROUP));
    launch->row_lanes = (int)warps;
    return (Grid){groups * divide_up(chunks, warps), (int)warps * WARP,
                  warpgroup_shared_bytes(tuning, (int)warps)};
}

/* Here `lanes` and `row_lanes` count warps. Warps with the same rows share their copy, and so do
 * warps with the same weights, unless those are in registers. */
static Grid product_scan_shape(const Card *card, const Code *code, StarlingRowLaunch *launch)
{
    const ProductTuning *tuning = &code->tuning.products;
    const int64_t groups = divide_up(launch->count, tuning->group_particles);
    const int64_t chunks = launch->last - launch->first;
    const int room = (card->block_shared_bytes - STATIC_BYTES) / tuning->stages;
    int64_t lanes = tuning->weight_place == STARLING_IN_REGISTERS ? tuning->warps
                    : tuning->weight_bytes * 2 + tuning->row_bytes * 2 <= room &&
                            tuning->weight_place == STARLING_IN_SHARED
                        ? 2
                        : 1;
    const int64_t blocks = divide_up(groups, lanes);
    lanes = divide_up(groups, blocks);
    const int64_t row_lanes =
        smaller(smaller(tuning->warps / lanes, divide_up(blocks * chunks, card->multiprocessors)),
                (room - lanes * tuning->weight_bytes) / tuning->row_bytes);
    if (row_lanes < 1)
        return (Grid){0};
    launch->lanes = (int)lanes;
    launch->row_lanes = (int)row_lanes;
    return (Grid){blocks * divide_up(chunks, row_lanes), (int)(lanes * row_lanes * WARP),
                  (int)(lanes * tuning->weight_bytes + row_lanes * tuning->row_bytes) *
                      tuning->stages};
}

Grid scan_shape(const Card *card, const Code *code, int registers, StarlingRowLaunch *launch)
{
    if (code->tuning.products.uses_warpgroups)
        return warpgroup_scan_shape(card, code, launch);
    if (code->tuning.scans_products)
        return product_scan_shape(card, code, launch);
    const int64_t wanted = divide_up(launch->count, code->tuning.per_thread);
    const int64_t most_row_lanes =
        smaller(code->tuning.tile_rows / code->tuning.group_rows, STARLING_MOST_THREADS);
    Grid best = {0};
    double best_time = INFINITY;
    for (int row_lanes = 1; row_lanes <= most_row_lanes; row_lanes *= 2) {
        int lane_bytes = row_lane_bytes(code, segment_rows(code, &launch->view, row_lanes));
        int lanes = (int)smaller(wanted, STARLING_MOST_THREADS / row_lanes);
        for (int tried = 0; lanes > 0; tried++) {
            lanes = (int)divide_up(wanted, divide_up(wanted, lanes));
            Grid grid = scan_grid(code, launch, lanes, row_lanes, lane_bytes);
            double time = scan_time(card, code, registers, &launch->view, grid, row_lanes);
            if (grid.shared_bytes <= card->block_shared_bytes && time < best_time) {
                best = grid, best_time = time;
                launch->lanes = lanes, launch->row_lanes = row_lanes;
            }
            lanes -= tried < GROUP_COUNTS_TRIED && wanted < 64 * lanes ? 1 : (lanes + 1) / 2;
        }
    }
    return best;
}

Grid weigh_shape(const Code *code, const StarlingRowLaunch *launch)
{
    return (Grid){round_up(launch->count, larger(code->tuning.products.group_particles, 1)),
                  STARLING_SWARM_THREADS, 0};
}

Grid merge_shape(const StarlingRowLaunch *launch)
{
    return (Grid){divide_up((int64_t)launch->count * launch->lanes, STARLING_MOST_THREADS),
                  STARLING_MOST_THREADS, STARLING_MOST_THREADS * sizeof(double)};
}

Grid band_sums_shape(const StarlingRowLaunch *launch)
{
    const Bands bands = launch_bands(launch);
    const int64_t pairs = (int64_t)launch->count * (bands.end - bands.first);
    return (Grid){smaller(pairs, launch->sums.most_blocks ? launch->sums.most_blocks : pairs),
                  STARLING_MOST_THREADS, 0};
}

int band_sums_chunks(const StarlingRowLaunch *launch)
{
    const Bands bands = launch_bands(launch);
    int64_t chunks = 0;
    for (int band = bands.first; band < bands.end; band++) {
        const int start = band * launch->view.band_chunks;
        chunks += larger(smaller(launch->last, start + launch->sums.last_place) -
                             larger(launch->first, start + launch->sums.first_place),
                         0);
    }
    return (int)chunks;
}

Grid recount_shape(StarlingRowLaunch *launch)
{
    launch->lanes = (int)divide_up(launch->tallies.capacity, STARLING_MOST_THREADS * KEPT_A_THREAD);
    return (Grid){(int64_t)launch->count * launch->lanes, STARLING_MOST_THREADS, 0};
}

static int64_t stage_bytes(const Code *code, int64_t particles)
{
    int size = code->tuning.staged ? real_bytes(code->layout.precision) : 0;
    return BLOCK_BEST_BYTES + round_up(particles, 4) * (code->layout.pitch | 1) * size;
}

/* Full blocks, unless smaller ones are needed to reach every multiprocessor. */
Grid points_shape(const Card *card, const Code *code, int count, int *per_block)
{
    int64_t most = STARLING_SWARM_THREADS;
    while (stage_bytes(code, most) > STAGE_BYTES)
        most /= 2;
    *per_block =
        (int)smaller(most, power_of_two_above(divide_up(count, 4 * card->multiprocessors)));
    return (Grid){divide_up(count, *per_block), STARLING_SWARM_THREADS,
                  (int)stage_bytes(code, *per_block)};
}

/* Fewer blocks meet sooner, so each takes at least enough particles to occupy its threads. */
Grid persistent_shape(const Card *card, const Code *code, int count, int *per_block)
{
    int64_t bytes = point_bytes(&code->layout);
    int64_t most_blocks = smaller(card->multiprocessors, STARLING_SWARM_THREADS);
    int64_t each = larger(STARLING_SWARM_THREADS / divide_up(bytes, 16), 1);
    each = smaller(larger(each, divide_up(count, most_blocks)), count);
    int64_t shared = stage_bytes(code, each) + bytes + each * (3 * bytes + 9);
    if (!card->can_cooperate || !code->tuning.staged || each > STARLING_SWARM_THREADS ||
        shared + STATIC_BYTES > card->block_shared_bytes)
        return (Grid){0};
    *per_block = (int)each;
    return (Grid){divide_up(count, each), STARLING_SWARM_THREADS, (int)shared};
}

int64_t swarm_slot_bytes(const Layout *layout)
{
    bool can_persist = tuning_for(layout, (Target){.processor = PROCESSOR_GPU}).staged;
    return can_persist ? 2 * STARLING_SWARM_THREADS * (16 + 2 * point_bytes(layout)) : 0;
}

/* A thread has several pairs of axes to move, unless that would leave multiprocessors idle. */
int pso_block_particles(const Card *card, const PsoLaunch *launch)
{
    enum { PAIRS_A_THREAD = 16, BLOCKS_A_MULTIPROCESSOR = 4 };
    const PsoRules *rules = &launch->plan.rules;
    const int64_t pairs = divide_up(rules->dimension, 2), rows = larger(PSO_THREADS / pairs, 1);
    const int64_t spread = divide_up((int64_t)launch->active_count * rules->size,
                                     (int64_t)BLOCKS_A_MULTIPROCESSOR * card->multiprocessors);
    const int64_t most = larger((int64_t)PAIRS_A_THREAD * PSO_THREADS / pairs, 1);
    return (int)smaller(smaller(round_up(spread, rows), most), PSO_THREADS);
}
