/* The rest of the term in the scans of products, which runs on the sums where they are: in the
 * threads' registers. In a warp, SHARERS threads that are STRIDE lanes apart have the same
 * particles, each for other rows. Particles past the last one repeat it. */

enum { MOST_HOISTED_REGISTERS = 32 };

template <int SHARERS, int STRIDE> struct Rest {
    static constexpr int FIRST_USED = MULTIPLIES_INTERCEPTS ? STARLING_INTERCEPTS : 0;
    static constexpr bool IS_IN_REGISTERS =
        PER_THREAD * (STARLING_HOISTED - FIRST_USED) <= MOST_HOISTED_REGISTERS;
    static constexpr int SUMS = PER_THREAD * TOTALS, OWN_SUMS = (SUMS + SHARERS - 1) / SHARERS;
    StripSums &strip;
    const real *weights; /* of the first particle */
    real hoisted[PER_THREAD][IS_IN_REGISTERS ? STARLING_HOISTED + 1 : 1];
    double chunk_sums[OWN_SUMS]; /* the sharers keep them in turn */

    /* The number of the sum, by particle and total, that is this thread's at `place`. */
    static __forceinline__ int own_sum(int place)
    {
        return place * SHARERS + (int)(threadIdx.x / STRIDE % SHARERS);
    }

    __forceinline__ const real *hoisted_in_memory(int k) const
    {
        return weights + k * STARLING_WEIGHT_COUNT + STARLING_FIRST_HOISTED;
    }

    __forceinline__ Rest(StripSums &sums, int first_slot)
        : strip(sums), weights(starling_slot_weights(&sums.counters.launch, first_slot))
    {
        strip.clear();
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++)
#pragma unroll
            for (int i = FIRST_USED; IS_IN_REGISTERS && i < STARLING_HOISTED; i++)
                hoisted[k][i] = hoisted_in_memory(k)[i];
#pragma unroll
        for (int place = 0; place < OWN_SUMS; place++)
            chunk_sums[place] = starling_identity(own_sum(place) % TOTALS);
    }

    typedef real RowSums[PER_THREAD][STARLING_PAIR_COUNT];

    __forceinline__ void add_row(const Row &row, const RowSums &sums)
    {
        const StarlingRowLaunch &launch = strip.counters.launch;
        strip.add(row, [&](int k, real *values) {
            real own[STARLING_HOISTED + 1];
#pragma unroll
            for (int i = 0; i < STARLING_HOISTED; i++)
                own[i] = i < FIRST_USED    ? (real)-0.0 /* which changes no sum */
                         : IS_IN_REGISTERS ? hoisted[k][i]
                                           : hoisted_in_memory(k)[i];
            const int slot = min(strip.counters.first_slot + k, launch.count - 1);
            starling_rest_values(starling_slot_input(&launch, slot), own, sums[k], &row, values);
        });
    }

    /* Adds the thread's two rows, from `first` on and `apart`, of the stage's `count`.
     * `sum_of(k, pair, row)` gives the sums of the particle `k`. Beside long vectors the rest takes
     * little time, so there the rows share one copy of it, which compiles sooner. */
    template <class SumOf>
    __forceinline__ void add_rows(const Stage &stage, int first, int apart, int count, SumOf sum_of)
    {
        constexpr int UNROLLED = STARLING_SLICED ? 1 : 2, LENGTH = PER_THREAD * STARLING_PAIR_COUNT;
        RowSums sums;
        const auto take = [&](int which) {
#pragma unroll
            for (int i = 0; i < LENGTH; i++)
                sums[i / STARLING_PAIR_COUNT][i % STARLING_PAIR_COUNT] =
                    sum_of(i / STARLING_PAIR_COUNT, i % STARLING_PAIR_COUNT, which);
        };
        take(0);
#pragma unroll UNROLLED
        for (int which = 0; which < 2; which++) {
            if (first + which * apart < count)
                add_row(stage.row(strip.counters.launch, first + which * apart), sums);
            take(1);
        }
        strip.counters.make_room();
    }

    /* The sharers add their sums in a fixed tree. */
    __forceinline__ void end_strip()
    {
        real kept[OWN_SUMS] = {};
#pragma unroll
        for (int i = 0; i < SUMS; i++) {
            real sum = strip.sums[i / TOTALS][i % TOTALS];
#pragma unroll
            for (int mask = STRIDE; mask < SHARERS * STRIDE; mask *= 2)
                sum = starling_combine(i % TOTALS, sum, from_partner(sum, mask));
            kept[i / SHARERS] = own_sum(0) == i % SHARERS ? sum : kept[i / SHARERS];
        }
#pragma unroll
        for (int place = 0; place < OWN_SUMS; place++)
            chunk_sums[place] =
                starling_combine_wide(own_sum(place) % TOTALS, chunk_sums[place], kept[place]);
        strip.clear();
    }

    __forceinline__ void close(int chunk)
    {
#pragma unroll
        for (int place = 0; place < OWN_SUMS; place++)
            if (chunk >= 0 && own_sum(place) < SUMS)
                strip.store(chunk, own_sum(place), chunk_sums[place]);
        strip.close([&](int i) { return own_sum(0) == i % SHARERS ? chunk_sums[i / SHARERS] : 0; });
    }
};
