/* The small GPU kernels for a term that is rewritten around its sums of products. */
#include "kernels/common/comparison.h"

/* Works out the active particles' weights, with a block for each. Blocks past the last particle
 * repeat it, to fill the scan's last warp. */
extern "C" __global__ void starling_weigh(const __grid_constant__ StarlingRowLaunch launch)
{
    const int slot = (int)blockIdx.x;
    real *const weights = starling_slot_weights(&launch, slot);
    for (int i = (int)threadIdx.x; i < STARLING_WEIGHT_COUNT; i += (int)blockDim.x)
        weights[i] = 0;
    __syncthreads();
    if (threadIdx.x == 0)
        starling_term_weights(starling_slot_input(&launch, min(slot, launch.count - 1)), weights);
#if STARLING_PRODUCT_SCAN
    __syncthreads();
    pack_weights(launch, slot, weights);
#endif
}

/* Compares the rewritten term with the written one. A block has a chunk, and a thread a particle.
 */
extern "C" __global__ void starling_compare(const __grid_constant__ StarlingRowLaunch launch)
{
    const int chunk = launch.first + (int)blockIdx.x, slot = (int)threadIdx.x;
    const int count = starling_compared_rows(&launch.view, chunk);
    const long long first = (long long)chunk * launch.view.chunk_strips * launch.view.strip_rows;
    if (!count || slot >= launch.count)
        return;
    StarlingComparison comparisons[TOTALS] = {};
#pragma unroll 1
    for (long long index = first; index < first + count; index++) {
        const Row row = global_cursor(launch, index).row(0);
        starling_compare_row(&launch, slot, index, &row, comparisons);
    }
    starling_report_comparisons(&launch, chunk, slot, comparisons);
}
