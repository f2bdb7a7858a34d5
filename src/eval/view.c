#include "eval/view.h"

#include "base/number.h"

#include <math.h>

/* Short strands give a small dataset enough threads, and long ones give a large swarm less to
 * store. The square root serves both. */
static int strand_rows(const Tuning *tuning, int64_t rows)
{
    int64_t balanced = power_of_two_below((int64_t)sqrt((double)rows));
    return (int)larger(smaller(balanced, tuning->longest_strand), tuning->shortest_strand);
}

StarlingView view_of(const Tuning *tuning, int64_t rows, Sample sample)
{
    StarlingView view = {.rows = rows, .scale = 1, .strand_rows = strand_rows(tuning, rows)};
    int64_t wanted = divide_up(sample.rows, view.strand_rows), whole = rows / view.strand_rows;
    if (sample.rows && wanted < whole) {
        view.rows = wanted * view.strand_rows;
        view.sampled_from = whole;
        view.seed = sample.seed;
        view.scale = (double)rows / (double)view.rows;
    }
    int64_t strands = divide_up(view.rows, view.strand_rows);
    view.chunk_strands = (int)power_of_two_above(divide_up(strands, MOST_CHUNKS));
    view.chunks = (int)divide_up(strands, view.chunk_strands);
    view.band_chunks = (int)divide_up(view.chunks, STARLING_MOST_BANDS);
    view.bands = (int)divide_up(view.chunks, view.band_chunks);
    return view;
}

int view_most_places(const StarlingView *view)
{
    int64_t strands = divide_up(view->rows, view->strand_rows);
    return (int)smaller(strands + strands / STARLING_MOST_BANDS, MOST_CHUNKS);
}
