/* The GPU kernel that sums the normal equations of a Jacobian; see StarlingBandSums. A block takes
 * one Jacobian and one band, a tile of rows at a time, with one residual of each. */

enum {
    WIDTH = STARLING_JACOBIAN_WIDTH,
    SIDE = WIDTH + 1,
    PRODUCTS = SIDE * (SIDE + 1) / 2,
    DIFFERENCED_POINTS = STARLING_EXACT_JACOBIAN ? 0 : 2 * WIDTH + 1,
    JACOBIAN_INPUTS = DIFFERENCED_POINTS  ? DIFFERENCED_POINTS
                      : STARLING_PREPARED ? SIDE
                                          : 1
};

constexpr int halve_until(int value, int each, int most)
{
    return value > 1 && (value + 1) * each > most ? halve_until(value / 2, each, most) : value;
}

/* If there are few products, each is split into slices of the rows, to occupy the threads. */
constexpr int SLICES = halve_until(32, PRODUCTS, STARLING_MOST_THREADS + PRODUCTS);
constexpr int JACOBIAN_ROWS =
    halve_until(256, DIFFERENCED_POINTS * sizeof(real) + SIDE * 8 + (STARLING_GROUP_COUNT ? 4 : 0),
                (44 << 10) - SLICES * PRODUCTS * 8);

/* With several residuals a thread keeps those of one row at one point, so a tile has no more pairs
 * of those than there are threads. */
constexpr int JACOBIAN_STEP_ROWS = STARLING_RESIDUALS > 1 &&
                                           JACOBIAN_ROWS *DIFFERENCED_POINTS > STARLING_MOST_THREADS
                                       ? STARLING_MOST_THREADS / (2 * WIDTH + 1)
                                       : JACOBIAN_ROWS;

struct JacobianTile {
    double running[SLICES * PRODUCTS]; /* over the chunk */
    double columns[SIDE][JACOBIAN_ROWS + 1];
#if !STARLING_EXACT_JACOBIAN
    real residuals[DIFFERENCED_POINTS][JACOBIAN_ROWS + 1];
#endif

    static __forceinline__ int row_in_triangle(int product)
    {
        return (int)((sqrtf(8.0F * product + 2) - 1) / 2);
    }

    __forceinline__ void measure_row(int row, int measure)
    {
        int has_slope = 0;
        for (int column = 0; column < WIDTH; column++)
            has_slope |= columns[column][row] != 0;
        const StarlingMeasured measured = starling_measure(STARLING_LOSS, STARLING_LOSS_SCALE,
                                                           measure, columns[WIDTH][row], has_slope);
        columns[WIDTH][row] = measured.value;
        for (int column = 0; STARLING_LOSS && column < WIDTH; column++)
            columns[column][row] *= measured.factor;
    }

#if STARLING_GROUP_COUNT
    int places[JACOBIAN_ROWS];

    /* `first` is the tile's row within its band, which has `count` places. */
    __forceinline__ void place_rows(Cursor cursor, int rows, long long first, int count,
                                    double *sums)
    {
        __syncthreads();
        if ((int)threadIdx.x >= rows)
            return;
        const int group = cursor.row(threadIdx.x).STARLING_GROUP_FIELD;
        const long long place = places[threadIdx.x] =
            count == STARLING_GROUP_COUNT ? group : (int)(first + threadIdx.x);
        sums[place * (PRODUCTS + 1) + PRODUCTS] = group + 1;
    }

    /* A slice has the places with its remainder, so each sum has one thread, and its rows in order.
     */
    __forceinline__ void add_by_group(int rows, double *sums) const
    {
        for (int i = (int)threadIdx.x; i < SLICES * PRODUCTS; i += STARLING_MOST_THREADS) {
            const int product = i % PRODUCTS, first = row_in_triangle(product);
            const double *a = columns[first], *b = columns[product - starling_triangle(first)];
            for (int row = 0; row < rows;) {
                const int place = places[row];
                double sum = 0;
                for (; row < rows && places[row] == place; row++)
                    sum = fma(a[row], b[row], sum);
                if (place % SLICES == i / PRODUCTS)
                    sums[(long long)place * (PRODUCTS + 1) + product] += sum;
            }
        }
    }
#endif

    __forceinline__ void add_products(int rows)
    {
        for (int i = (int)threadIdx.x; i < SLICES * PRODUCTS; i += STARLING_MOST_THREADS) {
            const int product = i / SLICES, first = row_in_triangle(product);
            const double *a = columns[first], *b = columns[product - starling_triangle(first)];
            double sum = running[i];
            for (int row = i % SLICES; row < rows; row += SLICES)
                sum = fma(a[row], b[row], sum);
            running[i] = sum;
        }
    }

    __forceinline__ void end_chunk(double *sums)
    {
        for (int product = (int)threadIdx.x; product < PRODUCTS; product += STARLING_MOST_THREADS) {
            double sum = sums[product];
            for (int slice = 0; slice < SLICES; slice++) {
                sum += running[product * SLICES + slice];
                running[product * SLICES + slice] = 0;
            }
            sums[product] = sum;
        }
    }
};

#if STARLING_EXACT_JACOBIAN

/* Each thread takes one row. */
struct ColumnMaker {
    const real *inputs;
    const int *table;
    const StarlingRowLaunch &launch;

    __forceinline__ void fill(JacobianTile &tile, Cursor cursor, int rows, int) const
    {
        __syncthreads();
        if ((int)threadIdx.x >= rows)
            return;
        ThreadSums::LocalSums own_sums;
        ThreadSums::LocalSlots own_slots;
        const ThreadSums thread(launch, own_sums, own_slots);
        const StarlingSeeds unit = {{1}};
        const Row row = cursor.row(threadIdx.x);
        const real counts = 1;
        real residual = 0;
        thread.clear();
        starling_terms_adjoint(inputs, &row, &unit, &counts, 1, &residual, thread.sums,
                               thread.slots, ThreadSums::STRIDE);
        constexpr int UNROLLED = STARLING_PREPARED || DIM > WIDTH ? 1 : WIDTH;
#pragma unroll UNROLLED
        for (int column = 0; column < WIDTH; column++)
            tile.columns[column][threadIdx.x] =
                starling_exact_column(inputs, table, column, thread.sums, ThreadSums::STRIDE);
        tile.columns[WIDTH][threadIdx.x] = residual;
    }
};

#else

/* Each thread keeps one point, and all points pass through one copy of the term, so that its
 * rounding does not differ between the two ends of a difference. */
struct ColumnMaker {
    const int *table;
    int point, first_row, row_step;
    real kept[STARLING_RESIDUALS];
#if STARLING_INPUT_PLACE == STARLING_IN_REGISTERS
    real input[STARLING_INPUTS];
#else
    const real *input;
#endif

    __forceinline__ ColumnMaker(const real *inputs, const int *given, const StarlingRowLaunch &)
        : table(given), point((int)threadIdx.x % table[0]), first_row((int)threadIdx.x / table[0]),
          row_step(STARLING_MOST_THREADS / table[0])
    {
        const real *const from = inputs + point * STARLING_INPUT_PITCH;
#if STARLING_INPUT_PLACE == STARLING_IN_REGISTERS
#pragma unroll
        for (int i = 0; i < STARLING_INPUTS; i++)
            input[i] = from[i];
#else
        input = from;
#endif
    }

    __forceinline__ void fill(JacobianTile &tile, Cursor cursor, int rows, int residual)
    {
#pragma unroll 1
        for (int index = first_row; first_row < row_step && index < rows; index += row_step) {
            const Row row = cursor.row(index);
            if (residual == 0)
                starling_row_residuals(input, &row, kept);
            tile.residuals[point][index] = kept[residual];
        }
        __syncthreads();
        for (int i = (int)threadIdx.x; i < SIDE * JACOBIAN_ROWS; i += STARLING_MOST_THREADS) {
            const int column = i / JACOBIAN_ROWS, row = i % JACOBIAN_ROWS;
            if (row < rows)
                tile.columns[column][row] =
                    column == WIDTH ? (double)tile.residuals[0][row]
                                    : (double)tile.residuals[table[2 + 2 * column]][row] -
                                          (double)tile.residuals[table[1 + 2 * column]][row];
        }
    }
};

#endif

/* `first` is the row at which the tile begins. */
__forceinline__ void add_jacobian_tile(const StarlingRowLaunch &launch, const BandWork &work,
                                       ColumnMaker &maker, JacobianTile &tile, long long first,
                                       int rows, double *sums)
{
    const int measure = maker.table[2 * WIDTH + 1];
    const Cursor cursor = global_cursor(launch, first);
#if STARLING_GROUP_COUNT
    tile.place_rows(cursor, rows,
                    first - starling_chunk_start(&launch.view, work.band * launch.view.band_chunks),
                    starling_band_places(&launch.view, STARLING_GROUP_COUNT), sums);
#endif
#pragma unroll 1
    for (int residual = 0; residual < STARLING_RESIDUALS; residual++) {
        maker.fill(tile, cursor, rows, residual);
        __syncthreads();
        if (!starling_measure_is_plain(STARLING_LOSS, measure)) {
            if ((int)threadIdx.x < rows)
                tile.measure_row((int)threadIdx.x, measure);
            __syncthreads();
        }
#if STARLING_GROUP_COUNT
        tile.add_by_group(rows, sums);
#else
        tile.add_products(rows);
#endif
    }
}

extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS)
    starling_jacobian(const __grid_constant__ StarlingRowLaunch launch)
{
    __shared__ JacobianTile tile;
    const StarlingView &view = launch.view;
    const long long band_length =
        STARLING_GROUP_COUNT ? starling_band_places(&view, STARLING_GROUP_COUNT) * (PRODUCTS + 1LL)
                             : PRODUCTS;
    for (int i = (int)threadIdx.x; i < SLICES * PRODUCTS; i += STARLING_MOST_THREADS)
        tile.running[i] = 0;
    for (BandWork work(launch); work.is_left(launch); work.advance(launch)) {
        ColumnMaker maker = {(const real *)launch.inputs +
                                 (long long)work.item * JACOBIAN_INPUTS * STARLING_INPUT_PITCH,
                             (const int *)launch.sums.parameters + work.item * (2 * WIDTH + 2),
                             launch};
        double *const sums =
            launch.sums.sums +
            ((long long)(work.band - launch.first_band) * launch.count + work.item) * band_length;
        for (int chunk = work.first_chunk; chunk < work.end_chunk; chunk++) {
            for (int i = 0; i < view.chunk_strips; i++) {
                const long long strip = (long long)chunk * view.chunk_strips + i;
                const int length = starling_strip_length(&view, strip);
                for (int done = 0; done < length; done += JACOBIAN_STEP_ROWS)
                    add_jacobian_tile(launch, work, maker, tile,
                                      starling_strip_start(&view, strip) + done,
                                      min(length - done, JACOBIAN_STEP_ROWS), sums);
            }
            __syncthreads();
            if (!STARLING_GROUP_COUNT)
                tile.end_chunk(sums);
        }
    }
}
