/* Antennas around a disc heat a target in it, and cannot help heating the rest. x holds their
 * amplitudes, and then the phases of all but the first. */
void prepare(const real *x, real *weights)
{
    for (int a = 0; a < ANTENNAS; a++) {
        const cplx weight = cpolar(x[a], a ? x[ANTENNAS + a - 1] : 0);
        weights[2 * a] = weight.re;
        weights[2 * a + 1] = weight.im;
    }
}

void terms(const real *weights, const Row *row, Terms *out)
{
    cplx field = cmake(0, 0);
    for (int a = 0; a < ANTENNAS; a++)
        field = cadd(field, cmul(row->field[a], cmake(weights[2 * a], weights[2 * a + 1])));
    out->target = out->elsewhere = cabs2(field);
}

/* Both are minimised, so the heat that is wanted has a minus. */
void objectives(const real *x, const Totals *total, double *out)
{
    out[0] = -total->target;
    out[1] = total->elsewhere;
}
