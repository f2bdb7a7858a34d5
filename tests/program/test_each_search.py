"""`each`: every problem gets its right answer, for each kind of cost and variable."""

import itertools

import numpy as np
import pytest
from each_jobs import (
    DECAY,
    INFEASIBLE,
    NO_FINITE_COST,
    SETTLED,
    TIMES,
    UNCONFIRMED,
    UNDETERMINED,
    assert_fits_as_scipy,
    decay,
    decays,
    solve,
    stored,
    write_decays,
    write_job,
)
from project import scalars
from scipy.optimize import least_squares

BY_AXIS = {"axes": 1, "of": ["y"]}


def test_fits_and_their_errors_are_scipys(backend):
    y = decays(3, 4)
    write_decays(backend, y)
    arrays = solve(backend)
    assert {array.shape for array in arrays.values()} == {(3, 4)}
    for index in np.ndindex(3, 4):
        assert_fits_as_scipy(arrays, index, TIMES, y[index])


PREPARED = """
void prepare(const real *x, real *p) { p[0] = x[0]; p[1] = -x[1]; p[2] = x[2]; }
real term(const real *p, const Row *row) { return p[0] * exp(p[1] * row->t) + p[2] - row->y; }
"""


@pytest.mark.parametrize(
    "cost",
    [{**DECAY, "rewrite": False}, {"code": PREPARED, "prepared": 3, "least_squares": True}],
    ids=["differences", "prepared"],
)
def test_a_fit_without_exact_derivatives_is_as_good(project, cost):
    y = decays(5)
    write_decays(project, y, cost=cost)
    arrays = solve(project)
    for index in range(5):
        assert_fits_as_scipy(arrays, index, TIMES, y[index], error_tolerance=1e-4)


@pytest.mark.parametrize(
    "variables",
    [
        [{"name": "a", "start": 1}, {"name": "k", "start": 1}, {"name": "c", "start": 0}],
        [
            *scalars("a", "c", low=-1e6, high=1e6),
            {"name": "k", "min": 1e-4, "max": 1e4, "type": "log"},
        ],
    ],
    ids=["no bounds", "wide bounds"],
)
def test_bounds_may_be_far_too_wide(project, variables):
    y = decays(5)
    write_decays(project, y, variables=variables)
    arrays = solve(project)
    for index in range(5):
        assert_fits_as_scipy(arrays, index, TIMES, y[index])


def test_each_problem_is_searched_globally(project):
    """A polish from a random frequency finds the right one about one time in thirty."""
    rng = np.random.default_rng(2)
    t, frequency = np.linspace(0, 10, 100), rng.uniform(1, 24, 12)
    y = 2 * np.sin(frequency[:, None] * t) + 0.2 * rng.standard_normal((12, 100))
    write_job(
        project,
        variables=[{"name": "a", "min": 0, "max": 5}, {"name": "w", "min": 0, "max": 25}],
        rows=project.rows(t=t, y=y),
        each=BY_AXIS,
        cost={"expression": "a*sin(w*t) - y", "least_squares": True},
    )
    arrays = solve(project)
    np.testing.assert_allclose(arrays["w"], frequency, atol=0.02)
    assert np.all(arrays["status"] == SETTLED)
    assert np.all(solve(project, swarm__runs=3)["evaluations"] >= 8 * 3)


def test_attempts_that_run_into_the_same_bounds_do_not_settle(project):
    """Most polishes lose a narrow peak, and end with no height in a corner of the bounds."""
    rng = np.random.default_rng(5)
    t, centre = np.arange(200.0), rng.uniform(10, 190, 60)
    y = 9 * np.exp(-((t - centre[:, None]) ** 2) / 4) + rng.standard_normal((60, 200)) / 2
    bounds = {"a": (0, 100), "c": (0, 200), "w": (0.3, 50), "b": (-10, 10)}
    write_job(
        project,
        variables=[{"name": name, "min": low, "max": high} for name, (low, high) in bounds.items()],
        rows=project.rows(t=t, y=y),
        each=BY_AXIS,
        cost={"expression": "a*exp(-((t - c)/w)^2/2) + b - y", "least_squares": True},
    )
    np.testing.assert_allclose(solve(project)["c"], centre, atol=0.5)


def test_a_fit_that_misses_some_rows_is_searched_further(project):
    """Most polishes end on the broad hump, and agree there. The narrow peak has the lower cost."""
    t = np.arange(150.0)
    y = 1.2 * np.exp(-(((t - 42.5) / 1.3) ** 2) / 2) + 0.3 * np.exp(-(((t - 60) / 25) ** 2) / 2)
    y = y + 0.05 * np.random.default_rng(5).standard_normal((30, 150))
    bounds = {"a": (0, 10), "c": (0, 150), "w": (0.5, 25), "b": (-1, 2)}
    write_job(
        project,
        variables=[{"name": name, "min": low, "max": high} for name, (low, high) in bounds.items()],
        rows=project.rows(t=t, y=y),
        each=BY_AXIS,
        cost={"expression": "a*exp(-((t - c)/w)^2/2) + b - y", "least_squares": True},
    )
    # One in a hundred stays on the hump. Of fits that end as soon as they agree, one in five does.
    assert np.sum(abs(solve(project, swarm__seed=1)["c"] - 42.5) > 1) <= 2


@pytest.mark.parametrize(
    ("t", "y"),
    [
        ([0, 3, 3.1, 3.2], [2, 0.1, 0.3, 0.2]),
        ([0, 3, 3], [2, 0.1, 0.3]),
    ],
    ids=["wide errors", "as many rows as variables"],
)
def test_a_rate_that_the_rows_do_not_determine_is_not_settled(project, t, y):
    write_decays(project, np.array([y]), rows=project.rows(t=np.array(t, float), y=np.array([y])))
    arrays = solve(project, swarm__seed=1)
    assert arrays["status"] == UNDETERMINED
    assert not arrays["k_error"] < 1


def test_no_constant_signal_has_a_settled_rate(project):
    y = np.repeat(np.linspace(-2.9, 2.9, 60)[:, None], 4, axis=1)
    write_decays(project, y, rows=project.rows(t=np.arange(4.0), y=y))
    arrays = solve(project, swarm__seed=1)
    assert np.all(arrays["status"] == UNDETERMINED)
    assert not np.any(arrays["k_error"] == 0)


def test_variables_that_make_up_for_each_other_are_undetermined(project):
    write_decays(project, decays(20), cost={**DECAY, "expression": "a*c*exp(-k*t) - y"})
    assert np.all(solve(project)["status"] == UNDETERMINED)


def test_a_likelihood_is_maximized_in_float32(backend):
    counts = np.random.default_rng(3).poisson(np.arange(2, 9)[:, None], (7, 30)).astype(np.float32)
    write_job(
        backend,
        variables=[{"name": "rate", "min": 0.1, "max": 50}],
        rows=backend.rows(y=counts),
        each={"axes": 1},
        cost={"expression": "y*log(rate) - rate", "maximize": True},
    )
    arrays = solve(backend)
    mean = counts.mean(1, dtype=float)
    assert arrays["rate"].dtype == np.float32
    assert "rate_error" not in arrays
    np.testing.assert_allclose(arrays["rate"], mean, rtol=2e-3)
    np.testing.assert_allclose(arrays["cost"], 30 * (mean * np.log(mean) - mean), rtol=1e-5)


TOTALS = """
void terms(const real *x, const Row *row, Terms *out)
{
    const real value = row->y * x[0];
    out->all = out->late = out->low = out->high = out->top = out->bottom = value;
    out->third = out->bins = value;
}
double finish(const real *x, const Totals *total)
{
    return total->all + 3 * total->late + 5 * total->low + 7 * total->high + 11 * total->top +
           13 * total->bottom + 17 * total->third + 19 * total->bins[0] + 23 * total->bins[2];
}
"""


def test_every_kind_of_total_is_that_of_the_problems_own_rows(backend):
    rng = np.random.default_rng(4)
    sizes = [1, 2, 3, 7, 8, 9, 40]
    group = np.repeat(range(len(sizes)), sizes)
    y = rng.integers(-6, 7, len(group)) / 4  # with ties
    t = np.concatenate([np.arange(size, 0, -1.0) for size in sizes])
    totals = {
        "all": {"reduce": "sum"},
        "late": {"reduce": "mean", "where": "t < 5"},
        "low": {"reduce": "min"},
        "high": {"reduce": "max"},
        "top": {"reduce": "top_mean", "fraction": 0.3},
        "bottom": {"reduce": "bottom_mean", "fraction": 0.5},
        "third": {"reduce": "quantile", "fraction": 0.35},
        "bins": {"reduce": "histogram", "bins": 3, "min": -2, "max": 2},
    }
    write_job(
        backend,
        variables=scalars("scale", low=2, high=2),
        rows=backend.rows(group=group, t=t, y=y),
        each={"by": "group"},
        cost={"code": TOTALS, "totals": totals},
    )
    expected = []
    for number, size in enumerate(sizes):
        values = 2 * y[group == number]
        rising, bins = np.sort(values), np.histogram(values, 3, (-2, 2))[0]
        parts = [
            values.sum(),
            values[t[group == number] < 5].mean(),
            rising[0],
            rising[-1],
            rising[-int(np.ceil(0.3 * size - 1e-9)) :].mean(),
            rising[: (size + 1) // 2].mean(),
            np.quantile(values, 0.35),
            bins[0],
            bins[2],
        ]
        expected.append(np.dot(parts, [1, 3, 5, 7, 11, 13, 17, 19, 23]))
    np.testing.assert_allclose(solve(backend)["cost"], expected, rtol=1e-12)


MIXED = """
real term(const real *x, const Row *row)
{
    const int place = (int)row->t;
    return x[0] * x[1 + place % 4] + x[6] * sin(x[5] * row->t) + x[7] - row->y;
}
"""


def test_every_kind_of_variable_is_found(backend):
    t = np.arange(24.0)
    orders = np.array(list(itertools.permutations(range(4)))[1::8])
    step, whole, listed = np.array([[1.5], [2.5], [0.7]]), np.array([[1], [2], [3]]), 0.5
    y = step * np.tile(orders, 6) + listed * np.sin(whole * t) + 7
    variables = [
        {"name": "step", "min": 0.1, "max": 4},
        {"name": "order", "type": "permutation", "count": 4},
        {"name": "whole", "min": 1, "max": 3, "type": "integer"},
        {"name": "listed", "values": [0.25, 0.5, 2]},
        {"name": "fixed", "min": 7, "max": 7},
    ]
    cost = {"code": MIXED, "least_squares": True}
    write_job(backend, variables=variables, rows=backend.rows(t=t, y=y), each=BY_AXIS, cost=cost)
    arrays = solve(backend)
    np.testing.assert_allclose(arrays["step"], step[:, 0], rtol=1e-9)
    assert arrays["order"].tolist() == orders.tolist()
    assert [arrays[name].tolist() for name in ("whole", "listed", "fixed")] == [
        [1, 2, 3],
        [listed] * 3,
        [7] * 3,
    ]
    assert np.all(np.isfinite(arrays["step_error"]))
    assert np.all(np.isnan(arrays["whole_error"]) & np.isnan(arrays["fixed_error"]))


def test_constraints_hold_in_each_problem(backend):
    y = decays(4)
    write_decays(backend, y, constraints=["a + c == 3", "k <= 1"])
    assert "under an equality has no standard errors" in str(backend.run()["warnings"])
    arrays = stored(backend)
    for index in range(4):
        fit = least_squares(
            lambda x, own=y[index]: decay([x[0], x[1], 3 - x[0]], TIMES) - own,
            [2, 0.5],
            bounds=([0, 0.01], [6, 1]),
            ftol=1e-14,
        )
        np.testing.assert_allclose(arrays["cost"][index], 2 * fit.cost, rtol=1e-5)
    np.testing.assert_allclose(arrays["a"] + arrays["c"], 3, rtol=2e-8)
    assert np.all(arrays["k"] <= 1)
    assert np.all(np.isnan(arrays["a_error"]))


ON_TOTAL = """
void terms(const real *x, const Row *row, Terms *out) { out->worst = fabs(x[0] - row->y); }
double finish(const real *x, const Totals *total) { return x[0]; }
"""


def test_a_problem_that_cannot_keep_a_constraint_on_its_totals_says_so(project):
    write_job(
        project,
        variables=scalars("level"),
        rows=project.rows(y=np.array([[1, 1.5, 2], [0, 1, 5], [3, 3, 3]])),
        each={"axes": 1},
        cost={"code": ON_TOTAL, "totals": {"worst": {"reduce": "max"}}},
        constraints=["worst <= 1"],
    )
    result = project.run()
    arrays = stored(project)
    assert arrays["status"].tolist() == [SETTLED, INFEASIBLE, SETTLED]
    np.testing.assert_allclose(arrays["level"], [1, 2.5, 2], atol=1e-5)
    assert any("1 of 3 problems has status 3" in line for line in result["warnings"])


def test_a_problem_that_fails_gets_a_status_and_the_rest_go_on(project):
    y = decays(4)
    y[1, 5] = np.nan
    y[2] = 1
    write_decays(project, y)
    result = project.run()
    arrays = stored(project)
    assert arrays["status"].tolist() == [SETTLED, NO_FINITE_COST, UNDETERMINED, SETTLED]
    assert np.isnan([arrays[name][1] for name in ("a", "a_error", "cost")]).all()
    assert_fits_as_scipy(arrays, 3, TIMES, y[3])
    assert [item["status"] for item in result["each"]["problems"]][1:3] == [
        "no_finite_cost",
        "undetermined",
    ]
    assert result["each"]["variables"]["a"]["max"] == np.nanmax(arrays["a"])
    assert result["each"]["cost"]["median"] == np.nanmedian(arrays["cost"])


def test_a_job_with_no_solved_problem_fails(project):
    write_decays(project, np.full((2, len(TIMES)), np.nan))
    assert "no problem was solved" in project.refusal(status=5)


def test_a_budget_holds_for_each_problem(project):
    write_decays(project, decays(6), stop={"evaluations": 20})
    arrays = solve(project)
    assert np.all(arrays["evaluations"] <= 20)
    assert np.all(arrays["status"] == UNCONFIRMED)


def test_a_start_and_a_target_are_used_for_each_problem(project):
    """The dip is far too narrow to be found without the start."""
    write_job(
        project,
        variables=[{"name": "x", "min": -6, "max": 6, "start": 1.00001}],
        rows=project.rows(y=np.array([[1.0], [2.0]])),
        each={"axes": 1},
        cost="x^2/100 - y*exp(-1e9*(x - 1)^2)",
        stop={"target": -0.9},
    )
    arrays = solve(project)
    np.testing.assert_allclose(arrays["cost"], [-0.99, -1.99], rtol=1e-8)
    assert np.all(arrays["status"] == SETTLED)
    assert np.all(arrays["evaluations"] < solve(project, stop=None)["evaluations"])
