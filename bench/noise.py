#!/usr/bin/env python3
"""Compares the search of a noisy cost with pycma's, on BBOB with added noise of deviation 1.

    bench/noise.py [--seeds 1 2 3] [--keep FILE]

It needs the Python package, and those of bench/search-requirements.txt. A seed is also the number
of the instance."""

import argparse
import warnings
from statistics import median

import numpy as np
import starling
from peer_scores import PeerScores, add_arguments
from product import print_table
from search_problems import Array, bbob

DIMENSION, EVALUATIONS, FUNCTIONS = 10, 20_000, range(1, 25)

# pycma's default population and re-evaluations, then with averaging, then with a larger population.
PYCMA_FORMS = ((10, 1), (10, 30), (50, 30))


class NoisyCost:
    def __init__(self, function: int, seed: int) -> None:
        self.problem = bbob(DIMENSION, function, seed)
        self.random = np.random.default_rng([function, seed])

    def __call__(self, point: Array) -> float:
        return float(self.problem.cost(point) + self.random.standard_normal())

    def gap(self, point: Array) -> float:
        """Of the true cost, above the optimum."""
        return float(self.problem.cost(np.clip(point, -5, 5)) - self.problem.optimum)


def pycma_gap(function: int, seed: int, population: int, most_draws: int) -> float:
    """Its answer is the mean of its distribution. The rules that noise sets off early are off."""
    import cma

    cost = NoisyCost(function, seed)
    options = {"bounds": [-5, 5], "maxfevals": EVALUATIONS, "popsize": population, "seed": seed}
    never = {"tolstagnation": 10**9, "tolfunhist": 0, "tolfun": 0, "tolupsigma": np.inf}
    _, strategy = cma.fmin2(
        cost,
        cost.random.uniform(-4, 4, DIMENSION),
        2,
        {**options, **never, "verbose": -9, "verb_log": 0},
        noise_handler=cma.NoiseHandler(DIMENSION, maxevals=[1, 1, most_draws]),
    )
    return cost.gap(strategy.result.xfavorite)


def starling_gap(function: int, seed: int) -> tuple[float, bool]:
    """Also gives whether the reported cost is within two errors of the truth."""
    cost = NoisyCost(function, seed)
    result = starling.minimize(
        cost, [(-5, 5)] * DIMENSION, noisy=True, seed=seed, maxfev=EVALUATIONS
    )
    miss = result.fun - cost.problem.cost(result.x)
    return cost.gap(result.x), abs(miss) <= 2 * result.cost_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*ended on a bound")
    kept, rows, wins = PeerScores(arguments.keep), [], 0
    covered: list[bool] = []
    for function in FUNCTIONS:
        gaps, is_within = zip(*(starling_gap(function, s) for s in arguments.seeds), strict=True)
        peers = [
            median(kept.of(pycma_gap, function, seed, *form) for seed in arguments.seeds)
            for form in PYCMA_FORMS
        ]
        wins += median(gaps) <= min(peers)
        covered += is_within
        rows.append([f"f{function}", *(f"{gap:.3g}" for gap in (median(gaps), *peers))])
    forms = [f"pycma: {size} points, up to {draws} draws" for size, draws in PYCMA_FORMS]
    print_table("The median true cost above the optimum", ["Function", "Starling", *forms], rows)
    print(f"\nAt or under the best form of pycma on {wins} of {len(FUNCTIONS)} functions.")
    print(f"Within two errors of the truth in {sum(covered)} of {len(covered)} runs.")


if __name__ == "__main__":
    main()
