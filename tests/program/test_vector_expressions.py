"""Sums, products of vectors, computed indices and complex numbers in expressions, against NumPy."""

import numpy as np
import pytest
from project import scalars

RANDOM = np.random.default_rng(7)
ROWS = 40
VARIABLES = [*scalars("a"), {"name": "w", "count": 3, "min": -6, "max": 6}]
A, W = 0.7, np.array([0.5, -1.25, 2])


def complex_normal(*shape):
    return RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)


COLUMNS = {
    "y": RANDOM.normal(size=ROWS),
    "g": RANDOM.integers(1, 4, ROWS),
    "f": RANDOM.normal(size=(ROWS, 3)),
    "e": complex_normal(ROWS, 2, 3),
    "z": complex_normal(ROWS),
}
TABLES = {
    "M": RANDOM.normal(size=(3, 3)),
    "B": RANDOM.normal(size=(2, 3)),
    "k": np.arange(4.0) ** 2,
}

# Each is also valid Python, once ^ is **.
VECTORS = [
    "dot(w, f) + sum((w - f)^2) * sum(w)",
    "sum((f - sum(f)/3)^2 * exp(a*w))",
    "dot(w, dot(M, w)) + sum(dot(B, f)^2) - dot(dot(w, M), f) + sum(dot(dot(B, w), B))",
    "dot(f, dot(M, dot(M, w) + 1))",
    "w[g - 1]*y + f[3 - g] + k[g] + M[g - 1][2] + M[g - 1][3 - g] + dot(M[g - 1], w) + w[1 + 1]",
    "abs(dot(w, e[1]))^2 + real(sum(dot(e, w*1j + a))) + imag(e[1][g - 1] + sum(w + 2j))",
]
COMPLEX = [
    "z*z - 2j/z + (a + 1j)/(z - 3) - z/2j + 1/(1j*a)",
    "exp(z) + exp(1j*y) + log(z) + sqrt(z) + sqrt(-4 + 0j) + sqrt(0*z) + sqrt(2j)",
    "sin(z) + cos(z) + tan(z) + sinh(z) - cosh(z) + tanh(z) + tanh(400 + z) + sin(2j) + cos(1j*y)",
    "z^3 + z^-2 + (1j*a)^0.8 + z^a + 2^z + z^z + conj(z) + angle(z) + angle(-a) + -z + conj(a)",
]


def write_job(project, cost, **keys):
    columns = keys.pop("columns", COLUMNS)
    keys = {"rows": project.rows(**columns), "tables": project.rows(**TABLES), **keys}
    project.job(variables=VARIABLES, cost=cost, **keys)


def by_row(expression):
    code = expression.replace("^", "**")
    known = vars(np) | {"abs": abs} | TABLES | {"a": A, "w": W}
    return np.array(
        [eval(code, known, {n: c[row] for n, c in COLUMNS.items()}) for row in range(ROWS)]
    )


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_values_are_those_of_numpy(backend, precision):
    """One compile serves all, since the variable `pick` chooses among them."""
    parts = VECTORS + [f"real(({z}) * (1 + 0.37j))" for z in COMPLEX]
    cost = "".join(f"pick == {i} ? {part} : " for i, part in enumerate(parts)) + "0"
    rows, tables = backend.rows(**COLUMNS), backend.rows(**TABLES)
    variables = VARIABLES + scalars("pick", low=0, high=99)
    backend.job(variables=variables, rows=rows, tables=tables, cost=cost, precision=precision)
    (costs,) = backend.evaluate([[A, *W, i] for i in range(len(parts))])
    for part, found in zip(parts, costs, strict=True):
        terms = by_row(part)
        tolerance = np.abs(terms).sum() * (1e-13 if precision == "float64" else 1e-5)
        assert found == pytest.approx(terms.sum(), abs=tolerance), part


def test_the_jobs_where_has_them_too(project):
    write_job(project, "y")
    for where in "sum(f^2) > 2", "abs(sum(dot(e, f)) + z) < 2", "f[g - 1] > 0", "(z*z).im > 0":
        keep = by_row(where.replace(".im", ".imag"))
        assert 0 < keep.sum() < ROWS
        assert project.eval(A, *W, where=where)["cost"] == pytest.approx(COLUMNS["y"][keep].sum())


def test_a_long_sum_compiles_as_a_loop_and_keeps_its_digits(project):
    variables = [{"name": "x", "count": 200_000, "min": 0, "max": 1}]
    project.job(variables=variables, cost="sum(x^2)", precision="float32")
    assert project.evaluate([np.full(200_000, 0.1)])[0, 0] == pytest.approx(2000, rel=1e-6)


def test_constraints_hold_for_each_element_and_part(backend):
    constraints = ["sum(w) == 1", "-1 <= dot(B, w) < a", "(a + 1j*w[0])^2 == 2j", "w >= 0"]
    backend.job(
        variables=VARIABLES, tables=backend.rows(**TABLES), cost="a", constraints=constraints
    )
    product, miss = TABLES["B"] @ W, (A + 1j * W[0]) ** 2 - 2j
    expected = [W.sum() - 1, *(-1 - product), *(product - A), miss.real, miss.imag, *-W]
    assert backend.eval(A, *W)["constraints"] == pytest.approx(expected)


def test_group_means_are_fitted_through_an_index(project):
    project.algorithm = None
    write_job(project, {"expression": "w[g - 1] - y", "least_squares": True})
    means = [COLUMNS["y"][COLUMNS["g"] == group].mean() for group in (1, 2, 3)]
    assert project.run()["best"]["variables"]["w"] == pytest.approx(means, abs=1e-7)


def test_an_index_out_of_range_is_refused_by_its_row_unless_it_is_guarded(project):
    rows = project.write("rows.csv", "g\n0\n2\n3\n1.5\n")
    project.job(variables=VARIABLES, rows=rows, cost="w[g]")
    for command in "run", "check":
        message = project.refusal(command=command)
        assert "row 2 (counting from 0) gives the index 3" in message and "from 0 to 2" in message
    assert "the index 1.5" in project.refusal("--set", "where=g < 3")
    assert project.eval(A, *W, where="g % 2 == 0")["cost"] == W[0] + W[2]
    assert project.eval(A, *W, cost__expression="g % 2 == 0 ? w[g] : 0")["cost"] == W[0] + W[2]
    assert project.eval(A, *W, cost__expression="w[2*a]")["nonfinite"] == "nan"


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("a*w - y", "a vector of 3 elements"),
        ("dot(w, k)", "have 3 and 4 elements"),
        ("dot(w, B)", "have 3 and 2 elements"),
        ("dot(M, M)", "two axes needs an index"),
        ("sum(M)", "two axes needs an index"),
        ("dot(a, w)", "two vectors"),
        ("sum(y)", "summed over the rows anyway"),
        ("w[1 + 2]", "from [0] to [2]"),
        ("w[-1]", "from [0] to [2]"),
        ("w[f]", "one real number"),
        ("z - y", "the value is complex"),
        ("z < 1", "< is not for complex values"),
        ("floor(z)", "floor is not for complex values"),
        ("z ? 1 : 0", "cannot be complex"),
        ("abs(a + j*y)", "1j"),
        ("sum(dot(M, dot(M, dot(M, dot(M, w)))))", "at most 3 products"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(project, expression, words):
    write_job(project, expression)
    assert words in project.refusal()
