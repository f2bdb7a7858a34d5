"""The files that SciPy and NumPy install for their own tests, read in place."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from array_files import assert_tables_give, need, read_array, refusal, scipy_io

SCIPY = Path(scipy_io.__file__).parents[1]
MAT_FILES = SCIPY / "io" / "matlab" / "tests" / "data"
DAMAGED = {
    "bad_miuint32": "an_array",
    "corrupted_zlib_data": "datagrid",
    "malformed1": "a",
}
# SciPy refuses the first for a name that is not ASCII. The second is damaged in its text.
UNREAD = {*DAMAGED, "bad_miutf8_array_name", "corrupted_zlib_checksum"}


def installed(paths):
    found = sorted(path for path in paths if path.exists())
    if not found:
        pytest.skip("the test files are not installed")
    return found


def is_numeric(value):
    return type(value) is np.ndarray and value.dtype.kind in "fciub" and value.size > 0


def in_native_order(array):
    return array.astype(array.dtype.newbyteorder("="))


def matlab_arrays(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stored, classed = (scipy_io.loadmat(path, mat_dtype=typed) for typed in (False, True))
    for name, array in classed.items():
        if is_numeric(array) and not name.startswith("__"):
            array = stored[name] if np.iscomplexobj(stored[name]) else array
            yield name, array.ravel() if array.ndim == 2 and 1 in array.shape else array


def test_numeric_matlab_variables_equal_scipys(project):
    need("MATIO")
    pairs = [
        ({"file": str(path), "variable": name}, in_native_order(array))
        for path in installed(MAT_FILES.glob("*.mat"))
        if path.stem not in UNREAD and scipy_io.matlab.matfile_version(path)[0] == 1
        for name, array in matlab_arrays(path)
    ]
    assert len(pairs) > 20
    assert_tables_give(project, pairs)


def test_a_v73_file_that_matlab_wrote(project):
    need("HDF5")
    (path,) = installed([MAT_FILES / "testhdf5_7.4_GLNX86.mat"])
    assert_tables_give(project, [(str(path), np.arange(9) * np.pi / 4)])


@pytest.mark.parametrize(("stem", "variable"), DAMAGED.items())
def test_damaged_matlab_files_are_refused(project, stem, variable):
    need("MATIO")
    (path,) = installed([MAT_FILES / f"{stem}.mat"])
    assert path.name in refusal(project, {"a": {"file": str(path), "variable": variable}})


def test_other_classes_and_version_4_are_refused(project):
    need("MATIO")
    for stem in ("structarr", "sparse", "object", "func", "double_4"):
        for path in installed(MAT_FILES.glob(f"test{stem}[_.]*")):
            assert "save it" in refusal(project, {"a": str(path)}).lower()


def leaves(name, value):
    """The variable, or if it is a single struct, all the fields within it."""
    if type(value) is np.ndarray and value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from leaves(f"{name}.{field}", value[field].item())
    else:
        yield name, value


def test_fields_and_texts_that_matlab_wrote_equal_scipys(project):
    need("MATIO")
    checked = []
    for stem in ("struct", "structnest", "string", "stringarray", "onechar", "unicode"):
        for path in installed(MAT_FILES.glob(f"test{stem}_[5-7].*.mat")):
            for name, value in leaves(f"test{stem}", scipy_io.loadmat(path)[f"test{stem}"]):
                found = read_array(project, path, name)
                if value.dtype.kind == "U":
                    assert "\n".join(found) == "\n".join(text.rstrip(" ") for text in value)
                else:
                    assert found[1].tolist() == value.ravel().tolist()
                checked.append(name)
    assert {"teststruct.complexfield", "teststructnest.two.three", "testunicode"} <= set(checked)


def test_numpy_files_equal_numpys(project):
    need("LIBZIP")
    pairs = []
    folders = [Path(np.__file__).parent, SCIPY]
    for path in installed(path for folder in folders for path in folder.rglob("*.np[yz]")):
        try:
            loaded = np.load(path)
            name = None if path.suffix == ".npy" else next(iter(loaded))
            array = loaded[name] if name else loaded
        except ValueError:  # it holds Python objects
            continue
        if is_numeric(array):
            source = {"file": str(path), "variable": name} if name else str(path)
            pairs.append((source, in_native_order(array)))
    assert len(pairs) > 5
    assert_tables_give(project, pairs)
