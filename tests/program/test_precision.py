"""The automatic precision, and exact integers."""

import operator

import numpy as np
import pytest
from project import scalars

STEPS = np.arange(200)
LINE = (0.5 * STEPS + 3).astype(np.float32)
DECAY = np.exp(-0.7 * STEPS / 40).astype(np.float32)
TIMES = (STEPS / 40).astype(np.float32)
STAMPS = 1_700_000_000 + STEPS
NANOSECONDS = 1_700_000_000_000_000_000


def term(body):
    return {"code": f"real term(const real *x, const Row *row) {{ {body} }}"}


def fit(project, cost, variables=None, **columns):
    cost = {"expression": cost} if isinstance(cost, str) else cost
    project.algorithm = None
    project.job(
        variables=variables or scalars("a", "b"),
        rows=project.rows(**columns),
        cost=cost | {"least_squares": True},
    )


def reason(project, **settings):
    """Why the job is float64, or None if it is float32. No compiler is needed to tell."""
    done = project.command("eval", "--at", settings.pop("at", "0,0"), **settings)
    reasons = [text for text in done["warnings"] if "the precision is float64" in text]
    return reasons[0] if reasons else None


@pytest.mark.parametrize(
    "cost",
    [
        "a*(t - 1700000000) + b - y",
        term("return x[0]*((real)row->t - 1700000000) + x[1] - row->y;"),
    ],
)
def test_time_stamps_keep_their_digits(project, cost):
    fit(project, cost, t=STAMPS, y=LINE)
    result = project.run()
    assert result["best"]["x"] == pytest.approx([0.5, 3], rel=1e-6)
    assert result["precision"] == "float64"
    assert "rows.t holds integers over 2^24" in result["warnings"][0]
    assert project.command("check", precision="float32")["precision"] == "float32"


@pytest.mark.parametrize(
    "cost", ["a*exp(-b*t) - y", term("return x[0]*exp(-x[1]*row->t) - row->y;")]
)
@pytest.mark.parametrize("size", [1e-24, 1e21])
def test_squares_keep_their_range(project, cost, size):
    variables = scalars("a", low=0, high=9 * size) + scalars("b", low=0, high=5)
    fit(project, cost, variables, t=TIMES, y=np.float32(size) * DECAY)
    result = project.run()
    assert result["best"]["x"] == pytest.approx([size, 0.7], rel=1e-5)
    assert "because" in result["warnings"][0]


def one_large(count=100_000):
    values = np.zeros(count, np.int32)
    values[70_001] = 2**24 + 1
    return values


@pytest.mark.parametrize(
    ("cost", "columns", "words"),
    [
        ("a*t - y", {"t": one_large(), "y": np.ones(100_000, np.float32)}, "integers over"),
        ("a*t - y", {"t": np.float32(1e7) + LINE}, "rows.t varies only"),
        ("1e-22*(a*t - y)", {}, "too small"),
        ("(a*t - y)^2", {"y": DECAY * np.float32(1e-9)}, "too small"),
        ("(a*t - y)/s", {"s": np.full(200, 1e-20, np.float32)}, "too large"),
        ("exp(-(t + 2460000.5 - 2460000 - a)^2) - y", {}, "adds 2e+06"),
        ("a*sin(0.6*t + 1) - y", {"t": STEPS * 80_000}, "angles"),
        (term("return x[0]*1.05e-34*1.05e-34/9.1e-31/1.6e-19*row->t;"), {}, "1.05e-34"),
        ("a*t - y + 1e-60", {}, "a number that float32 cannot hold"),
        (term("long k = row->t, m = k; return x[0]*m - row->y;"), {"t": STAMPS}, "integers over"),
        (term("long k; k = row->t; return k < x[0] ? x[1] : row->y;"), {"t": STAMPS}, "integers"),
    ],
)
def test_each_kind_of_loss_is_found(project, cost, columns, words):
    fit(project, cost, **{"t": TIMES, "y": DECAY, **columns})
    assert words in reason(project)


def test_narrow_bounds_need_float64(project):
    fit(
        project, "a*t + b - y", scalars("a") + scalars("b", low=1e7, high=1e7 + 50), t=TIMES, y=LINE
    )
    assert "between the bounds of b" in reason(project, at="0,1e7")


OFFSETS = """int start = row->id; real sum = 1e-30;
    for (long i = start; i < start + 2; i++) sum += x[i - start];
    return row->id == 1700000001 ? sum : row->y + row->id % 7;"""


@pytest.mark.parametrize(
    ("cost", "columns"),
    [
        ("a*t - y", {"id": STAMPS, "tiny": DECAY * np.float32(1e-30)}),
        ("a*t - y", {"t": STEPS * 1000, "y": DECAY * np.float32(1e-12)}),
        ("a*t - y", {"y": np.exp(-(STEPS**2.0)).astype(np.float32), "t": np.ones(200, np.float32)}),
        ("a*t - 1e20*y + 1e-30", {"y": DECAY * np.float32(1e-20)}),
        ("a*(t - 1e7) - y", {"t": np.float32(1e7) + LINE}),
        ("(id == 1700000001 ? a : b) - y", {"id": STAMPS}),
        (term(OFFSETS), {"id": STAMPS}),
    ],
)
def test_jobs_that_lose_nothing_stay_in_float32(project, cost, columns):
    fit(project, cost, **{"t": TIMES, "y": DECAY, **columns})
    assert reason(project) is None


@pytest.mark.parametrize("form", ["zipped", "fortran"])
def test_the_range_is_found_behind_a_stretch_of_zeros(project, form):
    y = np.zeros((100_000, 4), np.float32, order="F" if form == "fortran" else "C")
    y[-5, 3] = 1e-25
    np.savez_compressed(project.folder / "y.npz", y=y)
    fit(project, "a - y[3]", y=y)
    assert "too small" in reason(project, rows="y.npz" if form == "zipped" else "y.npy")


def test_a_float32_checkpoint_resumes_where_the_default_is_now_float64(project):
    fit(project, "a*(t - 1700000000) + b - y", t=STAMPS, y=LINE)
    output = {"checkpoint": "c", "resume": True}
    project.run(output=output, precision="float32", stop__iterations=2)
    result = project.run(output=output, stop__iterations=3)
    assert (result["precision"], result["resumed_from"]) == ("float32", 2)
    assert "the checkpoint is in float32" in result["warnings"][0]


def test_a_cost_that_underflows_in_float32_gets_a_warning(project):
    fit(project, term("return 1e-25*(x[0]*row->t + x[1] - row->y);"), t=TIMES, y=DECAY)
    assert any("underflow" in text for text in project.run()["warnings"])
    assert not any("underflow" in text for text in project.run(precision="float64")["warnings"])


def remainder(a, b):
    return abs(a) % b * (1 if a > 0 else -1)


COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def test_long_integers_are_exact_on_every_device(backend):
    s = [NANOSECONDS + 500 + i for i in range(-3, 4)] + [-NANOSECONDS - 1, 2**63 - 1, -(2**63), 5]
    u = [NANOSECONDS + 500] * 8 + [2**63, 2**64 - 1, 4]
    conditions = {f"s {symbol} u": test for symbol, test in COMPARISONS.items()} | {
        "s == 1700000000000000500": lambda s, u: s == NANOSECONDS + 500,
        "s <= -1700000000000000001": lambda s, u: s <= -NANOSECONDS - 1,
        "u > 18446744073709551614": lambda s, u: u == 2**64 - 1,
        "s - u + 1 == 0": lambda s, u: s - u == -1,
        "s % 1000 == 499 || s % 1000 == -1": lambda s, u: remainder(s, 1000) in (499, -1),
        "-s - 1 == 1.7e18": lambda s, u: -s - 1 == NANOSECONDS,
    }
    weights = 2.0 ** np.arange(len(s))
    rows = backend.rows(s=np.array(s), u=np.array(u, np.uint64), w=weights.astype(np.float32))
    names = [f"c{i}" for i in range(len(conditions))]
    fields = " = ".join(f"out->{name}" for name in names)
    code = f"""void terms(const real *x, const Row *row, Terms *out) {{ {fields} = row->w; }}
    double finish(const real *x, const Totals *total) {{ return 0; }}"""
    totals = {n: {"reduce": "sum", "where": w} for n, w in zip(names, conditions, strict=True)}
    backend.job(variables=scalars("a"), rows=rows, cost={"code": code, "totals": totals})
    expected = [weights @ list(map(test, s, u)) for test in conditions.values()]
    result = backend.eval(1)
    assert list(result["totals"].values()) == expected
    assert not result["warnings"]
    backend.job(variables=scalars("a"), rows=rows, cost="w")
    assert [backend.eval(1, where=where)["cost"] for where in conditions] == expected


@pytest.mark.parametrize("form", ["npy", "csv"])
def test_a_difference_of_nanoseconds_is_rounded_only_once(project, form):
    stamps = NANOSECONDS + np.array([1, 20, 300])
    np.savetxt(project.folder / "t.csv", stamps, "%d", header="t", comments="")
    project.rows(t=stamps)
    project.job(variables=scalars("a"), rows=f"t.{form}", cost="a*(t - 1700000000000000000)")
    assert project.eval(1)["cost"] == 321


@pytest.mark.parametrize(
    "cost",
    ["(t == START) + 10*(t - START)", term("return (row->t == START) + 10*(row->t - START);")],
)
def test_a_long_constant_keeps_its_digits(project, cost):
    rows = project.rows(t=NANOSECONDS + np.array([1, 2, 3, 5]))
    project.job(variables=scalars("a"), rows=rows, cost=cost, constants={"START": NANOSECONDS + 2})
    assert project.eval(1)["cost"] == 31
    assert project.eval(1, where="t > START")["cost"] == 40


def test_an_undeclared_name_is_not_another_spelling_of_a_column(project):
    rows = project.write("c.csv", "t,y\nh,mg\n1,2\n2,3\n")
    for other in "Th":
        project.job(variables=scalars("a"), rows=rows, cost=f"a*exp(-t/{other}) - y")
        assert f'"t" and "{other}" would both be' in project.refusal()
    project.job(variables=scalars("a"), rows=rows, cost="a*T - Y")
    assert project.eval(1)["cost"] == -2
