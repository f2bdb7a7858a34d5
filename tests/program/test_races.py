"""The pool's threads under ThreadSanitizer, which ends a run that has a race with status 66."""

import os
import subprocess
from pathlib import Path

import pytest
from project import TIME_LIMIT, answer
from searches import write_search

RACES = os.environ.get("STARLING_RACES")
RANKED_COST = """
void terms(const real *x, const Row *r, Terms *out) { out->top = out->mid = x[0] * r->t - r->y; }
double finish(const real *x, const Totals *total) { return fabs(total->top) + fabs(total->mid); }
"""
TOTALS = {
    "top": {"reduce": "top_mean", "fraction": 0.1},
    "mid": {"reduce": "quantile", "fraction": 0.5},
}

pytestmark = [pytest.mark.races, pytest.mark.skipif(not RACES, reason="run by tests/run races")]


def suppressions(project):
    """ThreadSanitizer cannot see the dynamic loader's lock, and would report a false race."""
    path = project.folder / project.write("suppressions", "race:_dl_close_worker\n")
    return {"TSAN_OPTIONS": f"suppressions={path}"}


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("classic", {"swarm": {"algorithm": "classic", "seed": 1, "size": 9000}}),
        ("auto-runs", {}),
        ("classic-sampled", {}),
        ("auto-sampled", {"swarm": {"seed": 1}, "memory": {"placement": "shard"}}),
        ("auto-sampled", {"swarm": {"seed": 1}, "memory": {"placement": "stream"}}),
        ("classic-rows", {"cost": {"code": RANKED_COST, "totals": TOTALS}}),
        ("classic-rows", {"rows": "d.csv", "stop": {"iterations": 1}}),
    ],
)
def test_a_search_on_three_devices_has_no_race(project, name, keys):
    if "rows" in keys:
        project.write("d.csv", "t,y\n" + "0.5,1.25\n1.5,0.125\n" * 300000)
    write_search(project, name, **{"stop": {"iterations": 12}, "devices": project.devices, **keys})
    plain = project.run(output=None)
    project.program = RACES
    project.environment.update(OMP_NUM_THREADS="3", **suppressions(project))
    assert answer(project.run(output__checkpoint_seconds=0)) == answer(plain)


def test_queued_tasks_have_no_race(project):
    program = Path(RACES).parent / "tests" / "unit" / "test_workers"
    environment = {
        **project.environment,
        **suppressions(project),
        "CK_TAP_LOG_FILE_NAME": os.devnull,
        "CK_FORK": "no",
    }
    subprocess.run([program], env=environment, timeout=TIME_LIMIT, check=True)
