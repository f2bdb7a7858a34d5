"""Terms with sums of products, each with its data and the same cost in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from project import vector


@dataclass
class Shape:
    """`values(x, **columns)` gives each row's value, and `finish` the cost of those."""

    variables: int
    cost: dict
    columns: dict
    values: Callable
    found: dict  # what the result's `products` should be
    finish: Callable = np.sum
    keys: dict = field(default_factory=dict)

    def write(self, project, precision="float32", **keys):
        project.job(
            variables=vector(self.variables, -1, 1),
            rows=project.rows(**self.columns),
            cost=self.cost,
            precision=precision,
            **{**self.keys, **keys},
        )

    def expected(self, x):
        wide = {
            name: column.astype(np.result_type(column, np.float64))
            for name, column in self.columns.items()
        }
        return self.finish(self.values(np.asarray(x, float), **wide))

    def points(self, count):
        random = np.random.default_rng(count)
        return random.uniform(-1, 1, (count, self.variables)).astype(np.float32).astype(float)


def normal(*shape, seed=1):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def found(sums, length):
    return {"sums": sums, "length": length}


def regression(features, rows):
    code = """
    real term(const real *x, const Row *row)
    {
        real error = x[DIM - 1] - row->y;
        for (int k = 0; k < DIM - 1; k++)
            error += x[k] * row->a[k];
        return sqrt(1 + error * error);
    }"""
    return Shape(
        features + 1,
        {"code": code},
        {"a": normal(rows, features), "y": normal(rows)},
        lambda x, a, y: np.hypot(1, a @ x[:-1] + x[-1] - y),
        found(1, features),
    )


def counts(features, rows):
    """Small integers as factors, and an expression."""
    random = np.random.default_rng(2)
    return Shape(
        features,
        {"expression": "dot(x, a) - y", "least_squares": True},
        {"a": random.integers(-3, 4, (rows, features)).astype(np.int8), "y": normal(rows)},
        lambda x, a, y: (a @ x - y) ** 2,
        found(1, features),
    )


def separate_columns(features, rows):
    columns = {f"c{i}": normal(rows, seed=i) for i in range(features)}
    terms = " ".join(f"{'+-'[i % 2]} x[{i}]*c{features - 1 - i}" for i in range(features))
    return Shape(
        features,
        {"expression": f"abs(1 {terms})"},
        columns,
        lambda x, **c: abs(1 + (x * (-1) ** np.arange(features)) @ list(c.values())[::-1]),
        found(1, features),
    )


def antennas(count, rows, hottest):
    """Complex sums that share their weights, with a mean and an ordered total."""
    code = """
    void prepare(const real *x, real *w)
    {
        for (int a = 0; a < DIM / 2; a++) {
            w[2 * a] = x[a] * cos(x[DIM / 2 + a]);
            w[2 * a + 1] = x[a] * sin(x[DIM / 2 + a]);
        }
    }
    void terms(const real *w, const Row *row, Terms *out)
    {
        real power = 0;
        for (int axis = 0; axis < 3; axis++) {
            real re = 0, im = 0;
            for (int a = 0; a < DIM / 2; a++) {
                re += w[2 * a] * row->e[axis][a].re - w[2 * a + 1] * row->e[axis][a].im;
                im += row->e[axis][a].re * w[2 * a + 1] + w[2 * a] * row->e[axis][a].im;
            }
            power += re * re + im * im;
        }
        out->heated = out->hottest = power;
    }
    double finish(const real *x, const Totals *total) { return total->hottest / total->heated; }"""
    target = normal(rows) > 0.5
    top = int(np.ceil(hottest.get("fraction", 1e-9) * np.sum(~target)))
    totals = {
        "heated": {"reduce": "mean", "where": "target"},
        "hottest": {**hottest, "where": "!target"},
    }
    return Shape(
        2 * count,
        {"code": code, "prepared": 2 * count, "totals": totals},
        {"e": normal(rows, 3, 2 * count).view(np.complex64), "target": target.astype(np.uint8)},
        lambda x, e, target: np.sum(abs(e @ (x[:count] * np.exp(1j * x[count:]))) ** 2, 1),
        found(6, 2 * count),
        lambda power: np.sort(power[~target])[-top:].mean() / power[target].mean(),
    )


def network(features, units, rows):
    code = f"""
    real term(const real *x, const Row *row)
    {{
        real out = -row->y;
        for (int h = 0; h < {units}; h++) {{
            const real *unit = x + h * {features + 2};
            real sum = unit[{features}];
            for (int k = 0; k < {features}; k++)
                sum += unit[k] * row->a[k];
            out += unit[{features + 1}] * tanh(sum / 4);
        }}
        return out * out;
    }}"""

    def values(x, a, y):
        unit = x.reshape(units, -1)
        return (np.tanh((a @ unit[:, :-2].T + unit[:, -2]) / 4) @ unit[:, -1] - y) ** 2

    return Shape(
        units * (features + 2),
        {"code": code},
        {"a": normal(rows, features), "y": normal(rows)},
        values,
        found(units, features),
    )


def two_parts(first, second, rows):
    """Sums of unlike lengths within one column, computed weights, and an index by a column."""
    end = first + second
    code = f"""
    real term(const real *x, const Row *row)
    {{
        real mean = x[{end} + row->g], spread = 0;
        for (int k = 0; k < {first}; k++)
            mean += sin(x[k]) * row->a[k + 1];
        for (int k = {first}; k < {end}; k++)
            spread -= row->a[k + 1] * (x[k] / 8);
        return mean * mean + cos(spread) * exp(x[0]);
    }}"""

    def values(x, a, g):
        mean = x[end + g.astype(int)] + a[:, 1 : first + 1] @ np.sin(x[:first])
        return mean**2 + np.cos(a[:, first + 1 :] @ x[first:end] / 8) * np.exp(x[0])

    return Shape(
        end + 3,
        {"code": code},
        {"a": normal(rows, end + 1), "g": (np.arange(rows) % 3).astype(np.int16)},
        values,
        found(2, max(first, second)),
    )


def readings(count, features, rows):
    """Several row vectors with one weight vector."""
    code = f"""
    real term(const real *x, const Row *row)
    {{
        real worst = 0;
        for (int i = 0; i < {count}; i++) {{
            real sum = 0;
            for (int k = 0; k < DIM; k++)
                sum += row->a[i][k] * x[k];
            worst = fmax(worst, fabs(sum));
        }}
        return worst;
    }}"""
    return Shape(
        features,
        {"code": code},
        {"a": normal(rows, count, features)},
        lambda x, a: abs(a @ x).max(1),
        found(count, features),
    )


SHAPES = {
    "8 features": lambda rows: regression(8, rows),
    "31 features": lambda rows: regression(31, rows),
    "48 features": lambda rows: regression(48, rows),
    "101 features": lambda rows: regression(101, rows),
    "288 features": lambda rows: regression(288, rows),
    "1100 features": lambda rows: regression(1100, rows),
    "five readings": lambda rows: readings(5, 20, rows),
    "five wide readings": lambda rows: readings(5, 76, rows),
    "integers": lambda rows: counts(21, rows),
    "wide integers": lambda rows: counts(150, rows),
    "separate columns": lambda rows: separate_columns(11, rows),
    "complex maximum": lambda rows: antennas(16, rows, {"reduce": "max"}),
    "complex top mean": lambda rows: antennas(5, rows, {"reduce": "top_mean", "fraction": 0.1}),
    "wide complex": lambda rows: antennas(45, rows, {"reduce": "max"}),
    "network": lambda rows: network(12, 11, rows),
    "wide network": lambda rows: network(70, 18, rows),
    "two parts": lambda rows: two_parts(21, 9, rows),
    "two wide parts": lambda rows: two_parts(19, 80, rows),
}
