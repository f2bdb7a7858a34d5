"""Other people's hosts: their compilers, OpenMP settings and file systems."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from project import LIBRARIES, ROOT, Finished, answer, scalars


def write_small(project, **keys):
    rows = project.rows(t=np.linspace(0, 1, 999))
    job = {"cost": "(tanh(a*t) - 0.5)^2", "stop": {"iterations": 3}, **keys}
    project.job(variables=scalars("a"), rows=rows, **job)


def use_compiler(project, script):
    path = project.folder / project.write("compiler", f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    project.environment.update(STARLING_CC=str(path), STARLING_CACHE="off")


def build_library(project, name, code):
    words = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", project.folder / name]
    subprocess.run(words, input=code, text=True, check=True)
    return str(project.folder / name)


def test_a_compiler_with_an_older_glibc_gives_the_same_bits(project):
    """Like conda's, this one finds a maths library of its own that has no vector functions."""
    write_small(project)
    usual = project.run()
    project.write("libm.so", "INPUT(-l:libm.so.6)")
    use_compiler(project, f'exec cc -L"{project.folder}" "$@"')
    assert answer(project.run()) == answer(usual)


@pytest.mark.parametrize(
    ("number", "script", "words"),
    [
        (signal.SIGINT, "exec sleep 99", ["run"]),
        (signal.SIGTERM, "sleep 99", ["run"]),
        (signal.SIGINT, "exec sleep 99", ["check"]),
        (signal.SIGINT, "exec sleep 99", ["eval", "--at", "1"]),
    ],
    ids=["SIGINT", "SIGTERM-under-a-script", "check", "eval"],
)
def test_a_signal_during_compilation_ends_the_run_as_interrupted(project, number, script, words):
    write_small(project)
    (project.folder / "temporary").mkdir()
    project.environment["TMPDIR"] = str(project.folder / "temporary")
    use_compiler(project, f'touch "$TMPDIR/part.o"; trap "exit 143" TERM; {script}')
    process = project.start(*words[1:], command=words[0], start_new_session=True)
    while process.poll() is None and not is_running("sleep", process.pid):
        time.sleep(0.005)
    os.killpg(process.pid, number)
    done = Finished(None, None, *process.communicate())
    assert process.returncode == 128 + number
    assert done.json["error"]["message"] == "stopped while compiling the cost"
    assert not list((project.folder / "temporary").iterdir())


def is_running(name, session):
    for path in Path("/proc").glob("[0-9]*/comm"):
        try:
            if os.getsid(int(path.parent.name)) == session and path.read_text() == f"{name}\n":
                return True
        except OSError:
            continue
    return False


def test_a_compiler_that_is_killed_is_not_blamed_on_the_cost(project):
    write_small(project)
    use_compiler(project, "kill -KILL $$")
    assert "ended by signal 9" in project.refusal(status=3)


@pytest.mark.parametrize("reason", [errno.ENOLCK, errno.ENOSYS, 524])
def test_a_file_system_without_locks_gives_only_a_warning(unsanitized, reason):
    project = unsanitized
    write_small(project, output={"checkpoint": "run.ckpt", "history": "history.csv"})
    unbroken = project.run(output=None, stop__iterations=6)
    code = f"#include <errno.h>\nint flock(int file, int how) {{ errno = {reason}; return -1; }}\n"
    project.environment["LD_PRELOAD"] = build_library(project, "no_locks.so", code)
    (warning,) = project.run()["warnings"]
    assert "cannot be locked here" in warning
    assert answer(project.run("--resume", stop__iterations=6)) == answer(unbroken)
    assert len(project.history()) == 7
    assert not (project.folder / "run.ckpt.lock").exists()


BINDINGS = [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}]


@pytest.mark.parametrize("binding", BINDINGS, ids=lambda binding: next(iter(binding)))
def test_openmp_binding_leaves_every_thread_all_the_cores(project, binding):
    write_small(project, devices=["cpu/2", "cpu/1"], stop={"seconds": 99, "iterations": 10**9})
    project.environment.update(binding)
    process = project.start()
    assert "iteration" in process.stderr.readline()
    masks = [os.sched_getaffinity(int(task)) for task in os.listdir(f"/proc/{process.pid}/task")]
    process.terminate()
    process.communicate()
    assert len(masks) >= 4
    assert all(mask == os.sched_getaffinity(0) for mask in masks)


def test_openmp_binding_leaves_python_all_the_cores(unsanitized):
    unsanitized.environment.update(
        OMP_PROC_BIND="true",
        PYTHONPATH=str(ROOT / "bindings" / "python"),
        PYTHONDONTWRITEBYTECODE="1",
        STARLING_LIBRARY=str(LIBRARIES / "libstarling.so"),
    )
    code = "import os, starling; starling.devices(); print(sorted(os.sched_getaffinity(0)))"
    assert unsanitized.call("-c", code, program=sys.executable).json == sorted(
        os.sched_getaffinity(0)
    )
