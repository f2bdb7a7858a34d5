/* The daily loss of a shop that stocks three fresh goods, as the mean of some simulated days. What
 * is left over is wasted, and a missed sale costs more. Demand is log-normal, with medians of 50,
 * 100 and 150. */
#include <starling/random.h>

real cost(const real *x)
{
    Random random = random_stream(DRAW, 0);
    real loss = 0;
    for (int day = 0; day < DAYS; day++)
        for (int good = 0; good < DIM; good++) {
            const real demand = 50 * (good + 1) * exp(SPREAD * random_normal(&random));
            loss += demand < x[good] ? WASTE * (x[good] - demand) : SHORTAGE * (demand - x[good]);
        }
    return loss / DAYS;
}
