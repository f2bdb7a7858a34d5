/* Calibrates a model of a swallowed drug that the body clears at a rate which saturates. A row is
 * one subject's whole series, and the subjects share the parameters. */
typedef struct State {
    real gut;   /* mg */
    real blood; /* mg/l */
} State;

static State rate_of(const real *x, State now)
{
    const real absorption = x[0], volume = x[1], top_rate = x[2], half_saturation = x[3];
    const real inflow = absorption * now.gut;
    const real outflow = top_rate * now.blood / (half_saturation + now.blood);
    const State rate = {-inflow, (inflow - outflow) / volume};
    return rate;
}

static State moved(State from, real hours, State rate)
{
    const State to = {from.gut + hours * rate.gut, from.blood + hours * rate.blood};
    return to;
}

/* One step of the classic Runge-Kutta method. */
static State advance(const real *x, State now, real step)
{
    const State a = rate_of(x, now), b = rate_of(x, moved(now, step / 2, a));
    const State c = rate_of(x, moved(now, step / 2, b)), d = rate_of(x, moved(now, step, c));
    return moved(moved(moved(moved(now, step / 6, a), step / 3, b), step / 3, c), step / 6, d);
}

/* The noise is a share of the level, so the misfit is in logarithms. */
real term(const real *x, const Row *row)
{
    State state = {row->dose, 0};
    real now = 0, sum = 0;
    for (int i = 0; i < row->samples; i++) {
        const real gap = row->time[i] - now;
        const int steps = (int)ceil(gap / LONGEST_STEP);
        for (int step = 0; step < steps; step++)
            state = advance(x, state, gap / steps);
        now = row->time[i];
        const real misfit = log(state.blood / row->level[i]);
        sum += misfit * misfit;
    }
    return sum;
}
