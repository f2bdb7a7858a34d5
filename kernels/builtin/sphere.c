/* 0 at the origin. */
real cost(const real *x)
{
    real sum = 0;
    for (int d = 0; d < DIM; d++)
        sum += x[d] * x[d];
    return sum;
}
