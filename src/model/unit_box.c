#include "model/unit_box.h"

#include <stdlib.h>

static int compare_items(const void *first, const void *second, void *context)
{
    const double *positions = (const double *)context;
    const int a = *(const int *)first, b = *(const int *)second;
    return positions[a] != positions[b] ? (positions[a] > positions[b] ? 1 : -1) : a - b;
}

void unit_order(int count, const double *positions, int *items)
{
    for (int i = 0; i < count; i++)
        items[i] = i;
    qsort_r(items, (size_t)count, sizeof *items, compare_items, (void *)positions);
}

bool unit_has_permutation(const UnitBox *box)
{
    for (int i = 0; i < box->dimension; i++)
        if (box->coordinates[i].is_permuted)
            return true;
    return false;
}

void unit_snap_order(int count, double *positions, int *items)
{
    unit_order(count, positions, items);
    for (int rank = 0; rank < count; rank++)
        positions[items[rank]] = (rank + 0.5) / count;
}

void unit_snap_point(const UnitBox *box, double *point)
{
    for (int i = 0; !box->is_continuous && i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        if (coordinate->is_permuted) {
            int items[MOST_PERMUTED];
            unit_snap_order((int)coordinate->levels, point + i, items);
            i += (int)coordinate->levels - 1;
        } else if (coordinate->levels) {
            point[i] = unit_snap(coordinate, point[i]);
        }
    }
}

bool unit_are_near(const UnitBox *box, const double *point, const double *other)
{
    const double share = fmax(1e-4, sqrt(box->noise)); /* of a scale */
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double allowed = share * unit_scale(coordinate, point[i]);
        if (fabs(unit_offset(coordinate, point[i], other[i])) > (coordinate->levels ? 0 : allowed))
            return false;
    }
    return true;
}
