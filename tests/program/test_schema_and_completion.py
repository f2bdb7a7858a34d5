"""The schema of jobs, the man page and the shells' completion, as the build makes them."""

import copy
import json
import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from project import BUILD, ROOT, STARLING

SHARE = BUILD / "share"
PARSER = ROOT / "src/cli/arguments.c"
JOBS = [*ROOT.glob("configs/*.json"), *ROOT.glob("configs/[kp]*/*.json")]
JOBS += [*ROOT.glob("configs/gallery/*/job.json"), *ROOT.glob("bench/workloads/*.json")]


@pytest.fixture
def validator(project):
    jsonschema = pytest.importorskip("jsonschema")
    schema = project.call("schema").json
    assert schema == json.loads((SHARE / "job.schema.json").read_text())
    kind = jsonschema.validators.validator_for(schema, default=None)
    kind.check_schema(schema)
    return kind(schema)


def test_the_schema_accepts_every_example(validator):
    assert len(JOBS) >= 18
    for path in JOBS:
        validator.validate({"$schema": "job.schema.json", **json.loads(path.read_text())})


def keys_of(project):
    return re.findall(r"^\| `(\S+)` \|", project.call("keys").stdout, re.M)


def job_with(key, value):
    job = parent = {"variables": [{"name": "a"}], "cost": {}}
    steps = [0 if step == "[]" else step for step in re.findall(r"\[\]|[^.[]+", key)]
    needed = {"constraints": [{"function": "f"}], "cuda": {"file": "f"}, "plugin": {"file": "f"}}
    for step, after in zip(steps, steps[1:], strict=False):
        if step != 0 and step not in parent:
            parent[step] = copy.deepcopy(needed.get(step, [{}] if after == 0 else {}))
        parent = parent[step]
    if steps[-1] != "NAME" and steps[:2] == ["cost", "totals"] and len(steps) > 2:
        parent["reduce"] = "sum"
    parent[steps[-1]] = value
    return job


def test_the_schema_and_the_program_agree_on_every_key(project, validator):
    """Each key gets a value that the schema accepts and one that it rejects. `eval` counts the
    point right after checking the keys."""
    values = [-1, 1, 0.5, 1e16, "", "sum", True, None, [], [1], ["a"], {}, {"odd": 1}, {"1st": 1}]
    jobs = []
    for i, key in enumerate(key for key in keys_of(project) if key != "$schema"):
        turned = [job_with(key, value) for value in (values * 2)[i % len(values) :][: len(values)]]
        jobs += {validator.is_valid(job): job for job in turned}.values()
    jobs += [job_with("constraints", ["a"] * count) for count in (256, 257)]
    jobs += [job_with("tables", {f"t{i}": "f" for i in range(count)}) for count in (64, 65)]
    jobs += [job_with(f"constants.{'c' * 128}", 1), job_with("sward", {}), {"cost": {}}]
    verdicts = []
    for job in jobs:
        project.write("job.json", json.dumps(job))
        message = project.refusal("--at", "1,2,3", command="eval")
        verdicts.append("the point has 3" in message or '"per" needs "rows"' in message)
        assert validator.is_valid(job) == verdicts[-1], job
    assert 40 < sum(verdicts) < len(jobs) - 40


def commands_and_options(project):
    text = project.call("--help").stdout
    return re.findall(r"^  starling (\w+)", text, re.M), re.findall(r"^  (-\S+)", text, re.M)


def test_the_help_has_every_command_and_option_of_the_parser(project):
    commands, options = commands_and_options(project)
    source = PARSER.read_text()
    known = re.findall(r'"(\w+)"', re.search(r"COMMANDS\[\] = {(.*?)}", source, re.S)[1])
    assert {*commands, "help", "version"} == set(known)
    assert set(options) == {*re.findall(r'{"(-\S+)",', source), "--help", "--version"}


@pytest.mark.skipif(not shutil.which("groff"), reason="no groff")
def test_the_man_page_has_the_help_and_the_keys(project):
    words = ["-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", SHARE / "starling.1"]
    done = project.call(*words, program="groff")
    assert not done.stderr
    text = " ".join(done.stdout.split())
    for line in project.call("--help").stdout.splitlines():
        assert not line.startswith("  ") or " ".join(line.split()) in text
    assert all(f" {key}: " in text for key in keys_of(project))
    assert "EXIT STATUS 0 done" in text
    assert "STARLING_CACHE" in text


def complete(project, line):
    """What bash would offer, given the end of the line from the last word break."""
    last = re.split("[ =:]", line)[-1]
    script = '. "$1"; COMP_LINE=$2 COMP_POINT=${#2}; _starling "$3" "$4"; echo "${COMPREPLY[@]}"'
    words = ["-c", script, "bash", SHARE / "starling", f"starling {line}", STARLING, last]
    return project.call(*words, program="bash").stdout.split()


def test_bash_offers_the_options_that_each_command_takes(project):
    commands, _ = commands_and_options(project)
    assert complete(project, "") == commands
    source = PARSER.read_text()
    with_job = re.search(r"WITH_JOB = (.*) }", source)[1]
    takers = re.findall(r'{"(-\S+)", (.*?)}', source.replace("WITH_JOB", with_job))
    for command in commands:
        taken = {option for option, who in takers if who == "~0" or command.upper() in who.split()}
        assert set(complete(project, f"{command} -")) == {*taken, "--help", "--version"}


def test_bash_offers_keys_values_and_devices(project):
    assert complete(project, "run job.json --set swarm.s")[:2] == ["swarm.size=", "swarm.seed="]
    assert set(complete(project, "run --set swarm.algorithm=")) == {"auto", "classic", "matlab"}
    assert complete(project, "run --set cost.maximize=t") == ["true"]
    assert complete(project, "bench --devices cuda:0,cp") == ["0,cpu"]
    assert complete(project, "run j") == []


@pytest.mark.skipif(not shutil.which("zsh"), reason="no zsh")
def test_zsh_completes_at_its_prompt(project):
    project.write("job.json", "{}")
    project.write(
        ".zshrc", f"fpath=({SHARE} $fpath); autoload compinit; compinit -uD; alias tell='echo 1'"
    )
    ours, theirs = pty.openpty()
    environment = {**project.environment, "ZDOTDIR": str(project.folder), "TERM": "dumb"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shell = subprocess.Popen(["zsh", "-di"], cwd=project.folder, env=environment, **streams)
    try:
        shown = b""
        os.write(ours, f"{STARLING} ru\tj\t--se\tswarm.alg\tcl\t--res\t\x01tell \n".encode())
        while not re.search(rb"\n1 .*\n", shown):
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 4096)
    finally:
        shell.kill()
        shell.wait()
    assert f"\n1 {STARLING} run job.json --set swarm.algorithm=classic --resume".encode() in shown
