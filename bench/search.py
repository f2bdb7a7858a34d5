#!/usr/bin/env python3
"""Measures how well Starling searches, on COCO's 24 noiseless BBOB functions and on NIST's fits.

A score is the share of 51 targets, from 1e2 to 1e-8 above the optimum, that a run reaches.
Needs the packages coco-experiment, cma and scipy.
"""

import argparse
import json
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cocoex
import numpy as np
from product import BENCH, print_table
from search_methods import Array, Run, differential_evolution, restarted_cma, starling

TARGETS = np.logspace(2, -8, 51)
GROUPS = ((1, 5), (6, 9), (10, 14), (15, 19), (20, 24))
SCORE_COLUMNS = ["Score", *(f"f{first}-{last}" for first, last in GROUPS)]
INSTANCES = {10: 5, 20: 3}
PEERS = {"cma": restarted_cma, "de": differential_evolution}
ALGORITHMS = ("auto", "classic", "matlab")
PARTS = (*ALGORITHMS, *PEERS, "batches", "nist")

Method = Callable[[Run], None]


def score(method: Method, dimension: int, budget: int, case: tuple[int, int]) -> float:
    function, instance = case
    problem = cocoex.BareProblem("bbob", function, dimension, instance)
    optimum, wall = problem.best_value(), np.full(dimension, 5.0)
    run = Run(problem, -wall, wall, budget, optimum + TARGETS[-1], 100 * instance + function)
    run.finish(method)
    return float(np.mean(run.best <= optimum + TARGETS))


def scores(arguments: argparse.Namespace, method: Method, dimension: int, budget: int) -> list[str]:
    first, count = arguments.first_instance, arguments.instances or INSTANCES[dimension]
    cases = [(function, first + i) for function in range(1, 25) for i in range(count)]
    with ProcessPoolExecutor(arguments.processes) as pool:
        each = pool.map(partial(score, method, dimension, budget), cases)
        table: Array = np.reshape(list(each), (24, count))
    return [f"{table[first - 1 : last].mean():.3f}" for first, last in ((1, 24), *GROUPS)]


def bbob(arguments: argparse.Namespace) -> None:
    ours = {name: partial(starling, arguments.library, {"algorithm": name}) for name in ALGORITHMS}
    methods: dict[str, Method] = {**ours, **PEERS}
    names = {"cma": "pycma, IPOP-CMA-ES", "de": "SciPy, differential evolution"}
    for dimension in arguments.dimensions:
        rows = [
            [names.get(part, f"`{part}`"), *scores(arguments, method, dimension, 10**4 * dimension)]
            for part, method in methods.items()
            if part in arguments.parts
        ]
        if rows:
            heading = f"BBOB, {dimension} variables, {10**4 * dimension:,} evaluations"
            print_table(heading, ["Method", *SCORE_COLUMNS], rows)


def batches(arguments: argparse.Namespace) -> None:
    rows = []
    for size in (100, 4096):
        method = partial(starling, arguments.library, {"size": size})
        rows.append([f"{size:,}", *scores(arguments, method, 10, size * arguments.iterations)])
    heading = f"BBOB, 10 variables, {arguments.iterations} iterations"
    print_table(heading, ["Batch", *SCORE_COLUMNS], rows)


def solves(program: Path, job: Path, target: float, seed: int) -> bool:
    line = [str(program), "run", str(job), "--json", "--quiet", "--devices", "cpu/1"]
    line += ["--set", f"swarm.seed={seed}", "--set", f"stop.target={target!r}"]
    done = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True)
    return bool(json.loads(done.stdout)["best"]["cost"] <= target)


def nist(arguments: argparse.Namespace) -> None:
    """A run solves a set if it comes within 1e-6, relative, of the certified cost."""
    if not arguments.nist.is_dir():
        print(f"\nNIST's sets are skipped: there is no folder {arguments.nist}")
        return
    solved = {}
    for name, certified in json.loads((arguments.nist / "certified.json").read_text()).items():
        job, target = arguments.nist / f"{name}.json", certified["cost"] * (1 + 1e-6)
        solved[name] = sum(solves(arguments.starling, job, target, seed) for seed in range(1, 11))
    heading = f"NIST: {sum(n >= 9 for n in solved.values())} of {len(solved)} sets in 9 of 10 seeds"
    print_table(heading, ["Set", "Seeds that solve it"], [[k, str(n)] for k, n in solved.items()])


def main() -> None:
    build = BENCH.parent / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--dimensions", nargs="+", type=int, choices=INSTANCES, default=INSTANCES)
    parser.add_argument("--first-instance", type=int, default=1, help="tune on 6 and later")
    parser.add_argument("--instances", type=int, help="5 with 10 variables, 3 with 20")
    parser.add_argument("--iterations", type=int, default=200, help="when comparing batches")
    parser.add_argument("--processes", type=int, help="one for each core")
    parser.add_argument("--library", type=Path, default=build / ".libs" / "libstarling.so")
    parser.add_argument("--starling", type=Path, default=build / "starling")
    parser.add_argument("--nist", type=Path, default=BENCH.parent.parent / "shared" / "nist")
    arguments = parser.parse_args()
    bbob(arguments)
    if "batches" in arguments.parts:
        batches(arguments)
    if "nist" in arguments.parts:
        nist(arguments)


if __name__ == "__main__":
    main()
