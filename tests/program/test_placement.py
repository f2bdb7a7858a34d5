"""Replicas, shards and streams give the same bits, and so do generated rows."""

import numpy as np
import pytest
from project import ROOT, answer, scalars, vector

MIXED = """
void prepare(const real *x, real *p) { p[0] = x[0] * x[1]; p[1] = cos(x[1]); }
void terms(const real *p, const Row *row, Terms *out)
{
    real error = p[0] * row->a[0] + p[1] * row->a[2] - row->k[1];
    out->typical = error * error;
    out->worst = fabs(error);
}
double finish(const real *x, const Totals *total) { return total->typical + total->worst + x[0]; }
"""


def write_mixed(backend, rows):
    """Rows of 12 and 3 bytes, so that a shard may start anywhere within 16."""
    random = np.random.default_rng(rows)
    a, k = random.normal(size=(rows, 3)), random.integers(0, 3, (rows, 3))
    k[0] = 0
    backend.job(
        variables=vector(2),
        rows=backend.rows(a=a.astype(np.float32), k=k.astype(np.uint8)),
        cost={
            "code": MIXED,
            "prepared": 2,
            "totals": {
                "typical": {"reduce": "mean", "where": "k[0] < 2"},
                "worst": {"reduce": "max"},
            },
        },
        swarm={"size": 37, "seed": 1},
        stop={"iterations": 4},
    )


def total(result, field):
    return sum(device[field] for device in result["devices"])


@pytest.mark.parametrize("rows", [1, 131, 70001])
def test_every_placement_has_the_same_bits(backend, rows):
    write_mixed(backend, rows)
    alone = backend.run()
    assert alone["placement"] == "replicate"
    for placement, count in (("shard", 3), ("stream", 1), ("stream", 2)):
        settings = {"devices": backend.devices[:count], "memory__placement": placement}
        spread = backend.run(**settings)
        assert answer(spread) == answer(alone)
        assert (spread["placement"], total(spread, "rows")) == (placement, rows)
        assert total(spread, "streamed_rows") == (rows if placement == "stream" else 0)
    point = alone["best"]["x"]
    assert backend.eval(*point, **settings) == backend.eval(*point)


def test_like_devices_load_each_row_once_and_share_them_evenly(backend):
    write_mixed(backend, 70001)
    result = backend.run(devices=backend.devices[1:2] * 2, memory__placement="shard")
    assert total(result, "uploaded_bytes") == 70001 * 15
    assert result["devices"][0]["rows"] == pytest.approx(35000, rel=0.02)


def test_a_large_batch_over_shards_is_split_into_sub_batches(backend):
    y = np.arange(3000.0)
    keys = {"devices": backend.devices[:2], "memory": {"placement": "shard"}}
    backend.job(variables=vector(1), rows=backend.rows(y=y), cost="x[0]*y", **keys)
    x = np.arange(40000.0 if "cpu" in backend.devices[0] else 600) % 2
    assert (backend.evaluate(x[:, None], 5, len(x))[1] == x * y.sum()).all()


def test_unlike_devices_shard_by_speed_and_warn(double):
    """The double is many times slower than the CPU."""
    write_mixed(double, 70001)
    alone = double.run()
    result = double.run(devices=["cuda:0", "cpu/1"], memory__placement="shard")
    slow, fast = (device["rows"] for device in result["devices"])
    assert slow < fast / 2
    assert "bits may vary" in result["warnings"][0]
    assert result["best"]["cost"] == pytest.approx(alone["best"]["cost"], rel=1e-6)


@pytest.mark.parametrize(
    ("devices", "refuses_peers", "sources"),
    [
        (["cuda:0", "cuda:1", "cuda:0/2"], 0, ["host", "cuda:0", "cuda:0"]),
        (["cuda:1", "cuda:0"], 0, ["host", "host"]),
        (["cuda:0", "cuda:1"], 1, ["host", "host"]),
    ],
)
def test_replicas_come_from_a_peer_where_they_can(double, devices, refuses_peers, sources):
    write_mixed(double, 3000)
    double.environment["DOUBLE_NO_PEERS"] = str(refuses_peers)
    result = double.run(devices=devices)
    assert [device["filled_from"] for device in result["devices"]] == sources
    assert answer(result) == answer(double.run())


GENERATORS = """
void ramp(long long index, cplx *out)
{
    for (int i = 0; i < 6; i++)
        out[i].re = index % 7, out[i].im = i * SCALE;
}
void odd(int64_t index, uint8_t *out) { *out = index % 2; }
real term(const real *x, const Row *row)
{
    return x[0] * row->z[0][0].re * row->odd + row->z[1][2].im + row->y;
}"""


@pytest.mark.parametrize("placement", ["replicate", "shard", "stream"])
def test_generated_rows_beside_a_file(backend, placement):
    index = np.arange(5001)
    rows = {
        "z": {"generate": "cost.c", "function": "ramp", "type": "cplx", "shape": [2, 3]},
        "odd": {"generate": "cost.c", "type": "uint8_t"},
        **backend.rows(y=index.astype(np.float32)),
    }
    keys = {
        "constants": {"SCALE": 3},
        "devices": backend.devices,
        "memory": {"placement": placement},
    }
    backend.job(variables=scalars("a"), rows=rows, cost={"code": GENERATORS}, **keys)
    expected = [(a * (index % 7) * (index % 2) + 15 + index).sum() for a in (1, 2, 3)]
    assert backend.evaluate([[1], [2], [3]])[0].tolist() == expected
    assert backend.command("check")["precision"] == "float32"


@pytest.mark.slow
def test_the_generated_example_uploads_nothing(project):
    result = project.call(
        "run", ROOT / "configs" / "wave.json", "--json", "--set", "swarm.seed=1"
    ).json
    assert result["best"]["x"] == pytest.approx([3, 2], rel=1e-3)
    assert total(result, "uploaded_bytes") == 0


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"generate": "g.c"}, 'needs "count"'),
        ({"generate": "g.c", "count": 5, "function": "other"}, "must define `void other("),
        ({"generate": "g.c", "count": 5, "function": "y();"}, "is not a name"),
        ({"generate": "g.c", "count": 5, "type": "cplx"}, "complex"),
        ({"generate": "g.c", "count": 5, "column": 1}, 'column cannot go with "generate"'),
        ({"generate": "g.c", "file": "y.npy"}, 'either "file" or "generate"'),
        ({"generate": "g.c", "count": 5, "shape": [2**15, 2**15]}, "at most 8 axes"),
    ],
)
def test_a_bad_generated_source(project, source, words):
    project.write("g.c", "void y(long long index, real *out) { *out = 1; }")
    project.job(variables=scalars("a"), rows={"y": source}, cost="a*y")
    assert words in project.refusal()


def test_a_generated_count_must_match_the_files(project):
    project.write("g.c", "void y(long long index, real *out) { *out = 1; }")
    rows = {"y": {"generate": "g.c", "count": 5}, **project.rows(t=np.ones(4))}
    project.job(variables=scalars("a"), rows=rows, cost="a*y*t")
    assert 'has 4 rows, but a generated source has "count" 5' in project.refusal()
