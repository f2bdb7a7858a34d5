"""Pruning, and searching from coarse to fine."""

import numpy as np
import pytest
from project import answer, scalars

PEAK = """
void terms(const real *x, const Row *row, Terms *out)
{
    out->inside = 1 + x[0] * x[0] * row->t;
    out->worst = fabs(x[0] * exp(-x[1] * row->t) - row->y);
}
double finish(const real *x, const Totals *total) { return SIGN * total->worst * total->inside; }
"""
PEAK_TOTALS = {
    "inside": {"reduce": "mean", "where": "t > 0.5 && t < 0.51"},
    "worst": {"reduce": "max", "rising": True},
}
DECAY_ROWS = """
void t(long long i, real *out) { *out = (real)i / 150e6; }
void y(long long i, real *out) { *out = 3 * exp((real)i / -75e6); }
"""
RESIDUAL = "a*exp(-k*t) - y"


def write_decay(backend, cost, rows=200_003, **keys):
    t = np.linspace(0, 1, rows, dtype=np.float32)
    y = 3 * np.exp(-2 * t) + np.random.default_rng(1).normal(0, 0.1, rows).astype(np.float32)
    job = {"swarm": {"size": 24, "seed": 1}, "stop": {"iterations": 40}, **keys}
    backend.job(variables=scalars("a", "k", low=0), rows=backend.rows(t=t, y=y), cost=cost, **job)


@pytest.fixture(params=["cpu", "gpu"])
def backend_and_size(request):
    """A backend, and a job size at which pruning saves work on it."""
    if request.param == "cpu":
        return request.getfixturevalue("project"), {}
    return request.getfixturevalue("gpu"), {"rows": 8_000_003, "swarm": {"size": 250, "seed": 1}}


@pytest.mark.parametrize(
    "cost",
    [
        {"expression": RESIDUAL, "least_squares": True},
        {"expression": f"abs({RESIDUAL})", "nonnegative": True},
        {"code": PEAK, "totals": PEAK_TOTALS},
    ],
    ids=["least_squares", "nonnegative", "rising"],
)
def test_pruning_reads_less_and_changes_no_bit(backend_and_size, cost):
    backend, size = backend_and_size
    write_decay(backend, cost, constants={"SIGN": 1}, output={"history": "history.csv"}, **size)
    whole = backend.run(cost__prune=False)
    trace = [row["cost"] for row in backend.history()]
    assert whole["rows"]["share_read"] == 1
    for devices in (backend.devices[:1], backend.devices):
        pruned = backend.run(devices=devices)
        assert answer(pruned) == answer(whole)
        assert [row["cost"] for row in backend.history()] == trace
        assert pruned["rows"]["share_read"] < 0.95


def test_a_negative_term_disproves_its_declaration(backend):
    write_decay(backend, {"expression": RESIDUAL, "nonnegative": True}, rows=1000)
    assert "cost.nonnegative declares" in backend.refusal()


def test_a_falling_cost_disproves_its_declaration(backend_and_size):
    backend, size = backend_and_size
    write_decay(backend, {"code": PEAK, "totals": PEAK_TOTALS}, constants={"SIGN": -1}, **size)
    assert "cost.totals.worst.rising declares" in backend.refusal()


@pytest.mark.slow
def test_coarse_to_fine_ends_at_the_optimum_of_all_rows(backend_and_size):
    backend, _ = backend_and_size
    cost = {"expression": RESIDUAL, "least_squares": True, "prune": False}
    write_decay(backend, cost, rows=1_000_003, stop={"iterations": 120})
    whole = backend.run()
    coarse = backend.run(swarm__coarse_to_fine=True, output__history="history.csv")
    assert coarse["best"]["cost"] == pytest.approx(whole["best"]["cost"], rel=1e-5)
    assert coarse["rows"]["share_read"] < 0.7
    history = backend.history()
    for row in (history[0], history[25], history[-1]):
        assert backend.eval(row["a"], row["k"])["cost"] == float(row["cost"])
    assert float(history[-1]["cost"]) == coarse["best"]["cost"]
    assert answer(backend.run(swarm__coarse_to_fine=True, devices=backend.devices)) == answer(
        coarse
    )


def test_a_search_that_ends_on_a_sample_reports_all_rows(backend):
    write_decay(backend, {"expression": RESIDUAL, "least_squares": True}, rows=70_001)
    result = backend.run(swarm__coarse_to_fine=True, stop__iterations=5)
    assert result["rows"]["share_read"] < 0.3
    assert backend.eval(*result["best"]["x"])["cost"] == result["best"]["cost"]


@pytest.mark.parametrize("budget", [24, 47, 72, 73, 97, 500, 821, 1500])
def test_coarse_to_fine_keeps_within_the_evaluations(project, budget):
    write_decay(project, f"({RESIDUAL})^2", stop={"evaluations": budget})
    result = project.run(swarm__coarse_to_fine=True)
    assert budget - 48 < result["evaluations"] <= budget
    assert result["evaluations"] == result["devices"][0]["evaluations"]


def test_coarse_to_fine_stalls_only_on_all_rows(project):
    write_decay(project, "y^2", stop={"stall_iterations": 3}, output={"history": "history.csv"})
    result = project.run(swarm__coarse_to_fine=True)
    assert result["stop"] == "stall_iterations"
    assert result["iterations"] > 30


def test_coarse_to_fine_refuses_a_maximum(project):
    write_decay(project, {"code": PEAK, "totals": PEAK_TOTALS}, rows=10)
    assert "max of cost.totals.worst" in project.refusal("--set", "swarm.coarse_to_fine=true")


@pytest.mark.parametrize("prune", [False, True])
def test_a_small_batch_is_split_by_rows_to_the_same_bits(backend_and_size, prune):
    backend, large = backend_and_size
    if not large:
        write_decay(backend, {"expression": RESIDUAL, "least_squares": True, "prune": prune})
    else:
        backend.write("make.c", DECAY_ROWS)
        rows = {name: {"generate": "make.c", "count": 150_000_001} for name in "ty"}
        cost = {"expression": RESIDUAL, "least_squares": True, "prune": prune}
        variables, stop = scalars("a", "k", low=0), {"iterations": 40}
        backend.job(variables=variables, rows=rows, cost=cost, precision="float32", stop=stop)
    one = backend.run(devices=backend.devices, swarm__size=1, stop__iterations=0)
    assert all(device["busy_seconds"] > 0 for device in one["devices"])
    alone, shared = (backend.run(devices=backend.devices[:n], swarm__size=11) for n in (1, 3))
    assert answer(shared) == answer(alone)
    assert sum(device["evaluations"] for device in shared["devices"]) == alone["evaluations"]
    assert shared["rows"]["share_read"] == pytest.approx(alone["rows"]["share_read"])
    assert (shared["rows"]["share_read"] < 0.9) == prune
