"""Runs the starling program on the reference workloads, and makes their data."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
WORKLOADS = BENCH / "workloads"
ON_DATA = ("peaks", "huber", "field", "logistic")
WITH_ROWS = (*ON_DATA, "hotspot")  # which reads the data of `field`

# A child's peak starts from its parent's size, so a small process stands in between.
WITH_PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""

Json = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--starling", type=Path, default=BENCH.parent / "build" / "starling")
    parser.add_argument("--data", type=Path, default=WORKLOADS / "data", help="made if absent")
    parser.add_argument("--fraction", type=float, default=1, help="of the rows, when making data")
    parser.add_argument("--device", default="cuda:0", help="cuda:0, or cpu for a dry run")
    parser.add_argument("--as-written", action="store_true", help="sets cost.rewrite to false")


def job_of(workload: str) -> Json:
    job: Json = json.loads((WORKLOADS / f"{workload}.json").read_text())
    return job


def show_seconds(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{scale * seconds:.3g} {unit}"


def print_table(heading: str, columns: list[str], rows: list[list[str]]) -> None:
    print(f"\n## {heading}\n")
    for cells in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(cells)} |", flush=True)


@dataclass(frozen=True)
class Product:
    program: Path
    data: Path
    device: str
    launcher: tuple[str, ...] = ()
    as_written: bool = False

    @classmethod
    def prepare(cls, arguments: argparse.Namespace) -> "Product":
        """Makes the data that is missing. A folder gets its name only when it is complete."""
        data = arguments.data.resolve()
        maker = [sys.executable, str(WORKLOADS / "make_data.py")]
        makers = {
            name: subprocess.Popen([*maker, name, data / f"{name}.new", str(arguments.fraction)])
            for name in ON_DATA
            if not (data / name).is_dir()
        }
        for name, process in makers.items():
            if process.wait():
                sys.exit(f"could not make the data of {name}")
            (data / f"{name}.new").rename(data / name)
        return cls(arguments.starling.resolve(), data, arguments.device, (), arguments.as_written)

    def call(self, command: str, workload: str, *words: str, **settings: object) -> Json:
        """`workload` is a name or a job's path. A setting's key has __ for each dot."""
        path = Path(workload) if workload.endswith(".json") else WORKLOADS / f"{workload}.json"
        keys: dict[str, object] = {"devices": self.device}
        if self.as_written:
            keys["cost.rewrite"] = False
        for name, file in job_of(workload)["rows"].items() if workload in WITH_ROWS else ():
            keys[f"rows.{name}"] = str(self.data / Path(file).relative_to("data"))
        for key, value in {**keys, **settings}.items():
            words += ("--set", f"{key.replace('__', '.')}={json.dumps(value)}")
        line = [*self.launcher, str(self.program), command, str(path), "--json", "--quiet", *words]
        done = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True)
        report: Json = json.loads(done.stdout)
        return report

    def cost(self, workload: str, point: list[float], **settings: object) -> float:
        at = ",".join(map(repr, point))
        return float(self.call("eval", workload, "--at", at, **settings)["cost"])

    def cells(self, workload: str, sizes: list[int], **settings: object) -> list[Json]:
        """Times whole iterations on all the rows."""
        plan = {"bench__sizes": sizes, "bench__seeds": 0, "bench__seconds": 0.5, **settings}
        cells: list[Json] = self.call("bench", workload, **plan)["results"]
        return cells

    def run(self, workload: str, **settings: object) -> tuple[Json, list[dict[str, str]]]:
        """Gives the result and the history."""
        with tempfile.TemporaryDirectory() as folder:
            history = Path(folder) / "history.csv"
            result = self.call("run", workload, output__history=str(history), **settings)
            return result, list(csv.DictReader(history.read_text().splitlines()))
