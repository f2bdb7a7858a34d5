"""The default search, and its fits."""

import json

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import ROOT, answer, scalars, vector
from scipy.optimize import curve_fit

NIST = ROOT.parent / "shared" / "nist"
DECAY = "a*exp(-k*t) + c - y"


def write(backend, **keys):
    backend.algorithm = None
    backend.job(**keys)


def write_decay(backend, rows=3001, real=np.float64, **keys):
    t = np.linspace(0, 4, rows).astype(real)
    y = (3 * np.exp(-2 * t) + 0.5 + np.random.default_rng(1).normal(0, 0.05, rows)).astype(real)
    job = {
        "variables": scalars("a", "k", "c", low=0),
        "rows": backend.rows(t=t, y=y),
        "cost": {"expression": DECAY, "least_squares": True},
        "swarm": {"seed": 1, "size": 24},
        "stop": {"iterations": 30},
    }
    write(backend, **{**job, **keys})
    best, covariance = curve_fit(
        lambda t, a, k, c: a * np.exp(-k * t) + c, t.astype(float), y, [3, 2, 0.5], xtol=1e-14
    )
    return best, np.sqrt(np.diag(covariance))


def test_auto_is_the_default_and_stops_by_itself(project):
    write(project, variables=vector(6), cost={"builtin": "rosenbrock"})
    result = project.run()
    assert (result["algorithm"], result["stop"]) == ("auto", "settled")
    assert result["best"]["x"] == pytest.approx([1] * 6, abs=1e-6)


@pytest.mark.parametrize("budget", [1, 127, 1000])
@pytest.mark.parametrize("runs", [1, 3])
def test_auto_uses_its_budget_exactly(project, budget, runs):
    write(project, variables=vector(3), cost={"builtin": "ackley"}, stop={"evaluations": budget})
    result = project.run(swarm__runs=runs)
    assert (result["evaluations"], result["stop"]) == (budget, "evaluations")
    assert result["devices"][0]["evaluations"] == budget


def test_units_and_offsets_do_not_matter(project):
    variables = [
        {"name": "a", "min": 0, "max": 1e-9},
        {"name": "b", "min": 1e6, "max": 1e6 + 1},
        {"name": "c", "min": -1e9, "max": 1e9},
    ]
    u, v, w = "(a*1e9 - 0.3)", "(b - 1000000.6)", "(c/1e9 + 0.2)"
    write(project, variables=variables, cost=f"1e6*({u} + {v})^2 + 1e3*({v} - {w})^2 + {w}^2")
    assert project.run(stop__evaluations=20_000)["best"]["cost"] < 1e-10


@pytest.mark.parametrize(
    ("cost", "most"),
    [
        ("floor(abs(a - 1)*4) + floor(abs(b + 2)*4)", 0),
        ("abs(a - 1) + 10*abs(a + b + 1)", 1e-5),
        ("sqrt(a - 0.9)*0 + (a - 1)^2 + (b + 2)^2 + 0*log(-1.9 - b)", 1e-10),
    ],
    ids=["plateaus", "kinks", "nan"],
)
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_auto_minimises_awkward_costs(project, cost, most, precision):
    write(project, variables=scalars("a", "b"), cost=cost, precision=precision)
    best = project.run()["best"]
    assert best["cost"] <= most
    assert project.eval(*best["x"])["cost"] == best["cost"]


def test_auto_handles_two_thousand_variables(project):
    write(project, variables=vector(2000, -2, 3), cost={"builtin": "sphere"})
    assert project.run(stop__evaluations=30_000)["best"]["cost"] < 1e-6


def test_a_large_batch_gets_further_in_as_many_iterations(project):
    write(
        project, variables=vector(10, -5, 4), cost={"builtin": "rastrigin"}, stop={"iterations": 40}
    )
    assert (
        project.run(swarm__size=4096)["best"]["cost"] < project.run(swarm__size=100)["best"]["cost"]
    )


@pytest.mark.parametrize(("real", "close"), [(np.float64, 1e-6), (np.float32, 2e-3)])
def test_a_fit_and_its_standard_errors_agree_with_scipy(backend, real, close):
    wanted, errors = write_decay(backend, real=real)
    best = backend.run()["best"]
    assert best["x"] == pytest.approx(wanted, rel=close)
    assert list(best["standard_errors"].values()) == pytest.approx(errors, rel=5 * close)


def test_standard_errors_of_log_fixed_and_prepared_variables(backend):
    code = """void prepare(const real *x, real *p)
              { p[0] = x[0] * x[1]; p[1] = -x[2]; p[2] = x[3]; }
              real term(const real *p, const Row *row)
              { return p[0] * exp(p[1] * row->t) + p[2] - row->y; }"""
    variables = [
        {"name": "one", "min": 1, "max": 1},
        {"name": "a", "min": 0.01, "max": 100, "type": "log"},
        {"name": "rest", "min": 0, "max": 6, "count": 2},
    ]
    cost = {"code": code, "prepared": 3, "least_squares": True}
    _, errors = write_decay(backend, rows=301, variables=variables, cost=cost)
    found = backend.run()["best"]["standard_errors"]
    assert found["one"] is None
    assert [found["a"], *found["rest"]] == pytest.approx(errors, rel=1e-5)
    assert f"+- {errors[0]:.3g}" in backend.call("run", "job.json").stdout


def test_variables_that_the_data_cannot_tell_apart_have_no_standard_error(project):
    write_decay(project, cost={"expression": "(a + c)*exp(-k*t) - y", "least_squares": True})
    assert set(project.run()["best"]["standard_errors"].values()) == {None}


@pytest.mark.parametrize("width", [17, 64])
def test_a_wide_linear_fit(backend, width):
    random = np.random.default_rng(width)
    a = random.normal(size=(150, width))
    y = a @ random.uniform(-1, 1, width) + random.normal(0, 0.1, 150)
    code = """real term(const real *x, const Row *row)
    {
        real sum = -row->y;
        for (int i = 0; i < DIM; i++)
            sum += x[i] * row->a[i];
        return sum;
    }"""
    cost = {"code": code, "least_squares": True}
    write(
        backend,
        variables=vector(width),
        rows=backend.rows(a=a, y=y),
        cost=cost,
        stop={"iterations": 14},
    )
    wanted, (least,), *_ = np.linalg.lstsq(a, y, rcond=None)
    errors = np.sqrt(np.diag(np.linalg.inv(a.T @ a)) * least / (150 - width))
    best = backend.run()["best"]
    assert best["x"] == pytest.approx(wanted, abs=1e-5)
    assert best["standard_errors"]["x"] == pytest.approx(errors, rel=1e-5)


def test_a_fit_has_the_same_bits_on_any_devices_and_in_any_placement(backend):
    write_decay(backend, rows=20_011, real=np.float32, stop={"iterations": 6})
    alone = backend.run()
    shared = backend.run(devices=backend.devices)
    assert answer(shared) == answer(alone)
    assert sum(device["evaluations"] for device in shared["devices"]) == alone["evaluations"]
    for placement in ("shard", "stream"):
        assert answer(backend.run(devices=backend.devices, memory__placement=placement)) == answer(
            alone
        )


@needs_mpi
@pytest.mark.parametrize("placement", ["replicate", "shard"])
def test_a_fit_has_the_same_bits_on_three_ranks(project, placement):
    write_decay(project)
    words = ["--set", f"memory.placement={placement}"]
    assert answer(ranks(project, words, words, words).json) == answer(project.run())


@pytest.fixture(params=[("project", 200_003), ("gpu", 16_000_003)], ids=["cpu", "gpu"])
def large(request):
    return request.getfixturevalue(request.param[0]), request.param[1]


def test_pruning_changes_no_bit(large):
    backend, rows = large
    cost = {"expression": f"abs({DECAY})", "nonnegative": True}
    write_decay(backend, rows, np.float32, cost=cost, swarm={"seed": 1})
    pruned = backend.run()
    assert answer(pruned) == answer(backend.run(cost__prune=False))
    # A GPU skips only about 2% of this job's rows.
    assert pruned["rows"]["share_read"] < (0.95 if backend.devices[0].startswith("cpu") else 0.99)


def test_coarse_to_fine_ends_at_the_optimum_of_all_rows(large):
    backend, rows = large
    wanted, _ = write_decay(backend, rows, stop={"evaluations": 2500})
    result = backend.run(swarm__coarse_to_fine=True)
    assert result["best"]["x"] == pytest.approx(wanted, rel=1e-5)
    assert result["best"]["cost"] == backend.eval(*result["best"]["x"])["cost"]
    assert result["rows"]["share_read"] < 0.8
    assert 2490 < result["evaluations"] <= 2500


def test_a_search_that_stops_on_a_sample_reports_the_cost_of_all_rows(project):
    write_decay(project, 200_003, stop={"evaluations": 130})
    result = project.run(swarm__coarse_to_fine=True)
    assert result["evaluations"] <= 130
    assert result["best"]["cost"] == project.eval(*result["best"]["x"])["cost"]


def test_nist_sets_reach_their_certified_costs(project):
    if not NIST.is_dir():
        pytest.skip("NIST's data is not in ../shared/nist")
    for name, certified in json.loads((NIST / "certified.json").read_text()).items():
        target = f"stop.target={certified['cost'] * (1 + 1e-6)!r}"
        done = project.call(
            "run", NIST / f"{name}.json", "--json", "--set", "swarm.seed=1", "--set", target
        )
        assert done.json["stop"] == "target", name
