"""Errors that a user is meant to read. Anything else that escapes is a bug."""


class StormError(Exception):
    """What went wrong, and in `hint` what to do about it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class InputError(StormError):
    """A file, flag or query of the user's is wrong."""


class ToolError(StormError):
    """The cluster, the lab or this machine let us down."""


def first_cause(error: BaseException) -> BaseException:
    """The error worth showing out of nested task groups: a StormError if there is one."""
    if isinstance(error, BaseExceptionGroup):
        return first_cause((error.subgroup(StormError) or error).exceptions[0])
    return error
