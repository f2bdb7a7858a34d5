"""Functions that return residuals or a likelihood, `curve_fit`, and a fit's Result."""

import numpy as np
import pytest
import starling
from scipy import optimize, stats

T = np.linspace(0.1, 5, 30)
SIGMA = 0.05 + 0.02 * T
Y = 3 * np.exp(-0.9 * T) + 0.4 + SIGMA * np.random.default_rng(1).normal(size=T.size)
BOUNDS = {"a": (0, 9), "k": (0, 5), "c": (-2, 2)}
TIGHT = {"xtol": 1e-14, "ftol": 1e-14}


def decay(t, a, k, c):
    return a * np.exp(-k * t) + c


def residuals(x):
    return decay(T, *x) - Y


def fit(function=residuals, **keys):
    return starling.minimize(function, BOUNDS, least_squares=True, seed=1, **keys)


@pytest.mark.parametrize("keys", [{}, {"loss": "soft_l1", "loss_scale": 0.05}])
def test_a_function_gives_what_its_expression_does(keys):
    called = fit(intervals=0.9, **keys)
    compiled = fit("a*exp(-k*t) + c - y", rows={"t": T, "y": Y}, intervals=0.9, **keys)
    assert called.x == pytest.approx(compiled.x, rel=1e-6)
    assert called.covariance == pytest.approx(compiled.covariance, rel=1e-4)
    assert called.intervals["k"] == pytest.approx(compiled.intervals["k"], rel=1e-5)
    assert called.details["fit"]["residual"] == pytest.approx(residuals(called.x), abs=1e-6)
    called.report("page.html")


def test_vectorized_complex_and_masked_residuals():
    plain = fit()
    assert fit(lambda x: decay(T[:, None], *x) - Y[:, None], vectorized=True).x == pytest.approx(
        plain.x
    )
    for form in (
        lambda x: residuals(x).view(complex),
        lambda x: np.ma.masked_invalid([*residuals(x), np.nan]),
    ):
        assert fit(form).stderr == pytest.approx(plain.stderr, rel=1e-5)


@pytest.mark.parametrize(
    "constraint", ["a + c == 3.3", optimize.NonlinearConstraint(lambda x: x[0] + x[2], 3.3, 3.3)]
)
def test_a_functions_errors_keep_an_equality(constraint):
    _, expected = optimize.curve_fit(lambda t, a, k: decay(t, a, k, 3.3 - a), T, Y, [3, 1], **TIGHT)
    result = fit(constraints=constraint)
    assert result.covariance[:2, :2] == pytest.approx(expected, rel=1e-4)
    assert result.correlations[0, 2] == pytest.approx(-1)


def test_a_function_is_a_likelihood():
    result = starling.minimize(
        lambda x: 5 * x[0] - 20 * np.log(x[0]), {"m": (0.1, 50)}, likelihood=True, intervals=0.95
    )
    assert result.stderr == pytest.approx([0.8**0.5], rel=1e-4)
    rises = 5 * result.intervals["m"] - 20 * np.log(result.intervals["m"]) - result.fun
    assert 2 * rises == pytest.approx([stats.chi2.ppf(0.95, 1)] * 2, rel=1e-4)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: None, "it must return the residuals"),
        (lambda x: np.ones(2 + (x[0] > 4)), "real residuals at one point and"),
    ],
)
def test_bad_residuals_are_refused(function, message):
    with pytest.raises(starling.BadInput, match=message):
        fit(function)


@pytest.mark.parametrize("exception", [KeyError, KeyboardInterrupt])
def test_an_exception_ends_the_fit_and_it_resumes(exception):
    calls = []

    def failing(x):
        calls.append(x)
        if len(calls) == 500:
            raise exception
        return residuals(x)

    with pytest.raises(exception) as raised:
        fit(failing, checkpoint="state")
    assert len(calls) == 500
    assert exception is KeyError or np.isfinite(raised.value.result.fun)
    assert list(fit(checkpoint="state", resume=True).x) == list(fit().x)


def test_groups_are_dicts_and_a_result_prints_as_a_table():
    rows = {"t": T, "y": Y, "g": np.array(["on", "off"] * 15)}
    bounds = {**BOUNDS, "a": {"min": 0, "max": 9, "per": "g"}}
    with starling.Pool(rows=rows) as pool:
        keys = {"least_squares": True, "intervals": 0.95}
        result = pool.minimize("a*exp(-k*t) + c - y", bounds, **keys)
        one = pool.minimize("a*exp(-k*t) + c - y", bounds, where="g == 'on'", **keys)
        assert pool.evaluate("(a*exp(-k*t) + c - y)^2", bounds, result.x) == pytest.approx(
            result.fun
        )
    assert list(result.variables["a"]) == list(result.intervals["a"]) == ["off", "on"]
    assert result.standard_errors["a"]["on"] == result.stderr[1]
    assert list(one.variables["a"]) == ["on"]
    assert one.x == pytest.approx(optimize.curve_fit(decay, T[::2], Y[::2], **TIGHT)[0], rel=1e-5)
    low, high = result.intervals["a"]["on"]
    line = f"a[on]: {result.x[1]:.9g} +- {result.stderr[1]:.3g}"
    assert line in repr(result) and f"95%: {low:.7g} to {high:.7g}" in repr(result)


CORRELATED = np.outer(SIGMA, SIGMA) * 0.5 ** np.abs(np.subtract.outer(range(30), range(30)))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"p0": [1, 2, 0], "sigma": SIGMA, "absolute_sigma": True, "maxfev": 900},
        {"sigma": CORRELATED},
        {"bounds": (0, [9, np.inf, 2]), "method": "trf"},
    ],
)
def test_curve_fit_is_scipys(keys):
    found, expected = (own.curve_fit(decay, T, Y, **keys, **TIGHT) for own in (starling, optimize))
    assert found[0] == pytest.approx(expected[0], rel=1e-5)
    assert found[1] == pytest.approx(expected[1], rel=1e-4)


def test_curve_fit_finds_what_a_local_fit_misses():
    def wave(t, a, w):
        return a * np.sin(w * t)

    y = wave(T, 2, 7.3) + Y / 100
    assert abs(optimize.curve_fit(wave, T, y, bounds=(0, [5, 15]), p0=[1, 1])[0][1] - 7.3) > 1
    found, _, details, _, flag = starling.curve_fit(
        wave, T, y, [1, 1], bounds=(0, [5, 15]), full_output=True
    )
    assert found == pytest.approx([2, 7.3], abs=0.02)
    assert (flag, details["fvec"] @ details["fvec"]) == (1, pytest.approx(details["result"].fun))


def test_curve_fit_with_gaps_and_without_a_covariance():
    y = np.where(T < 4, Y, np.nan)
    with pytest.raises(ValueError, match="nan_policy"):
        starling.curve_fit(decay, T, y)
    found = starling.curve_fit(decay, T, y, sigma=SIGMA, nan_policy="omit")[0]
    assert found == pytest.approx(
        optimize.curve_fit(decay, T[T < 4], Y[T < 4], sigma=SIGMA[T < 4])[0], rel=1e-4
    )
    with pytest.warns(RuntimeWarning):
        covariance = starling.curve_fit(lambda t, a, b: (a + b) * t, T, Y, bounds=(-1, 1))[1]
    assert np.isinf(covariance).all()


def test_a_residual_that_the_model_masks_makes_a_bad_point():
    y = np.ma.masked_invalid([np.nan, *Y[1:]])
    masked = fit(lambda x: np.ma.log(y) - np.ma.log(decay(T, *x)))
    with np.errstate(invalid="ignore"):
        plain = fit(lambda x: np.log(Y[1:]) - np.log(decay(T[1:], *x)))
    assert (masked.x, masked.stderr) == (pytest.approx(plain.x), pytest.approx(plain.stderr, 1e-4))


def test_curve_fit_resolves_tiny_data():
    expected = optimize.curve_fit(decay, T, Y)[0] * [1e-15, 1, 1e-15]
    assert starling.curve_fit(decay, T, Y * 1e-15)[0] == pytest.approx(expected, rel=1e-4, abs=0)


def test_errors_that_do_not_hold_get_a_warning():
    z = np.random.default_rng(2).laplace(3, 1, 41)
    with pytest.warns(RuntimeWarning, match="kink"):
        starling.minimize(lambda m: abs(z - m).sum(), [(-9, 9)], likelihood=True, seed=1)
    with pytest.warns(RuntimeWarning, match="few residuals are within"):
        fit(loss="huber", loss_scale=1e-3)


def test_an_alias_gets_a_warning():
    y = 2 * np.sin(0.5 * np.arange(30)) + (Y - decay(T, 3, 0.9, 0.4))
    with pytest.warns(RuntimeWarning, match="alias"):
        starling.minimize(
            "2*sin(w*t) - y",
            {"w": {"start": 0.5}},
            rows={"t": np.arange(30.0), "y": y},
            constraints="w >= 1e4",
            least_squares=True,
            seed=1,
            maxiter=200,
        )
