"""The default search on costs and constraints that Python evaluates."""

import numpy as np
import pytest
import starling
from scipy.optimize import NonlinearConstraint, linear_sum_assignment


def test_no_point_of_a_discrete_space_is_evaluated_twice():
    seen = []

    def cost(x):
        seen.append(tuple(x))
        return np.sin(x @ [1, 2, 3])

    result = starling.minimize(cost, [(0, 3), (0, 4), (0, 5)], integrality=True, seed=1, maxiter=50)
    assert len(seen) == len(set(seen)) == result.nfev == 120
    assert result.success and result.fun == min(np.sin(np.array(seen) @ [1, 2, 3]))


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_narrow_crescent_between_two_circles(seed):
    """The optimum is where the circles cross."""

    def circles(x):
        return [(x[0] - 5) ** 2 + (x[1] - 5) ** 2 - 100, 82.81 - (x[0] - 6) ** 2 - (x[1] - 5) ** 2]

    result = starling.minimize(
        lambda x: (x[0] - 10) ** 3 + (x[1] - 20) ** 3,
        [(13, 100), (0, 100)],
        constraints=NonlinearConstraint(circles, 0, np.inf),
        seed=seed,
        maxiter=3,
    )
    assert result.x == pytest.approx([14.095, 5 - np.sqrt(100 - 9.095**2)], abs=1e-8)
    assert min(circles(result.x)) >= 0


@pytest.mark.parametrize(
    "bounds", [None, [(0, None), (0, np.inf)], [(None, 10), (-np.inf, np.inf)]]
)
def test_a_start_stands_in_for_bounds(bounds):
    result = starling.minimize(
        lambda x: (x[0] - 3) ** 2 + (x[1] - 4e5) ** 2, bounds, x0=[1, 1], seed=1
    )
    assert result.x == pytest.approx([3, 4e5], rel=1e-8)


def test_an_equality_is_solved_in_few_calls():
    calls = []

    def length(x):
        calls.append(x)
        return x @ x

    constraint = NonlinearConstraint(length, 4, 4)
    result = starling.minimize(
        sum, [(-5, 5)] * 9, constraints=constraint, seed=1, stop={"target": -6 + 1e-6}
    )
    assert result.fun == pytest.approx(-6, abs=1e-6) and len(calls) < 2000


def test_an_equality_with_a_small_target_is_met():
    constraint = NonlinearConstraint(np.sum, 1e-9, 1e-9)
    result = starling.minimize(
        lambda x: 1e18 * (x @ x), [(0, 1e-8)] * 2, constraints=constraint, seed=1, maxiter=5
    )
    assert result.fun == pytest.approx(0.5, rel=1e-4)


def test_an_assignment():
    costs = np.random.default_rng(1).integers(1, 100, (16, 16))
    result = starling.minimize(
        lambda x: costs[np.arange(16)[:, None], x.astype(int)].sum(axis=0),
        {"p": {"type": "permutation", "count": 16}},
        vectorized=True,
        seed=1,
    )
    assert result.fun == costs[linear_sum_assignment(costs)].sum()


def test_a_longer_budget_repeats_one_batch_at_most(tmp_path):
    seen = []

    def cost(x):
        seen.append(tuple(x))
        return np.sin(x @ [1.7, 3.4])

    for budget in 50, 150, 1000:
        starling.minimize(
            cost,
            [(1, 20)] * 2,
            integrality=True,
            seed=1,
            maxfev=budget,
            checkpoint=tmp_path / "state",
            resume=True,
        )
    assert len(set(seen)) == 400 and len(seen) < 450


def test_the_callback_comes_once_an_iteration_though_batches_are_smaller():
    sizes, counts = [], []

    def cost(points):
        sizes.append(points.shape[1])
        return (points**4).sum(axis=0)

    def callback(intermediate_result):
        counts.append(intermediate_result.nfev)

    starling.minimize(cost, [(-1, 2)] * 4, vectorized=True, callback=callback, seed=1, maxiter=3)
    assert counts == [128, 256, 384, 512] and len(sizes) > 40


def test_an_asker_that_is_closed_after_every_batch_takes_the_same_path(tmp_path):
    keys = {"bounds": [(-1, 2)] * 3, "seed": 1, "maxiter": 1}
    with starling.Asker(**keys) as asker:
        wanted = []
        for points in asker:
            wanted.append(points)
            asker.tell((points**4).sum(axis=1))
    for batch in wanted:
        with starling.Asker(
            **keys, output={"checkpoint": str(tmp_path / "state"), "resume": True}
        ) as asker:
            assert np.array_equal(asker.ask(), batch)
            asker.tell((batch**4).sum(axis=1))
