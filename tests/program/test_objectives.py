"""Several objectives, and their Pareto front."""

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import answer, scalars, vector
from searches import MIXED, record, unbroken

TWO_BOWLS = ["a^2 + b^2", "(a - 2)^2 + b^2"]  # their front has b = 0 and a from 0 to 2
SPHERE = """void objectives(const real *x, double *out) {
    real radius = 1 + pow(x[M - 1] - 0.5, 2) + pow(x[M] - 0.5, 2);
    for (int k = 0; k < M - 1; k++) {
        out[k] = radius * sin(x[k] * PI / 2);
        radius *= cos(x[k] * PI / 2);
    }
    out[M - 1] = radius;
}"""
TOTALS = """
void terms(const real *x, const Row *row, Terms *out) {
    out->mean = out->worst = fabs(row->y - x[0]);
}
void objectives(const real *x, const Totals *total, double *out) {
    out[0] = total->mean;
    out[1] = total->worst;
}"""
SKEWED = np.random.default_rng(1).exponential(size=1001)


def write(project, cost=None, **keys):
    project.algorithm = None
    project.job(cost=cost or {"objectives": TWO_BOWLS}, **{"variables": scalars("a", "b"), **keys})


def write_totals(project, **keys):
    totals = {"mean": {"reduce": "mean"}, "worst": {"reduce": "max"}}
    cost = {"code": TOTALS, "objectives": 2, "totals": totals}
    small = {"swarm": {"seed": 1, "size": 12}, "stop": {"iterations": 12}}
    write(project, cost, variables=vector(1, 0, 9), rows=project.rows(y=SKEWED), **small, **keys)


def front_of(result, sign=1):
    """The points and their costs. None may be as good as another in all of them."""
    x, costs = (np.array([point[key] for point in result["front"]]) for key in ("x", "costs"))
    assert (sign * costs[:, None] <= sign * costs).all(axis=2).sum() == len(costs)
    best = result["best"]
    assert {"x": best["x"], "costs": best["costs"]} in result["front"]
    assert best["cost"] == best["costs"][0]
    return x, costs


def test_the_front_is_whole_and_even_and_the_best_is_its_knee(project):
    write(project, output={"front": "front.csv"})
    result = project.run()
    x, costs = front_of(result)
    a, b = x.T
    assert (len(x), result["stop"]) == (100, "settled")
    assert costs == pytest.approx(np.c_[a**2 + b**2, (a - 2) ** 2 + b**2])
    assert abs(b).max() < 0.05 and [a[0], a[-1]] == pytest.approx([0, 2], abs=0.01)
    gaps = np.linalg.norm(np.diff(costs, axis=0), axis=1)
    assert gaps.max() < 2.5 * np.median(gaps) and gaps.min() > np.median(gaps) / 2.5
    assert result["best"]["x"] == pytest.approx([1, 0], abs=0.05)
    table = project.history("front.csv")
    assert list(table[0]) == ["cost_1", "cost_2", "a", "b"]
    assert [[*map(float, row.values())] for row in table] == np.c_[costs, x].tolist()


def test_the_units_of_an_objective_do_not_move_the_knee(project):
    write(project, {"objectives": [f"-1e6 * ({TWO_BOWLS[0]}) - 1e9", f"-({TWO_BOWLS[1]})"]})
    result = project.run(cost__maximize=True)
    assert len(front_of(result, -1)[0]) == 100
    assert result["best"]["x"] == pytest.approx([1, 0], abs=0.05)


@pytest.mark.parametrize("count", [3, 5])
def test_a_front_of_more_objectives_reaches_every_corner(project, count):
    cost, variables = {"code": SPHERE, "objectives": count}, vector(count + 1, 0, 1)
    write(project, cost, variables=variables, constants={"M": count}, stop={"evaluations": 3000})
    costs = front_of(project.run(swarm__size=30))[1]
    assert len(costs) == 30
    assert np.linalg.norm(costs, axis=1) == pytest.approx(1, abs=0.05)
    assert costs.max(axis=0).min() > 0.95


def test_a_front_has_at_most_500_points(project):
    write(project, variables=scalars("a", "b", low=0, high=2), swarm={"seed": 1, "size": 900})
    assert len(front_of(project.run(stop__iterations=30))[0]) == 500


def test_objectives_that_agree_have_one_point(project):
    write(project, {"objectives": ["a^2 + b^2", "2*a^2 + 2*b^2"]}, stop={"evaluations": 8000})
    assert front_of(project.run())[0] == pytest.approx(np.zeros((1, 2)), abs=1e-2)


def test_a_discrete_front_is_found_whole(project):
    variables = [{"name": name, "min": 0, "max": 9, "type": "integer"} for name in "ab"]
    cost = {"objectives": ["3*a + 2*b", "1/(1 + a) + 2/(1 + b)"]}
    write(project, cost, variables=variables, constraints=["a + b >= 3"])
    a, b = np.mgrid[:10, :10].reshape(2, -1)
    every = np.c_[3 * a + 2 * b, 1 / (1 + a) + 2 / (1 + b)][a + b >= 3]
    is_beaten = ((every[:, None] >= every).all(2) & (every[:, None] > every).any(2)).any(1)
    assert front_of(project.run())[1] == pytest.approx(np.unique(every[~is_beaten], axis=0))


def test_constraints_and_kinds_of_variables_hold_on_the_whole_front(project):
    cost = {"objectives": ["n + log(k)^2", "12/n + cos(a) + v"]}
    write(project, cost, variables=MIXED, constraints=["n + v >= 4", "k*a == 2"])
    n, k, a, v = front_of(project.run(stop__evaluations=6000))[0].T
    assert set(n) <= set(range(1, 13)) and set(v) <= {1, 2, 5} and len(set(n)) > 8
    assert min(n + v) >= 4 and k * a == pytest.approx(2, abs=1e-5)


def test_a_point_with_any_objective_that_is_not_finite_is_left_out(project):
    write(project, {"objectives": ["a", "1 - sqrt(a) + b^2"]}, stop={"evaluations": 3000})
    result = project.run()
    assert result["nonfinite"] > 0 and front_of(result)[0][:, 0].min() >= 0


def test_no_feasible_point_is_no_success(project):
    write(project, constraints=["a^2 + 1 <= 0"], stop={"evaluations": 500})
    assert project.call("run", "job.json", "--json", status=5).json["front"] == []


def test_totals_give_the_same_front_on_any_devices_and_placement(backend):
    write_totals(backend)
    result = backend.run()
    x, costs = front_of(result)
    misses = abs(SKEWED - x)
    assert costs == pytest.approx(np.c_[misses.mean(axis=1), misses.max(axis=1)])
    assert [x.min(), x.max()] == pytest.approx([np.median(SKEWED), SKEWED.max() / 2], abs=0.2)
    assert backend.run(devices=backend.devices)["front"] == result["front"]
    sharded = backend.run(devices=backend.devices, memory={"placement": "shard"})
    assert (sharded["placement"], sharded["front"]) == ("shard", result["front"])


def test_expressions_that_read_columns_are_summed(backend):
    cost = {"objectives": ["(y - a)^2", "abs(a) + b^2"]}
    write(backend, cost, rows=backend.rows(y=SKEWED), stop={"iterations": 2})
    assert backend.eval(2, 3)["costs"] == pytest.approx([((SKEWED - 2) ** 2).sum(), 11])
    x, costs = front_of(backend.run())
    assert costs[:, 0] == pytest.approx(((SKEWED - x[:, :1]) ** 2).sum(axis=1))


def test_it_compiles_for_both_kinds_of_device(double):
    double.environment.pop("STARLING_NVRTC")
    write_totals(double, constraints=["x[0] >= 1"])
    checked = double.command("check", devices="cpu")
    if not checked["compiled"]["gpu"] and "NVRTC" in checked["warnings"][0]:
        pytest.skip("no NVRTC")
    assert checked["compiled"] == {"cpu": True, "gpu": True}


def test_a_resume_gives_the_unbroken_search(project):
    output = {"checkpoint": "run.ckpt", "history": "history.csv"}
    write(project, output=output, stop={"evaluations": 3001})
    whole = unbroken(project)
    for budget in (70, 400, 1111):
        assert project.run("--resume", stop__evaluations=budget)["evaluations"] <= budget
    assert record(project, project.run("--resume")) == whole
    assert "cost" in project.refusal("--resume", "--set", 'cost.objectives=["a", "b"]')


@needs_mpi
def test_ranks_give_the_same_front(project):
    write_totals(project)
    shared, alone = ranks(project, [], []).json, project.run()
    assert (answer(shared), shared["front"]) == (answer(alone), alone["front"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"cost": {"objectives": ["a"]}}, "2 to 5"),
        ({"cost": {"objectives": ["a"] * 6}}, "at most 5"),
        ({"cost": {"objectives": ["a", "a + c"]}}, "objectives[1]"),
        ({"cost": {"objectives": TWO_BOWLS, "expression": "a"}}, "expression"),
        ({"cost": {"objectives": TWO_BOWLS, "noisy": True}}, "cost.noisy"),
        (
            {"cost": {"objectives": 2, "code": "real cost(const real *x) { return 0; }"}},
            "objectives",
        ),
        ({"cost": "a", "output": {"front": "front.csv"}}, "output.front needs"),
        ({"stop": {"target": 1}}, "stop.target"),
        ({"swarm": {"algorithm": "classic"}}, "auto"),
    ],
)
def test_a_bad_job_is_refused(project, keys, words):
    write(project, **keys)
    assert words in project.refusal()
