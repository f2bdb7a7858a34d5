/* On [-500, 500], 0 where every variable is 420.968746. */
real cost(const real *x)
{
    real sum = 0;
    for (int d = 0; d < DIM; d++)
        sum += 418.9828872724338 - x[d] * sin(sqrt(fabs(x[d])));
    return sum;
}
