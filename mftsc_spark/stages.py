"""Announce, time and overlap the stages of a run."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Thread

log = logging.getLogger(__name__)

PATIENCE = 10  # seconds that an error waits for a head start to end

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


@contextmanager
def head_start(*steps: Callable[[], object]) -> Iterator[None]:
    """Meanwhile, do what only saves a later stage time. If a step fails, that stage will say why."""

    def run() -> None:
        with suppress(Exception):
            for step in steps:
                step()

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    except Exception:
        thread.join(PATIENCE)  # Python can abort if it exits while a thread is inside Arrow
        raise
    thread.join()
