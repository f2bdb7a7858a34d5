"""Functions in the style of BBOB's, each written once for C and for JAX. The least of each is 0.

They lack BBOB's distortions, and are some sums over the coordinates and an expression of those. In
a sum, d is a coordinate less the optimum's, z is that of the rotated vector and w the next z, f
runs from 0 to 1, and `first` and `last` are 1 at the ends and else 0."""

from collections.abc import Callable
from typing import Any

import numpy as np

BOUND = 5.0
_VALLEY = "(100 * ((z + 1) * (z + 1) - w - 1) * ((z + 1) * (z + 1) - w - 1) + z * z)"
_RADIUS = "sqrt(z * z + w * w)"
FUNCTIONS: dict[str, tuple[list[str], str]] = {
    "separable Rastrigin": (["d * d + 10 - 10 * cos(2 * PI * d)"], "a"),
    "step ellipsoid": (
        ["exp(4.6 * f) * floor(z + 0.5) * floor(z + 0.5)", "first * fabs(z)"],
        "0.1 * fmax(a, b / 1e4)",
    ),
    "Rosenbrock": ([f"(1 - last) * {_VALLEY}"], "a"),
    "ellipsoid": (["exp(13.8 * f) * z * z"], "a"),
    "bent cigar": (["(first + 1e6 * (1 - first)) * z * z"], "a"),
    "sharp ridge": (["first * z * z", "(1 - first) * z * z"], "a + 100 * sqrt(b)"),
    "different powers": (["pow(fabs(z), 2 + 4 * f)"], "sqrt(a)"),
    "Rastrigin": (["exp(2.3 * f) * z * z + 10 - 10 * cos(2 * PI * exp(1.15 * f) * z)"], "a"),
    "Schaffer": (
        [f"(1 - last) * sqrt({_RADIUS}) * (1 + pow(sin(50 * pow({_RADIUS}, 0.2)), 2))"],
        "pow(a / (DIM - 1), 2)",
    ),
    "Griewank-Rosenbrock": (
        [f"(1 - last) * ({_VALLEY} / 4000 + 1 - cos({_VALLEY}))"],
        "10 * a / (DIM - 1)",
    ),
    "Lunacek": (
        ["d * d", "1 + 0.85 * (d + 4) * (d + 4)", "10 - 10 * cos(2 * PI * exp(2.3 * f) * z)"],
        "fmin(a, b) + c",
    ),
    "Ackley": (
        ["36 * z * z / DIM", "cos(12 * PI * z) / DIM"],
        "20 - 20 * exp(-0.2 * sqrt(a)) + exp(1.0) - exp(b)",
    ),
}


def instance(dimension: int) -> dict[str, Any]:
    rng = np.random.default_rng(dimension)
    rotation = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0]
    return {"rotation": rotation, "shift": rng.uniform(0, 3, dimension)}


def as_c(name: str) -> str:
    sums, finish = FUNCTIONS[name]
    lines = "".join(
        f"        {total} += {term};\n" for total, term in zip("abc", sums, strict=False)
    )
    return f"""real cost(const real *x)
{{
    real turned[DIM], a = 0, b = 0, c = 0;
    for (int i = 0; i < DIM; i++) {{
        turned[i] = 0;
        for (int k = 0; k < DIM; k++)
            turned[i] += rotation[i][k] * (x[k] - shift[k]);
    }}
    for (int i = 0; i < DIM; i++) {{
        real d = x[i] - shift[i], z = turned[i], w = turned[(i + 1) % DIM], f = i / (DIM - 1.0);
        real first = i == 0, last = i == DIM - 1;
{lines}    }}
    return {finish};
}}
"""


def as_arrays(name: str, xp: Any, tables: dict[str, Any]) -> Callable[[Any], Any]:
    """The costs of a population, in the array library `xp`."""
    sums, finish = FUNCTIONS[name]
    n = len(tables["shift"])
    f = np.arange(n) / (n - 1)
    names = {"PI": np.pi, "DIM": n, "f": f, "first": 1.0 * (f == 0), "last": 1.0 * (f == 1)}
    maths = ("cos", "sin", "exp", "sqrt", "fabs", "floor", "fmin", "fmax")
    names |= {function: getattr(xp, function) for function in maths} | {"pow": xp.power}

    def costs(x: Any) -> Any:
        d = x - tables["shift"]
        z = d @ tables["rotation"].T
        own = names | {"d": d, "z": z, "w": xp.roll(z, -1, axis=1)}
        totals = [eval(term, own).sum(axis=1) for term in sums]
        return eval(finish, own | dict(zip("abc", totals, strict=False)))

    return costs
