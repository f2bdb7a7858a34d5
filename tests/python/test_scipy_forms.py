"""Callbacks and `args` in the forms of SciPy's differential_evolution."""

import pytest
import starling

BOX = [(-5, 5)]
KEYS = {"seed": 1, "maxiter": 30}


@pytest.mark.parametrize(
    "form",
    [
        lambda note: lambda xk, c: note(c),
        lambda note: lambda xk, convergence=None: note(convergence),
        lambda note: lambda xk, *, convergence: note(convergence),
        lambda note: lambda xk, **keywords: note(keywords["convergence"]),
        lambda note: lambda intermediate_result: note(intermediate_result.convergence),
    ],
)
def test_a_callback_gets_the_convergence_and_can_stop_by_it(form):
    seen = []
    callback = form(lambda convergence: seen.append(convergence) or convergence >= 0.05)
    result = starling.minimize(lambda x: 1.0, BOX, callback=callback, **KEYS)
    assert result.status == 99
    assert seen == pytest.approx([0, 0.01, 0.02, 0.03, 0.04, 0.05])


def test_a_callbacks_other_defaults_are_left_alone():
    seen = []
    starling.minimize(sum, BOX, callback=lambda xk, log=seen: log.append(xk), seed=1, maxiter=2)
    assert len(seen) >= 2


@pytest.mark.parametrize(
    ("cost", "args"),
    [
        (lambda x, a, b: (x[0] - a - b) ** 2, [1, 2]),
        (lambda x, pair: (x[0] - sum(pair)) ** 2, [1, 2]),
        (lambda x, *both: (x[0] - sum(both)) ** 2, [1, 2]),
        (lambda x, named: (x[0] - named["a"]) ** 2, [{"a": 3}]),
        (lambda x: (x[0] - 3) ** 2, []),
    ],
)
def test_a_list_of_args_is_passed_as_the_cost_takes_it(cost, args):
    assert starling.minimize(cost, BOX, args=args, **KEYS).x == pytest.approx([3], abs=1e-3)


def test_a_list_that_fits_both_ways_stays_one_argument_with_a_warning():
    with pytest.warns(RuntimeWarning, match="Give a tuple"):
        result = starling.minimize(lambda x, a: (x[0] - a[0]) ** 2, BOX, args=[3], **KEYS)
    assert result.x == pytest.approx([3], abs=1e-3)


def test_least_squares_on_each_device_says_what_works():
    with pytest.raises(starling.BadInput, match="return the sum of the squares"):
        starling.minimize(sum, BOX, least_squares=True, per_device="numpy")
