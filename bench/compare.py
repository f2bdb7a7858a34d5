#!/usr/bin/env python3
"""Times Starling and its peers in one run, checks that their costs agree, and prints the ratios.

Exits with 1 if a cost differs from the float64 reference or a peer gave no result.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from peers import PAIRS
from peers.task import read_task
from product import (
    BENCH,
    ON_DATA,
    WITH_ROWS,
    Json,
    Product,
    add_arguments,
    job_of,
    print_table,
    show_seconds,
)
from rivals import peer_rival

TIMED = ("rastrigin-large", "rastrigin-small", *WITH_ROWS, "rastrigin-cpu")
ONE_CORE: Json = {"devices": "cpu/1", "precision": "float64", "swarm__size": 4096}
PLANTED = {
    "peaks": [100, 2.6, 100, 0.27, 11, 72, 0.72, 14],
    "huber": [*(math.cos(k) for k in range(31)), 0.5],
}
SAME_COST = 1e-5


def points_of(workload: str, product: Product) -> list[list[float]]:
    """Two random points, and the planted one."""
    if workload not in TIMED:
        return []
    points = read_task(workload, product.data, "cpu").random_swarm()[:2].tolist()
    planted = [np.array(PLANTED[workload], np.float32).tolist()] if workload in PLANTED else []
    return [*points, *planted]


def job_and_settings(workload: str) -> tuple[str, Json]:
    return ("rastrigin-small", ONE_CORE) if workload == "rastrigin-cpu" else (workload, {})


@dataclass
class Comparison:
    product: Product
    points: dict[str, list[list[float]]]
    reports: list[Json] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)

    def compute_costs(self) -> None:
        for workload in TIMED:
            job, settings = job_and_settings(workload)
            costs = [self.product.cost(job, point, **settings) for point in self.points[workload]]
            self.reports.append({"peer": "Starling", "workload": workload, "costs": costs})
        fast = [self.product.cost("peaks", p, cost__fast_math=True) for p in self.points["peaks"]]
        self.reports.append({"peer": "Starling, fast_math", "workload": "peaks", "costs": fast})

    def best_peer(self, workload: str) -> Json:
        timed = [r for r in self.reports if r["workload"] == workload and r.get("seconds")]
        nobody = {"peer": "none", "seconds": math.nan}
        return min(timed, key=lambda report: report["seconds"], default=nobody)

    def add(self, name: str, ours: float, workload: str) -> None:
        peer = self.best_peer(workload)
        theirs = peer["seconds"]
        peers = f"{peer['peer']} {show_seconds(theirs)}"
        self.rows.append([name, show_seconds(ours), peers, f"{theirs / ours:.3g}×"])

    def iteration(self, workload: str, size: int = 0, **changes: object) -> float:
        """Rastrigin is timed over its whole search, as the peers time theirs."""
        if workload not in WITH_ROWS:
            job, settings = job_and_settings(workload)
            runs = [self.product.call("run", job, **settings) for _ in range(5)]
            return float(
                statistics.median(r["seconds"]["search"] / (r["iterations"] + 1) for r in runs)
            )
        size = size or job_of(workload)["swarm"]["size"]
        (cell,) = self.product.cells(workload, [size], bench__seconds=1, **changes)
        return float(cell.get("iteration_seconds", math.nan))

    def time_iterations(self) -> None:
        for workload in TIMED:
            self.add(f"`{workload}`", self.iteration(workload), workload)
        self.add("`peaks`, `fast_math`", self.iteration("peaks", cost__fast_math=True), "peaks")
        for workload in ON_DATA:
            self.add(f"One particle, `{workload}`", self.iteration(workload, 1), "read")

    def time_loading(self) -> None:
        loads = [self.product.call("run", "huber", stop__iterations=0) for _ in range(3)]
        self.add("Loading `huber`", statistics.median(r["seconds"]["load"] for r in loads), "load")

    def print_peers(self) -> bool:
        """Says whether every cost is the reference's."""
        exact = {r["workload"]: r["costs"] for r in self.reports if r["peer"] == "reference"}
        rows, agree = [], True
        for report in sorted(self.reports, key=lambda report: report["workload"]):
            if report["peer"] == "reference":
                continue
            pairs = zip(report["costs"], exact.get(report["workload"], ()), strict=False)
            errors = [abs(cost / reference - 1) for cost, reference in pairs]
            agree &= all(error <= SAME_COST for error in errors)
            who = f"{report['peer']} {report.get('version', '')}".strip()
            seconds = show_seconds(report["seconds"]) if "seconds" in report else ""
            error = f"{max(errors):.1e}" if errors else ""
            rows.append([f"`{report['workload']}`", who, report.get("form", ""), seconds, error])
        print_table("Peers and costs", ["Workload", "Who", "Best form", "Time", "Cost error"], rows)
        return agree


def time_small_job(product: Product) -> float:
    """From the start of the process to its end. The first run fills the cache."""
    times = []
    for seed in range(6):
        start = time.perf_counter()
        job = str(BENCH.parent / "configs" / "uptake.json")
        product.call("run", job, devices=None, swarm__seed=seed)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--json", type=Path, help="also write every peer's forms here")
    arguments = parser.parse_args()
    product = Product.prepare(arguments)
    comparison = Comparison(product, {name: points_of(name, product) for _, name in PAIRS})
    with tempfile.TemporaryDirectory() as folder:
        for name, points in comparison.points.items():
            Path(folder, f"{name}.json").write_text(json.dumps(points))
        rivals = [peer_rival(peer, name, product, Path(folder)) for peer, name in PAIRS]
        try:
            comparison.compute_costs()
            for rival in rivals:
                rival.await_ready()
            reports = [rival.finish() for rival in rivals]
        finally:
            for rival in rivals:
                rival.stop()
    comparison.reports += [report for report in reports if report]
    if arguments.json:
        arguments.json.write_text(json.dumps(comparison.reports, indent=1))
    agree = comparison.print_peers()
    comparison.time_iterations()
    comparison.time_loading()
    card = product.call("run", "rastrigin-small", stop__iterations=0)["devices"][0]["description"]
    columns = ["Measure", "Starling", "Best peer", "Faster by"]
    print_table(f"Ratios on {card}", columns, comparison.rows)
    print(f"\nA small job on the CPU, start to end: {show_seconds(time_small_job(product))}")
    return 0 if agree and all(reports) else 1


if __name__ == "__main__":
    sys.exit(main())
