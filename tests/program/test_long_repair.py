"""A search stops within an iteration whose repair of the points would take minutes."""

import json
import signal

from project import vector


def ordered_job(project, **keys):
    project.algorithm = None
    project.job(
        variables=vector(251, -5, 5),
        cost={"builtin": "sphere"},
        constraints=[f"x[{i}] + 0.01 == x[{i + 1}]" for i in range(250)],
        swarm={"seed": 1, "size": 20000},
        **keys,
    )


def test_the_time_limit_holds_and_the_checkpoint_leaves_that_iteration_out(project):
    ordered_job(project, stop={"seconds": 0.1}, output={"checkpoint": "run.ckpt"})
    result = project.call("run", "job.json", "--json", status=[0, 5]).json
    assert (result["stop"], result["iterations"]) == ("seconds", 0)
    again = project.call("run", "job.json", "--json", "--resume", status=[0, 5]).json
    assert "resumed_from" not in again


def test_a_signal_ends_it(project):
    ordered_job(project)
    with project.start() as process:
        assert "moving points onto the constraints" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=120)
    assert (process.returncode, json.loads(output)["stop"]) == (130, "interrupted")
