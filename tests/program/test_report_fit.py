"""The sample of a fit, against NumPy."""

import mpi_ranks
import numpy as np
import pytest
from fit_references import fit_job
from project import scalars
from reports import draw, embedded_result

POINT = [3, 2]
TERM = """
void prepare(const real *x, real *p) { p[0] = x[0] * gain[1]; p[1] = -x[1]; }
real term(const real *p, const Row *row) { return row->y - p[0] * exp(p[1] * row->t); }
"""


def decay(t):
    return 3 * np.exp(-2 * t)


def data(count, dtype=np.float64):
    random = np.random.default_rng(1)
    t = np.linspace(0.1, 1, count)
    columns = {
        "t": t,
        "y": decay(t) * random.uniform(0.9, 1.1, count),
        "s": 1 + random.random(count),
    }
    return {name: values.astype(dtype) for name, values in columns.items()}


def write_job(project, cost, columns, **keys):
    """The one point that is evaluated is POINT."""
    project.job(
        variables=scalars("a", "k"),
        rows=project.rows(**columns),
        cost={**({"code": cost} if "{" in cost else {"expression": cost}), "least_squares": True},
        swarm={"size": 1, "start": POINT, "seed": 1},
        stop={"iterations": 0},
        **keys,
    )


def assert_decay(fit, columns, measured, residuals):
    rows = fit["rows"]
    assert fit["residual"] == pytest.approx(residuals[rows], abs=2e-5)
    assert fit["measured"] == measured
    assert fit["columns"][measured] == pytest.approx(columns["y"][rows], rel=1e-5)
    assert fit["model"] == pytest.approx(decay(columns["t"][rows]), rel=3e-5)
    along = np.linspace(*columns["t"][[rows[0], rows[-1]]], len(fit["curve"]["model"]))
    assert fit["curve"]["model"] == pytest.approx(decay(along), rel=3e-5)


@pytest.mark.parametrize(
    ("formula", "dtype"),
    [
        ("(obs - a*exp(-k*t))/s", np.float32),
        ("s*log(a*exp(-k*t)/obs)", np.float64),
        ("(a*exp(-k*t) - obs)/obs", np.float64),
    ],
)
def test_the_model_is_found_in_the_usual_residuals(project, formula, dtype):
    columns = data(50, dtype)
    named = {"obs": columns["y"], "t": columns["t"], "s": columns["s"]}
    write_job(project, formula, named)
    residuals = eval(formula, {"a": 3, "k": 2, "exp": np.exp, "log": np.log, **named})
    fit = project.run()["fit"]
    assert fit["rows"] == list(range(50))
    assert_decay(fit, columns, "obs", residuals)


def test_an_input_of_a_linear_model_is_not_taken_for_the_measured_column(project):
    table = np.random.default_rng(2).integers(0, 99, (30, 3), np.int16)
    write_job(project, "d[1] - a*d[0] - k*d[2]", {"d": table})
    fit = project.run()["fit"]
    assert fit["measured"] == "d[1]"
    assert fit["model"] == pytest.approx(3 * table[:, 0] + 2 * table[:, 2])
    assert "curve" not in fit


def test_a_residual_without_a_measured_column_has_no_model(project):
    columns = data(20)
    write_job(project, "s*(hypot(t - a, y) - k)", columns)
    fit = project.run()["fit"]
    expected = columns["s"] * (np.hypot(columns["t"] - 3, columns["y"]) - 2)
    assert fit["residual"] == pytest.approx(expected, rel=1e-5)
    assert "model" not in fit


def write_file_job(project, columns):
    np.save(project.folder / "gain.npy", np.array([7.0, 1.0]))
    write_job(project, TERM, columns, tables={"gain": "gain.npy"})


def test_a_cost_file_is_drawn_later_as_it_is_at_once(project):
    columns = data(5000)
    write_file_job(project, columns)
    at_once = project.run(cost__prepared=2, output__report="now.html")["fit"]
    assert_decay(at_once, columns, "y", columns["y"] - decay(columns["t"]))
    assert len(at_once["rows"]) == 400
    assert 0 < min(np.diff(at_once["rows"])) < max(np.diff(at_once["rows"])) <= 25

    result = project.run(cost__prepared=2)
    assert "rows" not in result["fit"]
    draw(project, result)
    assert embedded_result(project.folder / "page.html")["fit"] == at_once

    result["fit"]["folder"] = "/where/it/ran"
    assert draw(project, result).json["warnings"] == []
    assert "/where/it/ran" not in (project.folder / "page.html").read_text()

    columns["y"][1234] += 1e-3
    project.rows(**columns)
    result["fit"]["folder"] = str(project.folder)
    assert "has changed since the run" in draw(project, result).json["warnings"][0]
    assert set(embedded_result(project.folder / "page.html")["fit"]) == {"missing"}

    (project.folder / "y.npy").unlink()
    assert "y.npy" in draw(project, result).json["warnings"][0]


@pytest.mark.parametrize("fault", ["__builtin_trap()", "for (volatile int i = 1; i;)"])
def test_a_cost_that_fails_on_mixed_rows_loses_only_the_model(project, fault):
    code = """real term(const real *x, const Row *row) {
        if (row->y < row->t) FAULT;
        return x[0] * row->t - row->y;
    }""".replace("FAULT", fault)
    t = np.linspace(0.1, 1, 9)
    write_job(project, code, {"t": t, "y": 2 * t})
    fit = project.run(output__report="page.html", cost__deadline_seconds=1)["fit"]
    assert fit["residual"] == pytest.approx(t)
    assert fit["columns"] == {"t": pytest.approx(t), "y": pytest.approx(2 * t)}
    assert "model" not in fit


def test_code_within_a_result_is_never_run(project):
    write_file_job(project, data(5))
    result = project.run(cost__prepared=2)
    result["fit"]["job"]["cost"] = {"source": TERM, "prepared": 2}
    assert "cost needs exactly one of" in draw(project, result).json["warnings"][0]


@pytest.mark.parametrize("kind", ["double", "gpu"])
def test_a_gpu_gives_its_rows_and_tables_and_needs_no_compiler(request, kind):
    project, columns = request.getfixturevalue(kind), data(5000)
    write_file_job(project, columns)
    for placement in ("replicate", "shard", "stream"):
        keys = {"cost__prepared": 2, "devices": project.devices[:2], "memory__placement": placement}
        fit = project.run(output__report="now.html", **keys)["fit"]
        assert len(fit["rows"]) == 400
        assert_decay(fit, columns, "y", columns["y"] - decay(columns["t"]))

    project.environment["STARLING_CC"] = "absent-compiler"
    assert set(project.run(**keys)["fit"]) == {"job", "folder"}
    result = project.run(output__report="now.html", **keys)
    assert "absent-compiler" in embedded_result(project.folder / "now.html")["fit"]["missing"]
    del project.environment["STARLING_CC"]
    draw(project, result)
    assert embedded_result(project.folder / "page.html")["fit"] == fit


def test_after_a_fault_the_report_says_so_and_the_fit_can_follow(double):
    write_file_job(double, data(5000))
    double.environment["DOUBLE_FAIL_AFTER"] = "40"
    keys = ["cost.prepared=2", "stop.iterations=1000", "output.report=now.html"]
    result = double.call("run", "job.json", "--json", *(f"--set={k}" for k in keys), status=4).json
    assert embedded_result(double.folder / "now.html") == {**result, "fit": {}}
    assert draw(double, result).json["warnings"] == []
    assert embedded_result(double.folder / "page.html")["fit"]["measured"] == "y"


@mpi_ranks.needs_mpi
def test_the_first_rank_draws_its_own_rows_and_says_so(project):
    mpi_ranks.write_fit(project, memory={"placement": "shard"}, output={"report": "page.html"})
    result = mpi_ranks.ranks(project, [], []).json
    assert result["fit"]["partial"]
    assert 0 < max(result["fit"]["rows"]) < result["devices"][0]["rows"]
    assert embedded_result(project.folder / "page.html") == result


def test_a_named_column_is_solved_for_though_the_residual_is_no_line_in_it(project):
    """A diode with a series resistance. The axes are kept for a report that is drawn later."""
    current = np.linspace(0.1, 2, 30)
    voltage = np.log(current / 3 + 1) / 2 + 0.1 * current
    code = """real term(const real *x, const Row *r)
              { return x[0] * expm1(x[1] * (r->V - 0.1 * r->I)) - r->I; }"""
    measured = current + 0.01 * np.sin(np.arange(30))
    write_job(project, code, {"V": voltage, "I": measured}, output={"axes": {"x": "V", "y": "I"}})
    draw(project, project.run())
    fit = embedded_result(project.folder / "page.html")["fit"]
    assert (fit["measured"], fit["axis"], fit["curve"]["along"]) == ("I", "V", "V")
    assert fit["model"] == pytest.approx(current, rel=1e-5)
    assert fit["curve"]["model"][-1] == pytest.approx(2, rel=1e-5)


def test_of_many_groups_an_even_choice_is_drawn_whole(project):
    g, t = np.tile(np.arange(64), 5), np.repeat(np.arange(5.0), 64)
    variables = [{"name": "a", "min": 0, "max": 99, "per": "g"}]
    fit_job(project, variables, "a*t - y", {"g": g, "t": t, "y": g * t}, stop={"evaluations": 99})
    fit = project.run()["fit"]
    assert fit["series"]["names"] == [str(group) for group in range(0, 64, 4)]
    assert (
        list(g[fit["rows"]]) == [4 * series for series in fit["series"]["of"]]
        and len(fit["rows"]) == 80
    )
    assert [curve["model"][-1] for curve in fit["curve"]["series"]] == pytest.approx(
        range(0, 256, 16), abs=1e-4
    )
