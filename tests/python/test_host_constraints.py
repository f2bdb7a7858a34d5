"""Constraints with an Asker, and with a cost that is a Python function."""

import os
import signal
import threading

import numpy as np
import pytest
import starling

BOX = [(0, 5)] * 2
QUICK = {"seed": 1, "maxiter": 80, "swarm": {"size": 16}}
ON_LINE = {"type": "eq", "fun": lambda x: x[0] + x[1] - 3}


def minimize(constraints, **keys):
    return starling.minimize(lambda x: x @ x, BOX, constraints=constraints, **QUICK, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"constraints": ["x[0] + x[1] == 3", "x[0] >= L"], "constants": {"L": 2}},
        {"constraints": [ON_LINE, {"type": "ineq", "fun": lambda x: x[0] - 2}]},
        {"constraints": [ON_LINE, "x[0] >= least[1]"], "tables": {"least": np.array([0, 2.0])}},
    ],
    ids=["text", "functions", "mixed"],
)
def test_an_asker_keeps_its_constraints_as_minimize_does(keys):
    with starling.Asker(BOX, **QUICK, **keys) as asker:
        for points in asker:
            asker.tell((points**2).sum(axis=1))
        results = [asker.result(), minimize(**keys)]
    for result in results:
        assert result.success and result.x == pytest.approx([2, 1], abs=1e-3)


def test_an_inequality_is_evaluated_once_for_each_cost_on_the_callers_thread():
    threads = []
    note = {"type": "ineq", "fun": lambda x: threads.append(threading.current_thread()) or 1}
    result = minimize([ON_LINE, note])
    assert threads == [threading.current_thread()] * (1 + result.nfev)


def test_limits_that_contradict_each_other_leave_no_solution():
    so = pytest.importorskip("scipy.optimize")
    result = minimize(so.LinearConstraint([1, 1], 3, 2))
    assert (result.status, result.constr_violation) == (5, pytest.approx(1))


@pytest.mark.parametrize("calls", [0, 500])
@pytest.mark.parametrize("kind", [KeyError, StopIteration, SystemExit])
def test_an_exception_in_a_constraint_reaches_the_caller(kind, calls):
    error, left = kind("mine"), [0] * calls

    def constraint(x):
        if not left:
            raise error
        return left.pop()

    with pytest.raises(kind) as caught:
        minimize({"type": "eq", "fun": constraint})
    assert caught.value is error and caught.traceback[-1].name == "constraint"


@pytest.mark.parametrize("calls", [1, 1000])
def test_ctrl_c_in_a_constraint_leaves_the_best_point_so_far(calls):
    seen = []

    def constraint(x):
        seen.append(x)
        if len(seen) == calls:
            os.kill(os.getpid(), signal.SIGINT)
        return x[0] + x[1] - 3

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            minimize({"type": "eq", "fun": constraint})
    finally:
        signal.signal(signal.SIGINT, before)
    best = caught.value.result
    assert best is None if calls == 1 else (best.status, best.x.sum()) == (99, pytest.approx(3))


def test_a_constraint_must_keep_its_number_of_values():
    sizes = iter([2])
    with pytest.raises(starling.BadInput, match="as many values"):
        minimize({"type": "ineq", "fun": lambda x: np.ones(next(sizes, 1))})


def test_a_constraint_cannot_use_its_own_asker():
    askers = []
    reenter = {
        "type": "ineq",
        "fun": lambda x: [asker.close() or asker.ask() for asker in askers] or 1,
    }
    askers.append(starling.Asker(BOX, constraints=reenter))
    with askers[0] as asker, pytest.raises(starling.BadInput, match="busy"):
        asker.ask()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_short_search_on_a_sphere_ends_at_its_optimum(seed):
    """Most points start far from the sphere, where repair must still converge."""
    weights = np.arange(1, 11.0)
    on_sphere = {"type": "eq", "fun": lambda x: x @ x - 1}
    keys = {"seed": seed, "maxiter": 60, "swarm": {"size": 30}}
    result = starling.minimize(lambda x: weights @ x, [(-5, 5)] * 10, constraints=on_sphere, **keys)
    assert result.fun == pytest.approx(-np.linalg.norm(weights), abs=1e-7)
