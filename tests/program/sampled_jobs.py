"""Jobs with enough rows for the default search to sample them, and their optima by other means."""

import numpy as np
from project import scalars, vector
from scipy import optimize, sparse

ROWS = 70_001
RESIDUAL = "a*exp(-k*t) + c - y"
FIT = {"expression": RESIDUAL, "least_squares": True}
ERROR = """
void terms(const real *x, const Row *row, Terms *out)
{
    real error = x[0] + x[1] * row->t + x[2] * row->t * row->t - row->y;
    %s
}
double finish(const real *x, const Totals *total) { return %s; }
"""


def draws():
    return np.random.default_rng(7)


def write(project, variables, cost, columns, **keys):
    project.algorithm = None
    project.job(variables=variables, rows=project.rows(**columns), cost=cost, **keys)


def least_squares(residuals, start):
    return 2 * optimize.least_squares(residuals, start, xtol=1e-14, ftol=1e-14, gtol=1e-14).cost


def linear_fit(design, y):
    return np.linalg.lstsq(design, y, rcond=None)[1][0]


def decay_columns(rows=ROWS):
    t = np.linspace(0, 4, rows)
    return {"t": t, "y": 3 * np.exp(-1.5 * t) + 0.5 + draws().normal(0, 0.1, rows)}


def sorted_rows(project):
    t, y = (columns := decay_columns()).values()
    write(project, scalars("a", "k", "c", low=0), FIT, columns)
    return least_squares(lambda x: x[0] * np.exp(-x[1] * t) + x[2] - y, [3, 1.5, 0.5])


def rare_rows(project):
    """Only three rows tell `b`."""
    z = np.zeros(ROWS)
    z[[11, 30_011, 69_000]] = 1
    y = 1 + 4 * z + draws().normal(0, 0.1, ROWS)
    write(project, scalars("a", "b"), "(a + b*z - y)^2", {"z": z, "y": y})
    return linear_fit(np.c_[np.ones(ROWS), z], y)


def rare_rows_choose_the_basin(project):
    """All but two rows favour a negative `a`, and those two outweigh them."""
    y, w = np.full(ROWS, -1.0) + draws().normal(0, 0.1, ROWS), np.ones(ROWS)
    y[[5_000, 50_000]], w[[5_000, 50_000]] = 2, 1e5
    write(project, scalars("a"), "w*(1 - exp(-(a - y)^2*4))", {"y": y, "w": w})
    found = optimize.minimize_scalar(
        lambda a: w @ (1 - np.exp(-((a - y) ** 2) * 4)), bracket=(1.9, 2, 2.1), tol=1e-12
    )
    return found.fun


def heavy_tails(project):
    t, y = draws().standard_cauchy((2, ROWS))
    y += 2 * t
    write(project, scalars("a", "b", low=-99, high=99), "(a + b*t - y)^2", {"t": t, "y": y})
    return linear_fit(np.c_[np.ones(ROWS), t], y)


def nan_in_one_row(project):
    """One row gives NaN for any `a` above 0.5, though the others would have it at 2."""
    edge, y = np.full(ROWS, 9.0), 2 + draws().normal(0, 0.1, ROWS)
    edge[12_345] = 0.5
    write(project, scalars("a"), "(a - y)^2 - log(edge - a)", {"edge": edge, "y": y})
    found = optimize.minimize_scalar(
        lambda gap: ((0.5 - np.exp(gap) - y) ** 2 - np.log(edge - 0.5 + np.exp(gap))).sum(),
        bounds=(-20, 0),
    )
    return found.fun


def threshold(project):
    """The cost counts the rows on the wrong side, so it is all jumps."""
    random = draws()
    y = random.integers(0, 2, ROWS)
    s = y + random.normal(size=ROWS)
    write(project, scalars("c"), "(s > c) != y", {"s": s, "y": y})
    return (y == 0).sum() + np.cumsum(2 * y[np.argsort(s)] - 1).min()


def change_point(project):
    """It is smooth, but a sample has hardly a row within its width."""
    t = np.arange(float(ROWS))
    y = 0.1 * np.tanh((t - 41_234) / 10) + draws().normal(size=ROWS)
    variables = scalars("c", low=30_000, high=50_000)
    write(project, variables, "(0.1*tanh((t - c)/10) - y)^2", {"t": t, "y": y})

    def cost(c):
        return ((0.1 * np.tanh((t - c) / 10) - y) ** 2).sum()

    step = int(np.cumsum(y).argmin())
    near = min(range(step - 600, step + 600, 4), key=cost)
    return optimize.minimize_scalar(cost, bounds=(near - 4, near + 4)).fun


def tiny_group(project):
    """Fifteen rows tell the second frequency, whose cost has many basins."""
    random, g = draws(), np.zeros(ROWS, np.int32)
    g[random.choice(ROWS, 15, replace=False)] = 1
    t, true = random.uniform(0, 6, ROWS), np.array([1.3, 4.4])
    y = np.sin(true[g] * t) + random.normal(0, 0.3, ROWS)
    cost = {"expression": "sin(x[g]*t) - y", "least_squares": True}
    write(project, vector(2, 0.5, 6), cost, {"g": g, "t": t, "y": y})
    return least_squares(lambda x: np.sin(x[g] * t) - y, true)


def chance_constraint(project):
    """The least stock that all but 20 of the demands are within."""
    demand = draws().lognormal(size=ROWS)
    code = """void terms(const real *x, const Row *row, Terms *out) { out->over = row->d > x[0]; }
              double finish(const real *x, const Totals *total) { return x[0]; }"""
    cost = {"code": code, "totals": {"over": {"reduce": "sum"}}}
    write(project, vector(1, 0, 200), cost, {"d": demand}, constraints=["over <= 20"])
    return np.sort(demand)[-21]


def nearly_tied_groups(project):
    """Each of six groups has two modes of nearly one weight, so 64 optima are close."""
    random = draws()
    g = random.integers(0, 6, ROWS).astype(np.int32)
    y = random.choice([-2, 2], ROWS, p=[0.51, 0.49]) + random.normal(0, 0.5, ROWS)
    write(project, vector(6, -4, 4), "-1/(1 + (y - x[g])^2)", {"g": g, "y": y})
    return sum(
        min(
            optimize.minimize_scalar(
                lambda m, y=y[g == k]: -(1 / (1 + (y - m) ** 2)).sum(), near
            ).fun
            for near in ((-2.1, -2), (2, 2.1))
        )
        for k in range(6)
    )


def weak_signal(project):
    """A sample of the first size has many frequencies that fit better than the true one."""
    random, rows = draws(), 4 * ROWS
    t = random.uniform(0, 1, rows)
    y = 0.02 * np.sin(123.4 * t) + random.normal(size=rows)
    variables = [{"name": "a", "min": 0, "max": 1}, {"name": "f", "min": 1, "max": 200}]
    cost = {"expression": "a*sin(f*t) - y", "least_squares": True}
    write(project, variables, cost, {"t": t, "y": y})
    return least_squares(lambda x: x[0] * np.sin(x[1] * t) - y, [0.02, 123.4])


def write_parabola(project, terms, finish, totals, **keys):
    """Gives the design matrix and the data of a parabola that is fitted to a noisy sine."""
    t = draws().uniform(0, 1, ROWS)
    y = np.sin(3 * t) + draws().standard_t(9, ROWS) / 20
    cost = {"code": ERROR % (terms, finish), "totals": totals}
    write(project, vector(3, -9, 9), cost, {"t": t, "y": y}, **keys)
    return np.c_[np.ones(ROWS), t, t * t], y


def small_where(project):
    totals = {"all": {"reduce": "mean"}, "few": {"reduce": "mean", "where": "t < 0.0003"}}
    terms = "out->all = error * error, out->few = (error - 1) * (error - 1);"
    design, y = write_parabola(project, terms, "total->all + total->few", totals)
    few = design[:, 1] < 0.0003
    scales = ROWS**-0.5, few.sum() ** -0.5
    return linear_fit(
        np.r_[design * scales[0], design[few] * scales[1]],
        np.r_[y * scales[0], (y[few] + 1) * scales[1]],
    )


def least_top_mean(design, y, count):
    """Of the absolute errors, as a linear program. With a count of 1 that is their maximum.

    It takes in the rows that are at the top until there are no new ones."""
    rows, x = np.array([], int), np.linalg.lstsq(design, y, rcond=None)[0]
    while len(new := np.setdiff1d(np.argsort(-abs(design @ x - y))[: count + 50], rows)):
        rows = np.r_[rows, new]
        slack = sparse.hstack([-np.ones((len(rows), 1)), -sparse.eye(len(rows))])
        found = optimize.linprog(
            np.r_[np.zeros(3), 1, np.full(len(rows), 1 / count)],
            sparse.bmat([[sparse.csr_matrix(side * design[rows]), slack] for side in (1, -1)]),
            np.r_[y[rows], -y[rows]],
            bounds=[(None, None)] * 4 + [(0, None)] * len(rows),
        )
        x = found.x[:3]
    return found.fun


def ranked(total, sign, count):
    def job(project):
        terms, finish = f"out->end = {sign} * fabs(error);", f"{sign} * total->end"
        return least_top_mean(*write_parabola(project, terms, finish, {"end": total}), count)

    return job


def constrained_maximum(project):
    """The least mean square error among the parabolas whose largest error is within a limit."""
    totals = {"square": {"reduce": "mean"}, "worst": {"reduce": "max"}}
    terms = "out->square = error * error, out->worst = fabs(error);"
    design, y = write_parabola(project, terms, "total->square", totals)
    free = np.linalg.lstsq(design, y, rcond=None)[0]
    limit = (abs(design @ free - y).max() + least_top_mean(design, y, 1)) / 2
    write_parabola(project, terms, "total->square", totals, constraints=[f"worst <= {limit}"])
    near = np.argsort(-abs(design @ free - y))[:200]
    found = optimize.minimize(
        lambda x: np.mean((design @ x - y) ** 2),
        free,
        constraints=optimize.LinearConstraint(design[near], y[near] - limit, y[near] + limit),
        method="SLSQP",
        tol=1e-15,
    )
    assert abs(design @ found.x - y).max() <= limit + 1e-9
    return found.fun


def equality_on_a_mean(project):
    """A mean error of 0.1 adds its square to the least mean square error."""
    totals = {"square": {"reduce": "mean"}, "bias": {"reduce": "mean"}}
    terms = "out->square = error * error, out->bias = error;"
    design, y = write_parabola(project, terms, "total->square", totals, constraints=["bias == 0.1"])
    return linear_fit(design, y) / ROWS + 0.1**2


JOBS = {
    "sorted rows": sorted_rows,
    "rare rows": rare_rows,
    "rare rows choose the basin": rare_rows_choose_the_basin,
    "tiny group": tiny_group,
    "NaN in one row": nan_in_one_row,
    "small where": small_where,
    "max": ranked({"reduce": "max"}, 1, 1),
    "min": ranked({"reduce": "min"}, -1, 1),
    "short top mean": ranked({"reduce": "top_mean", "fraction": 0.0005}, 1, 36),
    "long bottom mean": ranked({"reduce": "bottom_mean", "fraction": 0.02}, -1, 1401),
    "constrained maximum": constrained_maximum,
    "equality on a mean": equality_on_a_mean,
}

# No sample that there is room for can tell these costs' optima.
ROUGH_JOBS = {
    "heavy tails": heavy_tails,
    "threshold": threshold,
    "chance constraint": chance_constraint,
    "change point": change_point,
    "nearly tied groups": nearly_tied_groups,
}
