/* The part of rotated_pso.c that sums over the best particles, for one lane. elite_lanes.h has the
 * same functions for many. */
#if !HAS_LANES

/* Moves the centre to the weighted mean of the elite's bests, and sets the drift to that move. */
static void find_centre(const Task *task, const Arrays *arrays, const UnitBox *box, int elite)
{
    const double *top = best_at(arrays, 0);
    double *sum = arrays->elite;
    memset(sum, 0, (size_t)box->dimension * sizeof *sum);
    for (int rank = 1; rank < elite; rank++) {
        const double *best = best_at(arrays, rank), weight = weight_of(rank, elite);
        for (int i = 0; i < box->dimension; i++)
            sum[i] += weight * unit_offset(&box->coordinates[i], top[i], best[i]);
    }
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        const double centre = unit_confine(coordinate, top[i] + sum[i]);
        arrays->drift[i] = task->steps ? unit_offset(coordinate, arrays->centre[i], centre) : 0;
        arrays->centre[i] = centre;
    }
}

/* Sets `work` to the sum of the outer products of the better half's offsets from the previous
 * centre, and returns its trace. */
static double sum_products(const Arrays *arrays, const UnitBox *box)
{
    const int n = box->dimension;
    double *offset = arrays->elite, trace = 0;
    memset(arrays->work, 0, (size_t)n * (size_t)n * sizeof(double));
    for (ptrdiff_t rank = 0; rank < arrays->size / 2; rank++) {
        for (int i = 0; i < n; i++)
            offset[i] =
                unit_offset(&box->coordinates[i], arrays->centre[i], best_at(arrays, rank)[i]) +
                arrays->drift[i];
        for (ptrdiff_t i = 0; i < n; i++)
            algebra_add(n, arrays->work + i * n, offset[i], offset);
        trace += algebra_dot(n, offset, offset);
    }
    return trace;
}

/* The `work` for principal_axes_sweep. */
static double *sweep_work(const Arrays *arrays)
{
    return arrays->work;
}

/* Call this after a change of the axes, before axis_at. */
static void prepare_axes(const Arrays *arrays)
{
    (void)arrays;
}

static const LaneReal *axis_at(const Arrays *arrays, ptrdiff_t i)
{
    return arrays->axes + i * arrays->n;
}

/* One of the elite, for the next two. They give coordinate `i` of its offset from the centre, and
 * of that between two. */
static const LaneReal *elite_at(const Arrays *arrays, ptrdiff_t rank)
{
    return best_at(arrays, rank);
}

static double from_centre(const Arrays *arrays, const UnitBox *box, const LaneReal *member,
                          ptrdiff_t i)
{
    return unit_offset(&box->coordinates[i], arrays->centre[i], member[i]);
}

static double between(const UnitBox *box, const LaneReal *from, const LaneReal *to, ptrdiff_t i)
{
    return unit_offset(&box->coordinates[i], from[i], to[i]);
}

#endif
