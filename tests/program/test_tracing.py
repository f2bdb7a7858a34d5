"""The C that is traced gives the right derivatives, and the C that is not runs as it is written."""

import numpy as np
import pytest
from gradients import assert_close, exact_gradient, gradient_at, written_gradient, written_gradients
from project import slow_except, vector
from traced_code import CONSTRUCTS, FUNCTIONS, HELPERS, outputs_file

POINT = [0.31, 0.72, -1.13]


def with_outputs(project, statements, helpers="", **keys):
    """A job with a constraint for each of the statements, so that one compilation serves all."""
    code = outputs_file(statements, helpers)
    constraints = [{"function": "outputs", "count": len(statements)}]
    project.job(variables=vector(3), cost={"code": code}, constraints=constraints, **keys)


def test_each_construct_and_function_has_the_slope_of_the_written_code(backend):
    random = np.random.default_rng(1)
    tables = backend.rows(
        line=random.normal(size=6),
        falling=np.array([3, 2, 0, -1, -2, -5]),
        grid=random.normal(size=(3, 5)),
        cube=random.integers(0, 99, (2, 3, 4)),
        waves=random.normal(size=3) + 1j * random.normal(size=3),
    )
    # A compound literal is no C++, which NVRTC compiles.
    is_on_cpu = "cpu" in backend.devices[0]
    constructs = [line for line in CONSTRUCTS if is_on_cpu or "(struct Pair){" not in line]
    with_outputs(backend, constructs + FUNCTIONS, HELPERS, tables=tables)
    assert_close(exact_gradient(backend, POINT), written_gradients(backend, POINT))


def random_value(random, depth):
    if depth == 0:
        return random.choice(["x[0]", "x[1]", "x[2]", "t[0]", "t[1]", "t[2]", "v", "0.7", "3"])
    a, b, c = (random_value(random, random.integers(depth)) for _ in range(3))
    forms = ["({a} + {b})", "({a} - {b})", "({a} * {b})", "({a} / (2 + {b} * {b}))", "sin({a})"]
    forms += [
        "tanh({a})",
        "hypot({a}, 1)",
        "fmax({a}, {b})",
        "({a} > 0.1 ? {b} : {c})",
        "fabs({a})",
    ]
    forms += ["t[(int)(1.4 + sin({a}))]", "exp(-fabs({a}))"]
    return random.choice(forms).format(a=a, b=b, c=c)


def random_statement(random, depth, in_loop=False):
    value = random_value(random, 3)
    kind = random.integers(7 if depth else 3)
    if kind == 0 and in_loop:
        return f"if ({value} > 0.4) {random.choice(['break', 'continue'])};"
    if kind < 3:
        target = random.choice(["v", "t[0]", "t[1]", "t[2]", "t[(int)(1.4 + cos(v))]"])
        return f"{target} {random.choice(['=', '+=', '-='])} sin({value});"
    first, second, third = (random_statement(random, depth - 1, in_loop or kind > 4) for _ in "abc")
    if kind < 5:
        return f"if ({value} > 0.2) {{ {first} {second} }} else {{ {third} }}"
    turns = random.integers(1, 9)
    return f"for (int i{depth} = 0; i{depth} < {turns}; i{depth}++) {{ {first} {second} {third} }}"


def random_program(random):
    body = " ".join(random_statement(random, 2) for _ in range(3))
    return f"real t[] = {{x[0], x[1] * x[2], 0.4}}; {body} v += t[0] * t[1] + t[2];"


@pytest.mark.parametrize("seed", slow_except(range(3), 0))
def test_random_programs_have_the_slopes_of_the_written_code(project, seed):
    random = np.random.default_rng(seed)
    with_outputs(project, [random_program(random) for _ in range(4)])
    for point in random.uniform(-1.5, 1.5, (3, 3)):
        assert_close(exact_gradient(project, point), written_gradients(project, point, 1e-6), 1e-6)


LONG_LOOPS = {
    "pairs": """for (int i = 0; i < DIM; i += 3) for (int j = 0; j < i; j += 3) {
        real a = x[i] - x[j], b = x[i + 1] - x[j + 1], c = x[i + 2] - x[j + 2];
        v += 1 / (1 + a * a + b * b + c * c); }""",
    "matrix": """for (int i = 0; i < DIM; i++) { real z = 0;
        for (int k = 0; k < DIM; k++) z += cos(i * k + 0.5) * (x[k] - 0.1 * k);
        v += z * z - cos(z); }""",
    "recurrence": """real u = x[0], w = x[1];
        for (int i = 0; i < 900; i++) { real old = u; u += 0.01 * w;
        w -= 0.01 * sin(old) * x[i % DIM];
        if (i % 100 == 7) v += u * u; }""",
    "stencil": """real a[DIM], b[DIM]; for (int i = 0; i < DIM; i++) a[i] = x[i];
        for (int s = 0; s < 20; s++) {
            for (int i = 0; i < DIM; i++) b[i] = tanh(a[(i + 1) % DIM] + a[i] * a[(i * 7) % DIM]);
            for (int i = 0; i < DIM; i++) a[i] = b[i]; }
        for (int i = 0; i < DIM; i++) v += a[i];""",
}


@pytest.mark.parametrize("name", slow_except(list(LONG_LOOPS), "pairs"))
def test_long_loops_are_differentiated(backend, name):
    code = f"real cost(const real *x) {{ real v = 0; {LONG_LOOPS[name]} return v; }}"
    backend.job(variables=vector(60), cost={"code": code})
    point = np.random.default_rng(2).uniform(-0.5, 0.5, 60)
    assert_close(exact_gradient(backend, point), written_gradient(backend, point), 1e-6)


UNTRACED = {
    "the length of this loop depends on the variables": (
        "for (real t = 0; t < 1; t += 0.01 + x[0] * x[0]) v += 0 * t;"
    ),
    "`union` cannot be traced here": "union { real a; long b; } u = {0}; v = u.a;",
    "`goto` cannot be traced here": "goto end; end: v = 0;",
    "the function takes too many operations to trace": (
        "for (int i = 0; i < 300000; i++) v += 0 * x[0];"
    ),
}


@pytest.mark.parametrize("reason", slow_except(list(UNTRACED), next(iter(UNTRACED))))
def test_an_untraced_cost_runs_as_written_and_check_names_the_line(project, reason):
    code = f"real cost(const real *x)\n{{\nreal v = 0;\n{UNTRACED[reason]}\n"
    code += "return v + (x[0] - 1) * (x[0] - 1) + exp(x[1]) - 2 * x[1];\n}\n"
    project.job(variables=vector(2), cost={"code": code}, swarm={"algorithm": "auto", "seed": 1})
    assert f"finite differences (cost.c:4: {reason})" in project.call("check", "job.json").stdout
    found = gradient_at(project, [0.5, 1])
    assert found["derivatives"] == {"cost": "finite differences", "reason": f"cost.c:4: {reason}"}
    assert found["gradient"] == pytest.approx([-1, np.e - 2], rel=1e-7)
    result = project.run(stop__evaluations=1500)
    assert result["best"]["x"] == pytest.approx([1, np.log(2)], abs=1e-5)


def test_a_trace_that_differs_from_the_compiled_code_is_not_used(backend):
    code = """real cost(const real *x) {
        #if defined(STARLING_CPU) || defined(STARLING_GPU)
        return (x[0] - 1) * (x[0] - 1);
        #else
        return (x[0] + 1) * (x[0] + 1);
        #endif
    }"""
    backend.job(variables=vector(1), cost={"code": code}, swarm={"algorithm": "auto", "seed": 1})
    assert gradient_at(backend, [0])["gradient"] == pytest.approx([-2])
    result = backend.run(stop__evaluations=1000)
    assert "gave other values than the written code" in result["derivatives"]["reason"]
    assert result["best"]["x"] == pytest.approx([1])


def test_a_constraint_that_is_not_traced_leaves_the_cost_exact(project):
    with_outputs(project, ["goto end; end: v = x[1] * x[2];"])
    found = gradient_at(project, POINT)
    assert found["derivatives"]["cost"] == "exact"
    assert found["derivatives"]["constraints"] == "finite differences"
    assert found["constraint_gradients"][0] == pytest.approx([0, POINT[2], POINT[1]])


@pytest.mark.parametrize("half_range", [1, 1e3, 1e9])
def test_differences_follow_the_costs_own_scale(project, half_range):
    """A peak of width 1e-4 on a slope, which any step much longer than that would miss."""
    variables = [{"name": "a", "min": 1000 - half_range, "max": 1000 + half_range}]
    variables += [
        {"name": "b", "min": 0, "max": half_range},
        {"name": "n", "min": 0, "max": 9, "type": "integer"},
    ]
    cost = {"expression": "a + exp(-((a - 1000)/1e-4)^2) + sin(3*b) + n", "rewrite": False}
    project.job(variables=variables, cost=cost)
    found = gradient_at(project, [1000.0001, 0, 2])
    assert found["derivatives"]["reason"] == "cost.rewrite is false"
    assert found["gradient"][:2] == pytest.approx([1 - 2e4 / np.e, 3], rel=1e-5)
    assert found["gradient"][2] is None
