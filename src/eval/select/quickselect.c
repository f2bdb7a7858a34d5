#include "eval/select/quickselect.h"

void select_highest(int64_t *keys, int64_t count, int64_t rank)
{
    for (int64_t first = 0, last = count - 1; first < last;) {
        const int64_t pivot = keys[rank - 1];
        int64_t low = first, high = last;
        while (low <= high) {
            while (keys[low] > pivot)
                low++;
            while (keys[high] < pivot)
                high--;
            if (low > high)
                break;
            const int64_t moved = keys[low];
            keys[low++] = keys[high];
            keys[high--] = moved;
        }
        first = high < rank - 1 ? low : first;
        last = low > rank - 1 ? high : last;
    }
}
