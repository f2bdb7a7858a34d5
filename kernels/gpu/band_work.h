/* What a block works on in the kernels that take StarlingBandSums: one item and one band at a time.
 * The launch may have fewer blocks than there are such pairs. */
struct BandWork {
    int pair, item, band, first_chunk, end_chunk;

    __forceinline__ explicit BandWork(const StarlingRowLaunch &launch)
    {
        move_to(launch, (int)blockIdx.x);
    }

    __forceinline__ void move_to(const StarlingRowLaunch &launch, int number)
    {
        const int chunks = launch.view.band_chunks;
        pair = number;
        item = pair % launch.count;
        band = launch.first / chunks + pair / launch.count;
        first_chunk = max(launch.first, band * chunks + launch.sums.first_place);
        end_chunk = min(launch.last, band * chunks + launch.sums.last_place);
    }

    __forceinline__ bool is_left(const StarlingRowLaunch &launch) const
    {
        return band * launch.view.band_chunks < launch.last;
    }

    __forceinline__ void advance(const StarlingRowLaunch &launch)
    {
        move_to(launch, pair + (int)gridDim.x);
    }
};
