"""Runs a job on several MPI ranks of this machine."""

import os
import shutil

import numpy as np
import pytest
from project import STARLING, scalars

PROGRAM = f"{STARLING}-mpi"

MPIRUN = ["--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]
# Ranks that have a core each would spin while they wait, and keep it from the other tests.
MPIRUN += ["--mca", "mpi_yield_when_idle", "1"]

RUN = ["run", "job.json", "--json"]

needs_mpi = pytest.mark.skipif(
    not os.path.exists(PROGRAM) or not shutil.which("mpirun"), reason="no MPI"
)


def ranks(project, *extra_words, status=0):
    """Starts a rank for each list of further words."""
    words = [word for extra in extra_words for word in (":", "-n", "1", PROGRAM, *RUN, *extra)]
    return project.call(*MPIRUN, *words[1:], status=status, program="mpirun")


def write_fit(project, **keys):
    t = np.linspace(0, 1, 20001, dtype=np.float32)
    job = {
        "variables": scalars("a", "k"),
        "rows": project.rows(t=t, y=3 * np.exp(-2 * t)),
        "cost": {"expression": "a*exp(-k*t) - y", "least_squares": True},
        "swarm": {"size": 37, "seed": 1},
        "stop": {"iterations": 12},
    }
    project.job(**{**job, **keys})
