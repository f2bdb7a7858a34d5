"""Times one peer on one workload and prints the result as one line of JSON."""

import argparse
import importlib
import importlib.metadata
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

from . import WORKLOADS, reference
from .contest import Contest, Result
from .task import Array, Task, read_task

_WITHOUT_COST = ("load", "read")
_DISTRIBUTIONS = {"pagmo": "pygmo", "reference": "numpy"}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m peers", description=__doc__)
    parser.add_argument("peer", choices=WORKLOADS)
    parser.add_argument("workload")
    parser.add_argument("--data", type=Path, required=True, help="holds peaks/, huber/, field/")
    parser.add_argument("--points", type=Path, required=True, help="a JSON list of points")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument(
        "--gate", action="store_true", help="print 'ready' and wait for a line before timing"
    )
    arguments = parser.parse_args()
    if arguments.workload not in WORKLOADS[arguments.peer]:
        parser.error(f"{arguments.peer} runs only {', '.join(WORKLOADS[arguments.peer])}")
    return arguments


def _configure_libraries(device: str) -> None:
    """The libraries read these when imported. Many peers share the GPU and the cores."""
    os.environ["JAX_PLATFORMS"] = device
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"


def _read_points(path: Path, task: Task) -> Array:
    points = [] if task.workload in _WITHOUT_COST else json.loads(path.read_text())
    variables = len(task.lower)
    if len(points) > task.size or any(len(point) != variables for point in points):
        sys.exit(f"peers: {path} must hold at most {task.size} points of {variables} numbers")
    return np.array(points, np.float64).reshape(-1, variables)


def _wait_at_gate() -> None:
    print("ready", flush=True)
    if not sys.stdin.readline():
        sys.exit("peers: standard input closed at the gate")


def main() -> int:
    arguments = _parse_arguments()
    peer, workload = arguments.peer, arguments.workload
    _configure_libraries(arguments.device)
    task = read_task(workload, arguments.data, arguments.device)
    points = _read_points(arguments.points, task)
    wait = _wait_at_gate if arguments.gate else lambda: None

    if peer == "reference":
        result = Result(form="float64", costs=reference.costs(task, points))
        wait()
    else:
        module = workload if workload in (*_WITHOUT_COST, "hotspot") else f"{peer}_peer"
        contest = Contest(importlib.import_module(f".{module}", __package__).recipes(task))
        wait()
        result = contest.decide(points)

    version = importlib.metadata.version(_DISTRIBUTIONS.get(peer, peer))
    report = {"peer": peer, "workload": workload, "version": version, **asdict(result)}
    print(json.dumps(report), flush=True)
    return 0 if result.form else 1


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    # An orderly exit would wait for any compilation that overran its time limit.
    os._exit(status)
