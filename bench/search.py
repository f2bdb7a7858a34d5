#!/usr/bin/env python3
"""Measures how well Starling searches, beside its peers, on standard suites and on NIST's fits.

Needs the packages in search-requirements.txt.
"""

import argparse
import json
import subprocess
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

from product import BENCH, Json, print_table
from search_methods import l_shade, restarted_cma, restarted_slsqp, starling
from search_suites import SUITES, Method

PEERS: dict[str, tuple[str, Method]] = {
    "cma": ("pycma, IPOP-CMA-ES", restarted_cma),
    "slsqp": ("SciPy, SLSQP from random starts", restarted_slsqp),
    "lshade": ("minionpy, L-SHADE", l_shade),
}
ALGORITHMS = ("auto", "classic", "matlab")
SEEDS = range(1, 11)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--first-instance", type=int, default=1, help="tune on 10 and later")
    parser.add_argument("--instances", type=int, help="or seeds; each suite has its own default")
    parser.add_argument("--processes", type=int, help="one for each core")


def instances_of(arguments: argparse.Namespace, suite: str) -> range:
    first = arguments.first_instance
    return range(first, first + (arguments.instances or SUITES[suite].instances))


def measure(arguments: argparse.Namespace, name: str, pool: Executor) -> None:
    suite, library = SUITES[name], arguments.build / ".libs" / "libstarling.so"
    methods: dict[str, tuple[str, Method]] = {
        own: (f"`{own}`", partial(starling, library, {"algorithm": own})) for own in ALGORITHMS
    }
    methods |= {peer: PEERS[peer] for peer in suite.peers}
    rows = [
        [title, *suite.measure(method, instances_of(arguments, name), pool)]
        for key, (title, method) in methods.items()
        if key in arguments.methods
    ]
    print_table(suite.title, ["Method", *suite.columns], rows)


def run_to_default_stop(program: Path, job: Path, seed: int) -> Json:
    line = [str(program), "run", str(job), "--json", "--quiet", "--devices", "cpu/1"]
    line += ["--set", f"swarm.seed={seed}", "--set", "stop=null"]
    result: Json = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)
    return result


def nist(arguments: argparse.Namespace, pool: Executor) -> None:
    """A run solves a set if it ends within 1e-6, relative, of the certified cost."""
    if not arguments.nist.is_dir():
        print(f"\nNIST's sets are skipped: there is no folder {arguments.nist}")
        return
    rows = []
    for name, certified in json.loads((arguments.nist / "certified.json").read_text()).items():
        run = partial(
            run_to_default_stop, arguments.build / "starling", arguments.nist / f"{name}.json"
        )
        results = list(pool.map(run, SEEDS))
        solved = sum(result["best"]["cost"] <= certified["cost"] * (1 + 1e-6) for result in results)
        evaluations = sorted(result["evaluations"] for result in results)[len(results) // 2]
        rows.append([name, str(solved), f"{evaluations:,}"])
    heading = (
        f"NIST, default stop: {sum(int(row[1]) for row in rows)} of {len(rows) * len(SEEDS)} runs"
    )
    print_table(heading, ["Set", "Seeds that solve it", "Median evaluations"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--suites", nargs="+", choices=[*SUITES, "nist"], default=[*SUITES, "nist"])
    parser.add_argument(
        "--methods", nargs="+", choices=[*ALGORITHMS, *PEERS], default=["auto", *PEERS]
    )
    parser.add_argument("--nist", type=Path, default=BENCH.parent.parent / "shared" / "nist")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.processes) as pool:
        for name in arguments.suites:
            if name == "nist":
                nist(arguments, pool)
            else:
                measure(arguments, name, pool)


if __name__ == "__main__":
    main()
