"""What a result says of variables on their bounds, and of those that the data leaves open."""

import numpy as np
import pytest
from project import scalars, vector

ON_A_BOUND = " ended on a bound. A better point may lie beyond it"


def test_only_variables_that_a_bound_may_hold_back_are_named(project):
    project.algorithm = None
    variables = [
        {"name": "low", "min": 0, "max": 1},
        {"name": "high", "min": 0.1, "max": 7.3, "type": "log"},
        {"name": "whole", "min": 1, "max": 9, "type": "integer"},
        {"name": "inside", "min": 0, "max": 1e9},
        {"name": "fixed", "min": 2, "max": 2},
        {"name": "flag", "min": 0, "max": 1, "type": "integer"},
        {"name": "choice", "values": [1, 2, 5]},
        {"name": "angle", "min": 0, "max": 6, "type": "periodic"},
    ]
    cost = "low - high - whole + (inside - 3)^2 + fixed + flag + choice + angle"
    project.job(variables=variables, cost=cost)
    assert project.run()["warnings"] == ["low (min), high (max), whole (max)" + ON_A_BOUND]


def test_a_vector_takes_one_short_line(project):
    project.algorithm = None
    project.job(variables=vector(8, 1, 2), cost={"builtin": "sphere"})
    names = ", ".join(f"x[{i}] (min)" for i in range(5))
    assert project.run()["warnings"] == [f"{names} and 3 more{ON_A_BOUND}"]


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_variables_that_the_data_does_not_determine_are_named(project, precision):
    project.algorithm = None
    t = np.linspace(0, 1, 50)
    project.job(
        variables=scalars("a", "b", "c", "unused"),
        rows=project.rows(t=t, y=2 * t + 1 + 0.01 * np.sin(40 * t)),
        cost={"expression": "a*b*t + c - y", "least_squares": True},
        precision=precision,
    )
    expected = "the data does not determine a, b, unused: other values fit as well"
    assert expected in project.run()["warnings"]
    fixed = {f"variables__{name}__{end}": 1 for name in ("b", "unused") for end in ("min", "max")}
    assert project.run(**fixed)["warnings"] == []


def test_a_large_fit_says_that_it_has_no_standard_errors(project):
    project.algorithm = None
    project.job(
        variables=vector(257),
        rows=project.rows(y=np.ones(3)),
        cost={"expression": "x[0] - y", "least_squares": True, "rewrite": False},
        stop={"iterations": 1},
    )
    expected = "a fit of 257 variables has no standard errors. The limit is 1024, or 256 without"
    assert expected in "".join(project.run()["warnings"])
