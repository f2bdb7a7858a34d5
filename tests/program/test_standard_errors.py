"""Standard errors against those from an exact Jacobian, whatever the bounds and scales."""

import numpy as np
import pytest

CENTRE = 5e9


def exact_errors(columns, residuals):
    jacobian = np.stack(columns, axis=1)
    variance = residuals @ residuals / (len(residuals) - len(columns))
    return np.sqrt(variance * np.diag(np.linalg.inv(jacobian.T @ jacobian)))


@pytest.mark.parametrize(
    "bounds",
    [
        {"min": CENTRE - 3000, "max": CENTRE + 3000},
        {"min": 4e9, "max": 6e9},
        {"min": 0, "max": 9e11},
        {"min": -1e15, "max": 1e15},
        {"min": 1e-3, "max": 1e20, "type": "log"},
    ],
)
def test_a_narrow_peak_far_from_zero(project, bounds):
    t = CENTRE + np.arange(-5000.0, 5001, 100)
    y = 2 * np.exp(-(((t - CENTRE - 400) / 900) ** 2) / 2)
    y += np.random.default_rng(2).normal(0, 0.02, t.size)
    project.algorithm = None
    project.job(
        variables=[
            {"name": "a", "min": 0, "max": 10},
            {"name": "m", **bounds},
            {"name": "s", "min": 100, "max": 5000},
        ],
        rows=project.rows(t=t, y=y),
        cost={"expression": "a*exp(-((t - m)/s)^2/2) - y", "least_squares": True},
        swarm={"seed": 1, "start": [2, CENTRE + 500, 1000]},
    )
    best = project.run()["best"]
    a, m, s = best["x"]
    u = (t - m) / s
    shape = np.exp(-(u**2) / 2)
    expected = exact_errors([shape, a * shape * u / s, a * shape * u**2 / s], a * shape - y)
    assert list(best["standard_errors"].values()) == pytest.approx(list(expected), rel=1e-4)
    assert m == pytest.approx(CENTRE + 400, abs=4 * expected[1])


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-3), ("float32", 2e-2)])
def test_a_logarithmic_variable_on_a_tiny_bound(project, precision, tolerance):
    t = np.linspace(0, 4, 60)
    y = 3 * np.exp(-0.8 * t) - 0.05 + np.random.default_rng(3).normal(0, 0.02, t.size)
    project.algorithm = None
    project.job(
        variables=[
            {"name": "a", "min": 0, "max": 9},
            {"name": "k", "min": 0, "max": 5},
            {"name": "c", "min": 1e-12, "max": 1, "type": "log"},
        ],
        rows=project.rows(t=t, y=y),
        cost={"expression": "a*exp(-k*t) + c - y", "least_squares": True},
        precision=precision,
    )
    result = project.run()
    a, k, c = result["best"]["x"]
    decay = np.exp(-k * t)
    expected = exact_errors([decay, -a * t * decay, np.ones(t.size)], a * decay + c - y)
    assert list(result["best"]["standard_errors"].values()) == pytest.approx(
        list(expected), rel=tolerance
    )
    assert not any("does not determine" in warning for warning in result["warnings"])
