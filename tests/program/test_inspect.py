"""`inspect` lists what a data file holds."""

import numpy as np
import pytest
from array_files import FORMATS, MATLAB, need, save

ARRAYS = {
    "field": np.ones((3, 4, 5), np.complex64),
    "mask": np.ones((3, 4), bool),
    "counts": np.ones((7, 2), np.uint16),
    "signed": np.ones((2, 9), np.int64),
    "plain": np.ones((6, 2)),
}


def inspect(project, name):
    return project.call("inspect", name, "--json").json


@pytest.mark.parametrize("name", FORMATS)
def test_arrays_are_listed_with_the_types_and_shapes_they_were_saved_with(project, name):
    save(project, name, **ARRAYS)
    found = {
        a["name"]: (a["type"], a["shape"], a["bytes"]) for a in inspect(project, name)["arrays"]
    }
    wanted = {k: (a.dtype.name, list(a.shape), a.nbytes) for k, a in ARRAYS.items()}
    if name in MATLAB:
        wanted["mask"] = ("uint8", [3, 4], 12)
    assert found == wanted
    assert "  field   complex64       480 B  3 x 4 x 5\n" in project.call("inspect", name).stdout


@pytest.mark.parametrize("name", MATLAB)
def test_an_unreadable_variable_comes_with_its_reason(project, name):
    save(project, name, title={"gain": 2.0}, y=np.ones(3))
    title, _, y = sorted(inspect(project, name)["arrays"], key=lambda array: array["name"])
    assert title["unreadable"].startswith("is a struct")
    assert y["shape"] == [1, 3]
    assert "title       unreadable: is a struct" in project.call("inspect", name).stdout


def test_a_huge_array_is_not_read(project):
    path = project.folder / "huge.npy"
    with open(path, "wb") as file:
        header = {"descr": ">f2", "fortran_order": True, "shape": (1 << 36, 4)}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + (1 << 39))
    array = {"type": "float16", "shape": [1 << 36, 4], "order": "F", "bytes": 1 << 39}
    assert inspect(project, "huge.npy")["arrays"] == [array]
    path.unlink()


def test_names_in_any_encoding_are_safe_to_print(project):
    need("HDF5")
    with pytest.importorskip("h5py").File(project.folder / "plain.h5", "w") as file:
        file[b"caf\xe9\x1b[2J"] = np.ones(2)
    assert inspect(project, "plain.h5")["arrays"][0]["name"] == "café\x1b[2J"
    assert "café?[2J" in project.call("inspect", "plain.h5").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_text_table(project, encoding):
    text = "Run 7\n;t;T (°C);site\n0;1,5;20;north\n1;2,5;21;south\n2;3,5;22;east\n"
    (project.folder / "lab.csv").write_bytes(text.encode(encoding))
    found = inspect(project, "lab.csv")
    assert [tuple(column.values()) for column in found["columns"]] == [
        (1, "", "index", False),
        (2, "t", "number", True),
        (3, "T (°C)", "number", False),
        (4, "site", "text", True),
    ]
    text = project.call("inspect", "lab.csv").stdout
    assert ', 3 rows, split at ";", header on line 2\n' in text
    assert '  3  T (°C)  number; name it with "column": 3\n' in text


def test_a_long_tables_rows_are_estimated(project):
    project.write("long.txt", "1.25 2.5\n" * 200000)
    found = inspect(project, "long.txt")
    assert (found["rows"], found["rows_counted"]) == (pytest.approx(200000, rel=0.01), False)
    assert "rows, split at spaces, no header" in project.call("inspect", "long.txt").stdout


def test_a_fault_in_a_small_table_is_a_warning(project):
    project.write("y.csv", "t,y\n" + "1,2\n" * 9 + "3\n" + "1,2\n")
    assert "line 11" in inspect(project, "y.csv")["warnings"][0]


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "is empty"), (bytes(range(99)), 'give "type" and "shape"'), (b"\x93NUMPY\1\0\x76", "")],
    ids=["empty", "raw", "cut"],
)
def test_what_cannot_be_listed(project, content, words):
    (project.folder / "data").write_bytes(content)
    message = project.call("inspect", "data", "--json", status=2).json["error"]["message"]
    assert message.startswith("data: ")
    assert words in message


def test_dates_long_numbers_and_the_lines_of_a_table(project):
    rows = "".join(f"2024-01-0{k},170000000000000000{k},{k}\n" for k in (1, 2, 3))
    project.write("lab.csv", "day,stamp,y\n,ns,ng/mL\n" + rows + "End of data\n")
    found = inspect(project, "lab.csv")
    columns = [(column["name"], column["type"]) for column in found["columns"]]
    assert columns == [("day", "date"), ("stamp", "int64"), ("y", "number")]
    assert (found["rows"], found["first_line"], found["last_line"]) == (3, 1, 5)
    assert '"last_line"' in found["warnings"][0]
    assert 'date; convert it with "time_unit"' in project.call("inspect", "lab.csv").stdout
