"""The Nth allocation, write and driver call fails, for every N of a small job.

The command must then give the right answer, or report the very failure that was injected."""

import itertools
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from product_costs import SHAPES
from project import BUILD, TIME_LIMIT, answer, leave_to_sanitizers, scalars, slow
from reports import embedded_result
from searches import record, write_search

FAILING = BUILD / "tests" / "program" / "failing"
LINE = "real term(const real *x, const Row *r) { return x[0] * r->t + x[1] * W[1] - r->y; }"
OUTPUT = {"checkpoint": "run.ckpt", "history": "history.csv", "checkpoint_seconds": 0}

# What may come before a message's reason: the job's file, a key, an iteration or a device.
CONTEXT = r"(?:(?:in iteration \d+|[\w.:/\[\]]+)[:,] )*"
SIZE = r"[\d.]+ \w*B"
ALLOCATION_REASONS = {
    "pthread_create": "cannot start a thread: Resource temporarily unavailable",
    "mmap": f"out of memory: {SIZE} more is needed beside {SIZE}, and this machine has {SIZE}",
}
# How a message names a function of the double that serves several of the driver's.
DRIVER_NAMES = {
    "launch": "cuLaunch(Cooperative)?Kernel",
    "MemcpyAsync": "cuMemcpy(Peer)?Async",
    "StreamSynchronize": "(cuStreamSynchronize|a kernel or copy)",
}


class Outcome(NamedTuple):
    """One performance of a command, with its `number`th call failing."""

    number: int
    call: str  # the function that failed, or "none"
    file: str  # what a failed write went to
    status: int
    document: dict

    def __str__(self):
        return f"call {self.number}, {self.call} {self.file}: status {self.status}, {self.message}"

    @property
    def message(self):
        return self.document.get("error", {}).get("message", "")


class Injector:
    """Runs failing.c, which stays alive between commands so that the sanitizer sees every leak."""

    def __init__(self, project, kind, *words):
        self.log = project.folder / "errors"
        self.log_read = 0
        self.open_files = None
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                ["timeout", str(4 * TIME_LIMIT), FAILING, kind, *words, "--json", "--quiet"],
                cwd=project.folder,
                env=project.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def new_stderr(self):
        with open(self.log, "rb") as log:
            log.seek(self.log_read)
            text = log.read()
        self.log_read += len(text)
        return text.decode(errors="replace")

    def perform(self, number):
        """Performs the command once. With a number of 0 nothing fails."""
        print(number, file=self.process.stdin, flush=True)
        lines = [self.process.stdout.readline()]
        while lines[-1] and not lines[-1].startswith("ended "):
            lines.append(self.process.stdout.readline())
        stderr = self.new_stderr()
        assert lines[-1], f"the program ended at call {number}: {stderr}"
        _, status, call, open_files, file = lines.pop().rstrip("\n").split(" ", 4)
        if injected := re.search(r"injected in (\w+)", stderr):
            call = injected[1]
        outcome = Outcome(number, call, file, int(status), json.loads("".join(lines)))

        self.open_files = self.open_files or open_files
        assert open_files == self.open_files, f"a file is left open by {outcome}"
        assert outcome.status == outcome.document.get("error", {"status": 0})["status"], outcome
        assert not outcome.status or f"starling: {outcome.message}\n" in stderr, outcome
        assert "double:" not in stderr, outcome
        return outcome

    def sweep(self, before=lambda: None):
        """Gives the outcome of each call's failure in turn. `before` prepares each command."""
        before()
        assert self.perform(0).status == 0
        for number in itertools.count(1):
            before()
            outcome = self.perform(number)
            if outcome.call == "none":
                break
            yield outcome
        self.process.communicate()
        stderr = self.new_stderr()
        assert self.process.returncode == 0 and "double:" not in stderr, stderr
        print(f"{number - 1} calls were failed")


def assert_reports_allocation(outcome):
    reason = ALLOCATION_REASONS.get(outcome.call, "out of host memory")
    assert outcome.status == 3, outcome
    assert re.fullmatch(CONTEXT + reason, outcome.message), outcome


def assert_reports_write(outcome):
    found = re.fullmatch(CONTEXT + "cannot write (.+): No space left on device", outcome.message)
    assert outcome.status == 2 and found, outcome
    # A file is replaced by writing a draft with a longer name, and then syncing its folder.
    named, failed = Path(found[1]), Path(outcome.file)
    assert failed.name.startswith(named.name) or (failed / named.name).exists(), outcome


def assert_warnings_name_the_failure(outcome, kind):
    """A checkpoint or history that cannot be written does not end the search at once."""
    reason = {"write": "No space left on device"}.get(kind, "out of host memory|Cannot allocate")
    for warning in outcome.document.get("warnings", []):
        if outcome.call == "fopen" and "another kind of device or compiler" in warning:
            continue  # /proc/cpuinfo could not be read, so the processor is not recognised
        pattern = rf"output\.(checkpoint|history)\b.*({reason}).*\. The search goes on.*"
        assert re.fullmatch(pattern, warning), outcome


def write_fit(project, **keys):
    project.write("d.csv", "t,y\n0,1\n1,3\n2,4\n3,8\n")
    write_search(
        project,
        "auto",
        variables=scalars("a", "b"),
        rows="d.csv",
        tables=project.rows(W=np.ones(2)),
        cost={"code": LINE, "least_squares": True},
        constraints=["a + b <= 3"],
        swarm={"seed": 1, "size": 12},
        stop={"iterations": 3},
        **{"output": OUTPUT, **keys},
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        slow("fit", "allocation"),
        ("fit", "write"),
        slow("classic", "allocation"),
        ("classic", "write"),
    ],
)
def test_a_resumed_run_is_right_or_reports_the_failure_and_loses_nothing(project, name, kind):
    leave_to_sanitizers(kind == "allocation")
    if name == "fit":
        write_fit(project, output={**OUTPUT, "report": "r.html"})
    else:
        write_search(project, name, stop={"iterations": 3}, output=OUTPUT, devices="cpu/1,cpu/1")
    project.run(stop__iterations=1)
    checkpoint, report = project.folder / "run.ckpt", project.folder / "r.html"
    saved = {path: path.read_bytes() for path in (checkpoint, project.folder / "history.csv")}
    expected = record(project, project.run("--resume"))

    def restore_files():
        report.unlink(missing_ok=True)
        for path, content in saved.items():
            path.write_bytes(content)

    injector, reported = Injector(project, kind, "run", "job.json", "--resume"), set()
    for outcome in injector.sweep(restore_files):
        result = outcome.document
        assert_warnings_name_the_failure(outcome, kind)
        if outcome.status:
            reported.add(outcome.call)
            (assert_reports_write if kind == "write" else assert_reports_allocation)(outcome)
            lowest = expected[0]["best"]["cost"]
            assert "best" not in result or result["best"]["cost"] >= lowest, outcome
            if checkpoint.read_bytes() != saved[checkpoint]:
                assert record(project, injector.perform(0).document)[0] == expected[0], outcome
        else:
            assert record(project, result) == expected, outcome
            assert name != "fit" or embedded_result(report)["best"] == result["best"], outcome
        assert list(project.folder.glob("run.ckpt*")) == [checkpoint], outcome
    essential = {"write", "fflush"} if kind == "write" else {"malloc", "mmap", "pthread_create"}
    assert reported >= essential


@pytest.mark.parametrize("command", [slow("eval job.json --at 1,2"), "inspect d.csv"])
def test_other_commands_are_right_or_report_the_failed_allocation(project, command):
    leave_to_sanitizers(command.startswith("eval"))
    write_fit(project, output=None)
    expected, errors = project.call(*command.split(), "--json").json, 0
    for outcome in Injector(project, "allocation", *command.split()).sweep():
        if outcome.status:
            errors += 1
            assert_reports_allocation(outcome)
        elif command.startswith("inspect") and outcome.document != expected:
            # Counting the rows is optional, so a failure there is only a warning.
            assert outcome.document["warnings"] == ["out of host memory"], outcome
            assert outcome.document["columns"] == expected["columns"], outcome
        else:
            assert outcome.document == expected, outcome
    assert errors > 50


@pytest.mark.slow
def test_a_rewritten_term_is_right_or_reports_the_failed_allocation(project):
    leave_to_sanitizers()
    SHAPES["101 features"](20).write(project)
    words = ["eval", "job.json", "--at", ",".join(["0.5"] * 102)]
    expected = project.call(*words, "--json").json
    for outcome in Injector(project, "allocation", *words).sweep():
        if outcome.status:
            assert_reports_allocation(outcome)
        else:
            assert outcome.document == expected, outcome


@pytest.mark.parametrize(("name", "code", "status"), [slow("fit", 999, 4), ("classic", 2, 3)])
def test_a_failed_driver_call_is_harmless_or_is_reported_by_name(double, name, code, status):
    """The driver's code 999 is an unknown error, and 2 a lack of memory."""
    leave_to_sanitizers(name == "fit")
    if name == "fit":
        write_fit(double, output=None, devices=["cuda:0", "cuda:1/2"])
    else:
        write_search(double, name, stop={"iterations": 1}, output={"checkpoint": "run.ckpt"})
    expected, checkpoint, errors = answer(double.run()), double.folder / "run.ckpt", 0
    double.environment["DOUBLE_FAIL_WITH"] = str(code)
    injector = Injector(double, "driver", "run", "job.json")
    for outcome in injector.sweep(lambda: checkpoint.unlink(missing_ok=True)):
        if outcome.status:
            errors += 1
            call = DRIVER_NAMES.get(outcome.call, f"cu{outcome.call}")
            reason = rf"cuda:[\d/]+: a fault of the double \(error {code} in {call}\)"
            assert outcome.status == status, outcome
            assert re.fullmatch(CONTEXT + reason, outcome.message), outcome
        else:
            assert answer(outcome.document) == expected, outcome
    assert errors > 20


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_driver_that_fails_to_start_is_reported_by_name(double, number):
    """A process makes these calls only once, so a sweep within one process does not reach them."""
    double.job(variables=scalars("a"), cost="a")
    double.environment.update(DOUBLE_FAIL_CALL=str(number), DOUBLE_FAIL_WITH="999")
    injected, message = double.refusal(status=3).splitlines()
    reason = f"a fault of the double (error 999 in cu{injected.removeprefix('injected in ')})"
    assert message == f"starling: cuda:0: CUDA is unavailable: {reason}"
