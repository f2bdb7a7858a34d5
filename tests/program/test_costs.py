"""What expressions and cost files mean, and how their faults are reported."""

import math

import numpy as np
import pytest
from project import ROOT, scalars, slow, slow_except, vector

EXAMPLES = sorted((ROOT / "configs").glob("*.json"))
WORKLOADS = sorted((ROOT / "bench" / "workloads").glob("*.json"))
QUICK_JOBS = [job for job in WORKLOADS if job.stem in ("hotspot", "peaks", "rastrigin-small")]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-a^2", -9),
        ("2^a**2", 512),
        ("a^-2 + 1/2", 1 / 9 + 0.5),
        ("a - 1 - 1 + a/3/2", 1.5),
        ("a > 2 && !(a == 4) ? 7 % a : 0", 1),
        ("min(a, 2, 5) + max(a, K) + abs(-0.5)", 7),
        ("sqrt(a)*sin(pi/a) + atan2(a, 1)", 1.5 + math.atan(3)),
        ("(-a)^3 + sign(-a) + gamma(a)", -26),
    ],
)
def test_expression(project, expression, value):
    project.job(variables=scalars("a"), constants={"K": 4.5}, cost=expression)
    assert project.eval(3)["cost"] == pytest.approx(value, rel=1e-14)


def test_any_name_works_in_an_expression(backend):
    rows = backend.rows(**{"class": np.array([5.0]), "row": np.array([7.0])})
    backend.job(
        variables=scalars("int", "x", "exp", "return"),
        constants={"double": 2, "DIM": 3},
        rows=rows,
        cost="int + x*exp + return*class*row*double*DIM + exp(0)",
    )
    assert backend.eval(1, 2, 3, 4)["cost"] == 848


def test_a_reserved_column_is_not_taken_for_the_one_with_an_underscore(project):
    rows = project.rows(new=np.array([1.0]), new_=np.array([10.0]))
    code = "real term(const real *x, const Row *r) { return x[0] * r->new; }"
    project.job(variables=scalars("a"), rows=rows, cost={"code": code})
    assert "the columns new and new_ would be one field" in project.refusal()


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("a +", "at character 4"),
        ("(a", ")"),
        ("2a", "at character 2"),
        ("sine(a)", 'Did you mean "sin"?'),
        ("x", "["),
        ("x[2]", "x"),
        ("pow(a)", "pow"),
        ("a; exit(1)", "at character 2"),
        ("(" * 1000 + "a", "deep"),
    ],
    ids=range(9),
)
def test_bad_expression(project, expression, words):
    project.job(variables=scalars("a") + vector(2), cost=expression)
    message = project.refusal()
    assert "cost.expression" in message
    assert words in message


C_THAT_IS_NOT_CPLUSPLUS = """
#include <math.h>
#include <stdint.h>
#include "helper.h"
static real gamma(real v) { return v + 1; }
real cost(const real *restrict x)
{
    uint64_t new = 4;
    real table[N];
    table[N / 2] = sqrt(new) + pow(N, 2) + abs(-0.5) + M_PI - PI;
    return table[1] + gamma(x[0]) + twice(HALF) + isnan(NAN) + max(N, 2) / 2;
}"""


def test_one_file_serves_every_backend(backend):
    backend.write("helper.h", "#pragma once\nstatic real twice(real v) { return 2 * v; }\n")
    cost = {"code": C_THAT_IS_NOT_CPLUSPLUS}
    backend.job(variables=scalars("a"), constants={"N": 3, "HALF": 0.5}, cost=cost)
    assert backend.eval(2)["cost"] == pytest.approx(11.5 + 3 + 1 + 1 + 1, rel=1e-15)


def test_literals_take_the_precision_of_the_job(backend):
    code = "real cost(const real *x) { return sizeof(0.5 * x[0]) + sizeof(exp(1)); }"
    backend.job(variables=scalars("a"), cost={"code": code}, precision="float32")
    assert backend.eval(0)["cost"] == 8


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("real term(const real *x, const Row *row)\n{\n    return nothing;\n}", "cost.c:3"),
        ("\nreal term(const real *x, const Row *row) { return row->z; }", "cost.c:2"),
        ("real term(const real *x, const Row *row) { }", "cost.c:1"),
        ("real cost(const real *x) { return 0; }", "must define `real term("),
        (
            "void prepare(const real *x, real *p) {}\n"
            "real term(const real *x, const Row *r) { return 0; }",
            "cost.prepared",
        ),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named_with_its_line(project, code, words):
    project.job(variables=scalars("a"), rows=project.rows(y=np.ones(3)), cost={"code": code})
    assert words in project.refusal()


def test_a_mean_of_no_rows_is_refused(project):
    project.write("job.json", (ROOT / "configs" / "uptake-worst.json").read_text())
    for name in ("uptake.csv", "uptake-worst.c"):
        project.write(name, (ROOT / "configs" / name).read_text())
    assert "holds for no row" in project.refusal("--set", "cost.totals.typical.where=t < 0")


def check_with_nvrtc(project, *words):
    result = project.call("check", "--json", *words).json
    if any("was not found" in warning and "NVRTC" in warning for warning in result["warnings"]):
        pytest.skip("no NVRTC")
    assert result["compiled"] == {"cpu": True, "gpu": True}


def test_nvrtc_errors_name_the_line_too(project):
    code = "real cost(const real *x)\n{\n    real list[(int)x[0]];\n    return list[0] = 1;\n}"
    check_with_nvrtc(project, EXAMPLES[0])
    project.job(variables=scalars("a"), cost={"code": code})
    assert "cost.c(3)" in project.refusal(command="check")


@pytest.mark.parametrize(
    "job", slow_except(EXAMPLES + WORKLOADS, *QUICK_JOBS), ids=lambda path: path.stem
)
@pytest.mark.parametrize("precision", ["float32", slow("float64")])
def test_nvrtc_compiles_every_example(project, job, precision):
    shapes = {
        "peaks": {"t": np.ones(2), "y": np.ones(2)},
        "huber": {"a": np.ones((2, 31)), "y": np.ones(2)},
        "logistic": {"a": np.ones((2, 512)), "y": np.ones(2)},
        "field": {"e": np.ones((2, 3, 16), complex), "target": np.array([True, False])},
        "voxels": {"b": np.ones(16), "y": np.ones((2, 16))},
        "rugged": {"rotation": np.eye(32), "shift": np.ones(32)},
    }
    key = "tables" if job.stem == "rugged" else "rows"
    words = [job, "--set", f"precision={precision}"]
    words += ["--set", f"cost.fast_math={str(precision == 'float32').lower()}"]
    for name, file in project.rows(**shapes.get(job.stem.replace("hotspot", "field"), {})).items():
        words += ["--set", f"{key}.{name}={project.folder / file}"]
    check_with_nvrtc(project, *words)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted((ROOT / "kernels" / "builtin").iterdir()), ids=lambda p: p.stem
)
def test_nvrtc_compiles_every_builtin(project, path):
    project.job(variables=vector(300), cost={"builtin": path.stem}, precision="float32")
    check_with_nvrtc(project, "job.json")


@pytest.mark.parametrize(("width", "dimension"), [(300, 300), slow(2000, 2000)])
def test_nvrtc_compiles_wide_rows_and_long_points(project, width, dimension):
    rows = project.rows(a=np.ones((2, width), np.float32))
    project.job(variables=vector(dimension), rows=rows, cost="x[7]*a[9]")
    check_with_nvrtc(project, "job.json")


def test_an_undefined_point_does_not_win_through_min_or_max(backend):
    backend.job(variables=scalars("a"), cost="max(sqrt(a) + 1, 0) + min(0, sqrt(3 - a))")
    assert backend.evaluate([[-1], [1], [4]])[0] == pytest.approx([np.nan, 2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("real cost(const real *v) {\n return v[1] + v[2]; }", "cost.c:2: v[2] is past the end"),
        ("real cost(const real *x) { return x[0] * (N * N); }", "overflow"),
        ('#include <stdio.h>\nreal cost(const real *x) { return printf("?"); }', "no standard"),
    ],
    ids=range(3),
)
def test_mistakes_that_c_would_accept_are_refused(project, code, words):
    project.job(variables=vector(2), constants={"N": 100000}, cost={"code": code})
    assert words in project.refusal()


def test_an_index_beyond_the_prepared_values_is_refused(project):
    code = """
        #define COLUMN(name) row->name
        void prepare(const real *x, real *p) { p[0] = x[0]; p[2] = DIM > 5 ? x[5] : 3; }
        real term(const real *x, const Row *row) { return x[2] * COLUMN(y); }"""
    rows = project.rows(y=np.ones(2))
    project.job(variables=vector(1), rows=rows, cost={"code": code, "prepared": 3})
    assert project.eval(1)["cost"] == 6
    assert "cost.prepared gives it indices 0 to 1" in project.refusal("--set", "cost.prepared=2")


def test_float32_refuses_what_it_would_get_wrong(project):
    project.job(variables=scalars("a"), cost="a*1e-46*1e30", precision="float32")
    assert "too small for float32" in project.refusal()
    code = """void terms(const real *x, const Row *row, Terms *out) { out->t = row->y; }
        double finish(const real *x, const Totals *total) { return total->t; }"""
    cost = {"code": code, "totals": {"t": {"reduce": "sum", "where": "id == 16777217"}}}
    rows = project.write("rows.csv", "id,y\n16777217,1\n16777216,2\n")
    project.job(variables=scalars("a"), rows=rows, cost=cost)
    assert project.eval(0)["cost"] == 1
    assert "float32 cannot tell" in project.refusal("--set", "precision=float32")


def test_eval_at_a_bound_stays_inside_it(project):
    project.job(variables=scalars("a", high=0.1), cost="a", precision="float32")
    assert 0.0999999 < project.eval(0.1)["cost"] <= 0.1


def test_the_history_does_not_overwrite_an_included_file(project):
    project.write("h.h", "#define H 1\n")
    cost = {"code": '#include "h.h"\nreal cost(const real *x) { return H; }'}
    project.job(variables=scalars("a"), cost=cost, output={"history": "h.h"})
    for command in ("run", "check"):
        assert "would overwrite" in project.refusal(command=command)
