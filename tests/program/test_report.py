"""What a result holds for its report, and the files that `report` reads and writes."""

import json
import os
import signal

import pytest
from project import LIBRARIES, ROOT, TIME_LIMIT, scalars, vector
from reports import STORED, draw, embedded_result, stored


@pytest.fixture
def bowl(project):
    project.job(
        variables=scalars("a") + vector(2), cost="(a - 1)^2 + x[0]^2 + 1/3", stop={"iterations": 9}
    )
    return project


@pytest.mark.parametrize("maximize", [False, True])
def test_the_trace_follows_the_history(bowl, maximize):
    result = bowl.run(cost__maximize=maximize, stop__iterations=200, output__history="history.csv")
    trace, history = result["trace"], bowl.history()
    assert (trace["iteration"][0], trace["iteration"][-1]) == (0, 200)
    assert trace["iteration"] == sorted(set(trace["iteration"]))
    for i, iteration in enumerate(trace["iteration"]):
        row = history[iteration]
        assert trace["cost"][i] == float(row["cost"])
        assert trace["evaluations"][i] == int(row["evaluations"])
        assert trace["x"][0][i] == pytest.approx(float(row["a"]), rel=1e-5)


def test_a_run_and_a_benchmark_write_what_they_print(bowl):
    assert bowl.run(output__report="run.html") == embedded_result(bowl.folder / "run.html")
    bench = {"sizes": [8], "seeds": 1, "seconds": 0.01}
    printed = bowl.command("bench", bench=bench, output={"report": "b.html", "history": "h.csv"})
    assert printed == embedded_result(bowl.folder / "b.html")
    assert not (bowl.folder / "h.csv").exists()


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.iterdir()))
def test_every_stored_result_opens_without_data_or_a_compiler(project, name):
    project.environment["STARLING_CC"] = "absent"
    assert draw(project, stored(name)).json == {"report": "page.html", "warnings": []}
    assert embedded_result(project.folder / "page.html") == stored(name)


def test_the_page_goes_beside_the_result_however_that_was_saved(project):
    text = json.dumps(stored("1-fit"), indent=2).replace("\n", "\r\n")
    (project.folder / "saved.json").write_text(text, encoding="utf-16")
    assert project.call("report", "saved.json").stdout == "Wrote saved.html\n"
    assert embedded_result(project.folder / "saved.html") == stored("1-fit")


def test_a_resumed_run_says_so(bowl):
    bowl.run(output__checkpoint="saved")
    settings = ["--set", "output.checkpoint=saved", "--resume", "--set"]
    result = bowl.run(*settings, "stop.iterations=20")
    assert result["resumed_from"] == 9
    assert 0 < result["seconds"]["before_resuming"] < result["seconds"]["search"]
    assert result["trace"]["iteration"][0] == 0
    text = bowl.call("run", "job.json", *settings, "stop.iterations=30").stdout
    assert "resumed      from iteration 20\n" in text
    assert "resumed_from" not in bowl.run()


def test_an_interrupted_run_writes_its_report(bowl):
    process = bowl.start("--set", "output.report=page.html", "--set", 'stop={"seconds":60}')
    process.stderr.readline()
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate(timeout=TIME_LIMIT)[0])
    assert result["stop"] == "interrupted"
    assert embedded_result(bowl.folder / "page.html") == result


ASKER = r"""
#include <starling/starling.h>

int main(void)
{
    starling_job *job;
    starling_asker *asker;
    starling_result *result;
    const double *points;
    int64_t count;
    if (starling_job_read("job.json", &job, 0) || starling_asker_open(job, &asker, 0) ||
        starling_ask(asker, &points, &count, 0) || starling_tell(asker, points, 0, 0) ||
        starling_asker_result(asker, &result, 0) || starling_result_report(result, "own.html", 0))
        return 1;
    const int status = starling_result_report(result, "job.json", 0);
    starling_result_free(result);
    starling_asker_close(asker);
    starling_job_free(job);
    return status;
}
"""


def test_a_caller_that_evaluates_the_points_gets_reports_too(project):
    project.job(variables=scalars("a"), output={"report": "page.html"})
    compiler, *flags = f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', '')}".split()
    flags += [project.write("asker.c", ASKER), f"-I{ROOT}/include", LIBRARIES / "libstarling.so"]
    project.call(*flags, f"-Wl,-rpath,{LIBRARIES}", program=compiler)
    project.call(program="./a.out", status=2)
    result = embedded_result(project.folder / "page.html")
    assert result == embedded_result(project.folder / "own.html")
    assert result["trace"]["cost"] == result["best"]["x"]
    assert "cost" not in result["problem"]


@pytest.mark.parametrize("command", ["run", "bench"])
def test_a_report_that_cannot_be_written_does_not_withhold_the_result(bowl, command):
    words = ["--set", "output.report=/dev/full", "--set", 'bench={"sizes":[8],"seconds":0.01}']
    printed = bowl.call(command, "job.json", "--json", *words, status=2).json
    assert printed["error"]["message"].startswith("output.report: cannot write /dev/full")
    assert printed["best" if command == "run" else "results"]


@pytest.mark.parametrize("command", ["run", "bench"])
@pytest.mark.parametrize("target", ["job.json", "cost.c"])
def test_output_report_does_not_overwrite_the_files_of_the_job(project, command, target):
    project.job(variables=scalars("a"), cost={"code": "real cost(const real *x) { return *x; }"})
    before = (project.folder / target).read_text()
    assert "would overwrite" in project.refusal("--set", f"output.report={target}", command=command)
    assert (project.folder / target).read_text() == before


def test_report_replaces_only_pages(project):
    project.write("result.html", json.dumps(stored("1-fit")))
    project.write("data.csv", "t,y\n1,2\n")
    os.link(project.folder / "result.html", project.folder / "linked.html")
    for target in ("result.html", "linked.html", "data.csv"):
        assert (
            "would overwrite"
            in project.call("report", "result.html", "-o", target, status=2).stderr
        )
    assert json.loads((project.folder / "result.html").read_text()) == stored("1-fit")
    assert (project.folder / "data.csv").read_text() == "t,y\n1,2\n"
    for _ in range(2):
        project.call("report", "result.html", "-o", "page")
    assert (
        "cannot write" in project.call("report", "result.html", "-o", "no/p.html", status=2).stderr
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "this is empty"),
        ("best cost    0.5\n", "not a JSON object"),
        ('{"best": {"cost": 1', "line 1, column 20"),
        ('{"variables": [], "cost": {}}', "a job, not a result"),
        ('{"cost": 1, "totals": {}}', "not the result of a run or a benchmark"),
        ('{"error": {"status": 3, "message": "no cuda:7"}}', "failed with: no cuda:7"),
        ('{"format": 2, "version": "9.0", "best": {}}', "of format 2, from Starling 9.0"),
        ('{"best": {}, "stop": "a", "stop": "b"}', "stop is repeated"),
        ('{"best": {}, "stop": "a", "iterations": 1e999}', "iterations must be a number"),
    ],
)
def test_a_foreign_file_is_refused(project, text, message):
    said = project.call("report", project.write("other.json", text), status=2).stderr
    assert said.startswith("starling: other.json: ")
    assert message in said
    assert not (project.folder / "other.html").exists()


@pytest.mark.parametrize(
    ("name", "path", "value", "message"),
    [
        ("1-fit", "best.x", [1], "best.x has 1 numbers, and the variables need 3"),
        ("1-fit", "trace.x.1", [1], "trace.x[1] has 1 items, and trace.cost has"),
        ("1-fit", "fit.columns.t.2", "3", "fit.columns.t[2] must be a number"),
        ("1-fit", "fit.measured", "z", "fit.measured must name one of fit.columns"),
        ("1-fit", "devices.0", {}, "devices[0].name is missing"),
        ("1-fit", "seed", {"onclick": "f()"}, "seed must be text"),
        ("1-kinds", "runs.each.1.x", [], "runs.each[1].x has 0 items"),
        ("1-kinds", "problem.variables.0.min", [1, 2], 'the count of "rate" does not suit'),
        ("1-bench", "results.0.size", None, "results[0].size must be a number"),
    ],
)
def test_a_damaged_result_is_refused(project, name, path, value, message):
    result = parent = stored(name)
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in steps:
        parent = parent[step]
    parent[last] = value
    assert f"result.json: the result is damaged: {message}" in draw(project, result, 2).stderr


def test_json_is_utf8_whatever_bytes_a_path_has(bowl):
    name = os.fsdecode(b"\xff\xed\xa0\x80\xe0\x80\x80\xf4\x90\x80\x80\xc3\xa9\x1b\x08.json")
    bowl.wrapper = ["sh", "-c", '"$@" >printed', "sh"]

    def printed(*words, status=0):
        bowl.call(*words, status=status)
        return (bowl.folder / "printed").read_bytes().decode()

    assert "é" in json.loads(printed("run", name, "--json", status=2))["error"]["message"]
    assert "é" in json.loads(printed(name, "--json", status=2))["error"]["message"]
    os.rename(bowl.folder / "job.json", bowl.folder / name)
    assert "é" in json.loads(printed("run", name, "--json"))["problem"]["job"]
    os.rename(bowl.folder / "printed", bowl.folder / name)
    assert printed("report", name).endswith("é??.html\n")
