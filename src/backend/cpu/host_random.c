#include "backend/cpu/host_random.h"

#include "kernels/common/random.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 4, VECTORS = 3 };

/* The compiler's own vectors of Philox spend most of their time on shuffles. Here each 32-bit word
 * has a 64-bit lane, whose upper half the multiplication ignores. Returns the draws that it made.
 */
__attribute__((target("avx2"))) static int
draw_wide(const StarlingPhiloxKeys *keys, int64_t iteration, int particle, int count, Draws *draws)
{
    const __m256i first_factor = _mm256_set1_epi64x(STARLING_PHILOX_FIRST);
    const __m256i second_factor = _mm256_set1_epi64x(STARLING_PHILOX_SECOND);
    __m256i low[STARLING_PHILOX_ROUNDS], high[STARLING_PHILOX_ROUNDS];
    for (unsigned round = 0; round < STARLING_PHILOX_ROUNDS; round++) {
        low[round] = _mm256_set1_epi64x(keys->low[round]);
        high[round] = _mm256_set1_epi64x(keys->high[round]);
    }
    if (count < VECTORS * LANES)
        return 0;
    for (int next = 0; next < count; next += VECTORS * LANES) {
        /* The last group overlaps the one before. */
        const int at = next + VECTORS * LANES <= count ? next : count - VECTORS * LANES;
        __m256i a[VECTORS], b[VECTORS], c[VECTORS], d[VECTORS];
        for (int v = 0; v < VECTORS; v++) {
            __m128i offsets = _mm_loadu_si128((const __m128i *)&draws->particle[at + v * LANES]);
            a[v] = _mm256_cvtepu32_epi64(
                _mm_loadu_si128((const __m128i *)&draws->pair[at + v * LANES]));
            b[v] = _mm256_cvtepu32_epi64(_mm_add_epi32(offsets, _mm_set1_epi32(particle)));
            c[v] = _mm256_set1_epi64x(iteration);
            d[v] = _mm256_set1_epi64x(iteration >> 32);
        }
#pragma GCC unroll 10
        for (int round = 0; round < STARLING_PHILOX_ROUNDS; round++) {
            for (int v = 0; v < VECTORS; v++) {
                __m256i first = _mm256_mul_epu32(a[v], first_factor);
                __m256i second = _mm256_mul_epu32(c[v], second_factor);
                a[v] = _mm256_srli_epi64(second, 32) ^ b[v] ^ low[round];
                c[v] = _mm256_srli_epi64(first, 32) ^ d[v] ^ high[round];
                b[v] = second;
                d[v] = first;
            }
        }
        for (int v = 0; v < VECTORS; v++) {
            _mm256_storeu_si256((__m256i *)&draws->first[2 * (at + v * LANES)],
                                _mm256_blend_epi32(a[v], _mm256_slli_epi64(c[v], 32), 0xAA));
            _mm256_storeu_si256((__m256i *)&draws->second[2 * (at + v * LANES)],
                                _mm256_blend_epi32(b[v], _mm256_slli_epi64(d[v], 32), 0xAA));
        }
    }
    return count;
}
#endif

void host_random(unsigned long long seed, int64_t iteration, int particle, int count, Draws *draws)
{
    const StarlingPhiloxKeys keys = starling_philox_keys(seed);
    int done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        done = draw_wide(&keys, iteration, particle, count, draws);
#endif
    for (int i = done; i < count; i++) {
        StarlingBits bits =
            starling_move_bits(&keys, iteration, particle + draws->particle[i], draws->pair[i]);
        draws->first[2 * i] = bits.a, draws->second[2 * i] = bits.b;
        draws->first[2 * i + 1] = bits.c, draws->second[2 * i + 1] = bits.d;
    }
}
