/* The part of gradient.cu for a term with sums of products, whose factors are all in one column,
 * and whose weights and hoisted values are its inputs or their negatives.
 *
 * A warp takes 32 rows. Its threads first take neighbouring factors, so that they read whole lines
 * of memory. Then each has the sums of one row, and differentiates the rest of the term by them.
 * Then they take factors again, to add those times the derivatives to the gradient by the weights.
 * After each chunk that is turned into the gradient by the inputs. The job supplies
 *   STARLING_WEIGHT_INPUTS  a WeightInput for each weight and hoisted value
 *   STARLING_INPUT_WEIGHTS  for each input, the last of those that has it, or -1 */

struct WeightInput {
    short input; /* -1 for a zero that pads a vector */
    short is_negated;
    short previous; /* another weight with that input, or -1 */
};

static const WeightInput WEIGHT_INPUTS[] = {STARLING_WEIGHT_INPUTS};
static const short INPUT_WEIGHTS[] = {STARLING_INPUT_WEIGHTS};

enum {
    GRADIENT_BLOCKS = STARLING_SINGLE ? 2 : 1,
    GRADIENT_WARPS = STARLING_MOST_THREADS / STARLING_WARP,
    LONGEST_PREFETCHED = 256 /* factors of a row. Those of wider rows would not stay in the cache */
};

constexpr int FACTOR_COLUMN = starling_row_vector(0).column;
#define PART_IF(index, ...)                                                                        \
    if constexpr (COLUMN == (index))                                                               \
        return (STARLING_PART(index))0;

template <int COLUMN> auto part_in()
{
    STARLING_COLUMNS(PART_IF)
}

typedef decltype(part_in<FACTOR_COLUMN>()) Factor;
constexpr int FACTOR_PITCH = column_bytes(FACTOR_COLUMN) / (int)sizeof(Factor);

/* Narrow rows are fetched a turn ahead, and wider ones all at once when they are needed. */
constexpr int PREFETCHED_TURN = FACTOR_PITCH * sizeof(Factor) <= STARLING_SLICE_BYTES;

/* The factors that a thread loads at once. */
#define OR_OFFSETS(vector, column, element, length) | (element) | (length)
constexpr int LOADED = (FACTOR_PITCH STARLING_ROW_VECTORS(OR_OFFSETS)) % 4 ? 1
                       : sizeof(Factor) > 4                                ? 2
                                                                           : 4;

constexpr int TEAM = LOADED > 1 ? 8 : STARLING_WARP; /* threads that read one row together */

STARLING_INLINE void starling_rest_adjoint(const real *restrict hoisted, const real *restrict sums,
                                           const Row *row, const StarlingSeeds *restrict seeds,
                                           const real *restrict counts, real *restrict values,
                                           real *restrict gradient);

struct SharedSums {
    __align__(16) real slopes[GRADIENT_WARPS][STARLING_WARP]; /* of a warp's rows, by one sum */
    __align__(16) real weights[STARLING_WEIGHT_COUNT];
    /* The gradient by the weights, and then the weighted values. */
    real by_warp[GRADIENT_WARPS][STARLING_WEIGHT_COUNT + 1];

    __forceinline__ void load_weights(const real *input)
    {
        __syncthreads();
        for (int i = (int)threadIdx.x; i < STARLING_WEIGHT_COUNT; i += STARLING_MOST_THREADS) {
            const WeightInput own = WEIGHT_INPUTS[i];
            weights[i] = own.input < 0 ? 0 : own.is_negated ? -input[own.input] : input[own.input];
        }
    }

    __forceinline__ void start_chunk()
    {
        __syncthreads();
        for (int i = (int)threadIdx.x % STARLING_WARP; i <= STARLING_WEIGHT_COUNT;
             i += STARLING_WARP)
            by_warp[threadIdx.x / STARLING_WARP][i] = 0;
        __syncwarp();
    }

    __forceinline__ double over_warps(int place) const
    {
        double sum = 0;
#pragma unroll
        for (int warp = 0; warp < GRADIENT_WARPS; warp++)
            sum += by_warp[warp][place];
        return sum;
    }

    __forceinline__ void end_chunk(double *band_sums) const
    {
        __syncthreads();
        for (int input = (int)threadIdx.x; input <= STARLING_INPUTS;
             input += STARLING_MOST_THREADS) {
            double sum = input < STARLING_INPUTS ? 0 : over_warps(STARLING_WEIGHT_COUNT);
            for (int place = input < STARLING_INPUTS ? INPUT_WEIGHTS[input] : -1; place >= 0;
                 place = WEIGHT_INPUTS[place].previous)
                sum += WEIGHT_INPUTS[place].is_negated ? -over_warps(place) : over_warps(place);
            band_sums[input] += sum;
        }
    }
};

template <class Type> __forceinline__ Type sum_over_warp(Type value)
{
#pragma unroll
    for (int mask = STARLING_WARP / 2; mask; mask /= 2)
        value += from_partner(value, mask);
    return value;
}

__forceinline__ const Factor *factors_at(const StarlingRowLaunch &launch, long long row)
{
    return (const Factor *)launch.columns[FACTOR_COLUMN] + row * FACTOR_PITCH;
}

__forceinline__ void prefetch_row(const StarlingRowLaunch &launch, long long row)
{
#pragma unroll
    for (int k = 0; FACTOR_PITCH <= LONGEST_PREFETCHED && k < FACTOR_PITCH;
         k += STARLING_SLICE_BYTES / (int)sizeof(Factor))
        prefetch(factors_at(launch, row) + k);
}

/* One vector of a warp's `count` rows. Only the last rows of all, or of a stratum, are fewer than a
 * whole warp. */
struct WarpVectors {
    const Factor *factors;
    int length, count, lane;

    /* The sum for this thread's row. A team of threads works on all of its rows, and then in each
     * round a thread hands on half of the rows that it has left. */
    __forceinline__ real multiply(const real *weights) const
    {
        real parts[TEAM] = {};
        if (count < STARLING_WARP) {
#pragma unroll 1
            for (int k = 0; lane < count && k < length; k++)
                *parts = fused_product(weights[k], (real)factors[lane * FACTOR_PITCH + k], *parts);
            return *parts;
        }
        constexpr int UNROLLED = LOADED > 1 && STARLING_VECTOR_LENGTH > TEAM * LOADED ? 2 : 1;
        const Factor *const team_factors = factors + lane / TEAM * TEAM * FACTOR_PITCH;
#pragma unroll UNROLLED
        for (int done = 0; done < STARLING_VECTOR_LENGTH; done += TEAM * LOADED) {
            const int k = done + lane % TEAM * LOADED;
#pragma unroll
            for (int row = 0; row < TEAM; row++) {
                if (k >= length)
                    continue;
                const auto own =
                    *(const Aligned<Factor, LOADED> *)(team_factors + k + row * FACTOR_PITCH);
#pragma unroll
                for (int i = 0; i < LOADED; i++)
                    parts[row] = fused_product(weights[k + i], (real)own.at[i], parts[row]);
            }
        }
#pragma unroll
        for (int round = 1; round <= 5; round++) {
            const int half = TEAM >> round;
#pragma unroll
            for (int i = 0; i < TEAM / 2; i++) {
                if (i >= half)
                    continue;
                const real kept = lane & half ? parts[i + half] : parts[i];
                parts[i] = kept + from_partner(lane & half ? parts[i] : parts[i + half], half);
            }
        }
        return *parts;
    }

    /* Zero times anything is zero here: a row whose slope is 0 may have any factors. */
    __forceinline__ real careful_sum(const real *slopes, int k) const
    {
        real sum = 0;
#pragma unroll 1
        for (int row = 0; row < count; row++) {
            const real factor = (real)factors[row * FACTOR_PITCH + k];
            sum = slopes[row] != 0 && factor != 0 ? fused_product(slopes[row], factor, sum) : sum;
        }
        return sum;
    }

    __forceinline__ void add_gradient(const real *slopes, real *gradient) const
    {
#pragma unroll 1
        for (int k = lane; k < length; k += STARLING_WARP) {
            real sum = count < STARLING_WARP ? NAN : 0;
            if (count == STARLING_WARP) {
#pragma unroll
                for (int row = 0; row < STARLING_WARP; row++)
                    sum = fused_product(slopes[row], (real)(factors + k)[row * FACTOR_PITCH], sum);
            }
            gradient[k] += sum == sum ? sum : careful_sum(slopes, k);
        }
    }
};

/* The `count` rows of a warp, from the one at `first`. */
struct WarpRows {
    const StarlingRowLaunch &launch;
    long long first;
    int count, warp, lane;

    /* Calls `act` with each pair that the term uses, its row vectors, and its weights' place. */
    template <class Act> __forceinline__ void each_pair(Act act) const
    {
#pragma unroll 1
        for (int pair = 0; pair < STARLING_PAIR_COUNT; pair++) {
            const int u = pair / STARLING_WEIGHT_VECTOR_COUNT,
                      v = pair % STARLING_WEIGHT_VECTOR_COUNT;
            const StarlingRowVector vector = starling_row_vector(u);
            if (starling_pair(u, v) >= 0)
                act(pair,
                    WarpVectors{factors_at(launch, first) + vector.element, vector.length, count,
                                lane},
                    v * STARLING_VECTOR_PITCH);
        }
    }
};

/* A thread's sums over a chunk: the gradient by the hoisted values, and the weighted values. */
struct RestSums {
    real gradient[STARLING_HOISTED + STARLING_PAIR_COUNT]; /* by the sums too, for one row */
    real weighted;

    __forceinline__ void add(const WarpRows &rows, const BandTotals &totals,
                             const StarlingSeeds &seeds, SharedSums &shared,
                             StarlingNeighbours *neighbours)
    {
        const Row row = global_cursor(rows.launch, rows.first).row(min(rows.lane, rows.count - 1));
        const real *hoisted = shared.weights + STARLING_FIRST_HOISTED;
        real sums[STARLING_PAIR_COUNT] = {}, counts[TOTALS], values[TOTALS];
        const bool is_selected = totals.select(row, rows.lane < rows.count, counts);
        if (!totals.has_all() && !any_in_warp(is_selected))
            return;
        rows.each_pair([&](int pair, WarpVectors vectors, int place) {
            sums[pair] = vectors.multiply(shared.weights + place);
        });
#pragma unroll
        for (int i = 0; i < STARLING_PAIR_COUNT; i++)
            gradient[STARLING_HOISTED + i] = 0;
        if (STARLING_ORDERED_TOTALS) {
            starling_rest_values(nullptr, hoisted, sums, &row, values);
            if (!any_in_warp(starling_weigh_row(&seeds, values, counts, 1, neighbours)))
                return;
        }
        starling_rest_adjoint(hoisted, sums, &row, &seeds, counts, values, gradient);
        starling_add_weighted(&seeds, values, counts, 1, &weighted);
        real slopes[STARLING_PAIR_COUNT];
#pragma unroll
        for (int i = 0; i < STARLING_PAIR_COUNT; i++)
            slopes[i] = gradient[STARLING_HOISTED + i];
        rows.each_pair([&](int pair, WarpVectors vectors, int place) {
            __syncwarp();
            shared.slopes[rows.warp][rows.lane] = slopes[pair];
            __syncwarp();
            vectors.add_gradient(shared.slopes[rows.warp], shared.by_warp[rows.warp] + place);
        });
    }

    __forceinline__ void end_chunk(SharedSums &shared) const
    {
#pragma unroll
        for (int i = 0; i <= STARLING_HOISTED; i++) {
            const real sum = sum_over_warp(i < STARLING_HOISTED ? gradient[i] : weighted);
            if (threadIdx.x % STARLING_WARP == 0)
                shared.by_warp[threadIdx.x / STARLING_WARP][STARLING_FIRST_HOISTED + i] = sum;
        }
    }
};

/* Adds the rows of `work` to the band's `sums`. A strip is whole warps of rows. */
__forceinline__ void sum_gradient(const StarlingRowLaunch &launch, const BandWork &work,
                                  const real *input, const StarlingSeeds &seeds, SharedSums &shared,
                                  double *sums, StarlingNeighbours *neighbours)
{
    const StarlingView &view = launch.view;
    const int lane = (int)threadIdx.x % STARLING_WARP;
    const int warp = from_lane((int)threadIdx.x / STARLING_WARP, 0);
    const BandTotals totals(launch, work);
    const long long last_end = starling_chunk_end(&view, work.end_chunk - 1);
    shared.load_weights(input);
    for (int chunk = work.first_chunk; chunk < work.end_chunk; chunk++) {
        RestSums rest = {};
        shared.start_chunk();
        const long long end = starling_chunk_end(&view, chunk);
#pragma unroll 1
        for (long long index = starling_chunk_start(&view, chunk) + warp * STARLING_WARP;
             index < end; index += STARLING_MOST_THREADS) {
            const long long next = index + PREFETCHED_TURN * STARLING_MOST_THREADS + lane;
            if (totals.has_all() && next < last_end)
                prefetch_row(launch, next);
            const int count = (int)min(end - index, (long long)STARLING_WARP);
            rest.add({launch, index, count, warp, lane}, totals, seeds, shared, neighbours);
        }
        rest.end_chunk(shared);
        shared.end_chunk(sums);
    }
}
