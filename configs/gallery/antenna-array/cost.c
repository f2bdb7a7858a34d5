/* The highest side lobe of a phased array, in decibels relative to its beam. A row is a direction.
 * x holds the phase step between neighbours, then the amplitudes from either end inwards. The
 * middle two elements have amplitude 1. */

/* Runs once for each particle, and gives each element's complex weight as two numbers. */
void prepare(const real *x, real *weights)
{
    for (int i = 0; i < ELEMENTS; i++) {
        const int from_end = min(i, ELEMENTS - 1 - i);
        const cplx weight = cpolar(1 + from_end < DIM ? x[1 + from_end] : 1, i * x[0]);
        weights[2 * i] = weight.re;
        weights[2 * i + 1] = weight.im;
    }
}

void terms(const real *weights, const Row *row, Terms *out)
{
    cplx sum = cmake(0, 0);
    for (int i = 0; i < ELEMENTS; i++)
        sum = cadd(sum, cmul(cmake(weights[2 * i], weights[2 * i + 1]), row->field[i]));
    out->beam = out->side = cabs2(sum);
}

double finish(const real *x, const Totals *total)
{
    return 10 * log10(total->side / total->beam);
}
