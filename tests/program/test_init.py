"""What `init` writes runs as it is."""

import json
import os

import numpy as np
import pytest
from array_files import FORMATS, save
from project import slow

T = np.arange(20.0)


def start(project, *words, job="job.json"):
    """Gives the columns that were offered, and the best point."""
    columns = project.call("init", *words, "--json").json["columns"]
    result = project.call("run", job, "--json", "--set", "swarm.seed=1").json
    return columns, result["best"]["x"]


def line(x, y):
    return pytest.approx(np.polyfit(x, y, 1)[::-1], rel=1e-3, abs=1e-3)


def test_without_data(project):
    assert "starling run job.json" in project.call("init").stdout
    assert project.run()["best"]["x"] == pytest.approx([3, -1], abs=1e-4)


def test_a_table_keeps_its_own_names(backend):
    backend.write("lab.csv", "site,time,level\n" + "".join(f"a,{t},{3e4 - 700 * t}\n" for t in T))
    assert backend.call("init", "lab.csv", "--json").json["columns"] == ["time", "level"]
    assert json.loads((backend.folder / "job.json").read_text())["rows"] == "lab.csv"
    assert "row->level" in (backend.folder / "cost.c").read_text()
    best = backend.run("--devices", backend.devices[0], swarm__seed=1)["best"]
    assert best["x"] == line(T, 3e4 - 700 * T)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Time (s),Signal */ (V)", ["Time_s", "Signal_V"]),
        slow("class,PI", ["class_", "PI_"]),
        slow("M_PI,unix", ["M_PI_", "unix_"]),
        ("y,y", ["y", "y_2"]),
        slow("x,offset", ["x", "offset"]),
        slow("max,exp", ["max", "exp"]),
        ('µ,"2 ""b"" \\"', ["column", "column2_b"]),
        slow("t," + "y" * 200, ["t", "y" * 56]),
        slow("", ["column1", "column2"]),
    ],
    ids=range(9),
)
def test_any_header_becomes_a_field(project, header, names):
    project.write("lab.csv", header + "\n" + "".join(f"{t},{2 + 3 * t}\n" for t in T))
    assert start(project, "lab.csv") == (names, line(T, 2 + 3 * T))


def test_columns_that_are_empty_or_damaged_are_passed_over(project):
    rows = "".join(f",{t},{5 - t},{t if t != 4 else 'oops'}\n" for t in T)
    project.write("lab.csv", "a,t,y,b\n" + rows)
    assert start(project, "lab.csv")[1] == line(T, 5 - T)
    assert "missing" not in json.loads((project.folder / "job.json").read_text())


def test_gaps_dates_units_and_summaries_get_their_keys(project):
    rows = "".join(f"a,2024-03-01 {k:02}:00,{'NA' if k == 4 else 5 - 2 * k}\n" for k in range(9))
    project.write("lab.csv", "id,t,y\n,h,ng/mL\n" + rows + "Mean,,-3\n")
    assert start(project, "lab.csv") == (["t", "y"], pytest.approx([5, -2]))
    job = json.loads((project.folder / "job.json").read_text())
    assert job["missing"] == "skip"
    assert job["rows"]["t"] == {"file": "lab.csv", "column": "t", "last_line": 11, "time_unit": "h"}


def test_a_table_among_other_lines_gets_its_lines(project):
    project.write("lab.txt", "Sweep\n12\n" + "".join(f"{t},{2 + 3 * t}\n" for t in T) + "End\n")
    assert start(project, "lab.txt")[1] == line(T, 2 + 3 * T)


def test_a_wide_table_offers_its_last_column(project):
    np.savetxt(project.folder / "wide.txt", np.outer(T, np.arange(1, 101)))
    names, best = start(project, "wide.txt")
    assert (names[-1], best) == ("column100", line(T, 100 * T))


@pytest.mark.parametrize("name", FORMATS)
def test_arrays_that_share_rows(project, name):
    y = np.where(T == 7, np.nan, 2 - T / 4)
    save(project, name, t=T.astype(np.int16), u=np.ones(3), v=np.float64(2), y=y)
    assert start(project, name) == (["t", "y"], line(T, 2 - T / 4))


@pytest.mark.parametrize("name", ["v7.mat", "packed73.mat"])
def test_a_volume_with_a_mask_has_a_row_for_each_voxel(project, name):
    field = np.random.default_rng(1).normal(size=(3, 4, 5, 16)).view(complex)
    mask = abs(field[..., 0]) > 1
    save(project, name, E=field, mask=mask)
    assert start(project, name)[1] == line(abs(field[..., 0]).ravel(), mask.ravel())
    assert " *     cplx E[8];" in (project.folder / "cost.c").read_text()


def test_one_array(project):
    project.rows(**{"2 runs": np.c_[T, T * T, 1 + 2 * T], "y": T})
    assert start(project, "2 runs.npy") == (["column2_runs"], line(T, 1 + 2 * T))
    mean = start(project, "y.npy", "-o", "y.json", job="y.json")[1]
    assert mean == pytest.approx([T.mean()], rel=1e-3)


def test_a_large_array_is_not_read(project):
    """If the array were read, its first number would widen the bounds."""
    array = np.lib.format.open_memmap(project.folder / "big.npy", "w+", "f8", (9000, 1024))
    array[0, -1] = 1e6
    array.flush()
    project.call("init", "big.npy")
    assert json.loads((project.folder / "job.json").read_text())["variables"][0]["max"] == 100
    assert project.eval(0, 0, devices="cpu")["cost"] == 1e12


def test_a_job_in_another_folder_finds_its_data(project):
    for folder in ("jobs/new", "jobs-data"):
        (project.folder / folder).mkdir(parents=True)
    project.write("jobs-data/y.csv", "y\n1\n3\n")
    best = start(project, "jobs-data/y.csv", "-o", "jobs/new/a.json", job="jobs/new/a.json")[1]
    assert best == pytest.approx([2], rel=1e-3)
    assert '"../../jobs-data/y.csv"' in (project.folder / "jobs/new/a.json").read_text()


@pytest.mark.parametrize("name", ["job.json", "cost.c"])
def test_nothing_is_overwritten(project, name):
    project.write(name, "mine")
    assert f"{name} exists" in project.call("init", status=2).stderr
    assert [path.read_text() for path in project.folder.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.csv", "absent.csv: cannot open"),
        ("bad.csv", "bad.csv: line 4"),
        ("-o fit", "such as fit.json"),
        ("-o absent/fit.json", "absent/fit.json: cannot write"),
    ],
)
def test_a_failure_writes_nothing(project, words, message):
    project.write("bad.csv", "y\n1\n2\noops\n4\n")
    assert message in project.call("init", *words.split(), status=2).stderr
    assert os.listdir(project.folder) == ["bad.csv"]


def test_an_array_of_dates_is_the_input(project):
    dates = np.datetime64("2024-01-01") + T.astype("m8[D]")
    dates[3] = "NaT"
    name = save(project, "stored.npz", y=2 + 3 * T, t=dates)
    assert start(project, name) == (["t", "y"], line(T, 2 + 3 * T))
