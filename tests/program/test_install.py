"""An installed copy: its symbols, its headers, pkg-config, and the examples built against it."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from octave_session import BINDING, Octave
from project import BUILD, ROOT, TIME_LIMIT

HEADER = ROOT / "include" / "starling" / "starling.h"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
UPTAKE = ROOT / "configs" / "uptake.json"


def output(*words, **variables):
    """An outer `make` must not pass its options on."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    done = subprocess.run(
        [*map(str, words)],
        env=inherited | variables,
        capture_output=True,
        text=True,
        timeout=TIME_LIMIT,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installed:
    """A copy under a temporary root, whichever folders were given to `configure`."""

    def __init__(self, root):
        if not (BUILD / "Makefile").exists():
            pytest.skip("the program is not in its build folder")
        self.root = root
        self.make("install")
        self.library = self.find("libstarling.so")

    def make(self, target):
        output("make", "-s", "-C", BUILD, target, f"DESTDIR={self.root}")

    def find(self, name):
        (path,) = (path for path in self.root.rglob(name) if path.is_file())
        return path

    def variables(self):
        return {
            "PKG_CONFIG_LIBDIR": str(self.find("starling.pc").parent),
            "PKG_CONFIG_PATH": "",
            "PKG_CONFIG_SYSROOT_DIR": str(self.root),
        }

    def pkg_config(self, *words):
        return output("pkg-config", *words, "starling", **self.variables()).split()

    def build(self, project, source):
        compiler = shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', '')}")
        flags = self.pkg_config("--cflags", "--libs")
        output(*compiler, "-std=c99", *STRICT, source, *flags, "-o", project.folder / "example")
        project.environment["LD_LIBRARY_PATH"] = str(self.library.parent)
        return lambda *words, status=0: project.call(*words, program="./example", status=status)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("root"))


def test_the_library_exports_the_headers_functions_each_with_a_version(installed):
    declared = re.findall(r"^STARLING_API [^(]*?(\w+)\(", HEADER.read_text(), re.MULTILINE)
    listed = re.findall(r"^    (\w+);", (ROOT / "src" / "starling.map").read_text(), re.MULTILINE)
    table = map(str.split, output("nm", "-D", "--defined-only", installed.library).splitlines())
    exported = [name.partition("@@") for _, kind, name in table if kind != "A"]
    assert [name for name, _, version in exported if not version] == [], "see src/starling.map"
    assert sorted(name for name, _, _ in exported) == sorted(declared) == sorted(listed)
    assert "[libstarling.so.0]" in output("readelf", "-d", installed.library)


def test_the_program_and_pkg_config_give_one_version(installed):
    (program,) = (p for p in installed.root.rglob("starling") if shutil.which(p))
    said = output(program, "--version", LD_LIBRARY_PATH=str(installed.library.parent))
    assert installed.pkg_config("--modversion") == said.split()[1:2]


def test_the_headers_compile_alone_as_c_and_as_cpp(installed):
    headers = [installed.find(name) for name in ("starling.h", "plugin.h")]
    flags = [
        *STRICT,
        "-Wshadow",
        "-Wconversion",
        "-fsyntax-only",
        *installed.pkg_config("--cflags"),
    ]
    for standard in ("c99", "c11"):
        output("cc", f"-std={standard}", "-Wstrict-prototypes", *flags, "-xc", *headers)
    for standard in ("c++11", "c++20") if shutil.which("c++") else ():
        output("c++", f"-std={standard}", *flags, "-xc++", *headers)


def test_the_run_example_is_the_manuals_and_gives_the_programs_answer(installed, project):
    source = ROOT / "examples" / "run.c"
    printed = re.search(r"```c\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL)
    assert printed[1] == source.read_text()
    run = installed.build(project, source)
    expected = project.call("run", UPTAKE, "--json", "--set", "swarm.seed=1").json
    assert run(UPTAKE).json["best"] == expected["best"]
    assert "absent.json" in run("absent.json", status=2).stderr
    assert "STARLING_0.1" in output("readelf", "-V", project.folder / "example")


def test_the_ask_and_tell_example_finds_the_minimum(installed, project):
    cost, _, *x = installed.build(project, ROOT / "examples" / "ask_tell.c")().stdout.split()
    assert float(cost) < 1e-12
    assert [float(value) for value in x] == pytest.approx([1, 1], abs=1e-5)


def test_the_arrays_example_fits_its_line(installed, project):
    found = installed.build(project, ROOT / "examples" / "arrays.c")().stdout.split()
    t, y = np.arange(5.0), [1.1, 2.9, 5.2, 6.8, 9.1]
    assert [float(found[1]), float(found[3])] == pytest.approx(np.polyfit(t, y, 1), rel=1e-5)


def test_the_sweep_example_agrees_with_separate_runs(installed, project):
    sweep = installed.build(project, ROOT / "examples" / "sweep.c")
    project.job(
        variables=[{"name": "a", "min": 0, "max": 500}],
        rows=str(UPTAKE.with_suffix(".csv")),
        cost="(a - y)^2",
        stop={"iterations": 3},
    )
    costs = [float(line.split()[-1]) for line in sweep("job.json", 4, 40).stdout.splitlines()]
    assert costs == [project.run(swarm__size=size)["best"]["cost"] for size in (4, 40)]
    assert "swarm.size" in sweep("job.json", 0, status=2).stderr


def test_the_installed_matlab_functions_build_and_run(installed, project):
    folder, library = installed.find("starling_build.m").parent, installed.library.parent
    names = [
        sorted(path.relative_to(top) for path in top.rglob("*.[chm]")) for top in (folder, BINDING)
    ]
    assert names[0] == names[1], "see bindings/matlab/build.am"
    session = Octave(project.environment | installed.variables(), folder).enter(project)
    session("starling_build('output', 'a folder')")
    session("assert(search(@(x) (x - 1)^2, 1, -5, 5, quiet()), 1, 1e-2)")
    assert str(library) in Path(f"/proc/{session.process.pid}/maps").read_text()
    session.close()


def test_uninstalling_leaves_nothing(tmp_path):
    Installed(tmp_path).make("uninstall")
    left = [path.relative_to(tmp_path) for path in tmp_path.rglob("*")]
    assert [p for p in left if not (tmp_path / p).is_dir() or p.name == "starling"] == []
