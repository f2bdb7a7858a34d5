"""No name or path becomes code, an option, a formula or a command to the terminal."""

import os
import re

import numpy as np
import pytest
from array_files import save
from project import scalars

COST = "real cost(const real *x) { return x[0] + HEIGHT; }"
ESCAPES = "\x1b[2J\x07\x7f\x9b2J\x08\x0c"
CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ufffd]")

# A quote, a comment's ends, trigraphs, a new line of code, a format, and bytes that are not UTF-8.
FOLDER = os.fsdecode(b'-o @x "; *\\ ??" ??=\n#error made code %n%s $(false) \xff\x1b??')


def write_in_folder(project, cost):
    (project.folder / FOLDER / "*").mkdir(parents=True)
    project.write(f"{FOLDER}/*/height.h", "#define HEIGHT 1")
    project.write(f"{FOLDER}/*/-cost.c", f'#include "height.h"\n{cost}')
    project.job(variables=scalars("a"), cost={"file": "*/-cost.c"})
    (project.folder / "job.json").rename(project.folder / FOLDER / "job.json")
    return f"./{FOLDER}/job.json"


def test_a_costs_path_stays_a_string_for_both_compilers(project):
    job = write_in_folder(project, COST)
    assert project.call("eval", job, "--at", 2, "--json").json["cost"] == 3
    assert project.call("check", job, "--json").json["compiled"]["cpu"]


@pytest.mark.parametrize("name", ["données", 'a"b\\', "a; *{ %s"])
def test_the_working_folder_may_have_any_name(project, name):
    project.folder /= name
    project.folder.mkdir()
    project.environment["STARLING_CACHE"] = "off"
    project.job(variables=scalars("a"), constants={"HEIGHT": 1}, cost={"code": COST})
    assert project.command("check")["compiled"]["cpu"]


def test_a_compilers_message_names_such_a_path_safely(project):
    done = project.call("check", write_in_folder(project, f"\n{COST} wrong;"), "--json", status=2)
    assert "-cost.c:3" in done.json["error"]["message"]
    assert not CONTROL.search(done.stderr + done.stdout)


@pytest.mark.parametrize("name", ["-fplugin=x.c", "@options"])
def test_a_path_is_never_an_argument_of_the_compiler(project, name):
    script = project.write("cc", '#!/bin/sh\nprintf "%s\\n" "$@" >arguments\nexec cc "$@"\n')
    (project.folder / script).chmod(0o700)
    (project.folder / "-temporary").mkdir()
    project.environment.update(STARLING_CC="./cc", STARLING_CACHE="off", TMPDIR="-temporary")
    project.job(
        variables=scalars("a"), constants={"HEIGHT": 1}, cost={"file": project.write(name, COST)}
    )
    assert project.eval(2)["cost"] == 3
    arguments = (project.folder / "arguments").read_text()
    assert name not in arguments and "-temporary" not in arguments


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-a", "+a", "a,b", "a\nb", "a*/", "a=0;b"])
def test_a_name_that_reaches_code_or_a_csv_file_is_an_identifier(project, name):
    rows = project.rows(y=np.ones(2))
    cost = {"file": project.write("cost.c", COST)}
    for keys in (
        {"variables": scalars(name)},
        {"constants": {name: 1}},
        {"tables": {name: "y.npy"}},
        {"rows": {name: "y.npy"}},
        {"rows": {"g": {"generate": "cost.c", "function": name, "count": 1}}},
        {"rows": rows, "cost": {**cost, "totals": {name: {"reduce": "sum"}}}},
        {"constraints": [{"function": name}]},
    ):
        project.job(**{"variables": scalars("a"), "cost": cost, **keys})
        assert re.search("a name has|not a name|must be the name", project.refusal()), keys


def test_short_capitals_are_free_as_columns_totals_and_constants(project):
    code = """void terms(const real *x, const Row *r, Terms *out) { out->X = r->X + r->T * N; }
        double finish(const real *x, const Totals *total) { return total->X + x[0]; }"""
    project.job(
        variables=scalars("a"),
        rows=project.rows(X=np.ones(2), T=np.ones(2)),
        constants={"N": 3},
        cost={"code": code, "totals": {"X": {"reduce": "sum"}}},
    )
    assert project.eval(1)["cost"] == 9


def test_init_writes_a_working_job_whatever_the_names(project):
    data, job = f'*{ESCAPES}"??.mat', f'{ESCAPES}" ??=*.json'
    names = ['*/ #error "\x1b\x08\\', "caf\xe9 in Latin-1", "y??/"]
    save(project, "v5.mat", **dict.fromkeys(names, np.ones(5)))
    (project.folder / "v5.mat").rename(project.folder / data)
    assert not CONTROL.search(project.call("init", data, "-o", job).stdout)
    code = (project.folder / job).with_suffix(".c").read_text()
    assert code.isascii() and not CONTROL.search(code) and not re.search(r'[#"?\\]', code)
    assert project.call("eval", job, "--at", "0,0", "--json").json["cost"] == 5


def test_messages_and_listings_have_no_terminal_control_codes(project):
    save(project, "v5.mat", **{ESCAPES: np.ones(2), "b": np.ones(3)})
    table = project.write(f"{ESCAPES}.csv", f"t,h{ESCAPES[:4]}\x7f\x9b\n1,2\n4,5\n3,\x9b\n6\n")
    texts = [project.call("inspect", name) for name in (table, "v5.mat")]
    for keys in (
        {ESCAPES: 1},
        {"precision": ESCAPES},
        {"devices": ESCAPES},
        {"cost": f"a + {ESCAPES}"},
        {"rows": {"z": "v5.mat"}},
        {"rows": {"z": table}},
        {"rows": ESCAPES},
    ):
        project.job(**{"variables": scalars("a"), "cost": "a", **keys})
        written = (project.folder / "job.json").read_text()
        project.write("job.json", written.replace("\\b", "\\u0008").replace("\\f", "\\u000c"))
        texts.append(project.call("run", "job.json", status=2))
    for done in texts:
        assert "?[2J" in done.stdout + done.stderr, done.args
        assert not CONTROL.search(done.stdout + done.stderr), done.args


def test_json_is_utf8_whatever_the_path(project):
    name = os.fsdecode(b"\xff\xed\xa0\x80")
    (project.folder / name).mkdir()
    assert project.call("init", "-o", f"{name}/a.json", "--json").json["job"] == "????/a.json"


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9"), "a\nb"])
def test_init_refuses_a_path_that_a_job_cannot_hold(project, name):
    data = project.write(f"{name}.csv", "t,y\n1,2\n3,4\n")
    for words in ([data], ["-o", f"{name}.json"]):
        assert "must be UTF-8" in project.call("init", *words, status=2).stderr
    assert os.listdir(project.folder) == [data]
