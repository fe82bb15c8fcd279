"""What the lock and an edit need of a `HadoopPath`, for a local folder and with no JVM."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mftsc_spark.errors import os_failure
from mftsc_spark.spark.hadoop import Child


@dataclass(frozen=True)
class LocalPath:
    path: Path
    renames_in_one_step = True

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.path / name)

    def __str__(self) -> str:
        return str(self.path)

    def for_writing(self) -> Self:
        return self

    def exists(self) -> bool:
        return self.path.exists()

    def children(self) -> list[Child]:
        found = []
        for each in sorted(self.path.glob("*")):
            with suppress(FileNotFoundError):  # another writer's lock, as it goes
                found.append(Child(each.name, each.is_dir(), each.stat().st_mtime))
        return found

    def read_if_present(self) -> bytes | None:
        with self._explaining("read"), suppress(FileNotFoundError, NotADirectoryError):
            return self.path.read_bytes()
        return None

    def write(self, data: bytes) -> None:
        with self._explaining("write"):
            self.path.parent.mkdir(exist_ok=True)
            self.path.write_bytes(data)

    def replace(self, old: Self) -> None:
        with old._explaining("write"):
            self.path.replace(old.path)

    def delete(self) -> None:
        with self._explaining("delete"), suppress(FileNotFoundError):
            shutil.rmtree(self.path) if self.path.is_dir() else self.path.unlink()

    @contextmanager
    def _explaining(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise os_failure(error, f"{verb} {self}") from error
