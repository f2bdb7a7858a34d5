#!/usr/bin/env python3
"""Measures what exact derivatives gain and cost, beside the same jobs with `cost.rewrite` false.

The gain is in the evaluations that the default search needs to reach a target, and the cost is in
the time of a first compilation.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from product import BENCH, WORKLOADS, Json, print_table

MOST_EVALUATIONS = 1_000_000
ROSENBROCK = {"builtin": "rosenbrock"}
ATOMS = {"file": str(WORKLOADS / "cluster.c")}

# The cost, its coordinates, their bound, and the target. CONSTRAINTS has those of some.
PROBLEMS: dict[str, tuple[Json, int, float, float]] = {
    "Rosenbrock, 10": (ROSENBROCK, 10, 5, 1e-8),
    "Rosenbrock, 100": (ROSENBROCK, 100, 5, 1e-8),
    "Zakharov, 200": ({"builtin": "zakharov"}, 200, 5, 1e-8),
    "Rastrigin, 20": ({"builtin": "rastrigin"}, 20, 5.12, 1e-8),
    "Griewank, 10": ({"builtin": "griewank"}, 10, 600, 1e-8),
    "Levy, 30": ({"builtin": "levy"}, 30, 10, 1e-8),
    "13 Lennard-Jones atoms": (ATOMS, 39, 2, -44.3268),
    "Kinks, 20": ({"expression": "sum(abs(x - 1)) + 9*abs(sum(x) - 20)"}, 20, 5, 1e-6),
    "Steps, 20": ({"expression": "sum(floor(100*abs(x - 1))^2) + sum(x - 1)^2"}, 20, 5, 1e-6),
    "Rosenbrock, 50, inside a ball": (ROSENBROCK, 50, 5, 1e-8),
    "Plane, 20, on a ball": ({"expression": "sum(x)"}, 20, 5, -20 + 1e-6),
    "Quartic, 20, on a plane": ({"expression": "sum((x - 2)^4)"}, 20, 5, 20 + 1e-5),
    "Rastrigin, 10, beyond a plane": ({"builtin": "rastrigin"}, 10, 5.12, 2.9849),
}
CONSTRAINTS = {
    "Rosenbrock, 50, inside a ball": ["dot(x, x) <= 200"],
    "Plane, 20, on a ball": ["dot(x, x) <= 20"],
    "Quartic, 20, on a plane": ["sum(x) == 20"],
    "Rastrigin, 10, beyond a plane": ["sum(x) >= 2.9"],
}


def run(program: Path, job: Json, folder: Path) -> Json:
    (folder / "job.json").write_text(json.dumps(job))
    line = [str(program), "run", str(folder / "job.json"), "--json", "--quiet"]
    environment = {**os.environ, "STARLING_CACHE": str(folder / "cache")}
    done = subprocess.run(line, env=environment, stdout=subprocess.PIPE, check=True)
    result: Json = json.loads(done.stdout)
    return result


def measure(arguments: argparse.Namespace, name: str, rewrite: bool) -> tuple[str, str]:
    """Gives the median evaluations with any misses, and the seconds of the first compilation."""
    cost, count, bound, target = PROBLEMS[name]
    job = {
        "variables": [{"name": "x", "count": count, "min": -bound, "max": bound}],
        "cost": {**cost, "rewrite": rewrite},
        **({"constraints": CONSTRAINTS[name]} if name in CONSTRAINTS else {}),
        "stop": {"target": target, "evaluations": MOST_EVALUATIONS},
        "devices": arguments.device,
    }
    with tempfile.TemporaryDirectory() as folder:
        results = [
            run(arguments.starling, {**job, "swarm": {"seed": seed}}, Path(folder))
            for seed in range(1, arguments.seeds + 1)
        ]
    needed = [r["evaluations"] if r["stop"] == "target" else math.inf for r in results]
    median, misses = statistics.median(needed), needed.count(math.inf)
    shown = f"{median:,.0f}" if median < math.inf else "not reached"
    note = f" ({misses} missed)" if 0 < misses < len(needed) else ""
    return shown + note, f"{results[0]['seconds']['compile']:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starling", type=Path, default=BENCH.parent / "build" / "starling")
    parser.add_argument("--device", default="cpu/1")
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--only", default="", help="the costs whose names have this")
    arguments = parser.parse_args()
    rows = []
    for name in (name for name in PROBLEMS if arguments.only in name):
        exact, plain = (measure(arguments, name, rewrite) for rewrite in (True, False))
        rows.append([name, exact[0], plain[0], exact[1], plain[1]])
    columns = [
        "Cost, coordinates",
        "Exact",
        "Differences",
        "Compile, exact",
        "Compile, differences",
    ]
    print_table(f"Median evaluations to the target, of {arguments.seeds} seeds", columns, rows)


if __name__ == "__main__":
    main()
