/* Aligns two volumes of unlike contrast by their mutual information. A row is a voxel of the fixed
 * one. Both have one shape, cubic voxels and values from 0 to 1. The histogram has LEVELS * LEVELS
 * bins. x holds turns about axes 0, 1 and 2, made in that order, and then a shift in voxels. */
#define MIDDLE(axis) ((SHAPE(moving, axis) - 1) / (real)2)

/* Generates each row's place, from the middle of the volume. The last axis varies fastest. */
void position(long long index, real *out)
{
    out[0] = index / SHAPE(moving, 2) / SHAPE(moving, 1) - MIDDLE(0);
    out[1] = index / SHAPE(moving, 2) % SHAPE(moving, 1) - MIDDLE(1);
    out[2] = index % SHAPE(moving, 2) - MIDDLE(2);
}

/* Runs once for each particle, and gives a rotation matrix and then an offset. */
void prepare(const real *x, real *p)
{
    for (int i = 0; i < 9; i++)
        p[i] = i % 4 == 0;
    for (int axis = 0; axis < 3; axis++) {
        const real c = cos(x[axis] * PI / 180), s = sin(x[axis] * PI / 180);
        real *first = p + 3 * ((axis + 1) % 3), *second = p + 3 * ((axis + 2) % 3);
        for (int i = 0; i < 3; i++) {
            const real a = first[i], b = second[i];
            first[i] = c * a - s * b;
            second[i] = s * a + c * b;
        }
    }
    p[9] = x[3] + MIDDLE(0);
    p[10] = x[4] + MIDDLE(1);
    p[11] = x[5] + MIDDLE(2);
}

static int level_of(real value)
{
    return min(max((int)(value * LEVELS), 0), LEVELS - 1);
}

void terms(const real *p, const Row *row, Terms *out)
{
    const real *from = row->position;
    real to[3];
    for (int i = 0; i < 3; i++)
        to[i] = p[3 * i] * from[0] + p[3 * i + 1] * from[1] + p[3 * i + 2] * from[2] + p[9 + i];
    out->joint = LEVELS * level_of(row->fixed) + level_of(trilinear(moving, to[0], to[1], to[2]));
}

/* The mutual information in bits, negated so that more is better. */
double finish(const real *x, const Totals *total)
{
    double of_fixed[LEVELS] = {0}, of_moving[LEVELS] = {0}, voxels = 0, sum = 0;
    for (int bin = 0; bin < LEVELS * LEVELS; bin++) {
        of_fixed[bin / LEVELS] += total->joint[bin];
        of_moving[bin % LEVELS] += total->joint[bin];
        voxels += total->joint[bin];
    }
    for (int bin = 0; bin < LEVELS * LEVELS; bin++) {
        const double count = total->joint[bin];
        if (count > 0)
            sum +=
                count * log2(count * voxels / (of_fixed[bin / LEVELS] * of_moving[bin % LEVELS]));
    }
    return -sum / voxels;
}
