#!/usr/bin/env python3
"""Measures how busy the workers of a slow cost are, and how far a few calls take a search.

    bench/calls.py [busy] [valleys]

It needs the Python package."""

import argparse
import random
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import starling
from product import print_table
from search_problems import Array

WORKERS, CALLS, SEEDS, TARGET = 8, 500, range(1, 21), 1e-8
BOUNDS = [(-5, 5)] * 3
AXES = np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0]

# Sleeps for 0.1 to 0.3 s, and prints the squared length of its arguments.
PROGRAM = """BEGIN {
    srand(1e6 * (a + 5)); system("sleep " (0.1 + 0.2 * rand())); printf "%.17g", a*a + b*b + c*c
}"""


def straight_valley(x: Array) -> float:
    """Its curvatures are 1, 30 and 1,000, along axes that are not the variables'."""
    return float((AXES @ (x - [1, -2, 0.5])) ** 2 @ [1, 30, 1000])


def curved_valley(x: Array) -> float:
    """Rosenbrock's function."""
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def sleeping_valley(x: Array) -> float:
    time.sleep(random.uniform(0.1, 0.3))
    return straight_valley(x)


def measure_busy() -> None:
    words = [word for i, name in enumerate("abc") for word in ("-v", f"{name}={{x[{i}]}}")]
    searches: dict[str, Callable[[], starling.Result]] = {
        "A command": lambda: starling.minimize(
            {"command": ["awk", *words, PROGRAM]}, BOUNDS, parallel=WORKERS, seed=1, maxfev=CALLS
        ),
        "Python workers": lambda: starling.minimize(
            sleeping_valley, BOUNDS, workers=WORKERS, seed=1, maxfev=CALLS
        ),
    }
    rows = []
    for name, search in searches.items():
        start = time.perf_counter()
        busy = search().details["calls"]["busy_seconds"]
        rows.append([name, f"{busy / WORKERS / (time.perf_counter() - start):.1%}"])
    print_table(f"{WORKERS} workers on {CALLS} calls of 0.1 to 0.3 s", ["Cost", "Busy"], rows)


def calls_to_target(cost: Callable[[Array], float], parallel: int, seed: int) -> int:
    """The path depends on `parallel` alone, so a plain map stands in for the workers."""
    stop = {"target": TARGET, "evaluations": 100 * CALLS}
    result = starling.minimize(cost, BOUNDS, workers=map, parallel=parallel, seed=seed, stop=stop)
    return int(result.nfev)


def measure_valleys() -> None:
    rows = []
    for cost in (straight_valley, curved_valley):
        for parallel in (1, 4, WORKERS):
            counts = [calls_to_target(cost, parallel, seed) for seed in SEEDS]
            within = f"{sum(count <= CALLS for count in counts)} of {len(counts)}"
            rows.append([cost.__name__, str(parallel), f"{median(counts):.0f}", within])
    columns = ["Cost", "Parallel", "Median calls", f"Seeds within {CALLS}"]
    print_table(f"Calls until the cost is under {TARGET}", columns, rows)


def main() -> None:
    parts = {"busy": measure_busy, "valleys": measure_valleys}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
