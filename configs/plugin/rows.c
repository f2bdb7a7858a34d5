/* A linear model with the weights cos(0) to cos(7). One row in 20 is an outlier. */
void a(long long index, real *out)
{
    for (int k = 0; k < 8; k++)
        out[k] = (real)((index * (2 * k + 1) * 7919 + k * 271) % (1009 + 2 * k)) / 500 - 1;
}

void y(long long index, real *out)
{
    real features[8];
    a(index, features);
    *out = index % 20 ? 0 : 30;
    for (int k = 0; k < 8; k++)
        *out += cos(k) * features[k];
}
