"""Costs that crash or hang, and signals at bad times."""

import os
import signal
import subprocess
import time

import pytest
from project import ROOT, Finished, answer, scalars
from searches import record, unbroken, write_search

# If FAULT_ON is set, this fails near the optimum, which the first iterations do not reach.
COST = """char *getenv(const char *); void abort(void);
static real recurse(real at) { volatile real room[99] = {at}; return recurse(*room) + room[1]; }
real %s
{
    volatile long zero = 0;
    const real miss = fabs(x[0] - 1) + fabs(x[1] + 2);
    if (miss < 1e-3 && getenv("FAULT_ON"))
        %s;
    return miss;
}
"""
FAULTS = {
    "access": ("return ((volatile real *)zero)[2]", "bad access to address 0x10, at cost.c:8."),
    "division": ("return (long)x[0] * 99 / zero", "division of integers, as by zero, at cost.c:8"),
    "abort": ("abort()", "aborted, at cost.c:8"),
    "recursion": ("return recurse(miss)", "at cost.c:2. Look for an index"),
    "array": ("{ volatile char a[zero + (1L << 28)]; return *a = 1; }", "a huge local array"),
    "loop": ("while (!zero) ", "hung for over 0.5 s, at cost.c:8. "),
}
PLUGIN = """#include <starling/plugin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static int batches;
static int begin(const starling_plugin_device *device, void **state, char *message) { return 0; }
static int evaluate(void *state, const starling_plugin_batch *batch, char *message)
{
    if (++batches > 3)
        %s;
    for (int i = 0; i < batch->count; i++)
        batch->costs[i] = ((const double *)batch->host_points)[2 * i];
    return 0;
}
static void end(void *state) { _exit(99); }
const starling_plugin starling_plugin_entry = {1, 3, begin, evaluate, end};
"""


def write_faulty(project, name, fault, has_rows=False, **keys):
    head = "term(const real *x, const Row *row)" if has_rows else "cost(const real *x)"
    cost = {"code": COST % (head, FAULTS[fault][0]), "deadline_seconds": 0.5}
    rows = project.rows(unused=[0.0]) if has_rows else None
    keys = {"variables": scalars("a", "b", "c"), "stop": {"iterations": 200}, **keys}
    write_search(project, name, cost=cost, rows=rows, **keys)


def write_plugin(project, act):
    source = project.write("plugin.c", PLUGIN % act)
    build = ["cc", "-g", "-w", "-shared", "-fPIC", f"-I{ROOT}/include", source, "-o", "plugin.so"]
    subprocess.run(build, cwd=project.folder, check=True)
    cost = {"plugin": "plugin.so", "deadline_seconds": 0.5}
    write_search(project, "classic", variables=scalars("a"), cost=cost)
    project.may_abandon = True


def fail(project, *words):
    failed = project.call("run", "job.json", "--json", *words, status=4).json
    assert failed["stop"] == "error"
    assert failed["best"]["cost"] == float(project.history()[-1]["cost"])
    return failed


@pytest.mark.parametrize(
    ("fault", "name", "has_rows"),
    [(fault, "auto", False) for fault in FAULTS]
    + [(fault, "classic", rows) for fault in ("access", "loop") for rows in (False, True)],
)
def test_a_faulty_cost_leaves_the_best_so_far_and_a_checkpoint(project, fault, name, has_rows):
    write_faulty(project, name, fault, has_rows, devices=project.devices)
    whole = unbroken(project, cost__deadline_seconds=60)
    project.environment["FAULT_ON"] = "1"
    failed = fail(project)
    assert FAULTS[fault][1] in failed["error"]["message"]
    assert f"in iteration {failed['iterations'] + 1}" in failed["error"]["message"]
    del project.environment["FAULT_ON"]
    resumed = project.run("--resume", cost__deadline_seconds=60)
    assert resumed["resumed_from"] <= failed["iterations"]
    assert record(project, resumed) == whole


@pytest.mark.parametrize("fault", ["access", "loop"])
def test_a_fault_in_eval_or_in_the_first_batch_is_status_4(project, fault):
    write_faulty(project, "auto", fault)
    project.environment["FAULT_ON"] = "1"
    assert FAULTS[fault][1] in project.refusal("--at", "1,-2,0", command="eval", status=4)
    assert FAULTS[fault][1] in project.refusal("--set", "swarm.start=[1,-2,0]", status=4)
    assert not (project.folder / "run.ckpt").exists()


def test_faults_in_constraints_and_generators_are_caught(project):
    project.write("g.c", "void t(long long i, real *out) { *out = *(volatile real *)(i * 8); }")
    rows = {"t": {"generate": "g.c", "count": 9}}
    project.job(variables=scalars("a"), rows=rows, cost="a * t")
    assert "at g.c:1" in project.refusal(status=4)
    code = "real cost(const real *x) { return *x; }\n"
    code += "void c(const real *x, real *out) { for (volatile int i = 1; i;); }"
    cost = {"code": code, "deadline_seconds": 0.2}
    project.job(variables=scalars("a"), cost=cost, constraints=[{"function": "c"}])
    assert "hung for over 0.2 s, at cost.c:2" in project.refusal(status=4)


def test_a_cost_that_writes_past_its_array_is_caught_there(project):
    code = """void prepare(const real *x, real *p) { for (volatile int i = 20; i--;) p[i] = 1; }
    real term(const real *p, const Row *row) { return *p * row->t; }"""
    project.job(
        variables=scalars("a"), rows=project.rows(t=[1.0]), cost={"code": code, "prepared": 2}
    )
    assert "at cost.c:1. Look for an index" in project.refusal(status=4)


@pytest.mark.parametrize(
    ("fixture", "act", "said"),
    [
        ("project", "abort()", "aborted"),
        ("project", "for (;;) pause()", "hung"),
        (
            "project",
            "for (int i = 0; i < 99 * batch->count; i++) batch->costs[i] = 0",
            "bad access",
        ),
        ("double", "abort()", "aborted"),
        ("double", "for (;;) pause()", "hung"),
        # These crash while they hold a lock of the C library.
        ("unsanitized", 'fprintf(stderr, "%s.", (char *)16)', "bad access"),
        ("unsanitized", 'printf("%s.", (char *)16)', "bad access"),
    ],
)
def test_a_faulty_plugin_is_located_and_not_closed(request, fixture, act, said):
    project = request.getfixturevalue(fixture)
    write_plugin(project, act)
    message = fail(project)["error"]["message"]
    assert said in message
    offset = message.split("plugin.so+")[1].split(".")[0]
    line = subprocess.check_output(["addr2line", "-e", "plugin.so", offset], cwd=project.folder)
    assert b"plugin.c:11" in line


@pytest.mark.parametrize(
    "act",
    [
        "exit(0)",
        "{ pthread_t other; pthread_create(&other, 0, (void *(*)(void *))8, 0); pause(); }",
        "{ void *p = malloc(5000); malloc(9); free(p); free(p); }",
    ],
    ids=["exit", "thread", "heap"],
)
def test_a_fault_that_the_library_cannot_catch_still_gives_the_best_so_far(unsanitized, act):
    write_plugin(unsanitized, act)
    best = fail(unsanitized, "--set", "output.checkpoint_seconds=0")["best"]
    assert best["x"] == [best["cost"]]
    assert "was written: swarm.size." in unsanitized.refusal("--resume", "--set", "swarm.size=5")


@pytest.mark.parametrize(
    ("name", "count", "fault"),
    [
        ("classic", 3, "DOUBLE_HANG_AFTER"),
        ("auto-fit", 1, "DOUBLE_HANG_AFTER"),
        ("classic", 3, "DOUBLE_FAIL_AFTER"),
        ("auto-fit", 2, "DOUBLE_FAIL_AFTER"),
    ],
)
def test_a_gpu_that_hangs_or_faults_leaves_a_checkpoint(double, name, count, fault):
    write_search(double, name, devices=double.devices[:count], stop={"iterations": 30})
    whole = unbroken(double)
    double.environment[fault] = "40"
    message = fail(double, "--set", "cost.deadline_seconds=1")["error"]["message"]
    assert ("hung for over 1 s" if "HANG" in fault else "out of its bounds") in message
    del double.environment[fault]
    resumed = double.run("--resume")
    assert resumed["resumed_from"] >= 0
    assert record(double, resumed) == whole


def test_a_driver_call_that_never_returns_is_abandoned(double):
    """The double runs a kernel within the call that launches it."""
    code = "real cost(const real *x) { for (volatile int i = 1; i;); return 0; }"
    double.job(variables=scalars("a"), cost={"code": code, "deadline_seconds": 0.1})
    double.may_abandon = True
    assert "cuda:0: the cost hung" in double.refusal(status=4)


SLOW = """int usleep(unsigned), creat(const char *, unsigned), close(int);
int access(const char *, int);
real cost(const real *x)
{
    close(creat("begun", 0600));
    while (access("go", 0))
        usleep(1000);
    return *x;
}
"""


def start_slow(project, **cost):
    keys = {"variables": scalars("a"), "cost": {"code": SLOW, **cost}, "stop": {"iterations": 3}}
    write_search(project, "classic", **keys)
    process = project.start()
    while not (project.folder / "begun").exists():
        assert process.poll() is None
        time.sleep(0.005)
    return process


def test_a_signal_in_the_first_batch_lets_it_finish(project):
    with start_slow(project) as process:
        process.terminate()
        time.sleep(0.1)
        project.write("go", "")
        result = Finished([], 0, process.communicate()[0], "").json
    assert (process.returncode, result["stop"], result["iterations"]) == (143, "interrupted", 0)
    assert project.run("--resume")["resumed_from"] == 0


def test_a_second_signal_ends_the_program_within_a_batch(project):
    with start_slow(project) as process:
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            time.sleep(0.2)
        assert (process.returncode, process.stdout.read()) == (130, "")


def test_time_spent_suspended_does_not_count_for_the_deadline(project):
    with start_slow(project, deadline_seconds=2) as process:
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.05)
        project.write("go", "")
        process.communicate()
    assert process.returncode == 0


def test_a_closed_pipe_for_progress_does_not_end_the_search(project):
    write_search(project, "auto", stop={"iterations": 50})
    whole = project.run(output=None)
    reader, writer = os.pipe()
    os.close(reader)
    with project.start(stderr=writer) as process:
        os.close(writer)
        assert answer(Finished([], 0, process.communicate()[0], "").json) == answer(whole)
