"""Exact gradients from the program, and references for them from the cost as it is written."""

import numpy as np


def gradient_at(project, point, **settings):
    words = ("--gradient", "--at", ",".join(repr(float(v)) for v in point))
    return project.command("eval", *words, **settings)


def exact_gradient(project, point, **settings):
    """The rows are the gradients of the cost and then of each constraint."""
    found = gradient_at(project, point, **settings)
    assert set(found["derivatives"].values()) == {"exact"}, found["derivatives"]
    return np.array([found["gradient"], *found.get("constraint_gradients", [])], dtype=float)


def differences(evaluate, point, step=1e-5):
    """Central differences of fourth order. `evaluate` gives a value or a row for each point."""
    point = np.asarray(point, float)
    offsets = np.array([-2, -1, 1, 2]) * step
    points = [point + offset * axis for axis in np.eye(len(point)) for offset in offsets]
    values = np.array(evaluate(points)).reshape(len(point), 4, -1)
    return (np.array([1, -8, 8, -1]) @ values / (12 * step)).T


def written_gradient(project, point, step=1e-5):
    """That of the cost alone. The job must be in float64."""
    return differences(project.evaluate, point, step)[0]


def written_gradients(project, point, step=1e-5):
    """As exact_gradient. It runs the program four times for each coordinate."""

    def values(at):
        found = project.eval(*at)
        return [found["cost"], *found.get("constraints", [])]

    return differences(lambda points: [values(at) for at in points], point, step)


def assert_close(found, wanted, share=1e-7):
    """Each gradient is right to a share of its largest element."""
    pairs = zip(np.atleast_2d(found), np.atleast_2d(wanted), strict=True)
    for number, (row, reference) in enumerate(pairs):
        tolerance = share * np.abs(reference).max() + 1e-9
        np.testing.assert_allclose(row, reference, 0, tolerance, err_msg=f"gradient {number}")
