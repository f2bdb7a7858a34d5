"""The default search on GPUs, where epochs of islands take turns with the host's search.

An epoch on the double takes seconds, so most jobs have a target that the first one reaches. The
reference for an island's cost is the evaluator, which evaluates each winner again."""

import json
import shutil
import signal

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import ROOT, answer, scalars, skip_repeat_if_sanitized, slow, vector
from searches import record, unbroken

BUDGET = 100_000_000  # the least that has islands
SAMPLE = ROOT / "tests" / "program" / "island_checkpoints" / "4.ckpt"
NEEDLE = "-exp(-((a - 4.1)^2 + (b + 3.3)^2)*2000)"
WELLS = "sum(x*x) + 0.3*(6 - sum(cos(40*x - 7)))"


@pytest.fixture(params=["double", "gpu"])
def card(request):
    project = request.getfixturevalue(request.param)
    project.algorithm = None
    return project


@pytest.fixture
def auto(double):
    double.algorithm = None
    return double


def needle(project, **keys):
    """A well that takes up a hundred-thousandth of the box, on a slope that leads away from it."""
    job = {"variables": scalars("a", "b"), "cost": f"0.01*a + {NEEDLE}", "stop": {"target": -0.5}}
    project.job(**job | keys)


def is_owed_to_islands(project, result):
    """Whether the host's search alone ends at another cost in as many iterations."""
    alone = project.run(stop={"iterations": result["iterations"] + 1})
    return (
        alone["evaluations"] < result["evaluations"] / 2
        and abs(alone["best"]["cost"] - result["best"]["cost"]) > 0.1
    )


def has_islands(project, **settings):
    return project.command("check", **settings)["islands"]


def test_islands_find_a_narrow_well_at_once_and_alike_on_any_devices(card):
    needle(card)
    alone = card.run()
    assert alone["stop"] == "target"
    assert alone["best"]["x"] == pytest.approx([4.1, -3.3], abs=0.02)
    assert is_owed_to_islands(card, alone)
    assert alone["devices"][0]["evaluations"] == pytest.approx(alone["evaluations"], rel=0.2)
    together = card.run(devices=card.devices[1:])
    assert answer(together) == answer(alone)
    assert all(device["evaluations"] > 1000 for device in together["devices"])
    card.environment["STARLING_WATCHDOG"] = "1"
    assert answer(card.run()) == answer(alone)


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_the_default_stop_ends_at_the_polished_optimum(card, precision):
    skip_repeat_if_sanitized()
    needle(card, stop=None, precision=precision)
    found = card.run()
    assert found["stop"] == "settled"
    assert found["best"]["x"] == pytest.approx([4.1 - 2.5e-6, -3.3], abs=1e-5)
    assert answer(card.run(devices=card.devices[1:])) == answer(found)


def test_every_kind_of_variable_is_searched_for_a_maximum_under_constraints(card):
    variables = [
        {"name": "n", "min": -12, "max": 12, "type": "integer"},
        {"name": "held", "min": 2, "max": 2},
        {"name": "k", "min": 1e-3, "max": 10, "type": "log"},
        {"name": "a", "min": 0, "max": 6, "type": "periodic"},
        {"name": "v", "values": [1, 2, 5]},
        {"name": "p", "type": "permutation", "count": 3},
        {"name": "c", "start": 3, "min": 0},
    ]
    prize = "(n == 7 && v == 2 && p[0] == 2 && p[1] == 0 && a > 5 ? 100 : 0)"
    card.job(
        variables=variables,
        cost={"expression": f"{prize} + held - abs(n + 5)/10 - v - a + k", "maximize": True},
        constraints=["k*c == 2", "c >= 1"],
        stop={"target": 50},
    )
    found = card.run()
    best = found["best"]["variables"]
    assert is_owed_to_islands(card, found)
    assert (best["n"], best["held"], best["v"], best["p"]) == (7, 2, 2, [2, 0, 1])
    assert best["k"] * best["c"] == pytest.approx(2, rel=1e-8)
    assert best["c"] >= 1


@pytest.mark.parametrize("count", [5, slow(8)])
def test_a_swarm_learns_the_axes_of_a_sharp_rotated_valley(card, count):
    """Only right ranks, covariances and eigenvectors take a swarm there in the first epoch."""
    skip_repeat_if_sanitized(count > 5)
    axes = np.linalg.qr(np.random.default_rng(1).normal(size=(count, count)))[0]
    code = """real cost(const real *x) {
        real most = 0;
        for (int i = 0; i < DIM; i++) {
            real z = 0;
            for (int k = 0; k < DIM; k++) z += axes[i][k]*(x[k] - 0.3);
            most = fmax(most, fabs(z));
        }
        return floor(1e6*most);
    }"""
    tables = card.rows(axes=axes * np.logspace(0, 4, count)[:, None])
    card.job(variables=vector(count), tables=tables, cost={"code": code}, stop={"target": 0})
    found = card.run()
    assert found["best"]["x"] == pytest.approx([0.3] * count, abs=2e-6)
    assert found["iterations"] < 15
    assert is_owed_to_islands(card, found)


def test_hops_descend_by_gradients_where_swarms_cannot_rotate(card):
    code = """real cost(const real *x) {
        real sum = 0;
        for (int i = 0; i < DIM; i++) sum += (x[i] - 0.5)*(x[i] - 0.5);
        return sum - 3000*exp(-2000*((x[0] + 1.5)*(x[0] + 1.5) + (x[1] - 1.7)*(x[1] - 1.7)));
    }"""
    card.job(variables=vector(101), cost={"code": code}, stop={"target": -2900})
    found = card.run()
    assert found["stop"] == "target"
    assert is_owed_to_islands(card, found)
    assert answer(card.run(devices=card.devices[1:])) == answer(found)


def test_discrete_hops_find_the_shortest_tour_and_the_integers_beside_it(card):
    angles = np.random.default_rng(1).permutation(14) * 2 * np.pi / 14
    code = """real cost(const real *x) {
        real sum = fabs(x[0] - 7) + fabs(x[15] + 3) + fabs(x[15] + x[16]);
        for (int i = 0; i < 14; i++)
            sum += fabs(sin((angle[(int)x[1 + i]] - angle[(int)x[1 + (i + 1) % 14]])/2));
        return sum - (x[1] == 5 && x[0] == -44 ? 100 : 0);
    }"""
    whole = {"type": "integer", "min": -50, "max": 50}
    variables = [
        {"name": "m", **whole},
        {"name": "p", "type": "permutation", "count": 14},
        {"name": "n", "count": 2, **whole},
    ]
    least = 51 + 14 * np.sin(np.pi / 14) - 100
    card.job(
        variables=variables,
        tables=card.rows(angle=angles),
        cost={"code": code},
        stop={"target": least + 1e-9},
    )
    found = card.run()
    assert found["best"]["cost"] == pytest.approx(least)
    assert is_owed_to_islands(card, found)


TOTALS = """void terms(const real *x, const Row *row, Terms *out) {
    out->top = row->t - row->w*exp(-2000*(pow(x[0] - 4.1, 2) + pow(x[1] + 3.3, 2)));
    out->middle = 0.01*x[0]*row->w;
}
double finish(const real *x, const Totals *total) { return total->top + total->middle; }"""


@pytest.mark.parametrize(
    "cost",
    [
        {"expression": f"0.002*a + {NEEDLE}*w/7 + t"},
        slow(
            {
                "code": TOTALS,
                "totals": {
                    "top": {"reduce": "max"},
                    "middle": {"reduce": "quantile", "fraction": 0.5},
                },
            }
        ),
    ],
)
def test_islands_read_a_few_rows_wherever_those_are_placed(card, cost):
    rows = card.rows(w=np.linspace(1, 2, 5), t=np.linspace(-0.1, 0.1, 5))
    needle(card, rows=rows, cost=cost)
    found = card.run()
    assert found["best"]["x"] == pytest.approx([4.1, -3.3], abs=0.04)
    assert is_owed_to_islands(card, found)
    for placement in ("shard", "stream"):
        spread = card.run(devices=card.devices[1:], memory__placement=placement)
        assert (spread["placement"], answer(spread)) == (placement, answer(found))


def test_each_run_has_islands_of_its_own(card):
    skip_repeat_if_sanitized()
    needle(card, swarm={"seed": 1, "runs": 3})
    found = card.run()
    each = found["runs"]["each"]
    assert [run["stop"] for run in each] == ["target"] * 3
    assert len({run["evaluations"] for run in each}) == 3
    assert sum(run["evaluations"] for run in each) == found["evaluations"]


@pytest.mark.slow
def test_a_resume_is_the_unbroken_search_and_a_cpu_can_go_on_from_it(card):
    skip_repeat_if_sanitized()
    output = {"checkpoint": "run.ckpt", "history": "history.csv"}
    card.job(variables=vector(2), cost=WELLS, stop={"stall_iterations": 28}, output=output)
    whole = unbroken(card)
    card.run(stop={"target": whole[0]["best"]["cost"] + 1e-9})
    second = card.run("--resume", stop={"stall_iterations": 16}, devices=card.devices[1:])
    saved = (card.folder / "run.ckpt").read_bytes()
    assert second["evaluations"] < 0.9 * whole[0]["evaluations"]
    assert record(card, card.run("--resume")) == whole
    (card.folder / "run.ckpt").write_bytes(saved)
    assert card.run("--resume", devices="cpu")["best"]["cost"] <= second["best"]["cost"]


def test_a_search_that_began_without_islands_goes_on_with_them(auto):
    needle(auto, output={"checkpoint": "run.ckpt"})
    assert auto.run(stop={"iterations": 3})["best"]["cost"] > -0.5
    assert auto.run("--resume")["stop"] == "target"


def test_a_resume_keeps_the_best_point_of_an_epoch_that_was_cut_short(auto):
    needle(auto, output={"checkpoint": "run.ckpt"})
    found = auto.run()
    saved = (auto.folder / "run.ckpt").read_bytes()
    assert answer(auto.run("--resume")) == answer(found)
    for settings in ({"stop": {"seconds": 1e-6}}, {"stop": {"iterations": 20}}, {"devices": "cpu"}):
        (auto.folder / "run.ckpt").write_bytes(saved)
        for _ in range(2):
            assert auto.run("--resume", **settings)["best"] == found["best"], settings


def test_a_stored_checkpoint_with_islands_is_resumed(auto):
    """It has had an epoch of each kind, and then one that the clock cut short."""
    shutil.copy(SAMPLE.with_suffix(".json"), auto.folder / "job.json")
    for devices in ("cuda:0", "cpu"):
        shutil.copy(SAMPLE, auto.folder / "run.ckpt")
        stored = auto.run("--resume", devices=devices)
        assert stored["evaluations"] > 1_000_000
        assert stored["best"]["x"] == pytest.approx([4.1, -3.3], abs=1e-4)


def test_the_gain_of_an_epoch_is_progress_for_the_stall_rule(auto):
    auto.job(variables=vector(4), cost=f"floor(1000*({WELLS}))", stop={"stall_seconds": 0.2})
    found = auto.run()
    last_gain = found["trace"]["cost"].index(found["best"]["cost"])
    assert found["seconds"]["search"] - found["trace"]["seconds"][last_gain] >= 0.199


@pytest.mark.parametrize("sets", [("cuda:0", "cpu/1"), ("cpu/1", "cuda:0")])
def test_a_benchmark_turns_from_devices_with_islands_to_those_without(auto, sets):
    needle(auto)
    words = [word for devices in sets for word in ("--devices", devices)]
    report = auto.command("bench", *words, "--sizes", "64", "--seeds", "1", "--seconds", "0.3")
    assert [(row["devices"], row["seeds"]) for row in report["results"]] == [
        (name, 1) for name in sets
    ]


def test_a_budget_is_spent_to_the_last_evaluation(gpu):
    gpu.algorithm = None
    gpu.job(variables=vector(6), cost=WELLS, stop={"evaluations": BUDGET + 7})
    found = gpu.run()
    assert BUDGET < found["evaluations"] <= BUDGET + 7
    assert answer(gpu.run(devices=gpu.devices[1:])) == answer(found)


def test_an_epoch_that_is_interrupted_keeps_what_it_has_found(auto):
    needle(auto, variables=[*scalars("a", "b"), *vector(30)], stop={"seconds": 200})
    with auto.start() as process:
        while "searching on the islands" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, found["stop"]) == (130, "interrupted")
    assert found["evaluations"] > 2 * found["iterations"] * found["size"] + 8000


@needs_mpi
def test_ranks_find_what_one_process_does(card):
    needle(card)
    alone, together = card.run(), ranks(card, [], []).json
    assert answer(together) == answer(alone)
    assert all(device["evaluations"] > 1000 for device in together["devices"])


def test_a_cap_makes_waves_with_the_same_bits_and_then_leaves_islands_out(auto):
    needle(auto, variables=[*scalars("a", "b"), *vector(14)])
    free = auto.run()
    assert auto.command("check")["devices"][0]["swarm_bytes"] == free["devices"][0]["peak_bytes"]
    limit = free["cards"][0]["total_bytes"] - (2 << 20)
    capped = auto.run(memory__limit=limit)
    assert capped["devices"][0]["peak_bytes"] < free["devices"][0]["peak_bytes"]
    assert answer(capped) == answer(free)

    needle(auto, variables=[*scalars("a", "b"), *vector(98)], stop={"target": 1})
    limit = auto.command("check", stop={"iterations": 1})["cards"][0]["total_bytes"]
    assert not has_islands(auto, memory__limit=limit)
    assert any(
        "too little memory for islands" in line
        for line in auto.run(memory__limit=limit)["warnings"]
    )


def test_what_rules_islands_out(auto):
    needle(auto)
    assert has_islands(auto)
    assert has_islands(auto, stop={"evaluations": BUDGET})
    for settings in (
        {"stop": {"evaluations": BUDGET - 1}},
        {"stop": {"iterations": 10**9}},
        {"devices": ["cuda:0", "cpu"]},
        {"swarm__algorithm": "classic"},
        {"variables": [*scalars("a", "b"), *vector(127)]},
        {"rows": auto.rows(w=np.zeros(2049)), "cost": {"expression": "a*w"}},
    ):
        assert not has_islands(auto, **settings), settings


PAIRS = """real cost(const real *x) {
    real sum = 0;
    for (int i = 0; i < DIM; i++)
        for (int j = 0; j < %s; j++) sum += x[i]*x[j];
    return sum;
}"""
STEPS = """real term(const real *x, const Row *row) {
    real y = row->w;
    for (int i = 0; i < %d; i++) y += x[0]*sin(y);
    return y;
}"""


@pytest.mark.parametrize(
    ("keys", "device"),
    [
        ({"cost": {"code": PAIRS % "DIM"}}, "cuda:0"),
        ({"cost": {"code": PAIRS % "2"}}, "cpu"),
        ({"cost": {"code": PAIRS % "DIM"}, "stop": {"evaluations": 1000}}, "cpu"),
        ({"cost": "sum(x*x)", "stop": {"seconds": 60}}, "cuda:0"),
        ({"cost": "sum(x*x)", "stop": {"seconds": 60, "target": 0}}, "cpu"),
        ({"cost": {"code": STEPS % 100}, "rows": {"w": "w.npy"}}, "cuda:0"),
        ({"cost": {"code": STEPS % 2}, "rows": {"w": "w.npy"}}, "cpu"),
    ],
)
def test_the_default_device_follows_the_counted_work(auto, keys, device):
    auto.rows(w=np.zeros(1000))
    auto.job(variables=vector(40), devices=None, **keys)
    assert auto.command("check")["devices"][0]["name"] == device


def test_a_small_job_stays_on_the_cpu_where_a_gpu_cannot_take_it(auto):
    code = PAIRS % "DIM"
    auto.job(variables=vector(40), devices=None, cost={"code": code}, stop={"target": 1e9})
    assert auto.run(memory__limit="10MiB")["devices"][0]["name"] == "cpu"
    del auto.environment["STARLING_NVRTC"]  # the double's compiler gives no log
    auto.write(
        "cost.c",
        code.replace("real sum = 0;", "const void *any = x; const real *y = any; real sum = y[0];"),
    )
    found = auto.run()
    assert (found["devices"][0]["name"], found["derivatives"]) == ("cpu", {"cost": "exact"})
