"""The covariance, statistics and intervals of fits and likelihoods, against plain references."""

import json

import numpy as np
import pytest
from fit_references import (
    bounded,
    covariance,
    errors_of,
    fit_interval,
    fit_job,
    flat,
    jacobian,
    noise,
    profile_interval,
)
from project import ROOT, skip_repeat_if_sanitized, slow_except
from scipy import optimize, stats

NIST = ROOT.parent / "shared" / "nist"
CERTIFIED = json.loads((NIST / "certified-errors.json").read_text()) if NIST.is_dir() else {}

T = np.linspace(0.2, 6, 25)
SIGMA = 0.1 + 0.05 * T
Y = 5 * np.exp(-0.6 * T) + 1 + SIGMA * noise(T.size)
DECAY = bounded(a=(0, 20), k=(0.01, 5), c=(-5, 5))


def decay_residuals(x):
    return (x[0] * np.exp(-x[1] * T) + x[2] - Y) / SIGMA


def decay_job(project, variables=DECAY, **keys):
    fit_job(project, variables, "(a*exp(-k*t) + c - y)/s", {"t": T, "y": Y, "s": SIGMA}, **keys)


@pytest.mark.parametrize("name", slow_except(list(CERTIFIED), *list(CERTIFIED)[:1]))
def test_nist_certified_errors_to_four_digits(project, name):
    skip_repeat_if_sanitized(name != next(iter(CERTIFIED)))
    job = json.loads((NIST / f"{name}.json").read_text())
    for variable in job["variables"]:
        # On monthly data, a period under two months is an alias of a longer one.
        variable["min"] += 2 * (name == "ENSO" and variable["name"] in ("b4", "b7"))
    project.algorithm = None
    project.job(**{**job, "rows": str(NIST / job["rows"])})
    best = project.run()["best"]
    # Terms that can change places take their errors with them.
    assert sorted(errors_of(best)) == pytest.approx(sorted(CERTIFIED[name]), rel=1e-4)


def test_a_fit_has_the_textbook_covariance_and_the_intervals_of_the_f_test(backend):
    decay_job(backend, output={"intervals": 0.95})
    result = backend.run()
    best = result["best"]
    expected = covariance(decay_residuals, best["x"])
    deviations = np.sqrt(np.diag(expected))
    assert np.array(best["covariance"]) == pytest.approx(expected, rel=1e-6)
    assert np.array(best["correlations"]) == pytest.approx(
        expected / np.outer(deviations, deviations)
    )
    assert best["degrees_of_freedom"] == 22
    assert best["reduced_chi_square"] == pytest.approx(best["cost"] / 22)
    deviance = 25 * np.log(best["cost"] / 25)
    assert [best["aic"], best["bic"]] == pytest.approx([deviance + 6, deviance + 3 * np.log(25)])
    for i, name in enumerate("akc"):
        ends = fit_interval(decay_residuals, best["x"], i, 0.95)
        assert best["intervals"][name] == pytest.approx(ends, abs=1e-4 * deviations[i])
    assert result["profiles"]["threshold"] == pytest.approx(stats.f.ppf(0.95, 1, 22))
    assert backend.run(devices=backend.devices)["best"] == best


def test_intervals_change_no_search_whatever_its_size(project):
    decay_job(project, swarm={"seed": 1, "size": 4})
    plain, profiled = project.run(), project.run(output__intervals=0.6827)
    assert (profiled["evaluations"], profiled["best"]["x"]) == (
        plain["evaluations"],
        plain["best"]["x"],
    )
    ends = fit_interval(decay_residuals, plain["best"]["x"], 1, 0.6827)
    assert profiled["best"]["intervals"]["k"] == pytest.approx(ends, rel=1e-4)
    lines = project.call("run", "job.json", "--set", "output.intervals=0.6827").stdout.splitlines()
    assert lines[1].split() == ["value", "error", "68.27%", "from", "to"]
    assert [float(word) for word in lines[3].split()[3:]] == pytest.approx(ends, rel=1e-4)


def test_known_deviations_are_not_rescaled(project):
    decay_job(project, output={"intervals": 0.95})
    result = project.run(cost__absolute_sigma=True)
    best = result["best"]
    expected = covariance(decay_residuals, best["x"], is_absolute=True)
    assert np.array(best["covariance"]) == pytest.approx(expected, rel=1e-6)
    assert best["aic"] == pytest.approx(best["cost"] + 6)
    assert result["profiles"]["threshold"] == pytest.approx(stats.chi2.ppf(0.95, 1))


def test_a_fixed_variable_takes_no_degree_of_freedom(project):
    decay_job(project, bounded(a=(0, 20), k=(0.01, 5), c=(1, 1)), output={"intervals": 0.9})
    best = project.run()["best"]
    expected = covariance(lambda x: decay_residuals([*x, 1]), best["x"][:2])
    assert np.array(best["covariance"]) == pytest.approx(np.pad(expected, (0, 1)), rel=1e-6)
    assert best["degrees_of_freedom"] == 23
    assert best["intervals"]["c"] == [None, None]


def test_an_interval_ends_at_a_bound(project):
    decay_job(project, bounded(a=(0, 20), k=(0.01, 5), c=(0.5, 5)), output={"intervals": 0.99})
    best = project.run()["best"]
    assert best["variables"]["c"] > 0.5
    assert best["intervals"]["c"][0] == 0.5


def test_errors_and_intervals_keep_an_equality(project):
    decay_job(project, constraints=["a + c == 6"], output={"intervals": 0.95})
    best = project.run()["best"]

    def reduced(x):
        return decay_residuals([x[0], x[1], 6 - x[0]])

    spread = np.array([[1, 0], [0, 1], [-1, 0]])
    expected = spread @ covariance(reduced, best["x"][:2]) @ spread.T
    assert np.array(best["covariance"]) == pytest.approx(expected, rel=1e-5)
    assert best["degrees_of_freedom"] == 23
    assert best["intervals"]["k"] == pytest.approx(
        fit_interval(reduced, best["x"][:2], 1, 0.95), rel=1e-4
    )


@pytest.mark.parametrize(
    ("residual", "keys"),
    [
        ("isnan(y) ? 0 : a*t + b - y", {}),
        ("isnan(y) ? 0 : a*t + b - y", {"each": {"by": "g"}}),
        ("a*t + b - y", {"missing": "skip"}),
        ("a*t + b - y", {"where": "!isnan(y)"}),
    ],
)
def test_masked_rows_do_not_count(project, residual, keys):
    y = np.where(np.arange(T.size) % 3, 0.7 * T + 3 + noise(T.size), np.nan)
    rows = {"t": T, "y": y, "g": np.zeros(T.size, int)}
    fit_job(project, bounded(a=(-5, 5), b=(-50, 50)), residual, rows, **keys)
    result, kept = project.run(), ~np.isnan(y)
    best = result["each"]["problems"][0] if "each" in keys else result["best"]
    expected = np.sqrt(np.diag(np.polyfit(T[kept], y[kept], 1, cov=True)[1]))
    assert errors_of(best) == pytest.approx(expected, rel=1e-6)


def test_a_residual_that_happens_to_be_zero_counts(project):
    fit_job(project, bounded(m=(0, 4)), "m - y", {"y": np.array([1.0, 2, 3])})
    best = project.run()["best"]
    assert best["degrees_of_freedom"] == 2
    assert best["standard_errors"]["m"] == pytest.approx(3**-0.5)


def test_variables_that_cannot_be_told_apart_are_named(project):
    fit_job(
        project,
        bounded(a=(1, 9), b=(1, 9), c=(-9, 9)),
        "a*b*t + c - y",
        {"t": T, "y": 6 * T + noise(25)},
    )
    result = project.run()
    assert result["best"]["standard_errors"]["a"] is None
    assert "does not determine" in result["best"]["missing_errors"]
    assert any("does not determine a, b:" in line for line in result["warnings"])


def test_a_fit_with_no_freedom_says_why_it_has_no_errors(project):
    fit_job(
        project,
        bounded(a=(-9, 9), b=(-9, 9)),
        "a*t + b - y",
        {"t": T[:2], "y": Y[:2] / 9},
        output={"intervals": 0.9},
    )
    result = project.run()
    assert "no more residuals than free variables" in result["best"]["missing_errors"]
    assert "intervals" not in result["best"]
    assert any("there are no intervals" in line for line in result["warnings"])


@pytest.mark.parametrize("keys", [{}, {"rewrite": False}, {"maximize": True}])
def test_a_poisson_regression(project, keys):
    counts = np.random.default_rng(4).poisson(np.exp(0.3 + 0.4 * T)).astype(float)
    sign = "-" if "maximize" in keys else ""
    cost = {"expression": f"{sign}(exp(a + b*t) - y*(a + b*t))", "likelihood": True, **keys}
    fit_job(
        project,
        bounded(a=(-5, 5), b=(-2, 2)),
        cost,
        {"t": T, "y": counts},
        output={"intervals": 0.95},
    )
    best = project.run()["best"]
    design = np.column_stack([np.ones_like(T), T])
    expected = np.linalg.inv(design.T * np.exp(design @ best["x"]) @ design)
    assert np.array(best["covariance"]) == pytest.approx(expected, rel=1e-4)
    assert best["aic"] == pytest.approx((-2 if sign else 2) * best["cost"] + 4)

    def least_cost(b):
        a = np.log(counts.sum() / np.exp(b * T).sum())
        return np.sum(np.exp(a + b * T) - counts * (a + b * T))

    ends = profile_interval(
        least_cost, best["x"][1], expected[1, 1] ** 0.5, stats.chi2.ppf(0.95, 1) / 2
    )
    assert best["intervals"]["b"] == pytest.approx(ends, rel=1e-5)


def test_shares_that_add_up_to_one_have_the_multinomial_covariance(project):
    counts = np.array([30.0, 50, 20])
    cost = {"expression": "-n*log(p[i])", "likelihood": True}
    rows = {"n": counts, "i": np.arange(3)}
    fit_job(project, bounded(p=(0.01, 1, {"count": 3})), cost, rows, constraints=["sum(p) == 1"])
    shares = counts / 100
    expected = (np.diag(shares) - np.outer(shares, shares)) / 100
    assert np.array(project.run()["best"]["covariance"]) == pytest.approx(expected, rel=1e-3)


def test_a_mixture_with_a_variable_on_its_bound(project):
    y = np.concatenate([noise(120), 4 + noise(80, 0.7, 2)])
    density = "w*exp(-(y - m)^2/2) + (1 - w)*exp(-((y - n)/s)^2/2)/s"
    variables = bounded(w=(0, 1), m=(-3, 2), n=(2, 8), s=(0.9, 5, {"type": "log"}))
    fit_job(project, variables, {"expression": f"-log({density})", "likelihood": True}, {"y": y})
    best = project.run()["best"]

    def cost(x):
        first, second = np.exp(-((y - x[1]) ** 2) / 2), np.exp(-(((y - x[2]) / 0.9) ** 2) / 2) / 0.9
        return -np.log(x[0] * first + (1 - x[0]) * second).sum(keepdims=True)

    x = np.array(best["x"][:3])
    hessian = jacobian(lambda near: optimize.approx_fprime(near, lambda v: cost(v)[0], 1e-4), x)
    assert errors_of(best)[:3] == pytest.approx(np.sqrt(np.diag(np.linalg.inv(hessian))), rel=5e-3)
    assert best["standard_errors"]["s"] is None
    assert "on a bound" in best["missing_errors"]


def test_a_float32_fit_on_a_sample_has_its_intervals_on_all_the_rows(project):
    t = np.linspace(0, 6, 1 << 17, dtype=np.float32)
    y = (5 * np.exp(-0.6 * t) + noise(t.size, 0.5)).astype(np.float32)
    keys = {"swarm": {"seed": 1, "coarse_to_fine": True}, "output": {"intervals": 0.95}}
    fit_job(project, bounded(a=(0, 20), k=(0.01, 5)), "a*exp(-k*t) - y", {"t": t, "y": y}, **keys)
    best = project.run()["best"]
    widths = np.diff(flat(best["intervals"]).reshape(2, 2)).ravel()
    assert widths == pytest.approx(2 * 1.96 * errors_of(best), rel=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["cost.likelihood=true"], "cost.likelihood cannot go with cost.least_squares"),
        (["cost.least_squares=false", "cost.absolute_sigma=true"], "needs cost.least_squares"),
        (["cost.least_squares=false", "output.intervals=0.9"], "output.intervals needs a"),
        (["output.intervals=95"], "output.intervals"),
        (["output.intervals=0.9", "swarm.algorithm=classic"], 'needs the swarm.algorithm "auto"'),
        (["output.intervals=0.9", "each.by=s"], 'cannot go with "each"'),
        (["cost.loss=huber", "cost.absolute_sigma=true"], "cannot go with cost.loss"),
        (["cost.loss_scale=2"], "cost.loss_scale needs cost.loss"),
        (["cost.residuals=2"], "cost.residuals is for a cost file"),
        (["output.axes.x=time"], 'there is no column "time"'),
    ],
)
def test_refusals(project, settings, message):
    decay_job(project)
    assert message in project.refusal(*(word for one in settings for word in ("--set", one)))


@pytest.mark.parametrize(("offset", "is_hidden"), [(100, False), (30000, True)])
def test_intervals_withstand_the_rounding_of_float32(project, offset, is_hidden):
    t = np.linspace(0, 6, 1 << 15, dtype=np.float32)
    y = (offset + 5 * np.exp(-0.6 * t) + noise(t.size, 0.1)).astype(np.float32)
    variables = bounded(a=(0, 20), k=(0.01, 5), c=(0, 2 * offset))
    keys = {"precision": "float32", "output": {"intervals": 0.95}}
    fit_job(project, variables, "a*exp(-k*t) + c - y", {"t": t, "y": y}, **keys)
    result = project.run()
    widths = np.diff(flat(result["best"]["intervals"]).reshape(3, 2)).ravel()
    assert widths == pytest.approx(2 * 1.96 * errors_of(result["best"]), rel=0.05)
    assert any("rounding hides the shape" in line for line in result["warnings"]) == is_hidden
