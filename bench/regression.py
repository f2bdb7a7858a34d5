#!/usr/bin/env python3
"""Runs the reference workloads on two builds in turn, and compares their results and times.

Exits with 1 if any result differs in any bit. Beside a build that does not rewrite sums of
products, that needs --as-written.
"""

import argparse
import dataclasses
import statistics
import sys
from pathlib import Path

from product import WITH_ROWS, Json, Product, add_arguments, print_table, show_seconds

ANSWER = ("best", "stop", "iterations", "evaluations", "nonfinite")
SECONDS_A_JOB = 5  # a job that is quicker than this gets further turns
MOST_TURNS = 25


def compare(builds: list[Product], workload: str, turns: int, settings: Json) -> list[str]:
    """Gives a row of the table. The builds swap places in each turn."""
    results: dict[Product, list[Json]] = {build: [] for build in builds}
    turn, spent = 0, 0.0
    while turn < turns or (spent < SECONDS_A_JOB and turn < MOST_TURNS):
        for build in builds[:: -1 if turn % 2 else 1]:
            results[build].append(build.call("run", workload, **settings))
            spent += sum(results[build][-1]["seconds"].values())
        turn += 1
    answers = [[result[key] for key in ANSWER] for own in results.values() for result in own]
    before, after = (
        statistics.median(result["seconds"]["search"] for result in results[build])
        for build in builds
    )
    return [
        " ".join([f"`{workload}`", *(f"`{key}={value}`" for key, value in settings.items())]),
        "same" if all(answer == answers[0] for answer in answers) else "DIFFERENT",
        show_seconds(before),
        show_seconds(after),
        f"{after / before - 1:+.1%}",
        str(turn),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("baseline", type=Path, help="the `starling` of the build to compare with")
    parser.add_argument("--turns", type=int, default=3, help="the fewest runs of a job by each")
    parser.add_argument("--unequal", default="cuda:0/32,cuda:0/100", help="devices for `field`")
    arguments = parser.parse_args()
    product = Product.prepare(arguments)
    baseline = dataclasses.replace(product, program=arguments.baseline.resolve(), as_written=False)
    builds = [baseline, product]
    jobs: list[tuple[str, Json]] = [
        *((name, {}) for name in ("rastrigin-small", "rastrigin-large", *WITH_ROWS)),
        ("field", {"devices": arguments.unequal}),
    ]
    rows = [compare(builds, name, arguments.turns, settings) for name, settings in jobs]
    card = product.call("run", "rastrigin-small", stop__iterations=0)["devices"][0]["description"]
    columns = ["Job", "Bits", "Baseline", "This build", "Change", "Turns"]
    print_table(f"Median search times on {card}", columns, rows)
    return int(any(row[1] != "same" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
