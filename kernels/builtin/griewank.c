/* 0 at the origin. */
real cost(const real *x)
{
    real sum = 0, product = 1;
    for (int d = 0; d < DIM; d++) {
        sum += x[d] * x[d];
        product *= cos(x[d] / sqrt(d + 1));
    }
    return sum / 4000 + (1 - product);
}
