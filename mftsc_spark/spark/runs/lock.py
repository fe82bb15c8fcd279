"""One writer at a time, on file systems that cannot create a file exclusively.

A writer announces itself, then looks for others. Of two that overlap, at least one sees the other.
"""

import logging
import os
import re
import secrets
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from mftsc_spark.errors import PlatformError, UserError
from mftsc_spark.spark.hadoop import FILE_ERRORS, HadoopPath
from mftsc_spark.spark.runs.local_path import LocalPath

log = logging.getLogger(__name__)

LEASE_SECONDS = 120
HEARTBEAT_SECONDS = 20
TOKEN = "[0-9a-f]{12}"
_ATTEMPTS = 4

type AnyPath = HadoopPath | LocalPath


class _Owner(BaseModel):
    host: str
    pid: int
    temporary_folder: Path


class Lock:
    def __init__(self, out: AnyPath) -> None:
        self.out, self.token = out, secrets.token_hex(6)
        self.name = f"_lock-{self.token}"
        self._path = out / self.name

    def is_held(self) -> bool:
        """The owner file is written once, so a heartbeat cannot bring a broken lock back."""
        return (self._path / "owner").exists()

    def check(self) -> None:
        if not self.is_held():
            raise PlatformError(
                f"This run lost its lock on {self.out}: it was silent for {LEASE_SECONDS} s and another "
                "writer took over. Run it again."
            )

    def write(self, name: str, data: bytes) -> None:
        """A small file, which a reader sees whole or not at all."""
        if self.out.renames_in_one_step:  # whoever breaks the lock deletes the draft, which stops the step
            (self._path / "draft").write(data)
            self.check()
            (self._path / "draft").replace(self.out / name)  # type: ignore[arg-type]  # both are of one kind
        else:  # an upload cannot be stopped, so the writer has to learn if it came too late
            self.check()
            (self.out / name).write(data)
            self.check()

    @contextmanager
    def announced(self) -> Iterator["Lock"]:
        owner = _Owner(
            host=socket.gethostname(), pid=os.getpid(), temporary_folder=Path(tempfile.gettempdir())
        )
        witness, done = _witness(owner, self.name), threading.Event()
        heart = threading.Thread(target=self._beat_until, args=(done,), daemon=True)
        with FileLock(witness):
            heart.start()
            try:
                (self._path / "owner").write(owner.model_dump_json().encode())
                yield self
            finally:
                done.set()
                heart.join()
                try:
                    self._path.delete()
                    witness.unlink(missing_ok=True)
                except FILE_ERRORS as error:  # the witness stays too, and shows that the lock is dead
                    log.warning("The next run will clear this one's lock. %s", error)

    def live_rival(self) -> str | None:
        """Describe another live writer, breaking the locks of dead ones on the way."""
        for name, _, made in self.out.children():
            if name == self.name or not re.fullmatch(f"_lock-{TOKEN}", name):
                continue
            rival = self.out / name
            if _last_sign(self._path) - _last_sign(rival, made) < LEASE_SECONDS:
                owner = _owner_of(rival)
                if owner is None:
                    continue  # It is still announcing itself, so it will see us.
                if not _died_here(_witness(owner, name)):
                    return f"process {owner.pid} on {owner.host}"
                _witness(owner, name).unlink(missing_ok=True)
            (rival / "owner").delete()
            rival.delete()
        return None

    def _beat_until(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                (self._path / f"beat-{secrets.token_hex(6)}").write(b"")
            except FILE_ERRORS as error:  # the next may get through, and `check` tells if it was too late
                log.warning("%s", error)


@contextmanager
def locked(out: AnyPath) -> Iterator[Lock]:
    """Each attempt has a name of its own, so a file that a rival sees go never comes back."""
    for _ in range(_ATTEMPTS):
        with Lock(out).announced() as lock:
            if (rival := lock.live_rival()) is None:
                try:
                    yield lock
                except Exception:
                    lock.check()  # A frozen writer wakes to find its files gone, and may fail in any way.
                    raise
                return
        time.sleep(secrets.randbelow(400) / 1000)  # Two that start together both step back.
    raise UserError(
        f"Another writer ({rival}) is using {out}. Wait for it, or choose another --out. "
        f"If it was killed, its lock lapses within {LEASE_SECONDS} s."
    )


def _owner_of(lock: AnyPath) -> _Owner | None:
    try:
        return _Owner.model_validate_json((lock / "owner").read_if_present() or b"")
    except ValidationError:
        return None


def _last_sign(lock: AnyPath, if_empty: float = 0.0) -> float:
    return max((child.modified for child in lock.children()), default=if_empty)


def _witness(owner: _Owner, lock_name: str) -> Path:
    """A file on the writer's own machine, which the kernel keeps locked for exactly as long as it lives."""
    return owner.temporary_folder / f"mftsc{lock_name}"


def _died_here(witness: Path) -> bool:
    with suppress(Timeout):
        if os.access(witness, os.W_OK):
            with FileLock(witness, blocking=False):
                return True
    return False
