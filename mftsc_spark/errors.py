"""Failures that get one short message, and no traceback."""

import errno

NO_ROWS = "The input has no rows. Check the path, and any filter such as --where."
NO_SUPPORT = "--min-support is required: a count of rows such as 7, or a share such as 0.07."


class UserError(ValueError):
    """The user can fix it, and the message names the cause and the cure. The command line exits with 2."""


class PlatformError(RuntimeError):
    """An outage, a denied permission or a lost process. The command line exits with 1, for a retry.

    It is no `UserError`, so that what goes on without a damaged file never goes on without a good one.
    """


class AccessDenied(PlatformError):
    def __init__(self, doing: str, cause: object) -> None:
        super().__init__(
            f"Cannot {doing}: permission is denied ({cause}). Check the credentials and what they allow, and "
            "run it again."
        )


def os_failure(error: OSError, doing: str) -> UserError | PlatformError:
    if isinstance(error, PermissionError):
        return AccessDenied(doing, error.strerror)
    kind = PlatformError if error.errno in (errno.EIO, errno.ESTALE) else UserError
    return kind(f"Cannot {doing}: {error.strerror}. Check the path and its disk.")
