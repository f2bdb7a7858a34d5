"""The fields of MATLAB's structs are arrays with names such as "scan.E"."""

import numpy as np
import pytest
from array_files import MATLAB, h5py, numbers, read_array, read_refusal, save
from project import vector

SCAN = {
    "title": "run 7",
    "E": numbers((3, 4, 5), "c16"),
    "none": np.zeros((0, 0)),
    "list": np.array([1.0, "b"], object),
    "probe": {"t": np.arange(3.0), "gain": {"steps": np.int16([1, -2])}},
    "last": numbers((40000,), "f4"),
}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else np.ones(2)


@pytest.mark.parametrize("name", MATLAB)
def test_fields_are_read_at_any_depth(project, name):
    save(project, name, scan=SCAN, after=np.ones(3))
    expected = {"E": SCAN["E"], "probe.gain.steps": np.int16([1, -2]), "last": SCAN["last"]}
    for field, array in expected.items():
        assert read_array(project, name, f"scan.{field}")[1].tolist() == array.ravel().tolist()
    assert read_array(project, name, "scan.title") == ["run 7"]
    assert "has no rows" in read_refusal(project, name, "scan.none")
    listed = {a["name"]: a for a in project.call("inspect", name, "--json").json["arrays"]}
    assert listed["scan.E"]["shape"] == [3, 4, 5]
    assert "after" in listed


@pytest.mark.parametrize("name", MATLAB)
def test_a_job_names_fields_and_a_whole_file_keeps_its_columns(project, name):
    save(project, name, scan=SCAN, t=np.float64([5, 6, 7]))
    tables = {"w": {"file": name, "variable": "scan.probe.gain.steps"}}
    rows = {"t": {"file": name, "variable": "scan.probe.t"}}
    project.job(variables=vector(1), rows=rows, tables=tables, cost="x[0]*t*w[1]")
    assert project.eval(1)["cost"] == -6
    assert project.eval(1, rows=name)["cost"] == -36


@pytest.mark.parametrize("name", MATLAB)
def test_a_struct_without_a_field_lists_them(project, name):
    runs = np.array([(1.0,), (2.0,)], [("E", object)])
    save(project, name, scan={"E": np.ones(2), "probe": {"t": 1.0}}, runs=runs)
    for variable in ("scan", "scan.e"):
        message = read_refusal(project, name, variable)
        assert '"variable": "scan.E". Its fields are: E, probe.' in message
    for variable in ("runs", "runs.E", "runs(2).E"):
        assert "is a struct array" in read_refusal(project, name, variable)


@pytest.mark.parametrize("name", ["v7.mat", "plain73.mat"])
def test_depth_has_a_limit_that_spares_the_rest_of_the_file(project, name):
    save(project, name, deep=nested(17), fine=nested(16))
    assert read_array(project, name, "fine" + ".a" * 16)[1].tolist() == [1, 1]
    assert "16 levels" in read_refusal(project, name, "deep" + ".a" * 17)


def test_a_struct_that_holds_itself_twice_meets_the_limit_on_fields(project):
    name = save(project, "plain73.mat", s={"v": 1.0}, y=np.ones(2))
    with h5py.File(project.folder / name, "a") as file:
        file["s/a"] = file["s/b"] = file["s"]
    assert "10000 fields" in read_refusal(project, name, "s.v")


def test_damage_within_a_struct_is_refused_and_spares_other_variables(project):
    name = save(project, "v5.mat", s={"aa": np.ones(5), "bb": np.ones(7)}, y=np.ones(2))
    whole = (project.folder / name).read_bytes()
    (project.folder / name).write_bytes(whole.replace(b"bb\0", b"aa\0"))
    assert "twice" in read_refusal(project, name, "s.aa")
    tag, too_long = np.int32([14, 48 + 56]).tobytes(), np.int32([14, 48 + 64]).tobytes()
    (project.folder / name).write_bytes(whole.replace(tag, too_long))
    assert "damaged" in read_refusal(project, name, "s.bb")
    assert read_array(project, name, "y")[1].tolist() == [1, 1]


def test_a_field_is_checked_against_the_checksum_of_its_whole_variable(project):
    path = project.folder / save(project, "v7.mat", scan=SCAN)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "damaged" in read_refusal(project, "v7.mat", "scan.E")
