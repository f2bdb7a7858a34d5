"""How well the best point of a fit or of a likelihood is known."""

from typing import Any

import numpy as np

STATISTICS = ("degrees_of_freedom", "reduced_chi_square", "aic", "bic")
MATRICES = ("covariance", "correlations")
FIELDS = ("stderr", "standard_errors", "intervals", *MATRICES, *STATISTICS)
MOST_LINES = 100


def numbers_of(value: Any) -> Any:
    """A float or an array, with NaN for null. That of a variable per group is a dict of them."""
    if isinstance(value, dict):
        return by_variable(value)
    array = np.array(value, float)
    return array if array.ndim else float(array)


def by_variable(values: dict[str, Any]) -> dict[str, Any]:
    return {name: numbers_of(value) for name, value in values.items()}


def by_coordinate(values: dict[str, Any]) -> Any:
    """The numbers of all the variables, one after another."""
    own = (list(value.values()) if isinstance(value, dict) else value for value in values.values())
    return np.concatenate([np.ravel(value) for value in own])


def uncertainty_of(best: dict[str, Any]) -> dict[str, Any]:
    """The members of a Result, from those of a document's `best`."""
    if "degrees_of_freedom" not in best:
        return {}
    found = by_variable({name: best[name] for name in FIELDS if name in best})
    return {"stderr": by_coordinate(found["standard_errors"]), **found}


def coordinate_labels(variables: dict[str, Any]) -> list[str]:
    labels = []
    for name, value in variables.items():
        keys = value if isinstance(value, dict) else range(len(value)) if np.ndim(value) else ()
        labels += [f"{name}[{key}]" for key in keys] or [name]
    return labels


def table_of(result: dict[str, Any]) -> list[tuple[str, str]]:
    """A line for each coordinate of a Result, and then its statistics."""
    cells = [
        f"{value:.9g}" + ("" if np.isnan(error) else f" +- {error:.3g}")
        for value, error in zip(result["x"][:MOST_LINES], result["stderr"], strict=False)
    ]
    best = result["details"]["best"]
    if "intervals" in result:
        ends, width = by_coordinate(result["intervals"]).reshape(-1, 2), max(map(len, cells))
        level = f"{100 * best['interval_level']:.8g}%"
        cells = [
            cell
            if np.isnan(own).all()
            else f"{cell:{width}}  {level}: {own[0]:.7g} to {own[1]:.7g}"
            for cell, own in zip(cells, ends, strict=False)
        ]
    lines = list(zip(coordinate_labels(result["variables"]), cells, strict=False))
    if len(result["x"]) > MOST_LINES:
        lines.append(("...", f"and {len(result['x']) - MOST_LINES} more, in variables"))
    lines += [(name, f"{result[name]:.9g}") for name in STATISTICS if not np.isnan(result[name])]
    return [*lines, ("errors", best["missing_errors"])] if "missing_errors" in best else lines
