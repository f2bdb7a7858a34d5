/* The GPU kernel that sums the normal equations of a Jacobian; see StarlingBandSums. A block takes
 * one Jacobian and one band, a tile of rows at a time. */

enum {
    WIDTH = DIM < STARLING_MOST_COLUMNS_A_JACOBIAN ? DIM : STARLING_MOST_COLUMNS_A_JACOBIAN,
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
constexpr int JACOBIAN_ROWS = halve_until(256, DIFFERENCED_POINTS * sizeof(real) + SIDE * 8,
                                          (44 << 10) - SLICES * PRODUCTS * 8);

struct JacobianTile {
    double running[SLICES * PRODUCTS]; /* over the chunk */
    double columns[SIDE][JACOBIAN_ROWS + 1];
#if !STARLING_EXACT_JACOBIAN
    real residuals[DIFFERENCED_POINTS][JACOBIAN_ROWS + 1];
#endif

    __forceinline__ void add_products(int rows)
    {
        for (int i = (int)threadIdx.x; i < SLICES * PRODUCTS; i += STARLING_MOST_THREADS) {
            const int product = i / SLICES, first = (int)((sqrtf(8.0F * product + 2) - 1) / 2);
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

    __forceinline__ void fill(JacobianTile &tile, Cursor cursor, int rows) const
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

    __forceinline__ void fill(JacobianTile &tile, Cursor cursor, int rows) const
    {
#pragma unroll 1
        for (int index = first_row; first_row < row_step && index < rows; index += row_step) {
            const Row row = cursor.row(index);
            tile.residuals[point][index] = user::term(input, &row);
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

extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS)
    starling_jacobian(const __grid_constant__ StarlingRowLaunch launch)
{
    __shared__ JacobianTile tile;
    const StarlingView &view = launch.view;
    for (int i = (int)threadIdx.x; i < SLICES * PRODUCTS; i += STARLING_MOST_THREADS)
        tile.running[i] = 0;
    for (BandWork work(launch); work.is_left(launch); work.advance(launch)) {
        const ColumnMaker maker = {
            (const real *)launch.inputs +
                (long long)work.item * JACOBIAN_INPUTS * STARLING_INPUT_PITCH,
            (const int *)launch.sums.parameters + work.item * (2 * WIDTH + 1), launch};
        for (int chunk = work.first_chunk; chunk < work.end_chunk; chunk++) {
            for (int i = 0; i < view.chunk_strips; i++) {
                const long long strip = (long long)chunk * view.chunk_strips + i;
                const int length = starling_strip_length(&view, strip);
                for (int done = 0; done < length; done += JACOBIAN_ROWS) {
                    const int rows = min(length - done, JACOBIAN_ROWS);
                    maker.fill(tile,
                               global_cursor(launch, starling_strip_start(&view, strip) + done),
                               rows);
                    __syncthreads();
                    tile.add_products(rows);
                }
            }
            __syncthreads();
            tile.end_chunk(launch.sums.sums +
                           ((long long)(work.band - launch.first_band) * launch.count + work.item) *
                               PRODUCTS);
        }
    }
}
