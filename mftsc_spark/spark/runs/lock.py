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

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import Folder

log = logging.getLogger(__name__)

LEASE_SECONDS = 120
HEARTBEAT_SECONDS = 10
TOKEN = "[0-9a-f]{12}"
_ATTEMPTS = 4


class _Owner(BaseModel):
    host: str
    pid: int
    temporary_folder: Path


class Lock:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.token = secrets.token_hex(6)
        self._name = f"_lock-{self.token}"

    def is_held(self) -> bool:
        """The owner file is written once, so a heartbeat cannot bring a broken lock back."""
        return self.folder.exists(f"{self._name}/owner")

    def check(self) -> None:
        if not self.is_held():
            raise UserError(
                f"This run lost its lock on {self.folder.uri()}: it was silent for {LEASE_SECONDS} s and "
                "another writer took over. Run it again."
            )

    def replace(self, name: str, data: bytes) -> None:
        """Write a small file in one step. Whoever breaks the lock deletes the draft, which stops the step."""
        draft = f"{self._name}/draft"
        self.folder.write(draft, data)
        self.check()
        self.folder.replace(draft, name)

    def _acquire(self, owner: _Owner) -> None:
        for _ in range(_ATTEMPTS):
            self.folder.write(f"{self._name}/owner", owner.model_dump_json().encode())
            rival = self._live_rival()
            if rival is None:
                return
            self._release()
            time.sleep(secrets.randbelow(400) / 1000)  # Two that start together both step back.
        raise UserError(
            f"Another writer ({rival}) is using {self.folder.uri()}. Wait for it, or choose another --out. "
            f"If it was killed, its lock lapses within {LEASE_SECONDS} s."
        )

    def _release(self) -> None:
        self.folder.delete(self._name)

    def _live_rival(self) -> str | None:
        """Describe another live writer, breaking the locks of dead ones on the way."""
        for name, _, made in self.folder.children():
            if name == self._name or not re.fullmatch(f"_lock-{TOKEN}", name):
                continue
            if self._last_sign(self._name) - self._last_sign(name, made) < LEASE_SECONDS:
                owner = self._owner_of(name)
                if owner is None:
                    continue  # It is still announcing itself, so it will see us.
                if not _died_here(_witness(owner, name)):
                    return f"process {owner.pid} on {owner.host}"
                _witness(owner, name).unlink(missing_ok=True)
            self.folder.delete(f"{name}/owner")
            self.folder.delete(name)
        return None

    def _owner_of(self, name: str) -> _Owner | None:
        try:
            return _Owner.model_validate_json(self.folder.read_if_present(f"{name}/owner") or b"")
        except ValidationError:
            return None

    def _last_sign(self, name: str, if_empty: float = 0.0) -> float:
        return max((child.modified for child in self.folder.children(name)), default=if_empty)

    def _beat_until(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                self.folder.write(f"{self._name}/heartbeat", b"")
            except UserError as error:
                log.warning("%s", error)


def _witness(owner: _Owner, lock_name: str) -> Path:
    """A file on the writer's own machine, which the kernel keeps locked for exactly as long as it lives."""
    return owner.temporary_folder / f"mftsc{lock_name}"


def _died_here(witness: Path) -> bool:
    with suppress(Timeout):
        if os.access(witness, os.W_OK):
            with FileLock(witness, blocking=False):
                return True
    return False


@contextmanager
def locked(folder: Folder) -> Iterator[Lock]:
    lock = Lock(folder)
    owner = _Owner(host=socket.gethostname(), pid=os.getpid(), temporary_folder=Path(tempfile.gettempdir()))
    witness = FileLock(_witness(owner, lock._name))
    done = threading.Event()
    heart = threading.Thread(target=lock._beat_until, args=(done,), daemon=True)
    witness.acquire()
    heart.start()
    try:
        lock._acquire(owner)
        yield lock
    finally:
        done.set()
        heart.join()
        witness.release()
        # If the JVM is gone, the lock stays behind, and the witness shows that it is dead.
        with suppress(Exception):
            lock._release()
            Path(witness.lock_file).unlink(missing_ok=True)
