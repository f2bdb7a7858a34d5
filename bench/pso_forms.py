#!/usr/bin/env python3
"""Prints the evaluations a second of each form of `classic` and of `matlab`, beside plain PSO's.

    bench/pso_forms.py [--devices cuda:0] [--size 65536] [--seconds 1] [FORM ...]

The cost is the built-in rastrigin in 32 float32 variables. A rate is the evaluations of a search
over its seconds, and the median of three searches."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

STARLING = os.environ.get("STARLING", str(Path(__file__).resolve().parents[1] / "build/starling"))
DIMENSION = 32
FORMS: dict[str, dict[str, Any]] = {
    "plain": {},
    "ring": {"swarm": {"topology": "ring"}},
    "von_neumann": {"swarm": {"topology": "von_neumann"}},
    "random": {"swarm": {"topology": "random"}},
    "start": {"swarm": {"start": [1.5] * DIMENSION}},
    "inequality": {"constraints": ["x[0] + x[1] >= 1"]},
    "inequality_of_all": {"constraints": ["sum(x) >= 1"]},
    "equality": {"constraints": ["x[0] + x[1] == 1"]},
    "equality_of_all": {"constraints": ["sum(x) == 1"]},
    "matlab": {"swarm": {"algorithm": "matlab"}},
    "matlab_tenth": {"swarm": {"algorithm": "matlab", "neighbors": 0.1}},
}


def measure(form: dict[str, Any], options: argparse.Namespace, seed: int) -> float:
    job = {
        **form,
        "variables": [{"name": "x", "count": DIMENSION, "min": -5.12, "max": 5.12}],
        "cost": {"builtin": "rastrigin"},
        "precision": "float32",
        "devices": options.devices.split(","),
        "swarm": {"algorithm": "classic", "size": options.size, "seed": seed}
        | form.get("swarm", {}),
        "stop": {"seconds": options.seconds},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps(job))
        words = [STARLING, "run", "job.json", "--json"]
        done = subprocess.run(words, cwd=folder, check=True, capture_output=True)
    result = json.loads(done.stdout)
    return float(result["evaluations"] / result["seconds"]["search"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", default="cuda:0", help="separated by commas")
    parser.add_argument("--size", type=int, default=65536)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--searches", type=int, default=3)
    parser.add_argument("forms", nargs="*", help=f"of {', '.join(FORMS)}")
    options = parser.parse_args()
    rates = {}
    for name in dict.fromkeys(["plain", *(options.forms or FORMS)]):
        seeds = range(1, options.searches + 1)
        rate = rates[name] = statistics.median(measure(FORMS[name], options, s) for s in seeds)
        print(f"{name:18} {rate:9.3g} a second {rate / rates['plain']:6.3f} of plain", flush=True)


if __name__ == "__main__":
    main()
