/* 0 at the origin. */
real cost(const real *x)
{
    real squares = 0, weighted = 0;
    for (int d = 0; d < DIM; d++) {
        squares += x[d] * x[d];
        weighted += (real)(d + 1) * x[d] / 2;
    }
    return squares + weighted * weighted * (1 + weighted * weighted);
}
