"""pip's build backend: builds the library and the program, and packs them with all that they need.

Hatchling packs the wheel, and auditwheel adds the system's libraries under names of their own, so
that they cannot clash with those of other packages, such as h5py's HDF5.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import hatchling.build
from hatchling.build import build_sdist

__all__ = ["build_sdist", "build_wheel"]

PACKAGE = Path("bindings/python/starling")
# What a build needs, with its Debian package.
PROGRAMS = {
    "autoreconf": "autoconf",
    "automake": "automake",
    "libtoolize": "libtool",
    "make": "make",
    "pkg-config": "pkg-config",
}
MODULES = {
    "libcjson": "libcjson-dev",
    "libzip": "libzip-dev",
    "hdf5": "libhdf5-dev",
    "zlib": "zlib1g-dev",
}


def check_system() -> None:
    compiler = (os.environ.get("CC") or "gcc").split()[0]
    programs = {**PROGRAMS, compiler: "gcc"}
    missing = {name: package for name, package in programs.items() if not shutil.which(name)}
    for name, package in MODULES.items():
        if "pkg-config" in missing or subprocess.call(["pkg-config", "--exists", name]):
            missing[name] = package
    if missing:
        sys.exit(
            f"Building Starling needs {', '.join(missing)}. On Debian or Ubuntu, run\n"
            f"    sudo apt-get install {' '.join(missing.values())}"
        )


def cuda_option() -> list[str]:
    """The headers of the build requirement. Without it, configure looks for a toolkit."""
    roots = (Path(folder, "nvidia", "cuda_runtime").absolute() for folder in sys.path)
    return [f"--with-cuda={root}" for root in roots if (root / "include/cuda.h").exists()][:1]


def copy_source(root: Path) -> None:
    """A checkout may have been configured in place, or hold gigabytes of data."""
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.o", "*.lo", "*.la", "workloads")
    root.mkdir()
    for path in Path().iterdir():
        if path.name in ("bindings", "include", "kernels", "share", "src", "tests", "examples"):
            shutil.copytree(path, root / path.name, ignore=left_out)
        elif path.suffix in (".ac", ".am", ".in", ".map", ".md", ".toml"):
            shutil.copy(path, root)


def run(*words: str | Path) -> None:
    if subprocess.call(words):
        sys.exit(f"Building Starling failed at: {' '.join(map(str, words))}")


def build_binaries() -> None:
    cuda = cuda_option()
    os.mkdir("m4")
    run("autoreconf", "--install")
    run("./configure", "--quiet", "--without-mpi", "--disable-dependency-tracking", *cuda)
    # The library must never look for NVRTC in pip's temporary folder.
    if cuda:
        header = Path("config.h")
        header.write_text(re.sub(r'(CUDA_ROOT) ".*"', r'\1 "/usr/local/cuda"', header.read_text()))
    run("make", "-s", f"-j{len(os.sched_getaffinity(0))}", "starling")
    for built, name in (("libstarling.so.0", "libstarling.so.0"), ("starling", "program")):
        run("strip", "--strip-unneeded", "-o", PACKAGE / name, f".libs/{built}")
    run("patchelf", "--set-rpath", "$ORIGIN", PACKAGE / "program")


def add_licences() -> None:
    """Those of the libraries that auditwheel will add, where Debian's packages hold them."""
    if not shutil.which("dpkg-query"):
        return
    folder = PACKAGE / "licences"
    shutil.copytree("/usr/share/common-licenses", folder)
    linked = subprocess.check_output(["ldd", PACKAGE / "libstarling.so.0"], text=True)
    patterns = [f"*/{Path(path).resolve().name}" for path in re.findall(r"=> (/\S+)", linked)]
    owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True)
    for package in set(re.findall(r"^([\w.+-]+):", owners.stdout, re.MULTILINE)):
        with contextlib.suppress(FileNotFoundError):
            shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    check_system()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        root, repaired = Path(folder, "source"), Path(folder, "repaired")
        copy_source(root)
        destination = Path(wheel_directory).absolute()
        stack.callback(os.chdir, Path.cwd())
        os.chdir(root)
        build_binaries()
        add_licences()
        bare = Path(folder, hatchling.build.build_wheel(folder))
        run(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", repaired, bare)
        (wheel,) = repaired.iterdir()
        shutil.copy(wheel, destination)
        return wheel.name
