"""Arrays of text are read as labels, and do not get in the way of a file's numbers."""

import numpy as np
import pytest
from array_files import MATLAB, h5py, need, read_array, read_refusal, refusal, save
from project import vector

TEXTS = ["treated", "", "µ€", "a b", "treated", "z"]


@pytest.mark.parametrize("name", ["stored.npz", "fortran.npz", "packed.npz"])
def test_numpy_strings(project, name):
    texts = np.array(TEXTS)
    save(project, name, wide=texts.reshape(2, 3), narrow=np.char.encode(texts))
    assert read_array(project, name, "wide", row_axes=2) == TEXTS
    assert read_array(project, name, "narrow") == TEXTS


@pytest.mark.parametrize("storage", [{}, {"chunks": (4,)}, {"chunks": (4,), "compression": 1}])
def test_hdf5_strings(project, storage):
    need("HDF5")
    with h5py.File(project.folder / "a.h5", "w") as file:
        file.create_dataset("fixed", data=np.char.encode(TEXTS), **storage)
        file.create_dataset("variable", data=TEXTS, dtype=h5py.string_dtype(), **storage)
        file["title"] = "one"
    assert read_array(project, "a.h5", "fixed") == TEXTS
    assert read_array(project, "a.h5", "variable") == TEXTS
    assert read_array(project, "a.h5", "title") == ["one"]


@pytest.mark.parametrize("name", MATLAB)
def test_matlab_char_matrices_and_cell_arrays(project, name):
    cells, mixed = np.array(TEXTS, object), np.array(["a", 1.0], object)
    plain = np.array(["ab ", "c d"])
    save(project, name, matrix=np.array(TEXTS), plain=plain, grid=cells.reshape(2, 3), mixed=mixed)
    assert read_array(project, name, "matrix") == TEXTS
    assert read_array(project, name, "plain") == ["ab", "c d"]
    assert read_array(project, name, "grid", row_axes=2) == TEXTS
    assert "more than a text in each cell" in read_refusal(project, name, "mixed")


def test_text_and_dates_of_other_lengths_do_not_spoil_a_file(project):
    others = {"a_title": "run 7", "names": ["p", "q"], "days": np.arange(5).astype("M8[D]")}
    name = save(project, "stored.npz", **others, signal=np.float64([1, 2, 4]))
    for rows, column in ((name, "signal"), ({"y": name}, "y")):
        project.job(variables=vector(1), rows=rows, cost=f"x[0]*{column}")
        assert project.eval(1)["cost"] == 7
    assert "would both be its only array" in refusal(project, {"t": name, "y": name}, "t*y")
