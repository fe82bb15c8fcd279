"""Announce and time the stages of a run."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger(__name__)

_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def timed_stages() -> Iterator[dict[str, float]]:
    """Yields the seconds of each stage that ends inside it."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """A terminal shows the `stage` of the record beside its spinner, until the next one starts."""
    log.debug("%s...", name, extra={"stage": name})
    start = time.perf_counter()
    yield
    elapsed = time.perf_counter() - start
    log.info("%s: %.1f s", name, elapsed)
    if (seconds := _seconds.get()) is not None:
        seconds[name] = round(seconds.get(name, 0) + elapsed, 2)
