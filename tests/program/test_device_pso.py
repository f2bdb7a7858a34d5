"""`matlab`, and `classic` with options, living on the devices.

The reference is the host's form on a CPU, which a job gets when its cost reads one row of zero. The
costs have no product that a compiler could fuse with a sum."""

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import answer, scalars, vector
from searches import record, unbroken, without_times

COST = "abs(x[0] - 1) + abs(x[1] + x[0]) + abs(abs(x[2]) - x[3]) + abs(x[4] - 2.5)"
PLAIN = {"variables": vector(5), "cost": COST}
KINDS = {
    "variables": [
        {"name": "n", "min": -3, "max": 12, "type": "integer"},
        {"name": "held", "min": 2, "max": 2},
        {"name": "a", "min": 0, "max": 6, "type": "periodic"},
        {"name": "v", "values": [1, 2, 5], "count": 2},
        {"name": "w", "values": [-1, 7]},
        {"name": "p", "type": "permutation", "count": 7},
    ],
    "cost": "abs(n - held) + abs(a - 5.9) + abs(v[0] - v[1] - 3) + abs(w) + abs(p[0] - p[5] - 4)",
    "constraints": ["n + p[2] >= 17.5 - a"],
    "precision": "float32",
}
REPAIRED = {
    "variables": [
        {"name": "a", "min": 0, "max": 4},
        {"name": "k", "min": 1e-3, "max": 10, "type": "log"},
        {"name": "c", "start": 3},
    ],
    "cost": "abs(a - 1) + abs(k - 1) + abs(c)",
    "constraints": ["a*k == 4", "c >= 1"],
}
OPTIONS = {
    "ring": {"topology": "ring", "boundary": "reflect", "velocity_limit": 0.3},
    "von-neumann": {"topology": "von_neumann", "scatter": "latin", "size": 301},
    "random": {"topology": "random", "boundary": "random", "inertia": [0.9, 0.4]},
    "starts": {"start": [[0.1, 0.2, 0.3, 0.4, 0.5], [1, -1, 2, 2, 1.9]], "size": 700},
    "two": {"topology": "ring", "size": 2},
    "matlab": {"algorithm": "matlab"},
    "matlab-large": {"algorithm": "matlab", "size": 700},
    "matlab-few-neighbours": {"algorithm": "matlab", "size": 300, "neighbors": 0.01},
}


def write(project, job, swarm, **keys):
    keys = {"stop": {"iterations": 20}, "output": {"history": "history.csv"}, **job, **keys}
    project.job(**keys, swarm={"seed": 3, "size": 37, **swarm})


def found(project, *words, **settings):
    result = project.run(*words, **settings)
    history = without_times(project.history())
    return answer(result), result.get("runs"), history


def found_on_host(project, job):
    cost = job["cost"] if isinstance(job["cost"], dict) else {"expression": job["cost"]}
    cost = {**cost, "expression": f"{cost['expression']} + zero"}
    return found(project, devices="cpu/1", rows=project.rows(zero=np.zeros(1)), cost=cost)


@pytest.mark.parametrize("name", OPTIONS)
def test_every_option_takes_the_hosts_steps(backend, name):
    write(backend, PLAIN, OPTIONS[name])
    assert (
        found(backend) == found(backend, devices=backend.devices) == found_on_host(backend, PLAIN)
    )


@pytest.mark.parametrize("algorithm", ["classic", "matlab"])
def test_every_kind_of_variable_under_an_inequality_takes_the_hosts_steps(backend, algorithm):
    job = {**KINDS, "cost": {"expression": f"-({KINDS['cost']})", "maximize": True}}
    write(backend, job, {"algorithm": algorithm, "runs": 2}, stop={"iterations": 30})
    expected = found_on_host(backend, job)
    assert found(backend) == found(backend, devices=backend.devices) == expected
    assert sorted(expected[0]["best"]["x"][-7:]) == list(range(7))


@pytest.mark.parametrize(
    ("algorithm", "runs", "stop"),
    [
        ("classic", 1, {"target": 0.6}),
        ("classic", 1, {"stall_iterations": 6}),
        ("classic", 4, {"stall_iterations": 5}),
        ("classic", 3, {"target": 0.55, "evaluations": 1500}),
        ("matlab", 1, None),
        ("matlab", 2, None),
    ],
)
def test_a_burst_ends_where_the_host_would_stop(backend, algorithm, runs, stop):
    swarm = {"algorithm": algorithm, "runs": runs, "size": 12, "scatter": "latin"}
    write(backend, PLAIN, swarm, stop=stop)
    assert found(backend) == found_on_host(backend, PLAIN)


def test_a_swarm_scatters_until_a_cost_is_finite(backend):
    job = {"variables": vector(5), "cost": "sqrt(x[0] - 1.99) + abs(x[1])"}
    write(backend, job, {"algorithm": "matlab", "size": 10}, stop={"iterations": 150})
    expected = found_on_host(backend, job)
    assert found(backend) == expected
    assert expected[0]["best"]["x"][0] >= 1.99
    assert expected[0]["nonfinite"] > 10


def test_points_are_repaired_onto_an_equality(backend):
    write(backend, REPAIRED, {"size": 24}, stop={"iterations": 120})
    alone = found(backend)
    assert found(backend, devices=backend.devices) == alone
    assert alone[0]["best"]["violation"] == 0
    assert alone[0]["best"]["x"] == pytest.approx([2, 2, 1], abs=0.02)
    if backend.is_double or backend.devices[0].startswith("cpu"):
        assert found_on_host(backend, REPAIRED) == alone


@pytest.mark.parametrize(
    ("equality", "side"),
    [
        ("b + x[2] == 1.5", lambda n, b, x: b + x[2]),
        ("sum(x) == 1.5", lambda n, b, x: sum(x)),
        ("x[n] + n / 8 == 1.5", lambda n, b, x: x[int(n)] + n / 8),
    ],
)
def test_repair_moves_what_the_equality_reads(backend, equality, side):
    variables = [{"name": "n", "min": 1, "max": 3, "type": "integer"}, *scalars("b"), *vector(4)]
    job = {"variables": variables, "cost": "abs(x[0])", "constraints": [equality, "x[1] <= 3"]}
    write(backend, job, {"size": 5}, stop={"iterations": 0})
    n, b, *x = backend.run()["best"]["x"]
    assert side(n, b, x) == pytest.approx(1.5, abs=1e-10)


@pytest.mark.parametrize(("count", "size"), [(300, 9), (12, 32768)])
def test_a_repair_has_its_scratch_in_the_launch_or_in_local_memory(backend, count, size):
    job = {"variables": vector(count), "cost": f"abs(x[0]) + abs(x[{count - 1}])"}
    job["constraints"] = [f"x[0] + x[{count // 2}] == 1", f"x[1] - x[{count - 1}] == 3"]
    write(backend, job, {"size": size}, stop={"iterations": 0})
    best = backend.run()["best"]
    assert best["violation"] == 0
    assert best["x"][0] + best["x"][count // 2] == pytest.approx(1)
    assert best["x"] == pytest.approx(found_on_host(backend, job)[0]["best"]["x"], abs=1e-6)


def test_a_search_resumes_on_other_devices(backend):
    output = {"checkpoint": "run.ckpt", "history": "history.csv"}
    write(backend, PLAIN, {"algorithm": "matlab", "runs": 2, "size": 130}, output=output)
    whole = unbroken(backend)
    for last, count in ((0, 1), (5, 3), (11, 1), (13, 2)):
        backend.run("--resume", stop__iterations=last, devices=backend.devices[-count:])
    assert record(backend, backend.run("--resume")) == whole


@needs_mpi
def test_ranks_find_what_one_process_does(project):
    write(project, REPAIRED, {"algorithm": "matlab", "runs": 3}, devices="cpu/1")
    alone, together = project.run(), ranks(project, [], []).json
    assert (answer(together), together["runs"]) == (answer(alone), alone["runs"])
    assert all(device["evaluations"] for device in together["devices"])


def test_launches_that_are_cut_for_a_watchdog_give_the_same_bits(backend):
    devices = "cuda:0/2" if backend.is_double else backend.devices[-1]
    write(backend, REPAIRED, {"size": 700, "runs": 2}, stop={"iterations": 3}, devices=devices)
    whole = found(backend)
    backend.environment["STARLING_WATCHDOG"] = "1"
    assert found(backend) == whole


def test_check_predicts_the_memory(double):
    write(double, PLAIN, {"topology": "ring", "size": 500, "runs": 2}, stop={"iterations": 1})
    predicted = double.command("check")["devices"][0]["swarm_bytes"]
    assert predicted > 1000 * 5 * 32
    assert double.run()["devices"][0]["peak_bytes"] == predicted


def test_a_swarm_that_is_too_large_for_the_cap_is_moved_by_the_host(double):
    write(double, {**PLAIN, "variables": vector(100)}, {"topology": "ring", "size": 4000})
    keys = {"stop": {"iterations": 1}}
    free = double.run(**keys)
    swarm = free["devices"][0]["peak_bytes"]
    keys["memory"] = {"limit": free["cards"][0]["total_bytes"] - swarm // 2}
    capped = double.run(**keys)
    assert answer(capped) == answer(free)
    predicted = double.command("check", **keys)["devices"][0]["swarm_bytes"]
    assert capped["devices"][0]["peak_bytes"] == predicted < swarm // 2
