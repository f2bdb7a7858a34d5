#!/usr/bin/env python3
"""Compares the hypervolume of Pareto fronts with that of pymoo's NSGA-II and NSGA-III.

    bench/fronts.py [--seeds 1 2 3] [--keep FILE]

It needs the Python package, and those of bench/search-requirements.txt."""

import argparse
from statistics import median
from typing import Any

import moocore
import numpy as np
import starling
from peer_scores import PeerScores, add_arguments
from product import print_table
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

EVALUATIONS, SIZE, REFERENCE = 25_000, 100, 1.1

# The least and the greatest of each objective on the true front.
CORNERS: dict[str, tuple[Any, Any]] = {
    **{f"zdt{i}": (0, 1) for i in (1, 2)},
    "zdt3": ((0, -0.7734), (0.8518, 1)),
    "zdt4": (0, 1),
    "zdt6": ((0.2808, 0), (1, 0.9212)),
    "dtlz1": (0, 0.5),
    **{f"dtlz{i}": (0, 1) for i in (2, 3, 4)},
    **{f"dtlz{i}": (0, (0.7071, 0.7071, 1)) for i in (5, 6)},
    "dtlz7": ((0, 0, 2.614), (0.8594, 0.8594, 6)),
    **{f"wfg{i}": (0, (2, 4, 6)) for i in range(1, 10)},
}


def problem_of(name: str) -> Any:
    """Each has its authors' number of variables. DTLZ and WFG have three objectives."""
    if name.startswith("zdt"):
        return get_problem(name)
    count = {"dtlz1": 7, "dtlz7": 22}.get(name, 12 if name.startswith("dtlz") else 24)
    return get_problem(name, n_var=count, n_obj=3)


def hypervolume(name: str, costs: Any) -> float:
    least, most = map(np.array, CORNERS[name])
    return float(moocore.hypervolume((costs - least) / (most - least), ref=REFERENCE))


def pymoo_volume(name: str, seed: int, form: str) -> float:
    problem = problem_of(name)
    if form == "NSGA-II":
        algorithm = NSGA2(SIZE)
    elif form == "energy":
        algorithm = NSGA3(get_reference_directions(form, problem.n_obj, SIZE, seed=1))
    else:
        parts = SIZE - 1 if problem.n_obj == 2 else 12
        algorithm = NSGA3(get_reference_directions(form, problem.n_obj, n_partitions=parts), SIZE)
    result = minimize(problem, algorithm, ("n_eval", EVALUATIONS), seed=seed)
    return hypervolume(name, result.pop.get("F"))


def starling_volume(name: str, seed: int) -> float:
    problem = problem_of(name)
    result = starling.minimize(
        lambda x: problem.evaluate(x.T).T,
        list(zip(problem.xl, problem.xu, strict=True)),
        objectives=problem.n_obj,
        vectorized=True,
        seed=seed,
        maxfev=EVALUATIONS,
    )
    return hypervolume(name, result.front.costs)


FORMS = ("NSGA-II", "das-dennis", "energy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    kept, rows, wins = PeerScores(arguments.keep), [], 0
    for name in CORNERS:
        own = median(starling_volume(name, seed) for seed in arguments.seeds)
        second, *thirds = (
            median(kept.of(pymoo_volume, name, seed, form) for seed in arguments.seeds)
            for form in FORMS
        )
        wins += own >= max(second, *thirds)
        rows.append([name.upper(), *(f"{volume:.4f}" for volume in (own, second, max(thirds)))])
    print_table("The median hypervolume", ["Problem", "Starling", "NSGA-II", "NSGA-III"], rows)
    print(f"\nAt or above the better of the two on {wins} of {len(CORNERS)} problems.")


if __name__ == "__main__":
    main()
