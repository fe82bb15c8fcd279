"""Failures that the user can fix."""

NO_ROWS = "The input has no rows. Check the path, and any filter such as --where."


class UserError(ValueError):
    """One short message that names the cause and the cure. The command line exits with 2."""
