"""What a run shows as it goes: a spinner on a terminal, plain log lines otherwise."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from mftsc_spark.report.wording import plain


class _Handler(logging.Handler):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress
        self.task = progress.add_task("starting Spark")

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "stage"):
            self.progress.reset(self.task, description=record.stage)
        elif record.levelno >= logging.INFO:
            style = "yellow" if record.levelno > logging.INFO else "dim"
            self.progress.console.print(plain(self.format(record)), style=style, markup=False, emoji=False)


@contextmanager
def progress_shown() -> Iterator[None]:
    # A copy of standard error, which the JVM's launch borrows for a moment.
    with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as stream:
        console = Console(file=stream, highlight=False, soft_wrap=True)
        columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
        progress = Progress(
            *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        handler, log = _Handler(progress), logging.getLogger("mftsc_spark")
        if console.is_terminal:
            progress.start()
        else:
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        log.addHandler(handler)
        log.setLevel(logging.DEBUG)
        try:
            yield
        finally:
            log.removeHandler(handler)
            if console.is_terminal:
                progress.stop()
