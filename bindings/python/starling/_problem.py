"""A cost that the library evaluates on its devices, with the keys of its job."""

import logging
from collections.abc import Callable
from ctypes import byref
from typing import Any

from ._background import BackgroundTask, T
from ._constraints import as_job_constraints
from ._errors import BadInput, Error, attach_result
from ._frameworks import framework_of
from ._job import Job
from ._keys import Keys, coordinate_names, put
from ._library import Progress, ProgressFunction, call
from ._plugin import Plugin
from ._result import ProgressCallback, state_of


def progress_function(task: BackgroundTask[T], callback: ProgressCallback | None) -> Any:
    """What the library calls after an iteration or with a notice, on the task's thread."""

    def on_progress(address: int, _context: None) -> bool:
        progress = Progress.from_address(address)
        if progress.notice and not progress.is_loading:
            logging.getLogger("starling").info(progress.notice.decode(errors="replace"))
        elif callback and not progress.notice and not progress.is_partial:
            state = state_of(progress)
            task.run_on_caller(lambda: callback(state))
        return task.must_stop

    return ProgressFunction(on_progress)


class Problem:
    def __init__(self, keys: Keys, constraints: list[Any]) -> None:
        self.keys = keys
        self.plugin: Plugin | None = None
        self.dimension = len(coordinate_names(keys))
        keys.update(as_job_constraints(constraints, keys))

    def call_on_devices(self, cost: Any, args: tuple[Any, ...], per_device: object) -> None:
        """Makes the cost a Python function that is called for each device."""
        if not callable(cost):
            raise BadInput("per_device is for a cost that is a Python function")
        if self.keys["cost"].get("least_squares"):
            raise BadInput(
                "least_squares cannot go with per_device. Leave out per_device and return the "
                "residuals, or leave out least_squares and return the sum of the squares"
            )
        self.plugin = Plugin(lambda x, data: cost(x, data, *args), framework_of(per_device))
        put(self.keys, "cost.plugin.scratch_bytes", 8 * self.dimension, "per_device")

    def add_to(self, job: Job) -> None:
        job.update(self.keys)
        if self.plugin:
            call("job_plugin", job.handle, byref(self.plugin.entry))

    def run(self, work: Callable[[Any], T], callback: ProgressCallback | None = None) -> T:
        """Runs `work` in the background, and gives it a progress function for the library.

        An exception in a cost that is a Python function is raised again here.
        """
        task = BackgroundTask[T]()
        try:
            value = task.run(lambda: work(progress_function(task, callback)))
        except Error as error:
            if not (self.plugin and self.plugin.failures):
                raise
            attach_result(self.plugin.failures[0], error.result)
        if self.plugin:
            self.plugin.raise_failure()
        return value
