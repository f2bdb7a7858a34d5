"""A small job for each kind of search that a checkpoint has to hold."""

import numpy as np
from project import scalars, vector

RUGGED = "(x[0] - 1)^2 + 3*abs(x[1] + x[0]) + (x[2] - x[1])^2 - cos(9*x[2])"
MIXED = [
    {"name": "n", "min": 1, "max": 12, "type": "integer"},
    {"name": "k", "min": 1e-3, "max": 10, "type": "log"},
    {"name": "a", "min": 0, "max": 6, "type": "periodic"},
    {"name": "v", "values": [1, 2, 5]},
]
FIT = {"expression": "a*exp(-k*t) + c - y", "least_squares": True}


def decay(project, count):
    t = np.linspace(0, 4, count)
    y = 3 * np.exp(-1.5 * t) + 0.5 + 0.1 * np.random.default_rng(1).normal(size=count)
    return {"variables": scalars("a", "k", "c", low=0), "rows": project.rows(t=t, y=y), "cost": FIT}


def free(**keys):
    return lambda _: {"variables": vector(3), "cost": RUGGED, **keys}


def mixed(_):
    cost = "(n - 6.4)^2 + log(k)^2 + cos(a) + v"
    return {"variables": MIXED, "cost": cost, "constraints": ["n + v >= 9", "k*a == 2"]}


# For each search: a function that gives the job's other keys, and the keys of `swarm`.
SEARCHES = {
    "classic": (free(), {"algorithm": "classic"}),
    "classic-float32": (free(precision="float32"), {"algorithm": "classic"}),
    "classic-rows": (lambda p: decay(p, 500), {"algorithm": "classic"}),
    "classic-sampled": (
        lambda p: decay(p, 30000),
        {"algorithm": "classic", "coarse_to_fine": True},
    ),
    "classic-options": (
        free(),
        {"topology": "random", "boundary": "random", "inertia": [0.9, 0.4]}
        | {"inertia_iterations": 70, "start": [0.1, 0.2, 0.3]},
    ),
    "classic-runs": (mixed, {"algorithm": "classic", "runs": 3}),
    "matlab": (free(), {"algorithm": "matlab"}),
    "matlab-sampled": (lambda p: decay(p, 30000), {"algorithm": "matlab", "coarse_to_fine": True}),
    "auto": (free(), {"start": [[0.1, 0.2, 0.3], [1, 1, 1]]}),
    "auto-fit": (lambda p: decay(p, 500), {}),
    "auto-sampled": (lambda p: decay(p, 30000), {"coarse_to_fine": True}),
    "auto-runs": (mixed, {"runs": 3}),
}


def write_search(project, name, **keys):
    make, swarm = SEARCHES[name]
    project.algorithm = None
    output = {"checkpoint": "run.ckpt", "history": "history.csv"}
    swarm = {"seed": 5, "size": 23, **swarm}
    project.job(**{**make(project), "swarm": swarm, "output": output, **keys})


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key != "seconds"}
    return [without_times(item) for item in value] if isinstance(value, list) else value


def record(project, result):
    """The parts of the result and the history that stopping and resuming must not change."""
    changing = ("devices", "cards", "warnings", "resumed_from", "job", "rows", "ranks")
    kept = {key: value for key, value in result.items() if key not in changing}
    return without_times([kept, project.history()])


def unbroken(project, **settings):
    """Runs the job without a stop, gives its record, and removes its checkpoint and history."""
    whole = record(project, project.run(**settings))
    (project.folder / "run.ckpt").unlink()
    (project.folder / "history.csv").unlink()
    return whole
