/* 0 at the origin. */
real cost(const real *x)
{
    real sum = 0;
    for (int d = 0; d < DIM; d++)
        sum += x[d] * x[d] + 10 * (1 - cos(2 * PI * x[d]));
    return sum;
}
