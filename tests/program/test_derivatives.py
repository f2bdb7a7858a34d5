"""Exact derivatives over rows, and the searches and standard errors that use them."""

import numpy as np
import pytest
from gradients import assert_close, differences, exact_gradient, gradient_at, written_gradient
from mpi_ranks import needs_mpi, ranks
from project import answer, scalars, skip_repeat_if_sanitized, slow_except, vector

AUTO = {"algorithm": "auto", "seed": 1}

TOTALS = {
    "whole": {"reduce": "sum"},
    "usual": {"reduce": "mean", "where": "g == 1"},
    "least": {"reduce": "min"},
    "most": {"reduce": "max", "where": "g != 1"},
    "hot": {"reduce": "top_mean", "fraction": 0.001},
    "cold": {"reduce": "bottom_mean", "fraction": 0.3, "where": "g == 0"},
    "middle": {"reduce": "quantile", "fraction": 0.37},
}
TOTALS_CODE = f"""
void prepare(const real *x, real *p)
{{
    p[0] = x[0] * cos(x[1]); p[1] = x[0] * sin(x[1]); p[2] = exp(x[2]);
}}
void terms(const real *p, const Row *row, Terms *out)
{{
    const real v = p[0] * row->z.re - p[1] * row->z.im + sin(p[2] * row->t);
    {" ".join(f"out->{name} = v + {i} * v * v / 20;" for i, name in enumerate(TOTALS))}
}}
double finish(const real *x, const Totals *t)
{{
    return t->whole / 100 * x[2] + t->usual * t->least + t->most / (2 + t->hot) +
           t->cold + exp(t->middle);
}}
void each(const real *x, const Totals *t, double *c)
{{
    {" ".join(f"c[{i}] = t->{name};" for i, name in enumerate(TOTALS))}
}}
"""


def write_totals(project, count, dtype=np.float64, copies=1, **keys):
    """Returns the values of the cost and of each total, as a function of a point."""
    random = np.random.default_rng(3)
    z = np.tile(random.normal(size=count) + 1j * random.normal(size=count), copies)
    z = z.astype(np.result_type(dtype, np.complex64))
    t = np.tile(random.uniform(size=count).astype(dtype), copies)
    g = np.tile(random.integers(0, 3, count), copies)
    cost = {"code": TOTALS_CODE, "prepared": 3, "totals": TOTALS}
    project.job(variables=vector(3), rows=project.rows(z=z, t=t, g=g), cost=cost, **keys)

    def values(x):
        v = (x[0] * np.exp(1j * x[1]) * z.astype(complex)).real + np.sin(
            np.exp(x[2]) * t.astype(float)
        )
        own = [v + i * v * v / 20 for i in range(len(TOTALS))]
        low = np.sort(own[5][g == 0])
        totals = [own[0].sum(), own[1][g == 1].mean(), own[2].min(), own[3][g != 1].max()]
        totals += [np.sort(own[4])[-int(np.ceil(0.001 * len(v))) :].mean()]
        totals += [low[: int(np.ceil(0.3 * len(low) - 1e-9))].mean(), np.quantile(own[6], 0.37)]
        whole, usual, least, most, hot, cold, middle = totals
        return [
            whole / 100 * x[2] + usual * least + most / (2 + hot) + cold + np.exp(middle),
            *totals,
        ]

    return values


EACH_TOTAL = [{"function": "each", "count": len(TOTALS), "totals": True}]
POINT = np.array([0.75, -0.375, 0.5])


@pytest.mark.parametrize(
    ("dtype", "share"), slow_except([(np.float32, 2e-5), (np.float64, 1e-6)], (np.float32, 2e-5))
)
def test_every_kind_of_total_is_differentiated(backend, dtype, share):
    """With copies of the rows, values tie at every level."""
    skip_repeat_if_sanitized(backend.is_double and dtype is np.float64)
    for copies in 1, 3:
        values = write_totals(backend, 900 // copies, dtype, copies, constraints=EACH_TOTAL)
        wanted = differences(lambda points, values=values: [values(x) for x in points], POINT, 1e-7)
        assert_close(exact_gradient(backend, POINT), wanted, share)


def test_a_gradient_has_the_same_bits_on_any_devices_and_in_any_placement(backend):
    write_totals(backend, 5000, np.float32)
    alone = exact_gradient(backend, POINT)
    for placement in "replicate", "shard", "stream":
        found = exact_gradient(backend, POINT, devices=backend.devices, memory__placement=placement)
        assert (found == alone).all(), placement


def test_what_is_not_taken_has_no_effect_on_a_slope(backend):
    """Rows at which a partial derivative is infinite, or a side of a branch is NaN."""
    dose = np.array([0, 0, 1, 2, 5.0])
    y = np.array([0.1, np.nan, 0.4, 0.7, np.nan])
    code = """real term(const real *x, const Row *row) {
        const real hill = pow(row->dose / x[0], x[1]);
        const real model = hill / (1 + hill) + sqrt(x[0] * row->dose);
        return isnan(row->y) ? 1 / (1 + exp(2000 * x[0])) : pow(model - row->y, 2); }"""
    backend.job(variables=vector(2, 0.1, 2), rows=backend.rows(dose=dose, y=y), cost={"code": code})
    assert_close(exact_gradient(backend, [1.5, 0.6]), written_gradient(backend, [1.5, 0.6]))


def test_kinks_that_cancel_give_the_slope_of_the_smooth_whole(project):
    """The usual stable form of the logistic loss, at the usual start."""
    a = np.random.default_rng(1).normal(size=(50, 2))
    cost = "max(dot(x, a), 0) + log1p(exp(-abs(dot(x, a))))"
    project.job(variables=vector(2), rows=project.rows(a=a), cost=cost)
    assert_close(exact_gradient(project, [0, 0]), a.sum(axis=0) / 2, 1e-12)


TERMS = {
    "wide rows": (300, """real s = 0; for (int k = 0; k < DIM; k++) s += x[k] * row->wide[k];
        return log1p(exp(s / 9));"""),
    "groups": (300, """return sin(x[row->n * 7] * row->t) +
        linear(*(const real (*)[DIM])x, 250 * row->t);"""),
    "uneven series": (2, """real s = 0;
        for (int i = 0; i < row->n; i++) s = s * x[0] + row->series[i] * x[1]; return s * s;"""),
    "a long ODE": (3, """real u = 1, w = row->t; for (int i = 0; i < 700; i++) {
        const real old = u; u += 0.01 * w;
        w -= 0.01 * (x[0] * sin(old) + x[1] * w * w * w - x[2]); } return u;"""),
    "a network": (420, """real out = 0; for (int j = 0; j < 10; j++) { real h = x[400 + j];
        for (int k = 0; k < 40; k++) h += x[40 * j + k] * row->series[k];
        out += x[410 + j] * (h > 0 ? h : 0); } return (out - row->t) * (out - row->t);"""),
}  # fmt: skip


@pytest.mark.parametrize("name", slow_except(list(TERMS), "groups"))
def test_terms_with_many_inputs_or_steps_are_differentiated(backend, name):
    dimension, body = TERMS[name]
    random = np.random.default_rng(4)
    rows = backend.rows(
        wide=random.normal(size=(40, 300)),
        series=random.normal(size=(40, 40)),
        n=random.integers(0, 41, 40),
        t=random.uniform(size=40),
    )
    code = f"real term(const real *x, const Row *row) {{ {body} }}"
    backend.job(variables=vector(dimension, 0, 1), rows=rows, cost={"code": code})
    point = random.uniform(0.1, 0.9, dimension)
    assert_close(exact_gradient(backend, point), written_gradient(backend, point, 1e-6), 1e-6)


def test_eval_prints_the_gradients(project):
    project.job(variables=scalars("a", "b"), cost="a*a*b", constraints=["a + 2*b <= 1"])
    lines = project.call("eval", "job.json", "--gradient", "--at", "3,2").stdout.splitlines()
    assert lines[-3:] == [
        "gradient = 12, 9",
        "gradient of constraint 0 = 1, 2",
        "derivatives: exact",
    ]


def test_a_cost_that_is_not_finite_has_no_gradient(project):
    project.job(variables=scalars("a", "b"), cost="log(a) + b")
    assert gradient_at(project, [-1, 2])["gradient"] == [None, None]


def write_linear_fit(project, count, code=None, **cost):
    """Returns the least-squares solution and its standard errors."""
    random = np.random.default_rng(5)
    a = random.normal(size=(2 * count, count)) * np.geomspace(1, 30, count)
    y = a @ random.uniform(-1, 1, count) + random.normal(size=2 * count)
    cost |= {"code": code} if code else {"expression": "dot(x, a) - y"}
    rows = project.rows(a=a, y=y)
    project.job(
        variables=vector(count, -5, 5), rows=rows, cost={**cost, "least_squares": True}, swarm=AUTO
    )
    best, (squares,), *_ = np.linalg.lstsq(a, y, rcond=None)
    return best, np.sqrt(np.diag(np.linalg.inv(a.T @ a)) * squares / count)


def test_a_fit_of_over_64_variables_has_standard_errors(backend):
    best, errors = write_linear_fit(backend, 70)
    result = backend.run(stop__evaluations=2000)
    assert result["derivatives"] == {"cost": "exact", "residuals": "exact"}
    assert result["best"]["x"] == pytest.approx(best, abs=1e-7)
    assert result["best"]["standard_errors"]["x"] == pytest.approx(errors, rel=1e-7)


@pytest.mark.slow
def test_a_wide_fit_without_exact_derivatives_has_standard_errors_too(backend):
    best, errors = write_linear_fit(backend, 70, rewrite=False)
    result = backend.run(stop__evaluations=128, swarm__start=list(best))
    assert result["derivatives"]["cost"] == "finite differences"
    assert result["best"]["standard_errors"]["x"] == pytest.approx(errors, rel=1e-5)


@pytest.mark.parametrize("count", slow_except([5, 70], 5))
def test_a_fit_goes_through_prepare(backend, count):
    code = """void prepare(const real *x, real *p) {
        for (int i = 0; i < DIM; i++) p[DIM - i] = exp(x[i]); }
    real term(const real *p, const Row *row) {
        real s = -row->y;
        for (int i = 0; i < DIM; i++) s += log(p[DIM - i]) * row->a[i]; return s; }"""
    best, errors = write_linear_fit(backend, count, code, prepared=count + 1)
    result = backend.run(stop__evaluations=2000)
    assert result["derivatives"] == {"cost": "exact", "residuals": "exact"}
    assert result["best"]["x"] == pytest.approx(best, abs=1e-7)
    assert result["best"]["standard_errors"]["x"] == pytest.approx(errors, rel=1e-7)


BISECTION = """real term(const real *x, const Row *row) {
    real low = 0, high = 20;
    for (int i = 0; i < HALVINGS; i++) {
        const real middle = (low + high) / 2;
        if (middle * middle * middle < x[0] * row->t) low = middle; else high = middle;
    }
    return low + x[0] * x[1] - row->y; }"""


@pytest.mark.parametrize("halvings", slow_except([22, 50], 50))
def test_the_slope_of_a_bisection_is_not_taken_for_zero(project, halvings):
    t = np.linspace(1, 9, 30)
    cost = {"code": BISECTION, "least_squares": True}
    rows = project.rows(t=t, y=np.cbrt(t) + 1)
    project.job(variables=vector(2, 0.1, 3), rows=rows, cost=cost, constants={"HALVINGS": halvings})
    found = gradient_at(project, [2, 1])
    assert "small jumps" in found["derivatives"]["reason"]
    if halvings == 50:
        residuals = np.cbrt(2 * t) + 1 - np.cbrt(t)
        wanted = [2 * residuals @ (np.cbrt(2 * t) / 6 + 1), 4 * residuals.sum()]
        assert found["gradient"] == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize("slope", ["max(a, 0)", "abs(a)", "(a < 1e-9 ? 0 : a)"])
def test_a_kink_or_a_guard_on_a_bound_leaves_the_standard_errors_right(project, slope):
    t = np.linspace(0, 1, 20)
    y = 3 - 4 * t + np.random.default_rng(6).normal(size=20)
    cost = {"expression": f"{slope} * t + b - y", "least_squares": True}
    project.job(
        variables=scalars("a", "b", low=0), rows=project.rows(t=t, y=y), cost=cost, swarm=AUTO
    )
    best = project.run(stop__evaluations=3000)["best"]
    columns = np.array([t, t * 0 + 1])
    errors = np.sqrt(np.diag(np.linalg.inv(columns @ columns.T)) * best["cost"] / 18)
    assert best["x"][0] < 1e-9
    assert list(best["standard_errors"].values()) == pytest.approx(errors, rel=1e-3)


def write_wide_bowl(project, **keys):
    """A search in 200 coordinates of every scale, whose best cost is 0."""
    variables = [
        *vector(100, -3, 3),
        {"name": "y", "count": 100, "min": 0.01, "max": 100, "type": "log"},
    ]
    cost = {"expression": "-sum((x - 1)^2) - sum((log(y) - x)^2) - sum(x - 1)^2", "maximize": True}
    project.job(variables=variables, cost=cost, swarm=AUTO, stop={"evaluations": 1500}, **keys)


def test_the_polish_needs_no_evaluation_for_each_variable(project):
    write_wide_bowl(project)
    result = project.run()
    assert result["best"]["cost"] > -1e-12
    assert sum(device["evaluations"] for device in result["devices"]) == result["evaluations"]
    assert project.run(cost__rewrite=False)["best"]["cost"] < -1e-3


def test_the_polish_has_exact_gradients_until_it_meets_a_constraint(project):
    write_wide_bowl(project, constraints=["sum(x) <= 250"])
    assert project.run()["best"]["cost"] > -1e-12
    project.job(
        variables=vector(20, -5, 5),
        cost="sum((x - 2)^4)",
        constraints=["dot(x, x) <= 20"],
        swarm=AUTO,
        stop={"evaluations": 10000},
    )
    whole = project.run()
    assert whole["best"]["cost"] == pytest.approx(20, abs=1e-6)
    for evaluations in 300, 700, 2000, 10000:
        resumed = project.run("--resume", output__checkpoint="state", stop__evaluations=evaluations)
    assert answer(resumed) == answer(whole)


def test_a_search_on_exact_gradients_resumes_to_the_same_bits_or_goes_on_without_them(project):
    write_wide_bowl(project)
    keys = {"output__checkpoint": "state", "swarm__size": 8}
    whole = project.run(stop__iterations=9, swarm__size=8)
    for iterations in 5, 6, 7, 9:
        resumed = project.run("--resume", stop__iterations=iterations, **keys)
    assert answer(resumed) == answer(whole)
    plain = project.run("--resume", cost__rewrite=False, **keys)
    assert plain["best"]["cost"] > whole["best"]["cost"]


def test_a_search_on_exact_gradients_has_the_same_bits_in_any_placement(backend):
    stop = {"iterations": 4 if backend.is_double else 12}
    write_totals(backend, 3000, np.float32, swarm={**AUTO, "size": 32}, stop=stop)
    alone = backend.run()
    assert alone["derivatives"] == {"cost": "exact"}
    for placement in "replicate", "shard":
        assert answer(backend.run(devices=backend.devices, memory__placement=placement)) == answer(
            alone
        )


@needs_mpi
@pytest.mark.parametrize("placement", slow_except(["replicate", "shard"], "shard"))
def test_ranks_have_the_bits_of_one_process(project, placement):
    write_totals(project, 3000, np.float32, swarm={**AUTO, "size": 64}, stop={"iterations": 12})
    words = ["--set", f"memory.placement={placement}"]
    result = ranks(project, words, words, words).json
    assert result["derivatives"] == {"cost": "exact"}
    assert answer(result) == answer(project.run())


def test_the_polish_passes_flat_steps_whose_exact_slope_is_zero(project):
    project.job(variables=vector(8), cost="sum((round(x * 1e6) / 1e6 - 0.3)^2)", swarm=AUTO)
    assert project.run(stop__evaluations=6000)["best"]["cost"] < 1e-10


@pytest.mark.parametrize(
    "ending", ["sum", "3 - sum / 2 + shared", "sum * shared", "sqrt(sum * sum + 1)"]
)
def test_a_long_sum_is_differentiated_a_term_at_a_time(project, ending):
    """The terms share a value, and some are subtracted."""
    code = f"""real cost(const real *x) {{
        const real shared = exp(x[0] * x[1]);
        real sum = shared;
        for (int i = 0; i < DIM; i++)
            for (int j = 0; j < i; j++) {{
                const real near = 1 / (1 + (x[i] - x[j]) * (x[i] - x[j]));
                sum = j % 3 ? sum + near * near * shared : sum - sin(near) * x[j];
            }}
        return {ending};
    }}"""
    project.job(variables=vector(24), cost={"code": code})
    point = np.random.default_rng(1).uniform(-1, 1, 24)
    assert_close(exact_gradient(project, point), written_gradient(project, point))
