"""How the past gives way to a night."""

NIGHTLY = 0.95  # so a night's weight halves in two weeks


def kept_share(past: float, added: float) -> float:
    """The past loses no more than is added, so small nights do not wear it away."""
    return max(NIGHTLY, 1 - added / max(past, 1))
