"""Pruning, and batches that are split by rows."""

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
    for count, placement in ((1, "replicate"), (3, "replicate"), (2, "shard"), (1, "stream")):
        pruned = backend.run(devices=backend.devices[:count], memory__placement=placement)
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
