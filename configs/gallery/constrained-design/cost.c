/* The lightest steel cantilever that carries a load at its tip within limits on sag and stress. It
 * has DIM square segments of equal length, and x holds their sides from the tip to the wall. Units
 * are SI, and the beam's own weight is left out. */

/* The share by which a value is over its limit. */
static real excess(real value, real limit)
{
    return max(value / limit - 1, 0);
}

/* The penalty is linear, so the best point is exactly on the limits, as long as PENALTY is more
 * than the mass that breaking one by 100% would save at the margin. A square would settle outside.
 */
real cost(const real *x)
{
    const real length = (real)LENGTH / DIM;
    real mass = 0, sag = 0, overstress = 0;
    for (int i = 0; i < DIM; i++) {
        const real area = x[i] * x[i], inertia = area * area / 12;
        const real start = i * length, end = start + length;
        mass += DENSITY * area * length;
        sag += LOAD * (end * end * end - start * start * start) / (3 * inertia * MODULUS);
        overstress += excess(LOAD * end * x[i] / (2 * inertia), MOST_STRESS);
    }
    return mass + PENALTY * (excess(sag, MOST_SAG) + overstress);
}
