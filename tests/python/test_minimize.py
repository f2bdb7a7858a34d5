"""The kinds of cost, bounds and keys, and SciPy's conventions."""

import copy
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import starling

so = pytest.importorskip("scipy.optimize")

BOX = [(-5, 5)] * 2
QUICK = {"seed": 1, "maxiter": 40, "swarm": {"size": 32}}
BOWL = "(x[0] - 1.5)^2 + (x[1] + 2)^2"
SOURCE = "real cost(const real *x) { return pow(x[0] - 1.5, 2) + pow(x[1] + 2, 2); }"


def bowl(x, a=1.5):
    return (x[0] - a) * (x[0] - a) + (x[1] + 2) * (x[1] + 2)


@pytest.mark.parametrize(
    "cost", [BOWL, SOURCE, "bowl.c", Path("bowl.c"), {"expression": BOWL}, bowl], ids=str
)
def test_every_kind_of_cost_finds_the_minimum(cost):
    Path("bowl.c").write_text(SOURCE)
    result = starling.minimize(cost, BOX, **QUICK)
    assert result.x == pytest.approx([1.5, -2], abs=1e-6)
    assert result.fun == pytest.approx(bowl(result.x), abs=1e-20)
    assert (result.success, result.status, result.nit) == (True, 0, 40)
    assert result.nfev == result["nfev"] == result.details["evaluations"]
    assert "iterations" in result.message


def test_a_vectorized_cost_gets_columns_and_takes_the_same_path():
    shapes = set()

    def noted(x, a):
        shapes.add(x.shape)
        return bowl(x, a)

    one = starling.minimize(bowl, BOX, args=0.5, **QUICK)
    many = starling.minimize(noted, BOX, (0.5,), vectorized=True, **QUICK)
    assert (one.x.tolist(), one.nfev) == (many.x.tolist(), many.nfev)
    assert one.x[0] == pytest.approx(0.5)
    assert {shape[0] for shape in shapes} == {2}


def test_a_cost_may_keep_or_change_its_point():
    kept = []

    def cost(x):
        kept.append((x, x.tolist()))
        return np.array([bowl(x)])

    def tamper(x):
        value, x[:] = bowl(x), 99
        return value

    result = starling.minimize(cost, BOX, **QUICK)
    assert len(kept) == result.nfev and all(x.tolist() == then for x, then in kept)
    assert starling.minimize(tamper, BOX, **QUICK).x.tolist() == result.x.tolist()


def test_named_variables_take_the_kinds_of_a_job():
    bounds = {"n": {"min": 1, "max": 12, "type": "integer"}, "v": ([0, 1], 3), "r": (0, 1)}
    before = copy.deepcopy((bounds, QUICK))
    result = starling.minimize("(n - 6.4)^2 + v[0] + v[1] + (r - 0.25)^2", bounds, **QUICK)
    assert result.x == pytest.approx([6, 0, 1, 0.25], abs=1e-5)
    assert result.variables["n"] == 6 and result.variables["v"].tolist() == [0, 1]
    assert (bounds, QUICK) == before


@pytest.mark.parametrize("flags, wanted", [([True, False], [1, 0.25]), (True, [1, 0])])
def test_integrality(flags, wanted):
    cost = lambda x: ((x - [1.4, 0.25]) ** 2).sum()  # noqa: E731
    assert starling.minimize(cost, BOX, integrality=flags, **QUICK).x == pytest.approx(wanted)


def test_short_names_dotted_keys_and_numpy_values_reach_the_job():
    keys = {"swarm.size": np.int64(8), "swarm.algorithm": "classic", "history": Path("h.csv")}
    result = starling.minimize(bowl, BOX, maxfev=80, maximize=True, seed=2**64 - 1, **keys)
    assert (result.nfev, result.details["seed"]) == (80, str(2**64 - 1))
    assert result.fun == bowl(result.x) > 60
    assert Path("h.csv").read_text().startswith("iteration,")
    assert starling.minimize(bowl, iter(BOX), x0=[1.5, -2], maxiter=0, devices="cpu").fun == 0
    seeds = [starling.minimize(bowl, BOX, rng=np.random.default_rng(3), maxiter=0) for _ in "ab"]
    assert seeds[0].fun == seeds[1].fun


@pytest.mark.parametrize("bounds", [BOX, so.Bounds(-5, 5), so.Bounds([-5, -5], [5, 5])])
def test_it_is_a_method_for_scipy(bounds):
    seen = []
    result = so.minimize(
        lambda x, a: seen.append(x) or bowl(x, a),
        [9, 0],
        args=(0.5,),
        method=starling.minimize,
        bounds=bounds,
        tol=1e-6,
        options={"seed": 1, "swarm": {"size": 32}},
    )
    assert result.x == pytest.approx([0.5, -2], abs=1e-6)
    assert seen[0].tolist() == [5, 0] and result.details["stop"] == "stall_iterations"


def test_scipy_without_bounds_searches_from_the_start():
    assert so.minimize(bowl, [0, 0], method=starling.minimize).fun < 1e-12
    with pytest.raises(ValueError, match="bounds is missing"):
        starling.minimize(bowl)


def norm(x):
    return x @ x


@pytest.mark.parametrize(
    "cost, constraints",
    [
        ("x[0]^2 + x[1]^2", "x[0] + x[1] >= 3"),
        ("x[0]^2 + x[1]^2", so.LinearConstraint([[-1, -1]], -3, -3)),
        ("x[0]^2 + x[1]^2", so.Bounds([1.5, 1.5], np.inf)),
        (norm, ["x[0] + x[1] == 3"]),
        (norm, so.LinearConstraint([1, 1], 3)),
        (norm, so.LinearConstraint([1, 1], 3, 3)),
        (norm, {"type": "ineq", "fun": lambda x, least: x.sum() - least, "args": (3,)}),
        (norm, [{"type": "eq", "fun": lambda x: x[0] * x[1] - 2.25}]),
        (norm, so.NonlinearConstraint(lambda x: [x[0] * x[1], x[0]], [2.25, 0], [2.25, 4])),
    ],
)
def test_constraints_end_at_the_known_point(cost, constraints):
    keys = {**QUICK, "maxiter": 150}
    result = starling.minimize(cost, [(0, 5)] * 2, constraints=constraints, **keys)
    assert result.success and result.constr_violation == 0
    assert result.x == pytest.approx([1.5, 1.5], abs=2e-3)
    assert result.fun == pytest.approx(4.5, abs=1e-4)
    assert result.fun == pytest.approx(norm(result.x))


def test_an_equality_is_met_along_a_bound():
    seen = []
    result = starling.minimize(
        lambda x: seen.append(x) or x @ [1, 2, 3],
        [(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda x: x.sum() - 1.5},
        **QUICK,
    )
    assert result.x == pytest.approx([1, 0.5, 0], abs=1e-6)
    assert np.min(seen) >= 0 and np.max(seen) <= 1


def test_no_solution_is_a_result_that_failed():
    nothing = starling.minimize(lambda x: np.nan, BOX, maxiter=2)
    assert (nothing.success, nothing.status, nothing.fun) == (False, 5, np.inf)
    assert np.isnan(nothing.x).all() and "no finite cost" in nothing.message
    for cost in (norm, "x[0]^2 + x[1]^2"):
        beyond = so.LinearConstraint([1, 1], 11)
        result = starling.minimize(cost, [(0, 5)] * 2, constraints=beyond, **QUICK)
        assert not result.success and result.constr_violation == pytest.approx(1)


def test_a_result_survives_pickling_and_draws_a_report():
    result = pickle.loads(pickle.dumps(starling.minimize(bowl, BOX, report="a.html", **QUICK)))
    result.report("b.html")
    starling.minimize(BOWL, BOX, report="c.html", **QUICK)
    assert all("<html" in Path(f"{name}.html").read_text() for name in "abc")
    assert "fun: " in repr(result) and not hasattr(result, "jac")


@pytest.mark.parametrize("cost", [bowl, BOWL], ids=["function", "expression"])
def test_a_resumed_search_gives_the_same_bits(cost):
    keys = {**QUICK, "maxiter": 9}
    whole = starling.minimize(cost, BOX, **keys)
    starling.minimize(cost, BOX, checkpoint="saved", **{**keys, "maxiter": 4})
    seen = []
    note = lambda intermediate_result: seen.append(intermediate_result.nit)  # noqa: E731
    rest = starling.minimize(cost, BOX, checkpoint="saved", resume=True, callback=note, **keys)
    assert (rest.x.tolist(), rest.nfev) == (whole.x.tolist(), whole.nfev)
    assert seen == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    "cost, bounds, keys, words",
    [
        (bowl, [(0, None), (0, 1)], {}, r'"x\[0\]" lacks a bound'),
        (bowl, [0, 1], {}, "a \\(min, max\\) for each"),
        (bowl, {"a": 3}, {}, 'bounds of "a"'),
        (bowl, [(2, 1)], {}, "min 2 is above max 1"),
        (bowl, BOX, {"swarm": {"sise": 3}}, "size"),
        (bowl, BOX, {"size": 3}, "swarm.size"),
        (bowl, BOX, {"stop": {"target": np.nan}}, "stop.target is nan"),
        (bowl, BOX, {"maxiter": 3, "stop": {"iterations": 4}}, "the same thing"),
        (bowl, BOX, {"rows": {"y": [1.0]}}, "rows has no effect"),
        (bowl, BOX, {"devices": ["cpu", "cuda:0"]}, "devices has no effect"),
        (bowl, BOX, {"swarm": 3, "seed": 1}, "swarm is 3"),
        (bowl, BOX, {"loss": "huber"}, "cost.loss needs cost.least_squares"),
        (bowl, BOX, {"constraints": [3]}, "a constraint is 3"),
        (bowl, BOX, {"per_device": "theano"}, "per_device is 'theano'"),
        (lambda x: None, BOX, {}, "returned None"),
        (lambda x: x, BOX, {}, "one real number"),
        (lambda x: 1j, BOX, {}, "one real number"),
        (lambda x: x.sum(axis=1), BOX, {"vectorized": True}, "in each column"),
        (3, BOX, {}, "of type int"),
        ("x[0] +", BOX, {}, "cost.expression"),
        ("real cost(const real *x)\n{ return y; }", BOX, {}, "cost.source:2"),
        ("absent.c", BOX, {}, "absent.c"),
        (BOWL, BOX, {"args": (1,)}, "for a Python function"),
        (BOWL, BOX, {"constraints": {"type": "eq", "fun": norm}}, "Write it as text"),
    ],
)
def test_bad_input_is_named(cost, bounds, keys, words):
    with pytest.raises(starling.BadInput, match=words):
        starling.minimize(cost, bounds, **keys)


def test_an_absent_gpu_is_no_resource():
    with pytest.raises(starling.NoResource, match="cuda:63"):
        starling.minimize(BOWL, BOX, devices="cuda:63")
    assert "cpu" in [device["name"] for device in starling.devices()["devices"]]


def test_a_cost_that_crashes_leaves_python_running():
    with pytest.raises(starling.DeviceFailed, match="cost.source:1"):
        starling.minimize("real cost(const real *x) { return *(volatile real *)8; }", BOX)
    assert starling.minimize(BOWL, BOX, **QUICK).success


def test_a_failed_write_still_gives_the_result():
    Path("out").mkdir()
    remove = lambda xk: shutil.rmtree("out", ignore_errors=True)  # noqa: E731
    with pytest.raises(starling.BadInput, match="out/saved") as caught:
        starling.minimize(bowl, BOX, checkpoint="out/saved", callback=remove, **QUICK)
    assert caught.value.result.x == pytest.approx([1.5, -2])


def test_ask_and_tell_take_the_path_of_minimize():
    with starling.Asker(BOX, **QUICK) as asker:
        with pytest.raises(starling.BadInput, match="follow an ask"):
            asker.tell([0])
        assert np.array_equal(asker.ask(), asker.ask())
        with pytest.raises(starling.BadInput, match="one number for each"):
            asker.tell([0])
        for points in asker:
            asker.tell(bowl(points.T))
        assert asker.ask().shape == (0, 2)
        assert asker.result().x.tolist() == starling.minimize(bowl, BOX, **QUICK).x.tolist()
    with pytest.raises(starling.BadInput, match="closed"):
        asker.ask()
    with pytest.raises(starling.BadInput, match="without telling"):
        list(starling.Asker(BOX))
