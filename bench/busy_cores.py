#!/usr/bin/env python3
"""Times a small job on idle cores, and beside a busy loop on every core.

Give several programs to compare builds: they take turns. Each time is that of the whole command,
with the cost already compiled.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from product import BENCH, print_table, show_seconds

DEFAULT = "default"  # in place of a device: the job names none


@contextlib.contextmanager
def busy_loops(cores: set[int]) -> Iterator[None]:
    loops = []
    try:
        for core in cores:
            loops.append(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            os.sched_setaffinity(loops[-1].pid, {core})
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def time_run(program: Path, job: Path, device: str) -> float:
    devices = [] if device == DEFAULT else ["--devices", device]
    command = [str(program), "run", str(job), "--json", "--set", "swarm.seed=1", *devices]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=[BENCH.parent / "build/starling"])
    parser.add_argument("--job", type=Path, default=BENCH.parent / "configs" / "uptake.json")
    parser.add_argument("--devices", nargs="+", default=["cpu", "cpu/1", DEFAULT])
    parser.add_argument("--turns", type=int, default=9)
    arguments = parser.parse_args()
    cases = [(program, device) for device in arguments.devices for program in arguments.programs]

    def medians(turns: int) -> list[float]:
        times = [
            [time_run(program, arguments.job, device) for program, device in cases]
            for _ in range(turns)
        ]
        return [statistics.median(column) for column in zip(*times, strict=True)]

    medians(1)  # compiles the cost
    idle = medians(arguments.turns)
    with busy_loops(os.sched_getaffinity(0)):
        busy = medians(arguments.turns)
    rows = [
        [str(program), device, show_seconds(alone), show_seconds(beside), f"{beside / alone:.1f}"]
        for (program, device), alone, beside in zip(cases, idle, busy, strict=True)
    ]
    print_table("Busy cores", ["Program", "Devices", "Idle", "Busy", "Times slower"], rows)


if __name__ == "__main__":
    main()
