/* Stands in for the C library and Starling's own, for the files of src/tasks and src/model that are
 * compiled for a GPU. */
typedef long ptrdiff_t;
#undef INT32_MAX
#undef UINT32_MAX
#undef INT64_MAX
#undef NULL
#define INT32_MAX 0x7FFFFFFF
#define UINT32_MAX 0xFFFFFFFFU
#define INT64_MAX 0x7FFFFFFFFFFFFFFFL
#define NULL nullptr
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#undef isnormal
#define isnormal(x) (fabs(x) >= DBL_MIN && isfinite(x))

constexpr int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

constexpr int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

constexpr int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* Arrays of doubles are copied and cleared as such, and not byte by byte. Those that overlap move
 * down. */
__forceinline__ void copy_doubles(double *to, const double *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        to[i] = from[i];
}

__forceinline__ void fill_bytes(double *memory, int zero, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        memory[i] = zero;
}

__forceinline__ void fill_bytes(void *task, int zero, size_t bytes)
{
    memset(__builtin_assume_aligned(task, sizeof(double)), zero, bytes);
}
#define memcpy copy_doubles
#define memmove copy_doubles
#define memset fill_bytes

/* Shell's sort. */
template <class Item, class Compare> void sort_items(Item *items, size_t count, Compare compare)
{
    for (size_t gap = count / 3 + 1;; gap = gap / 3 + 1) {
        for (size_t i = gap; i < count; i++) {
            const Item item = items[i];
            size_t place = i;
            for (; place >= gap && compare(items + place - gap, &item) > 0; place -= gap)
                items[place] = items[place - gap];
            items[place] = item;
        }
        if (gap == 1)
            return;
    }
}
#define qsort(items, count, size, compare) sort_items(items, count, compare)
#define qsort_r(items, count, size, compare, context)                                              \
    sort_items(items, count, [=](const void *a, const void *b) { return compare(a, b, context); })

/* A task on a device is never stored, so nothing calls what would write or read it. */
struct Codec {
    bool is_reading, is_damaged;
};
#define MOST_COUNTED 0
#define codec_has_format(...) true
#define codec_count(...) (void)0
#define codec_doubles(...) (void)0
#define codec_flag(...) (void)0
#define codec_int(...) (void)0
#define codec_positions(...) (void)0
#define codec_require(...) (void)0
#define codec_scores(...) (void)0
#define codec_stream(...) (void)0
