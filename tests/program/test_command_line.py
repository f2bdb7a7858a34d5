"""Command-line options, and the text that the program prints."""

import os
import pty
import re
import subprocess

import pytest
from project import STARLING, scalars, vector


@pytest.fixture
def bowl(project):
    project.job(
        variables=scalars("a") + vector(2), cost="(a - 1)^2 + x[0]^2 + 1/3", stop={"iterations": 9}
    )
    return project


def test_help_and_version(project):
    assert "starling run JOB" in project.call("--help").stdout
    assert re.fullmatch(r"starling \d+\.\d+\.\d+\n", project.call("--version").stdout)
    assert project.call("--version", "--json").json["version"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "a command is needed"),
        ("walk job.json", 'no command "walk"'),
        ("run", "needs a job file"),
        ("run absent.json", "absent.json"),
        ("run job.json again", 'unexpected "again"'),
        ("run job.json --fast", "no option --fast"),
        ("run job.json --set", "--set needs a value"),
        ("run job.json --set size", "KEY=VALUE"),
        ("run job.json --set variables.7.min=1", 'no place for "7"'),
        ("run job.json --set stop={", "the value for stop"),
        ("run job.json --at 1", "run does not take --at"),
        ("eval job.json", "needs a point"),
        ("eval job.json --at 1,2", "has 2 numbers, and the variables need 3"),
        ("eval job.json --at 1,,2", "--at takes numbers"),
        ("eval job.json --at 1,nan,2", "--at takes numbers"),
        ("eval job.json --at 1,2,3", "x[1] is 3, outside its bounds -2 to 2"),
        ("inspect", "needs a data file"),
        ("inspect job.json --set a=1", "inspect does not take --set"),
        ("run job.json --compare", "run does not take --compare"),
        ("check job.json --points 5", "--points needs --compare"),
        ("check job.json --compare --points 2.5", "a whole number from 1"),
        ("check job.json --compare --points 9999999999", "from 1 to 89478485"),
        ("bench job.json --sizes 0", "bench.sizes[0] is 0"),
    ],
)
def test_bad_arguments_are_refused(bowl, words, message):
    done = bowl.call(*words.split(), status=2)
    assert message in done.stderr
    assert not done.stdout


def test_set_edits_adds_and_removes(bowl):
    edits = ["variables.0.min=2", "variables.x.min=[1,0]", "variables[1].max=1", "stop=null"]
    result = bowl.run(*(f"--set={edit}" for edit in edits), "--devices", "cpu/1,cpu/1")
    assert result["best"]["x"][:2] == [2, 1]
    assert (result["stop"], len(result["devices"])) == ("stall_iterations", 2)


def test_the_printed_point_has_the_printed_cost(bowl):
    text = bowl.call("run", "job.json").stdout
    cost, a, x = re.match(r"best cost +(\S+)\n  a = (\S+)\n  x = \[(.*)\]", text).groups()
    assert bowl.call("eval", "job.json", "--at", f"{a},{x}").stdout == f"cost = {cost}\n"
    assert "stopped by   iterations, at iteration 9" in text


def test_progress_is_plain_lines_in_a_pipe(bowl):
    pattern = r"iteration 0  best \S+  \S+ evals/s  .* left  cpu/1 50%  cpu/1 50%\n"
    assert re.match(pattern, bowl.call("run", "job.json", "--devices", "cpu/1,cpu/1").stderr)
    assert not bowl.call("run", "job.json", "--quiet").stderr


def test_progress_is_a_live_line_on_a_terminal(bowl):
    ours, theirs = pty.openpty()
    environment = {**bowl.environment, "TERM": "xterm"}
    words = [STARLING, "run", "job.json"]
    subprocess.run(words, cwd=bowl.folder, env=environment, stderr=theirs, check=True)
    shown = os.read(ours, 4096)
    assert shown.startswith(b"\riteration 0")
    assert b"\n" not in shown


def test_a_result_that_cannot_be_written_goes_to_stderr(bowl):
    bowl.wrapper = ["sh", "-c", '"$@" >/dev/full', "sh"]
    assert '"best":{"cost":' in bowl.call("run", "job.json", status=2).stderr
