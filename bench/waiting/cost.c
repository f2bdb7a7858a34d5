/* For the driver's test double only, which then reports each launch as running for 25 us a point.
 */
real cost(const real *x)
{
    double_spend(25);
    return x[0] * x[0];
}
