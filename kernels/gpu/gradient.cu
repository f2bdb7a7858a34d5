/* The GPU kernel that sums a gradient over the rows; see kernels/common/weights.h. A block takes
 * one gradient and one band at a time, and adds each chunk's sums to the band's. */

/* The totals that may give a weight to a row of the band at work. */
struct BandTotals {
    bool has[TOTALS];

    __forceinline__ BandTotals(const StarlingRowLaunch &launch, const BandWork &work)
    {
#pragma unroll
        for (int total = 0; total < TOTALS; total++) {
            const StarlingBandRange bands =
                ((const StarlingWeights *)launch.sums.parameters)[work.item * TOTALS + total].bands;
            has[total] = starling_band_weight(&launch.view, work.band, total) != 0 &&
                         (!starling_level_count(total) || bands.end == 0 ||
                          (work.band >= bands.first && work.band < bands.end));
        }
    }

    __forceinline__ bool has_all() const
    {
        bool all = true;
#pragma unroll
        for (int total = 0; total < TOTALS; total++)
            all &= has[total];
        return all;
    }

    /* Sets `counts` to 1 for those of them that select `row`. Returns whether any does. */
    __forceinline__ bool select(const Row &row, bool is_there, real *counts) const
    {
        bool any = false;
#pragma unroll
        for (int total = 0; total < TOTALS; total++) {
            const bool is_selected = is_there & has[total] & user::starling_where(total, &row);
            counts[total] = (real)is_selected;
            any |= is_selected;
        }
        return any;
    }
};

#if STARLING_PRODUCT_GRADIENT
#include "kernels/gpu/product_gradient.cu"
#else
#include "kernels/gpu/written_gradient.cu"
#endif

union GradientTile {
    SharedSums sums;
    StarlingNeighbours neighbours[STARLING_MOST_THREADS];

    __forceinline__ void add_neighbours(StarlingNeighbours own, StarlingNeighbours *of_band)
    {
        __syncthreads();
        neighbours[threadIdx.x] = own;
#pragma unroll 1
        for (unsigned half = STARLING_MOST_THREADS / 2; half; half /= 2) {
            __syncthreads();
            if (threadIdx.x < half)
                starling_add_neighbours(neighbours + threadIdx.x, neighbours[threadIdx.x + half]);
        }
        if (threadIdx.x == 0)
            starling_add_neighbours(of_band, *neighbours);
        __syncthreads();
    }
};

extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS, GRADIENT_BLOCKS)
    starling_gradient(const __grid_constant__ StarlingRowLaunch launch)
{
    __shared__ GradientTile tile;
    for (BandWork work(launch); work.is_left(launch); work.advance(launch)) {
        const StarlingSeeds seeds = starling_seeds(&launch, work.item, work.band);
        const real *const input =
            (const real *)launch.inputs + (long long)work.item * STARLING_INPUT_PITCH;
        double *const sums = starling_band_gradient(&launch, work.band, work.item);
        StarlingNeighbours neighbours[TOTALS * STARLING_LEVELS] = {};
        sum_gradient(launch, work, input, seeds, tile.sums, sums, neighbours);
#pragma unroll
        for (int i = 0; i < TOTALS * STARLING_LEVELS; i++)
            if (i % STARLING_LEVELS < starling_level_count(i / STARLING_LEVELS))
                tile.add_neighbours(neighbours[i],
                                    (StarlingNeighbours *)(sums + STARLING_INPUTS + 1) + i);
    }
}
