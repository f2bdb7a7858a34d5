/* The mean error everywhere, plus a share of the worst error on the plateau. */
void terms(const real *x, const Row *row, Terms *out)
{
    real error = fabs(x[0] * (1 - exp(-x[1] * row->t)) + x[2] - row->y);
    out->typical = error;
    out->worst = error;
}

double finish(const real *x, const Totals *total)
{
    return total->typical + WEIGHT * total->worst;
}
