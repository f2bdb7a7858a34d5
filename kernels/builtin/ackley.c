/* 0 at the origin. */
real cost(const real *x)
{
    real squares = 0, waves = 0;
    for (int d = 0; d < DIM; d++) {
        squares += x[d] * x[d];
        waves += cos(2 * PI * x[d]);
    }
    return -20 * expm1(-sqrt(squares / DIM) / 5) - M_E * expm1(waves / DIM - 1);
}
