"""Each problem of a pool has its own rows and can widen its precision."""

import numpy as np
import pytest
import starling

T = np.arange(6.0)
Y = np.array([1, np.nan, 4, 8, 16, 32])
UNIT = {"a": (0, 1)}


def total(pool, cost, **keys):
    return pool.evaluate(cost, UNIT, [[1]], **keys)[0]


@pytest.mark.parametrize("is_text", [False, True])
def test_the_rows_follow_each_problem(tmp_path, is_text):
    path = tmp_path / "rows.csv"
    np.savetxt(path, np.c_[T, Y], delimiter=",", header="t,y", comments="")
    with starling.Pool(rows=path if is_text else {"t": T, "y": Y}, devices="cpu/1") as pool:
        for _ in range(2):
            assert total(pool, "a*t") == 15
            assert total(pool, "a*t", missing="skip") == 15
            assert total(pool, "a*t + y", missing="skip") == 14 + 61
            assert total(pool, "a*t", where="t > c", constants={"c": 3}) == 9
            assert total(pool, "a*t", where="t > c", constants={"c": 4}) == 5
            with pytest.raises(starling.BadInput, match="selects none"):
                total(pool, "a*t", where="t > 9")


@pytest.mark.parametrize("kind", ["datetime64[ns, America/New_York]", object])
def test_dates_with_a_zone_are_compared_without_a_unit(kind):
    pd = pytest.importorskip("pandas")
    days = pd.date_range("2024-06-01 22:00", periods=6, freq="60min", tz="America/New_York")
    frame = pd.DataFrame({"day": pd.Series(days).astype(kind), "t": T})
    with starling.Pool(rows=frame, devices="cpu/1") as pool:
        assert total(pool, "a*t", where="day >= '2024-06-02T00:00-04:00' || t == 0") == 14
        with pytest.raises(starling.BadInput, match="with a time zone"):
            total(pool, "a*t", where="day >= '2024-06-02'")


def test_nan_in_an_array_that_is_used_in_place_is_named():
    with pytest.raises(starling.BadInput, match="rows.y has NaN or a missing value in row 1"):
        starling.minimize("a*t + y", UNIT, rows={"t": T, "y": Y}, devices="cpu/1")


def test_the_precision_widens_when_a_cost_needs_it():
    rows = {"t": 1_700_000_001 + np.arange(3), "y": np.ones(3, np.float32)}
    with starling.Pool(rows=rows, devices="cpu/1") as pool:
        assert pool.minimize("(a - y/2)^2", UNIT, maxiter=1).details["precision"] == "float32"
        assert total(pool, "a*t + y") == 3 * 1_700_000_003
