"""top_mean, bottom_mean, quantile and histogram, against sorting and exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from distributions import KINDS, exact_mean, misleading
from mpi_ranks import needs_mpi, ranks
from project import answer, scalars, slow

TOTALS = {
    "top": {"reduce": "top_mean", "fraction": 0.01, "where": "!odd"},
    "bottom": {"reduce": "bottom_mean", "fraction": 0.25},
    "median": {"reduce": "quantile", "fraction": 0.5, "where": "odd"},
    "tail": {"reduce": "quantile", "fraction": 0.999},
    "bins": {"reduce": "histogram", "bins": 7, "min": -1.5, "max": 2, "where": "odd"},
    "count": {"reduce": "sum"},
}
CODE = """
void terms(const real *x, const Row *row, Terms *out)
{
    out->top = out->bottom = out->median = out->tail = out->bins = x[0] * row->v;
    out->count = 1;
}
double finish(const real *x, const Totals *total)
{
    return total->top - total->bottom + total->median + total->tail + total->bins[6] / total->count;
}
"""


def reference_totals(values, odd):
    values, odd = values.astype(np.float64), odd.astype(bool)
    return {
        "top": exact_mean(np.sort(values[~odd])[-math.ceil(Fraction(1, 100) * (~odd).sum()) :]),
        "bottom": exact_mean(np.sort(values)[: math.ceil(len(values) / 4)]),
        "median": np.quantile(values[odd], 0.5),
        "tail": np.quantile(values, 0.999),
        "bins": np.histogram(values[odd], 7, (-1.5, 2))[0].tolist(),
        "count": len(values),
    }


def write(backend, values, totals=TOTALS, code=CODE, **keys):
    odd = (np.arange(len(values)) % 2).astype(np.uint8)
    cost = {"code": code, "totals": totals}
    rows = backend.rows(v=values, odd=odd)
    backend.job(variables=scalars("a", low=-2, high=2), rows=rows, cost=cost, **keys)
    return odd


def assert_agree(found, wanted):
    for name, value in wanted.items():
        is_mean = name in ("top", "bottom")
        assert found[name] == (pytest.approx(value, rel=5e-16, abs=0) if is_mean else value), name


@pytest.mark.parametrize("precision", [np.float32, slow(np.float64)])
def test_every_kind_of_data_gives_the_exact_totals(backend, precision):
    for seed, make in enumerate(KINDS.values()):
        values = make(np.random.default_rng(seed), 12_000 + seed).astype(precision)
        odd = write(backend, values)
        for factor in (1, -2):
            assert_agree(backend.eval(factor)["totals"], reference_totals(factor * values, odd))


@pytest.mark.parametrize("count", [2, 3, 257, 514, 1400, 8192, 8193])
def test_awkward_counts(backend, count):
    values = np.random.default_rng(count).normal(size=count).astype(np.float32)
    odd = write(backend, values)
    assert_agree(backend.eval(0.5)["totals"], reference_totals(0.5 * values, odd))


def test_more_ties_than_can_be_kept_and_doubles_at_their_limits(project):
    random = np.random.default_rng(3)
    values = np.where(random.random(300_000) < 0.49, 1.0, random.normal(size=300_000) + 1)
    values[:3000:2], values[1::5] = 1.7e308, -5e-324 * random.integers(1, 9, 60_000)
    values[values < -1e-300] = 0
    odd = write(project, values)
    assert_agree(project.eval(1)["totals"], reference_totals(values, odd))


ENDS = {
    "top": {"reduce": "top_mean", "fraction": 1e-9},
    "bottom": {"reduce": "bottom_mean", "fraction": 1},
    "median": {"reduce": "quantile", "fraction": 0},
    "tail": {"reduce": "quantile", "fraction": 1},
    "bins": {"reduce": "histogram", "bins": 7},
    "count": {"reduce": "sum"},
}


def test_fractions_at_their_ends_and_bins_by_index(project):
    values = np.random.default_rng(4).uniform(-1, 9, 50_001)
    write(project, values, ENDS)
    wanted = {"top": values.max(), "bottom": exact_mean(values), "median": values.min()}
    wanted |= {"tail": values.max(), "bins": np.histogram(values, 7, (0, 7))[0].tolist()}
    assert_agree(project.eval(1)["totals"], wanted)
    printed = project.call("eval", "job.json", "--at", "1").stdout
    assert f"bins = {' '.join(map(str, wanted['bins']))}\n" in printed


def test_infinities_rank_and_a_selected_nan_makes_its_total_nan(backend):
    values = np.random.default_rng(5).normal(size=9001).astype(np.float32)
    values[[1, 3]] = np.inf
    odd = write(backend, values)
    assert_agree(backend.eval(1)["totals"], reference_totals(values, odd))
    assert backend.eval(-1)["nonfinite"] == "inf"
    values[[1, 3]] = 0, np.nan
    write(backend, values)
    found = backend.eval(1)
    assert found["nonfinite"] == "nan"
    assert [name for name, total in found["totals"].items() if total is None] == [
        "bottom",
        "median",
        "tail",
    ]
    only_bins = {name: {"reduce": "sum", "where": "!odd"} for name in TOTALS} | {
        "bins": TOTALS["bins"]
    }
    write(backend, values, only_bins)
    assert backend.eval(1)["nonfinite"] == "nan"


@pytest.mark.parametrize("kind", ["normal", "misleading"])
def test_totals_have_the_same_bits_in_any_batch_and_placement(backend, kind):
    values = KINDS[kind](np.random.default_rng(6), 10_001).astype(np.float32)
    points = np.random.default_rng(7).uniform(-2, 2, (11, 1))
    write(backend, values)
    wanted = backend.evaluate(points, 11, 1, 5)
    assert (wanted == wanted[0]).all()
    for placement in ("replicate", "shard", "stream"):
        write(backend, values, devices=backend.devices, memory={"placement": placement})
        assert (backend.evaluate(points) == wanted[0]).all()


@needs_mpi
@pytest.mark.parametrize("placement", ["replicate", "shard"])
def test_mpi_ranks_add_up_their_counts(project, placement):
    values = np.random.default_rng(8).normal(size=30_001)
    write(project, values, swarm={"size": 9, "seed": 1}, stop={"iterations": 4})
    words = ["--set", f"memory.placement={placement}"]
    assert answer(ranks(project, words, words, words).json) == answer(project.run())


@pytest.mark.slow
def test_the_rows_are_read_once_unless_the_sample_misleads(project):
    for kind, is_once in (("normal", True), ("sorted", True), ("misleading", False)):
        values = KINDS[kind](np.random.default_rng(9), 400_000).astype(np.float32)
        write(project, values, swarm={"size": 20, "seed": 1}, stop={"iterations": 3})
        assert (project.run()["rows"]["share_read"] == 1) == is_once


@pytest.mark.slow
def test_scratch_is_far_less_than_a_value_for_each_particle_and_row(project):
    project.write("make.c", "void v(long long i, real *out) { *out = i; }")
    project.job(
        variables=scalars("a"),
        rows={
            "v": {"generate": "make.c", "count": 10**7},
            "odd": {"generate": "make.c", "function": "v"},
        },
        cost={"code": CODE, "totals": {**ENDS, "top": TOTALS["top"]}},
        swarm={"size": 16},
        precision="float32",
    )
    assert project.command("check")["devices"][0]["swarm_bytes"] < 16 * 4 * 10**7 / 10


HOTTEST = """
void terms(const real *x, const Row *row, Terms *out)
{
    out->inside = 1 + x[0] * x[0] * row->t;
    out->hottest = fabs(x[0] * exp(-x[1] * row->t) - row->y) - 1;
}
double finish(const real *x, const Totals *total)
{
    return SIGN * (1 + total->hottest) * total->inside;
}
"""


@pytest.mark.parametrize(("name", "rows"), [("project", 200_003), ("gpu", 8_000_003)])
def test_a_rising_top_mean_is_pruned_to_the_same_bits(request, name, rows):
    backend = request.getfixturevalue(name)
    t = np.linspace(0, 1, rows, dtype=np.float32)
    totals = {
        "inside": {"reduce": "mean", "where": "t > 0.5 && t < 0.51"},
        "hottest": {"reduce": "top_mean", "fraction": 0.02, "rising": True},
    }
    backend.job(
        variables=scalars("a", "k", low=0),
        rows=backend.rows(t=t, y=3 * np.exp(-2 * t)),
        constants={"SIGN": 1},
        cost={"code": HOTTEST, "totals": totals},
        swarm={"size": 24 if name == "project" else 250, "seed": 1},
        stop={"iterations": 25},
    )
    whole, pruned = backend.run(cost__prune=False), backend.run()
    assert answer(pruned) == answer(whole) == answer(backend.run(devices=backend.devices))
    assert pruned["rows"]["share_read"] < 0.85
    assert "rising declares" in backend.refusal("--set", "constants.SIGN=-1")


def test_a_cost_that_keeps_state_is_an_error_and_not_a_hang(project):
    code = CODE.replace(
        "out->count = 1;", "static real calls; out->median = out->count = calls += 1e3;"
    )
    write(project, misleading(np.random.default_rng(1), 20_000), code=code, devices=["cpu/1"])
    assert "must keep no state" in project.refusal("--at", "1", command="eval")


@pytest.mark.parametrize(
    ("total", "words"),
    [
        ({"reduce": "top_mean"}, 'needs "fraction"'),
        ({"reduce": "bottom_mean", "fraction": 0}, "fraction is 0"),
        ({"reduce": "quantile", "fraction": 50}, "from 0 to 1"),
        ({"reduce": "histogram"}, 'needs "bins"'),
        ({"reduce": "histogram", "bins": 4, "min": 4}, '"max" must be the larger'),
        ({"reduce": "mean", "fraction": 0.5}, "fraction is for a total"),
        ({"reduce": "max", "bins": 5}, "bins is for a total"),
        ({"reduce": "quantile", "fraction": 0.5, "rising": True}, "rising is for a total"),
        ({"reduce": "quantile", "fraction": 0.5, "where": "v > 9"}, "holds for no row"),
    ],
)
def test_a_bad_total_is_refused(project, total, words):
    write(project, np.ones(5), {**TOTALS, "top": total})
    assert words in project.refusal()
