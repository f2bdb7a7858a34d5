"""A file that is cut or changed is refused."""

import numpy as np
import pytest
from array_files import FORMATS, h5py, numbers, save
from project import slow_except, vector

CHECKSUMMED = ["stored.npz", "packed.npz", "packed.h5", "v7.mat", "packed73.mat"]
ARRAY = numbers((40, 30, 4), "c16")
CODE = """real term(const real *x, const Row *row) {
    real sum = 0;
    for (int j = 0; j < 30; j++)
        for (int k = 0; k < 4; k++)
            sum += (j + 31 * k + 1) * (row->a[j][k].re + 2 * row->a[j][k].im);
    return x[0] * sum;
}"""


def start(project, name):
    """Gives the file's path and its bytes."""
    source = {"file": name}
    if name == "a.npy":
        project.rows(a=ARRAY)
    elif name == "a.bin":
        ARRAY.tofile(project.folder / name)
        source |= {"type": "complex128", "shape": ARRAY.shape}
    else:
        save(project, name, a=ARRAY)
    project.job(variables=vector(1), rows={"a": source}, cost={"code": CODE})
    return project.folder / name, (project.folder / name).read_bytes()


def spread(first, end, count):
    return sorted(set(np.geomspace(1, end - first, count).astype(int) + first - 1))


def flipped(whole, offset):
    return whole[:offset] + bytes([whole[offset] ^ 0x22]) + whole[offset + 1 :]


def assert_refused(project, name):
    message = project.refusal("--at", 1, command="eval")
    assert name in message
    assert "HDF5-DIAG" not in message
    return message


@pytest.mark.parametrize(
    "name",
    slow_except([*FORMATS, "a.npy", "a.bin"], "packed.npz", "v7.mat", "packed73.mat", "a.npy"),
)
def test_a_file_cut_anywhere_is_refused(project, name):
    path, whole = start(project, name)
    for length in spread(0, len(whole), 16):
        path.write_bytes(whole[:length])
        assert_refused(project, name)
    for missing in (1, 4, 22, 1000):
        path.write_bytes(whole[:-missing])
        assert ("has 7" if name == "a.bin" else "truncated") in assert_refused(project, name)


@pytest.mark.parametrize("name", CHECKSUMMED)
def test_a_changed_byte_or_a_tail_of_zeros_is_refused(project, name):
    path, whole = start(project, name)
    for offset in range(len(whole) // 4, len(whole) - 200, len(whole) // 12):
        for damaged in (flipped(whole, offset), whole[:offset].ljust(len(whole), b"\0")):
            path.write_bytes(damaged)
            assert "damaged" in assert_refused(project, name)


def test_the_last_bytes_of_a_compressed_variable_are_its_checksum(project):
    path, whole = start(project, "v7.mat")
    path.write_bytes(flipped(whole, len(whole) - 1))
    assert "damaged" in assert_refused(project, "v7.mat")


def test_the_description_of_an_uncompressed_variable_must_fit_its_numbers(project):
    path, whole = start(project, "v5.mat")
    real = whole.index(ARRAY.real.tobytes("F"))
    imaginary, shape = real + ARRAY.nbytes // 2 + 8, whole.index(np.int32(ARRAY.shape).tobytes())
    for offset in (128, 133, shape, shape + 4, real - 8, real - 3, imaginary - 8, imaginary - 3):
        path.write_bytes(flipped(whole, offset))
        assert_refused(project, "v5.mat")
    path.write_bytes(whole[:145] + b"\0" + whole[146:])  # the flag that says it is complex
    project.job(variables=vector(1), rows={"a": "v5.mat"}, cost="x[0]*a[0][0]")
    assert "damaged" in assert_refused(project, "v5.mat")


@pytest.mark.parametrize("name", ["plain.h5", "packed73.mat"])
def test_a_changed_hdf5_type_is_refused(project, name):
    path, whole = start(project, name)
    layout = whole.index(bytes([52, 11, 0, 52, 255, 3]))  # of a double's bits
    member = layout - 44  # its offset in the pair
    for offset in (*range(layout, layout + 6), member, member + 1):
        path.write_bytes(flipped(whole, offset))
        assert "damaged" in assert_refused(project, name)


def test_chunks_that_the_index_has_lost_are_not_zeros(project):
    path, whole = start(project, "packed73.mat")
    with h5py.File(path) as file:
        assert file["a"].id.get_num_chunks() > 1
    used = whole.index(b"TREE\1") + 6  # the entries of the index's node
    path.write_bytes(whole[:used] + bytes([whole[used] - 1]) + whole[used + 1 :])
    assert "damaged" in assert_refused(project, "packed73.mat")


def test_compressed_chunks_are_not_read_as_numbers_when_their_filter_is_lost(project):
    path, whole = start(project, "packed73.mat")
    message = whole.index(b"deflate") - 24  # the type of the header's message on filters
    assert whole[message] == 11
    path.write_bytes(whole[:message] + b"\0" + whole[message + 1 :])
    assert "damaged" in assert_refused(project, "packed73.mat")
