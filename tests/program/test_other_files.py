"""Gzipped tables, formats that are refused by name, and the shapes of a file's rows."""

import bz2
import gzip
import io
import lzma
import pickle
import subprocess
import zipfile

import numpy as np
import pytest
from array_files import need
from project import slow, vector

TABLE = ("t,y\n" + "".join(f"{k},{k * k}\n" for k in range(40000))).encode()
TOTAL = sum(k * k for k in range(40000))


def total(project, rows, status=0):
    project.job(variables=vector(1), rows=rows, cost="x[0]*y")
    answer = project.call("eval", "job.json", "--at", "1", "--json", status=status).json
    return answer["error"]["message"] if status else answer["cost"]


def refusal(project, name, content):
    (project.folder / name).write_bytes(content)
    return project.call("inspect", f"./{name}", "--json", status=2).json["error"]["message"]


def zipped(*members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in members:
            archive.writestr(name, "t,y\n1,2\n")
    return file.getvalue()


def saved_array():
    file = io.BytesIO()
    np.save(file, np.arange(3.0))
    return file.getvalue()


@pytest.mark.parametrize(
    "packed",
    [
        gzip.compress(TABLE),
        gzip.compress(TABLE[:1001]) + gzip.compress(b"") + gzip.compress(TABLE[1001:]) + bytes(9),
        gzip.compress(TABLE.decode().encode("utf-16")),
    ],
    ids=["plain", "members", "utf-16"],
)
def test_a_gzipped_table_is_read(project, packed):
    need("ZLIB")
    (project.folder / "a.csv.gz").write_bytes(packed)
    assert total(project, "a.csv.gz") == TOTAL
    assert total(project, {"y": {"file": "a.csv.gz", "last_line": 5}}) == 0 + 1 + 4 + 9


@pytest.mark.parametrize("lines", [{}, {"last_line": 5}], ids=["whole", "part"])
def test_a_damaged_gzip_file_is_refused(project, lines):
    need("ZLIB")
    packed = gzip.compress(TABLE)
    wrong_sum = packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]
    for content in (packed[:-1], packed[:-9], packed[:90000], wrong_sum, packed + b"more"):
        (project.folder / "a.gz").write_bytes(content)
        assert "damaged gzip file" in total(project, {"y": {"file": "a.gz", **lines}}, status=2)


@pytest.mark.parametrize("members", [slow(257)])
def test_inflating_has_a_limit(project, members):
    need("ZLIB")
    padding = gzip.compress((b"#" + b" " * 1022 + b"\n") * 1024)
    (project.folder / "a.gz").write_bytes(gzip.compress(b"y\n1\n2\n3\n4\n") + padding * members)
    assert "256 MiB or 200 times" in total(project, "a.gz", status=2)


FOREIGN = {
    "NetCDF-3": b"CDF\1" + bytes(40),
    "NIfTI": b"\x5c\1" + bytes(342) + b"n+1\0",
    "TIFF": b"MM\0*\0\0\0\x08",
    "Feather": b"ARROW1\0\0",
    "Parquet": b"PAR1\x15\x04",
    ".xlsx": zipped("[Content_Types].xml", "xl/workbook.xml"),
    ".xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0",
    ".ods": zipped("mimetype", "content.xml"),
    "FITS": b"SIMPLE  =" + b" " * 20 + b"T" + b" " * 50,
    "pickle": pickle.dumps({"y": [1.0, 2.0]}),
    "PyTorch": zipped("model/data.pkl", "model/version"),
    "SQLite": b"SQLite format 3\0",
    "RDS": b"X\n\0\0\0\3",
    "RData": b"RDX3\nX\n\0\0\0\3",
    "Stata": b"<stata_dta><header>",
    "SPSS": b"$FL2@(#) SPSS" + bytes(9),
    "SAS": bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    "DICOM": bytes(128) + b"DICM",
    "ROOT": b"root\0\0\xf4\x24",
    "TDMS": b"TDSm\x0e\0\0\0",
    "JSON": b'[\n {"t": 1, "y": 2},\n {"t": 3, "y": 4}\n]\n',
    "JSON Lines": b'{"y": 2}\n{"y": 4}\n',
    "bzip2": bz2.compress(TABLE[:99], 1),
    "xz": lzma.compress(TABLE[:99]),
    "zstd": b"\x28\xb5\x2f\xfd\x24",
    "zipped CSV": zipped("a.csv"),
}


def test_other_formats_are_refused_by_name(project):
    for name, content in FOREIGN.items():
        headline, command = refusal(project, "data", content).split("\n")[:2]
        assert name in headline
        assert "'./data'" in command


def test_gzipped_files_of_other_formats_are_refused_by_name(project):
    need("ZLIB")
    assert "nibabel" in refusal(project, "a.nii.gz", gzip.compress(FOREIGN["NIfTI"]))
    assert "RDS" in refusal(project, "a.rds", gzip.compress(FOREIGN["RDS"]))


@pytest.mark.parametrize("name", ["a.npy.gz", 'it\'s $(touch x) `touch x` "a".gz'])
def test_the_command_converts_the_file_whatever_its_name(project, name):
    need("ZLIB")
    (project.folder / name[:-3]).write_text("kept")
    command = refusal(project, name, gzip.compress(saved_array())).split("\n")[1]
    before = set(project.folder.iterdir())
    subprocess.run(["sh", "-c", command], cwd=project.folder, check=True)
    (made,) = set(project.folder.iterdir()) - before
    assert made.read_bytes() == saved_array()
    assert (project.folder / name[:-3]).read_text() == "kept"


@pytest.mark.parametrize("title", ['{"run": 7}', "[Data]", "PAR1,TDSm", "$FL2"])
def test_a_table_may_start_as_another_format_does(project, title):
    project.write("a.csv", title + "\nt,y\n1,2\n3,4\n")
    assert total(project, "a.csv") == 6


@pytest.mark.parametrize(
    ("shape", "is_paired"),
    [
        ((2, 3, 4), True),
        ((24,), True),
        ((6, 4), True),
        ((2, 1, 12), True),
        ((4, 3, 2), False),
        ((4, 6), False),
    ],
)
def test_row_axes_must_be_the_same_or_merged(project, shape, is_paired):
    np.save(project.folder / "y.npy", np.arange(24.0).reshape(2, 3, 4))
    np.save(project.folder / "w.npy", np.ones(shape))
    rows = {"w": {"file": "w.npy", "row_axes": len(shape)}, "y": {"file": "y.npy", "row_axes": 3}}
    if is_paired:
        assert total(project, rows) == 276
    else:
        assert "have 2 x 3 x 4" in total(project, rows, status=2)


def test_an_npz_of_one_row_is_read(project):
    need("LIBZIP")
    np.savez(project.folder / "a.npz", t=[1.0], y=[7.0], setting=3.0)
    assert total(project, "a.npz") == 7


def test_an_array_file_has_no_lines(project):
    np.save(project.folder / "y.npy", np.ones(3))
    message = total(project, {"y": {"file": "y.npy", "first_line": 2}}, status=2)
    assert '"first_line" is only for text tables' in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'<table border="1">\n<tr><td>1</td></tr>\n</table>\n', "is an HTML page"),
        (b'<html xmlns:x="urn:schemas-microsoft-com:office:excel">\n', "is an HTML page"),
        (b"Octave-1-L\0\1\0\0\0s", "save -v7"),
        (np.array([0, 1, 1, 0, 2], "<i4").tobytes() + b"M\0" + bytes(8), "save -v7"),
        (np.array([1000, 1, 1, 0, 2], ">i4").tobytes() + b"M\0" + bytes(8), "save -v7"),
    ],
    ids=["table", "page", "octave", "mat4", "mat4-big-endian"],
)
def test_web_pages_and_old_workspaces_are_named(project, content, words):
    assert words in refusal(project, "data.xls", content)
