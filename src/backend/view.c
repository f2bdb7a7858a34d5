#include "backend/view.h"

#include <math.h>

enum { MOST_CHUNKS = 16384 };

/* Short strips give a small dataset enough threads, and long ones give a large swarm less to
 * store. The square root serves both. */
static int strip_rows(const Tuning *tuning, int64_t rows)
{
    int64_t balanced = power_of_two_below((int64_t)sqrt((double)rows));
    return (int)larger(smaller(balanced, tuning->longest_strip), tuning->shortest_strip);
}

StarlingView view_of(const Tuning *tuning, int64_t rows, Sample sample)
{
    StarlingView view = {.rows = rows, .scale = 1, .strip_rows = strip_rows(tuning, rows)};
    int64_t wanted = divide_up(sample.rows, view.strip_rows), whole = rows / view.strip_rows;
    if (sample.rows && wanted < whole) {
        view.rows = wanted * view.strip_rows;
        view.sampled_from = whole;
        view.seed = sample.seed;
        view.scale = (double)rows / (double)view.rows;
    }
    int64_t strips = divide_up(view.rows, view.strip_rows);
    view.chunk_strips = (int)power_of_two_above(divide_up(strips, MOST_CHUNKS));
    view.chunks = (int)divide_up(strips, view.chunk_strips);
    view.band_chunks = (int)divide_up(view.chunks, STARLING_MOST_BANDS);
    view.bands = (int)divide_up(view.chunks, view.band_chunks);
    return view;
}

int view_most_places(const StarlingView *view)
{
    int64_t strips = divide_up(view->rows, view->strip_rows);
    return (int)smaller(strips + strips / STARLING_MOST_BANDS, MOST_CHUNKS);
}
