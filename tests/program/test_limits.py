"""Each row of docs/limits.md: an input at the limit passes, and one past it is refused.

With `pytest -s` every case prints its processor time and peak memory."""

import json
import os
import re
import zipfile
import zlib
from typing import NamedTuple

import numpy as np
import pytest
from array_files import h5py, need
from project import ROOT, scalars, vector
from resource_usage import measure

MIB = 2**20
GOOD = {"variables": scalars("a"), "cost": "a"}
GENERATOR = "void g(long long index, real *out) { *out = 1; }"


def job(project, **keys):
    project.job(**(GOOD | keys))


def names(count):
    return [f"n{i}" for i in range(count)]


def padded_job(project, size):
    job(project)
    project.write("job.json", (project.folder / "job.json").read_text().ljust(size))


def nested_job(project, depth):
    project.write("job.json", '{"cost": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}")


def many_values(project, count):
    project.write("job.json", '{"cost": [' + "0," * (count - 3) + "0]}")


def many_variables(project, count):
    last = names(count)[-20000:]
    job(project, variables=scalars(*names(count)), cost="+".join(last))


def many_constants(project, count):
    constants = {f"c{i}": i for i in range(count)}
    job(project, constants=constants, variables=scalars("a", *names(10 * count - 11)))


def many_coordinates(project, count):
    job(project, variables=scalars("a") + vector(count - 1))


def many_sources(project, count):
    project.write("y.csv", "y\n1\n2\n")
    job(project, rows={name: {"file": "y.csv", "column": 1} for name in names(count)})


def many_tables(project, count):
    job(project, tables=dict.fromkeys(names(count), project.rows(y=np.ones(2))["y"]))


def many_totals(project, count):
    code = "void terms(const real *x, const Row *row, Terms *out) {} double finish() {}"
    totals = {name: {"reduce": "histogram", "bins": 65536} for name in names(count)}
    job(project, rows=project.rows(y=np.ones(2)), cost={"code": code, "totals": totals})


def many_used_columns(project, count):
    project.write("y.csv", ",".join(names(count)) + "\n" + ",".join("1" * count))
    job(project, rows="y.csv", cost="+".join(names(count)))


def long_code(project, size):
    code = "real cost(const real *x) { return x[0]; }\nconst int table[] = {"
    code += "1234567," * ((size - len(code)) // 8 - 1)
    job(project, cost={"code": (code + "};").ljust(size)}, precision="float32")


def nested_includes(project, depth):
    for level in range(1, depth + 1):
        project.write(f"{level}.h", f'#include "{level + 1}.h"' if level < depth else "")
    job(project, cost={"code": '#include "1.h"\nreal cost(const real *x) { return 0; }'})


def generated(project, count, shape):
    source = {"generate": project.write("g.c", GENERATOR), "count": count, "shape": [shape]}
    job(project, rows={"g": source}, cost="a*g[0]")


def unwritten(project, shape, kind):
    need("HDF5")
    with h5py.File(project.folder / "y.h5", "w") as file:
        file.create_dataset("y", shape, kind, fillvalue=1)
    job(project, rows="y.h5", cost="a*y" + "[0]" * (len(shape) - 1))


def wide_table(project, count):
    headers = ",".join(f"{'header' * 10}{i}" for i in range(count))
    project.write("data", "title\n" * 100000 + headers + ("\n" + ",".join("1" * count)) * 5)


def long_line(project, size):
    project.write("data", "y,note\n" + "1,x\n" * 20000 + "2,".ljust(size - 1, "x") + "\n3,x\n")
    job(project, rows="data", cost="a*y")


def long_preamble(project, count):
    project.write("data", "a title\n" * (count - 1) + "1\n")


def npy(project, size=118, shape=(1,)):
    header = str({"descr": "<f8", "fortran_order": False, "shape": shape}).ljust(size).encode()
    start = b"\x93NUMPY\2\0" + np.uint32(len(header)).tobytes()
    (project.folder / "data").write_bytes(start + header + bytes(8))


def mat_field(kind, content):
    return np.uint32([kind, len(content)]).tobytes() + content + bytes(-len(content) % 8)


def mat_heading(kind, name, shape=(1, 1)):
    flags = mat_field(6, np.uint32([kind, 0]).tobytes())
    return flags + mat_field(5, np.int32(shape).tobytes()) + mat_field(1, name)


def mat_number(name):
    return mat_field(14, mat_heading(6, name) + mat_field(9, np.float64(2.5).tobytes()))


def mat(project, variables):
    need("MATIO")
    (project.folder / "data").write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + variables)


class Limit(NamedTuple):
    most: int
    write: object
    refusal: str
    passed: str = "C compiler"  # the message of a job that has got past every other check
    words: tuple = ("check", "job.json")
    status: int = 3
    past: int = 1


def of_data(most, write, refusal, passed):
    return Limit(most, write, refusal, passed, ("inspect", "data", "--json"), 0)


def of_swarm(most, key):
    return Limit(most, lambda p, n: job(p, swarm={key: n}), f"swarm.{key} is {most + 1}")


LIMITS = {
    "Job file": Limit(64 * MIB, padded_job, "larger than the limit of 64 MiB"),
    "Nesting": Limit(32, nested_job, "nested more than 32 deep", "cost is a list", status=2),
    "Values": Limit(5_000_000, many_values, "than 5000000 values", "cost is a list", status=2),
    "Name": Limit(127, lambda p, n: job(p, constants={"n" * n: 1}), "up to 127"),
    "Named variables": Limit(100_000, many_variables, "at most 100000 variables"),
    "Coordinates": Limit(1_000_000, many_coordinates, "at most 1000000 coordinates"),
    "Constants": Limit(10_000, many_constants, "at most 10000 constants"),
    "Particles": of_swarm(1_000_000_000, "size"),
    "Runs": of_swarm(10_000, "runs"),
    "Particles × runs": Limit(
        1_000_000_000,
        lambda p, n: job(p, swarm={"size": n // 1000, "runs": 1000}),
        "swarm.size times swarm.runs is over the limit",
        past=1000,
    ),
    "Permutation": Limit(
        4096,
        lambda p, n: job(
            p, variables=[{"name": "x", "type": "permutation", "count": n}], cost="x[0]"
        ),
        "from 2 to 4096",
    ),
    "Start points": Limit(
        16384, lambda p, n: job(p, swarm={"size": n, "start": [[0]] * n}), "at most 16384 points"
    ),
    "Devices": Limit(64, lambda p, n: job(p, devices=["cpu"] * n), "64"),
    "Sources": Limit(1024, many_sources, "at most 1024 sources"),
    "Tables": Limit(64, many_tables, "at most 64 tables"),
    "Totals": Limit(32, many_totals, "from 1 to 32 totals"),
    "Constraints": Limit(
        256, lambda p, n: job(p, constraints=["0 < a"] * n), "at most 256 constraints"
    ),
    "Expressions": Limit(
        262_144,
        lambda p, n: job(p, cost=("a+" * 131_000 + "a").ljust(n - 5), constraints=["a < 1"]),
        "262145 characters together",
    ),
    "Expression depth": Limit(
        200, lambda p, n: job(p, cost="(" * (n - 1) + "a" + ")" * (n - 1)), "more than 200 deep"
    ),
    "Cost file": Limit(16 * MIB, long_code, "larger than the limit of 16 MiB"),
    "Includes": Limit(32, nested_includes, "nested more than 32 deep"),
    "Columns in use": Limit(256, many_used_columns, "more than 256 columns"),
    "Rows": Limit(10**12, lambda p, n: unwritten(p, (n,), "u1"), "limit is 1000000000000"),
    "One row": Limit(256 * MIB, lambda p, n: unwritten(p, (1, n), "u1"), "limit of 256 MiB"),
    "All data": Limit(
        2**50, lambda p, n: generated(p, n // 2**23, 2**20), "limit is 1024 TiB", past=2**23
    ),
    "Columns of text": of_data(16384, wide_table, "the limit is 16384", '"column":16384'),
    "Line of text": Limit(
        16 * MIB,
        long_line,
        "longer than 16 MiB",
        "cost = 20005",
        ("eval", "job.json", "--at", 1),
        0,
        past=20 * MIB,
    ),
    "Lines before the numbers": of_data(250_000, long_preamble, "first 250000 lines", '"rows":1,'),
    "`.npy` header": of_data(MIB, npy, "the limit is 1 MiB", '"shape":[1]'),
    "Axes": of_data(
        9, lambda p, n: npy(p, shape=(1,) * n), "the limit is 9", "[1,1,1,1,1,1,1,1,1]"
    ),
    "`.mat` name": of_data(4096, lambda p, n: mat(p, mat_number(b"n" * n)), "damaged", "n" * 4096),
}


def try_limit(project, name, size, status):
    limit = LIMITS[name]
    limit.write(project, size)
    if limit.status:
        project.environment.update(STARLING_CC="absent", STARLING_NVRTC="absent")
    text, seconds, peak = measure(project, *limit.words, status=status)
    print(f"\n{name} {size}: {seconds:.2f} s, {peak / MIB:.0f} MiB")
    for path in project.folder.iterdir():
        path.unlink()
    return text, peak


@pytest.mark.slow
@pytest.mark.parametrize("name", LIMITS)
def test_at_the_limit_it_passes(project, name):
    limit = LIMITS[name]
    assert limit.passed in try_limit(project, name, limit.most, limit.status)[0]


@pytest.mark.parametrize("name", LIMITS)
def test_past_the_limit_it_is_refused_in_little_memory(project, name):
    limit = LIMITS[name]
    idle = measure(project, "--version", status=0)[2]
    text, peak = try_limit(project, name, limit.most + limit.past, 2)
    assert limit.refusal in text
    assert peak - idle < (16 if name in ("Job file", "Cost file") else 128) * MIB


def test_the_page_states_each_limit():
    rows = re.findall(r"^\| (.+?) \| ([\d,]+) ?(\w*)", (ROOT / "docs/limits.md").read_text(), re.M)
    units = {"MiB": MIB, "PiB": 2**50}
    stated = {name: int(n.replace(",", "")) * units.get(unit, 1) for name, n, unit in rows}
    assert stated == {name: limit.most for name, limit in LIMITS.items()}


@pytest.mark.parametrize(
    ("swarm", "rows"),
    [
        ({"algorithm": "classic"}, False),
        ({"algorithm": "classic"}, True),
        ({"algorithm": "matlab", "runs": 100}, False),
        ({"algorithm": "auto", "runs": 10000, "size": 1}, False),
    ],
)
def test_a_swarm_beyond_the_hosts_memory_is_refused_before_it_is_taken(project, swarm, rows):
    """Each array would fit by itself, so no allocation would fail."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    particles = 300 * swarm["runs"] if "size" in swarm else 100_000
    job(
        project,
        variables=vector(max(installed * 2 // 5 // 8 // particles, 30)),
        rows=project.rows(y=np.ones(1)) if rows else None,
        cost="x[0]",
        swarm={"size": particles // swarm.get("runs", 1), **swarm},
        stop={"iterations": 0},
    )
    text, seconds, peak = measure(project, "run", "job.json", status=3)
    print(f"\n{swarm}: {seconds:.2f} s, {peak / MIB:.0f} MiB")
    assert "this machine has" in text
    assert peak < 512 * MIB


def test_the_largest_sizes_together_give_a_true_plan(project):
    """The products of these would overflow 32 bits, and some 64, if they were formed carelessly."""
    code = """void prepare(const real *x, real *p) {}
        void terms(const real *p, const Row *row, Terms *out) { out->h = out->q = row->g[0]; }
        double finish(const real *x, const Totals *total) { return total->q; }"""
    generated(project, 10**12, 128)
    keys = json.loads((project.folder / "job.json").read_text())
    totals = {
        "h": {"reduce": "histogram", "bins": 65536},
        "q": {"reduce": "quantile", "fraction": 1},
    }
    keys |= {
        "variables": vector(10**6),
        "cost": {"code": code, "prepared": 10**6, "totals": totals},
        "swarm": {"size": 10**5, "runs": 10**4},
        "devices": ["cpu"] * 64,
    }
    project.job(**keys)
    project.environment["STARLING_NVRTC"] = "absent"
    devices = project.command("check")["devices"]
    assert [device["data_bytes"] // 1000 for device in devices] == [10**12 * 1024 // 1000] * 64
    assert all(16e6 < device["swarm_bytes"] < 1e14 for device in devices)


def test_many_arrays_in_a_file_are_listed_and_a_repeat_is_found(project):
    need("LIBZIP")
    mat(project, b"".join(mat_number(name.encode()) for name in [*names(20000), "n7"]))
    assert '"n7": is in the file twice' in project.call("inspect", "data", status=2).stderr
    npy(project)
    array = (project.folder / "data").read_bytes()
    with zipfile.ZipFile(project.folder / "data", "w") as file:
        for name in names(5000):
            file.writestr(f"{name}.npy", array)
    assert len(project.call("inspect", "data", "--json").json["arrays"]) == 5000


def test_what_a_mat_file_claims_of_its_cells_costs_nothing(project):
    cell, depth = mat_heading(1, b""), 100_000
    nested = b"".join(
        np.uint32([14, (depth - level) * (len(cell) + 8) - 8]).tobytes() + cell
        for level in range(depth)
    )
    packed = zlib.compress(mat_field(14, mat_heading(1, b"deep") + nested))
    deep = np.uint32([15, len(packed)]).tobytes() + packed
    wide = mat_field(14, mat_heading(1, b"wide", (20000, 20000)))
    mat(project, deep + wide + mat_number(b"y"))
    idle = measure(project, "--version", status=0)[2]
    text, _, peak = measure(project, "inspect", "data", "--json", status=0)
    arrays = json.loads(text)["arrays"]
    assert [("unreadable" in a, a["name"]) for a in arrays] == [(1, "deep"), (1, "wide"), (0, "y")]
    assert peak - idle < 16 * MIB


def test_repeated_comment_openers_and_byte_order_marks_are_scanned_once(project):
    job(project, cost={"code": "int n = 1 " + "/* " * 2_000_000})
    assert "never closed" in project.refusal()
    project.write("y.csv", "\ufeff" * 20_000 + "y\n1\n2\n")
    job(project, rows="y.csv", cost="a*y")
    assert project.eval(2)["cost"] == 6
