"""Fits with several residuals in a row, and with robust losses."""

import numpy as np
import pytest
from fit_references import bounded, covariance, errors_of, fit_job, jacobian, least_squares, noise
from project import slow_except
from scipy import optimize

F = np.geomspace(1, 1e5, 30)
CIRCUIT = bounded(Rs=(1, 1e3), Rp=(1, 1e5, {"type": "log"}), C=(1e-9, 1e-2, {"type": "log"}))


def impedance(x):
    return x[0] + x[1] / (1 + 2j * np.pi * F * x[1] * x[2])


Z = impedance([35, 820, 4.7e-4]) + noise(30, 3) + 1j * noise(30, 3, 2)


def check_fit(best, residuals, start):
    x = least_squares(residuals, start)
    errors = np.sqrt(np.diag(covariance(residuals, x)))
    assert (best["x"] - x) / errors == pytest.approx(0, abs=1e-4)
    assert errors_of(best) == pytest.approx(errors, rel=1e-4)
    assert best["cost"] == pytest.approx(np.sum(residuals(x) ** 2))
    assert best["degrees_of_freedom"] == len(residuals(x)) - len(x)


def test_a_complex_residual_is_two(project):
    fit_job(project, CIRCUIT, "Rs + Rp/(1 + 2j*pi*f*Rp*C) - z", {"f": F, "z": Z})
    result = project.run()
    check_fit(result["best"], lambda x: (impedance(x) - Z).view(float), [35, 820, 4.7e-4])
    parts = [result["fit"], result["fit"]["others"][0]["fit"]]
    model = impedance(result["best"]["x"])
    assert [part["measured"] for part in parts] == ["z.re", "z.im"]
    assert parts[1]["model"] == pytest.approx(model.imag, rel=1e-5)


TIMES = np.tile(np.linspace(0.1, 4, 40), (7, 1)) + np.arange(7)[:, None] / 50
DOSES = np.arange(1.0, 8)
SERIES = DOSES[:, None] * 2 * np.exp(-0.7 * TIMES) + noise(TIMES.shape, 0.1)
SERIES_FILE = """
void residuals(const real *x, const Row *row, real *out)
{
    real amount = VAR(a) * row->dose, before = 0;
    for (int i = 0; i < 40; i++) {
        amount *= exp(-VAR(k) * (row->t[i] - before));
        before = row->t[i];
        out[i] = amount - row->y[i];
    }
}
"""


def series_residuals(x):
    return np.ravel(DOSES[:, None] * x[0] * np.exp(-x[1] * TIMES) - SERIES)


def series_job(project, cost, **keys):
    rows = {"t": TIMES, "dose": DOSES, "y": SERIES, "g": np.zeros(7, int)}
    fit_job(project, bounded(a=(0, 9), k=(0, 5)), cost, rows, **keys)


def test_a_file_lists_a_rows_residuals(backend):
    series_job(backend, {"code": SERIES_FILE, "residuals": 40}, stop={"evaluations": 600})
    best = backend.run()["best"]
    check_fit(best, series_residuals, [2, 0.7])
    assert backend.run(devices=backend.devices, memory__placement="shard")["best"] == best


def test_a_vector_expression_is_a_series_of_residuals(project):
    series_job(project, "a*dose*exp(-k*t) - y")
    result = project.run()
    check_fit(result["best"], series_residuals, [2, 0.7])
    fit = result["fit"]
    assert (fit["measured"], fit["curve"]["along"], len(fit["curve"]["series"])) == ("y", "t", 7)
    assert fit["residual"] == pytest.approx(series_residuals(result["best"]["x"]), abs=1e-5)


def test_each_problem_takes_several_residuals_and_a_loss(backend):
    series_job(backend, {"code": SERIES_FILE, "residuals": 40, "loss": "huber", "loss_scale": 0.1})
    whole = backend.run(devices=["cpu"])["best"]
    one = backend.run(each__by="g")["each"]["problems"][0]
    assert one["variables"] == pytest.approx(whole["variables"], rel=1e-5)
    assert one["standard_errors"] == pytest.approx(whole["standard_errors"], rel=1e-3)


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ({"code": SERIES_FILE, "least_squares": True}, "cost.residuals must give the number"),
        (
            {"code": "real term(const real *x, const Row *row) { return 1; }", "residuals": 2},
            "must define `void residuals(",
        ),
        (
            {
                "code": "void residuals(const real *x, const Row *r, real *o) { o[2] = 1; }",
                "residuals": 2,
            },
            "o[2] is past the end",
        ),
        ({"expression": "(a*t - dose)/2", "least_squares": True}, "sum() or dot() around it"),
        ({"expression": "a*t - y"}, "sum() or dot() around it"),
    ],
)
def test_refusals(project, cost, message):
    series_job(project, cost)
    assert message in project.refusal()


def test_a_count_of_residuals_that_is_too_low_is_found(project):
    series_job(project, {"code": SERIES_FILE, "residuals": 39})
    assert "cost.c:8: an index is out of range. Does the function write" in project.refusal()
    message = project.refusal("--set", "cost.rewrite=false", command="check")
    assert "cost.c:8" in message and "the residuals" in message


INFLUENCES = {
    "huber": lambda r: np.clip(r, -1, 1),
    "soft_l1": lambda r: r / np.sqrt(1 + r * r),
    "cauchy": lambda r: r / (1 + r * r),
}


@pytest.mark.parametrize("loss", slow_except(list(INFLUENCES), "cauchy"))
def test_a_robust_loss_is_scipys_with_hubers_errors(project, loss):
    t, scale = np.linspace(0, 5, 200), 0.15
    y = 3 * np.exp(-0.8 * t) + noise(200, 0.1) + np.where(np.arange(200) % 13, 0, 5)

    def residuals(x):
        return x[0] * np.exp(-x[1] * t) - y

    cost = {
        "expression": "a*exp(-k*t) - y",
        "least_squares": True,
        "loss": loss,
        "loss_scale": scale,
    }
    fit_job(
        project, bounded(a=(0, 9), k=(0, 5)), cost, {"t": t, "y": y}, output={"intervals": 0.6827}
    )
    best = project.run()["best"]
    x = least_squares(residuals, [3, 0.8], loss=loss, f_scale=scale)
    assert best["x"] == pytest.approx(x, rel=1e-6)
    assert best["cost"] == pytest.approx(
        2 * optimize.least_squares(residuals, x, loss=loss, f_scale=scale).cost
    )
    scaled, influence, slopes = residuals(x) / scale, INFLUENCES[loss], jacobian(residuals, x)
    bends = (influence(scaled + 1e-7) - influence(scaled - 1e-7)) / 2e-7
    correction = (1 + 2 / 200 * bends.var() / bends.mean() ** 2) / bends.mean()
    variance = (correction * scale) ** 2 * np.sum(influence(scaled) ** 2) / 198
    expected = variance * np.linalg.inv(slopes.T @ slopes)
    assert np.array(best["covariance"]) == pytest.approx(expected, rel=1e-4)
    assert np.diff(best["intervals"]["k"]) / 2 == pytest.approx(expected[1, 1] ** 0.5, rel=0.2)
    assert best["aic"] is None
