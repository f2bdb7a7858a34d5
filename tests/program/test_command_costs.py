"""A cost that is another program: `cost.command`."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from project import ROOT, TIME_LIMIT, answer, scalars, vector
from searches import record

# It logs each call that ends. With "uneven" the calls' lengths differ from run to run.
SIMULATOR = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words)
{
    const double a = atof(words[1]), b = atof(words[2]);
    char path[4096];
    if (count > 3)
        usleep(getpid() * 7919 % 4000);
    printf("step 1 of 1\ncost = %.17g\n", (a - 1) * (a - 1) + 30 * (a + b - 3) * (a + b - 3));
    sprintf(path, "%s/log", getenv("STARLING_JOB_FOLDER"));
    return fprintf(fopen(path, "a"), "%s %s\n", words[1], words[2]) < 0;
}
"""
VALLEY = ["./simulate", "{a}", "{b}"]
SAVED = {"checkpoint": "run.ckpt", "history": "history.csv"}


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulator") / "simulate"
    subprocess.run(["cc", "-xc", "-", "-o", path], input=SIMULATOR, text=True, check=True)
    return path


@pytest.fixture
def project(project, simulator):
    (project.folder / "simulate").symlink_to(simulator)
    project.algorithm = None
    return project


def write(project, command, cost=None, **keys):
    keys = {"variables": scalars("a", "b"), "stop": {"evaluations": 120}, "devices": None, **keys}
    project.job(cost={"command": command, **(cost or {})}, **keys)


def shell(script):
    """The variables are its $1 and $2."""
    return ["sh", "-c", script, "sh", "{a}", "{b}"]


def logged(project):
    path = project.folder / "log"
    return path.read_text().splitlines() if path.exists() else []


def wait_until(condition):
    end = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def kept(project, result):
    return record(project, {key: value for key, value in result.items() if key != "calls"})


@pytest.mark.parametrize("parallel", [1, 4])
def test_a_valley_is_solved_and_every_call_is_counted(project, parallel):
    write(project, VALLEY, {"parallel": parallel}, stop={"evaluations": 300})
    result = project.run()
    assert result["best"]["cost"] < 1e-8
    assert result["best"]["x"] == pytest.approx([1, 2], abs=1e-3)
    assert result["evaluations"] == result["calls"]["ended"] == len(logged(project)) <= 300


@pytest.mark.parametrize("algorithm", ["auto", "classic"])
def test_a_seed_gives_one_result_in_whatever_order_calls_end(project, algorithm):
    write(project, [*VALLEY, "uneven"], {"parallel": 5}, swarm={"seed": 3, "algorithm": algorithm})
    first, order = project.run(), logged(project)
    assert answer(project.run()) == answer(first)
    again = logged(project)[len(order) :]
    assert again != order and sorted(again) == sorted(order)


def test_a_slow_call_does_not_keep_the_others_from_starting(project):
    """The first call ends only once more calls have started than there are workers."""
    script = """cd "$STARLING_JOB_FOLDER"; echo >>log
        if [ "$1" = 0.5 ]; then until [ $(wc -l <log) -gt 4 ]; do sleep 0.01; done; fi; echo $1"""
    swarm = {"seed": 1, "start": [0.5, 0.5]}
    cost = {"parallel": 4, "deadline_seconds": 60}
    write(project, shell(script), cost, swarm=swarm, stop={"evaluations": 20})
    assert project.run()["calls"]["late"] == 0


def test_values_become_arguments_and_no_shell_reads_them(project):
    project.write("show.sh", 'printf "%s\\n" "$@" >"$STARLING_JOB_FOLDER/log"; echo 0')
    words = ["{w}", "--all={w}", "{w[1]}", "n={n}", "{SIZE}", "{{n}}", "${HOME}", "$(id); *"]
    variables = [
        {**vector(2)[0], "name": "w"},
        {"name": "n", "min": 0, "max": 9, "type": "integer"},
    ]
    write(project, ["sh", "show.sh", *words], variables=variables, constants={"SIZE": 7})
    assert project.eval(0.1, -1.5, 3)["cost"] == 0
    expected = ["0.1", "-1.5", "--all=0.1,-1.5", "-1.5", "n=3", "7", "{n}", *words[-2:]]
    assert logged(project) == expected


@pytest.mark.parametrize(
    ("printed", "cost"),
    [
        (r"1\n2\n\n", 2),
        (r"cost = -2.5e-3\r\n", -2.5e-3),
        ("cost:4", 4),
        ("  1.5D+02", 150),
        ("[0.25]", 0.25),
    ],
)
def test_the_cost_is_the_last_word(project, printed, cost):
    write(project, ["printf", printed + "%.0s%.0s", "{a}", "{b}"])
    assert project.eval(0, 0)["cost"] == cost


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 1; echo no licence >&2; exit 3", ["status 3", "no licence"]),
        ("echo 1; kill -SEGV $$", ["signal"]),
        ("true", ["a number", "nothing"]),
        ("echo 3.5; echo done", ["a number", "done"]),
        ("echo 1,5", ["a number", "1,5"]),
    ],
)
def test_a_run_whose_first_calls_all_fail_stops_and_shows_why(project, script, cause):
    write(project, shell(script), {"parallel": 3}, output=SAVED)
    said = project.refusal()
    assert all(words in said for words in ["first 20 calls", *cause]), said
    assert not list(project.folder.glob("run.ckpt*"))


def test_calls_that_fail_are_counted_and_ranked_last(project):
    script = 'case $1 in -*) echo -99; exit 1;; esac; exec "$STARLING_JOB_FOLDER/simulate" "$@"'
    write(project, shell(script), {"parallel": 2})
    result = project.run()
    assert result["best"]["x"] == pytest.approx([1, 2], abs=1e-2)
    assert result["calls"]["failed"] == result["nonfinite"] == 120 - len(logged(project)) > 0
    assert "calls failed" in result["warnings"][0]


def test_a_late_call_is_ended_with_its_children(project):
    script = """if [ $1 = 0.5 ] && [ $2 = 0.5 ]; then
        sleep 999 & echo $! >"$STARLING_JOB_FOLDER/log"; wait; fi; echo 1"""
    swarm = {"seed": 1, "start": [0.5, 0.5]}
    write(project, shell(script), {"deadline_seconds": 1.5}, swarm=swarm, stop={"evaluations": 4})
    result = project.run()
    assert result["calls"]["late"] == result["nonfinite"] >= 1
    wait_until(lambda: not is_alive(logged(project)[0]))


def test_each_call_has_an_empty_folder_that_is_then_removed(project):
    script = 'pwd >>"$STARLING_JOB_FOLDER/log"; ls -A | wc -l; mkdir -p d/e; touch d/e/f'
    write(project, shell(script), {"parallel": 3, "maximize": True}, stop={"evaluations": 12})
    assert project.run()["best"]["cost"] == 0
    assert len(set(logged(project))) == 12
    assert not any(map(os.path.exists, logged(project)))


HANGS_LATER = """cd "$STARLING_JOB_FOLDER"
    if [ -e hang ] && [ $(cat log | wc -l) -ge 30 ]; then echo $$ >>hung; exec sleep 999; fi
    exec ./simulate "$@" """


def start_and_hang(project):
    """Gives the process once all three of its workers hang, or one does and the others wait."""
    for name in ("log", "hang", "hung"):
        project.write(name, "")
    process = project.start()
    wait_until(lambda: (project.folder / "hung").read_text())
    time.sleep(0.5)
    return process


def hung(project):
    return (project.folder / "hung").read_text().split()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_resume_repeats_no_call_that_had_ended(project, sent):
    write(project, shell(HANGS_LATER), {"parallel": 3}, output=SAVED)
    whole, calls = kept(project, project.run()), sorted(logged(project))
    for path in project.folder.glob("run.ckpt*"):
        path.unlink()
    process = start_and_hang(project)
    process.send_signal(sent)
    if sent == signal.SIGKILL:
        for pid in hung(project):
            os.kill(int(pid), sent)
    printed = process.communicate(timeout=TIME_LIMIT)[0]
    if sent == signal.SIGINT:
        assert json.loads(printed)["stop"] == "interrupted"
        assert not any(map(is_alive, hung(project)))
    (project.folder / "hang").unlink()
    assert kept(project, project.run("--resume")) == whole
    assert sorted(logged(project)) == calls


def test_a_time_limit_ends_the_running_calls_and_keeps_the_best_that_had_ended(project):
    write(project, shell(HANGS_LATER), {"parallel": 3}, stop={"seconds": 3})
    for name in ("log", "hang", "hung"):
        project.write(name, "")
    result = project.run()
    a, b = np.loadtxt(project.folder / "log", ndmin=2).T
    assert (result["stop"], result["evaluations"], result["nonfinite"]) == ("seconds", len(a), 0)
    assert result["best"]["cost"] == pytest.approx(min((a - 1) ** 2 + 30 * (a + b - 3) ** 2))
    assert not any(map(is_alive, hung(project)))


def test_a_budget_can_be_raised_and_a_torn_record_is_dropped(project):
    write(project, VALLEY, {"parallel": 4}, output=SAVED)
    whole = answer(project.run(output=None))
    project.run(stop__evaluations=47)
    with open(project.folder / "run.ckpt.calls", "ab") as journal:
        journal.write(b"\x01" * 45)
    assert answer(project.run("--resume")) == whole
    for parallel, budget in ((1, 160), (9, 200)):
        result = project.run("--resume", cost__parallel=parallel, stop__evaluations=budget)
        assert result["best"]["cost"] <= whole["best"]["cost"] and result["evaluations"] == budget


def test_constraints_and_kinds_of_variables_hold_in_every_call(project):
    variables = [{"name": "a", "min": -5, "max": 5, "type": "integer"}, *scalars("b")]
    write(project, VALLEY, {"parallel": 2}, variables=variables, constraints=["b >= 2.5"])
    result = project.run(stop__evaluations=400)
    assert result["best"]["x"] == pytest.approx([0, 3], abs=1e-3)
    assert all(line.split()[0].lstrip("-").isdigit() for line in logged(project))


def awk(program):
    return ["awk", "-v", "a={a}", "-v", "b={b}", f'BEGIN {{ OFMT = "%.17g"; {program} }}']


def test_a_command_may_print_residuals(project):
    cost = {"least_squares": True, "residuals": 3, "parallel": 2}
    write(project, awk("print a + b - 3, a + 2*b - 6, a + 3*b - 7"), cost)
    best = project.run()["best"]
    line, covariance = np.polyfit([1, 2, 3], [3, 6, 7], 1, cov=True)
    assert best["x"] == pytest.approx(line[::-1], 1e-6)
    assert best["standard_errors"]["b"] == pytest.approx(covariance[0, 0] ** 0.5, 1e-4)


def test_a_stored_search_of_printed_costs_goes_on_as_an_unbroken_one(project):
    shutil.copytree(ROOT / "tests/program/command_checkpoints", project.folder, dirs_exist_ok=True)
    (project.folder / "5-command.json").rename(project.folder / "job.json")
    resumed = project.run("--resume", stop__iterations=40)
    assert resumed["resumed_from"] == 12 and resumed["best"]["cost"] < 5.001
    assert answer(resumed) == answer(project.run(output=None, stop__iterations=40))


def test_a_command_may_print_objectives(project):
    write(project, awk("print a*a + b*b, (a - 1)^2 + b*b"), {"objectives": 2, "parallel": 2})
    front = project.run()["front"]
    assert len(front) > 1
    for a, b, costs in ((*point["x"], point["costs"]) for point in front):
        assert costs == pytest.approx([a * a + b * b, (a - 1) ** 2 + b * b])


@pytest.mark.parametrize(
    ("cost", "words"),
    [
        ({"command": "./simulate {a} {b}"}, "list"),
        ({"command": []}, "cost.command"),
        ({"command": ["./simulate", "{a}", "{bb}"]}, "bb"),
        ({"command": ["./simulate", "${a}", "{b}"]}, "${{a}} for a shell"),
        ({"command": ["./simulate", "{a}", "{b:.3f}"]}, "write just {b}"),
        ({"command": ["./absent", "{a}", "{b}"]}, "absent"),
        ({"command": VALLEY, "parallel": 0}, "cost.parallel"),
        ({"command": VALLEY, "parallel": 1001}, "1000"),
        ({"command": VALLEY, "expression": "a"}, "expression"),
        ({"expression": "a + b", "parallel": 2}, "cost.parallel"),
    ],
)
def test_a_bad_job_is_refused_before_any_call(project, cost, words):
    project.job(variables=scalars("a", "b"), cost=cost, devices=None)
    assert words in project.refusal()
    assert not logged(project)


@needs_mpi
def test_ranks_share_the_calls_and_find_what_one_process_does(project):
    script = 'echo $PPID >>"$STARLING_JOB_FOLDER/ranks"; ' + HANGS_LATER
    write(project, shell(script), {"parallel": 3})
    shared = ranks(project, [], []).json
    callers = (project.folder / "ranks").read_text().split()
    assert (len(callers), len(set(callers))) == (120, 2)
    assert answer(shared) == answer(project.run())
