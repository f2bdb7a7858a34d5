"""`where`, `missing`, `time_unit` and lines, for frames, arrays and files alike."""

import datetime
import decimal
from pathlib import Path

import numpy as np
import pytest
import starling

pd = pytest.importorskip("pandas")

UNIT = {"a": (0, 1)}
Y = np.float64([1, 2, 4, 8])
STATES = ["on", "öff", None, "on"]
DAYS = pd.to_datetime(["2024-03-30", "2024-03-31", None, "2024-04-04"])
GAPS = [False, False, True, False]


def total(rows, **keys):
    """The sum of the column y over the rows that are kept."""
    with starling.Pool(rows, devices="cpu/1", **keys) as pool:
        return float(pool.evaluate("y", UNIT, [0]))


@pytest.mark.parametrize(
    "state",
    [
        STATES,
        ["on", "öff", np.nan, "on"],
        np.array(["on", "öff", "", "on"], ">U5"),
        np.char.encode(["on", "öff", "", "on"]),
        np.ma.array(["on", "öff", "on", "on"], mask=GAPS),
        np.ma.array(["on", "öff", "on", "on"], object, mask=GAPS),
        pd.Series(STATES),
        pd.Series(STATES, dtype="string"),
        pd.Categorical(STATES),
        pd.Series(STATES, dtype="category"),
    ],
)
def test_text_of_any_kind_selects_rows(state):
    rows = {"y": Y, "state": state}
    assert total(rows, where="state == 'on'") == 9
    assert total(rows, where="state != 'on'", missing="skip") == 2


def test_frames_and_structured_arrays_have_their_text():
    frame = pd.DataFrame({"y": Y, "state": STATES, "dose": pd.Categorical([1, 5, 5, 1])})
    frame["lists"], frame["mixed"] = [[1]] * 4, [1, "a", 2, 3]
    result = starling.minimize("y", UNIT, rows=frame, where="state == 'öff' || dose < 2", maxiter=0)
    assert result.fun == 11
    fields = np.rec.fromarrays([Y, ["a", "b", "b", "a"]], names="y,state")
    assert total(fields, where="state == 'b'") == 6
    with starling.Pool(frame) as pool:
        assert pool.evaluate("y", UNIT, [0], where="state == 'on'") == 9
        assert pool.evaluate("y", UNIT, [0]) == 15
        assert (
            pool.evaluate(lambda x, data: x[:, 0] + data["y"].sum(), UNIT, [0], per_device="numpy")
            == 15
        )


@pytest.mark.parametrize(
    "y",
    [
        np.ma.array(Y, mask=GAPS),
        np.ma.array(Y.astype("u1"), mask=GAPS),
        pd.array([1, 2, None, 8], "Int64"),
        pd.Series([1, 2, None, 8], dtype="Float32"),
        pd.Categorical([1, 2, None, 8]),
        [1, decimal.Decimal(2), None, 8],
    ],
)
def test_missing_numbers_of_any_kind_are_skipped(y):
    assert total({"y": y}, missing="skip") == 11


def test_nullable_integers_keep_their_digits():
    big = 2**60
    frame = pd.DataFrame({"y": Y, "n": pd.array([big, big + 1, None, big + 1], "Int64")})
    assert total(frame, where=f"n == {big + 1}", missing="skip") == 10


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS.tz_localize("UTC").tz_convert("Europe/Paris"),
        DAYS.to_numpy().astype("M8[D]"),
        np.ma.array(DAYS.fillna(DAYS[0]).to_numpy(), mask=GAPS),
        DAYS.to_period("D"),
        pd.Categorical(DAYS),
        DAYS - DAYS[0],
        [day.date() if day == day else None for day in DAYS],
        [datetime.timedelta(0), datetime.timedelta(1), None, datetime.timedelta(5)],
    ],
)
def test_dates_and_durations_count_in_the_time_unit(days):
    assert total({"y": {"array": days, "time_unit": "d"}}, missing="skip", time_unit="s") == 6
    if not np.ma.isMaskedArray(days):
        assert total(pd.DataFrame({"y": days}), missing="skip", time_unit="h") == 6 * 24


@pytest.mark.parametrize(
    ("column", "words"),
    [(STATES, "text"), (DAYS, "time_unit"), (DAYS.tz_localize("UTC"), "time_unit")],
)
def test_a_cost_that_reads_text_or_dates_is_told_what_they_are(column, words):
    with pytest.raises(starling.BadInput, match=words) as caught:
        starling.minimize("a*c", UNIT, rows=pd.DataFrame({"y": Y, "c": column}))
    assert "unknown name" not in str(caught.value)


def test_text_that_nothing_names_is_not_converted_and_hides_no_variable():
    class Unconvertible(str):
        def __hash__(self):
            raise AssertionError

    notes = pd.Series([Unconvertible("n")] * 4, dtype=object)
    frame = pd.DataFrame({"y": Y, "note": notes, "a": STATES})
    assert starling.minimize("y + 0*a", UNIT, rows=frame, maxiter=0).fun == 15


def test_a_frame_as_tables_gives_only_what_a_cost_can_read():
    frame = pd.DataFrame({"y": Y, "state": STATES, "day": DAYS})
    assert starling.minimize("y[3]", UNIT, tables=frame, maxiter=0).fun == 8
    with starling.Pool(tables={"n": np.ma.array([1, 2, 4, 8], mask=GAPS)}) as pool:
        assert not np.isfinite(pool.evaluate("n[2]", UNIT, [0]))


def test_options_reach_a_path_and_the_sources_that_they_suit():
    Path("log.csv").write_text("x,z\n9,9\nt,y\n2024-01-01,1\n2024-01-03,2\nx,z\n")
    np.save("w.npy", np.ones(2))
    lines = {"first_line": 3, "last_line": 5}
    assert total("log.csv", **lines) == total({"file": "log.csv", **lines}) == 3
    assert total({"y": "log.csv", "w": "w.npy", "v": Y[:2]}, **lines) == 3
    assert total({"y": {"file": "log.csv", "column": "t", **lines}}, time_unit="d") == 2
    assert total(Path("log.csv"), where="t > 1", time_unit="d", **lines) == 2
    with pytest.raises(starling.BadInput, match="first_line is for a text file"):
        total({"y": Y}, first_line=2)
    with pytest.raises(starling.BadInput, match="time_unit is for rows"):
        starling.minimize("a", UNIT, time_unit="d")
    with pytest.raises(starling.BadInput, match="where has no effect"):
        starling.minimize(sum, UNIT, where="t > 1")
