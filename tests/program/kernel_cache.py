"""Keeps the tests from compiling anything twice. Compiling is their largest cost."""

import hashlib
import os
import shlex
import shutil
import subprocess
import zlib
from pathlib import Path

from project import BUILD, ROOT

# Workers, runs and the sanitized build all share it. `make clean` removes it.
CACHE = Path(os.environ.get("STARLING_TEST_CACHE", BUILD / "test-cache"))
CPU_FOLDERS = 4
DOUBLE = ROOT / "tests" / "double"

# Those of tests/double/nvrtc.c. With others, g++ would ignore the precompiled header.
DOUBLE_OPTIONS = ["-std=c++20", "-O1", "-w", "-ffp-contract=off", "-fPIC", "-fno-strict-aliasing"]


def cpu_cache(test_file=""):
    """A folder holds 500 kernels, too few for the suite, so the files are spread over several.

    If a folder overflows, the next stage finds each kernel evicted just before it is needed."""
    return CACHE / f"cpu-{zlib.crc32(test_file.encode()) % CPU_FOLDERS}"


def double_cache():
    """The library's key for a kernel lacks the double's own sources, so the name has their hash."""
    sources = b"".join(path.read_bytes() for path in sorted(DOUBLE.iterdir()))
    return CACHE / f"double-{hashlib.sha256(sources).hexdigest()[:12]}"


def precompile_double_header(folder):
    """Writes a `c++` that uses a precompiled before.hpp, for the double to find on its PATH.

    Parsing that header takes a third of the time of each kernel."""
    compiler = shutil.which("c++")
    header = [DOUBLE / "before.hpp", "-o", folder / "before.hpp.gch"]
    subprocess.run([compiler, *DOUBLE_OPTIONS, "-xc++-header", *header], check=True)
    script = folder / "c++"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([compiler, "-I", str(folder)])} "$@"\n')
    script.chmod(0o755)
