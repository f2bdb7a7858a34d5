/* The functions of elite_serial.h, for the lanes of a GPU block. They first copy the better half's
 * offsets from the previous centre into rows of floats, in the order of their ranks. A lane then
 * reads a row in a few wide loads, where the bests themselves would take a load for each number. */
#if HAS_LANES

constexpr int ROW_QUADS = (STARLING_ISLAND_AXES + 3) / 4, ROW_PITCH = 4 * ROW_QUADS;

/* The scratch has the offsets, then the axes, and then each warp's part of the centre's sums. */
__forceinline__ float *scratch_row(const Arrays *arrays, ptrdiff_t row)
{
    char *first = (char *)arrays->elite + (size_t)arrays->elite % 16;
    return (float *)__builtin_assume_aligned(first + row * ROW_PITCH * sizeof(float), 16);
}

__forceinline__ const LaneReal *elite_at(const Arrays *arrays, ptrdiff_t rank)
{
    return scratch_row(arrays, rank);
}

__forceinline__ LaneReal *axis_at(const Arrays *arrays, ptrdiff_t i)
{
    return scratch_row(arrays, arrays->size / 2 + i);
}

__forceinline__ void copy_offsets(const Arrays *arrays, const UnitBox *box, ptrdiff_t rank)
{
    struct alignas(16) Row {
        float at[ROW_PITCH];
    } row = {};
    const double *best = best_at(arrays, rank);
    LANE_LOOP (i, arrays->n)
        row.at[i] = (float)unit_offset(&box->coordinates[i], arrays->centre[i],
                                       best[place_of(arrays, 0, i)]);
    *(Row *)scratch_row(arrays, rank) = row;
}

/* In the first step the best particle stands in for the previous centre. */
__forceinline__ void find_centre(const Task *task, const Arrays *arrays, const UnitBox *box,
                                 int elite)
{
    const ptrdiff_t n = arrays->n;
    double *sums = (double *)axis_at(arrays, n);
    const double unit = weight_of(elite - 1, elite);
    SHARED_LOOP (i, task->steps ? 0 : n)
        arrays->centre[i] = best_at(arrays, 0)[place_of(arrays, 0, i)];
    MEET_LANES();
    SHARED_LOOP (rank, arrays->size / 2)
        copy_offsets(arrays, box, rank);
    MEET_LANES();
    SHARED_ROWS (warp, LANE_WARPS)
        SHARED_COLUMNS (i, n) {
            double sum = 0;
#pragma unroll 8
            for (int rank = (int)warp; rank < elite; rank += LANE_WARPS)
                sum += unit * (elite - rank) * elite_at(arrays, rank)[i];
            sums[warp * n + i] = sum;
        }
    MEET_LANES();
    SHARED_LOOP (i, n) {
        double move = 0;
        for (int warp = 0; warp < LANE_WARPS; warp++)
            move += sums[warp * n + i];
        arrays->centre[i] = unit_confine(&box->coordinates[i], arrays->centre[i] + move);
        arrays->drift[i] = task->steps ? move : 0;
        sums[i] = move;
    }
    MEET_LANES();
}

/* A lane sums four entries of a column at once. */
__forceinline__ double sum_products(const Arrays *arrays, const UnitBox *)
{
    const ptrdiff_t n = arrays->n;
    SHARED_LOOP (entry, ROW_QUADS * n) {
        const int first = 4 * (int)(entry / n), j = (int)(entry % n);
        double sums[4] = {};
#pragma unroll 16
        for (int rank = 0; rank < arrays->size / 2; rank++) {
            const float *row = elite_at(arrays, rank);
            const float *quad = (const float *)__builtin_assume_aligned(row + first, 16);
            for (int k = 0; k < 4; k++)
                sums[k] += (double)quad[k] * row[j];
        }
        for (int k = 0; k < 4; k++)
            if (first + k < n)
                arrays->work[(first + k) * n + j] = sums[k];
    }
    MEET_LANES();
    double trace = 0;
    for (ptrdiff_t i = 0; i < n; i++)
        trace += arrays->work[i * (n + 1)];
    return trace;
}

/* A sweep has many short rounds, each of which waits for what the last has written. */
__forceinline__ double *sweep_work(const Arrays *arrays)
{
    constexpr int MOST_SHARED = 3072,
                  LENGTH = 2 * (STARLING_ISLAND_AXES * STARLING_ISLAND_AXES + 1);
    __shared__ double work[LENGTH <= MOST_SHARED ? LENGTH : 1];
    return LENGTH <= MOST_SHARED ? work : arrays->work;
}

__forceinline__ void prepare_axes(const Arrays *arrays)
{
    SHARED_ROWS (i, arrays->n)
        SHARED_COLUMNS (j, arrays->n)
            axis_at(arrays, i)[j] = (float)arrays->axes[i * arrays->n + j];
    MEET_LANES();
}

__forceinline__ double from_centre(const Arrays *arrays, const UnitBox *, const LaneReal *member,
                                   ptrdiff_t i)
{
    return member[i] - ((const double *)axis_at(arrays, arrays->n))[i];
}

__forceinline__ double between(const UnitBox *, const LaneReal *from, const LaneReal *to,
                               ptrdiff_t i)
{
    return to[i] - from[i];
}

__forceinline__ float algebra_dot(int n, const float *a, const float *b)
{
    float sums[2] = {};
    LANE_LOOP (i, n)
        sums[i % 2] += a[i] * b[i];
    return sums[0] + sums[1];
}

__forceinline__ void algebra_add(int n, float *sum, float factor, const float *a)
{
    LANE_LOOP (i, n)
        sum[i] += factor * a[i];
}

#endif
