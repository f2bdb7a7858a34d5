"""Checkpoints that the package of release 0.1 wrote, for a cost that is a Python function.

Each is in checkpoints-0.1.json as base64, and is that of `search(name, maxiter=3)`.
"""

import base64
import json
from pathlib import Path

import pytest
import starling

SAVED = json.loads(Path(__file__).with_name("checkpoints-0.1.json").read_text())
CONSTRAINTS = {
    "plain": (),
    "inequality": {"type": "ineq", "fun": lambda x: x[0] + x[1] - 3},
    "equality": {"type": "eq", "fun": lambda x: x[0] * x[1] - 2.25},
    "text": "x[0] + x[1] >= 3",
}


def search(name, **keys):
    swarm = {"algorithm": "auto" if name == "equality" else "matlab", "size": 8, "seed": 1}
    keys.update(constraints=CONSTRAINTS[name], swarm=swarm)
    return starling.minimize(lambda x: x[0] * x[0] + x[1] * x[1], [(-1, 5)] * 2, **keys)


def resume(name):
    Path("saved").write_bytes(base64.b64decode(SAVED[name]))
    seen = []
    note = lambda intermediate_result: seen.append(intermediate_result.nit)  # noqa: E731
    result = search(name, maxiter=60, checkpoint="saved", resume=True, callback=note)
    assert seen == list(range(4, 61))
    return result


# The stored search with text constraints names the processor and the compiler that it ran on.
@pytest.mark.filterwarnings("error", "ignore:the checkpoint is from another kind of device")
@pytest.mark.parametrize("name, optimum", [("plain", 0), ("inequality", 4.5), ("text", 4.5)])
def test_a_resume_goes_on_with_that_releases_swarm(name, optimum):
    """The random numbers have changed since, and a swarm of 8 creeps along a constraint."""
    result = resume(name)
    assert (result.nfev, result.success) == (488, True)
    assert result.fun == pytest.approx(optimum, rel=0.05, abs=1e-12)


@pytest.mark.filterwarnings("ignore:the checkpoint is from another kind of device")
def test_a_constraint_as_text_resumes_as_one_that_is_a_function():
    assert resume("text").x.tolist() == resume("inequality").x.tolist()


def test_points_that_were_stored_before_their_repair_are_evaluated_again():
    with pytest.warns(RuntimeWarning, match="evaluated again"):
        result = resume("equality")
    assert result.success and result.x.prod() == pytest.approx(2.25, abs=1e-8)
    assert result.x == pytest.approx([1.5, 1.5], abs=1e-4)
    assert result.fun == pytest.approx(result.x @ result.x, abs=1e-14)
