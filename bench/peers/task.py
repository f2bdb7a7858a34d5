"""A workload's sizes, bounds and data, read from the job file that Starling itself runs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

INERTIA = 0.7298
PULL = 1.49618
SEED = 1

_JOBS = Path(__file__).resolve().parent.parent / "workloads"
_CPU_SWARM_SIZE = 4096
_BORROWED_JOBS = {"rastrigin-cpu": "rastrigin-small", "load": "huber", "read": "huber"}


@dataclass(frozen=True)
class Task:
    workload: str
    device: str
    size: int
    iterations: int
    lower: Array
    upper: Array
    files: dict[str, Path]

    def columns(self) -> dict[str, Array]:
        return {name: np.load(path, mmap_mode="r") for name, path in self.files.items()}

    def random_swarm(self) -> Array:
        shape = (self.size, len(self.lower))
        return np.random.default_rng(SEED).uniform(self.lower, self.upper, shape).astype(np.float32)


def _bounds(variables: list[dict[str, Any]], side: str) -> Array:
    groups = [np.broadcast_to(group[side], group.get("count", 1)) for group in variables]
    return np.concatenate(groups).astype(np.float64)


def read_task(workload: str, data: Path, device: str) -> Task:
    job = json.loads((_JOBS / f"{_BORROWED_JOBS.get(workload, workload)}.json").read_text())
    rows = job.get("rows", {})
    return Task(
        workload=workload,
        device=device,
        size=_CPU_SWARM_SIZE if workload == "rastrigin-cpu" else job["swarm"]["size"],
        iterations=job["stop"]["iterations"],
        lower=_bounds(job["variables"], "min"),
        upper=_bounds(job["variables"], "max"),
        files={name: data / Path(path).relative_to("data") for name, path in rows.items()},
    )
