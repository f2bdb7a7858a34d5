"""Fixtures for the program's tests."""

import os

import pytest
from kernel_cache import cpu_cache, double_cache, precompile_double_header
from project import LIBRARIES, Project, skip_if_sanitized


@pytest.fixture(scope="session")
def environment():
    return {**os.environ, "STARLING_CACHE": str(cpu_cache())}


@pytest.fixture(scope="session")
def has_gpu(environment, tmp_path_factory):
    found = Project(tmp_path_factory.mktemp("probe"), environment).call("devices", "--json").json
    return any(d["name"] == "cuda:0" and "unavailable" not in d for d in found["devices"])


@pytest.fixture(scope="session")
def double_environment(tmp_path_factory):
    """The variables that put the test double in place of the CUDA driver and NVRTC."""
    library = LIBRARIES / "libdouble.so"
    if not library.exists():
        pytest.skip("the double needs the CUDA headers")
    folder = tmp_path_factory.mktemp("compiler")
    precompile_double_header(folder)
    return {
        "STARLING_CUDA_DRIVER": str(library),
        "STARLING_NVRTC": os.environ.get("STARLING_DOUBLE_NVRTC", str(library)),
        "STARLING_CACHE": str(double_cache()),
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
    }


@pytest.fixture
def project(request, tmp_path, environment):
    """A folder to work in, whose jobs run on the CPU."""
    cache = cpu_cache(request.path.name)
    return Project(tmp_path, environment | {"STARLING_CACHE": str(cache)})


@pytest.fixture
def unsanitized(project):
    """A project for a test that measures the program, or loads another library into it."""
    skip_if_sanitized()
    return project


@pytest.fixture
def double(project, double_environment):
    """A project whose jobs run on the test double of the driver."""
    project.environment.update(double_environment)
    project.devices = ["cuda:0", "cuda:1/2", "cuda:1/4"]
    return project


@pytest.fixture
def gpu(project, has_gpu):
    """A project whose jobs run on a real GPU."""
    if not has_gpu:
        pytest.skip("no GPU")
    project.devices = ["cuda:0", "cuda:0/16", "cuda:0/32"]
    return project


@pytest.fixture(params=["cpu", "double", "gpu"])
def backend(request):
    """Runs the test on the CPU, on the double and on a real GPU."""
    return request.getfixturevalue("project" if request.param == "cpu" else request.param)
