"""What `starling bench` reports. No test here depends on speed."""

import csv

import numpy as np
import pytest
from project import scalars, vector

QUICK = ("--seconds", "0.05")


@pytest.fixture
def fit(project):
    cost = {"expression": "a - y", "least_squares": True}
    rows = project.rows(y=np.arange(4.0))
    project.job(variables=scalars("a"), rows=rows, cost=cost, stop={"iterations": 20})
    return project


def test_a_sweep_loads_once_and_fills_every_cell(fit):
    sets = ("--devices", "cpu/1", "--devices", "cpu/1,cpu/1")
    report = fit.command("bench", "--sizes", "64,8", "--seeds", "3", *sets, *QUICK)
    assert [device["uploaded_bytes"] for device in report["devices"]] == [32, 32]
    cells = report["results"]
    assert [(c["size"], len(c["shares"])) for c in cells] == [(8, 1), (64, 1), (8, 2), (64, 2)]
    for cell in cells:
        low, median, high = (cell[f"iteration_seconds{end}"] for end in ("_low", "", "_high"))
        assert 0 < low <= median <= high
        assert cell["evaluations_per_second"] == cell["size"] / median
        assert sum(cell["shares"]) == cell["size"]
        assert 0 < cell["balance"] <= 1
    assert cells[0]["peak_bytes"] < cells[1]["peak_bytes"] > cells[2]["peak_bytes"]


def test_quality_is_that_of_runs_with_the_following_seeds(fit):
    runs = [fit.run(swarm__size=4, swarm__seed=seed, stop__iterations=2) for seed in (1, 2, 3)]
    costs = sorted(run["best"]["cost"] for run in runs)
    report = fit.command("bench", "--sizes", "4", "--seeds", "3", stop__iterations=2)
    (cell,) = report["results"]
    assert [cell["best_cost"], cell["median_cost"], cell["worst_cost"]] == costs
    assert cell["reached"] == sum(cost <= report["target"] for cost in costs)


def test_bench_recommends_the_size_that_reaches_the_target(project):
    project.job(variables=vector(8), cost={"builtin": "sphere"}, stop={"iterations": 150})
    report = project.command("bench", "--sizes", "1,40", "--target", "1e-5")
    assert [cell["reached"] for cell in report["results"]] == [0, 5]
    assert report["results"][0]["seconds_to_target"] is None
    assert report["recommended"] == {"size": 40, "devices": "cpu/2", "by": "time to the target"}


def test_the_default_sets_compare_cpu_and_gpus(double):
    double.job(variables=vector(2), cost={"builtin": "sphere"}, devices=None)
    double.environment["DOUBLE_MEMORY"] = str(43 * 2**20)
    report = double.command("bench", "--sizes", "8,20000", "--seeds", "0", *QUICK)
    cells = report["results"]
    assert [cell["devices"] for cell in cells[::2]] == ["cpu", "cuda:0", "cuda:0,cuda:1"]
    assert "the card has 43 MiB" in cells[3]["skipped"]
    gpu_is_faster = min(c["iteration_seconds"] for c in cells[2::2]) < cells[0]["iteration_seconds"]
    assert report["gpu_faster_from_size"] == (8 if gpu_is_faster else None)


def test_table_and_csv(fit):
    words = ("bench", "job.json", "--sizes", "8,16", *QUICK)
    assert "Use swarm.size" in fit.call(*words).stdout
    rows = list(csv.DictReader(fit.call(*words, "--csv").stdout.splitlines()))
    assert [(row["devices"], row["size"], row["seeds"]) for row in rows] == [
        ("cpu/2", "8", "5"),
        ("cpu/2", "16", "5"),
    ]
