"""Rows and tables from arrays, frames and files, pools, and functions on resident arrays."""

import gc
import os
import re
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
import starling

pd = pytest.importorskip("pandas")

T = np.linspace(0, 3, 50)
Y = 2 * T + 1
LINE = {"a": (0, 9), "b": (0, 9)}
FIT = {"least_squares": True, "seed": 1, "maxiter": 15}
UNIT = {"a": (0, 1)}


def squares(x, data):
    return ((x[:, :1] * data["t"] + x[:, 1:] - data["y"]) ** 2).sum(axis=1)


def uploaded(result):
    return sum(device["uploaded_bytes"] for device in result.details["devices"])


def test_rows_from_anywhere_give_the_same_bits():
    frame = pd.DataFrame({"t": T, "y": pd.array(Y, "Float64"), "note": "text", "not a name": 1})
    frame.to_csv("line.csv", index=False, float_format="%.17g")
    np.savez("line.npz", t=T, y=Y)
    np.save("t.npy", T)
    sources = [
        {"t": T, "y": Y},
        {"t": T.tolist(), "y": frame.y},
        {"t": T.astype(">f8"), "y": Y.astype(np.longdouble)},
        {"t": Path("t.npy"), "y": {"file": "line.csv", "column": "y"}},
        {"t": np.load("t.npy", mmap_mode="r"), "y": {"array": Y.reshape(5, 10), "row_axes": 2}},
        np.rec.fromarrays([np.zeros(50, "i1"), T, Y], names="odd,t,y"),
        np.load("line.npz"),
        frame,
        "line.csv",
        Path("line.npz"),
    ]
    results = [starling.minimize("a*t + b - y", LINE, rows=rows, **FIT) for rows in sources]
    assert len({(result.fun, *result.x) for result in results}) == 1
    assert results[0].x == pytest.approx([2, 1])


CUBE = np.arange(24).reshape(4, 3, 2)
VIEWS = [
    CUBE / 3,
    np.asfortranarray(CUBE / 3),
    (CUBE / 3)[::-1, ::2],
    np.broadcast_to(T[:2], (4, 2)),
    (CUBE * (1 + 2j)).astype(np.complex64).transpose(0, 2, 1),
    CUBE % 2 == 0,
    *(CUBE.astype(kind) for kind in "efbBhHiIlL"),
]


def test_a_device_has_each_array_as_numpy_indexes_it():
    rows = {f"v{i}": view for i, view in enumerate(VIEWS)}
    tables = {f"w{i}": view for i, view in enumerate(VIEWS)}

    def compare(x, data):
        for name, view in {**rows, **tables}.items():
            assert np.array_equal(data[name], view) and not data[name].flags.writeable
        assert data["K"] == 2.5 and "K" in data and "absent" not in data
        assert (data.device, data.ordinal, data.stream) == ("cpu/1", None, None)
        return x[:, 0]

    with starling.Pool(rows, tables=tables, devices="cpu/1") as pool:
        costs = pool.evaluate(compare, UNIT, [[0], [1]], per_device=True, constants={"K": 2.5})
    assert costs.tolist() == [0, 1]


def test_an_array_of_the_right_layout_is_not_copied():
    fitting, others = {"t": T, "n": np.arange(50)}, {"s": T.astype("f4"), "r": T[::-1]}
    arrays = {**fitting, **others, "w": Y}
    shared = []

    def look(x, data):
        shared.append({name for name in arrays if np.shares_memory(data[name], arrays[name])})
        return x[:, 0]

    keys = {"rows": {**fitting, **others}, "tables": {"w": Y}, "devices": ["cpu/1"] * 2}
    starling.minimize(look, UNIT, per_device="numpy", maxiter=0, swarm={"size": 128}, **keys)
    assert shared == [{"t", "n", "w"}] * 2


def peak_growth(action):
    """By how many bytes the action raises the peak of resident memory."""

    def read(name):
        return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        pytest.skip("the peak of memory cannot be reset")
    before = read("VmRSS")
    action()
    return read("VmHWM") - before


@pytest.mark.parametrize("placement", ["replicate", "shard"])
def test_memory_grows_only_for_an_array_that_must_be_copied(placement):
    y = np.ones(12 << 20)
    keys = {"devices": ["cpu/1"] * 2, "memory": {"placement": placement}, "swarm": {"size": 1}}

    def run(rows):
        result = starling.minimize("y + 0*a", UNIT, rows={"y": rows}, maxiter=0, **keys)
        assert result.fun == len(y)

    assert peak_growth(lambda: run(y)) < y.nbytes / 4 < peak_growth(lambda: run(y[::-1]))


def test_single_arrays_make_a_single_job():
    rows = {"t": T.astype("f4"), "y": Y.astype("f4")}
    for keys in ({"cost": "(a*t + b - y)^2"}, {"cost": squares, "per_device": "numpy"}):
        result = starling.minimize(bounds=LINE, rows=rows, seed=1, maxiter=30, **keys)
        assert result.details["precision"] == "float32" and uploaded(result) == 0
        assert result.x == pytest.approx([2, 1], abs=1e-3)


@pytest.mark.parametrize(
    "rows, words",
    [
        (T, "has no names"),
        ({}, "names no source"),
        ({"t": T, "y": Y[1:]}, "rows.t has 50 rows, but rows.y has 49"),
        ({"t": T, "z": Y}, "The columns are: t, z"),
        ({"t": T[:0]}, "rows.t: has no rows"),
        ({"t": 3.0}, "single number"),
        ({"t": [{}]}, "not an array of numbers, text or dates"),
        ({"t": [[1], [2, 3]]}, "rows.t"),
        ({"t t": T}, "rows.t t"),
        ({"t": np.ma.masked_less(T, 1), "y": Y}, '"missing": "skip"'),
        ({"t": {"array": T, "order": "F"}}, "rows.t.order"),
        ({"t": {"array": T, "row_axes": 2}}, "row_axes is 2"),
        (pd.DataFrame([[1, 2]], columns=["t", "t"]), 'two columns named "t"'),
        (pd.DataFrame([[1, 2]]), "no column of numbers"),
    ],
)
def test_bad_rows_are_named(rows, words):
    with pytest.raises(starling.BadInput, match=words):
        starling.minimize("a*t + b - y", LINE, rows=rows)


def test_a_pool_loads_once_and_one_search_leaves_nothing_to_the_next():
    weights = np.float32([1, 3])
    with starling.Pool({"t": T[::-1], "y": Y[::-1]}, tables={"w": weights}) as pool:
        first = pool.minimize("a*t + b*w[0] - y", LINE, history="h.csv", **FIT)
        os.remove("h.csv")
        second = pool.minimize("a*t + b*w[0] - y", LINE, **FIT)
        assert first.x.tolist() == second.x.tolist() and not os.path.exists("h.csv")
        assert uploaded(first) == uploaded(second) == 2 * T.nbytes + 2 * weights.nbytes
        for value in (1.0, 2.0):
            assert pool.evaluate("v[0]", UNIT, [0], tables={"v": [value]}) == 50 * value
        with pytest.raises(starling.BadInput, match='"v"'):
            pool.evaluate("v[0]", UNIT, [0])
        for keys in ({"devices": "cpu"}, {"tables": {"w": T}}):
            with pytest.raises(starling.BadInput, match="belongs to the pool"):
                pool.minimize("a", UNIT, **keys)
        pool.release()
        assert pool.minimize("a*t + b*w[0] - y", LINE, **FIT).fun == first.fun
    with pytest.raises(starling.BadInput, match="closed"):
        pool.minimize("a", UNIT)


def test_a_pool_holds_its_arrays_and_threads_only_while_it_is_open():
    t = T.copy()
    alive = weakref.ref(t)
    with starling.Pool({"t": t, "y": Y}) as pool:
        del t
        gc.collect()
        assert pool.evaluate(squares, LINE, [2, 1], per_device="numpy") == 0
    assert alive() is None
    assert not [thread for thread in threading.enumerate() if "starling" in thread.name]


def test_a_function_is_balanced_over_devices_and_its_failure_leaves_the_pool_usable():
    counts, kept = {}, []

    def counted(x, data, power):
        counts[data.device] = counts.get(data.device, 0) + len(x)
        kept.append(data)
        return squares(x, data) ** power

    def failing(x, data):
        view = data["t"]
        raise LookupError(len(view))

    keys = {"per_device": "numpy", "seed": 1, "maxiter": 15}
    with starling.Pool({"t": T, "y": Y}, devices=["cpu/1", "cpu/2"]) as pool:
        with pytest.raises(LookupError, match="50") as caught:
            pool.minimize(failing, LINE, **keys)
        assert not caught.traceback[-1].locals
        result = pool.minimize(counted, LINE, args=1, **keys)
    alone = starling.minimize(squares, LINE, rows={"t": T, "y": Y}, **keys)
    assert result.x.tolist() == alone.x.tolist()
    assert counts == {device["name"]: device["evaluations"] for device in result.details["devices"]}
    with pytest.raises(starling.BadInput, match="has ended"):
        kept[0]["t"]


def test_a_callback_cannot_use_its_pool_but_may_close_it():
    pool = starling.Pool({"t": T})
    with pytest.raises(starling.BadInput, match="busy"):
        pool.minimize("a*t", UNIT, callback=lambda xk: pool.release())
    assert pool.minimize("a*t", UNIT, callback=lambda xk: pool.close(), maxiter=3).nit == 3
    with pytest.raises(starling.BadInput, match="closed"):
        pool.release()


def test_torch_gets_tensors():
    torch = pytest.importorskip("torch")
    scale = torch.nn.Parameter(torch.ones(1, dtype=torch.float64))
    result = starling.minimize(
        lambda x, data: torch.mul(squares(x, data), scale),
        LINE,
        rows={"t": torch.from_numpy(T), "y": Y},
        per_device="torch",
        devices="cpu",
        seed=1,
        maxiter=30,
    )
    assert result.x == pytest.approx([2, 1], abs=1e-4)
