#include "backend/view.h"

#include <math.h>

enum { MOST_CHUNKS = 16384 };

/* A pass over a subset is soon done, so a long strip would be most of its time. */
enum { SUBSET_STRIPS = 256 };

/* Short strips give a small dataset enough threads, and long ones give a large swarm less to
 * store. The square root serves both. */
static int strip_rows(const Tuning *tuning, int64_t rows)
{
    int64_t balanced = power_of_two_below((int64_t)sqrt((double)rows));
    return (int)larger(smaller(balanced, tuning->longest_strip), tuning->shortest_strip);
}

StarlingView view_of(const Tuning *tuning, int64_t rows)
{
    StarlingView view = {.rows = rows, .strip_rows = strip_rows(tuning, rows)};
    int64_t strips = divide_up(rows, view.strip_rows);
    view.chunk_strips = (int)power_of_two_above(divide_up(strips, MOST_CHUNKS));
    view.chunks = (int)divide_up(strips, view.chunk_strips);
    view.band_chunks = (int)divide_up(view.chunks, STARLING_MOST_BANDS);
    view.bands = (int)divide_up(view.chunks, view.band_chunks);
    return view;
}

StarlingView view_of_subset(const Tuning *tuning, int bands, int64_t band_rows)
{
    const int64_t rows = bands * band_rows;
    const int64_t short_strip =
        larger(power_of_two_below(rows / SUBSET_STRIPS), tuning->shortest_strip);
    StarlingView view = {.rows = rows,
                         .strip_rows = (int)smaller(strip_rows(tuning, rows), short_strip),
                         .bands = bands};
    view.chunk_strips =
        (int)power_of_two_above(divide_up(rows / view.strip_rows, MOST_SUBSET_CHUNKS));
    view.band_chunks = (int)(band_rows / view.strip_rows / view.chunk_strips);
    view.chunks = view_places(&view);
    return view;
}
