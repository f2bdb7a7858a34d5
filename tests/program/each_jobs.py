"""Jobs with `each`, and their answers."""

import numpy as np
from scipy.optimize import least_squares

SETTLED, UNDETERMINED, UNCONFIRMED, INFEASIBLE, NO_FINITE_COST, NO_ROWS, NOT_SEARCHED = range(7)

TIMES = np.linspace(0, 4, 21)
DECAY = {"expression": "a*exp(-k*t) + c - y", "least_squares": True}
DECAY_VARIABLES = [
    {"name": "a", "min": 0, "max": 10},
    {"name": "k", "min": 0.01, "max": 5},
    {"name": "c", "min": -3, "max": 3},
]


def decay(point, t):
    return point[0] * np.exp(-point[1] * t) + point[2]


def decays(*shape, seed=1):
    """Noisy curves, with the rows on the last axis."""
    rng = np.random.default_rng(seed)
    truth = [rng.uniform(low, high, (*shape, 1)) for low, high in ((1, 5), (0.5, 2), (-1, 1))]
    return decay(truth, TIMES) + 0.02 * rng.standard_normal((*shape, len(TIMES)))


def write_job(project, **keys):
    project.algorithm = None
    project.job(**{"output": {"arrays": "answers.npz"}, **keys})


def write_decays(project, y, **keys):
    each = {"axes": y.ndim - 1, "of": ["y"]}
    rows = keys["rows"] if "rows" in keys else project.rows(t=TIMES, y=y)
    job = {"variables": DECAY_VARIABLES, "rows": rows, "each": each, "cost": DECAY}
    write_job(project, **{**job, **keys})


def stored(project):
    with np.load(project.folder / "answers.npz") as arrays:
        return dict(arrays)


def solve(project, *words, **settings):
    """Runs the job, and gives its arrays."""
    project.run(*words, **settings)
    return stored(project)


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def assert_fits_as_scipy(arrays, index, t, y, error_tolerance=1e-5):
    fit = least_squares(lambda x: decay(x, t) - y, [2, 1, 0], jac="cs", ftol=1e-15, xtol=1e-15)
    errors = np.sqrt(np.diag(np.linalg.inv(fit.jac.T @ fit.jac)) * 2 * fit.cost / (len(t) - 3))
    assert arrays["status"][index] == SETTLED
    np.testing.assert_allclose(arrays["cost"][index], 2 * fit.cost, rtol=1e-9)
    np.testing.assert_allclose([arrays[name][index] for name in "akc"], fit.x, atol=1e-6)
    found = [arrays[f"{name}_error"][index] for name in "akc"]
    np.testing.assert_allclose(found, errors, rtol=error_tolerance)
