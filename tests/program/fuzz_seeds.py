"""The first inputs of the fuzz targets, and words for libFuzzer to put into them.

Run as `fuzz_seeds.py TARGET FOLDER`. Every seed is a good input, which its target accepts."""

import gzip
import io
import json
import re
import sys
from pathlib import Path

import numpy as np
from project import ROOT, scalars, vector
from traced_code import CONSTRUCTS, HELPERS, outputs_file

SAMPLES = ROOT / "tests/program/checkpoints"

EXPRESSIONS = [
    "a*(1 - exp(-k*t)) - y",
    "-x[0]^2 + x[1]**-3 + pow(x[2], 0.5) % N",
    "t > 2 && !(y <= 1) || n != 16777217 ? min(a, k, 2e-3) : atan2(pi, .5)",
    "e[1][2].re * wide[5][0][1].im + curve[3] / image[2][3]",
    "linear(curve, a) + bilinear(image, a, k) + trilinear(cube, a, k, t)",
    "interp1(curve, curve, 0x1p-2) * HUGE * TINY",
    "1 <= a + dose < 2",
    "x[0]*x[1] == 1",
    "organ == 2",
    "organ == '2' || 'it''s' != t && (n - 9007199254740993) % 7 != -n",
    "abs(dot(dot(e, x), e[1][n] + 0*dot(e, x^2j)) / sqrt(1j)) + x[t - 1] + sum(e[0]).im",
    "0 <= dot(cube[1], image[0][0] + dot(wide[2], x).re) <= x[N - 1]",
]

TERMS = """#include <math.h>
#include "cost.c"
#pragma once
#define FIELD(name) row->name
#define PASTE(a, b) a##b
static real min(real a, real b) { return a < b ? a : b; } // its own
void prepare(const real *x, real *p) { p[0] = x[0] * 0.5; p[1] = image[1][2] + 'a'; }
void terms(const real *p, const Row *row, Terms *out) { /* new */
    real new = FIELD(t) * p[1] + 1e-3;
    out->hot = out->all = out->bins = new + row->e[0][1].re;
}
double finish(const real *x, const Totals *total) { return total->hot + 0x1p3 + x[1]; }
void limit(const real *x, const Totals *total, double *c) { c[0] = c[1] = total->all; }
void make(long long index, real *out) { *out = index; }
"""
TOTALS = {
    "hot": {"reduce": "top_mean", "fraction": 0.1, "where": "y > 2", "rising": True},
    "all": {"reduce": "mean"},
    "bins": {"reduce": "histogram", "bins": 8, "min": -1, "max": 3},
}
KINDS = [
    {"name": "a", "min": 1e-6, "max": 1, "type": "log"},
    {"name": "n", "min": 1, "max": 12, "type": "integer"},
    {"name": "w", "min": [0, 1], "max": [6, 1], "count": 2, "type": "periodic"},
    {"name": "v", "values": [1, 2.5, 4]},
]
RAW = {"file": "curve.npy", "type": "int16_t", "shape": [6, 2], "offset": 128, "order": "F"}
JOBS = [
    {
        "variables": KINDS,
        "constants": {"N": 3},
        "cost": {"expression": "a + n*w[1] - v/N", "maximize": True},
        "constraints": ["a + n >= 3", "w[0]*a == 1"],
        "swarm": {"size": 16, "seed": "18446744073709551615", "start": [0.5, 2, 3, 1, 4]},
        "stop": {"evaluations": 500, "stall_iterations": 5, "tolerance": 0.01, "target": 9},
        "output": {"history": "history.csv"},
    },
    {
        "variables": vector(4),
        "cost": {"builtin": "rastrigin", "fast_math": True},
        "precision": "float32",
        "swarm": {"size": 9, "runs": 2, "seed": 1, "inertia": [0.9, 0.4], "topology": "ring"},
        "stop": {"iterations": 10, "seconds": 5},
        "devices": ["cuda:0/32", "cpu/2"],
    },
    {
        "variables": scalars("a", "k"),
        "rows": "rows.csv",
        "cost": {"expression": EXPRESSIONS[0], "least_squares": True},
        "swarm": {"algorithm": "matlab", "seed": 1, "neighbors": 0.5, "coarse_to_fine": True},
        "bench": {"sizes": [8, 16], "devices": ["cpu"], "seeds": 2},
    },
    {
        "variables": vector(2),
        "rows": {
            "t": {"file": "rows.csv", "column": 1, "decimal": "."},
            "y": "rows.csv",
            "e": {"file": "wide.npy", "row_axes": 1},
            "r": RAW,
        },
        "tables": {"image": "image.npy", "m": {"file": "rows.csv"}},
        "cost": {"file": "cost.c", "prepared": 2, "totals": TOTALS},
        "constraints": [{"function": "limit", "count": 2, "totals": True}, "all < 3"],
        "precision": "float32",
        "swarm": {"seed": 1, "size": 8, "boundary": "reflect", "scatter": "latin"},
        "devices": ["cuda:0", "cuda:1"],
        "memory": {"limit": "5GiB", "placement": "shard", "wait_seconds": 1},
    },
    {
        "variables": vector(2),
        "cost": {"source": "real cost(const real *x) { return x[1]; }", "deadline_seconds": 5},
        "swarm": {"seed": 1, "size": 8, "topology": "random", "velocity_limit": 0.5},
        "output": {"checkpoint": "saved", "resume": True, "report": "report.html"},
    },
    {
        "variables": vector(2),
        "rows": {"g": {"generate": "cost.c", "function": "make", "count": 1e9, "shape": [3]}},
        "cost": {"expression": "x[0]*g[2]", "nonnegative": True},
        "swarm": {"seed": 1, "size": 4096},
        "devices": "cuda:0",
        "memory": {"limit": 2e9},
    },
]

TABLES = [
    "t,y\n0,1.5\n1,-2e3\n2,NaN\n",
    'sep=;\r\nA title\r\n"Time (s)";y;label\r\ns;mV;-\r\n0,5;1.234,5;"a\r\n""b"""\r\n1,5;2;c\r\n',
    "# t y\n  1.0D+00   2\n  3   4 \n\n# the end\n",
    '"a"\t"y"\n"r1"\t1\t50%\n"r2"\t3\t$4\n',
    ",y,é\n0,1,2024-01-02\n1,2,2024-01-03\n",
    "y\n1,5\n2,25\n",
    "% x|y\n1|\u22122\n3|4\n",
    "t,y,g\nh,ng/mL,\n1,NA,a\n,,\n2\n3,1700000000000000501,b\n",
    "t,y\n2024-02-29T12:30:15.5+01:00,1\n2024-03-01 00:00Z,2\n,3\n",
    "t\n23:40\n23:50:00\n",
    "id,y\nann,1\nbob,3\ncy,2\ndi,2\ned,2\n\nMax,3\nMean (all),2\nSD,0.7\n",
    "# t y\n1 2\n3 4\n5 6\n\n\n# t y\n5 6\n",
    "t,450\n1,2\n3,4\n5,6\n7,8\n9,0\nt,450\n5,6\nEnd\n",
    "# Created by Octave\n# name: y\n# type: matrix\n# rows: 2\n# columns: 1\n 1\n 2\n",
    '{"run": 7}\ny\n1\n',
]


def job_seeds():
    for job in JOBS:
        yield json.dumps(job).encode() + b"\0" + TERMS.encode()
    for path in (ROOT / "configs/rosenbrock.json", ROOT / "configs/gallery/constrained-design"):
        files = [path] if path.is_file() else [path / "job.json", path / "cost.c"]
        yield b"\0".join(file.read_bytes() for file in files)
    kernel = {"cuda": {"file": "cost.c", "threads": 64, "blocks": 2, "scratch_bytes": 100}}
    code = b"#include <cub/cub.cuh>\n__global__ void cost(Batch batch) { threadIdx.x; r.t; }"
    job = {"variables": vector(2), "rows": "rows.csv", "cost": kernel, "swarm": {"seed": 1}}
    yield json.dumps(job).encode() + b"\0" + code
    job = {"variables": vector(3), "cost": {"file": "cost.c"}, "swarm": {"seed": 1}}
    job["constraints"] = [{"function": "outputs", "count": 7}]
    for first in range(0, len(CONSTRUCTS), 7):
        code = outputs_file(CONSTRUCTS[first : first + 7], HELPERS)
        yield json.dumps(job).encode() + b"\0" + code.encode()


def table_seeds():
    yield from (table.encode() for table in TABLES)
    yield from (TABLES[4].encode(code) for code in ("utf-16", "utf-16-be", "utf-8-sig", "cp1252"))
    yield b"".join(gzip.compress(part, mtime=0) for part in (b"t,y\n1,", b"2\n3,4\n"))
    yield (ROOT / "configs/uptake.csv").read_bytes()[:400].rpartition(b"\n")[0]


def saved(write, *words, **options):
    file = io.BytesIO()
    write(file, *words, **options)
    return file.getvalue()


def array_seeds():
    from scipy.io import savemat
    from scipy.sparse import eye

    cube = np.arange(12).reshape(3, 2, 2)
    for kind in ("<f8", ">f4", "<f2", "<c8", "?", ">i2", "<u8"):
        yield saved(np.save, cube.astype(kind))
    yield saved(np.lib.format.write_array, np.asfortranarray(cube + 1j), version=(3, 0))
    yield saved(np.savez, y=cube, b=np.ones(3))
    yield saved(np.savez_compressed, y=np.asfortranarray(cube), s=np.array("text"))
    days = np.array(["2024-02", "NaT", "1969-12"], "M8[M]")
    yield saved(np.savez, y=np.ones(3), u=np.array(["a", "é", ""]), s=np.array([b"x"] * 3), d=days)
    others = {"s": {"f": 1, "g": "text"}, "c": np.array([1, "a"], object), "p": eye(2)}
    scan = {
        "E": cube + 1j,
        "none": np.zeros((0, 0)),
        "in": {"n": np.int8([1, 2]), "m": ["é", "ab"]},
    }
    for packed in (False, True):
        texts = np.array(["a", "", "é"], object)
        yield saved(savemat, {"y": np.ones(3), "c": texts, "s": scan}, do_compression=packed)
        for arrays in ({"y": cube + 1j}, {"y": np.int16(cube), "long_name": cube > 3, **others}):
            yield saved(savemat, arrays, do_compression=packed)


def checkpoint_seeds():
    for number, job in enumerate(sorted(SAMPLES.glob("*.json"))):
        yield bytes([number]) + job.with_suffix(".ckpt").read_bytes()


SEEDS = {
    "job": job_seeds,
    "expression": lambda: (expression.encode() for expression in EXPRESSIONS),
    "table": table_seeds,
    "array": array_seeds,
    "checkpoint": checkpoint_seeds,
}

# The sources whose short string literals make up each target's libFuzzer dictionary.
SOURCES = {
    "job": ["job/key_table.c", "compile/cost_file/cost_file.c"],
    "expression": ["compile/expression/parser.c"],
    "table": [
        "data/text/sample.c",
        "data/text/dialect.c",
        "data/text/decimal.c",
        "data/text/cells.c",
        "data/text/statistics.c",
        "data/text/blocks.c",
    ],
    "array": ["data/array/npy.c", "data/array/array.c", "data/array/numpy_type.c"],
}
EXTREMES = ["2147483647", "4294967296", "9223372036854775807", "1e12", "1e308", "1e-320", "65536"]


def write_seeds(target, folder):
    paths = []
    for number, seed in enumerate(SEEDS[target]()):
        paths.append(folder / f"seed-{number}")
        paths[-1].write_bytes(seed)
    return paths


def words(target):
    text = "".join((ROOT / "src" / name).read_text() for name in SOURCES.get(target, []))
    found = re.findall(r'"((?:[^"\\\n]|\\.)*)"|SAME\((\w+)', text)
    pieces = {piece for pair in found for piece in re.split(r"[ .|]", "".join(pair))}
    return sorted(p for p in pieces if re.fullmatch(r"[!#-\[\]-~]{2,20}", p)) + EXTREMES


if __name__ == "__main__":
    name, corpus = sys.argv[1], Path(sys.argv[2])
    write_seeds(name, corpus)
    corpus.with_suffix(".words").write_text("".join(f'"{word}"\n' for word in words(name)))
