"""Costs and residuals that are printed with few digits, or computed in float32."""

import numpy as np
import pytest
import starling
from scipy import optimize

T = np.linspace(0.1, 10, 30)
Y = 3 * np.exp(-0.4 * T) + 1 + 0.05 * np.random.default_rng(0).normal(size=T.size)
BOUNDS = {"a": (0, 9), "k": (0, 5), "c": (-5, 5)}
SAMPLE = np.random.default_rng(1).normal(5, 2, 1000)


def printed(form):
    return np.vectorize(lambda value: float(form % value), otypes=[float])


def decay(t, a, k, c):
    return a * np.exp(-k * t) + c


def fit_normal(form, seed):
    def likelihood(x):
        squares = np.sum((SAMPLE - x[0]) ** 2)
        return float(form % (SAMPLE.size * np.log(x[1]) + squares / 2 / x[1] ** 2))

    bounds = {"mean": (0, 10), "deviation": (0.1, 10)}
    return starling.minimize(likelihood, bounds, likelihood=True, seed=seed, maxfev=300)


@pytest.mark.parametrize("rounded", [printed("%g"), printed("%f"), np.float32])
def test_a_curved_valley_takes_few_calls(rounded):
    def cost(x):
        return float(rounded(5 + optimize.rosen(x)))

    stop = {"target": 5.001, "evaluations": 5000}
    calls = [starling.minimize(cost, [(-5, 5)] * 3, seed=seed, stop=stop).nfev for seed in range(7)]
    assert np.median(calls) < 400


@pytest.mark.parametrize(
    ("residuals", "budget"),
    [
        (lambda x: printed("%.4f")(decay(T, *x) - Y), 200),
        (lambda x: printed("%.4f")(decay(T, *x)) - Y, 3000),
    ],
    ids=["residuals", "model"],
)
def test_a_fit_has_the_values_and_errors_of_the_exact_one(residuals, budget):
    values, covariance = optimize.curve_fit(decay, T, Y)
    errors = np.sqrt(np.diag(covariance))
    result = starling.minimize(residuals, BOUNDS, least_squares=True, seed=1, maxfev=budget)
    assert np.all(np.abs(result.x - values) < 0.2 * errors)
    assert result.stderr == pytest.approx(errors, rel=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["%g", "%.3f"])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_likelihood_has_the_errors_of_the_exact_one(form, seed):
    expected = SAMPLE.std() / np.sqrt([SAMPLE.size, 2 * SAMPLE.size])
    assert fit_normal(form, seed).stderr == pytest.approx(expected, rel=0.04)


def test_a_likelihood_with_one_decimal_is_warned_of():
    with pytest.warns(Warning, match="fewer than two decimals"):
        fit_normal("%.1f", 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("rounded", "count"), [(printed("%.4f"), 50), (printed("%.3f"), 50), (np.float32, 50_000)]
)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_large_costs_do_not_hide_the_rounding(rounded, count, seed):
    def likelihood(x):
        return float(rounded(count * (np.log(x[1]) + (4 + (x[0] - 10.1) ** 2) / 2 / x[1] ** 2)))

    bounds = [(-1000, 1000), (0.01, 1000)]
    result = starling.minimize(likelihood, bounds, likelihood=True, seed=seed, maxfev=2000)
    assert result.stderr == pytest.approx(2 / np.sqrt([count, 2 * count]), rel=0.04)
