"""VAR(name), by which a cost file reads a variable."""

import numpy as np
import pytest
from fit_references import bounded

VARIABLES = bounded(a=(0, 9), w=(0, 9, {"count": 3}), exp=(0, 9), new=(0, 9))
POINT = (1, 2, 3, 4, 5, 6)


def test_names_of_scalars_and_vectors_in_functions_and_macros(backend):
    code = """
    #define LAST VAR(new)
    static real sum(const real *v) { return v[0] + v[1] + v[2]; }
    real cost(const real x[])
    { return VAR(a) + 10 * VAR( w )[1] + 100 * VAR(exp) + LAST * sum(VAR(w)); }
    """
    backend.job(variables=VARIABLES, cost={"code": code})
    result = backend.command("eval", "--at", "1,2,3,4,5,6", "--gradient")
    assert result["cost"] == 1 + 30 + 500 + 6 * 9
    assert result["gradient"] == [1, 6, 16, 6, 100, 9]


@pytest.mark.parametrize(
    "own", ["#define VAR(i) (2 * (i))", "static real VAR(real v) { return 2 * v; }"]
)
def test_a_files_own_var_keeps_its_meaning(project, own):
    code = own + "\nreal cost(const real *x) { real a = x[5]; return VAR(a); }"
    project.job(variables=VARIABLES, cost={"code": code})
    assert project.eval(*POINT)["cost"] == 12


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "real cost(const real *x)\n{ return VAR(nev); }",
            'cost.c:2: VAR(nev) names no variable. Did you mean "new"',
        ),
        ("real cost(const real *x) { return VAR(w[1]); }", "An index follows the bracket"),
        ("real cost(const real *p) { return VAR(a); }", "needs the parameter `const real *x`"),
    ],
)
def test_refusals(project, code, message):
    project.job(variables=VARIABLES, cost={"code": code})
    assert message in project.refusal()


def test_a_term_that_gets_prepared_values_has_no_variables(project):
    code = """void prepare(const real *x, real *p) { p[0] = VAR(new); }
              real term(const real *x, const Row *row) { return %s * row->y; }"""
    keys = {"variables": VARIABLES, "rows": project.rows(y=np.ones(2))}
    project.job(cost={"code": code % "x[0]", "prepared": 1}, **keys)
    assert project.eval(*POINT)["cost"] == 12
    project.job(cost={"code": code % "VAR(a)", "prepared": 1}, **keys)
    assert "cost.c:2: with cost.prepared" in project.refusal()
