/* What the host hands to a kernel. This file is compiled into the library and into every kernel.
 * All pointers are the device's. A point is STARLING_PITCH reals: the variables, then zeros. */
#ifndef STARLING_KERNELS_COMMON_LAUNCH_H
#define STARLING_KERNELS_COMMON_LAUNCH_H

#ifdef __cplusplus
#define STARLING_INLINE __forceinline__
#define STARLING_OUTLINE static __noinline__
#define STARLING_CONSTANT constexpr
#else
#define STARLING_INLINE static inline __attribute__((always_inline))
#define STARLING_OUTLINE static __attribute__((noinline, unused))
#define STARLING_CONSTANT STARLING_INLINE
#endif

enum {
    STARLING_MOST_COLUMNS = 256,
    STARLING_MOST_BANDS = 256,
    STARLING_MOST_THREADS = 256, /* in a GPU block */
    STARLING_SWARM_THREADS = 128 /* in a block of the kernels for costs without rows */
};

/* How a total reduces its rows. Those from STARLING_TOP_MEAN on are found by counting (see
 * tally.h), and are called tallied. All of those but the histogram depend on a rank among the
 * values, and are called ranked. */
enum {
    STARLING_SUM,
    STARLING_MEAN,
    STARLING_MIN,
    STARLING_MAX,
    STARLING_TOP_MEAN,
    STARLING_BOTTOM_MEAN,
    STARLING_QUANTILE,
    STARLING_HISTOGRAM
};

#define STARLING_MOST_COLUMNS_A_JACOBIAN 64 /* a wider one is summed in parts */
#define STARLING_MOST_LOCAL_BYTES 768

/* Where a GPU thread keeps its particles while it reads rows. */
#define STARLING_IN_REGISTERS 0
#define STARLING_IN_SHARED 1
#define STARLING_IN_GLOBAL 2

/* ---- Costs with rows ----
 *
 * The order of summing depends on the data's shape alone. A strip is a run of rows, summed in
 * `real`. A chunk is a run of strips, whose sums are added in order in double and stored. A
 * band is a run of chunks, added in order, and the bands are merged in a fixed tree. How threads
 * share strips, and how devices share bands, changes none of this.
 *
 * A subset is a copy of some of the rows, in strata that each start a band. So any of its bands may
 * be partly empty, and a band's rows have a weight in each total: the number of rows that each
 * stands for, or 0 if they do not count. */
typedef struct StarlingView {
    long long rows;             /* of a subset, with the empty places */
    const long long *band_ends; /* these two are NULL but for a subset */
    const double *band_weights; /* by band and total */
    int strip_rows, chunk_strips, chunks, band_chunks, bands;
} StarlingView;

/* The buffers of tallied totals; see tally.h. Each array is indexed by particle, and then as
 * noted. */
typedef struct StarlingTallies {
    const struct StarlingWindow *windows; /* by total */
    unsigned long long *words;            /* by each total's own words */
    unsigned long long *kept_counts;      /* by total; they go on past the capacity */
    void *kept;                           /* by ranked total: `capacity` reals */
    const double *given;                  /* the finished totals, and then each histogram's bins */
    int capacity;
} StarlingTallies;

enum {
    STARLING_GATHERED_TOGETHER = 128, /* rows */
    STARLING_RANK_CELLS = 65521,      /* a prime, which no period in the data is likely to share */
    STARLING_RANK_ROW_BITS = 24,
    STARLING_LISTED_ROW_BITS = 56
};

/* Where starling_gather puts a column's rows. */
typedef struct StarlingColumnCopy {
    unsigned char *to;
    long long row_bytes;
} StarlingColumnCopy;

/* Which of a total's rows are listed: this share of those whose value is above the floor. */
typedef struct StarlingRowFilter {
    double share, floor;
} StarlingRowFilter;

/* The arguments of the kernels in row_lists.h, which says what each means to them. */
typedef struct StarlingRowList {
    unsigned long long *entries;
    const void *parameters;
    long long length;
    unsigned salt, magnitudes, negated;
    int writes_values;
    long long first_row;
} StarlingRowList;

/* Sums over the rows for some items, each of which is a Jacobian or a gradient. Each band has its
 * own sums, to which its chunks are added in order. weights.h says what a gradient's are.
 *
 * A Jacobian has n columns, one for each coordinate unless those are too many. Each residual of a
 * row gives n + 1 values, its columns and then itself, and the kernel sums their pairwise products
 * as a lower triangle. The parameters are a table of 2n + 2 ints. The first counts the evaluations,
 * and the last is a StarlingMeasure.
 *
 * With finite differences the inputs are 2n + 1 points, of which the first is the centre, and the
 * table has for each column the indices of the point below and the point above. The column is the
 * residual above less that below. With exact derivatives the input is the centre, and the table has
 * each column's coordinate. Prepared values are then followed by their derivatives by those.
 *
 * In a global fit, one column stands for a variable's coordinates in all the groups, and each group
 * has its own triangle. A band has starling_band_places for them. Each holds a triangle and then
 * its group plus 1, or 0 if it is not used. */
typedef struct StarlingBandSums {
    const void *parameters;      /* by item */
    double *sums;                /* by band from `first_band`, and item */
    int first_place, last_place; /* on a GPU, only these chunks of each band are read */

    /* On a GPU, for blocks whose threads have over STARLING_MOST_LOCAL_BYTES of sums and slots. */
    void *scratch;
    long long block_bytes;
    int most_blocks; /* 0 for any number */
} StarlingBandSums;

/* Of the `groups` of a global fit. A band that has more rows has a place for each group, and any
 * other has one for each row. */
STARLING_INLINE int starling_band_places(const StarlingView *view, int groups)
{
    const long long rows = (long long)view->band_chunks * view->chunk_strips * view->strip_rows;
    return rows < groups ? (int)rows : groups;
}

/* The entries of a lower triangle with `side` rows, diagonal included. */
STARLING_INLINE int starling_triangle(int side)
{
    return side * (side + 1) / 2;
}

/* Sums over some rows of one total; see comparison.h. */
typedef struct StarlingComparison {
    double size, difference; /* of the written values, and of the rewritten ones from those */
    double tensor_difference, tensor_shift; /* what tensor cores add: its size, and with its sign */
    double round_rows; /* those whose sums are often exact: they have short numbers, or only one */
} StarlingComparison;

/* The buffers of a term with sums of products; see products.h. */
typedef struct StarlingProducts {
    void *weights; /* by active particle: what starling_term_weights gives */
    void *packed;  /* on a GPU, the weight vectors again, in the order that the scan reads them */
    StarlingComparison *compared; /* by band, particle and total */
} StarlingProducts;

/* What a merge does: all of the work, or the part before or after the bands change devices. */
enum { STARLING_MERGE_ALL, STARLING_MERGE_TO_BANDS, STARLING_MERGE_FROM_BANDS };

/* The argument of every kernel for costs with rows. */
typedef struct StarlingRowLaunch {
    StarlingView view;
    const void *points;
    void *inputs;        /* what terms get: prepared values, or the points again */
    const int *active;   /* the particles to work on; NULL for 0 to count - 1 */
    const int *order;    /* the chunks in the order of reading; NULL for 0 to chunks - 1 */
    const int *rank;     /* the inverse of `order`, by place within a band and then band */
    double *partials;    /* see starling_partial; NULL in a scan that only tallies */
    double *band_sums;   /* by band, active particle and total */
    double *selected;    /* by total and chunk: the rows that pass `where` */
    const double *sizes; /* by total: the same among all the rows, even for a subset */
    double *results;     /* by active particle: the cost, then any named totals */
    int *negative_seen;  /* set if a term that was declared never negative is */
    int count;           /* of active particles */
    int first, last; /* places in `order`: a scan reads first to last - 1, a merge 0 to last - 1 */
    int first_band, band_count; /* the device's own */
    int merge;
    int lanes, row_lanes; /* a GPU block is lanes of particles by lanes of rows */
    StarlingTallies tallies;
    StarlingProducts products;
    StarlingRowList list;
    StarlingBandSums
        sums; /* for starling_jacobian and starling_gradient, whose items `count` counts */
#ifdef STARLING_COLUMN_COUNT
    const unsigned char *columns[STARLING_COLUMN_COUNT + 1];
#else
    const unsigned char *columns[STARLING_MOST_COLUMNS + 1];
#endif
} StarlingRowLaunch;

/* The shared memory for one row lane's `rows` rows of a column. Copies move aligned 16 bytes, so
 * rows that can start anywhere need room to spare. An odd multiple of 16 spreads the lanes over
 * the banks. */
STARLING_INLINE int starling_segment_bytes(int row_bytes, int group_rows, int rows)
{
    int spare = row_bytes * group_rows % 16 ? 30 : 0;
    return (rows * row_bytes + spare) / 16 * 16 | 16;
}

/* The sizes of the GPU's scans of products. A tile is the particles or the rows of one instruction
 * of the tensor cores, and a slice is the part of a vector that is copied at once. */
enum {
    STARLING_WARP = 32,
    STARLING_WARPGROUP = 4, /* warps */
    STARLING_TILE_PARTICLES = 16,
    STARLING_TILE_OF_ROWS = 8,
    STARLING_SLICE_BYTES = 128,
    STARLING_SLICE_PITCH =
        144, /* has room for a slice that starts anywhere, and spreads the banks */
    /* A warpgroup's cores add up a sum of so many slices by themselves, and a longer one in parts.
     */
    STARLING_MOST_UNPARTED_SLICES = 16,
    STARLING_SLICES_A_PART = 4,
    STARLING_FEW_COLUMNS = 8
};

/* Where a warpgroup's tensor cores find one of the 8 words of a column of weights. */
STARLING_CONSTANT int starling_operand_byte(int column, int word)
{
    return column / 8 * 256 + word / 4 * 128 + column % 8 * 16 + word % 4 * 4;
}

/* Whether a stage of `rows` rows in slices also has all of a column, which is one of `columns`. */
STARLING_CONSTANT int starling_is_beside_slices(int column_bytes, int columns, int rows)
{
    return columns <= STARLING_FEW_COLUMNS && column_bytes <= 16 && rows * column_bytes % 16 == 0;
}

/* ---- Constraints. The arrays are by point. ---- */

typedef struct StarlingConstraintLaunch {
    const void *points;
    const double *totals; /* as StarlingTallies.given */
    double *values; /* each relation's, and then each one's size: what an equality is relative to */
    int count;
    int gives_objectives; /* the values are then each point's objectives instead */
} StarlingConstraintLaunch;

/* ---- Derivatives of the functions that read no rows. The arrays are by point. ---- */

/* The first three are in reverse mode: the gradient is that of the values' sum, each times its
 * seed, by the coordinates and then the totals. The last gives the derivatives of the prepared
 * values in the direction of the seeds. */
enum {
    STARLING_OBJECTIVE_ADJOINT, /* of `cost`, or `finish` */
    STARLING_PREPARE_ADJOINT,
    STARLING_CONSTRAINTS_ADJOINT,
    STARLING_PREPARE_TANGENT
};

/* `given` and `found` have two vectors for a point, each of STARLING_ADJOINT_WIDTH numbers. */
typedef struct StarlingAdjointLaunch {
    const void *points;
    const double *given; /* the totals, and the seeds */
    double *found;       /* the values, and the gradient */
    void *slots;
    int count, function;
} StarlingAdjointLaunch;

/* ---- The user's own kernel. See custom.h. ---- */

typedef struct StarlingKernelLaunch {
    const void *points;
    double *costs;
    void *scratch;
    long long rows;
    int count;
    const void *columns[STARLING_MOST_COLUMNS];
} StarlingKernelLaunch;

/* ---- Costs without rows ---- */

typedef struct StarlingPointLaunch {
    const void *points;
    double *costs;
    int count;
    int per_block;
} StarlingPointLaunch;

/* The keys of Philox's rounds. */
#define STARLING_PHILOX_ROUNDS 10
typedef struct StarlingPhiloxKeys {
    unsigned low[STARLING_PHILOX_ROUNDS], high[STARLING_PHILOX_ROUNDS];
} StarlingPhiloxKeys;

/* The coefficients of the PSO update, and the seed of its random numbers. */
typedef struct StarlingPsoParameters {
    double inertia, cognitive, social;
    unsigned long long seed;
} StarlingPsoParameters;

/* The swarm, as arrays by particle. A velocity is the step from `previous` to `position`, so a move
 * has only one array to write: the two change places, and the older is overwritten. `memory` holds
 * the personal bests. A particle that improves is only marked `at_best`, and the next move, which
 * reads its position anyway, copies that to `memory`. */
typedef struct StarlingParticles {
    void *position, *previous, *memory;
    double *best_cost;
    unsigned char *at_best;
} StarlingParticles;

/* The arrays as they stand once an iteration has moved. The two must be parts of one allocation.
 * A choice between the pointers would hide from a GPU's compiler which memory they are in. */
STARLING_INLINE StarlingParticles starling_particles_at(StarlingParticles even, long long iteration)
{
    long long shift = ((char *)even.previous - (char *)even.position) * (iteration & 1);
    even.position = (char *)even.position + shift;
    even.previous = (char *)even.previous - shift;
    return even;
}

/* The stop rules on the best cost, a target and a stall, with their state. A device applies them
 * itself, so that a burst of iterations can end without the host. */
typedef struct StarlingStopRules {
    double target;              /* minus infinity for none */
    double tolerance;           /* relative */
    long long stall_iterations; /* 0 for none */
    double reference;           /* the best cost at the latest progress */
    long long reference_iteration;
} StarlingStopRules;

enum { STARLING_GO_ON, STARLING_AT_TARGET, STARLING_STALLED };

/* Call this after each `iteration` with the `best` cost so far. Returns STARLING_GO_ON, or the rule
 * that stops the search. */
STARLING_INLINE int starling_check_stop(StarlingStopRules *stop_rules, double best,
                                        long long iteration)
{
    /* The first finite cost is progress whatever the tolerance: the comparison is then with NaN
     * or infinity. */
    double size = stop_rules->reference < 0 ? -stop_rules->reference : stop_rules->reference;
    if (best < stop_rules->reference &&
        (size > 1.7976931348623157e308 ||
         stop_rules->reference - best > stop_rules->tolerance * size)) {
        stop_rules->reference = best;
        stop_rules->reference_iteration = iteration;
    }
    if (best <= stop_rules->target)
        return STARLING_AT_TARGET;
    if (stop_rules->stall_iterations &&
        iteration - stop_rules->reference_iteration >= stop_rules->stall_iterations)
        return STARLING_STALLED;
    return STARLING_GO_ON;
}

/* What a burst, a run of iterations without the host, reads and updates. The leader is the best
 * point so far, and it follows this struct in memory. */
typedef struct StarlingBurstState {
    double best; /* the leader's cost; infinite while there is no leader */
    StarlingStopRules stop_rules;
    unsigned long long nonfinite;
    unsigned long long lowest_key; /* of this iteration's candidates */
    int candidates, steps_done, stopped, unused;
} StarlingBurstState;

/* The argument of the kernels that move a swarm which lives on the device. */
typedef struct StarlingSwarmLaunch {
    StarlingPsoParameters rule;
    StarlingPhiloxKeys keys; /* of the rule's seed */
    StarlingParticles particles;
    const void *lower, *upper;
    StarlingBurstState *control;
    int *candidates;           /* particles that may be the next leader */
    unsigned long long *slots; /* where a persistent kernel's blocks exchange their bests */
    double *log_costs;         /* by step: the leader's cost */
    void *log_points;          /* by step: the leader, written only where it changed */
    long long iteration;       /* of the first step */
    int first, count;          /* this device's particles */
    int step, steps;
    int per_block;
} StarlingSwarmLaunch;

#endif
