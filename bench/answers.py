#!/usr/bin/env python3
"""Times the default job to its answer, beside the program that an expert would write for it.

The default job is a workload without `swarm` and `stop`, but for a seed. A time of Starling's is
the one that nine seeds in ten keep. Exits with 1 if an expert gave no result.
"""

import argparse
import math
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from product import WITH_ROWS, Json, Product, add_arguments, print_table, show_seconds
from rivals import Rival

NEAR = 1e-4
SHARE_OF_SEEDS = 0.9
STREAMED = "field streamed"


@dataclass(frozen=True)
class Search:
    costs: list[tuple[float, float]]
    """Each with its time, which comes first. The last is the end."""
    command_seconds: float = math.nan

    @property
    def cost(self) -> float:
        return min(cost for _, cost in self.costs)

    @property
    def seconds(self) -> float:
        return self.costs[-1][0]

    def reaches(self, answer: float) -> float:
        near = answer + NEAR * abs(answer)
        return next((seconds for seconds, cost in self.costs if cost <= near), math.inf)


def default_search(product: Product, name: str, seed: int, cap: str) -> Search:
    settings: Json = {"swarm": {"seed": seed}, "stop": None}
    if name == STREAMED:
        settings["memory"] = {"limit": cap}
    start = time.perf_counter()
    result, history = product.run(name.split()[0], **settings)
    command_seconds = time.perf_counter() - start
    costs = [(float(line["seconds"]), float(line["cost"])) for line in history if line["cost"]]
    search = Search(
        [*costs, (result["seconds"]["search"], result["best"]["cost"])], command_seconds
    )
    print(f"{name}, seed {seed}: {search.cost:.9g} after {search.seconds:.3f} s", file=sys.stderr)
    return search


def kept_by_most(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(SHARE_OF_SEEDS * len(ordered)) - 1]


def show_reach(seconds: float) -> str:
    return show_seconds(seconds) if seconds < math.inf else "never"


def row_of(name: str, searches: list[Search], report: Json | None) -> list[str]:
    """The answer is the lowest cost that anyone has found."""
    expert = Search(report["trace"]) if report else None
    answer = min(search.cost for search in [*searches, *filter(None, [expert])])
    row = [
        f"`{name}`",
        f"{kept_by_most(search.cost for search in searches):.9g}",
        show_reach(kept_by_most(search.reaches(answer) for search in searches)),
        show_seconds(kept_by_most(search.seconds for search in searches)),
        show_seconds(kept_by_most(search.command_seconds for search in searches)),
    ]
    if not (report and expert):
        return [*row, "", "", "", ""]
    reach = show_reach(expert.reaches(answer))
    return [*row, f"{expert.cost:.9g}", reach, show_seconds(expert.seconds), report["form"]]


def time_experts(product: Product, names: list[str]) -> dict[str, Json | None]:
    """They compile side by side, while Starling fills its cache of kernels."""
    with tempfile.TemporaryDirectory() as folder:
        rivals = {name: Rival(name, ["experts.py", name], product, Path(folder)) for name in names}
        try:
            for name in names:
                product.call("run", name, swarm=None, stop={"iterations": 0})
            for rival in rivals.values():
                rival.await_ready()
            return {name: rival.finish() for name, rival in rivals.items()}
        finally:
            for rival in rivals.values():
                rival.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    jobs = [*WITH_ROWS, STREAMED]
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--cap", default="2GiB", help="the memory limit of the streamed job")
    arguments = parser.parse_args()
    product = Product.prepare(arguments)
    reports = time_experts(product, [name for name in arguments.only if name != STREAMED])
    seeds = range(1, arguments.seeds + 1)
    rows = [
        row_of(
            name,
            [default_search(product, name, seed, arguments.cap) for seed in seeds],
            reports.get(name),
        )
        for name in arguments.only
    ]
    card = product.call("run", "rastrigin-small", stop__iterations=0)["devices"][0]["description"]
    columns = ["Job", "Cost", "Within 0.01%", "Ends", "Whole command"]
    print_table(f"On {card}", [*columns, "Expert's cost", "Within 0.01%", "Ends", "Form"], rows)
    return 0 if all(reports.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
