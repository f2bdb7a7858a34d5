"""Callbacks, exceptions and Ctrl-C, with each way of evaluating a cost."""

import os
import signal
import threading
from pathlib import Path

import pytest
import starling

BOX = [(-5, 5)] * 2
ENDLESS = {"seed": 1, "stop": {"seconds": 60}}
COSTS = {
    "compiled": {"cost": "x[0]^2 + x[1]^2"},
    "host": {"cost": lambda x: x @ x},
    "device": {"cost": lambda x, data: (x * x).sum(axis=1), "per_device": "numpy"},
}


@pytest.fixture(params=COSTS)
def search(request):
    return lambda **keys: starling.minimize(bounds=BOX, **COSTS[request.param], **ENDLESS, **keys)


def test_a_callback_sees_each_iteration_on_the_callers_thread_and_can_stop(search):
    states = []

    def callback(intermediate_result):
        assert threading.current_thread() is threading.main_thread()
        states.append(intermediate_result)
        if intermediate_result.nit == 3:
            raise StopIteration

    result = search(callback=callback)
    assert [state.nit for state in states] == [0, 1, 2, 3]
    assert [state.fun for state in states] == pytest.approx([s.x @ s.x for s in states])
    assert (result.success, result.status, result.nit) == (False, 99, 3)
    assert (result.x.tolist(), result.nfev) == (states[-1].x.tolist(), states[-1].nfev)


def test_another_callback_gets_the_point_and_stops_by_returning_true(search):
    points = []
    result = search(callback=lambda xk: points.append(xk) or len(points) == 2)
    assert result.nit == 1 and points[1].tolist() == result.x.tolist()


def test_an_exception_in_a_callback_reaches_the_caller(search):
    with pytest.raises(ZeroDivisionError):
        search(callback=lambda xk: 1 / 0)


@pytest.mark.parametrize("per_device", [False, "numpy"])
@pytest.mark.parametrize("kind", [KeyError, StopIteration, SystemExit])
def test_an_exception_in_a_cost_reaches_the_caller(per_device, kind):
    error = kind("mine")

    def cost(x, *data):
        raise error

    with pytest.raises(kind) as caught:
        starling.minimize(cost, BOX, per_device=per_device)
    assert caught.value is error and caught.traceback[-1].name == "cost"


def test_ctrl_c_ends_the_search_and_leaves_its_best_point_and_a_checkpoint(search):
    def press_once_it_runs():
        while not Path("h.csv").exists() or Path("h.csv").read_text().count("\n") < 3:
            if done.wait(0.01):
                return
        os.kill(os.getpid(), signal.SIGINT)

    done, before = threading.Event(), signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupter = threading.Thread(target=press_once_it_runs)
    interrupter.start()
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            search(history="h.csv", checkpoint="saved")
    finally:
        done.set()
        interrupter.join()
        signal.signal(signal.SIGINT, before)
    best = caught.value.result
    assert best.details["stop"] == "interrupted" and best.fun == pytest.approx(best.x @ best.x)
    resumed = search(checkpoint="saved", resume=True, callback=lambda xk: True)
    assert 1 <= resumed.nit <= best.nit + 1
