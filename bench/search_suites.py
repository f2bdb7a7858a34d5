"""What search.py measures on each suite of problems."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
import search_problems as problems
from search_methods import Run
from search_problems import Array, Problem

TARGETS = np.logspace(2, -8, 51)

Method = Callable[[Run], None]


def share_of_targets(gaps: Array) -> str:
    return f"{np.mean(gaps[..., None] <= TARGETS):.3f}"


def each_budget(gaps: Array) -> list[str]:
    return [share_of_targets(own) for own in np.moveaxis(gaps, -1, 0)]


def all_and_hybrids(gaps: Array) -> list[str]:
    return [share_of_targets(gaps), share_of_targets(gaps[16:22])]


def solved(tolerance: float, gaps: Array) -> list[str]:
    return [f"{(gaps <= tolerance).sum(axis=0).mean():.1f}"]


def medians(costs: Array) -> list[str]:
    return [f"{median:.6g}" for median in np.median(costs, axis=(1, 2))]


@dataclass(frozen=True)
class Suite:
    title: str
    problem: Callable[[int, int], Problem]  # of a function and an instance, both from 1
    functions: int
    instances: int  # where a suite has none, they differ in the seed alone
    budgets: tuple[int, ...]
    tolerance: float  # within which a run ends early
    columns: tuple[str, ...]
    summary: Callable[[Array], list[str]]  # of the gaps by function, instance and budget
    peers: tuple[str, ...]

    def gaps(self, method: Method, case: tuple[int, int]) -> list[float]:
        """How far one run is above the optimum at each budget, or its cost if that is unknown."""
        problem = self.problem(*case)
        run = Run(
            problem, self.budgets[-1], problem.optimum + self.tolerance, 100 * case[1] + case[0]
        )
        run.finish(method)
        origin = problem.optimum if np.isfinite(problem.optimum) else 0
        return [run.best_within(budget) - origin for budget in self.budgets]

    def measure(self, method: Method, instances: range, pool: Executor) -> list[str]:
        cases = [(f, instance) for f in range(1, self.functions + 1) for instance in instances]
        gaps = list(pool.map(partial(self.gaps, method), cases))
        return self.summary(np.reshape(gaps, (self.functions, len(instances), -1)))


SUITES = {
    "bbob10": Suite(
        "BBOB, 10 variables",
        partial(problems.bbob, 10),
        24,
        5,
        (1000, 10_000, 100_000),
        1e-8,
        ("1,000", "10,000", "100,000"),
        each_budget,
        ("cma", "slsqp"),
    ),
    "bbob20": Suite(
        "BBOB, 20 variables",
        partial(problems.bbob, 20),
        24,
        3,
        (200_000,),
        1e-8,
        ("200,000",),
        each_budget,
        ("cma",),
    ),
    "cec2006": Suite(
        "CEC 2006, 50,000 calls",
        problems.cec_2006,
        24,
        3,
        (50_000,),
        problems.CEC_2006_TOLERANCE,
        ("Solved of 24",),
        partial(solved, problems.CEC_2006_TOLERANCE),
        ("slsqp",),
    ),
    "cec2014": Suite(
        "CEC 2014, 10 variables, 100,000 evaluations",
        problems.cec_2014,
        30,
        3,
        (100_000,),
        1e-8,
        ("All", "Hybrids"),
        all_and_hybrids,
        ("lshade",),
    ),
    "mixint": Suite(
        "bbob-mixint, 10 variables, 10,000 evaluations",
        problems.mixed_integer,
        24,
        5,
        (10_000,),
        0,
        ("Solved of 24",),
        partial(solved, -np.inf),
        ("cma",),
    ),
    "wide": Suite(
        "A curve within bounds of 1e2 to 1e13, 20,000 evaluations",
        problems.wide_fit,
        12,
        5,
        (20_000,),
        1e-6,
        ("Solved of 12",),
        partial(solved, 1e-6),
        ("slsqp",),
    ),
    "gtop": Suite(
        "GTOP, 200,000 evaluations: median costs",
        problems.gtop,
        len(problems.GTOP),
        9,
        (200_000,),
        0,
        problems.GTOP,
        medians,
        ("lshade",),
    ),
}
