"""Tables, interpolation, complex numbers and long rows, against NumPy and SciPy."""

import numpy as np
import pytest
from project import scalars, slow, vector
from scipy.ndimage import map_coordinates

RANDOM = np.random.default_rng(5)


def sample(array, *places):
    return map_coordinates(
        array.astype(np.result_type(array, float)), places, order=1, mode="nearest"
    )


def test_a_table_is_an_array_of_its_shape(backend):
    cube = np.asfortranarray(RANDOM.normal(size=(3, 4, 5)))
    tables = backend.rows(cube=cube, whole=np.arange(7, dtype=np.int16), one=np.float64(2.5))
    code = """
    static real first(const real *values) { return values[0]; }
    real cost(const real *x) {
        real sum = first(cube[2][3]) + whole[6] * one[0];
        for (int i = 0; i < SHAPE(cube, 0); i++)
            for (int j = 0; j < SHAPE(cube, 1); j++)
                sum += x[0] * cube[i][j][SHAPE(cube, 2) - 1] * (i + 10 * j);
        return sum + sizeof whole;
    }"""
    backend.job(variables=vector(1), tables=tables, cost={"code": code})
    weights = np.arange(3)[:, None] + 10 * np.arange(4)
    wanted = cube[2, 3, 0] + 15 + 1.5 * (cube[:, :, -1] * weights).sum() + 14
    assert backend.eval(1.5)["cost"] == pytest.approx(wanted, rel=1e-14)


@pytest.mark.parametrize("kind", [np.float32, slow(np.uint8), slow(np.complex128)])
def test_interpolation_agrees_with_scipy_inside_and_beyond_the_edges(backend, kind):
    volume = RANDOM.uniform(0, 200, (5, 2, 7)).astype(kind)
    part = ""
    if kind == np.complex128:
        volume, part = volume + 1j * volume[::-1], ".im"
    xs = np.sort(RANDOM.uniform(0, 5, 7)).astype(np.float32)
    code = f"""real cost(const real *x) {{
        return trilinear(volume, x[0], x[1], x[2]){part} + 3 * bilinear(volume[4], x[1], x[0]){part}
            + 5 * linear(volume[1][1], x[2]){part} + 7 * interp1(xs, volume[2][0], x[0]){part}
            + 11 * trilinear(thin, x[0], x[1], x[2]){part};
    }}"""
    tables = backend.rows(volume=volume, xs=xs, thin=volume[:1, :, :1])
    backend.job(variables=vector(3, -2, 8), tables=tables, cost={"code": code})
    points = np.vstack([RANDOM.uniform(-2, 8, (60, 3)), RANDOM.integers(0, 7, (30, 3))])
    backend.command("check")
    u, v, w = points.T
    values = volume.imag if part else volume
    wanted = (
        sample(values, u, v, w)
        + 3 * sample(values[4], v, u)
        + 5 * sample(values[1, 1], w)
        + 7 * np.interp(u, xs, values[2, 0])
        + 11 * sample(values[:1, :, :1], u, v, w)
    )
    np.testing.assert_allclose(backend.evaluate(points)[0], wanted, 1e-13 if part else 2e-5)


def test_an_expression_reads_tables(backend):
    grid, t = RANDOM.normal(size=(4, 6)), RANDOM.uniform(-1, 4, 300)
    xs, ys = np.array([0, 0.5, 2, 3]), RANDOM.normal(size=4) + 1j
    backend.write("gain.csv", "3.5\n")
    backend.job(
        variables=scalars("a"),
        rows=backend.rows(t=t),
        tables={**backend.rows(grid=grid, int=xs, ys=ys), "gain": "gain.csv"},
        cost="gain*bilinear(grid, t, a) + interp1(int, ys, t).re + grid[3][1] + linear(int, t)",
    )
    wanted = 3.5 * sample(grid, t, np.full_like(t, 2.25)) + np.interp(t, xs, ys.real) + grid[3, 1]
    assert backend.eval(2.25)["cost"] == pytest.approx((wanted + sample(xs, t)).sum(), rel=1e-12)


@pytest.mark.parametrize(
    "call", ["linear(v, N)", "bilinear(m, N, 0)", "bilinear(m, 0, N)", "interp1(v, v, N)"]
)
def test_interpolating_at_nan_gives_nan(project, call):
    tables = project.rows(v=np.arange(3.0), m=np.ones((1, 3)))
    project.job(variables=scalars("a"), tables=tables, cost=call.replace("N", "sqrt(a)"))
    assert project.eval(-1)["nonfinite"] == "nan"


def test_a_knot_has_its_own_value_whatever_its_neighbours(backend):
    table = np.array([1, 1e-9, np.nan, 3, np.inf, 5], np.float32)
    tables = backend.rows(t=table, xs=np.arange(6, dtype=np.float32))
    backend.job(
        variables=scalars("a", high=9), tables=tables, cost="linear(t, a) + interp1(xs, t, a)"
    )
    assert (backend.evaluate([[-1], [1], [3], [5], [9]])[0] == 2 * table[[0, 1, 3, 5, 5]]).all()


def test_a_condition_tells_wide_integers_in_a_table_apart(project):
    code = """void terms(const real *x, const Row *row, Terms *out) { out->sum = row->v; }
              double finish(const real *x, const Totals *total) { return total->sum; }"""
    project.job(
        variables=scalars("a"),
        rows=project.rows(id=np.int32([2**24, 2**24 + 1]), v=np.float32([1, 2])),
        tables=project.rows(k=np.int32([2**24 + 1])),
        cost={"code": code, "totals": {"sum": {"reduce": "sum", "where": "id == k"}}},
    )
    assert project.eval(0)["cost"] == 2


def test_complex_functions_agree_with_numpy(backend):
    code = """real cost(const real *x) {
        const cplx a = cmake(x[0], x[1]), b = cmake(x[2], x[3]);
        const cplx all[] = {cadd(a, b), csub(a, b), cmul(a, b), cdiv(a, b), cscale(a, x[2]),
            conj(a), cexp(a), clog(a), csqrt(a), cpolar(x[0], x[1]), cmake(cabs(a), carg(a)),
            cmake(cabs2(a), 0), cdiv(cscale(a, 5e307), cscale(b, 5e307))};
        return all[(int)x[4]].re + PI * all[(int)x[4]].im;
    }"""
    choice = {"name": "choice", "min": 0, "max": 12}
    backend.job(variables=[*vector(4, -3, 13), choice], cost={"code": code})
    backend.command("check")
    x = np.vstack([RANDOM.uniform(-3, 3, (20, 4)), [-2, 0, 1, 0], [-2, -1e-20, 0, 1]])
    a, b = x[:, 0] + 1j * x[:, 1], x[:, 2] + 1j * x[:, 3]
    wanted = np.concatenate(
        [a + b, a - b, a * b, a / b, a * b.real, a.conj(), np.exp(a), np.log(a), np.sqrt(a)]
        + [a.real * np.exp(1j * a.imag), abs(a) + 1j * np.angle(a), abs(a) ** 2, a / b]
    )
    points = [[*point, which] for which in range(13) for point in x]
    np.testing.assert_allclose(
        backend.evaluate(points)[0], wanted.real + np.pi * wanted.imag, 1e-12, 1e-13
    )


def test_a_file_may_define_the_library_names_itself(backend):
    code = """
    static real cmul(real a, real b) { return a * b + 1; }
    #define linear(a) (2 * (a))
    real cost(const real *x) { real conj = 3; return linear(cmul(x[0], conj)); }"""
    backend.job(variables=vector(1), cost={"code": code})
    assert backend.eval(2)["cost"] == 14


@pytest.mark.parametrize("placement", ["replicate", "shard", "stream"])
def test_long_and_uneven_rows_with_a_table(backend, placement):
    series = RANDOM.normal(size=(45, 3000))
    length = RANDOM.integers(0, 3000, 45).astype(np.int32)
    start = RANDOM.integers(0, 500, 45)
    drive = RANDOM.normal(size=3500)
    code = """real term(const real *x, const Row *row) {
        real state = 0, sum = 0;
        for (int i = 0; i < row->length; i++) {
            state += x[0] * (drive[row->start + i] - state);
            sum += fabs(state - row->series[i]);
        }
        return sum + linear(row->series, x[0]) + row->drive;
    }"""
    backend.job(
        variables=vector(1, 0, 1),
        rows={**backend.rows(series=series, length=length, start=start), "drive": "start.npy"},
        tables=backend.rows(drive=drive),
        cost={"code": code},
        devices=backend.devices,
        memory={"placement": placement},
    )
    state, wanted = np.zeros(45), start + series[:, :2] @ [0.75, 0.25]
    for i in range(3000):
        state += 0.25 * (drive[start + i] - state)
        wanted += abs(state - series[:, i]) * (i < length)
    assert backend.eval(0.25)["cost"] == pytest.approx(wanted.sum(), rel=1e-12)


def test_tables_are_loaded_once_counted_and_decide_the_precision(backend):
    table = np.arange(1 << 18, dtype=np.float32)
    backend.job(
        variables=scalars("a"),
        tables=backend.rows(t=table),
        cost="(linear(t, a) - 2.5)^2",
        devices=backend.devices,
        stop={"iterations": 30},
    )
    checked, result = backend.command("check"), backend.run()
    assert checked["precision"] == "float32"
    assert [d["data_bytes"] for d in checked["devices"]] == [table.nbytes] * 3
    assert result["best"]["x"] == pytest.approx([2.5], abs=1e-2)
    assert result["devices"][0]["uploaded_bytes"] == table.nbytes
    assert result["best"] == backend.run(devices=backend.devices[:1])["best"]


def test_a_table_that_passes_the_cap_is_refused(double):
    tables = double.rows(t=np.zeros(20 << 20, np.float32))
    double.job(variables=scalars("a"), tables=tables, cost="t[0]", memory={"limit": "100MiB"})
    assert "80 MiB of data" in double.refusal(status=3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"output": {"history": "m.npy"}}, "would overwrite"),
        ({"cost": "m[2][0]"}, "from [0] to [1]"),
        ({"cost": "v[a]"}, "use linear(table, index)"),
        ({"cost": {"code": "real cost(const real *x) { return SHAPE(x, 0); }"}}, "needs_an_array"),
        (
            {"cost": {"code": "real cost(const real *x) { return interp1(z, v, 1); }"}},
            "not compile",
        ),
        ({"cost": {"code": "real f(int32_t *v);"}}, '"v" is a table'),
        ({"cost": "linear(m, a)"}, "1-dimensional table"),
        ({"cost": "linear(a, a)"}, "1-dimensional table"),
        ({"cost": "bilinear(m, a)"}, "takes 3 arguments, not 2"),
        ({"cost": "interp1(v, w, a)"}, "two tables of one length"),
        ({"constants": {"m": 1}}, "both a table and a constant"),
        ({"tables": {"a": "v.npy"}}, "both a table and a variable"),
        ({"rows": {"v": "v.npy"}, "cost": "v"}, "both a column and a table"),
        ({"tables": {"g": {"generate": "g.c"}}}, "only rows can be generated"),
        ({"tables": {"g": {"file": "v.npy", "colum": 1}}}, 'Did you mean "column"'),
        ({"tables": {"g": "absent.npy"}}, "absent.npy"),
        (
            {"cost": {"code": "real cost(const real *x) {\nreal v = 1; return v; }"}},
            'c:2: "v" is a table',
        ),
        ({"cost": {"code": "real f(const real *v);"}}, '"v" is a table'),
        ({"cost": {"code": "real cost(const real *x) { return linear(x, 1); }"}}, "needs_an_array"),
        (
            {"cost": {"code": "real cost(const real *x) { return interp1(v, w, 1); }"}},
            "not compile",
        ),
    ],
)
def test_a_misused_table_is_refused(project, keys, words):
    tables = project.rows(m=np.ones((2, 3)), v=np.ones(3), w=np.ones(4), z=np.ones(3, complex))
    project.job(**{"variables": scalars("a"), "tables": tables, "cost": "a", **keys})
    assert words in project.refusal()
