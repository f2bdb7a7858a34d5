"""The library's statuses as exceptions."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result

NO_SOLUTION = 5


class Error(Exception):
    """A failure in Starling. `status` is the program's exit status for it."""

    status = 1
    result: "Result | None" = None
    """The best so far, if the search had begun."""


class BadInput(Error, ValueError):
    """A bad key, data set or cost."""

    status = 2


class NoResource(Error, RuntimeError):
    """No such device, or too little memory."""

    status = 3


class DeviceFailed(Error, RuntimeError):
    """A device failed, or a cost crashed or hung."""

    status = 4


def attach_result(error: BaseException, result: object) -> None:
    """Gives any exception the best so far as its `result`, unless it already has one."""
    if getattr(error, "result", None) is None:
        vars(error)["result"] = result


def error_of(status: int, message: str) -> Error:
    kinds = {kind.status: kind for kind in Error.__subclasses__()}
    return kinds.get(status, Error)(message)
