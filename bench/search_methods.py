"""The optimisers that search.py compares. Each minimises a problem until its Run ends it."""

import ctypes
import json
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from product import BENCH
from search_problems import Array, Problem


class Finished(Exception):
    """The budget is spent, or the target is reached."""


@dataclass
class Run:
    """Counts every evaluation, and ends a method by raising Finished.

    With constraints, the count is that of the calls of the cost or of those, whichever is higher.
    """

    problem: Problem
    budget: int
    target: float
    seed: int
    cost_calls: int = 0
    constraint_calls: int = 0
    gains: list[tuple[int, float]] = field(default_factory=lambda: [(0, np.inf)])

    def is_feasible(self, point: Array) -> bool:
        if not (self.problem.constraints and self.problem.limits):
            return True
        values, (lower, upper) = self.problem.constraints(point), self.problem.limits
        return bool(np.all((values >= lower) & (values <= upper)))

    def cost(self, point: Array) -> float:
        cost = self.problem.cost(point)
        self.cost_calls += 1
        if cost < self.gains[-1][1] and self.is_feasible(point):
            self.gains.append((max(self.cost_calls, self.constraint_calls), cost))
            if cost <= self.target:
                raise Finished
        if self.cost_calls >= self.budget:
            raise Finished
        return cost

    def costs(self, points: Array) -> Array:
        return np.array([self.cost(point) for point in points])

    def constraints(self, point: Array) -> Array:
        assert self.problem.constraints
        self.constraint_calls += 1
        if self.constraint_calls > self.budget:
            raise Finished
        return self.problem.constraints(point)

    def best_within(self, evaluations: int) -> float:
        return min(cost for count, cost in self.gains if count <= evaluations)

    def finish(self, method: Callable[["Run"], None]) -> None:
        with suppress(Finished), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            method(self)

    def rounded(self, point: Array) -> Array:
        """For a method that knows no integers."""
        is_integer = np.arange(len(point)) < self.problem.integers
        return np.clip(
            np.where(is_integer, np.round(point), point), self.problem.lower, self.problem.upper
        )

    def bounds(self) -> list[tuple[float, float]]:
        return list(zip(self.problem.lower, self.problem.upper, strict=True))

    def scipy_constraints(self) -> list[object]:
        from scipy.optimize import NonlinearConstraint

        return (
            [NonlinearConstraint(self.constraints, *self.problem.limits)]
            if self.problem.limits
            else []
        )


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 8188))


def starling_from_python(library: Path, swarm: dict[str, object], run: Run) -> None:
    os.environ["STARLING_LIBRARY"] = str(library)
    sys.path.insert(0, str(BENCH.parent / "bindings" / "python"))
    package = __import__("starling")
    with suppress(package.Error):
        package.minimize(
            run.cost,
            run.bounds(),
            constraints=run.scipy_constraints(),
            seed=run.seed,
            swarm=swarm,
            stop={"evaluations": run.budget},
        )


def starling(library: Path, swarm: dict[str, object], run: Run) -> None:
    """By the C library's ask and tell, or with constraints by the Python package."""
    if run.problem.constraints:
        starling_from_python(library, swarm, run)
        return
    calls, error = ctypes.CDLL(str(library)), Error()
    job, asker, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int64()
    points = ctypes.POINTER(ctypes.c_double)()
    variables = [
        {
            "name": f"x{i}",
            "min": lower,
            "max": upper,
            "type": "integer" if i < run.problem.integers else "real",
        }
        for i, (lower, upper) in enumerate(run.bounds())
    ]
    keys = {
        "variables": variables,
        "swarm": {"seed": run.seed, **swarm},
        "stop": {"evaluations": run.budget},
    }

    def call(name: str, *arguments: object) -> None:
        if getattr(calls, f"starling_{name}")(*arguments, ctypes.byref(error)):
            sys.exit(error.message.decode())

    try:
        call("job_parse", json.dumps(keys).encode(), None, ctypes.byref(job))
        call("asker_open", job, ctypes.byref(asker))
        call("ask", asker, ctypes.byref(points), ctypes.byref(count))
        while count.value:
            batch = np.frombuffer(ctypes.string_at(points, 8 * count.value * len(variables)))
            costs = run.costs(batch.reshape(count.value, -1))
            call("tell", asker, costs.tobytes(), None)
            call("ask", asker, ctypes.byref(points), ctypes.byref(count))
    finally:
        calls.starling_asker_close(asker)
        calls.starling_job_free(job)


def restarted_cma(run: Run) -> None:
    """IPOP: each restart doubles the population. Integers get pycma's own handling."""
    import cma

    lower, upper, integers = run.problem.lower, run.problem.upper, run.problem.integers
    random, width = np.random.default_rng(run.seed), upper - lower
    options = {
        "bounds": [lower, upper],
        "CMA_stds": width,
        "integer_variables": list(range(integers)),
    }
    cma.fmin2(
        None,
        lambda: lower + width * random.uniform(0.1, 0.9, len(width)),
        0.2,
        {**options, "seed": run.seed, "verbose": -9, "verb_log": 0},
        restarts=20,
        parallel_objective=lambda points: [run.cost(run.rounded(point)) for point in points],
    )


def restarted_slsqp(run: Run) -> None:
    """From random starts, with a tolerance fine enough for the last target."""
    from scipy import optimize

    random = np.random.default_rng(run.seed)
    while True:
        optimize.minimize(
            run.cost,
            random.uniform(run.problem.lower, run.problem.upper),
            method="SLSQP",
            bounds=run.bounds(),
            constraints=run.scipy_constraints(),
            options={"ftol": 1e-12, "maxiter": 500},
        )


def l_shade(run: Run) -> None:
    """minionpy's, which is told the budget. It cannot be ended early, so it is then given zeros."""
    import minionpy

    has_finished = False

    def costs(points: list[list[float]]) -> list[float]:
        nonlocal has_finished
        if not has_finished:
            with suppress(Finished):
                return [run.cost(run.rounded(point)) for point in np.array(points)]
        has_finished = True
        return [0.0] * len(points)

    minionpy.Minimizer(
        costs, run.bounds(), algo="LSHADE", maxevals=run.budget, seed=run.seed
    ).optimize()
