/* The kernels that pick out single rows, and copy them, for CPUs and GPUs. Each works on one place
 * of the launch, and there takes every `step`th item from the one numbered `first`. What they leave
 * does not depend on the order in which the rows are read. */

#ifdef STARLING_GPU
#define STARLING_READ_ROW(name, launch, index)                                                     \
    const Row name = global_cursor(*(launch), index).row(0)
#else
#define STARLING_READ_ROW(name, launch, index)                                                     \
    Row name;                                                                                      \
    starling_read_row(launch, index, &(name))
#endif

/* Copies the rows that the `length` entries name, so that they follow each other. The parameters
 * are a StarlingColumnCopy for each column. A column that is NULL in the launch is not copied, and
 * a generated one must be: it is made anew. A place is STARLING_GATHERED_TOGETHER entries. */
STARLING_INLINE void starling_gather_rows(const StarlingRowLaunch *launch, int place, int first,
                                          int step)
{
    const StarlingColumnCopy *copies = (const StarlingColumnCopy *)launch->list.parameters;
    const long long start = (long long)place * STARLING_GATHERED_TOGETHER;
    const long long *rows = (const long long *)launch->list.entries + start;
    const int count = (int)min(launch->list.length - start, (long long)STARLING_GATHERED_TOGETHER);
    STARLING_ROLLED
    for (int column = 0; column < STARLING_COLUMN_COUNT; column++) {
        const long long bytes = copies[column].row_bytes;
        const int unit = bytes % 4 ? 1 : 4, units = (int)(bytes / unit);
        const int end = launch->columns[column] ? count * units : 0;
        STARLING_ROLLED
        for (int i = first; i < end; i += step) {
            unsigned char *to = copies[column].to + start * bytes + (long long)i * unit;
            const unsigned char *from =
                launch->columns[column] + rows[i / units] * bytes + (long long)(i % units) * unit;
            if (unit == 1)
                *to = *from;
            else
                *(unsigned *)to = *(const unsigned *)from;
        }
    }
    for (int i = first; STARLING_HAS_GENERATED && i < count; i += step) {
        const unsigned char *origins[STARLING_COLUMN_COUNT + 1];
        for (int column = 0; column < STARLING_COLUMN_COUNT; column++)
            origins[column] = copies[column].to + (start + i - rows[i]) * copies[column].row_bytes;
        STARLING_USER(starling_make_row)(rows[i], origins);
    }
}

/* Raises a cell to the entry for a `score`, of which NaN is the highest. `turn` is the row's number
 * over the number of cells. */
STARLING_INLINE void starling_offer_row(unsigned long long *cell, double score, long long turn)
{
    StarlingSlot size;
    size.wide = score == score ? fabs(score) : (double)INFINITY;
    const long long key = size.whole >> (STARLING_RANK_ROW_BITS + 1);
    const unsigned long long entry =
        (unsigned long long)((1LL << (62 - STARLING_RANK_ROW_BITS)) + (score < 0 ? -key : key))
            << STARLING_RANK_ROW_BITS |
        turn;
#ifdef STARLING_GPU
    if (entry > *cell)
        atomicMax(cell, entry);
#else
    unsigned long long seen = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (entry > seen &&
           !__atomic_compare_exchange_n(cell, &seen, entry, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* Finds rows with high scores. The rows are dealt out to STARLING_RANK_CELLS cells, in a way that
 * the salt varies, and each cell keeps its best. The entries are by point, total and cell, and
 * start as zeros. For the first point a row's score is its value, negated or without its sign if
 * the total has a bit in `negated` or `magnitudes`. For a second it is the size of the `change` of
 * that value. */
STARLING_INLINE void starling_rank_row(const StarlingRowList *list, long long index, int point,
                                       int total, real change)
{
    const long long turn = index / STARLING_RANK_CELLS,
                    table = point * STARLING_TOTAL_COUNT + total;
    const real score = point || list->magnitudes >> total & 1 ? fabs(change)
                       : list->negated >> total & 1           ? -change
                                                              : change;
    starling_offer_row(list->entries + table * STARLING_RANK_CELLS +
                           (index + turn * list->salt) % STARLING_RANK_CELLS,
                       score, turn);
}

/* Lists a random share of the rows. The parameters are a StarlingRowFilter for each total. The
 * first entry counts the others, of which there is room for `length`. Each is a row, with its total
 * above STARLING_LISTED_ROW_BITS. */
STARLING_INLINE void starling_list_row(const StarlingRowList *list, long long index, int total,
                                       real value)
{
    const StarlingRowFilter filter = ((const StarlingRowFilter *)list->parameters)[total];
    if (filter.share == 0 || !(value > filter.floor))
        return;
    const StarlingPhiloxKeys keys = starling_philox_keys(0);
    const StarlingBits number = {(unsigned)index, (unsigned)(index >> 32), 0, 0};
    if (starling_philox(number, &keys).a * 0x1p-32 >= filter.share)
        return;
    const long long place = (long long)starling_count(list->entries, 1);
    if (place < list->length)
        list->entries[1 + place] = (unsigned long long)total << STARLING_LISTED_ROW_BITS | index;
}

/* The entries are doubles by point, total and row, for `length` rows from the `first_row`. */
STARLING_INLINE void starling_write_value(const StarlingRowList *list, long long index, int point,
                                          int total, real value)
{
    const long long table = point * STARLING_TOTAL_COUNT + total;
    ((double *)list->entries)[table * list->length + index - list->first_row] = value;
}

/* Of the rows that each total selects, this writes the values, or lists them, or if the `length` is
 * 0 ranks them. Without a point every value is 0. A place is a chunk. */
STARLING_INLINE void starling_pick_rows(const StarlingRowLaunch *launch, int chunk, int first,
                                        int step)
{
    const long long end = starling_chunk_end(&launch->view, chunk);
    const int turns = max(launch->count, 1);
    STARLING_ROLLED
    for (long long index = starling_chunk_start(&launch->view, chunk) + first; index < end;
         index += step) {
        STARLING_READ_ROW(row, launch, index);
        real values[STARLING_TOTAL_COUNT] = {0}, before[STARLING_TOTAL_COUNT] = {0};
        STARLING_ROLLED
        for (int point = 0; point < turns; point++) {
            if (launch->count)
                starling_row_values((const real *)launch->inputs + point * STARLING_INPUT_PITCH,
                                    &row, values);
            STARLING_ROLLED
            for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
                const int is_selected = STARLING_USER(starling_where)(total, &row);
                if (is_selected && launch->list.writes_values)
                    starling_write_value(&launch->list, index, point, total, values[total]);
                else if (is_selected && launch->list.length)
                    starling_list_row(&launch->list, index, total, values[total]);
                else if (is_selected)
                    starling_rank_row(&launch->list, index, point, total,
                                      values[total] - before[total]);
                before[total] = values[total];
            }
        }
    }
}

#ifdef STARLING_GPU
#define STARLING_ROW_LIST_KERNEL(name, function)                                                   \
    extern "C" __global__ void name(const __grid_constant__ StarlingRowLaunch launch)              \
    {                                                                                              \
        function(&launch, launch.first + (int)blockIdx.x, (int)threadIdx.x, (int)blockDim.x);      \
    }
#else
/* Little of their time could be saved, and a second optimised copy of a term is slow to compile. */
#define STARLING_ROW_LIST_KERNEL(name, function)                                                   \
    __attribute__((cold)) void name(const StarlingRowLaunch *launch, int place, int first,         \
                                    int last, void *scratch)                                       \
    {                                                                                              \
        (void)first, (void)last, (void)scratch;                                                    \
        function(launch, place, 0, 1);                                                             \
    }
#endif

STARLING_ROW_LIST_KERNEL(starling_gather, starling_gather_rows)
STARLING_ROW_LIST_KERNEL(starling_pick, starling_pick_rows)
