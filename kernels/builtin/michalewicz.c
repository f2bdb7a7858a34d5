/* Steepness 10. On [0, pi], -1.8013 for two variables and -9.66015 for ten. */
real cost(const real *x)
{
    real sum = 0;
    for (int d = 0; d < DIM; d++)
        sum -= sin(x[d]) * pow(sin((real)(d + 1) * x[d] * x[d] / PI), 20);
    return sum;
}
