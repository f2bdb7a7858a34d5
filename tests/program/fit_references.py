"""Plain references for the uncertainty of fits, and the jobs that tests compare with them."""

import numpy as np
from scipy import optimize, stats


def jacobian(residuals, x):
    """By central differences."""
    steps = 1e-5 * np.maximum(np.abs(x), 1e-3)
    moves = np.diag(steps)
    return (
        np.column_stack([residuals(x + move) - residuals(x - move) for move in moves]) / 2 / steps
    )


def least_squares(residuals, start, **options):
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "jac": "3-point", "x_scale": "jac"}
    return optimize.least_squares(residuals, start, **tight, **options).x


def covariance(residuals, x, is_absolute=False):
    slopes, values = jacobian(residuals, np.array(x)), residuals(np.array(x))
    variance = 1 if is_absolute else values @ values / (len(values) - len(x))
    return variance * np.linalg.inv(slopes.T @ slopes)


def profile_interval(least_cost, centre, error, rise):
    """The two values at which `least_cost(value)` is `rise` above that at the centre."""
    floor = least_cost(centre)
    return [
        optimize.brentq(lambda v: least_cost(v) - floor - rise, centre, centre + side * 4 * error)
        for side in (-1, 1)
    ]


def fit_interval(residuals, x, index, level):
    """By the F test."""
    x = np.array(x)

    def least_cost(value):
        def held(others):
            return residuals(np.insert(others, index, value))

        return np.sum(held(least_squares(held, np.delete(x, index))) ** 2)

    freedom = len(residuals(x)) - len(x)
    rise = stats.f.ppf(level, 1, freedom) * np.sum(residuals(x) ** 2) / freedom
    return profile_interval(
        least_cost, x[index], covariance(residuals, x)[index, index] ** 0.5, rise
    )


def flat(by_name):
    """The numbers of a result's `variables`, errors or intervals, in the order of `x`."""
    own = (list(v.values()) if isinstance(v, dict) else v for v in by_name.values())
    return np.concatenate([np.ravel(np.array(value, float)) for value in own])


def errors_of(best):
    return flat(best["standard_errors"])


def bounded(**ranges):
    """Variables by name, each with (min, max) and perhaps a dict of further keys."""
    return [
        {"name": name, "min": low, "max": high, **dict(*more)}
        for name, (low, high, *more) in ranges.items()
    ]


def fit_job(project, variables, cost, rows, **keys):
    """`cost` is a residual's expression or the whole key. `rows` has arrays, or is a file."""
    project.algorithm = None
    cost = {"expression": cost, "least_squares": True} if isinstance(cost, str) else cost
    rows = project.rows(**rows) if isinstance(rows, dict) else rows
    project.job(variables=variables, cost=cost, rows=rows, **keys)


def noise(size, deviation=1.0, seed=1):
    return np.random.default_rng(seed).normal(0, deviation, size)
