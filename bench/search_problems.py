"""The suites of test problems that search.py runs. The standard ones are in packages."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# CEC 2006 counts an equality as kept within this, and a problem as solved within this of its best.
CEC_2006_TOLERANCE = 1e-4
GTOP = ("Cassini1", "Gtoc1", "Messenger", "Cassini2", "Rosetta")


@dataclass(frozen=True)
class Problem:
    cost: Callable[[Array], float]
    lower: Array
    upper: Array
    optimum: float = -np.inf
    integers: int = 0  # the first so many variables
    constraints: Callable[[Array], Array] | None = None
    limits: tuple[Array, Array] | None = None  # of the constraints' values


def bbob(dimension: int, function: int, instance: int) -> Problem:
    import cocoex

    problem, wall = (
        cocoex.BareProblem("bbob", function, dimension, instance),
        np.full(dimension, 5.0),
    )
    return Problem(problem, -wall, wall, problem.best_value())


def mixed_integer(function: int, instance: int) -> Problem:
    """COCO keeps the optimum to itself, so the cost is -inf once it is within 1e-8 of that."""
    import cocoex

    suite = cocoex.Suite(
        "bbob-mixint", f"instances:{instance}", f"dimensions:10 function_indices:{function}"
    )
    problem = suite.get_problem(0)

    def cost(x: Array) -> float:
        value = float(problem(x))
        return -np.inf if problem.final_target_hit else value

    return Problem(
        cost,
        problem.lower_bounds,
        problem.upper_bounds,
        integers=problem.number_of_integer_variables,
    )


def cec_2014(function: int, _: int) -> Problem:
    import pygmo

    problem, wall = pygmo.problem(pygmo.cec2014(function, 10)), np.full(10, 100.0)
    return Problem(lambda x: float(problem.fitness(x)[0]), -wall, wall, 100.0 * function)


def cec_2006(function: int, _: int) -> Problem:
    """Each equality is a band, as the suite defines it."""
    import pygmo

    definition = pygmo.cec2006(function)
    problem = pygmo.problem(definition)
    is_equality = np.arange(problem.get_nc()) < problem.get_nec()
    return Problem(
        lambda x: float(problem.fitness(x)[0]),
        problem.get_lb(),
        problem.get_ub(),
        problem.fitness(definition.best_known())[0],
        constraints=lambda x: problem.fitness(x)[1:],
        limits=(
            np.where(is_equality, -CEC_2006_TOLERANCE, -np.inf),
            np.where(is_equality, CEC_2006_TOLERANCE, 0),
        ),
    )


def wide_fit(function: int, instance: int) -> Problem:
    """The squares of a*exp(b*t) + c about such a curve, within bounds of 10^(function + 1)."""
    random, t = np.random.default_rng(instance), np.linspace(0, 60, 40)
    a, b, c = random.uniform([1, 0.02, -50], [9, 0.09, 50])
    wall = np.full(3, 10.0 ** (function + 1))

    def cost(x: Array) -> float:
        misses = x[0] * np.exp(x[1] * t) + x[2] - (a * np.exp(b * t) + c)
        return float(misses @ misses)

    return Problem(cost, -wall, wall, 0)


def gtop(function: int, _: int) -> Problem:
    from fcmaes import astro

    problem = getattr(astro, GTOP[function - 1])()
    return Problem(problem.fun, np.array(problem.bounds.lb), np.array(problem.bounds.ub))
