"""The checkpoint file: its layout, its lock, and the changes to a job that it detects."""

import os
import resource
import signal
import struct
import time

import numpy as np
import pytest
from project import Finished, answer, scalars
from searches import record, unbroken, write_search

CODE = """
#include "scale.h"
real term(const real *x, const Row *row) { return SCALE * (x[0] * row->t + x[1] * W[1] - C); }
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def checksum(content):
    """The checkpoint's checksum, as docs/reliability.md defines it."""

    def step(state, word):
        state = (state ^ word) * 0x9E3779B97F4A7C15 % 2**64
        return state ^ state >> 32

    whole = len(content) // 8 * 8
    state = step(0, len(content))
    for word in [w for (w,) in struct.iter_unpack("<Q", content[:whole])] + list(content[whole:]):
        state = step(state, word)
    return state


@pytest.fixture
def saved(project):
    project.write("scale.h", "#define SCALE 2\n")
    write_search(
        project,
        "classic",
        variables=scalars("a", "b"),
        rows=project.rows(t=np.arange(40000.0)),
        tables=project.rows(W=np.ones(3)),
        constants={"C": 1},
        cost={"code": CODE, "least_squares": True},
        stop={"iterations": 3},
    )
    project.run()
    return project


def refusal_that_keeps_the_files(project, *words):
    paths = [project.folder / "run.ckpt", project.folder / "history.csv"]
    before = [path.read_bytes() for path in paths]
    message = project.refusal(*words)
    assert [path.read_bytes() for path in paths] == before
    return message


def test_the_file_layout_is_as_documented(saved):
    data = (saved.folder / "run.ckpt").read_bytes()
    frame = (b"STARCKPT", 5, len(data) - 32, checksum(data[32:]), 5)
    assert struct.unpack_from("<8sQQQQ", data) == frame
    assert [path.name for path in saved.folder.glob("run.ckpt*")] == ["run.ckpt"]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("variables.b.max=7", "variables.b"),
        ("variables.b.type=integer", "variables.b"),
        ("variables.b.name=c", "the list of variables, variables.b, variables.c"),
        ("constants.C=2", "constants.C"),
        ("cost.least_squares=false", "cost.least_squares"),
        ('constraints=["a < b"]', "constraints"),
        ("swarm.size=24", "swarm.size"),
        ("swarm.seed=6", "swarm.seed"),
        ("swarm.social=1", "swarm.social"),
        ("precision=float32", "precision, the data in rows.t, the data in tables.W"),
    ],
)
def test_a_changed_job_is_refused_by_name(saved, setting, named):
    message = refusal_that_keeps_the_files(saved, "--resume", "--set", setting)
    assert f"has changed since it was written: {named}. " in message


def test_changed_files_are_refused_by_name(saved):
    t = np.arange(40000.0)
    t[-1] = np.nextafter(t[-1], 0)
    saved.rows(t=t)
    assert "written: the data in rows.t. " in refusal_that_keeps_the_files(saved, "--resume")
    saved.rows(t=np.roll(np.arange(40000.0), 8192))
    assert "written: the data in rows.t. " in refusal_that_keeps_the_files(saved, "--resume")
    saved.rows(t=np.arange(40000.0), W=np.ones((3, 1))[:, 0] * 2)
    assert "written: the data in tables.W. " in refusal_that_keeps_the_files(saved, "--resume")
    saved.rows(W=np.ones(3))
    saved.write("scale.h", "#define SCALE 3\n")
    assert "the cost's file scale.h. " in refusal_that_keeps_the_files(saved, "--resume")
    saved.write("scale.h", "#define SCALE 2\n")
    assert saved.run("--resume", swarm__social=1.49618, cost__prune=False)["resumed_from"] == 3


def test_a_run_without_resume_does_not_overwrite(saved):
    assert "holds an earlier run" in refusal_that_keeps_the_files(saved)


def test_a_damaged_or_foreign_file_is_refused_and_kept(saved):
    path = saved.folder / "run.ckpt"
    good = path.read_bytes()
    short = good[32:-8]
    for data, reason in [
        (good[:-1], "damaged"),
        (good[:20], "damaged"),
        (good + b"\0", "damaged"),
        (good[:900] + bytes([good[900] ^ 4]) + good[901:], "checksum is wrong"),
        (good[:16] + struct.pack("<QQ", len(short), checksum(short)) + short, "damaged"),
        (good[:8] + struct.pack("<Q", 6) + good[16:], "version 6"),
        (b"my notes\n", "not a checkpoint"),
    ]:
        path.write_bytes(data)
        assert reason in refusal_that_keeps_the_files(saved, "--resume")


def test_resuming_with_no_checkpoint_starts_fresh_and_says_so(project):
    write_search(project, "auto", stop={"iterations": 5})
    whole = unbroken(project)
    done = project.call("run", "job.json", "--json", "--resume")
    assert "there is no checkpoint run.ckpt yet, so starting fresh" in done.stderr
    assert "resumed_from" not in done.json
    assert record(project, done.json) == whole


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"resume": True}, "resuming needs output.checkpoint"),
        ({"checkpoint_seconds": 5}, "needs output.checkpoint"),
        ({"checkpoint": "absent/c"}, "output.checkpoint: cannot write absent/c"),
        ({"checkpoint": "/proc/c"}, "output.checkpoint: cannot write /proc/c"),
        ({"report": "absent/r.html"}, "output.report: cannot write absent/r.html"),
        ({"checkpoint": "."}, "Is a directory"),
        ({"checkpoint": "/dev/null"}, "not a regular file"),
        ({"checkpoint": "job.json"}, "would overwrite job.json"),
        ({"checkpoint": "cost.c"}, "would overwrite cost.c"),
        ({"checkpoint": "a", "history": "./a"}, "both need"),
        ({"checkpoint": "a", "history": "a.lock"}, "both need a.lock"),
        ({"report": "a", "history": "a.new"}, "both need a.new"),
    ],
)
def test_bad_outputs_are_found_before_the_search(project, output, message):
    project.job(variables=scalars("x"), cost={"code": "real cost(const real *x) { return *x; }"})
    project.job(variables=scalars("x"), cost={"file": "cost.c"}, output=output)
    done = project.call("run", "job.json", "--json", status=2)
    assert message in done.stderr
    assert "best" not in done.json


def test_two_runs_cannot_share_a_checkpoint(project):
    write_search(project, "auto", stop={"seconds": 60})
    history = project.folder / "history.csv"
    with project.start() as first:
        wait_for(lambda: history.exists() and history.stat().st_size > 1000)
        for words in ((), ("--resume",)):
            assert "another run is using it" in project.refusal(*words)
        first.terminate()
        last = Finished([], 0, first.communicate()[0], "").json["iterations"]
    assert [int(row["iteration"]) for row in project.history()] == list(range(last + 1))


@pytest.mark.parametrize("name", ["classic", "auto-sampled"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGXCPU, signal.SIGKILL])
def test_a_run_that_is_signalled_resumes_to_the_same_bits(project, name, number):
    output = {"checkpoint": "run.ckpt", "history": "history.csv"}
    if number == signal.SIGKILL:
        output["checkpoint_seconds"] = 0
    write_search(project, name, stop={"seconds": 60}, output=output)
    awaited = project.folder / ("run.ckpt" if number == signal.SIGKILL else "history.csv")
    with project.start() as process:
        wait_for(awaited.exists)
        process.send_signal(number)
        printed = process.communicate()[0]
    stop = {"iterations": len(project.history()) + 20}
    result = project.run("--resume", stop=stop, output__checkpoint_seconds=60)
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert result["resumed_from"] == Finished([], 0, printed, "").json["iterations"]
    resumed = record(project, result)
    os.remove(project.folder / "run.ckpt")
    assert resumed == unbroken(project, stop=stop, output__checkpoint_seconds=60)


def test_a_history_that_ran_ahead_is_cut_back_and_a_lost_one_is_warned_of(project):
    write_search(project, "auto", stop={"iterations": 30})
    whole = unbroken(project)
    project.run(stop__iterations=10)
    checkpoint, history = project.folder / "run.ckpt", project.folder / "history.csv"
    earlier = checkpoint.read_bytes()
    project.run("--resume", stop__iterations=20)
    history.write_bytes(history.read_bytes()[:-9].replace(b"\n", b"\r\n"))
    checkpoint.write_bytes(earlier)
    (project.folder / "run.ckpt.new").write_bytes(earlier[:100])
    assert record(project, project.run("--resume")) == whole
    checkpoint.write_bytes(earlier)
    history.unlink()
    assert "lacks iterations 0 to 10" in project.run("--resume")["warnings"][0]
    assert project.history()[0]["iteration"] == "11"


def test_a_full_disk_keeps_the_last_checkpoint_and_the_result(project):
    """A limit on file size simulates the full disk. The compiled kernel is within that limit."""
    swarm = {"algorithm": "classic", "seed": 1, "size": 9000}
    output = {"checkpoint": "run.ckpt", "checkpoint_seconds": 0}
    write_search(project, "classic", swarm=swarm, stop={"iterations": 9}, output=output)
    whole = project.run(output=None)
    project.run(stop__iterations=2)
    before = (project.folder / "run.ckpt").read_bytes()
    limit = (len(before) // 2,) * 2
    with project.start(
        "--resume", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    ) as process:
        printed, said = process.communicate()
    assert process.returncode == 2
    assert "File too large. The search goes on" in said
    assert answer(Finished([], 0, printed, "").json) == answer(whole)
    assert (project.folder / "run.ckpt").read_bytes() == before
    assert [path.name for path in project.folder.glob("run.ckpt*")] == ["run.ckpt"]


def test_a_link_to_the_checkpoint_stays_a_link(saved):
    (saved.folder / "link").symlink_to("run.ckpt")
    saved.run("--resume", output__checkpoint="link", stop__iterations=5)
    assert saved.run("--resume", stop__iterations=6)["resumed_from"] == 5


def test_a_link_to_a_checkpoint_that_is_yet_to_be_made_is_followed(project):
    write_search(project, "auto", stop={"iterations": 1})
    (project.folder / "scratch").mkdir()
    (project.folder / "run.ckpt").symlink_to("scratch/far.ckpt")
    project.run()
    assert [path.name for path in (project.folder / "scratch").iterdir()] == ["far.ckpt"]


def test_the_history_of_another_run_is_not_continued(saved):
    saved.run(swarm__seed=6, output={"history": "history.csv"})
    assert "is not that of the checkpoint's run" in refusal_that_keeps_the_files(saved, "--resume")
    saved.write("history.csv", "my,notes\n")
    assert "is not that of the checkpoint's run" in refusal_that_keeps_the_files(saved, "--resume")


def use_compiler(project, before=""):
    path = project.folder / project.write("compiler", f'#!/bin/sh\n{before}\nexec cc "$@"')
    path.chmod(0o755)
    project.environment["STARLING_CC"] = str(path)


def test_data_that_changes_after_it_was_compared_is_refused(saved):
    """The cost is compiled between the comparison and the load."""
    saved.rows(other=np.ones(40000))
    use_compiler(saved, before=f"cat {saved.folder}/other.npy >{saved.folder}/t.npy")
    assert "t.npy has changed since it was opened" in refusal_that_keeps_the_files(
        saved, "--resume"
    )


def test_another_compiler_is_warned_of(saved):
    assert not saved.run("--resume")["warnings"]
    use_compiler(saved)
    assert "device or compiler" in saved.run("--resume")["warnings"][0]
