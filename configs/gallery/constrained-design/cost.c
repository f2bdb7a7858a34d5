/* The lightest steel cantilever that carries a load at its tip within limits on sag and stress. It
 * has DIM square segments of equal length, and x holds their sides from the tip to the wall. Units
 * are SI, and the beam's own weight is left out. */
#define SEGMENT ((real)LENGTH / DIM)

real cost(const real *x)
{
    real mass = 0;
    for (int i = 0; i < DIM; i++)
        mass += DENSITY * x[i] * x[i] * SEGMENT;
    return mass;
}

/* Each constraint is the share by which a value is over its limit, so that they weigh alike. */
void sag(const real *x, double *c)
{
    real sum = 0;
    for (int i = 0; i < DIM; i++) {
        const real inertia = pow(x[i], 4) / 12;
        sum += LOAD * (pow((i + 1) * SEGMENT, 3) - pow(i * SEGMENT, 3)) / (3 * inertia * MODULUS);
    }
    c[0] = sum / MOST_SAG - 1;
}

void stress(const real *x, double *c)
{
    for (int i = 0; i < DIM; i++)
        c[i] = 6 * LOAD * (i + 1) * SEGMENT / pow(x[i], 3) / MOST_STRESS - 1;
}
