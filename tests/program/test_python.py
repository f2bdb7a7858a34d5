"""The Python package's manual and its wheel. Its other tests are in tests/python."""

import os
import re
import sys
import zipfile

import pytest
from project import LIBRARIES, ROOT, scalars, skip_if_sanitized

PYTHON = ROOT / "bindings" / "python"


def use_the_tree(project):
    project.environment.update(
        PYTHONPATH=str(PYTHON),
        PYTHONDONTWRITEBYTECODE="1",
        STARLING_LIBRARY=str(LIBRARIES / "libstarling.so"),
    )
    if preload := os.environ.get("STARLING_PRELOAD"):
        project.environment.update(LD_PRELOAD=preload, ASAN_OPTIONS="detect_leaks=0")


def python(project, *words):
    return project.call(*words, program=sys.executable)


def test_the_examples_in_the_manual_run(project):
    pytest.importorskip("scipy")
    use_the_tree(project)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)
    script = "\n".join(blocks)
    printed = python(project, project.write("examples.py", script)).stdout.splitlines()
    assert printed == re.findall(r"^ *print\(.*\)  # (.*)", script, re.M) and len(printed) > 5


def test_the_nvrtc_of_nvidias_package_is_used_unless_another_is_chosen(project):
    use_the_tree(project)
    fake = project.folder / "nvidia" / "cuda_nvrtc" / "lib" / "libnvrtc.so.12"
    fake.parent.mkdir(parents=True)
    fake.touch()
    code = "import os, starling; starling.devices(); print(os.environ['STARLING_NVRTC'], end='')"
    for chosen, wanted in (("", f"{fake}:"), ("mine.so", "mine.so")):
        project.environment["STARLING_NVRTC"] = chosen
        assert python(project, "-c", code).stdout == wanted


def test_a_build_without_a_system_package_names_it(project):
    project.write("hatchling.py", "import sys\nbuild = sys.modules['hatchling.build'] = sys\n")
    project.environment.update(PYTHONPATH=str(PYTHON), PKG_CONFIG_LIBDIR=str(project.folder))
    code = "import sys; sys.build_sdist = None; import backend; backend.build_wheel('.')"
    message = project.call("-B", "-c", code, program=sys.executable, status=1).stderr
    assert "apt-get install libcjson-dev" in message


USE_THE_WHEEL = """
import h5py, starling
with h5py.File("line.h5", "w") as file:
    file["y"] = [1.0, 3.0]
result = starling.minimize("a - y", {"a": (0, 9)}, rows="line.h5", least_squares=True, maxiter=9)
with h5py.File("line.h5") as file:
    assert abs(result.x[0] - file["y"][:].mean()) < 1e-6
print(starling.__version__, open("/proc/self/maps").read())
"""


@pytest.mark.slow
def test_pip_builds_a_self_contained_wheel(project, monkeypatch):
    skip_if_sanitized()  # pip makes a build of its own, so once is enough
    pytest.importorskip("pip")
    pytest.importorskip("h5py")
    monkeypatch.setattr("project.TIME_LIMIT", 600)
    for name in ("CC", "LDFLAGS", "PYTHONPATH", "STARLING_LIBRARY", "STARLING_NVRTC"):
        project.environment.pop(name, None)
    project.environment.update(CFLAGS="-O0", AUDITWHEEL_ZIP_COMPRESSION_LEVEL="0")
    python(project, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "-w", ".", ROOT)
    (wheel,) = project.folder.glob("starling_pso-*-py3-none-manylinux*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "starling/py.typed" in names
    assert "starling/licences/libcjson1.txt" in names or not os.path.exists("/etc/debian_version")
    python(project, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    programs = project.folder / "venv" / "bin"
    python(project, "-m", "pip", "--python", programs / "python", "install", "--no-deps", wheel)

    version, maps = project.call("-c", USE_THE_WHEEL, program=programs / "python").stdout.split(
        " ", 1
    )
    assert version in project.call("--version").stdout
    for library in ("libstarling", "libcjson", "libzip", "libhdf5"):
        assert re.search(rf"/venv/\S*/{library}", maps), library
    project.job(variables=scalars("a"), rows="line.h5", cost="(a - y)^2")
    found = project.call("eval", "job.json", "--at", "0", "--json", program=programs / "starling")
    assert found.json["cost"] == 10
    binary = zipfile.ZipFile(wheel).read("starling/libstarling.so.0")
    assert b"cuGetProcAddress" in binary and b"pip-build-env" not in binary
