"""The Nth allocation, write and driver call fails, for every N of a small job."""

import itertools
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from project import EVALUATE, TIME_LIMIT, answer, scalars, slow
from searches import record, write_search

FAILING = str(Path(EVALUATE).with_name("failing"))
LINE = "real term(const real *x, const Row *r) { return x[0] * r->t + x[1] * W[1] - r->y; }"
OUTPUT = {"checkpoint": "run.ckpt", "history": "history.csv", "checkpoint_seconds": 0}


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


class Failing:
    """The program, which stays running between commands so that the sanitizer sees every leak."""

    def __init__(self, project, kind, *words):
        self.errors = open(project.folder / "errors", "w+")  # noqa: SIM115
        self.reader = open(self.errors.name)  # noqa: SIM115
        self.process = subprocess.Popen(
            ["timeout", str(4 * TIME_LIMIT), FAILING, kind, *words, "--json", "--quiet"],
            cwd=project.folder,
            env=project.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
        )
        self.files = None

    def said(self):
        return Path(self.errors.name).read_text()[-6000:]

    def perform(self, number):
        """Gives the status, the call that failed, and the document."""
        print(number, file=self.process.stdin, flush=True)
        lines = [self.process.stdout.readline()]
        while lines[-1] and not lines[-1].startswith("ended "):
            lines.append(self.process.stdout.readline())
        assert lines[-1], f"at {number}: {self.said()}"
        _, status, call, files = lines.pop().split()
        if "injected" in self.reader.read():
            call = "driver"
        self.files = self.files or files
        assert files == self.files, f"{call} {number} leaves a file open"
        return int(status), call, json.loads("".join(lines))

    def each(self, before=lambda: None):
        """Every failure in turn, after a run with none."""
        for number in itertools.count():
            before()
            status, call, document = self.perform(number)
            if number and call == "none":
                break
            assert status == document.get("error", {"status": 0})["status"], f"{call} {number}"
            yield f"{call} {number}", status, document
        self.process.communicate()
        assert self.process.returncode == 0, self.said()
        assert "double:" not in Path(self.errors.name).read_text()
        self.errors.close()
        self.reader.close()
        print(f"{number - 1} calls were failed")


@pytest.mark.parametrize("kind", ["allocation", "write"])
@pytest.mark.parametrize("name", [slow("fit"), "classic"])
def test_a_resumed_run_is_right_or_fails_cleanly_and_loses_nothing(project, kind, name):
    if name == "fit":
        write_fit(project, output={**OUTPUT, "report": "r.html"})
    else:
        write_search(project, name, stop={"iterations": 3}, output=OUTPUT, devices="cpu/1,cpu/1")
    project.run(stop__iterations=1)
    paths = [project.folder / "run.ckpt", project.folder / "history.csv"]
    saved = [path.read_bytes() for path in paths]
    whole = record(project, project.run("--resume"))

    def put_back():
        for path, content in zip(paths, saved, strict=True):
            path.write_bytes(content)

    failing, statuses = Failing(project, kind, "run", "job.json", "--resume"), set()
    for case, status, result in failing.each(put_back):
        statuses.add(status)
        if status:
            reason = "space" if kind == "write" else ("memory", "thread")
            assert any(word in result["error"]["message"] for word in np.ravel(reason)), case
            assert "best" not in result or result["best"]["cost"] >= whole[0]["best"]["cost"], case
        else:
            assert record(project, result) == whole, case
        if status and paths[0].read_bytes() != saved[0]:
            assert record(project, failing.perform(0)[2])[0] == whole[0], case
        assert [path.name for path in project.folder.glob("run.ckpt*")] == ["run.ckpt"], case
    assert statuses <= {0, 2, 3}
    assert len(statuses) > 1


@pytest.mark.parametrize("words", [("eval", "--at", "1,2"), ("inspect",)], ids=lambda w: w[0])
def test_other_commands_are_right_or_fail_cleanly(project, words):
    write_fit(project, output=None)
    words = (words[0], "d.csv" if words[0] == "inspect" else "job.json", *words[1:])
    right = project.call(*words, "--json").json
    for case, status, document in Failing(project, "allocation", *words).each():
        assert "memory" in str(document) or "thread" in str(document) or not status, case
        assert status or document == right or "memory" in str(document["warnings"]), case


def check_driver_failure(case, document, whole):
    message = document.get("error", {}).get("message")
    if message:
        assert document["error"]["status"] in (3, 4), case
        assert "a fault of the double" in message or "memory" in message, case
    else:
        assert answer(document) == whole, case


@pytest.mark.parametrize(("name", "result"), [("fit", 999), ("classic", 2)])
def test_a_driver_call_that_fails_gives_the_answer_or_a_clean_error(double, name, result):
    """999 is an unknown error, and 2 a lack of memory. The double reports leaks."""
    if name == "fit":
        write_fit(double, output=None, devices=["cuda:0", "cuda:1/2"])
    else:
        write_search(double, name, stop={"iterations": 1}, output={"checkpoint": "run.ckpt"})
    whole, checkpoint = answer(double.run()), double.folder / "run.ckpt"
    double.environment["DOUBLE_FAIL_WITH"] = str(result)
    cases = list(
        Failing(double, "driver", "run", "job.json").each(
            lambda: checkpoint.unlink(missing_ok=True)
        )
    )
    assert len(cases) > 40
    for case, _, document in cases:
        check_driver_failure(case, document, whole)
    for number in (1, 2, 3):  # which a process makes only once
        double.environment["DOUBLE_FAIL_CALL"] = str(number)
        assert "CUDA is unavailable" in double.refusal(status=3)
