"""SciPy's constraints, as text for a job or as a function that the library calls."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._background import BackgroundTask
from ._errors import BadInput
from ._keys import Keys, coordinate_names
from ._library import ConstraintFunction, Constraints, call
from ._resident import view_at
from ._result import Floats


def listed(constraints: Any) -> list[Any]:
    if constraints is None:
        return []
    return list(constraints) if isinstance(constraints, list | tuple) else [constraints]


def is_job_constraint(constraint: object) -> bool:
    return isinstance(constraint, str) or (
        isinstance(constraint, Mapping) and "function" in constraint
    )


def is_linear(constraint: object) -> bool:
    """Whether it is a LinearConstraint or Bounds."""
    return hasattr(constraint, "lb") and not hasattr(constraint, "fun")


def matrix_of(linear: Any, dimension: int) -> Floats:
    given = getattr(linear, "A", np.eye(dimension))
    matrix: Floats = np.atleast_2d(given.toarray() if hasattr(given, "toarray") else given) + 0.0
    if matrix.shape[1] != dimension:
        raise BadInput(f"a constraint has {matrix.shape[1]} columns for {dimension} variables")
    return matrix


def limits_of(lower: Any, upper: Any, count: int) -> list[Floats]:
    """The lower and the upper limits, with one for each of a constraint's `count` values."""
    try:
        return [np.broadcast_to(limit, count) + 0.0 for limit in (lower, upper)]
    except ValueError:
        raise BadInput(f"a constraint gives {count} values; its limits do not match") from None


def as_text(linear: Any, names: list[str]) -> list[str]:
    if not is_linear(linear):
        raise BadInput(
            "a constraint that is a Python function goes only with a cost that Python evaluates "
            'on the host. Write it as text, such as "x[0]*x[1] >= 1"'
        )
    lines, rows = [], matrix_of(linear, len(names)).tolist()
    for row, low, high in zip(rows, *limits_of(linear.lb, linear.ub, len(rows)), strict=True):
        terms = (f"{factor!r}*{name}" for factor, name in zip(row, names, strict=True) if factor)
        left = " + ".join(terms) or "0"
        limits = [("==", low)] if low == high else [(">=", low), ("<=", high)]
        lines += [f"{left} {sign} {float(side)!r}" for sign, side in limits if np.isfinite(side)]
    return lines


def as_job_constraints(constraints: list[Any], keys: Keys) -> Keys:
    """The key `constraints` for a job with the given keys, or no key if there are none."""
    lines: list[Any] = []
    names = coordinate_names(keys)
    for constraint in constraints:
        lines += [constraint] if is_job_constraint(constraint) else as_text(constraint, names)
    return {"constraints": lines} if lines else {}


def as_function(constraint: Any, dimension: int) -> tuple[Callable[[Floats], Floats], Any, Any]:
    """A function from a batch of points to a row of values for each, and the values' limits."""
    if is_linear(constraint):
        matrix = matrix_of(constraint, dimension)
        # A matrix product's rounding would depend on the size of the batch.
        return lambda x: (x[:, None] * matrix).sum(axis=2), constraint.lb, constraint.ub
    if hasattr(constraint, "fun"):
        fun, args, lower, upper = constraint.fun, (), constraint.lb, constraint.ub
    elif isinstance(constraint, Mapping) and callable(constraint.get("fun")):
        kind = str(constraint.get("type")).lower()
        if kind not in ("eq", "ineq"):
            raise BadInput(f'a constraint\'s "type" is "{kind}"; it must be "eq" or "ineq"')
        fun, args = constraint["fun"], constraint.get("args", ())
        lower, upper = 0, 0 if kind == "eq" else np.inf
    else:
        raise BadInput(
            f"a constraint is {constraint!r:.100}; it must be text, a LinearConstraint, a "
            'NonlinearConstraint, or a dict with "type" and "fun"'
        )
    return lambda points: np.array([np.ravel(fun(x, *args)) for x in points], float), lower, upper


class PythonConstraints:
    """SciPy's constraints as a starling_constraints, which is in `native`.

    Each is evaluated once at `sample`, an array of one point, to learn how many values it has.
    """

    def __init__(self, constraints: list[Any], sample: Floats) -> None:
        self.dimension = sample.shape[1]
        self.parts: list[tuple[Callable[[Floats], Floats], slice, bool]] = []
        self.limits = np.empty((2, 0))
        for function, lower, upper in [as_function(one, self.dimension) for one in constraints]:
            first, count = self.limits.shape[1], function(sample.copy()).shape[1]
            self.limits = np.hstack([self.limits, limits_of(lower, upper, count)])
            self.parts.append((function, slice(first, first + count), np.equal(lower, upper).any()))
        self.task = BackgroundTask[Any]()
        lower, upper = (row.ctypes.data for row in self.limits)
        self.native = Constraints(self.limits.shape[1], lower, upper, ConstraintFunction(self.fill))

    def call_library(self, name: str, *arguments: object) -> None:
        """As `call`, for a function that may evaluate the constraints."""
        self.task = BackgroundTask()
        self.task.run(lambda: call(name, *arguments))

    def fill(self, points: int, count: int, equalities_only: int, values: int, _: None) -> bool:
        """The library's callback. It runs on the background thread, and gets addresses."""

        def evaluate() -> None:
            found = np.empty((count, self.native.count))
            for function, columns, has_equality in self.parts:
                if has_equality or not equalities_only:
                    own = function(view_at(points, (count, self.dimension), float).copy())
                    if own.shape != found[:, columns].shape:
                        raise BadInput("a constraint must give as many values at every point")
                    found[:, columns] = own
            view_at(values, found.shape, float)[:] = found

        return self.task.run_on_caller(evaluate)
