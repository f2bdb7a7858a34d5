"""Faults that users have met in other optimisers, where no test of a feature covers them."""

import itertools
import json
import time

import numpy as np
import pytest
from plugins import plugin
from project import TIME_LIMIT, answer, scalars, vector
from resource_usage import measure

# The sum of squares, after a wait for each point. It is SLOW times as long on cpu/2.
WAITING = """
#include <starling/plugin.h>
#include <string.h>
#include <unistd.h>
static int open_device(const starling_plugin_device *device, void **state, char *message)
{
    *state = (void *)device;
    return 0;
}
static int evaluate(void *state, const starling_plugin_batch *batch, char *message)
{
    const starling_plugin_device *device = state;
    const double slow = strcmp(device->name, "cpu/2") ? 1 : *device->constant(device, "SLOW");
    usleep(batch->count * slow * *device->constant(device, "MICROSECONDS"));
    for (int i = 0; i < batch->count; i++) {
        const double *x = (const double *)batch->host_points + i * device->pitch;
        batch->costs[i] = x[0] * x[0] + x[1] * x[1] + x[2] * x[2];
    }
    return 0;
}
const starling_plugin starling_plugin_entry = {VERSION, PROCESSORS, open_device, evaluate};
"""


def write_waiting(project, size, microseconds, slow=1, **keys):
    project.algorithm = None
    project.job(
        variables=scalars("a", "b", "c"),
        constants={"MICROSECONDS": microseconds, "SLOW": slow},
        cost=plugin(project, code=WAITING),
        swarm={"size": size, "seed": 1},
        output={"history": "history.csv"},
        **keys,
    )


def test_a_limit_of_a_second_at_50_ms_an_iteration_with_a_history_written_as_it_goes(project):
    write_waiting(project, 10, 5000, stop={"seconds": 1})
    path, lengths = project.folder / "history.csv", set()
    with project.start() as process:
        for _ in itertools.takewhile(lambda _: process.poll() is None, range(TIME_LIMIT * 100)):
            lengths.add(path.read_text().count("\n") if path.exists() else 0)
            time.sleep(0.01)
        result = json.loads(process.communicate(timeout=TIME_LIMIT)[0])
    history, best = project.history(), result["best"]
    assert (process.returncode, result["stop"]) == (0, "seconds")
    assert result["iterations"] < 20
    assert sum(float(row["seconds"]) >= 1 for row in history) == 1
    assert best["cost"] == min(float(row["cost"]) for row in history)
    assert {name: float(history[-1][name]) for name in "abc"} == best["variables"]
    assert any(1 < length <= len(history) for length in lengths), "no row came before the last"


def test_37_particles_on_three_devices_of_which_one_is_four_times_slower(project):
    devices = ["cpu/1", "cpu/2", "cpu/1"]
    write_waiting(project, 37, 1000, slow=4, devices=devices, stop={"iterations": 29})
    result = project.run()
    first, slow, last = (device["evaluations"] for device in result["devices"])
    assert first + slow + last == result["evaluations"] == 37 * 30
    assert 0 < slow < min(first, last) / 1.5
    assert answer(result) == answer(project.run(devices="cpu/1", constants__MICROSECONDS=0))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"variables": [{"name": "x", "count": 5, "min": [0, 0, 0], "max": 1}]},
            'variable "x": "min" lists 3 bounds, but "count" is 5',
        ),
        ({"variables": vector(5, 7, 6)}, 'variable "x[0]": min 7 is above max 6'),
        ({"swarm": {"sise": 5}}, 'unknown key "swarm.sise". Did you mean "size"?'),
    ],
)
def test_a_mistake_in_the_job_is_named_before_the_data_is_loaded(project, change, words):
    project.write("y.csv", "y\n" + "1\n" * 100000 + "oops\n")
    good = {"variables": vector(5), "rows": "y.csv", "cost": "x[0]*y"}
    project.job(**good)
    assert "oops" in project.refusal()
    project.job(**good | change)
    assert words in project.refusal()


def test_the_optimum_on_a_line_is_at_its_middle(project):
    project.algorithm = None
    variables = scalars("x", "y", low=0, high=5)
    project.job(variables=variables, cost="x^2 + y^2", constraints=["x + y >= 3"])
    best = project.run()["best"]
    np.testing.assert_allclose([*best["x"], best["cost"]], [1.5, 1.5, 4.5], atol=1e-5)


@pytest.mark.parametrize("algorithm", ["auto", "classic"])
def test_memory_after_12000_iterations_is_that_after_2000(project, algorithm):
    """By 2,000 iterations `auto` has had each kind of search at work."""
    project.algorithm = algorithm
    project.job(
        variables=vector(200),
        cost={"builtin": "rosenbrock"},
        swarm={"size": 16, "seed": 1},
        stop={"iterations": 0},
        output={"history": "history.csv"},
    )
    project.run()  # fills the cache, so that the compiler's memory is not measured
    early, late = (
        measure(project, "run", "job.json", "--set", f"stop.iterations={count}", status=0)[2]
        for count in (2000, 12000)
    )
    assert len(project.history()) == 12001
    # The result's trace grows with the logarithm of the iterations, and the peak depends on
    # which searches overlap. Together they stay below what a point an iteration would leak.
    leak_of_a_point = 10000 * 200 * 8
    assert late - early < leak_of_a_point / 2
