"""The members of a result with `each`, which has an answer for every problem."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import NamedArray, library
from ._resident import view_at

SOLVED = ("settled", "undetermined", "unconfirmed")
FAILED = ("infeasible", "no_finite_cost")
MOST_SHOWN = 20  # lines for the elements of variables


def copy_of(array: NamedArray) -> NDArray[Any]:
    """A copy that owns its memory. Only the groups can be text, and they have one axis."""
    shape = tuple(array.shape[: array.rank])
    if array.type != b"text":
        return view_at(array.data, shape, array.type.decode()).copy()
    texts = (ctypes.c_char_p * shape[0]).from_address(array.data)
    return np.array([(text or b"").decode(errors="replace") for text in texts], np.str_)


def arrays_of(handle: ctypes.c_void_p) -> dict[str, NDArray[Any]]:
    """Copies of a starling_result's arrays by name. Without `each` there are none."""
    count = ctypes.c_int()
    listed = library().starling_result_arrays(handle, ctypes.byref(count))
    return {listed[i].name.decode(): copy_of(listed[i]) for i in range(count.value)}


def count_of(each: Mapping[str, Any], *statuses: str) -> int:
    """The number of problems that have any of the statuses, from the JSON's `each`."""
    return sum(int(each["statuses"][name]) for name in statuses)


def answers_of(each: Mapping[str, Any], arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    """The members that describe the problems. All but `x` and `solved` share the `arrays`."""
    variables = {name: arrays[name] for name in each["variables"]}
    errors = {name: f"{name}_error" for name in variables}
    # Only a fit has errors. In another job a variable or the groups may have such a name.
    has_errors = all(
        name in arrays and name not in variables and name != each.get("by")
        for name in errors.values()
    )
    names = np.array(list(each["statuses"]))
    columns = [array.reshape(*each["shape"], -1) for array in variables.values()]
    return {
        "fun": arrays["cost"],
        "x": np.concatenate(columns, axis=-1),
        "variables": variables,
        "standard_errors": {name: arrays[errors[name]] for name in variables if has_errors},
        "statuses": arrays["status"],
        "status_names": names,
        "solved": np.isin(names, SOLVED)[arrays["status"]],
        "groups": arrays[each["by"]] if "by" in each else None,
        "arrays": arrays,
        "constr_violation": np.inf if count_of(each, "infeasible") else 0.0,
    }


def spread_text(spread: Mapping[str, Any]) -> str:
    least, median, most = (
        np.nan if spread[key] is None else spread[key] for key in ("min", "median", "max")
    )
    return f"median {median:.6g}, from {least:.6g} to {most:.6g}"


def summary_of(each: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Labels and texts that describe the problems in a few lines, however many they are."""
    shape = " x ".join(map(str, each["shape"]))
    counts = ", ".join(f"{count} {name}" for name, count in each["statuses"].items() if count)
    lines = [("problems", f"{shape}, by {each['by']}" if "by" in each else shape)]
    lines.append(("statuses", counts))
    if not count_of(each, *SOLVED):
        return lines
    spreads = [("fun", each["cost"])]
    for name, spread in each["variables"].items():
        is_vector = isinstance(spread, list)
        spreads += (
            [(f"{name}[{i}]", s) for i, s in enumerate(spread)] if is_vector else [(name, spread)]
        )
    lines += [(label, spread_text(spread)) for label, spread in spreads[: 1 + MOST_SHOWN]]
    if (left_out := len(spreads) - 1 - MOST_SHOWN) > 0:
        lines.append(("...", f"{left_out} more"))
    return lines
