"""Failures that the user can fix."""

NO_ROWS = "The input has no rows. Check the path, and any filter such as --where."
NO_SUPPORT = "--min-support is required: a count of rows such as 7, or a share such as 0.07."


class UserError(ValueError):
    """One short message that names the cause and the cure. The command line exits with 2."""
