/* The shapes of the kernels for sums of products. docs/performance.md says how they were chosen. */
#include "base/number.h"
#include "compile/source.h"

enum {
    FIRST_WITH_TF32 = 80,
    RUN = 16,                /* the factors that the tensor cores take at once */
    RUNS_IN_REGISTERS = 8,   /* of a tile of weights, which has 16 registers each */
    LONGEST_UNSLICED = 64,   /* vector, if it can be sliced */
    WIDEST_WHOLE_ROW = 1024, /* bytes */
    MOST_SUMS = 128,         /* registers */
    MOST_SUMS_BESIDE_WEIGHTS = 48,
    MOST_SHARED_TILES = 4, /* of weights, in a stage */
    MOST_COPIED_OPERATIONS = 512,
    MOST_THREAD_TOTALS = 16,
    USUAL_STAGE_BYTES = 8 << 10, /* of a row lane */
    LARGEST_STAGE_BYTES = 16 << 10,
    MOST_STAGE_ROWS = 64,
    LONGEST_STRIP = 256,
    MOST_PARTICLE_TILES = 4
};

/* For CPUs. */
enum { LONGEST_WRITTEN = 64, FEWEST_MULTIPLICATIONS = 224, BLOCK_ROWS = 16 };

/* For warpgroups. */
enum {
    HOPPER = 90,
    HOPPER_SHARED_BYTES = 225 << 10, /* of a multiprocessor, less what the driver takes */
    THREAD_COLUMNS = 16,             /* of a tile */
    WARP_ROWS = 16,
    WARP_STAGE_BYTES = 4 << 10,
    MOST_WARPGROUP_TILES = 4, /* of all the row vectors, with 32 registers each */
    MOST_WARPGROUP_OPERATIONS = 1024,
    MOST_WARPGROUP_TOTALS = 32,
    PACKED_RUN_BYTES = 8 << 10 /* of a tile */
};

static int at_most(int64_t wanted, int64_t most)
{
    return (int)smaller(power_of_two_below(larger(wanted, 1)), most);
}

/* A thread has four copies of the rest for each tile of particles. */
static int most_particle_tiles(const Layout *layout)
{
    return at_most(smaller(MOST_COPIED_OPERATIONS / (4 * layout->products.rest_length + 1),
                           MOST_THREAD_TOTALS / (2 * layout->total_count)),
                   MOST_PARTICLE_TILES);
}

/* See kernels/gpu/product_stage.h. A stage of whole rows ends with a slice to spare. */
static int stage_row_bytes(const Layout *layout, const ProductTuning *own)
{
    int64_t bytes = own->is_sliced ? layout->products.row_vectors * STARLING_SLICE_PITCH : 0;
    for (int i = 0; i < layout->column_count; i++)
        if (!own->is_sliced || starling_is_beside_slices(layout->column_bytes[i],
                                                         layout->column_count, own->stage_rows))
            bytes += layout->column_bytes[i];
    return (int)bytes * own->stage_rows + (own->is_sliced ? 0 : STARLING_SLICE_BYTES);
}

static void keep_weights_in_registers(const Layout *layout, int runs, ProductTuning *own)
{
    own->weight_place = STARLING_IN_REGISTERS;
    const int particle_tiles =
        at_most(smaller(RUNS_IN_REGISTERS / runs,
                        MOST_SUMS_BESIDE_WEIGHTS / 4 / pair_count(&layout->products)),
                most_particle_tiles(layout));
    own->row_tiles = 1;
    own->stage_rows = (int)larger(at_most(USUAL_STAGE_BYTES / layout->row_bytes, 32), 16);
    own->warps = 4;
    own->group_particles = particle_tiles * STARLING_TILE_PARTICLES;
}

static void read_weights_as_needed(const Layout *layout, ProductTuning *own)
{
    const ProductLayout *products = &layout->products;
    const int size = real_bytes(layout->precision);
    /* Without tensor cores a thread also holds the factors and weights of all its sums. */
    const int tiles = MOST_SUMS / (own->uses_tensor_cores ? 1 : 2) / size / pair_count(products);
    const int particle_tiles =
        at_most(smaller(MOST_SHARED_TILES / products->weight_vectors, tiles / 2),
                most_particle_tiles(layout));
    const int64_t row_bytes =
        own->is_sliced ? products->row_vectors * STARLING_SLICE_PITCH : layout->row_bytes;
    own->row_tiles = at_most(
        smaller(tiles / particle_tiles, LARGEST_STAGE_BYTES / STARLING_TILE_OF_ROWS / row_bytes),
        own->uses_tensor_cores ? MOST_STAGE_ROWS / STARLING_TILE_OF_ROWS : 4);
    own->stage_rows = (int)larger(own->row_tiles * STARLING_TILE_OF_ROWS, own->is_sliced ? 0 : 16);
    own->weight_place = own->is_sliced && products->weight_vectors <= MOST_SHARED_TILES
                            ? STARLING_IN_SHARED
                            : STARLING_IN_GLOBAL;
    own->warps = STARLING_MOST_THREADS / STARLING_WARP;
    own->group_particles = particle_tiles * STARLING_TILE_PARTICLES;
}

static int slice_count(const Layout *layout)
{
    return (int)divide_up((int64_t)layout->products.length * real_bytes(layout->precision),
                          STARLING_SLICE_BYTES);
}

static void tune_warps(const Layout *layout, int architecture, Tuning *tuning)
{
    const ProductLayout *products = &layout->products;
    ProductTuning *own = &tuning->products;
    const int runs = products->weight_vectors * (int)divide_up(products->length, RUN);
    if (own->uses_tensor_cores && !own->is_sliced && runs <= RUNS_IN_REGISTERS)
        keep_weights_in_registers(layout, runs, own);
    else
        read_weights_as_needed(layout, own);
    /* These cards have over twice the shared memory of the others. */
    own->stages = architecture == 80 || architecture == HOPPER || architecture == 100 ? 3 : 2;
    own->row_bytes = stage_row_bytes(layout, own);
    const int slice_bytes = own->group_particles * products->weight_vectors * STARLING_SLICE_BYTES *
                            (own->uses_tensor_cores ? 2 : 1);
    own->weight_bytes = own->weight_place == STARLING_IN_SHARED ? slice_bytes : 0;
    own->packed_bytes = (int64_t)slice_bytes * slice_count(layout);
    tuning->per_thread = own->group_particles / (STARLING_WARP / 4);
    tuning->scan_blocks = 1;
}

/* The particles of a thread in a warpgroup, which has two copies of the rest for each. */
static int warpgroup_particles(const Layout *layout, int column_tiles)
{
    return (int)smaller(smaller(column_tiles * THREAD_COLUMNS / layout->products.weight_vectors,
                                MOST_WARPGROUP_OPERATIONS / (2 * layout->products.rest_length + 1)),
                        MOST_WARPGROUP_TOTALS / (layout->total_count + 2 * layout->ranked_count));
}

/* Each column of a stage takes a copy of its own, which should not be short. */
static int whole_stage_rows(const Layout *layout)
{
    const int bytes =
        layout->column_count > STARLING_FEW_COLUMNS ? 4 * WARP_STAGE_BYTES : WARP_STAGE_BYTES;
    const int most = layout->column_count > STARLING_FEW_COLUMNS ? MOST_STAGE_ROWS : 2 * WARP_ROWS;
    return (int)larger(at_most(bytes / layout->row_bytes, most), WARP_ROWS);
}

/* Returns false, and changes nothing, if the term does not suit that kernel. */
static bool tune_warpgroups(const Layout *layout, Tuning *tuning)
{
    const ProductLayout *products = &layout->products;
    ProductTuning own = tuning->products;
    own.column_tiles = (int)divide_up(products->weight_vectors, THREAD_COLUMNS);
    /* Wide rows are read once for each group of particles, so those are as large as they can be. */
    if (own.is_sliced && own.column_tiles * products->row_vectors == 1 &&
        warpgroup_particles(layout, 2) > warpgroup_particles(layout, 1))
        own.column_tiles = 2;
    const int tiles = own.column_tiles * products->row_vectors;
    const int per_thread = warpgroup_particles(layout, own.column_tiles);
    if (tiles > MOST_WARPGROUP_TILES || !per_thread)
        return false;
    const int run_bytes = own.column_tiles * PACKED_RUN_BYTES;
    own.uses_warpgroups = true;
    own.group_particles = 4 * per_thread;
    own.stages = 3;
    own.weight_bytes = run_bytes * (own.is_sliced ? 2 : (int)divide_up(products->length, RUN));
    own.packed_bytes = (int64_t)2 * run_bytes * slice_count(layout);
    /* So many warpgroups have registers enough. A sum in parts takes twice as many. */
    const int kept =
        tiles * (own.is_sliced && slice_count(layout) > STARLING_MOST_UNPARTED_SLICES ? 2 : 1);
    own.warps = STARLING_WARPGROUP * (kept == 1 ? 4 : kept == 2 ? 3 : 2);
    own.stage_rows = own.is_sliced ? WARP_ROWS : whole_stage_rows(layout);
    own.row_bytes = stage_row_bytes(layout, &own);
    /* Where there are only two, each has its own block, which then need not wait for the other. */
    if (own.warps == 2 * STARLING_WARPGROUP && !own.is_sliced &&
        2 * warpgroup_shared_bytes(&own, STARLING_WARPGROUP) <= HOPPER_SHARED_BYTES)
        own.warps = STARLING_WARPGROUP;
    ProductTuning deeper = own;
    deeper.stages++;
    if (own.is_sliced && warpgroup_shared_bytes(&deeper, own.warps) <= HOPPER_SHARED_BYTES)
        own = deeper;
    while (own.warps && warpgroup_shared_bytes(&own, own.warps) > HOPPER_SHARED_BYTES)
        own.warps -= STARLING_WARPGROUP;
    if (!own.warps)
        return false;
    tuning->products = own;
    tuning->per_thread = per_thread;
    tuning->scan_blocks = 1;
    return true;
}

static void tune_gpu(const Layout *layout, int architecture, Tuning *tuning)
{
    const ProductLayout *products = &layout->products;
    const bool has_tensor_cores = layout->precision == FLOAT32 && architecture >= FIRST_WITH_TF32 &&
                                  !products->avoids_tensor_cores;
    const bool is_narrow = layout->row_bytes <= WIDEST_WHOLE_ROW;
    const bool is_sliced = !products->is_gathered && !products->has_integers &&
                           (products->length > LONGEST_UNSLICED || !is_narrow);
    /* A strip is whole stages, and whole warps of rows for the gradient. Wide rows get short ones,
     * to have blocks enough. */
    tuning->shortest_strip = MOST_STAGE_ROWS;
    tuning->longest_strip = is_narrow ? LONGEST_STRIP : LONGEST_STRIP / 2;
    tuning->differentiates_products = has_product_gradient(layout);
    /* The written term with several particles in a thread's registers is a blocked product. */
    if ((!has_tensor_cores && tuning->per_thread > 1) || (!is_sliced && !is_narrow))
        return;
    tuning->scans_products = true;
    tuning->group_rows = 2;
    tuning->products = (ProductTuning){has_tensor_cores, .is_sliced = is_sliced};
    if (!has_tensor_cores || architecture != HOPPER || !tune_warpgroups(layout, tuning))
        tune_warps(layout, architecture, tuning);
}

/* A few short sums are quicker as written: that too is vectorised across rows in the cache. */
static void tune_cpu(const ProductLayout *products, Tuning *tuning)
{
    tuning->scans_products = products->length > LONGEST_WRITTEN ||
                             products->length * products->sum_count >= FEWEST_MULTIPLICATIONS;
    if (!tuning->scans_products)
        return;
    tuning->tile_rows = tuning->longest_strip = (int)larger(tuning->longest_strip, BLOCK_ROWS);
    tuning->shortest_strip = (int)larger(tuning->shortest_strip, BLOCK_ROWS);
}

void tune_products(const Layout *layout, Target target, Tuning *tuning)
{
    if (target.processor == PROCESSOR_GPU)
        tune_gpu(layout, target.architecture, tuning);
    else
        tune_cpu(&layout->products, tuning);
    tuning->uses_products = tuning->scans_products || tuning->differentiates_products;
}
