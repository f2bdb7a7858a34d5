"""Writes arrays in every file format, and checks what a cost reads from such a file."""

import numpy as np
import pytest
from project import BUILD, vector

h5py = pytest.importorskip("h5py")

scipy_io = pytest.importorskip("scipy.io")

MATLAB_CLASSES = {"float64": "double", "float32": "single", "bool": "logical"}

PAIRS_A_JOB = 32

DIFFER = """static int differ(const char *a, const char *b, long bytes)
{
    while (bytes && a[bytes - 1] == b[bytes - 1])
        bytes--;
    return bytes > 0;
}
"""


def save_v73(path, arrays, **storage):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            if isinstance(array, str):
                file[name] = np.array([[ord(c)] for c in array], np.uint16)
                file[name].attrs["MATLAB_class"] = np.bytes_("char")
                continue
            data = np.atleast_2d(array).T.copy()
            part = data.real.dtype
            if data.dtype.kind == "c":
                data = data.view([("real", part), ("imag", part)])
            data = data.astype(np.uint8) if part.kind == "b" else data
            file.create_dataset(name, data=data, **storage)
            file[name].attrs["MATLAB_class"] = np.bytes_(MATLAB_CLASSES.get(part.name, part.name))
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


def refusal(project, rows, cost="x[0]*a"):
    project.job(variables=vector(1), rows=rows, cost=cost)
    message = project.refusal()
    assert "HDF5-DIAG" not in message
    assert "-E-" not in message
    return message
