#include "tasks/hops.h"

#include "tasks/polish/permutation_search.h"

#include <string.h>

enum { HOP_HALVINGS = 5 };

/* Exchanging stretches suits a cost of neighbours, as a tour's is. Exchanging items suits one of
 * places, as an assignment's is. */
static void hop_permutation(const UnitBox *box, RandomStream *stream, int count, double *positions)
{
    const bool moves_stretches = stream_uniform(stream, box) < 0.5;
    for (int left = moves_stretches ? 1 + stream_below(stream, box, 2)
                                    : 2 + stream_below(stream, box, 4);
         left; left--) {
        const int first = stream_below(stream, box, count - 1),
                  middle = first + 1 + stream_below(stream, box, count - 1 - first);
        if (moves_stretches) {
            permutation_exchange_stretches(count, positions, first, middle,
                                           middle + 1 + stream_below(stream, box, count - middle));
            continue;
        }
        const int item = stream_below(stream, box, count);
        const double position = positions[item];
        positions[item] = positions[middle];
        positions[middle] = position;
    }
}

void hop_from(const UnitBox *box, RandomStream *stream, const double *from, double *point,
              double *reaches)
{
    const int surely = stream_below(stream, box, box->dimension);
    const double share = ldexp(1.0, -stream_below(stream, box, ilogb((double)box->dimension) + 2));
    const double reach = ldexp(1.0, -stream_below(stream, box, HOP_HALVINGS) - (share == 1));
    const bool is_scaled = stream_uniform(stream, box) < 0.5;
    memcpy(point, from, (size_t)box->dimension * sizeof(double));
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double level = coordinate->levels ? 1 / (double)coordinate->levels : 0;
        const double own =
            fmax(is_scaled ? reach * unit_scale(coordinate, point[i]) : reach, level);
        if (reaches)
            reaches[i] = own;
        if (coordinate->is_permuted || (i != surely && stream_uniform(stream, box) >= share))
            continue;
        const double offset = own * (2 * stream_uniform(stream, box) - 1);
        point[i] = unit_reflect(coordinate, point[i] + offset + copysign(level / 2, offset));
    }
    for (int i = 0; i < box->dimension; i++)
        if (box->coordinates[i].is_permuted) {
            hop_permutation(box, stream, (int)box->coordinates[i].levels, point + i);
            i += (int)box->coordinates[i].levels - 1;
        }
}

void hop_to_magnitudes(const UnitBox *box, RandomStream *stream, double *point, double *reaches)
{
    const double common = stream_uniform(stream, box);
    const bool is_common = stream_uniform(stream, box) < 0.5;
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double share = is_common ? common : stream_uniform(stream, box),
                     focus = coordinate->focus;
        const double reach = reaches[i] = ldexp(1.0, -(int)(share * (coordinate->halvings + 1)));
        const double lower = fmax(focus - reach, 0), upper = fmin(focus + reach, 1);
        point[i] = fmin(lower + stream_uniform(stream, box) * (upper - lower), 1);
    }
}

bool hop_has_focus(const UnitBox *box)
{
    for (int i = 0; i < box->dimension; i++)
        if (box->coordinates[i].halvings)
            return true;
    return false;
}
