"""`each`: how rows are divided among the problems, and what is refused."""

import numpy as np
import pytest
from each_jobs import (
    DECAY,
    DECAY_VARIABLES,
    NO_ROWS,
    SETTLED,
    TIMES,
    UNDETERMINED,
    assert_fits_as_scipy,
    assert_same,
    decays,
    solve,
    stored,
    write_decays,
    write_job,
)
from scipy.io import savemat

NAMES = ["Zoë", "al, b", "=1+1"]


def write_table(project, labels, y, keeps, **keys):
    """A table with the groups' rows interleaved."""
    lines = [
        f'"{label}",{t!r},{value!r}'
        for row, t in enumerate(TIMES.tolist())
        for label, value, kept in zip(labels, y[:, row].tolist(), keeps[:, row], strict=True)
        if kept
    ]
    project.write("data.csv", "\n".join(["subject,t,y", *lines, ""]))
    job = {"variables": DECAY_VARIABLES, "cost": DECAY, "each": {"by": "subject"}}
    write_job(project, rows="data.csv", **{**job, **keys})


@pytest.mark.parametrize(
    "labels",
    [
        NAMES,
        [30, 4, -200],
        [0.5, 0.25, 7],
        [2**60 + 2, 2**60 + 1, 2**60],
        ["1.1", "1.10", "007"],
        ["101", "102", "103A"],
    ],
)
def test_groups_of_uneven_length_come_in_the_order_of_their_labels(project, labels):
    y = decays(3)
    keeps = np.arange(len(TIMES)) % np.array([[7], [2], [3]]) != 1
    write_table(project, labels, y, keeps)
    result = project.run()
    arrays = stored(project)
    assert arrays["subject"].tolist() == sorted(labels)
    assert [item["group"] for item in result["each"]["problems"]] == list(map(str, sorted(labels)))
    for index, own in enumerate(sorted(range(3), key=labels.__getitem__)):
        assert_fits_as_scipy(arrays, index, TIMES[keeps[own]], y[own, keeps[own]])


@pytest.mark.parametrize(("other", "warnings"), [("ANN", 1), ("Ann.", 1), ("Anna", 0)])
def test_two_spellings_of_a_name_are_pointed_out(project, other, warnings):
    write_table(project, ["Ann", "Al", other], decays(3), np.ones((3, len(TIMES)), bool))
    for result in (project.run(), project.command("check")):
        found = [text for text in result["warnings"] if '"Ann"' in text and f'"{other}"' in text]
        assert len(found) == warnings


def test_dates_name_their_groups(project):
    days = ["2025-03-02 00:00", "2025-02-28 00:00", "2025-03-01 06:30"]
    write_table(project, days, decays(3), np.ones((3, len(TIMES)), bool))
    assert solve(project)["subject"].tolist() == sorted(days)
    with_unit = solve(project, rows={"file": "data.csv", "time_unit": "d"})
    assert with_unit["subject"].tolist() == ["2025-02-28", "2025-03-01T06:30:00", "2025-03-02"]


def test_the_numbers_of_groups_do_not_widen_the_precision(project):
    y = decays(2).astype(np.float32)
    rows = project.rows(t=np.tile(np.float32(TIMES), 2), y=y.ravel(), g=np.repeat([1.0, 2.0], 21))
    write_decays(project, y, rows=rows, each={"by": "g"})
    assert project.run()["precision"] == "float32"


def test_a_group_with_too_few_rows_or_none_says_so(project):
    keeps = np.arange(len(TIMES)) < np.array([[21], [2], [21]])
    write_table(project, "abc", decays(3), keeps, where="subject != 'c'")
    assert solve(project)["status"].tolist() == [SETTLED, UNDETERMINED, NO_ROWS]


def test_a_row_without_a_group_is_dropped_only_if_the_job_says_so(project):
    y = decays(3)
    write_table(project, ["a", "", "b"], y, np.ones(y.shape, bool))
    assert 'data row 2 has no value in "subject"' in project.refusal()
    arrays = solve(project, missing="skip")
    assert arrays["subject"].tolist() == ["a", "b"]
    assert_fits_as_scipy(arrays, 1, TIMES, y[2])


def test_a_mask_leaves_out_whole_problems_and_changes_no_other(project):
    y, mask = decays(2, 3), np.array([[0, 1, 1], [1, 0, 1]], bool)
    write_decays(project, y)
    whole = solve(project)
    rows = project.rows(t=TIMES, y=y, mask=mask)
    write_decays(project, y, rows=rows, each={"axes": 2, "of": ["y", "mask"]}, where="mask")
    masked = solve(project)
    assert np.all(masked["status"][~mask] == NO_ROWS)
    assert np.all(np.isnan(masked["k"][~mask]))
    assert_same(*({name: own[name][mask] for name in own} for own in (whole, masked)))


def test_rows_are_dropped_from_each_problem_by_itself(project):
    y = decays(3)
    y[0, 3] = y[2, 10:14] = np.nan
    write_decays(project, y, missing="skip", where="t > 0.1")
    arrays = solve(project)
    for index in range(3):
        kept = np.isfinite(y[index]) & (TIMES > 0.1)
        assert_fits_as_scipy(arrays, index, TIMES[kept], y[index, kept])


def test_a_value_for_each_problem_is_that_of_all_its_rows(project):
    y, offset = decays(5), np.arange(5.0)
    write_decays(
        project,
        y,
        rows=project.rows(t=TIMES, y=y + offset[:, None], offset=offset),
        each={"axes": 1, "of": ["y", "offset"]},
        cost={**DECAY, "expression": DECAY["expression"] + " + offset"},
    )
    arrays = solve(project)
    for index in range(5):
        assert_fits_as_scipy(arrays, index, TIMES, y[index])


def test_the_answers_do_not_depend_on_how_the_data_is_stored(project):
    y = decays(2, 3)
    write_decays(project, y)
    plain = solve(project)
    np.savez_compressed(project.folder / "all.npz", y=y, t=TIMES)
    savemat(project.folder / "all.mat", {"t": TIMES, "y": y})
    project.write("t.csv", "\n".join(["t", *map(repr, TIMES.tolist())]))
    project.rows(columns=np.asfortranarray(y), times=np.broadcast_to(TIMES, y.shape))
    for rows in ("all.npz", "all.mat", {"t": "t.csv", "y": "columns.npy"}):
        assert_same(solve(project, rows=rows), plain)
    assert_same(solve(project, rows__t="times.npy", each__of=None), plain)


def test_a_single_slice_from_matlab_takes_its_mask(project):
    y, mask = decays(2, 2, 1), np.array([[1, 0], [1, 1]], bool)
    savemat(project.folder / "all.mat", {"t": TIMES, "y": y, "mask": mask})
    write_decays(project, y, rows="all.mat", each={"axes": 3, "of": ["y", "mask"]}, where="mask")
    assert (solve(project)["status"][..., 0] == SETTLED).tolist() == mask.tolist()


def test_a_source_that_fits_both_ways_must_be_named(project):
    write_decays(project, decays(len(TIMES)), each={"axes": 1})
    assert "for each problem or for each row" in project.refusal()
    y = decays(len(TIMES), 2)
    write_decays(project, y, rows=project.rows(t=TIMES, y=y, mask=y[..., 0] > 0), where="mask")
    assert "mask.npy is shaped like the problems" in project.refusal()


def test_a_long_list_of_answers_is_saved_even_if_the_job_names_no_file(project):
    write_decays(project, decays(1001), output=None)
    project.write("each.npz", "the user's own")
    assert "the answers are in each-2.npz" in project.call("run", "job.json").stderr
    assert np.load(project.folder / "each-2.npz")["k"].shape == (1001,)
    assert (project.folder / "each.npz").read_text() == "the user's own"


def test_a_short_list_is_printed(project):
    write_table(project, NAMES, decays(3), np.ones((3, len(TIMES)), bool), output=None)
    printed = project.call("run", "job.json").stdout
    first = project.run()["each"]["problems"][0]
    assert (
        f"subject =1+1: cost {first['cost']:.7g}, a = {first['variables']['a']:.7g} +- " in printed
    )
    assert "problems     3: 3 settled" in printed


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"each": {}}, 'each needs either "by", or "axes"'),
        ({"each": {"by": "t", "axes": 1}}, 'each needs either "by", or "axes"'),
        ({"each": {"axes": 1, "of": []}}, "each.of is an empty list"),
        ({"each": {"axes": 1, "of": ["z"]}}, 'each.of: there is no column "z"'),
        ({"each": {"axes": 1}}, "must be left out of each.of"),
        ({"each": {"axes": 2, "of": ["y"]}}, "needs those axes and then one of rows"),
        ({"each": {"by": "subject"}}, 'each.by: there is no column "subject"'),
        ({"rows": {"t": "t.npy", "y": "turned.npy"}}, "but each problem has 4 rows"),
        ({"rows": {"t": "short.csv", "y": "y.npy"}}, "has 2 rows, but each problem has 21"),
        ({"rows": "short.csv", "each": {"axes": 1}}, "is from a text table"),
        ({"rows": None, "cost": "a"}, '"each" needs "rows"'),
        ({"each": None, "rows": None, "cost": "a"}, 'output.arrays needs "each"'),
        ({"swarm": {"algorithm": "classic"}}, 'is searched by "auto"'),
        ({"swarm": {"size": 50}}, "raise swarm.runs"),
        ({"swarm": {"start": [[1, 1, 1]] * 5}}, "there are 5 start points, and the limit is 4"),
        ({"stop": {"iterations": 5}}, "stop.iterations cannot go with"),
        ({"memory": {"placement": "shard"}}, "memory.placement cannot go with"),
        ({"output": {"history": "history.csv"}}, "output.history cannot go with"),
        ({"output": {"arrays": "maps.mat"}}, "end it in .npz"),
        ({"output": {"arrays": "y.npy"}}, "which the job reads"),
        (
            {"variables": [*DECAY_VARIABLES, {"name": "k_error", "min": 0, "max": 1}]},
            'has another array "k_error"',
        ),
        (
            {"variables": [*DECAY_VARIABLES, {"name": "v", "count": 300, "min": 0, "max": 1}]},
            "the limit is 256",
        ),
    ],
)
def test_what_cannot_work_is_refused(project, keys, message):
    y = decays(4)
    project.rows(t=TIMES, y=y, turned=y.T)
    project.write("short.csv", "t\n1\n2\n")
    write_decays(project, y, **keys)
    assert message in project.refusal()


def test_eval_takes_all_the_rows_as_one_problem_and_bench_refuses(project):
    y = decays(4)
    write_decays(project, y)
    assert project.eval(0, 1, 0)["cost"] == pytest.approx((y**2).sum())
    assert "no swarm size" in project.refusal(command="bench")
