"""Whose fault it is when the application raises."""

import traceback

from shipworthy.core.errors import ApplicationError, Unavailable


def blame(error: BaseException) -> ApplicationError | Unavailable:
    return ApplicationError("".join(traceback.format_exception(error)))
