"""Constraints, feasibility first."""

import json

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import answer, scalars, vector


@pytest.fixture(params=["auto", "classic", "matlab"])
def any_search(request, project):
    project.algorithm = request.param
    return project


def write(backend, *constraints, **keys):
    job = {"variables": scalars("x", "y", low=0, high=5), "cost": "x^2 + y^2"}
    backend.job(**{**job, "constraints": constraints, **keys})


def test_an_optimum_on_a_constraint(any_search):
    write(any_search, "x + y >= 3", output={"history": "history.csv"})
    best = any_search.run()["best"]
    close = 1e-8 if any_search.algorithm == "auto" else 1e-2
    assert 4.5 - 1e-14 <= best["cost"] < 4.5 + close
    assert best["violation"] == 0
    assert any_search.eval(*best["x"])["violation"] == 0
    last = any_search.history()[-1]
    assert [float(last[key]) for key in ("cost", "violation", "x")] == [
        best["cost"],
        0,
        best["x"][0],
    ]


def test_with_no_feasible_point_the_nearest_is_reported(any_search):
    write(any_search, "x + y >= 11", stop={"target": 100, "stall_iterations": 50})
    done = any_search.call("run", "job.json", "--json", status=5)
    assert (done.json["best"]["x"], done.json["best"]["violation"]) == ([5, 5], 1)
    assert done.json["stop"] == "stall_iterations"
    assert "no feasible point" in done.stderr


@pytest.mark.parametrize(("precision", "close"), [("float64", 1e-6), ("float32", 1e-4)])
def test_an_equality(any_search, precision, close):
    write(any_search, "x*y == 1", precision=precision)
    best = any_search.run()["best"]
    assert best["violation"] == 0
    assert best["x"][0] * best["x"][1] == pytest.approx(1, abs=close / 10)
    assert best["cost"] == pytest.approx(2, rel=close)


def test_hock_and_schittkowskis_problem_71(project):
    project.algorithm = "auto"
    write(
        project,
        "x[0]*x[1]*x[2]*x[3] >= 25",
        "x[0]^2 + x[1]^2 + x[2]^2 + x[3]^2 == 40",
        variables=vector(4, 1, 5),
        cost="x[0]*x[3]*(x[0] + x[1] + x[2]) + x[2]",
    )
    assert project.run()["best"]["cost"] == pytest.approx(17.0140173, rel=1e-6)


CORNERS = {
    "g06": (
        ([13, 0], [100, 100]),
        "(x[0] - 10)^3 + (x[1] - 20)^3",
        ["(x[0] - 5)^2 + (x[1] - 5)^2 >= 100", "(x[0] - 6)^2 + (x[1] - 5)^2 <= 82.81"],
        -6961.81387558,
    ),
    "g10": (
        ([100, 1000, 1000] + [10] * 5, [10000] * 3 + [1000] * 5),
        "x[0] + x[1] + x[2]",
        [
            "x[3] + x[5] <= 400",
            "x[4] + x[6] - x[3] <= 400",
            "x[7] - x[4] <= 100",
            "x[0]*x[5] + 83333.333 >= 833.33252*x[3] + 100*x[0]",
            "x[1]*x[6] + 1250*x[3] >= 1250*x[4] + x[1]*x[3]",
            "x[2]*x[7] + 2500*x[4] >= 1250000 + x[2]*x[4]",
        ],
        7049.24802053,
    ),
}


@pytest.mark.parametrize("name", CORNERS)
def test_an_optimum_in_a_narrow_corner(project, name):
    (low, high), cost, constraints, best = CORNERS[name]
    project.algorithm = "auto"
    write(project, *constraints, variables=vector(len(low), low, high), cost=cost)
    for seed in (1, 2, 3):
        assert project.run(swarm__seed=seed, stop__evaluations=20_000)["best"][
            "cost"
        ] == pytest.approx(best, rel=1e-8 if name == "g06" else 1e-2)


def test_a_strict_inequality_leaves_out_its_limit(any_search):
    variables = [{"name": "x", "min": 0, "max": 5, "type": "integer"}]
    write(any_search, "x > 1", variables=variables, cost="(x - 1)^2")
    assert any_search.run()["best"]["x"] == [2]


@pytest.mark.parametrize("unit", [1e-9, 1e11])
@pytest.mark.parametrize("equality", ["x*y == 4*U^2", "1.1*x == y + sqrt(y*U*0.02)"])
def test_an_equality_in_any_unit(project, unit, equality):
    project.algorithm = "auto"
    cost = "(x/U - 1)^2 + (y/U - 1)^2"
    costs = []
    for size in (unit, 1):
        variables = scalars("x", "y", low=0, high=10 * size)
        write(project, equality, variables=variables, cost=cost, constants={"U": size})
        costs.append(project.run()["best"]["cost"])
    assert costs[0] == pytest.approx(costs[1], rel=1e-7)


def test_a_fit_keeps_its_polish_and_standard_errors_beside_an_inequality(project):
    project.algorithm = "auto"
    t = np.linspace(0, 1, 50)
    rows = project.rows(t=t, v=1 + 2 * t + np.cos(50 * t) / 10)
    write(project, "x <= 4", rows=rows, cost={"expression": "x + y*t - v", "least_squares": True})
    free = project.run(constraints=None)["best"]
    assert project.run()["best"]["standard_errors"] == pytest.approx(free["standard_errors"], 1e-5)
    assert project.run(constraints=["x + y <= 2"])["best"]["x"] == pytest.approx(
        [
            2
            - (
                slope := np.dot(t - 1, np.load(project.folder / "v.npy") - 2) / np.dot(t - 1, t - 1)
            ),
            slope,
        ],
        1e-5,
    )
    assert project.run(constraints=["x == 1"])["best"]["standard_errors"]["x"] == 0


def test_an_equality_beside_totals_or_on_one_is_met(project):
    write_with_totals(project)
    result = project.run(constraints=[{"function": "curve", "equality": True}])
    assert result["best"]["x"] == pytest.approx([1, 2], abs=1e-5)
    assert not result["warnings"]
    below, on = (project.run(constraints=[f"worst {sign} 0.75"]) for sign in ("<=", "=="))
    assert on["best"]["cost"] == pytest.approx(below["best"]["cost"], rel=1e-6)
    assert (on["best"]["violation"], on["warnings"]) == (0, [])
    classic = project.run(
        constraints=["worst == 0.75"], swarm__algorithm="classic", swarm__start=on["best"]["x"]
    )
    assert "reads a total" in classic["warnings"][0]


def test_two_equalities_with_active_bounds_and_an_integer(project):
    project.algorithm = "auto"
    write(
        project,
        "+".join(f"x[{i}]" for i in range(6)) + " == 1000",
        "x[0] == 10*n + x[1]",
        variables=[*vector(6, 0, 1000), {"name": "n", "min": 1, "max": 9, "type": "integer"}],
        cost="x[0] + (n - 3.2)^2*100 + x[2] + (x[3] - 2*x[4])^2 + (x[5] - 70)^2",
    )
    assert project.run()["best"]["x"] == pytest.approx([30, 0, 0, 600, 300, 70, 3], abs=1e-3)


def test_eval_gives_each_relation(backend):
    write(
        backend,
        "1 <= x + K < t[1]",
        "y == 2*x",
        constants={"K": 0.5},
        tables=backend.rows(t=np.array([0, 3.0])),
    )
    found = backend.eval(4, 1)
    assert found["constraints"] == [-3.5, 1.5, -7]
    assert found["violation"] == pytest.approx(8.5)
    assert backend.eval(1, 2.25, swarm__equality_tolerance=0.2)["violation"] == 0


def test_a_constraint_that_is_nan_makes_the_point_count_as_not_finite(project):
    write(project, "sqrt(x - 1) >= 0", stop={"iterations": 100})
    result = project.run()
    assert result["nonfinite"] > 0
    assert result["best"]["x"][0] >= 1


FILE = """
void terms(const real *x, const Row *row, Terms *out)
{
    out->mean = out->worst = out->bins = fabs(x[0] + x[1] * row->t - row->v);
}
double finish(const real *x, const Totals *total) { return total->mean; }
void curve(const real *x, double *c) { c[0] = x[0] * x[1] - 2; }
void limits(const real *x, const Totals *total, double *c)
{
    c[0] = total->bins[1] - 1000;
    c[1] = x[1] - 4;
}
"""
TOTALS = {
    "mean": {"reduce": "mean"},
    "worst": {"reduce": "max"},
    "bins": {"reduce": "histogram", "bins": 2},
}


def write_with_totals(backend, **keys):
    """All rows lie on a line but one, which is 1 above its middle."""
    t = np.linspace(0, 1, 201)
    rows = backend.rows(t=t, v=1 + 2 * t + (t == 0.5))
    backend.algorithm = "auto"
    cost = {"code": FILE, "totals": TOTALS}
    write(
        backend,
        "worst <= 0.75",
        {"function": "limits", "count": 2, "totals": True},
        rows=rows,
        cost=cost,
        **keys,
    )


def test_constraints_on_totals_and_from_the_file(backend):
    write_with_totals(backend, swarm={"seed": 1, "size": 20}, stop={"iterations": 5})
    assert backend.eval(1, 2)["constraints"] == pytest.approx([0.25, -999, -2])
    alone = backend.call("run", "job.json", "--json", "--set", "constraints.0=worst <= 9").json
    for placement in ("replicate", "stream"):
        settings = {
            "devices": backend.devices,
            "memory__placement": placement,
            "constraints__0": "worst <= 9",
        }
        assert answer(backend.run(**settings)) == answer(alone)


def test_a_limit_on_a_total_is_kept(project):
    write_with_totals(project)
    best = project.run()["best"]
    assert best["x"][0] + best["x"][1] / 2 == pytest.approx(2.25, abs=1e-6)


@needs_mpi
def test_three_ranks(project):
    write_with_totals(project, stop={"iterations": 30})
    words = ["--set", "constraints.1=x*y == 2"]
    assert answer(ranks(project, words, words, words).json) == answer(project.run(*words))


def test_an_equality_from_the_file(backend):
    code = """real cost(const real *x) { return x[0] + x[1]; }
              void circle(const real *x, double *c) { c[0] = x[0] * x[0] + x[1] * x[1] - 2; }"""
    backend.algorithm = "auto"
    write(
        backend, {"function": "circle", "equality": True}, variables=vector(2), cost={"code": code}
    )
    backend.command("check")
    assert backend.run(stop__iterations=12)["best"]["cost"] == pytest.approx(-2, abs=1e-6)


@pytest.mark.parametrize(
    ("constraint", "words"),
    [
        ("x + y", "expected <=, >= or =="),
        ("x = 1", "expected <=, >= or =="),
        ("x != 1", "expected <=, >= or =="),
        ("x > 0 && y > 0", "one comparison, or a chain"),
        ("z < 1", 'unknown name "z"'),
        ("t < 1", '"t" is a column'),
        ({"function": "absent"}, "must define `void absent(const real *x, double *c)"),
        ({"function": "a; b"}, "the name of a function"),
    ],
)
def test_a_bad_constraint_is_refused(project, constraint, words):
    write_with_totals(project)
    message = project.refusal("--set", f"constraints.1={json.dumps(constraint)}")
    assert "constraints[1]" in message and words in message


@pytest.mark.parametrize(
    ("algorithm", "count", "warns"),
    [("auto", 300, False), ("auto", 301, True), ("classic", 2, True)],
)
def test_an_equality_on_a_total_is_warned_of_without_sqp(project, algorithm, count, warns):
    code = """void terms(const real *x, const Row *row, Terms *out) { out->sum = x[0] * row->y; }
              double finish(const real *x, const Totals *total) { return x[1] * x[1]; }"""
    project.job(
        variables=vector(count),
        rows=project.rows(y=np.ones(3)),
        cost={"code": code, "totals": {"sum": {"reduce": "sum"}}},
        constraints=["sum == 1"],
        swarm={"algorithm": algorithm, "seed": 1},
        stop={"iterations": 0},
    )
    result = project.call("run", "job.json", "--json", status=[0, 5]).json
    assert ("an equality that reads a total" in str(result["warnings"])) == warns
