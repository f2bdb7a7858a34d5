"""Kinds of variables, starts, runs and maximising, and the settings of `classic` and `matlab`."""

import ctypes
import json

import numpy as np
import pytest
from project import LIBRARIES, answer, scalars, skip_if_sanitized, vector


@pytest.fixture(params=["auto", "classic", "matlab"])
def any_search(request, project):
    project.algorithm = request.param
    return project


def batches(count, cost, **job):
    """The points of `count` iterations, through the library's ask and tell."""
    skip_if_sanitized()  # the library is loaded into this process
    library = ctypes.CDLL(str(LIBRARIES / "libstarling.so"))
    parsed, asker, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int64()
    points = ctypes.POINTER(ctypes.c_double)()
    job["swarm"] = {"seed": 1, **job["swarm"]}
    text = json.dumps({"stop": {"iterations": count}, **job}).encode()
    assert library.starling_job_parse(text, None, ctypes.byref(parsed), None) == 0
    assert library.starling_asker_open(parsed, ctypes.byref(asker), None) == 0
    seen = []
    for _ in range(count):
        assert library.starling_ask(asker, ctypes.byref(points), ctypes.byref(size), None) == 0
        dimension = sum(variable.get("count", 1) for variable in job["variables"])
        seen.append(np.ctypeslib.as_array(points, (size.value, dimension)).copy())
        costs = np.ascontiguousarray(cost(seen[-1]), np.float64)
        assert library.starling_tell(asker, costs.ctypes, None, None) == 0
    library.starling_asker_close(asker)
    library.starling_job_free(parsed)
    return np.array(seen)


def first_coordinate(points):
    return points[:, 0]


MIXED = [
    {"name": "n", "min": 0.5, "max": 12.5, "type": "integer"},
    {"name": "k", "min": 1e-12, "max": 1e3, "type": "log"},
    {"name": "angle", "min": -3, "max": 3, "type": "periodic"},
    {"name": "gauge", "values": [47, 0.1, 3.3, 10], "count": 2},
    {"name": "fixed", "min": 0.7, "max": 0.7},
]


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_every_kind_of_variable(any_search, precision):
    cost = "(n - 6.4)^2 + log(k/3e-9)^2 - cos((angle - 2.999)*pi/3)"
    cost += " + abs(gauge[0] - 4) + gauge[1] + fixed"
    any_search.job(variables=MIXED, cost=cost, precision=precision, stop={"evaluations": 40_000})
    best = any_search.run()["best"]
    close = 1e-5 if precision == "float64" else 2e-3
    assert best["x"] == pytest.approx([6, 3e-9, 2.999, 3.3, 0.1, 0.7], rel=close)
    assert any_search.eval(*best["x"])["cost"] == best["cost"]
    assert any_search.eval(6, 3e-9, 2.999, 3.3, 0.1, 0.7)["cost"] == pytest.approx(0.66, rel=1e-5)


@pytest.mark.parametrize("algorithm", ["auto", "classic", "matlab"])
def test_the_cost_sees_only_allowed_values(algorithm):
    seen = batches(
        40, lambda x: (x**2).sum(1), variables=MIXED, swarm={"algorithm": algorithm, "size": 128}
    )
    n, k, angle, *gauges, fixed = seen.reshape(-1, 6).T
    assert set(n) == set(range(1, 13))
    assert set(np.ravel(gauges)) == {47, 0.1, 3.3, 10}
    assert set(fixed) == {0.7}
    assert k.min() >= 1e-12 and k.max() <= 1e3 and abs(angle).max() <= 3
    assert 0.3 < (seen[0, :, 1] < 3e-5).mean() < 0.7


def test_an_integer_beside_a_real(any_search):
    variables = [{"name": "n", "min": 1, "max": 12, "type": "integer"}, *scalars("r")]
    any_search.job(variables=variables, cost="(n - 6.4)^2 + (r - 0.25)^2 - 100*(n != floor(n))")
    best = any_search.run()["best"]
    assert best["x"] == [6, pytest.approx(0.25, abs=2e-3)]
    assert best["cost"] == pytest.approx(0.16, abs=1e-5)


def test_every_variable_may_be_fixed(any_search):
    any_search.job(variables=vector(2, 1.5, 1.5), cost="x[0] + x[1]")
    assert any_search.run()["best"]["cost"] == 3


def test_an_optimum_on_a_bound_is_reached(any_search):
    any_search.job(variables=vector(10, 0, 1), cost="+".join(f"x[{i}]" for i in range(10)))
    assert any_search.run(stop={"evaluations": 30_000})["best"]["cost"] == 0


def test_nan_on_one_side_and_infinity_everywhere(any_search):
    any_search.job(
        variables=scalars("x"), cost="(x - 3)^2 + 0*sqrt(x - 2)", stop={"iterations": 150}
    )
    result = any_search.run()
    assert result["best"]["x"] == pytest.approx([3], abs=1e-5)
    assert result["nonfinite"] > 0
    assert (
        "no finite cost"
        in any_search.call("run", "job.json", "--set", "cost.expression=1/0", status=5).stderr
    )


def test_the_stall_rules(any_search):
    any_search.job(variables=scalars("x", "y"), cost="7", stop={"stall_iterations": 12})
    result = any_search.run()
    assert (result["stop"], result["iterations"]) == ("stall_iterations", 12)
    stop = {"stall_iterations": 25, "tolerance": 1e-9}
    assert (
        any_search.run(cost__expression="(x - 1.5)^2 + (y + 2)^2", stop=stop)["best"]["cost"] < 1e-6
    )


@pytest.mark.parametrize(("bound", "at"), [(1e300, 3), (1e15, -0.25), (1e300, 4e250)])
def test_very_wide_bounds(project, bound, at):
    project.algorithm = "auto"
    project.job(
        variables=scalars("x", "y", low=-bound, high=bound),
        cost=f"abs(x/{at} - 1) + abs(y/{at} - 2)",
    )
    assert project.run()["best"]["x"] == pytest.approx([at, 2 * at], rel=1e-8)


def test_maximising(any_search):
    cost = {"expression": "5 - (a - 1)^2", "maximize": True}
    any_search.job(
        variables=scalars("a"),
        cost=cost,
        stop={"target": 4.999999},
        output={"history": "history.csv"},
    )
    result = any_search.run()
    assert result["stop"] == "target"
    assert 4.999999 <= result["best"]["cost"] == any_search.eval(*result["best"]["x"])["cost"]
    costs = [float(row["cost"]) for row in any_search.history()]
    assert costs == sorted(costs) and costs[-1] == result["best"]["cost"]
    bench = {"sizes": [20], "seeds": 2, "seconds": 0.5}  # enough to reach the target under load
    (cell,) = any_search.command("bench", bench=bench)["results"]
    assert cell["best_cost"] >= cell["worst_cost"] >= 4.999999


def test_a_start_is_evaluated_as_it_was_given(any_search):
    variables = [*scalars("a"), {"name": "k", "min": 1e-9, "max": 7, "type": "log"}]
    any_search.job(variables=variables, cost="a != 0.1 || k != 0.003", stop={"iterations": 0})
    for start in ([0.1, 0.003], [[5, 5], [0.1, 0.003]]):
        assert any_search.run(swarm__start=start)["best"]["x"] == [0.1, 0.003]


def test_runs_are_the_searches_of_their_seeds(any_search):
    any_search.job(
        variables=vector(2, -5, 5),
        cost={"builtin": "rastrigin"},
        stop={"iterations": 60, "target": 1e-3},
    )
    settings = {"swarm__size": 6}
    if any_search.algorithm == "classic":
        settings["swarm__topology"] = "ring"  # plain PSO draws other random numbers
    result = any_search.run(swarm__runs=9, devices=any_search.devices, **settings)
    runs = result["runs"]
    for run in runs["each"][:4]:
        alone = any_search.run(swarm__seed=run["seed"], **settings)
        assert (run["x"], run["stop"], run["evaluations"]) == (
            alone["best"]["x"],
            alone["stop"],
            alone["evaluations"],
        )
    costs = sorted(run["cost"] for run in runs["each"])
    assert [result["best"]["cost"], runs["median_cost"], runs["worst_cost"]] == costs[::4]
    assert result["evaluations"] == sum(run["evaluations"] for run in runs["each"])
    assert 1 <= runs["agree"] == sum(run["agrees"] for run in runs["each"]) < 9


def test_only_the_first_run_has_the_starts(any_search):
    any_search.job(variables=scalars("a"), cost="a != 1", stop={"iterations": 0})
    runs = any_search.run(swarm__start=[1], swarm__runs=3)["runs"]["each"]
    assert [run["cost"] for run in runs] == [0, 1, 1]


def test_runs_that_converge_agree(project):
    project.algorithm = "auto"
    project.job(variables=vector(3), cost={"builtin": "sphere"}, swarm={"seed": 1, "runs": 5})
    assert "5 of 5 agree" in project.call("run", "job.json").stdout


@pytest.mark.parametrize(
    ("topology", "neighbours"),
    [("global", range(16)), ("ring", [0, 1, 15]), ("von_neumann", [0, 1, 15, 4, 12])],
)
def test_a_particle_is_drawn_to_the_best_of_its_neighbours(topology, neighbours):
    """Only its guide moves a particle, and only the best has a first coordinate other than 0."""
    starts = [[float(i == 0), i / 16] for i in range(16)]
    swarm = {"size": 16, "topology": topology, "inertia": 0, "cognitive": 0, "start": starts}
    moved = batches(2, lambda x: x[:, 1], variables=vector(2), swarm=swarm)[1]
    assert set(np.flatnonzero(moved[:, 0])) == set(neighbours)


def test_random_links_are_few_and_change_only_without_progress():
    starts = [[float(i == 0), i / 200] for i in range(200)]
    swarm = {"size": 200, "topology": "random", "inertia": 0, "cognitive": 0, "start": starts}
    seen = batches(12, lambda x: np.arange(200), variables=vector(2), swarm=swarm)
    reached = np.count_nonzero(seen[:, :, 0], axis=1)
    assert 1 < reached[1] <= 4
    assert reached[-1] > 20


@pytest.mark.parametrize("neighbors", [0.25, 0.6])
def test_matlab_follows_the_best_of_a_random_share(neighbors):
    starts = [[float(i == 0), 0] for i in range(2000)]
    swarm = {
        "algorithm": "matlab",
        "size": 2000,
        "inertia": 0,
        "start": starts,
        "neighbors": neighbors,
    }
    moved = batches(2, lambda x: np.arange(2000), variables=vector(2), swarm=swarm)[1]
    assert np.count_nonzero(moved[:, 0]) / 2000 == pytest.approx(neighbors, abs=0.04)


def test_matlab_has_its_defaults_and_halves_its_inertia_without_progress(project):
    project.algorithm = "matlab"
    project.job(variables=vector(3), cost="7")
    result = project.run()
    assert (result["stop"], result["iterations"], result["evaluations"]) == (
        "stall_iterations",
        20,
        630,
    )
    swarm = {"algorithm": "matlab", "cognitive": 0, "social": 0, "inertia": [0.1, 0.8], "size": 300}
    seen = batches(12, np.zeros_like, variables=vector(1, 0, 1), swarm=swarm)[:, :, 0]
    steps = np.diff(seen[:, (seen[-1] > 0) & (seen[-1] < 1)][:, 0])
    assert steps[1:] / steps[:-1] == pytest.approx([0.8] * 5 + [0.4, 0.2, 0.1, 0.1, 0.1])


def test_an_inertia_schedule_runs_to_the_last_iteration():
    swarm = {"cognitive": 0, "social": 0, "inertia": [0.5, 0.1], "size": 1}
    steps = np.diff(
        batches(
            5, first_coordinate, variables=vector(1), swarm=swarm, stop={"iterations": 4}
        ).ravel()
    )
    assert steps[1:] / steps[:-1] == pytest.approx([0.3, 0.2, 0.1])


def test_the_velocity_limit():
    seen = batches(20, first_coordinate, variables=vector(3, 0, 50), swarm={"velocity_limit": 0.02})
    assert abs(np.diff(seen, axis=0)).max() == pytest.approx(1)


def test_what_a_bound_does():
    """A single particle moves at constant velocity until it meets a bound."""
    paths = {}
    for boundary in ("clip", "reflect", "random"):
        swarm = {"cognitive": 0, "social": 0, "inertia": 1, "size": 1, "boundary": boundary}
        paths[boundary] = batches(
            200, first_coordinate, variables=vector(1, 0, 1), swarm=swarm
        ).ravel()
    free = paths["reflect"][0] + np.arange(200) * (paths["reflect"][1] - paths["reflect"][0])
    inside = (free > 0) & (free < 1)
    assert 2 < inside.sum() < 100
    assert paths["clip"] == pytest.approx(np.clip(free, 0, 1))
    assert paths["reflect"] == pytest.approx(1 - abs(free % 2 - 1))
    (landing,) = set(paths["random"][~inside])
    assert 0 < landing < 1


@pytest.mark.parametrize("boundary", ["clip", "reflect", "random"])
def test_an_unstable_swarm_stays_finite_and_inside(boundary):
    swarm = {"inertia": 1.9, "boundary": boundary, "size": 10}
    seen = batches(3000, first_coordinate, variables=vector(4, 2, 9), swarm=swarm)
    assert seen.min() >= 2 and seen.max() <= 9


def test_space_filling_first_positions():
    swarm = {"size": 100, "scatter": "latin"}
    (first,) = batches(1, first_coordinate, variables=vector(7, 0, 100), swarm=swarm)
    assert (np.arange(100) == np.sort(first.astype(int), axis=0).T).all()


def test_a_general_swarm_has_the_same_bits_on_any_devices(backend):
    swarm = {"seed": 1, "size": 21, "topology": "ring", "inertia": [0.9, 0.4]}
    backend.job(variables=vector(5), cost={"builtin": "levy"}, swarm=swarm, stop={"iterations": 20})
    assert answer(backend.run(devices=backend.devices)) == answer(backend.run())


def test_a_key_of_classic_chooses_it(project):
    project.algorithm = None
    project.job(variables=vector(1), cost="x[0]", swarm={"inertia": 0.5})
    assert project.command("check")["algorithm"] == "classic"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"variables": [{"name": "x", "min": 0, "max": 1, "type": "log"}]}, "needs one above 0"),
        ({"variables": [{"name": "x", "min": 0.2, "max": 0.8, "type": "integer"}]}, "no integer"),
        (
            {"variables": [{"name": "x", "min": 0, "max": 1e17, "type": "integer"}]},
            "must be within",
        ),
        ({"variables": [{"name": "x", "values": [1, 2, 1]}]}, "has 1 twice"),
        ({"variables": [{"name": "x", "values": [1], "min": 0}]}, "stands in place"),
        ({"variables": [{"name": "x", "min": 0}]}, 'needs "max"'),
        ({"swarm": {"start": [1, 2]}}, "has 2 numbers, and the variables need 1"),
        ({"swarm": {"start": [[1], [7]]}}, "swarm.start[1]: x is 7, outside"),
        ({"swarm": {"start": [[1], 2]}}, "lists of one length"),
        ({"swarm": {"start": [[1], [2]], "size": 1}}, "more than swarm.size"),
        ({"swarm": {"algorithm": "auto", "topology": "ring"}}, 'not a setting of "auto"'),
        ({"swarm": {"neighbors": 0.5}}, 'set swarm.algorithm to "matlab"'),
        ({"swarm": {"inertia": [1, 2, 3]}}, "a list of two"),
        ({"swarm": {"inertia": [0.9, 0.4]}, "stop": {"seconds": 1}}, "inertia_iterations"),
        ({"swarm": {"runs": 3}, "stop": {"evaluations": 299}}, "in every run"),
    ],
)
def test_a_bad_setting_is_refused(project, keys, words):
    project.job(**{"variables": scalars("x"), "cost": "x", **keys})
    assert words in project.refusal()
    assert words in project.refusal(command="check")


@pytest.mark.parametrize(
    ("at", "words"),
    [("6.5,1,0,47,47,0.7", "not an integer"), ("6,1,0,5,47,0.7", "one of its values")],
)
def test_a_value_that_a_variable_cannot_take_is_refused(project, at, words):
    project.job(variables=MIXED, cost="n")
    assert words in project.refusal("--at", at, command="eval")
