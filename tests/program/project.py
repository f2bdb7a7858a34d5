"""Uses the program as a user would: a folder, a job in it, and commands."""

import csv
import json
import os
import re
import signal
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
STARLING = os.environ.get("STARLING", str(ROOT / "build" / "starling"))
BUILD = Path(STARLING).parent
LIBRARIES = BUILD / ".libs"
EVALUATE = str(BUILD / "tests" / "program" / "evaluate")
IS_SANITIZED = "STARLING_PRELOAD" in os.environ
TIME_LIMIT = 300  # seconds; only a guard against hangs, so it must allow for a busy machine


def slow(*values):
    """A case of a parametrised test that `./bootstrap test` leaves to `.ci/run`."""
    return pytest.param(*values, marks=pytest.mark.slow)


def slow_except(cases, *quick):
    """The cases of a sweep, of which `./bootstrap test` runs only those in `quick`."""
    assert all(case in cases for case in quick)
    return [
        case if case in quick else slow(*case) if isinstance(case, tuple) else slow(case)
        for case in cases
    ]


def skip_if_sanitized():
    if IS_SANITIZED:
        pytest.skip("needs a build without sanitizers")


def skip_repeat_if_sanitized(is_repeat=True):
    """For a long test whose paths through the library a shorter one takes under the sanitizers."""
    if IS_SANITIZED and is_repeat:
        pytest.skip("a shorter test takes the same paths under the sanitizers")


def leave_to_sanitizers(is_long=True):
    """For a long test that `.ci/run` goes on to run under the sanitizers, which see more."""
    will_follow = "STARLING_CI" in os.environ and not os.path.exists("/dev/nvidiactl")
    if is_long and will_follow and not IS_SANITIZED:
        pytest.skip("it runs under the sanitizers")


@cache
def unwrap(program):
    """Gives the binary behind one of libtool's wrapper scripts, and the folder of its library.

    The script takes twice as long as most commands. Any other program comes back with None."""
    path = Path(program)
    binary = path.parent / ".libs" / path.name
    if not path.is_absolute() or not binary.exists():
        return program, None
    script = path.read_text()
    libraries = re.search(r'LD_LIBRARY_PATH="(.+):\$LD_LIBRARY_PATH"', script)
    if not libraries or 'relink_command=""' not in script:
        return program, None
    return binary, libraries[1]


def vector(count, low=-2, high=2):
    return [{"name": "x", "count": count, "min": low, "max": high}]


def scalars(*names, low=-6, high=6):
    return [{"name": name, "min": low, "max": high} for name in names]


def answer(result):
    """The parts of a result that must not depend on the devices."""
    return {key: result[key] for key in ("best", "stop", "iterations", "evaluations", "nonfinite")}


def refuse_constant(word):
    raise ValueError(f"{word} is not JSON")


def restore_sigint():
    """For a child process, which inherits an ignored SIGINT if the suite is in the background."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout, parse_constant=refuse_constant)


class Project:
    def __init__(self, folder, environment):
        self.folder = folder
        self.environment = dict(environment)
        self.devices = ["cpu/2", "cpu/1", "cpu/1"]
        self.program = STARLING
        self.wrapper = []
        self.may_abandon = False  # whether the double may report leaked allocations
        self.algorithm = "classic"  # for jobs that name none; None leaves it to the program

    @property
    def is_double(self):
        return "STARLING_CUDA_DRIVER" in self.environment

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def rows(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        return {name: f"{name}.npy" for name in arrays}

    def job(self, **keys):
        """Writes job.json. A cost may be given as an expression, or with its `code`."""
        keys = {"devices": self.devices[:1], "swarm": {"seed": 1}, **keys}
        if isinstance(keys["swarm"], dict) and self.algorithm:
            keys["swarm"] = {"algorithm": self.algorithm, **keys["swarm"]}
        if isinstance(keys.get("cost"), str):
            keys["cost"] = {"expression": keys["cost"]}
        elif "code" in keys.get("cost", {}):
            cost = keys["cost"] = dict(keys["cost"])
            cost["file"] = self.write("cost.c", cost.pop("code"))
        self.write("job.json", json.dumps({k: v for k, v in keys.items() if v is not None}))

    def launcher(self, program):
        """Gives the file to execute for a program, and the environment to give it."""
        binary, libraries = unwrap(program)
        environment = dict(self.environment)
        if libraries:
            folders = [libraries, environment.get("LD_LIBRARY_PATH")]
            environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        if "mpi" in Path(program).name:  # Open MPI never frees some of its memory
            environment["ASAN_OPTIONS"] = "detect_leaks=0"
        return binary, environment

    def call(self, *words, status=0, program=None):
        """Runs the program to its end, which must have that status, or one of a list."""
        binary, environment = self.launcher(program or self.program)
        done = subprocess.run(
            [*self.wrapper, binary, *map(str, words)],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
            check=False,
        )
        assert done.returncode in np.ravel(status), done.stderr + done.stdout
        assert self.may_abandon or "double:" not in done.stderr
        return Finished(done.args, done.returncode, done.stdout, done.stderr)

    def start(self, *words, command="run", **options):
        """Starts the job, for a test that acts while it runs."""
        binary, environment = self.launcher(self.program)
        return subprocess.Popen(
            [binary, command, "job.json", "--json", *words],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            **{"stderr": subprocess.PIPE, "preexec_fn": restore_sigint, **options},
        )

    def command(self, name, *words, **settings):
        """Gives a command's JSON. A setting's key has __ for each dot."""
        for key, value in settings.items():
            words += ("--set", f"{key.replace('__', '.')}={json.dumps(value)}")
        return self.call(name, "job.json", "--json", *words).json

    def run(self, *words, **settings):
        return self.command("run", *words, **settings)

    def eval(self, *point, **settings):
        return self.command("eval", "--at", ",".join(repr(float(v)) for v in point), **settings)

    def refusal(self, *words, command="run", status=2):
        done = self.call(command, "job.json", "--json", *words, status=status)
        assert done.json["error"]["status"] == status
        return done.stderr

    def evaluate(self, points, *batch_sizes):
        """The points' costs through the C interface: a row for each size of batch."""
        np.asarray(points, np.float64).tofile(self.folder / "points")
        sizes = batch_sizes or (len(points),)
        self.call("job.json", "points", "costs", *sizes, program=EVALUATE)
        return np.fromfile(self.folder / "costs").reshape(len(sizes), len(points))

    def history(self, name="history.csv"):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))
