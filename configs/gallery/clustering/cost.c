/* A point's distance to the nearest centre. x holds the centres one after another. Unlike the
 * squared distance of k-means, which is this without the root, it lets strays pull little. */
real term(const real *x, const Row *row)
{
    real nearest = INFINITY;
    for (int centre = 0; centre < DIM / FEATURES; centre++) {
        real square = 0;
        for (int i = 0; i < FEATURES; i++) {
            const real gap = row->point[i] - x[centre * FEATURES + i];
            square += gap * gap;
        }
        nearest = min(nearest, square);
    }
    return sqrt(nearest);
}
