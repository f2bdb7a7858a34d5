"""These tests load the package from the tree, and the library from the build folder."""

import os
import sys
from pathlib import Path

import pytest

PACKAGE_FOLDER = Path(__file__).resolve().parents[2] / "bindings" / "python"
BUILD = Path(os.environ.get("STARLING", PACKAGE_FOLDER.parents[1] / "build" / "starling")).parent

sys.path.insert(0, str(PACKAGE_FOLDER))
os.environ["STARLING_LIBRARY"] = str(BUILD / ".libs" / "libstarling.so")


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    """The stages of tests/run share one. A kernel's key lacks the double's sources, so its kernels
    are not kept."""
    if "STARLING_TEST_CACHE" in os.environ and "STARLING_CUDA_DRIVER" not in os.environ:
        return Path(os.environ["STARLING_TEST_CACHE"]) / "python"
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, kernel_cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STARLING_CACHE", str(kernel_cache))
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # a sanitizer would slow the compilers
