/* The GPU kernel that sums the normal equations of a finite-difference Jacobian; see
 * StarlingJacobians. A block takes one Jacobian and one band, a tile of rows at a time. Each thread
 * keeps one point, and all points pass through one copy of the term, so that its rounding does not
 * differ between the two ends of a difference. */

enum { JACOBIAN_POINTS = 2 * DIM + 1, SIDE = DIM + 1, PRODUCTS = SIDE * (SIDE + 1) / 2 };

constexpr int halve_until(int value, int each, int most)
{
    return value > 1 && (value + 1) * each > most ? halve_until(value / 2, each, most) : value;
}

/* If there are few products, each is split into slices of the rows, to occupy the threads. */
constexpr int SLICES = halve_until(32, PRODUCTS, STARLING_MOST_THREADS + PRODUCTS);
constexpr int JACOBIAN_ROWS =
    halve_until(256, JACOBIAN_POINTS * sizeof(real) + SIDE * 8, (44 << 10) - SLICES * PRODUCTS * 8);

struct JacobianTile {
    double running[SLICES * PRODUCTS]; /* over the chunk */
    double columns[SIDE][JACOBIAN_ROWS + 1];
    real residuals[JACOBIAN_POINTS][JACOBIAN_ROWS + 1];

    __forceinline__ void take_differences(const int *table, int rows)
    {
        for (int i = (int)threadIdx.x; i < SIDE * JACOBIAN_ROWS; i += STARLING_MOST_THREADS) {
            const int column = i / JACOBIAN_ROWS, row = i % JACOBIAN_ROWS;
            if (row < rows)
                columns[column][row] = column == DIM
                                           ? (double)residuals[0][row]
                                           : (double)residuals[table[2 + 2 * column]][row] -
                                                 (double)residuals[table[1 + 2 * column]][row];
        }
    }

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

extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS)
    starling_jacobian(const __grid_constant__ StarlingRowLaunch launch)
{
    __shared__ JacobianTile tile;
    const StarlingView &view = launch.view;
    const int jacobian = (int)blockIdx.x % launch.count;
    const int band = launch.first / view.band_chunks + (int)blockIdx.x / launch.count;
    const int *const table = launch.jacobians.tables + jacobian * JACOBIAN_POINTS;
    const int point = (int)threadIdx.x % table[0], first_row = (int)threadIdx.x / table[0];
    const int row_step = STARLING_MOST_THREADS / table[0];
    const real *const from = (const real *)launch.inputs +
                             ((long long)jacobian * JACOBIAN_POINTS + point) * STARLING_INPUT_PITCH;
#if STARLING_INPUT_PLACE == STARLING_IN_REGISTERS
    real input[STARLING_INPUTS];
#pragma unroll
    for (int i = 0; i < STARLING_INPUTS; i++)
        input[i] = from[i];
#else
    const real *const input = from;
#endif

    for (int i = (int)threadIdx.x; i < SLICES * PRODUCTS; i += STARLING_MOST_THREADS)
        tile.running[i] = 0;
    const int first = max(launch.first, band * view.band_chunks + launch.jacobians.first_place);
    const int last = min(launch.last, band * view.band_chunks + launch.jacobians.last_place);
    for (int chunk = first; chunk < last; chunk++) {
        for (int i = 0; i < view.chunk_strips; i++) {
            const long long strip = (long long)chunk * view.chunk_strips + i;
            const int length = starling_strip_length(&view, strip);
            for (int done = 0; done < length; done += JACOBIAN_ROWS) {
                const Cursor cursor =
                    global_cursor(launch, starling_strip_start(&view, strip) + done);
                const int rows = min(length - done, JACOBIAN_ROWS);
#pragma unroll 1
                for (int index = first_row; first_row < row_step && index < rows;
                     index += row_step) {
                    const Row row = cursor.row(index);
                    tile.residuals[point][index] = user::term(input, &row);
                }
                __syncthreads();
                tile.take_differences(table, rows);
                __syncthreads();
                tile.add_products(rows);
            }
        }
        __syncthreads();
        tile.end_chunk(launch.jacobians.sums +
                       ((long long)(band - launch.first_band) * launch.count + jacobian) *
                           PRODUCTS);
    }
}
