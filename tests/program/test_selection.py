"""`where`, `missing` and `time_unit`: a job on some rows is one on a file of just those rows."""

import json

import numpy as np
import pytest
from array_files import h5py, need
from project import answer, scalars

FIT = {"expression": "a*t + b - y", "least_squares": True}
STATES = np.array(["control", "treated", "it's, odd", "é"])


def sample(count=300):
    random = np.random.default_rng(5)
    t = np.arange(count) / 10
    y = 0.7 * t + 3 + random.normal(size=count)
    return {"t": t, "y": y, "state": random.choice(STATES, count), "k": np.arange(count) % 7}


def cell(value):
    return f'"{value}"' if isinstance(value, str) else "" if np.isnan(value) else repr(value)


def save(project, form, columns):
    """Gives the job's `rows`."""
    if form == "csv":
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        lines = [",".join(columns), *(",".join(map(cell, row)) for row in rows)]
        return project.write("data.csv", "\n".join(lines) + "\n")
    if form == "h5":
        need("HDF5")
        with h5py.File(project.folder / "data.h5", "w") as file:
            for name, values in columns.items():
                stored = np.char.encode(values) if values.dtype.kind == "U" else values
                file.create_dataset(
                    name, data=stored, chunks=(min(32, len(values)),), compression="gzip"
                )
        return "data.h5"
    (np.savez_compressed if form == "zipped" else np.savez)(project.folder / "data.npz", **columns)
    return "data.npz"


def fit(project, rows, **keys):
    project.job(variables=scalars("a", "b"), rows=rows, **{"cost": FIT, **keys})


def squares(data, keep):
    return pytest.approx(np.sum((data["t"] + 2 - data["y"])[keep] ** 2), rel=1e-12)


@pytest.mark.parametrize("form", ["csv", "npz", "zipped", "h5"])
def test_a_condition_selects_what_numpy_does(project, form):
    data = sample()
    t, y, state, k = data.values()
    fit(project, save(project, form, data), constants={"cut": 12.5})
    for where, keep in {
        "t > 2 && state == 'treated'": (t > 2) & (state == "treated"),
        '"control" != state || k % 2 == 1': (state != "control") | (k % 2 == 1),
        "state == 'it''s, odd' || state == 'é'": np.isin(state, STATES[2:]),
        "!(state == 'control') && '' != state": state != "control",
        "t < cut ? abs(sin(y)) > 0.5 : k": np.where(t < 12.5, abs(np.sin(y)) > 0.5, k != 0),
        "t == 29.9": t == 29.9,
        "1": t == t,
    }.items():
        result = project.eval(1, 2, where=where)
        assert result["cost"] == squares(data, keep), where
        assert result["rows"] == {"count": keep.sum(), "skipped": 0, "excluded": (~keep).sum()}
        assert not result["warnings"]


@pytest.mark.parametrize("form", ["csv", "npz", "h5"])
def test_only_gaps_in_used_columns_are_skipped(project, form):
    data = sample() | {"unused": np.full(300, np.nan), "gate": np.ones(300)}
    data["y"][[0, 7, 299]] = data["t"][[7, 64]] = data["gate"][100] = np.nan
    fit(project, save(project, form, data), missing="skip")
    whole = np.isfinite(data["t"] + data["y"])
    result = project.eval(1, 2)
    assert result["cost"] == squares(data, whole)
    assert result["rows"] == {"count": 296, "skipped": 4, "excluded": 0}
    result = project.eval(1, 2, where="gate != 0 && t >= 1")
    assert result["rows"] == {"count": 287, "skipped": 5, "excluded": 8}
    assert project.command("check")["rows"] == 296
    assert project.eval(1, 2, missing=None, where="!isnan(t + y)")["cost"] == squares(data, whole)


def test_a_fit_with_gaps_is_that_of_the_other_rows_with_their_errors(backend):
    data = sample(3000)
    data["y"][::3] = np.nan
    keep = np.isfinite(data["y"]) & (data["state"] != "control")
    backend.algorithm = None
    fit(backend, save(backend, "npz", {name: values[keep] for name, values in data.items()}))
    plain = backend.run()
    line, covariance = np.polyfit(data["t"][keep], data["y"][keep], 1, cov=True)
    assert plain["best"]["x"] == pytest.approx(line, rel=1e-6)
    errors = list(plain["best"]["standard_errors"].values())
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    fit(backend, save(backend, "npz", data), missing="skip", where="state != 'control'")
    assert answer(backend.run()) == answer(plain)
    sharded = backend.run(devices=backend.devices[1:], memory__placement="shard")
    assert answer(sharded) == answer(plain)
    assert sharded["rows"]["skipped"] == 1000


def test_wide_rows_in_many_blocks_keep_their_order(project):
    random = np.random.default_rng(1)
    wide = np.asfortranarray(random.random((300_000, 3), np.float32))
    wide[random.integers(300_000, size=500), 2] = np.nan
    index = np.arange(300_000, dtype=np.int32)
    keep = ~np.isnan(wide[:, 2]) & (wide[:, 0] > 0.1) & ((index < 1000) | (index > 200_000))
    keys = {"variables": scalars("a"), "cost": "a*w[1]*i"}
    project.job(rows=project.rows(w=wide[keep], i=index[keep]), **keys)
    plain = project.eval(1)
    where = "w[0] > 0.1 && (i < 1000 || i > 200000)"
    project.job(rows=project.rows(w=wide, i=index), missing="skip", where=where, **keys)
    assert project.eval(1)["cost"] == plain["cost"]


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.complex64])
def test_nan_of_either_sign_is_missing_and_infinity_is_not(project, kind):
    y = np.ones(9000, kind)
    y[[0, 4095, 8999]] = np.inf, -np.inf, np.finfo(kind).max
    y[[17, 4096]] = np.nan, np.copysign(np.nan, -1)
    project.job(variables=scalars("a"), rows=project.rows(y=y), cost="abs(y)", missing="skip")
    assert project.eval(1)["rows"]["skipped"] == 2


def test_a_float32_column_equals_the_number_that_was_stored_in_it(project):
    data = {name: sample()[name].astype(np.float32) for name in "ty"}
    fit(project, project.rows(**data))
    assert project.command("check", where="t == 0.1 || -t == -0.7 || t <= 0.3")["rows"] == 5


def test_a_dropped_row_may_be_too_large_for_float32(project):
    fit(project, project.rows(t=np.ones(3), y=np.array([1, 1e300, 2])), precision="float32")
    assert project.eval(1, 2, where="y < 1e9")["cost"] == 5
    assert "too large for float32" in project.refusal("--set", "where=y > 1")


def test_a_gap_is_refused_only_in_a_selected_row_and_by_its_line(project):
    fit(project, project.write("gaps.csv", "t,y\n1,2\n2,\n3,4\n4,\n"))
    assert project.eval(1, 2, where="t == 1 || t == 3")["cost"] == 2
    for words in (), ("--set", "where=t > 2"):
        message = project.refusal(*words)
        assert f"line {5 if words else 3}" in message and '"missing": "skip"' in message


def test_nan_in_an_array_is_named_before_the_search(project):
    data = sample()
    data["y"][41] = np.nan
    fit(project, save(project, "npz", data))
    message = project.refusal()
    assert "rows.y has NaN or a missing value in row 41" in message and '"missing"' in message
    (warning,) = project.eval(1, 2, cost__expression="fmax(y, a)")["warnings"]
    assert "rows.y has NaN" in warning
    assert not project.eval(1, 2, cost__expression="isnan(y) ? 0 : a - y")["warnings"]
    fit(
        project,
        "data.npz",
        cost={"code": "real term(const real *x, const Row *r) { return r->y; }"},
    )
    assert "rows.y has NaN" in project.refusal(status=5)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"where": "t > 1000"}, "selects none of the 300 rows"),
        ({"where": "state == 'Treated'"}, 'Did you mean "treated"?'),
        ({"where": "t > a"}, '"a" is a variable'),
        ({"where": "t > 2 and k"}, 'write && for "and"'),
        ({"where": "state = 'on'"}, "write =="),
        ({"where": "state == treated"}, 'unknown name "treated"'),
        ({"where": "state == ‘on’"}, "straight quotes"),
        ({"where": "state == 'on"}, "not closed"),
        ({"where": "state > 1"}, "holds text"),
        ({"where": "t == 'on'"}, "not a column of text"),
        ({"where": "state < 'd'"}, "only by == and !="),
        ({"where": "t < 2024-03-31"}, "a date needs quotes"),
        ({"where": "t + 'on'"}, "text can only be compared"),
        ({"where": "g[0] > 0", "tables": {"g": "g.npy"}}, "cannot use a table"),
        ({"where": "1", "rows": None, "cost": "a"}, '"where" needs "rows"'),
        ({"missing": "drop"}, '"skip"'),
        ({"cost": "a*state"}, "holds text"),
        ({"rows": {"t": "data.npz", "time_unit": "d"}}, "belongs in a source"),
        ({"rows": {"file": "data.npz", "time_unit": "days"}}, '"min", "h" or "d"'),
    ],
)
def test_a_bad_selection_is_refused_with_its_cause(project, keys, words):
    project.rows(g=np.ones(2))
    project.job(
        **{
            "variables": scalars("a", "b"),
            "rows": save(project, "npz", sample()),
            "cost": FIT,
            **keys,
        }
    )
    assert words in project.refusal()


def test_a_text_that_no_row_has_gets_a_warning(project):
    fit(project, save(project, "csv", sample()), where="state == 'control' || state == 'treatd'")
    assert project.eval(1, 2)["warnings"] == [
        'no row has \'treatd\' in "state". Did you mean "treated"?'
    ]


def test_another_spelling_of_a_text_gets_a_warning(project):
    rows = project.write("rows.csv", "t,y,state\n1,1,on\n2,2,On.\n3,3,once\n")
    fit(project, rows, where="state == 'on' || state == 'once'")
    result = project.eval(1, 2)
    assert result["rows"]["count"] == 2
    assert result["warnings"] == ["\"state\" also holds 'On.', which does not count as 'on'"]


def test_generated_rows_cannot_be_dropped(project):
    code = project.write("make.c", "void y(long long index, real *out) { *out = index; }")
    fit(project, project.rows(t=np.arange(5.0)) | {"y": {"generate": code}}, missing="skip")
    assert project.eval(1, 2)["cost"] == 20
    assert "cannot drop rows" in project.refusal("--set", "where=t > 1")
    assert "generated on the devices" in project.refusal("--set", "where=y > 1")


def test_costs_and_totals_compare_text(backend):
    data = sample()
    rows = save(backend, "csv", data)
    fit(backend, rows, cost="(state == 'treated' ? a : b) * y")
    is_treated = data["state"] == "treated"
    assert backend.eval(1, 0)["cost"] == pytest.approx(data["y"][is_treated].sum(), rel=1e-12)
    code = """void terms(const real *x, const Row *row, Terms *out) { out->most = row->y; }
    double finish(const real *x, const Totals *total) { return total->most; }"""
    totals = {"most": {"reduce": "max", "where": "state == 'treated'"}}
    fit(backend, rows, cost={"code": code, "totals": totals}, where="t < 9")
    assert backend.eval(1, 0)["cost"] == data["y"][is_treated & (data["t"] < 9)].max()


DAYS = np.array(["2025-05-04", "2025-05-02", "NaT", "2025-06-01"], "M8[D]")
ENDS = np.array(["2025-05-04T06:00", "2025-05-03", "2025-05-09", "2025-06-01T00:00:01"], "M8[ns]")


@pytest.mark.parametrize("form", ["csv", "npz"])
def test_dates_count_from_the_earliest_that_the_job_uses(project, form):
    columns = {"day": DAYS, "end": ENDS, "born": np.full(4, np.datetime64("1950-01-01"))}
    if form == "csv":
        columns = {k: np.char.replace(v.astype(str), "NaT", "") for k, v in columns.items()}
    name = save(project, form, columns)
    project.job(variables=scalars("a"), rows=name, cost="a*day", missing="skip")
    assert "time_unit" in project.refusal()
    for unit, length in {"d": 1, "h": 24, "min": 1440, "s": 86400}.items():
        result = project.eval(1, rows={"file": name, "time_unit": unit})
        assert result["cost"] == 32 * length
        assert result["rows"]["time_origin"] == "2025-05-02T00:00:00"
    project.job(
        variables=scalars("a"),
        rows={"file": name, "time_unit": "s"},
        cost="a*(end - day)",
        missing="skip",
    )
    assert project.eval(1)["cost"] == 6 * 3600 + 86400 + 1
    assert project.eval(1, where="day > 86400")["cost"] == 6 * 3600 + 1
    assert (
        project.eval(1, where="day == '2025-05-04' || end > '2025-06-01'")["cost"] == 6 * 3600 + 1
    )
    assert project.eval(1, where="day < '2025-05-02 00:01'")["cost"] == 86400


@pytest.mark.parametrize("form", ["csv", "h5"])
def test_dates_as_text_are_compared_by_their_time(project, form):
    columns = {
        "day": np.array(["2024-03-30T08:00:00", "2024-03-30 13:00", "", "2024-03-31 00:00:00"]),
        "zoned": np.array(
            [f"2024-06-02T0{h}" for h in ("1:00+02:00", "0:00Z", "1:00+01:00", "3:00Z")]
        ),
        "local": np.array(["9/1/2024", "10/1/2024", "11/1/2024", "12/1/2024"]),
        "y": np.array([1.0, 2, 4, 8]),
    }
    project.job(variables=scalars("a"), rows=save(project, form, columns), cost="y")
    for where, total in {
        "day >= '2024-03-30 12:00'": 10,
        "day < '2024-03-31'": 3,
        "day == '2024-03-31' || day == ''": 12,
        "zoned == '2024-06-02T00:00Z'": 6,
        "'2024-06-01T19:30-04:00' > zoned": 1,
    }.items():
        assert project.eval(1, where=where)["cost"] == total, where
    for where, words in {
        "zoned > '2024-06-02'": "+02:00",
        "day > '9:00'": "2025-05-31 14:30",
        "local >= '10/1/2024'": "ISO 8601",
    }.items():
        assert words in project.refusal("--set", f"where={where}")


def test_a_later_report_draws_the_selected_rows(double):
    data = sample()
    data["y"][3] = np.nan
    fit(double, save(double, "npz", data), where="t < 2", missing="skip", stop={"iterations": 1})
    result = double.run()
    assert "residual" not in result["fit"]
    double.call("report", double.write("result.json", json.dumps(result)))
    assert (
        f'"rows":{list(range(19))}'.replace(" ", "") in (double.folder / "result.html").read_text()
    )


def test_a_table_of_dates_has_the_origin_of_the_rows(project):
    files = project.rows(
        day=DAYS[:2],
        when=np.array(["2025-05-01", "2025-05-11"], "M8[s]"),
        heat=np.array([0.0, 100]),
        wait=np.array([90, 30], "m8[m]"),
    )
    day, when, wait = ({"file": files[name], "time_unit": "h"} for name in ("day", "when", "wait"))
    project.job(
        variables=scalars("a"),
        rows={"day": day, "wait": wait},
        tables={"when": when, "heat": files["heat"]},
        cost="interp1(when, heat, day) + a*wait",
    )
    result = project.eval(1)
    assert result["cost"] == pytest.approx(30 + 10 + 2)
    assert result["rows"]["time_origin"] == "2025-05-01T00:00:00"


def test_a_checkpoint_resumes_only_with_the_same_rows(project):
    keys = {"output": {"checkpoint": "c", "resume": True}, "where": "state == 'treated'"}
    fit(project, save(project, "csv", sample()), stop={"iterations": 6}, **keys)
    whole = project.run(output=None)
    project.run(stop__iterations=3)
    assert "the number of rows" in project.refusal("--set", "where=t > 1")
    assert answer(project.run()) == answer(whole)
