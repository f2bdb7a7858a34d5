/* Products of floats on tensor cores.
 *
 * A float is split into a high part, which is a tf32, and the low part that is left.
 * Then w * f = high(w) * high(f) + (low(w) * f + high(w) * low(f)). One instruction in tf32 gives
 * the first product, and one in bfloat16 both of the small ones. Those formats have the range of a
 * float, so no value needs scaling. Each product is right to 2^-17, and usually to 2^-20. The cores
 * round their sums towards zero, so very long sums are added up in parts. */

struct SplitFloat {
    unsigned high, small;
    float low;
};

template <bool IS_WEIGHT> __forceinline__ SplitFloat split_finite(float value)
{
    const float high = round_to_tf32(value), low = value - high;
    return {__float_as_uint(high), IS_WEIGHT ? pack_bf16(low, high) : pack_bf16(value, low), low};
}

/* An infinity or a NaN is all in the high part, and so gives what it would in a plain product. So
 * is a value that would round to infinity. */
template <bool IS_WEIGHT> __forceinline__ SplitFloat split(float value)
{
    const SplitFloat parts = split_finite<IS_WEIGHT>(value);
    return fabsf(parts.low) < INFINITY ? parts : SplitFloat{__float_as_uint(value), 0, 0};
}

/* What the three products together differ by from the true one. */
__forceinline__ float error_of_split_product(float weight, float factor)
{
    const SplitFloat w = split<true>(weight), f = split<false>(factor);
    const float small =
        fmaf(__uint_as_float(w.small << 16), __uint_as_float(f.small << 16),
             __uint_as_float(w.small >> 16 << 16) * __uint_as_float(f.small >> 16 << 16));
    const float error = small - fmaf(w.low, factor, __uint_as_float(w.high) * f.low);
    return fabsf(error) < INFINITY ? error : 0;
}

/* The parts of a thread's four factors in a run of 16, which are its own piece of the row. The run
 * takes two steps of each instruction, and each step two of the four. */
struct SplitPiece {
    unsigned high[PIECE], small[PIECE];
};

__forceinline__ Piece piece_in_run(const Stage &stage, int vector, int row, int run)
{
    return stage.piece(vector, row, run * 16, (int)threadIdx.x % 4 * PIECE, (run + 1) * 16);
}

/* Splits `count` pieces. One sum of the low parts' products tells if any of them is not finite. */
__forceinline__ void split_pieces(const Piece *pieces, int count, SplitPiece *to)
{
    float lows[2], check = 0;
#pragma unroll
    for (int i = 0; i < count * PIECE; i++) {
        const SplitFloat parts = split_finite<false>(pieces[i / PIECE].at[i % PIECE]);
        to[i / PIECE].high[i % PIECE] = parts.high;
        to[i / PIECE].small[i % PIECE] = parts.small;
        lows[i % 2] = parts.low;
        check = i % 2 ? fmaf(lows[0], lows[1], check) : check;
    }
    if (__builtin_expect(!any_in_warp(!(fabsf(check) < INFINITY)), 1))
        return;
#pragma unroll
    for (int i = 0; i < count * PIECE; i++) {
        const SplitFloat parts = split<false>(computed_once(pieces[i / PIECE].at[i % PIECE]));
        to[i / PIECE].high[i % PIECE] = parts.high;
        to[i / PIECE].small[i % PIECE] = parts.small;
    }
}

/* The row in a tile of eight that a quad loads. Neighbouring quads take rows four apart, which are
 * in other banks. */
__forceinline__ int row_of_quad(int lane)
{
    return lane / 8 + lane / 4 % 2 * 4;
}
