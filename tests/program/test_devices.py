"""Choosing devices, and their faults."""

import re
import shutil

import numpy as np
import pytest
from project import ROOT, answer, scalars, vector


def write_small(backend, rows=1000, **keys):
    cost = {"expression": "a - y", "least_squares": True}
    job = {"swarm": {"size": 37, "seed": 1}, "stop": {"iterations": 20}, **keys}
    backend.job(variables=scalars("a"), rows=backend.rows(y=np.ones(rows)), cost=cost, **job)


def names(result):
    return [device["name"] for device in result["devices"]]


def test_a_gpu_named_but_absent_is_status_3(project):
    write_small(project, devices=["cuda:999"])
    assert "cuda:999" in project.refusal(status=3)
    assert "cuda:999" in project.command("check")["warnings"][-1]


def test_devices_says_why_cuda_is_unavailable(project):
    project.environment["STARLING_CUDA_DRIVER"] = "absent.so"
    assert "CUDA is unavailable" in project.call("devices").stdout
    assert names(project.call("devices", "--json").json) == ["cpu"]


def test_devices_lists_memory_and_peers(double):
    first, second, _ = double.call("devices", "--json").json["devices"]
    assert (first["free_bytes"], first["peers"], second["peers"]) == (2**30, [], ["cuda:0"])


def test_the_default_is_every_gpu_unless_the_job_is_small(double):
    write_small(double, devices=None)
    assert names(double.run()) == ["cpu"]
    write_small(double, 30000, devices=None, stop={"iterations": 1})
    assert names(double.run()) == ["cuda:0", "cuda:1"]
    double.environment["DOUBLE_CARDS"] = "0"
    assert names(double.run()) == ["cpu"]


def test_a_small_job_takes_a_gpu_if_there_is_no_compiler(double):
    double.job(variables=vector(2), cost="x[0]", devices=None, stop={"iterations": 1})
    assert names(double.run()) == ["cpu"]
    double.environment["STARLING_CC"] = "absent"
    assert names(double.run()) == ["cuda:0", "cuda:1"]


def test_a_busy_card_is_skipped_unless_it_was_named(double):
    double.environment["DOUBLE_BUSY"] = "0"
    write_small(double, 30000, devices=None, stop={"iterations": 1})
    result = double.run()
    assert names(result) == ["cuda:1"]
    assert "left out cuda:0" in result["warnings"][0]
    assert "cuda:0" in double.refusal("--devices", "cuda:0", status=3)
    double.environment["DOUBLE_CARDS"] = "1"
    assert names(double.run()) == ["cpu"]


def test_a_slice_larger_than_the_card_is_status_3(double):
    write_small(double, devices=["cuda:0/9"])
    assert "only 8 multiprocessors" in double.refusal(status=3)


@pytest.mark.parametrize("count", [1, 3])
def test_a_fault_is_status_4_and_keeps_the_best_so_far(double, count):
    write_small(double, devices=double.devices[:count])
    double.environment["DOUBLE_FAIL_AFTER"] = "25"
    failed = double.call("run", "job.json", "--json", status=4).json
    assert "out of its bounds" in failed["error"]["message"]
    assert failed["stop"] == "error"
    del double.environment["DOUBLE_FAIL_AFTER"]
    assert failed["best"] == double.run(stop__iterations=failed["iterations"])["best"]


def test_a_slow_device_gets_fewer_particles(double):
    """The double is many times slower than the CPU."""
    write_small(double, 4000, devices=["cpu/1", "cuda:0"], stop={"iterations": 40})
    fast, slow = (device["evaluations"] for device in double.run()["devices"])
    assert fast + slow == 37 * 41
    assert 0 < slow < fast / 2


AUTO = {"algorithm": "auto", "size": 37, "seed": 1}
FIT = {"cost": {"expression": "x[0]*a[3] + x[31] - y", "least_squares": True}, "swarm": AUTO}
RANKED_TOTALS = {
    "cost": {
        "code": """void terms(const real *x, const Row *row, Terms *out)
                   { out->top = out->half = out->bins = linear(row->a, x[0]) * table[1]; }
                   double finish(const real *x, const Totals *t) { return t->top + t->bins[1]; }""",
        "totals": {
            "top": {"reduce": "top_mean", "fraction": 0.1},
            "half": {"reduce": "quantile", "fraction": 0.5},
            "bins": {"reduce": "histogram", "bins": 3},
        },
    },
    "tables": {"table": "y.npy"},
    "constraints": ["half <= 9"],
}

WIDE = {"variables": vector(172), "swarm": {"algorithm": "auto", "size": 37, "seed": 1}}


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
@pytest.mark.parametrize(
    ("rows", "keys"),
    [(0, {}), (1, {}), (2049, {}), (2049, FIT), (8193, RANKED_TOTALS), (333, WIDE)],
    ids=["0", "1", "2049", "fit", "ranked", "wide"],
)
def test_the_sanitizer_finds_nothing(gpu, tool, rows, keys):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("no compute-sanitizer")
    a = np.random.default_rng(1).normal(size=(rows, 171 if keys is WIDE else 31)).astype(np.float32)
    data = {
        "rows": gpu.rows(a=a, y=a[:, 0]),
        "cost": {"file": str(ROOT / "bench" / "workloads" / "huber.c")},
    }
    job = {"variables": vector(32), "swarm": {"size": 37, "seed": 1}, "stop": {"iterations": 3}}
    gpu.job(**job | (data if rows else {"cost": {"builtin": "rastrigin"}}) | keys)
    plain = gpu.run()
    gpu.wrapper = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9"]
    gpu.wrapper += ["--target-processes", "all", "--log-file", "sanitizer.log"]
    assert answer(gpu.run()) == answer(plain)
    assert re.search(r"\b0 errors", (gpu.folder / "sanitizer.log").read_text())
