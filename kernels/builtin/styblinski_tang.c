/* -39.166166 a variable, where every variable is -2.903534. */
real cost(const real *x)
{
    real sum = 0;
    for (int d = 0; d < DIM; d++)
        sum += x[d] * x[d] * (x[d] * x[d] - 16) + 5 * x[d];
    return sum / 2;
}
