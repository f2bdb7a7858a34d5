"""A cost reads the same numbers from each array format as NumPy or MATLAB, or it is refused."""

import zipfile

import numpy as np
import pytest
from array_files import (
    FORMATS,
    MATLAB,
    assert_tables_give,
    h5py,
    need,
    numbers,
    refusal,
    save,
    save_hdf5,
    save_v73,
)
from project import slow, vector

scipy_sparse = pytest.importorskip("scipy.sparse")


def assert_gives(project, source, expected):
    """Counts the elements that equal those of a plain .npy file."""
    axes = list(enumerate(expected.shape[1:]))
    loops = "".join(f"for (int i{k} = 0; i{k} < {length}; i{k}++) " for k, length in axes)
    at = "".join(f"[i{k}]" for k, _ in axes)
    parts = [".re", ".im"] if expected.dtype.kind == "c" else [""]
    same = " && ".join(f"row->a{at}{part} == row->b{at}{part}" for part in parts)
    body = f"real n = x[0]; {loops} n += {same}; return n;"
    project.job(
        variables=vector(1),
        rows={"a": source, **project.rows(b=np.ascontiguousarray(expected))},
        cost={"code": f"real term(const real *x, const Row *row) {{ {body} }}"},
        precision="float64",
    )
    assert project.eval(0)["cost"] == expected.size


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axes", [1, slow(2), 3, slow(4)])
def test_row_axes_count_rows_in_c_order(project, order, axes):
    a = numbers((31, 170, 41, 7))
    np.save(project.folder / "a.npy", np.array(a, order=order))
    assert_gives(project, {"file": "a.npy", "row_axes": axes}, a.reshape(-1, *a.shape[axes:]))


@pytest.mark.parametrize("name", FORMATS)
def test_types_and_indices_are_those_of_the_writing_library(project, name):
    kinds = ["f8", "f4", "c16", "c8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"]
    arrays = {f"v{k}": numbers((3, 4, 5), kind) for k, kind in enumerate(kinds)}
    arrays |= {"deep": numbers((2, 3, 1, 2, 2, 3, 1, 2, 2)), "tiny": numbers((2, 2), "u1")}
    save(project, name, one=np.float64(2.5), **arrays)
    arrays["one"] = np.array([2.5])
    assert_tables_give(project, [({"file": name, "variable": k}, a) for k, a in arrays.items()])


def test_every_npy_version_byte_order_and_memory_order(project):
    pairs = []
    for version in (1, 2, 3):
        for kind, order in [(">f8", "F"), ("<c8", "F"), (">c16", "C"), (">u2", "C"), (">f2", "F")]:
            a, name = numbers((3, 4, 5), kind), f"{version}{kind[1:]}.npy"
            with open(project.folder / name, "wb") as file:
                np.lib.format.write_array(file, np.array(a, order=order), (version, 0))
            pairs.append((name, a.astype(a.dtype.newbyteorder("="))))
    assert_tables_give(project, pairs)


@pytest.mark.parametrize("matlab", [False, True])
def test_chunks_of_any_shape_and_filter(project, matlab):
    need("HDF5")
    a, pairs = numbers((83, 7, 41, 9), "c8"), []
    storages = [
        {"chunks": (2, 3, 5, 4), "compression": 1},
        {"chunks": (9, 7, 7, 9), "compression": 1, "shuffle": True},
        {"chunks": (1, 7, 1, 9), "compression": 1, "fletcher32": True},
        {"chunks": (3, 2, 7, 8)},
        {"chunks": (100, 1, 2, 100), "maxshape": [None] * 4, "compression": 1},
    ]
    for k, storage in enumerate(storages):
        (save_v73 if matlab else save_hdf5)(project.folder / f"{k}.h5", {"a": a}, **storage)
        pairs += [(f"{k}.h5", a), ({"file": f"{k}.h5", "row_axes": 3}, a.reshape(-1, 9))]
    assert_tables_give(project, pairs)


@pytest.mark.parametrize("name", ["packed.npz", "v7.mat", "packed73.mat"])
@pytest.mark.parametrize("placement", ["replicate", "shard", "stream"])
def test_every_placement_gets_its_own_rows(double, name, placement):
    a = numbers((41, 30, 20, 3), "c16")
    rows = {"a": {"file": save(double, name, a=a), "row_axes": 3}}
    weights = numbers((a.size // 3,))
    code = "real term(const real *x, const Row *row) { return x[0] * row->w * row->a[1].im; }"
    double.job(
        variables=vector(1),
        rows={**rows, **double.rows(w=weights)},
        cost={"code": code},
        devices=["cuda:0", "cuda:1", "cpu/1"],
        memory={"placement": placement},
    )
    assert double.eval(1)["cost"] == pytest.approx(weights @ a[..., 1].imag.ravel(), rel=1e-11)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("axes", [slow(1), 2])
def test_arrays_of_many_blocks(project, name, axes):
    a = numbers((211, 331, 3, 5), "c8")
    a = a.reshape(-1, 3, 5) if axes == 1 else a
    source = {"file": save(project, name, E=a, a=a[:2]), "variable": "E", "row_axes": axes}
    assert_gives(project, source, a.reshape(-1, 3, 5))


@pytest.mark.parametrize("name", MATLAB)
@pytest.mark.parametrize("shape", [(1, 70001), (70001, 1)])
def test_matlab_vectors_are_columns(project, name, shape):
    a = numbers(shape)
    assert_gives(project, save(project, name, only=a), a.ravel())


@pytest.mark.parametrize("kind", [">f8", ">i4", ">c8", "f2"])
def test_hdf5_groups_and_other_types(project, kind):
    a = numbers((3, 4, 5), kind)
    name = save(project, "plain.h5", **{"scan/one": a, "scan/two": a[:1]})
    assert_gives(project, {"file": name, "variable": "/scan/one"}, a)


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_alone_gives_its_arrays(project, name):
    t, y = numbers((2, 50))
    save(project, name, t=t, y=y, gain=np.float64(2), title="text")
    project.job(variables=vector(1), rows=name, cost="x[0]*t*y")
    assert project.eval(1)["cost"] == pytest.approx(t @ y)
    message = refusal(project, name, "x[0]*gain")
    assert 'variable "gain"' in message
    assert "single number" in message
    assert 'variable "title"' in refusal(project, {"a": {"file": name, "variable": "title"}})
    assert 'no variable "a"' in refusal(project, {"a": name})
    save(project, name, t=t, y=y[:7])
    assert 'variable "y" has 7' in refusal(project, name, "x[0]*t")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"field": 1.0}, "struct"),
        (np.array([1.0, "b"], object), "cell"),
        (scipy_sparse.eye(3, format="csc"), "sparse"),
        (np.zeros((0, 0)), "no rows"),
    ],
)
def test_other_matlab_classes_are_refused(project, value, words):
    assert words in refusal(project, {"a": save(project, "v7.mat", a=value)})


@pytest.mark.parametrize("length", [499, 501])
def test_a_mat_shape_must_match_its_numbers(project, length):
    path = project.folder / save(project, "v5.mat", a=numbers((500,)), b=numbers((500,)))
    shape, wrong = np.int32([1, 500]).tobytes(), np.int32([1, length]).tobytes()
    path.write_bytes(path.read_bytes().replace(shape, wrong, 1))
    assert "damaged" in refusal(project, {"a": "v5.mat"})


@pytest.mark.parametrize("name", ["v5.mat", "v7.mat"])
def test_an_object_does_not_hide_the_arrays_after_it(project, name):
    a = numbers((3,), "u1")
    path = project.folder / save(project, name, a=a)
    header, variables = path.read_bytes()[:128], path.read_bytes()[128:]
    opaque = np.uint32([14, 64, 6, 8, 17, 0]).tobytes()
    for word in (b"label", b"MCOS", b"string"):
        opaque += np.uint32([1, len(word)]).tobytes() + word.ljust(8, b"\0")
    path.write_bytes(header + opaque + variables)
    assert_gives(project, name, a)
    assert "is an object" in refusal(project, {"label": name}, "x[0]*label")


@pytest.mark.parametrize("storage", [{}, {"chunks": (2,)}, {"chunks": (2,), "compression": 1}])
def test_what_was_never_written_needs_a_fill_value(project, storage):
    need("HDF5")
    with h5py.File(project.folder / "a.h5", "w") as file:
        for name, fill in [("a", None), ("filled", 7)]:
            dataset = file.create_dataset(name, (5,), "f8", fillvalue=fill, **storage)
            if storage:
                dataset[:2] = 1
    assert "never written" in refusal(project, {"a": "a.h5"})
    expected = np.array([1.0, 1, 7, 7, 7] if storage else [7.0] * 5)
    assert_gives(project, {"file": "a.h5", "variable": "filled"}, expected)


@pytest.mark.parametrize("name", MATLAB)
def test_a_mat_file_may_start_with_any_text(project, name):
    a = numbers((3, 4))
    path = project.folder / save(project, name, a=a)
    path.write_bytes(b"Written by another program" + path.read_bytes()[26:])
    assert_gives(project, name, a)


def test_hdf5_numbers_in_other_files_are_refused(project):
    with h5py.File(project.folder / save(project, "plain.h5", b=np.ones(4)), "a") as file:
        file["a"] = h5py.ExternalLink("other.h5", "a")
        layout = h5py.VirtualLayout((4,), "f8")
        layout[:] = h5py.VirtualSource("other.h5", "a", (4,))
        file.create_virtual_dataset("v", layout)
        file.create_dataset("x", (4,), "f8", external=[("other.bin", 0, 32)])
    assert "is a link" in refusal(project, {"a": "plain.h5"})
    assert "other files" in refusal(project, {"a": {"file": "plain.h5", "variable": "x"}})
    assert "other files" in refusal(project, {"a": {"file": "plain.h5", "variable": "v"}})


def test_other_zip_archives_are_refused(project):
    need("LIBZIP")
    with zipfile.ZipFile(project.folder / "a.xlsx", "w") as file:
        file.writestr("sheet.xml", "<a/>")
    assert "CSV" in refusal(project, "a.xlsx")


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("<f4", {"type": "float32"}),
        ("<c16", {"type": "complex128", "order": "F"}),
        (">i2", {"type": "int16_t", "byte_order": "big", "offset": 3}),
    ],
)
def test_raw_files(project, kind, keys):
    a = numbers((3, 4, 5), kind)
    content = bytes(keys.get("offset", 0)) + a.tobytes(keys.get("order", "C"))
    (project.folder / "a.bin").write_bytes(content)
    assert_gives(project, {"file": "a.bin", "shape": a.shape, **keys}, a)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"file": "a.npy", "row_axes": 2}, "only 1 axis"),
        ({"file": "a.npy", "variable": "a"}, 'Leave out "variable"'),
        ({"file": "a.csv", "row_axes": 1}, "only for array files"),
        ({"file": "a.bin"}, '"type" and "shape"'),
        ({"file": "a.bin", "type": "float64"}, "needs both"),
        ({"file": "a.bin", "type": "real", "shape": [4]}, "how wide"),
        ({"file": "a.bin", "type": "float32", "shape": [4]}, "has 32 bytes"),
        ({"file": "a.bin", "type": "float64", "shape": [5]}, "describe 40"),
        ({"generate": "a.csv", "type": "float32", "count": 4}, "only for raw files"),
        ({"generate": "a.csv", "row_axes": 1, "count": 4}, "cannot go with"),
    ],
)
def test_keys_that_do_not_fit_the_file(project, source, words):
    project.rows(a=np.ones(4))
    np.ones(4).tofile(project.folder / "a.bin")
    project.write("a.csv", "a\n1\n")
    assert words in refusal(project, {"a": source})
