"""From the arguments of `minimize` to a job's keys."""

import numbers
import os
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from ._errors import BadInput

Keys = dict[str, Any]

SHORT_NAMES = {
    "x0": "swarm.start",
    "seed": "swarm.seed",
    "rng": "swarm.seed",
    "maxiter": "stop.iterations",
    "maxfev": "stop.evaluations",
    "tol": "stop.tolerance",
    **{
        name: f"output.{name}"
        for name in (
            "history",
            "report",
            "checkpoint",
            "resume",
            "arrays",
            "intervals",
            "axes",
            "front",
        )
    },
    **{
        name: f"cost.{name}"
        for name in (
            "least_squares",
            "absolute_sigma",
            "likelihood",
            "residuals",
            "loss",
            "loss_scale",
            "maximize",
            "prepared",
            "totals",
            "nonnegative",
            "fast_math",
            "rewrite",
            "command",
            "parallel",
            "deadline_seconds",
            "noisy",
            "objectives",
        )
    },
}
FILE_KINDS = {".c": "file", ".h": "file", ".cu": "cuda", ".so": "plugin"}
STALL_ITERATIONS = 100
MOST_COORDINATES = 10**6


def put(keys: Keys, path: str, value: object, name: str) -> None:
    """Sets a dotted key, without changing a dict of the caller's."""
    first, _, rest = path.partition(".")
    inner = keys.get(first)
    if inner is not None and rest and not isinstance(inner, Mapping):
        raise BadInput(f"{first} is {inner!r:.100}; it must be a dict")
    if inner is not None and not rest:
        raise BadInput(f"{name} and the key {first} set the same thing; give one of them")
    keys[first] = dict(inner or {}) if rest else value
    if rest:
        put(keys[first], rest, value, name)


def cost_of(cost: object) -> Keys:
    if isinstance(cost, Mapping):
        return dict(cost)
    if isinstance(cost, list | tuple):
        return {"objectives": list(cost)}
    if not isinstance(cost, str | os.PathLike):
        raise BadInput(
            f"the cost is of type {type(cost).__name__}; it must be a function, an expression, "
            "C source, a path, a list of objectives, or a dict of the job's cost"
        )
    text = os.fsdecode(cost)
    if isinstance(cost, str) and "{" in text:
        return {"source": text}
    other = "expression" if isinstance(cost, str) else "file"
    return {FILE_KINDS.get(os.path.splitext(text)[1], other): text}


def seed_of(seed: Any) -> object:
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        seed = int.from_bytes(seed.bytes(4), "little")
    return str(seed) if isinstance(seed, int | np.integer) else seed


def each_of(each: object) -> Keys:
    """The key `each`, whose `of` may be given as one name."""
    if not isinstance(each, Mapping):
        raise BadInput(
            f'each is {each!r:.100}; it must be a dict such as {{"by": "subject"}} or '
            '{"axes": 2, "of": ["y"]}'
        )
    return {**each, "of": [each["of"]]} if isinstance(each.get("of"), str) else dict(each)


def refuse_function_with_each() -> NoReturn:
    raise BadInput(
        "each cannot go with a cost that Python evaluates, since the devices search the problems "
        'by themselves. Give an expression, such as "a*exp(-k*t) - y" with least_squares=True, or '
        "a cost in C"
    )


def variable_of(name: str, bounds: Any) -> Keys:
    if isinstance(bounds, Mapping):
        return {"name": name, **bounds}
    try:
        lower, upper = np.broadcast_arrays(*(np.asarray(side, float) for side in bounds))
    except (TypeError, ValueError):
        raise BadInput(
            f'the bounds of "{name}" are {bounds!r}; give (min, max) or a dict of its keys'
        ) from None
    is_finite = (np.isfinite(lower) & np.isfinite(upper)).ravel()
    if not is_finite.all():
        where = f"{name}[{is_finite.argmin()}]" if lower.ndim else name
        raise BadInput(f'"{where}" lacks a bound; give a finite min and max for each, or a start')
    return {"name": name, "min": lower, "max": upper, "count": lower.size if lower.ndim else None}


def lower_and_upper(bounds: Any, x0: Any) -> Any:
    """The lower and upper bounds, of pairs or of SciPy's Bounds."""
    if hasattr(bounds, "lb"):
        shape = np.shape(x0)[-1:] if np.size(bounds.lb) == np.size(bounds.ub) == 1 else ()
        return [np.atleast_1d(side + np.zeros(shape)) for side in (bounds.lb, bounds.ub)]
    try:
        pairs = np.asarray(bounds, float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise BadInput(
            f"bounds is {bounds!r:.200}; give a (min, max) for each variable, as a list or as a "
            "dict by name"
        )
    return pairs.T


def with_starts(lower: Any, upper: Any, x0: Any, integrality: Any) -> list[Keys]:
    """Variables that lack some bounds. A vector lacks the same ones throughout, or is split."""
    starts = np.atleast_1d(x0)
    if starts.shape != lower.shape or np.size(integrality) not in (1, starts.size):
        raise BadInput(
            f"with infinite bounds, x0 must be one point of {lower.size} numbers, "
            "and integrality must match it"
        )
    flags = np.broadcast_to(integrality, starts.shape)
    each = [
        {"name": f"x{i}", "start": start, "type": "integer" if flag else "real"}
        | ({"min": low} if low > -np.inf else {})
        | ({"max": high} if high < np.inf else {})
        for i, (start, flag, low, high) in enumerate(zip(starts, flags, lower, upper, strict=True))
    ]
    if len({(*one, one["type"]) for one in each}) > 1:
        return each
    lists = {key: [one[key] for one in each] for key in each[0] if key not in ("name", "type")}
    return [{**each[0], **lists, "name": "x", "count": len(each)}]


def variables_of(bounds: Any, x0: Any, integrality: Any) -> list[Keys]:
    bounds = list(bounds) if isinstance(bounds, Iterator) else bounds
    if isinstance(bounds, Mapping):
        variables = [variable_of(name, value) for name, value in bounds.items()]
    elif isinstance(bounds, list | tuple) and all(isinstance(b, Mapping) for b in bounds):
        variables = list(bounds)
    else:
        sides = lower_and_upper(bounds, x0)
        if x0 is not None and not np.isfinite(sides).all():
            return with_starts(sides[0], sides[1], x0, integrality)
        variables = [variable_of("x", sides)]
        return variables if integrality is None else with_integers(variables[0], integrality)
    if integrality is not None:
        raise BadInput('integrality needs a list of bounds; a named variable takes a "type"')
    return variables


def with_integers(x: Keys, integrality: Any) -> list[Keys]:
    """A vector variable has one type, so mixed flags split `x` into x0, x1 and so on."""
    if np.size(integrality) not in (1, x["count"]):
        raise BadInput(f"integrality has {np.size(integrality)} flags for {x['count']} variables")
    kinds = np.where(np.ravel(integrality), "integer", "real").tolist()
    if len(set(kinds)) == 1:
        return [{**x, "type": kinds[0]}]
    return [
        {"name": f"x{i}", "min": x["min"][i], "max": x["max"][i], "type": kind}
        for i, kind in enumerate(kinds)
    ]


def coordinate_names(keys: Keys) -> list[str]:
    """How an expression names each coordinate. The library reports a bad variable later."""
    names = []
    for variable in keys["variables"]:
        name, count = variable.get("name", ""), variable.get("count")
        if isinstance(count, numbers.Real) and 1 <= float(count) <= MOST_COORDINATES:
            names += [f"{name}[{i}]" for i in range(int(float(count)))]
        else:
            names.append(name)
    return names


def keys_of(cost: object, bounds: Any, options: Mapping[str, Any]) -> Keys:
    """The job for these arguments. `cost` is None if the cost is a Python function."""
    given = {name: value for name, value in options.items() if value is not None}
    integrality = given.pop("integrality", None)
    if bounds is not None and "variables" in given:
        raise BadInput("bounds and the key variables set the same thing; give one of them")
    if bounds is None and (bounds := given.pop("variables", None)) is None:
        if "x0" not in given:
            raise BadInput(
                "bounds is missing; give a (min, max) for each variable, or a start in x0"
            )
        bounds = [(None, None)] * np.atleast_1d(given["x0"]).shape[-1]
    keys: Keys = {
        "variables": variables_of(bounds, given.get("x0"), integrality),
        "cost": {} if cost is None else cost_of(cost),
    }
    for name in sorted(given, key=lambda name: name in SHORT_NAMES or "." in name):
        put(keys, SHORT_NAMES.get(name, name), given[name], name)
    if "each" in keys:
        if cost is None:
            refuse_function_with_each()
        keys["each"] = each_of(keys["each"])
        if "tol" in given:
            raise BadInput("tol cannot go with each. maxfev limits the search of each problem")
    if "x0" in given:
        keys["swarm"]["start"] = np.atleast_1d(given["x0"])
    if isinstance(swarm := keys.get("swarm"), Mapping):
        keys["swarm"] = {**swarm, "seed": seed_of(swarm.get("seed"))}
    if "tol" in given and "stall_seconds" not in keys["stop"]:
        keys["stop"].setdefault("stall_iterations", STALL_ITERATIONS)
    return keys
