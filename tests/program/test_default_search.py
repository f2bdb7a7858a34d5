"""The default search with its default stop, on jobs as people write them."""

import itertools
import json

import numpy as np
import pytest
from project import answer, scalars, vector

SEEDS = range(1, 6)
GROWTH = {"expression": "a*exp(b*t) + c - y", "least_squares": True}
PLATEAU = "the cost does not depend on "
FOUND_ONCE = "the best point was found only once"


@pytest.fixture
def default(project):
    project.algorithm = None
    project.devices = ["cpu/1"]
    return project


def runs(project, **settings):
    return [project.run(swarm__seed=seed, **settings) for seed in SEEDS]


def write_growth(project, variables, cost=GROWTH):
    t = np.linspace(0, 60, 100)
    project.job(
        variables=variables, rows=project.rows(t=t, y=3 * np.exp(0.085 * t) + 40), cost=cost
    )


def warns(result, words):
    return any(words in warning for warning in result["warnings"])


@pytest.mark.parametrize("bound", [1e2, 1e4, 1e6, 1e8, 1e11, 1e15])
def test_bounds_that_are_far_too_wide(default, bound):
    write_growth(default, scalars("a", "b", "c", low=-bound, high=bound))
    for result in runs(default):
        assert result["best"]["x"] == pytest.approx([3, 0.085, 40], rel=1e-6)
        assert (result["stop"], result["warnings"]) == ("settled", [])


@pytest.mark.parametrize("cost", [GROWTH, "(a*exp(b*t) + c - y)^2"])
def test_a_start_in_place_of_bounds(default, cost):
    variables = [
        {"name": "a", "start": 1, "type": "log"},
        {"name": "b", "start": 0.1, "min": 0},
        {"name": "c", "start": 0},
    ]
    write_growth(default, variables, cost)
    assert default.run(stop={"evaluations": 1})["best"]["x"] == [1, 0.1, 0]
    for result in runs(default):
        assert result["best"]["x"] == pytest.approx([3, 0.085, 40], rel=1e-6)


@pytest.mark.parametrize("algorithm", ["auto", "classic", "matlab"])
def test_starts_of_vectors_and_integers_go_with_other_variables(default, algorithm):
    variables = [
        {"name": "x", "count": 2, "start": [1e-9, 500]},
        {"name": "n", "type": "integer", "start": 3},
        *scalars("z"),
    ]
    default.job(
        variables=variables,
        cost="(1e9*x[0] - 4)^2 + (x[1] + 20)^2 + (n - 40)^2 + z^2",
        swarm={"seed": 1, "algorithm": algorithm},
    )
    first = default.run(stop={"iterations": 0}, swarm__size=1)["best"]
    assert first["x"] == [1e-9, 500, 3, 0]
    best = default.run()["best"]
    assert best["cost"] < (1e-12 if algorithm == "auto" else first["cost"])


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ({"min": 0}, 'needs "max", or else "values" or a "start"'),
        ({"start": 3, "max": 2}, "the start of x is 3, outside its bounds"),
        ({"start": 1.5, "type": "integer"}, "the start of x is 1.5, which is not an integer"),
        ({"start": 0, "type": "log"}, "a log variable needs one above 0"),
        ({"start": 1, "type": "periodic"}, "as it is periodic"),
        ({"start": [1, 2], "count": 3}, '"start" lists 2 numbers, but "count" is 3'),
        ({"type": "permutation"}, 'a permutation needs a "count" from 2 to 4096'),
        ({"type": "permutation", "count": 3, "min": 1}, 'has no "min" or "max"'),
        ({"type": "permutation", "count": 3, "start": [0, 2, 2]}, "x has 2 twice"),
    ],
)
def test_a_bad_variable_is_refused(default, variable, message):
    default.job(variables=[{"name": "x", **variable}], cost={"builtin": "sphere"})
    assert message in default.refusal()


TOUR = """
real cost(const real *x)
{
    real length = 0;
    for (int i = 0; i < DIM; i++)
        length += distance[(int)x[i]][(int)x[(i + 1) % DIM]];
    return length;
}
"""


@pytest.mark.parametrize("algorithm", ["auto", "classic"])
def test_the_shortest_tour(default, algorithm):
    cities = np.random.default_rng(1).random((8, 2))
    distance = np.linalg.norm(cities[:, None] - cities, axis=2)
    tours = np.array(list(itertools.permutations(range(8))))
    lengths = distance[tours, np.roll(tours, 1, axis=1)].sum(axis=1)
    variables = [{"name": "order", "type": "permutation", "count": 8}]
    default.job(
        variables=variables,
        tables=default.rows(distance=distance),
        cost={"code": TOUR},
        swarm={"seed": 1, "algorithm": algorithm},
    )
    result = default.run()
    assert sorted(result["best"]["x"]) == list(range(8))
    assert result["best"]["cost"] == pytest.approx(
        lengths.min(), rel=1e-12 if algorithm == "auto" else 0.2
    )
    assert not result["warnings"]


def test_a_fit_beside_a_permutation(default):
    t = np.linspace(0, 1, 30)
    variables = [{"name": "p", "type": "permutation", "count": 4}, *scalars("a")]
    cost = {"expression": "p[0] + p[1]*t + p[2]*t^2 + a*t^3 - y", "least_squares": True}
    default.job(variables=variables, rows=default.rows(t=t, y=2 + 3 * t**2 + 0.7 * t**3), cost=cost)
    assert default.run()["best"]["x"] == pytest.approx([2, 0, 3, 1, 0.7])


def test_an_equality_on_integers(default):
    weights, centres = (
        np.array([4, 3, 3, 2, 2, 2, 4, 5]),
        np.array([13, 47, 32, 17, 23, 16, 38, 27]),
    )
    wanted = centres.copy()
    for _ in range(77):
        wanted[np.argmin(weights * (2 * (wanted - centres) + 1))] += 1
    cost = " + ".join(
        f"{w}*(x[{i}] - {c})^2" for i, (w, c) in enumerate(zip(weights, centres, strict=True))
    )
    variables = [{"name": "x", "count": 8, "min": 2, "max": 80, "type": "integer"}]
    default.job(variables=variables, cost=cost, constraints=[f"sum(x) == {wanted.sum()}"])
    for result in runs(default):
        assert result["best"]["cost"] == weights @ (wanted - centres) ** 2


@pytest.mark.parametrize(("precision", "total"), [("float32", 300_001), ("float64", 999_999_999)])
def test_large_integers_are_equal_only_if_they_are_the_same(default, precision, total):
    variables = [{"name": "x", "count": 2, "min": 0, "max": total, "type": "integer"}]
    default.job(
        variables=variables, cost="sum(x)", constraints=[f"sum(x) == {total}"], precision=precision
    )
    assert default.run()["best"]["cost"] == total
    default.call("run", "job.json", "--set", f"constraints.0=2*sum(x) == {total}", status=5)


def test_a_fit_without_bounds_that_misses_a_narrow_peak_says_so(default):
    t = np.arange(1000.0)
    rows = default.rows(t=t, y=5 * np.exp(-(((t - 500) / 3) ** 2)))
    cost = {"expression": "5*exp(-((t - m)/s)^2) - y", "least_squares": True}
    default.job(variables=[{"name": name, "start": 1} for name in "ms"], rows=rows, cost=cost)
    for result in runs(default):
        assert result["best"]["cost"] < 1e-12 or result["warnings"]


@pytest.mark.parametrize("rewrite", [True, False])
def test_a_cost_that_is_not_finite_on_the_bounds_where_repair_puts_points(default, rewrite):
    """The distribution of most entropy with a given mean is exponential."""
    wanted = 0.5 ** np.arange(12) / (0.5 ** np.arange(12)).sum()
    constraints = [
        "sum(x) == 1",
        " + ".join(f"{i}*x[{i}]" for i in range(12)) + f" == {float(wanted @ np.arange(12))!r}",
    ]
    default.job(
        variables=vector(12, 0, 10),
        cost={"expression": "sum(x*log(x))", "rewrite": rewrite},
        constraints=constraints,
    )
    for result in runs(default):
        assert result["best"]["x"] == pytest.approx(wanted, abs=1e-6)


def test_hundreds_of_inequalities(default):
    constraints = [f"x[{i}] + 0.01 <= x[{i + 1}]" for i in range(120)]
    default.job(
        variables=vector(121, -5, 5),
        cost={"builtin": "sphere"},
        constraints=constraints,
        stop={"evaluations": 4000},
    )
    assert default.run()["best"]["x"] == pytest.approx(np.linspace(-0.6, 0.6, 121), abs=1e-6)


def test_the_stop_comes_soon_if_searches_agree_and_late_if_they_do_not(default):
    default.job(variables=vector(6), cost="1 + sum((x - 0.3)^2)")
    smooth = default.run()
    rugged = default.run(cost__expression="sum(x*x) + sin(1e9*sum(x*exp(x))) + sin(1e9*sum(x^3))")
    assert smooth["stop"] == rugged["stop"] == "settled"
    assert smooth["evaluations"] < 10_000 < 50_000 < rugged["evaluations"]
    assert not smooth["warnings"]


def test_a_best_point_that_was_found_once_is_warned_of(default):
    default.job(variables=vector(4), cost="sum(x*x) + sin(1e9*sum(x*exp(x))) + sin(1e9*sum(x^3))")
    assert warns(default.run(), FOUND_ONCE)


@pytest.mark.parametrize("algorithm", ["auto", "classic"])
def test_runs_on_a_plateau_do_not_agree(default, algorithm):
    swarm = {"seed": 1, "runs": 4, "algorithm": algorithm}
    default.job(variables=scalars("a", "b"), cost="1 + (a - 1)^2 + max(b, 0)", swarm=swarm)
    result = default.run()
    assert warns(result, PLATEAU + "b at") and result["runs"]["agree"] < 4
    twins = default.run(cost__expression="1 + (a - 1)^2 + (b*b - 4)^2")
    assert not twins["warnings"] and twins["runs"]["agree"] == 4


def test_a_small_space_is_evaluated_once_even_across_a_resume(default):
    variables = [
        {"name": "x", "count": 2, "min": 1, "max": 6, "type": "integer"},
        {"name": "g", "values": [1, 2.5, 4]},
    ]
    default.job(variables=variables, cost="sin(7*x[0]*g + x[1])", output={"checkpoint": "state"})
    default.run(stop={"evaluations": 50})
    result = default.run("--resume", stop={"evaluations": 5000})
    x, y, g = np.meshgrid(range(1, 7), range(1, 7), [1, 2.5, 4])
    assert (result["evaluations"], result["stop"]) == (108, "settled")
    assert result["best"]["cost"] == pytest.approx(np.sin(7 * x * g + y).min())


@pytest.mark.parametrize("runs_of_it", [1, 3])
def test_a_search_that_stops_within_an_iteration_resumes_to_the_same_history(default, runs_of_it):
    swarm, output = {"seed": 1, "runs": runs_of_it}, {"history": "history.csv"}
    default.job(
        variables=vector(5),
        cost={"builtin": "rosenbrock"},
        swarm=swarm,
        stop={"iterations": 9},
        output=output,
    )

    def history():
        return [{**row, "seconds": None} for row in default.history()]

    whole, wanted = default.run(), history()
    assert [int(row["evaluations"]) for row in wanted] == [
        128 * runs_of_it * (i + 1) for i in range(10)
    ]
    stops = (
        [{"target": 1e3}, {"evaluations": 300}, {"evaluations": 333 * runs_of_it}]
        if runs_of_it == 1
        else [{"evaluations": 1000}]
    )
    for stop in [*stops, {"iterations": 9}]:
        resumed = default.run("--resume", stop=stop, output__checkpoint="state")
        assert history()[-1]["evaluations"] == json.dumps(resumed["evaluations"])
    assert (answer(resumed), history()) == (answer(whole), wanted)
