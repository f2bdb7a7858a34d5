/* Index arithmetic on hyperslabs, and the strided copy that transposes them. */
#include "data/array/hyperslab.h"

#include "base/number.h"

#include <string.h>

enum { MOST_GROUPED = 64 };

/* The inner loops of a copy: a run along one axis, of groups made of the short axes that vary
 * faster than it in the destination. So whole cache lines are written at a time. */
typedef struct Run {
    int64_t length, from, to;
    int grouped;
    int64_t group_from[MOST_GROUPED], group_to[MOST_GROUPED];
} Run;

Strides strides_of(int rank, const int64_t *shape, bool fortran, int64_t unit)
{
    Strides strides = {{0}};
    for (int i = 0; i < rank; i++) {
        const int axis = fortran ? i : rank - 1 - i;
        strides.of[axis] = unit;
        unit *= shape[axis];
    }
    return strides;
}

int64_t strides_offset(int rank, const Strides *strides, const int64_t *index)
{
    int64_t offset = 0;
    for (int axis = 0; axis < rank; axis++)
        offset += strides->of[axis] * index[axis];
    return offset;
}

int64_t hyperslab_tile_count(int rank, const Hyperslab *region, const int64_t *shape)
{
    int64_t tiles = 1;
    for (int axis = 0; axis < rank; axis++)
        tiles *= divide_up(region->count[axis], shape[axis]);
    return tiles;
}

Hyperslab hyperslab_tile(int rank, const Hyperslab *region, const int64_t *shape, bool fortran,
                         int64_t number)
{
    Hyperslab tile = {{0}, {0}};
    for (int i = 0; i < rank; i++) {
        const int axis = fortran ? i : rank - 1 - i;
        const int64_t tiles = divide_up(region->count[axis], shape[axis]);
        const int64_t skipped = number % tiles * shape[axis];
        tile.start[axis] = region->start[axis] + skipped;
        tile.count[axis] = smaller(shape[axis], region->count[axis] - skipped);
        number /= tiles;
    }
    return tile;
}

Hyperslab hyperslab_run(int rank, const int64_t *shape, bool fortran, int64_t first, int64_t most)
{
    Hyperslab run = {{0}, {0}};
    bool grows = true;
    for (int i = 0; i < rank; i++) {
        const int axis = fortran ? i : rank - 1 - i;
        run.start[axis] = first % shape[axis];
        run.count[axis] = grows ? smaller(shape[axis] - run.start[axis], most) : 1;
        grows &= run.count[axis] == shape[axis];
        first /= shape[axis];
        most /= shape[axis];
    }
    return run;
}

/* The axis with the smallest stride among those that are longer than 1, or -1. */
static int fastest_axis(int rank, const int64_t *count, const Strides *strides)
{
    int fastest = -1;
    for (int axis = 0; axis < rank; axis++)
        if (count[axis] > 1 && (fastest < 0 || strides->of[axis] < strides->of[fastest]))
            fastest = axis;
    return fastest;
}

/* Sets the lengths of the axes that it takes to 1. */
static void plan_run(const StridedCopy *copy, int64_t *count, Run *run)
{
    *run = (Run){.length = 1, .grouped = 1};
    for (int axis; (axis = fastest_axis(copy->rank, count, &copy->to)) >= 0;) {
        const int64_t length = count[axis], from = copy->from.of[axis], to = copy->to.of[axis];
        count[axis] = 1;
        if (run->grouped * length > MOST_GROUPED) {
            run->length = length;
            run->from = from;
            run->to = to;
            return;
        }
        for (int i = run->grouped; i < run->grouped * length; i++) {
            run->group_from[i] = run->group_from[i - run->grouped] + from;
            run->group_to[i] = run->group_to[i - run->grouped] + to;
        }
        run->grouped *= (int)length;
    }
}

static inline void copy_sized(const Run *run, const char *source, char *destination, int64_t at,
                              uint64_t limit, size_t bytes)
{
    const int64_t length = run->length, from = run->from, to = run->to;
    const int grouped = run->grouped;
    if (grouped == 1) {
        for (int64_t i = 0; i < length; i++, source += from, at += to)
            if ((uint64_t)at < limit)
                memcpy(destination + at, source, bytes);
        return;
    }
    for (int64_t i = 0; i < length; i++, source += from, at += to)
        for (int k = 0; k < grouped; k++)
            if ((uint64_t)(at + run->group_to[k]) < limit)
                memcpy(destination + (at + run->group_to[k]), source + run->group_from[k], bytes);
}

/* A constant size turns each memcpy into one move. */
static void copy_run(const Run *run, const StridedCopy *copy, const char *source, char *destination,
                     int64_t at)
{
    const uint64_t limit = (uint64_t)copy->limit;
    if (copy->bytes == 1)
        copy_sized(run, source, destination, at, limit, 1);
    else if (copy->bytes == 2)
        copy_sized(run, source, destination, at, limit, 2);
    else if (copy->bytes == 4)
        copy_sized(run, source, destination, at, limit, 4);
    else if (copy->bytes == 8)
        copy_sized(run, source, destination, at, limit, 8);
    else
        copy_sized(run, source, destination, at, limit, 16);
}

void strided_copy(const StridedCopy *copy, const char *source, char *destination)
{
    int64_t count[MOST_AXES] = {0}, index[MOST_AXES] = {0};
    memcpy(count, copy->count, (size_t)copy->rank * sizeof *count);
    Run run;
    plan_run(copy, count, &run);
    /* The other axes follow the source's order, so its cache lines are used up while they last. */
    int outer[MOST_AXES], outer_count = 0;
    for (int axis; (axis = fastest_axis(copy->rank, count, &copy->from)) >= 0; count[axis] = 1)
        outer[outer_count++] = axis;
    int64_t from = 0, at = copy->at;
    for (bool more = true; more;) {
        copy_run(&run, copy, source + from, destination, at);
        more = false;
        for (int i = 0; !more && i < outer_count; i++) {
            const int axis = outer[i];
            more = ++index[i] < copy->count[axis];
            const int64_t steps = more ? 1 : 1 - index[i];
            index[i] *= more;
            from += steps * copy->from.of[axis];
            at += steps * copy->to.of[axis];
        }
    }
}
