"""`workers`, `noisy` and `objectives` for Python functions."""

import multiprocessing
import os
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import starling

BOUNDS = [(-5, 5)] * 2
BUDGET = {"seed": 1, "stop": {"evaluations": 300}}


def valley(x):
    return (x[0] - 1) ** 2 + 30 * (x[0] + x[1] - 3) ** 2


def uneven(x):
    time.sleep(np.random.random() * 0.002)
    with open("callers", "a") as file:
        print(os.getpid(), file=file)
    return valley(x)


def two_bowls(x):
    return [x[0] ** 2 + x[1] ** 2, (x[0] - 2) ** 2 + x[1] ** 2]


def test_a_count_and_a_map_give_one_result():
    counted = starling.minimize(uneven, BOUNDS, workers=3, **BUDGET)
    callers = np.loadtxt("callers")
    assert counted.fun < 1e-8 and counted.nfev == len(callers)
    assert len(set(callers) - {os.getpid()}) == 3 and not multiprocessing.active_children()
    with ThreadPoolExecutor(2) as pool:
        mapped = starling.minimize(uneven, BOUNDS, workers=pool.map, parallel=3, **BUDGET)
    assert (mapped.x.tolist(), mapped.nfev) == (counted.x.tolist(), counted.nfev)


def test_a_map_may_change_the_order():
    backwards = starling.minimize(valley, BOUNDS, workers=lambda f, xs: map(f, xs[::-1]), **BUDGET)
    assert (
        backwards.x.tolist() == starling.minimize(valley, BOUNDS, workers=map, **BUDGET).x.tolist()
    )


@pytest.mark.parametrize("workers", [None, 1, 2, map])
def test_an_exception_carries_the_best_so_far(workers):
    def failing(x):
        if valley(x) < 1e-6:
            raise ZeroDivisionError("in the solver")
        return valley(x)

    with pytest.raises(ZeroDivisionError, match="in the solver") as raised:
        starling.minimize(failing, BOUNDS, workers=workers, seed=1)
    result = raised.value.result
    assert result.fun == valley(result.x) < 50 and not multiprocessing.active_children()


def test_a_worker_that_dies_or_hangs_is_replaced():
    def fragile(x):
        if x[0] == 4:
            os._exit(1)
        time.sleep(999 * (x[0] == -4))
        return valley(x)

    keys = {"workers": 2, "deadline_seconds": 1.5, "x0": [[4, 0], [-4, 0]]}
    with pytest.warns(Warning, match="calls failed"):
        result = starling.minimize(fragile, BOUNDS, **keys, **BUDGET)
    assert result.fun < 1e-8 and result.calls["failed"] > result.calls["late"] >= 1


@pytest.mark.parametrize("workers", [None, 2])
def test_a_fit_soon_slides_along_a_constraint(workers):
    limit = {"type": "ineq", "fun": lambda x: x[0] - 2}
    keys = {"workers": workers, "least_squares": True, "constraints": limit}
    result = starling.minimize(lambda x: [x[0] - 1, x[1] - 3, x[1] - 4], BOUNDS, **keys, **BUDGET)
    assert result.x == pytest.approx([2, 3.5], abs=1e-5)


@pytest.mark.parametrize("workers", [0, -2, 1001, 1.5, "4", True])
def test_bad_workers_are_refused(workers):
    with pytest.raises(starling.BadInput, match="workers"):
        starling.minimize(valley, BOUNDS, workers=workers)


def test_a_command_is_a_key():
    command = ["awk", "-v", "a={a}", "BEGIN { print (a - 2)^2 }"]
    result = starling.minimize(None, {"a": (0, 5)}, command=command, stop={"evaluations": 40})
    assert result.x == pytest.approx([2], abs=1e-2)


def test_a_noisy_function_gives_a_mean_and_without_the_key_a_warning():
    random = np.random.default_rng(1)

    def noisy(x):
        return 5 + x @ x + random.normal()

    keys = {"seed": 1, "stop": {"evaluations": 4000}}
    result = starling.minimize(noisy, BOUNDS, noisy=True, **keys)
    assert result.x @ result.x < 0.1 and result.cost_error < 0.15
    assert result.fun == pytest.approx(5 + result.x @ result.x, abs=3 * result.cost_error)
    with pytest.warns(Warning, match="does not repeat"):
        assert starling.minimize(noisy, BOUNDS, **keys).fun < 4


def test_other_rounding_near_zero_is_not_noise_but_noise_in_tiny_units_is():
    random, keys = np.random.default_rng(1), {"seed": 1, "stop": {"evaluations": 3000}}

    def rounded(x):
        return np.sum((x - 0.3 + 1e-16 * random.normal(size=len(x))) ** 2)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert starling.minimize(rounded, BOUNDS, **keys).fun < 1e-25
    with pytest.warns(Warning, match="does not repeat"):
        starling.minimize(lambda x: 1e-20 * (x @ x + random.normal()), BOUNDS, **keys)
    with pytest.warns(Warning, match="does not repeat"):
        starling.minimize(lambda x: 1e20 * (x @ x) ** 4 + random.normal(), BOUNDS, **keys)


def test_every_form_of_objectives_gives_the_same_front():
    keys = {"seed": 1, "stop": {"evaluations": 2000}}
    one = starling.minimize(two_bowls, BOUNDS, objectives=2, **keys)
    assert one.front.costs.tolist() == [two_bowls(x) for x in one.front.x]
    assert one.costs.tolist() == two_bowls(one.x) and one.x == pytest.approx([1, 0], abs=0.2)
    functions = [lambda x: two_bowls(x)[0], lambda x: two_bowls(x)[1]]
    with starling.Asker(BOUNDS, objectives=2, **keys) as asker:
        while len(points := asker.ask()):
            asker.tell([two_bowls(x) for x in points])
        asked = asker.result()
    for other in (
        starling.minimize(functions, BOUNDS, **keys),
        starling.minimize(two_bowls, BOUNDS, objectives=2, vectorized=True, **keys),
        starling.minimize(two_bowls, BOUNDS, objectives=2, workers=1, **keys),
        asked,
    ):
        assert other.front.x == pytest.approx(one.front.x)
    compiled = starling.minimize(["a^2", "(a - 2)^2"], {"a": (-5, 5)}, **keys)
    assert compiled.front.x[[0, -1], 0] == pytest.approx([0, 2], abs=0.01)


def test_the_wrong_number_of_objectives_is_refused():
    with pytest.raises(starling.BadInput, match="shape"):
        starling.minimize(two_bowls, BOUNDS, objectives=3)
