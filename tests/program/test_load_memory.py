"""A load takes little more host memory than the data."""

import sys

import numpy as np
import pytest
from array_files import FORMATS, save
from project import slow_except, vector

pytestmark = pytest.mark.usefixtures("unsanitized")

BYTES = 48 << 20

# A child's peak memory starts at its parent's size, so a small process starts the program.
WITH_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def peak_bytes(project, expected):
    project.wrapper = []
    assert project.eval(1)["cost"] == expected  # which also fills the kernel cache
    project.wrapper = [sys.executable, "-S", "-c", WITH_PEAK]
    return 1024 * int(project.call("eval", "job.json", "--at", 1, "--quiet").stderr)


def array_peak(project, name, depth, axes, **keys):
    """The peak memory of loading an array of `depth` MiB, whose values are quick to compress."""
    a = np.full((128, 128, depth, 4), 1 + 2j)
    a = a if axes == 3 else a.reshape(-1, 4)
    source = {"file": save(project, name, a=a), "row_axes": axes}
    code = "real term(const real *x, const Row *row) { return x[0] * row->a[3].im; }"
    project.job(variables=vector(1), rows={"a": source}, cost={"code": code}, **keys)
    return peak_bytes(project, a.size / 2)


@pytest.mark.parametrize(
    ("name", "axes"),
    slow_except(
        [*((name, 3) for name in FORMATS), ("v7.mat", 1), ("packed73.mat", 1)],
        ("packed.npz", 3),
        ("v7.mat", 3),
        ("packed73.mat", 1),
    ),
)
def test_the_replica_of_a_cpu_is_the_only_copy(project, name, axes):
    small, large = (array_peak(project, name, depth, axes) for depth in (1, 1 + (BYTES >> 20)))
    assert 0.9 * BYTES < large - small < 1.25 * BYTES


@pytest.mark.parametrize(
    "name", slow_except(["packed.npz", "v7.mat", "packed73.mat"], "packed.npz")
)
def test_a_gpu_needs_one_copy_on_the_host(double, name):
    """The double's device memory is the host's too."""
    small, large = (array_peak(double, name, depth, 3) for depth in (1, 1 + (BYTES >> 20)))
    assert large - small - BYTES < 1.25 * BYTES


def test_a_gpu_that_streams_a_part_needs_no_more(double):
    """Under this cap the device holds about half of the rows."""
    small, large = (
        array_peak(double, "packed73.mat", depth, 3, memory={"limit": "70MiB"})
        for depth in (1, 1 + (BYTES >> 20))
    )
    device = double.command("check")["devices"][0]
    assert 0.3 < device["streamed_rows"] / device["rows"] < 0.8
    assert large - small - device["total_bytes"] < 1.25 * BYTES


def test_parsed_text_is_given_back_as_the_replica_fills(project):
    peaks = []
    for rows in (1000, 1000 + BYTES // 16):
        project.write("a.csv", "a,b\n" + "1,2\n" * rows)
        project.job(variables=vector(1), rows="a.csv", cost="x[0]*a*b")
        peaks.append(peak_bytes(project, 2 * rows))
    assert 0.9 * BYTES < peaks[1] - peaks[0] < 1.25 * BYTES


def test_check_compares_checksums(project):
    path = project.folder / save(project, "packed.npz", a=np.arange(1e5))
    whole = path.read_bytes()
    path.write_bytes(whole[:90000] + bytes(8) + whole[90008:])
    project.job(variables=vector(1), rows={"a": path.name}, cost="x[0]*a")
    assert "damaged" in project.refusal(command="check")
