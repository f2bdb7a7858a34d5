/* 0 where every variable is 1. */
real cost(const real *x)
{
    real sum = DIM == 1 ? (1 - x[0]) * (1 - x[0]) : 0;
    for (int d = 0; d + 1 < DIM; d++) {
        real across = x[d + 1] - x[d] * x[d], along = 1 - x[d];
        sum += 100 * across * across + along * along;
    }
    return sum;
}
