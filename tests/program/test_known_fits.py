"""Whole fits with known answers."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from project import ROOT, scalars

NIST = ROOT.parent / "shared" / "nist"
WORKLOADS = ROOT / "bench" / "workloads"


@pytest.mark.parametrize("name", ["Misra1a", "DanWood"])
def test_nist_certified_cost(project, name):
    if not NIST.is_dir():
        pytest.skip("NIST's data is not in ../shared/nist")
    certified = json.loads((NIST / "certified.json").read_text())[name]["cost"]
    for seed in range(1, 6):
        done = project.call("run", NIST / f"{name}.json", "--json", "--set", f"swarm.seed={seed}")
        assert done.json["best"]["cost"] == pytest.approx(certified, rel=1e-6)


@pytest.mark.parametrize("name", ["uptake", "uptake-worst"])
def test_example_recovers_its_parameters(project, name):
    done = project.call("run", ROOT / "configs" / f"{name}.json", "--json", "--set", "swarm.seed=1")
    planted = {"height": 240, "rate": 0.035, "offset": 12}
    assert done.json["best"]["variables"] == pytest.approx(planted, rel=0.05)


@pytest.mark.slow
def test_huber_recovers_its_parameters(project):
    subprocess.run(
        [sys.executable, WORKLOADS / "make_data.py", "huber", project.folder, "0.0005"], check=True
    )
    words = ["--set", "stop.iterations=1500", "--devices", "cpu"]
    for name in "ay":
        words += ["--set", f"rows.{name}={project.folder / name}.npy"]
    best = project.call("run", WORKLOADS / "huber.json", "--json", *words).json["best"]
    assert best["x"] == pytest.approx([*np.cos(np.arange(31)), 0.5], abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["project", "gpu"])
def test_the_last_row_of_four_gibibytes_counts(request, device):
    backend = request.getfixturevalue(device)
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < 10 * 2**30:
        pytest.skip("under 10 GiB of memory")
    sparse = np.lib.format.open_memmap(backend.folder / "y.npy", "w+", np.uint8, (2**32,))
    sparse[[0, 2**31, -1]] = 1, 10, 100
    del sparse
    backend.job(variables=scalars("a"), rows="y.npy", cost="a*y", precision="float32")
    assert backend.eval(2)["cost"] == 222
    (backend.folder / "y.npy").unlink()
