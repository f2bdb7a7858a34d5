"""The example that uses the CUDA runtime on a pool's threads."""

import shutil

import numpy as np
import pytest
from project import LIBRARIES, ROOT, scalars, skip_if_sanitized


def build_example(project):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    skip_if_sanitized()
    links = [f"-L{LIBRARIES}", "-lstarling", "-Xlinker", f"-rpath={LIBRARIES}"]
    project.call(
        ROOT / "configs" / "workers.cu",
        f"-I{ROOT / 'include'}",
        *links,
        "-o",
        "workers",
        program="nvcc",
    )
    project.job(
        variables=scalars("a"),
        rows=project.rows(y=np.arange(5000.0)),
        cost="a",
        devices=project.devices,
    )


def test_a_tasks_error_reaches_the_caller(project):
    build_example(project)
    assert project.call("job.json", "y", program="./workers", status=4).stderr.startswith(
        "cpu/2: no CUDA"
    )


def test_the_runtime_sees_each_replica(gpu):
    build_example(gpu)
    lines = gpu.call("job.json", "y", program="./workers").stdout.splitlines()
    assert lines == [f"{name} 12497500" for name in gpu.devices]
