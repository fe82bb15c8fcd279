"""Failures that the user can fix."""


class UserError(ValueError):
    """One short message that names the cause and the cure. The command line exits with 2."""
