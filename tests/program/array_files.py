"""Writes arrays in every file format, and checks what a cost reads from such a file."""

import json

import numpy as np
import pytest
from project import BUILD, vector

h5py = pytest.importorskip("h5py")

scipy_io = pytest.importorskip("scipy.io")

MATLAB_CLASSES = {"float64": "double", "float32": "single", "bool": "logical"}

READ_ARRAY = str(BUILD / "tests" / "program" / "read_array")
INTEGER_ELEMENTS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]

PAIRS_A_JOB = 32

DIFFER = """static int differ(const char *a, const char *b, long bytes)
{
    while (bytes && a[bytes - 1] == b[bytes - 1])
        bytes--;
    return bytes > 0;
}
"""


def add_references(group, name, values):
    """Adds a v7.3 dataset of references to the values, which are in an array of objects."""
    cells = group.file.require_group("#refs#")
    references = np.empty(np.atleast_2d(values).shape, h5py.ref_dtype)
    for at, value in np.ndenumerate(np.atleast_2d(values)):
        references[at] = add_v73(cells, str(len(cells)), value).ref
    return group.create_dataset(name, data=references.T.copy(), dtype=h5py.ref_dtype)


def add_v73(group, name, value, **storage):
    """Adds a variable of the class that scipy.io.savemat would give the value."""
    array = np.asarray(value)
    if isinstance(value, dict) or array.dtype.names:
        kind, added = "struct", group.create_group(name)
        for field in array.dtype.names or ():
            add_references(added, field, array[field])
        for field in () if array.dtype.names else value:
            add_v73(added, field, value[field], **storage)
    elif array.dtype.kind == "O":
        kind, added = "cell", add_references(group, name, array)
    elif not array.size or (isinstance(value, str) and not value):
        kind, added = "double", group.create_dataset(name, data=np.uint64([0, 0]))
        added.attrs["MATLAB_empty"] = np.uint8(1)
    elif array.dtype.kind == "U":
        rows = [text.ljust(array.itemsize // 4).encode("utf-16-le") for text in array.ravel()]
        codes = np.array([np.frombuffer(row, "<u2") for row in rows])
        kind, added = "char", group.create_dataset(name, data=codes.T)
    else:
        data = np.atleast_2d(array).T.copy()
        part = data.real.dtype
        if data.dtype.kind == "c":
            data = data.view([("real", part), ("imag", part)])
        data = data.astype(np.uint8) if part.kind == "b" else data
        kind = MATLAB_CLASSES.get(part.name, part.name)
        added = group.create_dataset(name, data=data, **storage)
    added.attrs["MATLAB_class"] = np.bytes_(kind)
    return added


def save_v73(path, arrays, **storage):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in arrays.items():
            add_v73(file, name, value, **storage)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_hdf5(path, arrays, userblock_size=None, **storage):
    with h5py.File(path, "w", userblock_size=userblock_size) as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **(storage if np.ndim(array) else {}))


def in_fortran_order(arrays):
    return {name: np.array(array, order="F") for name, array in arrays.items()}


# The library that reads each format, and how to write it.
FORMATS = {
    "stored.npz": ("LIBZIP", lambda p, a: np.savez(p, **a)),
    "fortran.npz": ("LIBZIP", lambda p, a: np.savez(p, **in_fortran_order(a))),
    "packed.npz": ("LIBZIP", lambda p, a: np.savez_compressed(p, **a)),
    "plain.h5": ("HDF5", save_hdf5),
    "packed.h5": ("HDF5", lambda p, a: save_hdf5(p, a, 2048, compression="gzip")),
    "v5.mat": ("MATIO", scipy_io.savemat),
    "v7.mat": ("MATIO", lambda p, a: scipy_io.savemat(p, a, do_compression=True)),
    "plain73.mat": ("HDF5", save_v73),
    "packed73.mat": ("HDF5", lambda p, a: save_v73(p, a, compression="gzip")),
}

MATLAB = [name for name in FORMATS if name.endswith(".mat")]


def need(library):
    if f"#define HAVE_{library} 1" not in (BUILD / "config.h").read_text():
        pytest.skip(f"built without {library}")


def save(project, name, **arrays):
    library, write = FORMATS[name]
    need(library)
    write(project.folder / name, arrays)
    return name


def numbers(shape, kind="f8"):
    generator, kind = np.random.default_rng(shape), np.dtype(kind)
    values = generator.uniform(0 if kind.kind == "u" else -100, 100, shape)
    if kind.kind == "c":
        values = values + 1j * generator.uniform(-100, 100, shape)
    return values > 0 if kind.kind == "b" else values.astype(kind)


def assert_tables_give(project, pairs):
    """Checks that each (source, array) pair is the same table, with many pairs to a compilation."""
    for start in range(0, len(pairs), PAIRS_A_JOB):
        tables, body = {}, ""
        for k, (source, expected) in enumerate(pairs[start : start + PAIRS_A_JOB]):
            tables |= {f"a{k}": source, **project.rows(**{f"b{k}": np.array(expected, order="C")})}
            body += f"if (sizeof a{k} != sizeof b{k} || sizeof *a{k} != sizeof *b{k} || "
            body += f"differ((const char *)a{k}, (const char *)b{k}, sizeof a{k})) return {k};\n"
        code = f"{DIFFER} real cost(const real *x) {{ {body} return x[0]; }}"
        project.job(variables=vector(1), tables=tables, cost={"code": code}, precision="float64")
        wrong = int(project.eval(-1)["cost"])
        assert wrong < 0, pairs[start + wrong][0]


def read_array(project, name, variable, precision="float64", row_axes=0):
    """What the library reads: a list of texts, or else the column's description and its numbers in
    one axis. Missing integers are masked."""
    done = project.call(name, variable, precision, row_axes, program=READ_ARRAY)
    first, *texts = done.stdout.split("\n")[:-1]
    column = json.loads(first)
    if column["is_text"]:
        return texts
    kind = [precision, np.result_type(precision, "c8"), *INTEGER_ELEMENTS][column["element"]]
    by_blocks, in_one_pass = np.fromfile(project.folder / "numbers", kind).reshape(2, -1)
    assert by_blocks.tobytes() == in_one_pass.tobytes()
    if column["has_fill"]:
        return column, np.ma.masked_equal(by_blocks, np.array(column["fill"]).astype(kind))
    return column, by_blocks


def read_refusal(project, name, variable, precision="float64"):
    return project.call(name, variable, precision, 0, program=READ_ARRAY, status=2).stderr


def refusal(project, rows, cost="x[0]*a"):
    project.job(variables=vector(1), rows=rows, cost=cost)
    message = project.refusal()
    assert "HDF5-DIAG" not in message
    assert "-E-" not in message
    return message
