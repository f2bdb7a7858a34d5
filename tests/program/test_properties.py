"""Random jobs, from fixed seeds: totals equal NumPy's, and no split changes a bit."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from distributions import KINDS, exact_mean
from project import answer, vector

COMPARISONS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
PLAIN = {"sum": math.fsum, "mean": exact_mean, "min": np.min, "max": np.max}
RANKED = ["top_mean", "bottom_mean", "quantile"]


def random_condition(random, columns, depth):
    """Gives a random condition's text, and the rows that it selects."""
    if not depth:
        name, symbol = random.choice(list(columns)), random.choice(list(COMPARISONS))
        value = float(random.choice(columns[name]))
        return f"{name} {symbol} {value!r}", COMPARISONS[symbol](columns[name], value)
    (left, a), (right, b) = (random_condition(random, columns, depth - 1) for _ in range(2))
    return [
        (f"({left}) && ({right})", a & b),
        (f"({left}) || ({right})", a | b),
        (f"!({left}) || ({right})", ~a | b),
        (f"({left}) ? 0 : !({right})", ~a & ~b),
    ][random.integers(4)]


def random_total(random, reduction, values, columns):
    """Gives a random total's keys, its exact value, and the scale of its rounding error."""
    keys, chosen = {"reduce": reduction}, np.zeros(1, bool)
    while not chosen.any():
        keys["where"], chosen = random_condition(random, columns, random.integers(3))
    values = np.sort(values[chosen])
    if reduction in PLAIN:
        size = PLAIN[reduction](abs(values)) if reduction in ("sum", "mean") else 0
        return keys, PLAIN[reduction](values), size
    if reduction == "histogram":
        keys |= {"bins": int(random.integers(1, 40)), "min": -random.random(), "max": 2.5}
        return keys, np.histogram(values, keys["bins"], (keys["min"], 2.5))[0].tolist(), 0
    thousandths = int(random.integers(1, 1001))
    keys["fraction"] = thousandths / 1000
    count = math.ceil(Fraction(thousandths, 1000) * len(values))
    if reduction == "quantile":
        return keys, np.quantile(values, keys["fraction"]), 0
    return keys, exact_mean(values[-count:] if reduction == "top_mean" else values[:count]), 0


def random_totals(random, backend, most_rows):
    """Writes a job with every reduction twice. Gives the totals and the job's epsilon."""
    count = int(most_rows ** random.uniform(0.3, 1))
    real = random.choice([np.float32, np.float64])
    kind = random.choice([kind for kind in KINDS if kind not in ("misleading", "all sizes")])
    values = KINDS[kind](random, count).astype(real)
    columns = {
        "label": random.integers(-2, 3, count).astype(random.choice(["i1", "i2", "i8"])),
        "level": random.normal(size=count).astype(real),
    }
    totals = {
        f"t{i}": random_total(random, reduction, -2 * values.astype(float), columns)
        for i, reduction in enumerate([*PLAIN, *RANKED, "histogram"] * 2)
    }
    terms = "".join(f"out->{name} = x[0] * row->v; " for name in totals)
    code = f"""void terms(const real *x, const Row *row, Terms *out) {{ {terms} }}
        double finish(const real *x, const Totals *t) {{ return t->t0 + t->t3 + t->t4 + t->t6; }}"""
    cost = {"code": code, "totals": {name: total[0] for name, total in totals.items()}}
    backend.job(variables=vector(1), rows=backend.rows(v=values, **columns), cost=cost)
    return totals, np.finfo(real).eps


def random_split(random, backend, has_rows=True):
    devices = random.choice(backend.devices, random.integers(1, 5)).tolist()
    placement = random.choice(["replicate", "shard", "stream"]) if has_rows else "auto"
    return {"devices": devices, "memory": {"placement": placement}}


def most_rows(backend):
    """The double runs kernels slowly, so it gets fewer rows."""
    return 3000 if "STARLING_CUDA_DRIVER" in backend.environment else 100_000


def seeds(backend, on_cpus):
    """The double compiles slowly, so it gets one seed."""
    return [on_cpus] if "STARLING_CUDA_DRIVER" in backend.environment else range(on_cpus)


@pytest.mark.slow
def test_random_totals_equal_numpys_on_any_split(backend):
    for seed in seeds(backend, 2):
        random = np.random.default_rng(seed)
        totals, epsilon = random_totals(random, backend, most_rows(backend))
        found = backend.eval(-2)
        for name, (keys, value, size) in totals.items():
            # Up to 512 terms are added in the job's precision.
            slack = 256 * epsilon * size
            assert found["totals"][name] == pytest.approx(value, rel=5e-16, abs=slack), (seed, keys)
        for split in (random_split(random, backend) for _ in range(4)):
            assert backend.eval(-2, **split) == found, (seed, split)


def test_random_devices_placements_and_batches_give_the_same_bits(backend):
    for seed in seeds(backend, 3):
        random = np.random.default_rng([1, seed])
        width, real = int(random.integers(1, 12)), random.choice([np.float32, np.float64])
        count = int(most_rows(backend) ** random.uniform(0.5, 1))
        keys = {
            "variables": vector(width),
            "rows": backend.rows(a=random.normal(size=(count, width)).astype(real)),
            "cost": {
                "expression": "+".join(f"sin(x[{i}]*a[{i}])" for i in range(width)) + " - a[0]",
                "least_squares": True,
            },
            "swarm": {"seed": seed, "size": int(random.integers(2, 50))},
            "stop": {"iterations": 4},
        }
        points = random.uniform(-2, 2, (int(random.integers(20, 70)), width)).astype(real)
        backend.algorithm = ["auto", "matlab", "classic"][seed % 3]
        backend.job(**keys)
        costs, result = backend.evaluate(points), answer(backend.run())
        assert np.isfinite(costs).all() and len(set(costs[0])) > len(points) / 2
        for split in (random_split(random, backend) for _ in range(3)):
            backend.job(**keys, **split)
            sizes = random.integers(1, len(points), 2)
            assert (backend.evaluate(points, *sizes) == costs).all(), (seed, split, sizes)
            assert answer(backend.run()) == result, (seed, split)


def test_a_swarm_on_random_devices_has_the_same_bits(backend):
    random = np.random.default_rng(2)
    backend.job(variables=vector(7), cost={"builtin": "rastrigin"}, stop={"iterations": 12})
    for seed in range(5):
        swarm = {"algorithm": "classic", "seed": seed, "size": int(300 ** random.random())}
        split = random_split(random, backend, has_rows=False)
        assert answer(backend.run(swarm=swarm, **split)) == answer(backend.run(swarm=swarm)), seed
