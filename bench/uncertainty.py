#!/usr/bin/env python3
"""Checks errors and intervals against other packages and against simulations, and times them.

    bench/uncertainty.py [peers] [coverage] [groups] [peaks]

It needs the Python package, and for `peers` those of bench/uncertainty-requirements.txt."""

import argparse
import json
import statistics
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import starling
from product import Product, add_arguments, job_of, print_table, show_seconds

LEVEL = 0.95
SIMULATIONS = 1000
GROUP_COUNTS = (250, 1000, 4000, 16000)
PEAKS_RESIDUAL = (
    "start*exp(-rate*t) + first[0]*exp(-((t - first[1])*first[2])^2)"
    " + second[0]*exp(-((t - second[1])*second[2])^2) - y"
)


@dataclass(frozen=True)
class Case:
    """`draw` simulates the data, and `values` gives the residuals or the likelihood's terms."""

    expression: str
    bounds: dict[str, Any]
    truth: list[float]
    keys: dict[str, Any]
    draw: Any
    values: Any

    def fit(self, rows: dict[str, Any], **keys: Any) -> starling.Result:
        keys = {
            "rows": rows,
            "intervals": LEVEL,
            "seed": 1,
            "devices": "cpu/1",
            **self.keys,
            **keys,
        }
        return starling.minimize(self.expression, self.bounds, **keys)


def weighted_case() -> Case:
    t = np.linspace(0.2, 6, 25)
    s = 0.1 + 0.05 * t
    return Case(
        "(a*exp(-k*t) + c - y)/s",
        {"a": (0, 20), "k": (0.01, 5), "c": (-5, 5)},
        [5, 0.6, 1],
        {"least_squares": True},
        lambda rng: {"t": t, "s": s, "y": rng.normal(5 * np.exp(-0.6 * t) + 1, s)},
        lambda x, rows: (x[0] * np.exp(-x[1] * t) + x[2] - rows["y"]) / s,
    )


def robust_case() -> Case:
    t = np.linspace(0, 5, 100)

    def draw(rng: Any) -> dict[str, Any]:
        deviations = np.where(rng.random(t.size) < 0.1, 2, 0.1)
        return {"t": t, "y": rng.normal(0.5 * t + 1, deviations)}

    keys = {"least_squares": True, "loss": "huber", "loss_scale": 0.15}
    return Case("a*t + b - y", {"a": (-5, 5), "b": (-5, 5)}, [0.5, 1], keys, draw, None)


def mixture_case() -> Case:
    def terms(x: Any, rows: dict[str, Any]) -> Any:
        first, second = (np.exp(-(((rows["y"] - m) / s) ** 2) / 2) / s for m, s in (x[1:3], x[3:]))
        return -np.log(x[0] * first + (1 - x[0]) * second)

    def draw(rng: Any) -> dict[str, Any]:
        return {
            "y": np.where(rng.random(400) < 0.6, rng.normal(0, 1, 400), rng.normal(4, 0.7, 400))
        }

    return Case(
        "-log(w*exp(-((y - m)/s)^2/2)/s + (1 - w)*exp(-((y - n)/u)^2/2)/u)",
        {"w": (0.05, 0.95), "m": (-3, 2), "s": (0.2, 4), "n": (2, 8), "u": (0.2, 4)},
        [0.6, 0, 1, 4, 0.7],
        {"likelihood": True},
        draw,
        terms,
    )


def poisson_case() -> Case:
    t = np.linspace(0, 5, 40)
    return Case(
        "exp(a + b*t) - y*(a + b*t)",
        {"a": (-5, 5), "b": (-2, 2)},
        [0.3, 0.4],
        {"likelihood": True},
        lambda rng: {"t": t, "y": rng.poisson(np.exp(0.3 + 0.4 * t)) + 0.0},
        lambda x, rows: np.exp(x[0] + x[1] * t) - rows["y"] * (x[0] + x[1] * t),
    )


def grouped_case(count: int = 4, length: int = 20) -> Case:
    g, t = np.repeat(np.arange(count), length), np.tile(np.linspace(0, 6, length), count)
    truth = np.concatenate([3 + np.arange(count) % 7, np.cos(np.arange(count)), [0.8, 0.1]])

    def model(x: Any) -> Any:
        return x[g] * np.exp(-x[-2] * t) + x[count + g] + x[-1] * t

    own = {"a": {"min": 0, "max": 20, "per": "g"}, "c": {"min": -5, "max": 5, "per": "g"}}
    return Case(
        "a*exp(-k*t) + c + d*t - y",
        {**own, "k": (0.01, 5), "d": (-1, 1)},
        list(truth),
        {"least_squares": True},
        lambda rng: {"g": g, "t": t, "y": rng.normal(model(truth), 0.1)},
        lambda x, rows: model(x) - rows["y"],
    )


CASES = {
    "Weighted fit": weighted_case,
    "Mixture": mixture_case,
    "Poisson regression": poisson_case,
    "Grouped fit": grouped_case,
    "Huber's loss, 10% outliers": robust_case,
}


def ends_of(result: starling.Result) -> Any:
    own = (list(v.values()) if isinstance(v, dict) else v for v in result.intervals.values())
    return np.vstack(list(own))


def by_lmfit(case: Case, rows: dict[str, Any]) -> tuple[Any, Any]:
    import lmfit

    parameters = lmfit.create_params(**{f"x{i}": x + 0.0 for i, x in enumerate(case.truth)})
    fitter = lmfit.Minimizer(
        lambda own: case.values(np.array([one.value for one in own.values()]), rows), parameters
    )
    best = fitter.leastsq(xtol=1e-13, ftol=1e-13)
    errors = np.array([one.stderr for one in best.params.values()])
    found = lmfit.conf_interval(fitter, best, sigmas=[LEVEL], min_rel_change=1e-8)
    return errors, np.array([[own[0][1], own[-1][1]] for own in found.values()])


def by_iminuit(case: Case, rows: dict[str, Any]) -> tuple[Any, Any]:
    import iminuit

    power = 1 if "likelihood" in case.keys else 2
    minuit = iminuit.Minuit(lambda x: np.sum(case.values(x, rows) ** power), np.array(case.truth))
    minuit.errordef, minuit.tol, minuit.strategy = power / 2, 1e-5, 2
    minuit.migrad().hesse()
    errors, x = np.array(minuit.errors), np.array(minuit.values)
    minuit.minos(cl=LEVEL)
    return errors, x[:, None] + [[own.lower, own.upper] for own in minuit.merrors.values()]


def by_statsmodels(case: Case, rows: dict[str, Any]) -> tuple[Any, Any]:
    import statsmodels.api as sm

    if "loss" not in case.keys:
        design = sm.add_constant(rows["t"])
        return sm.GLM(rows["y"], design, sm.families.Poisson()).fit(tol=1e-12).bse, None
    model = sm.RLM(rows["y"], sm.add_constant(rows["t"], prepend=False), sm.robust.norms.HuberT(1))
    scale = case.keys["loss_scale"]
    return model.fit(scale_est=lambda *_: scale, conv="coefs", tol=1e-12, maxiter=500).bse, None


def peers(_: argparse.Namespace) -> None:
    """An end's difference is a share of its distance from the best point. HESSE of a fit has the
    residuals' own curvature, which lmfit's errors and ours leave out, so it gets a likelihood."""
    known = {"absolute_sigma": True}
    pairs = [
        ("Weighted fit", "lmfit", by_lmfit, {}),
        ("Weighted fit", "iminuit", by_iminuit, known),
        ("Mixture", "iminuit", by_iminuit, {}),
        ("Poisson regression", "iminuit", by_iminuit, {}),
        ("Poisson regression", "statsmodels", by_statsmodels, {}),
        ("Grouped fit", "lmfit", by_lmfit, {}),
        ("Huber's loss, 10% outliers", "statsmodels", by_statsmodels, {}),
    ]
    table = []
    for name, peer, function, keys in pairs:
        case = CASES[name]()
        rows = case.draw(np.random.default_rng(1))
        result, (errors, ends) = case.fit(rows, **keys), function(case, rows)
        gaps = [f"{np.abs(result.stderr / errors - 1).max():.1e}", ""]
        if keys:
            half = f"({case.expression})^2/2"
            other = starling.minimize(half, case.bounds, rows=rows, likelihood=True, seed=1)
            gaps[0] += f"; as a likelihood {np.abs(other.stderr / errors - 1).max():.1e}"
        if ends is not None:
            gaps[1] = f"{np.abs((ends_of(result) - ends) / (ends - result.x[:, None])).max():.1e}"
        table.append([name, peer, *gaps])
    print_table("Largest relative difference", ["Case", "Peer", "Errors", "Intervals"], table)


def coverage(_: argparse.Namespace) -> None:
    table = []
    for name, make in CASES.items():
        case, rng = make(), np.random.default_rng(1)
        holds = np.zeros(len(case.truth))
        for _simulation in range(SIMULATIONS):
            ends = ends_of(case.fit(case.draw(rng)))
            holds += (ends[:, 0] <= case.truth) & (case.truth <= ends[:, 1])
        shares = 100 * holds / SIMULATIONS
        table.append([name, f"{shares.mean():.1f}%", f"{shares.min():.1f}% to {shares.max():.1f}%"])
    print_table(
        f"Of {SIMULATIONS} intervals, those that hold the truth",
        ["Case", "All", "By variable"],
        table,
    )


def groups(arguments: argparse.Namespace) -> None:
    table = []
    for count in GROUP_COUNTS:
        case = grouped_case(count)
        rows = case.draw(np.random.default_rng(1))
        runs = [
            case.fit(rows, intervals=None, seed=seed, devices=arguments.device)
            for seed in (1, 2, 3)
        ]
        seconds = [
            run.details["seconds"]["search"] + run.details["seconds"]["errors"] for run in runs
        ]
        spread = max(np.std((run.x - case.truth) / run.stderr) for run in runs)
        evaluations = statistics.median(run.nfev for run in runs)
        table.append(
            [
                f"{count:,}",
                f"{evaluations:,}",
                show_seconds(statistics.median(seconds)),
                f"{spread:.2f}",
            ]
        )
    print_table(
        "Global fits",
        ["Groups", "Evaluations", "Search and errors", "Deviation from the truth, in errors"],
        table,
    )


def peaks(arguments: argparse.Namespace) -> None:
    product = Product.prepare(arguments)
    rows = {name: str(product.data / "peaks" / f"{name}.npy") for name in "ty"}
    cost = {"expression": PEAKS_RESIDUAL, "least_squares": True}
    job = {"variables": job_of("peaks")["variables"], "rows": rows, "cost": cost}
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job))
        for seed in (1, 2, 3):
            result = product.call("run", str(path), output__intervals=LEVEL, swarm__seed=seed)
            times = [result["seconds"].get(key) for key in ("search", "errors", "intervals")]
            cells = [show_seconds(one) if one else "none" for one in times]
            table.append([str(seed), *cells, "; ".join(result["warnings"])])
    print_table(
        "`peaks` as a fit", ["Seed", "Search", "Covariance", "Intervals", "Warnings"], table
    )


def main() -> None:
    parts = {part.__name__: part for part in (peers, coverage, groups, peaks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}. Default: all")
    add_arguments(parser)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
