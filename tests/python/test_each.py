"""Many independent problems in one call. Most tests fit one decay, so that few kernels compile."""

import gc
import json
import os
import pickle
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import starling

PROGRAM = Path(os.environ["STARLING_LIBRARY"]).parents[1] / "starling"
DECAY = "a*exp(-k*t) - y"
BOUNDS = {"a": (0, 10), "k": (0, 5)}
SEARCH = {"least_squares": True, "seed": 1}
PIXELS = {"axes": 2, "of": ["y"]}
T = np.linspace(0, 3, 12)


def decays(*shape, noise=0.0):
    """The true `a` and `k` of problems of this shape, and their rows."""
    random = np.random.default_rng(1)
    a, k = random.uniform(1, 9, shape), random.uniform(0.3, 2, shape)
    y = a[..., None] * np.exp(-k[..., None] * T)
    return a, k, y + noise * random.normal(size=y.shape)


def fit(rows, each=PIXELS, **keys):
    return starling.minimize(DECAY, BOUNDS, rows=rows, each=each, devices="cpu/1", **SEARCH, **keys)


def same_arrays(one, other):
    np.testing.assert_equal(dict(one), dict(other))
    assert [array.dtype for array in one.values()] == [array.dtype for array in other.values()]


def test_every_problem_has_scipys_answer_in_its_place():
    optimize = pytest.importorskip("scipy.optimize")
    a, k, y = decays(3, 5, noise=0.05)
    result = fit({"t": T, "y": y})
    assert (result.success, result.status, result.nit, result.groups) == (True, 0, 15, None)
    assert (result.x.shape, result.fun.shape, result.constr_violation) == ((3, 5, 2), (3, 5), 0)
    assert result.nfev == result.arrays["evaluations"].sum()
    assert result.solved.all() and (result.status_names[result.statuses] == "settled").all()
    for at in np.ndindex(3, 5):
        expected = optimize.least_squares(
            lambda x, y: x[0] * np.exp(-x[1] * T) - y, [a[at], k[at]], args=(y[at],), ftol=1e-14
        )
        variance = 2 * expected.cost / (len(T) - 2)
        errors = np.sqrt(variance * np.linalg.inv(expected.jac.T @ expected.jac).diagonal())
        assert result.x[at] == pytest.approx(expected.x, rel=1e-5)
        assert [result.variables[name][at] for name in "ak"] == result.x[at].tolist()
        assert [result.standard_errors[name][at] for name in "ak"] == pytest.approx(errors, 1e-3)
        assert result.fun[at] == pytest.approx(2 * expected.cost)


def test_the_arrays_are_those_that_the_program_writes():
    y = decays(3, 5, noise=0.05)[2]
    np.save("t.npy", T)
    np.save("y.npy", y)
    job = {
        "variables": [{"name": name, "min": b[0], "max": b[1]} for name, b in BOUNDS.items()],
        "rows": {"t": "t.npy", "y": "y.npy"},
        "each": PIXELS,
        "cost": {"expression": DECAY, "least_squares": True},
        "swarm": {"seed": 1},
        "devices": "cpu/1",
        "output": {"arrays": "program.npz"},
    }
    Path("job.json").write_text(json.dumps(job))
    subprocess.run([PROGRAM, "run", "job.json"], check=True, capture_output=True)
    result = fit({"t": T, "y": y}, arrays="own.npz")
    for name in "program.npz", "own.npz":
        with np.load(name) as written:
            same_arrays(result.arrays, written)
    same_arrays(result.arrays, fit(job["rows"]).arrays)


class Tensor:
    """An array of another library."""

    def __init__(self, array):
        self.array = array

    def __array__(self, *_, **__):
        return self.array


LAYOUTS = {
    "fortran": np.asfortranarray,
    "rows first": lambda y: np.moveaxis(np.moveaxis(y, 2, 0).copy(), 0, 2),
    "reversed": lambda y: y[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "strided": lambda y: y.repeat(2, axis=1)[:, ::2],
    "big-endian": lambda y: y.astype(">f8"),
    "list": np.ndarray.tolist,
    "tensor": Tensor,
    "source": lambda y: {"array": y},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_arrays_layout_does_not_change_the_answers(layout):
    y = decays(3, 5, noise=0.05)[2]
    found = fit({"t": T, "y": LAYOUTS[layout](y)}, {"axes": 2, "of": "y"})
    same_arrays(found.arrays, fit({"t": T, "y": y}).arrays)


def test_a_mask_leaves_out_problems_and_a_masked_value_one_row():
    a, _, y = decays(3, 5)
    y[0, 1, 4] = 1000
    inside = np.asfortranarray(a > 3)
    rows = {"t": T, "y": np.ma.masked_greater(y, 100), "inside": inside}
    result = fit(rows, {"axes": 2, "of": ("y", "inside")}, where="inside", missing="skip")
    assert result.success and inside[0, 1] and (result.solved == inside).all()
    assert set(result.status_names[result.statuses[~inside]]) == {"no_rows"}
    np.testing.assert_allclose(result.variables["a"], np.where(inside, a, np.nan), 1e-6)


def test_a_vector_has_the_last_axis_and_single_arrays_give_single_answers():
    a, k, y = decays(4)
    rows = {"t": np.broadcast_to(T.astype("f4"), y.shape), "y": y.astype("f4")}
    cost = "(x[0]*exp(-x[1]*t) - y)^2"
    result = starling.minimize(cost, [(0, 10), (0, 5)], rows=rows, each={"axes": 1}, seed=1)
    assert result.x.dtype == np.float32 and result.standard_errors == {}
    np.testing.assert_allclose(result.variables["x"], np.c_[a, k], 1e-3)
    assert "x[1]: median" in repr(result)


@pytest.mark.parametrize(
    ("labels", "kind"),
    [(["b", "é", "a"], object), (["b", "c", "a"], "category"), ([7, 2**60 + 1, -2], "int64")],
)
def test_a_frames_groups_are_labelled(labels, kind):
    pandas = pytest.importorskip("pandas")
    a, _, y = decays(3)
    subject = pandas.Series(np.repeat(labels, len(T))).astype(kind)
    frame = pandas.DataFrame({"subject": subject, "t": np.tile(T, 3), "y": y.ravel()})
    result = fit(frame.sample(frac=0.9, random_state=1), {"by": "subject"})
    table = pandas.DataFrame(result.arrays).set_index("subject")
    assert result.groups.tolist() == table.index.tolist() and len(table) == 3
    assert table.a[labels].tolist() == pytest.approx(a)
    assert "problems: 3, by subject" in repr(result)


def test_floating_categories_are_groups_in_a_frame_of_singles():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"t": np.tile(T, 2), "y": decays(2)[2].ravel()}, dtype="f4")
    frame["dose"] = pandas.Categorical(np.repeat([0.1, 2.5], len(T)))
    assert fit(frame, {"by": "dose"}).groups.tolist() == [0.1, 2.5]


def test_a_pool_searches_its_problems_again_and_the_result_outlives_it():
    a, _, y = decays(3)
    rows = {"subject": np.repeat(["p", "q", "r"], len(T)).tolist(), "t": np.tile(T, 3)}
    with starling.Pool({**rows, "y": y.ravel()}, each={"by": "subject"}, devices="cpu/1") as pool:
        whole = pool.minimize(DECAY, BOUNDS, **SEARCH)
        with pytest.raises(starling.BadInput, match="each belongs to the pool"):
            pool.minimize(DECAY, BOUNDS, each={"by": "t"})
        with pytest.raises(starling.BadInput, match="a cost that Python evaluates"):
            pool.minimize(sum, BOUNDS, per_device="numpy")
        total = pool.evaluate(DECAY, BOUNDS, [1, 1], least_squares=True)
        assert total == pytest.approx(((np.exp(-T) - y) ** 2).sum())
        part = pool.minimize(DECAY, BOUNDS, where="subject != 'q'", **SEARCH)
    gc.collect()
    assert all(array.flags.owndata for array in whole.arrays.values())
    assert whole.groups.tolist() == ["p", "q", "r"] and whole.variables["a"] == pytest.approx(a)
    assert part.groups[part.solved].tolist() == ["p", "r"]


def test_a_result_is_summarised_pickled_and_drawn():
    result = fit({"t": T, "y": decays(30, 40)[2]})
    lines = [line.strip() for line in repr(result).splitlines()]
    assert "problems: 30 x 40" in lines and "statuses: 1200 settled" in lines and len(lines) < 12
    assert lines[-1].endswith(f"to {result.variables['k'].max():.6g}")
    copy = pickle.loads(pickle.dumps(result))
    same_arrays(copy.arrays, result.arrays)
    assert repr(copy) == repr(result)
    copy.report("fit.html")
    assert Path("fit.html").stat().st_size


@pytest.mark.parametrize("spoilt", [1, 2])
def test_a_problem_without_a_solution_is_no_success(spoilt):
    y = decays(2, 1)[2]
    y[:spoilt, 0, 3] = np.nan
    with pytest.warns(RuntimeWarning, match="no_finite_cost"):
        result = fit({"t": T, "y": y})
    assert (result.success, result.status, result.solved.sum()) == (False, 5, 2 - spoilt)
    assert np.isnan(result.x[0]).all() and f"{spoilt} no_finite_cost" in repr(result)


def press_ctrl_c(_):
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.filterwarnings("ignore:.*not_searched")
def test_a_search_tells_its_progress_and_resumes_after_it_is_stopped():
    rows, states = {"t": T, "y": decays(30, 40, noise=0.01)[2]}, []
    whole = fit(rows, callback=lambda intermediate_result: states.append(intermediate_result))
    assert [state.convergence for state in states] == [state.nit / 1200 for state in states]
    assert states[0].nit < states[-1].nit == states[-1].problems == 1200

    stopped = fit(rows, callback=lambda _: True)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            fit(rows, callback=press_ctrl_c, checkpoint="saved")
    finally:
        signal.signal(signal.SIGINT, before)
    for part in stopped, caught.value.result:
        assert (part.success, part.status) == (False, 99) and 0 < part.nit == part.solved.sum()
        assert f"Not searched: {1200 - part.nit} of 1200" in part.message
        np.testing.assert_equal(part.x, np.where(part.solved[..., None], whole.x, np.nan))
    resumed = fit(rows, checkpoint="saved", resume=True)
    assert resumed.success and resumed.details["resumed_from"] == part.nit
    same_arrays(resumed.arrays, whole.arrays)


@pytest.mark.parametrize("keys", [{}, {"vectorized": True}, {"per_device": "numpy"}])
def test_a_python_cost_is_refused(keys):
    with pytest.raises(starling.BadInput, match="each cannot go with a cost that Python"):
        starling.minimize(sum, BOUNDS, rows={"y": np.ones((2, 3))}, each={"axes": 1}, **keys)
    with pytest.raises(starling.BadInput, match="each cannot go with a cost that Python"):
        starling.Asker(BOUNDS, each={"axes": 1})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"each": "y"}, "it must be a dict such as"),
        ({"each": {"axes": 2}}, "must be left out of each.of"),
        ({"each": {"axes": 1, "of": "y"}}, "but each problem has 5 rows"),
        ({"tol": 1e-3}, "tol cannot go with each"),
        ({"maxiter": 9}, "stop.iterations cannot go with"),
    ],
)
def test_bad_keys_are_explained(keys, message):
    with pytest.raises(starling.BadInput, match=message):
        fit({"t": T, "y": decays(3, 5)[2]}, **keys)
