/* Rows that are built on each device and never stored: a damped wave of height 3 and rate 2. */
void t(long long index, real *out)
{
    *out = (real)index / ROWS;
}

void y(long long index, real *out)
{
    real time = (real)index / ROWS;
    *out = 3 * exp(-2 * time) * cos(20 * time);
}
