/* The checksum by which a replica that was copied from a peer is compared with its source. */

/* A bijection of 64-bit words, in which each bit of the result depends on all the bits given. */
__forceinline__ unsigned long long scramble(unsigned long long word)
{
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15ULL;
    word = (word ^ word >> 29) * 0x9E3779B97F4A7C15ULL;
    return word ^ word >> 32;
}

/* Each word is scrambled with its index, so that words which are zero, or have changed places,
 * change the sum too. Sums wrap, so their order does not matter. The host adds those of the
 * blocks. */
extern "C" __global__ void starling_checksum(const unsigned long long *words, long long count,
                                             unsigned long long *block_sums)
{
    unsigned long long *const block_sum = (unsigned long long *)shared_memory();
    if (threadIdx.x == 0)
        *block_sum = 0;
    __syncthreads();
    const long long threads = (long long)gridDim.x * blockDim.x;
    unsigned long long sum = 0;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads)
        sum += scramble(words[i] + (unsigned long long)(i + 1) * 0x9E3779B97F4A7C15ULL);
    atomicAdd(block_sum, sum);
    __syncthreads();
    if (threadIdx.x == 0)
        block_sums[blockIdx.x] = *block_sum;
}
