"""Stop rules, seeds and the history file."""

import signal

import pytest
from project import Finished, answer, scalars, vector

BOWL = {"variables": scalars("x", "y"), "cost": "(x - 1.5)^2 + (y + 2)^2"}


@pytest.mark.parametrize(
    ("stop", "reason", "iterations"),
    [
        ({"iterations": 0}, "iterations", 0),
        ({"iterations": 1234}, "iterations", 1234),
        ({"evaluations": 100}, "evaluations", 0),
        ({"evaluations": 12399}, "evaluations", 122),
        ({"iterations": 5, "evaluations": 10**6}, "iterations", 5),
        ({"seconds": 0}, "seconds", 0),
        ({"target": 1000}, "target", 0),
    ],
)
def test_limits(project, stop, reason, iterations):
    project.job(**BOWL, stop=stop)
    result = project.run()
    assert (result["stop"], result["iterations"]) == (reason, iterations)
    assert result["evaluations"] == 100 * (iterations + 1)


def test_one_flat_iteration_does_not_end_a_search(project):
    project.job(**BOWL, stop={"stall_iterations": 25, "tolerance": 1e-9})
    result = project.run()
    assert result["stop"] == "stall_iterations"
    assert result["best"]["cost"] < 1e-6


def test_small_gains_are_not_progress(project):
    project.job(**BOWL, stop={"stall_iterations": 9, "tolerance": 0.5})
    assert project.run(cost__expression="1000 + x")["iterations"] == 9


def test_stall_seconds(project):
    project.job(variables=scalars("x"), cost="1", stop={"stall_seconds": 0.05})
    result = project.run()
    assert result["stop"] == "stall_seconds"
    assert result["seconds"]["search"] >= 0.05


def test_seconds_is_at_most_one_iteration_late(project):
    code = """real cost(const real *x) {
        real v = x[0];
        for (int i = 0; i < 400000; i++) v = cos(v);
        return v; }"""
    project.job(
        variables=scalars("x"),
        cost={"code": code},
        stop={"seconds": 0.5},
        output={"history": "history.csv"},
    )
    assert project.run()["stop"] == "seconds"
    assert sum(float(row["seconds"]) >= 0.5 for row in project.history()) == 1


def test_a_fresh_seed_is_reported_and_repeats_the_run(project):
    project.job(**BOWL, swarm=None, stop={"evaluations": 5})
    first, second = project.run(), project.run()
    assert first["seed"] != second["seed"]
    assert first["best"] != second["best"]
    assert answer(project.run("--set", f"swarm.seed={first['seed']}")) == answer(first)
    assert project.run("--set", f"swarm.seed={2**64 - 1}")["seed"] == str(2**64 - 1)


def test_history_has_a_column_for_each_variable_and_ends_at_the_result(project):
    variables = scalars("cost", "b") + vector(2)
    output = {"history": "history.csv"}
    project.job(
        variables=variables, cost="cost^2 + b + x[1]", stop={"iterations": 99}, output=output
    )
    best, history = project.run()["best"], project.history()
    assert [int(row["iteration"]) for row in history] == list(range(100))
    assert [float(history[-1][name]) for name in ("cost", "b", "x[0]", "x[1]")] == best["x"]
    assert float(history[-1]["search.cost"]) == best["cost"]


def test_a_full_disk_is_reported_with_the_result(project):
    project.job(**BOWL, output={"history": "/dev/full"})
    done = project.call("run", "job.json", "--json", status=2)
    assert "No space left" in done.stderr
    assert done.json["best"]["cost"] < 1e-6


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_best_so_far(project, number):
    project.job(**BOWL, stop={"seconds": 200}, output={"history": "history.csv"})
    with project.start() as process:
        assert process.stderr.readline().startswith("iteration 0")
        assert project.history(), "the history is written as the run goes"
        for _ in range(20):
            process.send_signal(number)
        result = Finished([], 0, process.communicate()[0]).json
    assert (process.returncode, result["stop"]) == (128 + number, "interrupted")
    assert float(project.history()[-1]["cost"]) == result["best"]["cost"]
