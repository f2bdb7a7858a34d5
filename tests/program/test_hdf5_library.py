"""HDF5 files where locks fail, and in formats that the linked library does not know."""

import fcntl
import subprocess

import numpy as np
import pytest
from array_files import read_array, read_refusal, save

FAILING_FLOCK = """#include <errno.h>
#include <stdlib.h>
int flock(int file, int operation) { errno = atoi(getenv("FLOCK_ERRNO")); return -1; }
"""


def test_a_file_system_without_locks(project):
    source = project.write("flock.c", FAILING_FLOCK)
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-oflock.so", source], cwd=project.folder, check=True
    )
    project.environment["LD_PRELOAD"] = str(project.folder / "flock.so")
    project.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    project.environment.pop("HDF5_USE_FILE_LOCKING", None)
    for name, errno in (("plain.h5", "37"), ("packed73.mat", "524")):
        project.environment["FLOCK_ERRNO"] = errno
        assert read_array(project, save(project, name, y=np.ones(2)), "y")[1].tolist() == [1, 1]
    project.environment["HDF5_USE_FILE_LOCKING"] = "TRUE"
    assert "HDF5_USE_FILE_LOCKING=FALSE" in read_refusal(project, "plain.h5", "y")


def test_a_writers_lock_is_respected(project):
    project.environment.pop("HDF5_USE_FILE_LOCKING", None)
    with open(project.folder / save(project, "plain.h5", y=np.ones(2))) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError:
            pytest.skip("this file system has no locks")
        assert "open for writing in another program" in read_refusal(project, "plain.h5", "y")


def test_a_newer_format_is_called_that(project):
    path = project.folder / save(project, "plain.h5", y=np.ones(2), z=np.int16([3, 4]))
    whole = path.read_bytes()
    path.write_bytes(whole[:8] + b"\x09" + whole[9:])  # the version of the superblock
    assert "newer format" in read_refusal(project, "plain.h5", "y")
    start = whole.index(bytes([52, 11, 0, 52, 255, 3])) - 12  # of the type of a double
    path.write_bytes(whole[:start] + b"\x91" + whole[start + 1 :])
    assert "newer format" in read_refusal(project, "plain.h5", "y")
    assert read_array(project, "plain.h5", "z")[1].tolist() == [3, 4]
