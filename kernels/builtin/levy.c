/* 0 where every variable is 1. */
real cost(const real *x)
{
    real first = sin(PI * (x[0] + 3) / 4);
    real sum = first * first;
    for (int d = 0; d + 1 < DIM; d++) {
        real offset = (x[d] - 1) / 4, wave = sin(PI * (offset + 1) + 1);
        sum += offset * offset * (1 + 10 * wave * wave);
    }
    real offset = (x[DIM - 1] - 1) / 4, wave = sin(2 * PI * (offset + 1));
    return sum + offset * offset * (1 + wave * wave);
}
