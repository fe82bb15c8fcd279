"""The files that the inputs stand for, each once."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import unquote

from mftsc_spark.spark.globs import GLOB

if TYPE_CHECKING:  # pyspark-client has no py4j
    from mftsc_spark.spark.hadoop import Hadoop

_CODECS = ("gz", "bz2", "deflate", "snappy", "lz4")  # Hadoop's
_WRITTEN_BY_RUNS = re.compile(r"runs/|_history/|_lock-|(latest|names)\.json$|topics\.toml$")


@dataclass(frozen=True)
class File:
    folder: str  # URI of the folder that was given, or that holds the file or glob that was given
    relative: str
    named: bool = False  # given as an input, not found in a folder

    @property
    def uri(self) -> str:
        return f"{self.folder}/{self.relative}"

    @property
    def name(self) -> str:
        return self.relative.rpartition("/")[2]

    @property
    def compression(self) -> str | None:
        _, dot, last = self.name.lower().rpartition(".")
        return last if dot and last in _CODECS else None

    @property
    def suffix(self) -> str:
        """In lower case, under any compression."""
        stem, dot, suffix = self.name.lower().removesuffix(f".{self.compression}").rpartition(".")
        return suffix if dot and stem else ""

    @property
    def hidden(self) -> bool:
        """Whether Spark would pass over it in a folder."""
        return any(
            part[0] == "." or (part[0] == "_" and "=" not in part) for part in self.relative.split("/")
        )

    @property
    def escapes_spark(self) -> bool:
        """Whether Spark, given its path, would skip it or fail to decompress it."""
        return self.name[0] in "._" or not self.name.endswith(self.compression or "")

    @property
    def partition(self) -> dict[str, str | None]:
        pairs = (map(unquote, part.split("=", 1)) for part in self.relative.split("/")[:-1] if "=" in part)
        return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")


def shown(uri: str) -> str:
    """A URI from Spark, as a person would write it."""
    return re.sub("^file:(//)?", "", unquote(uri))


def find_files(hadoop: "Hadoop", given: str) -> list[File] | None:
    """None if there is no such path."""
    path = hadoop.path(given)
    if path.exists():  # before globbing: real names hold brackets
        if path.is_folder():
            return [File(path.uri, name) for name in path.walk()]
        folder, _, name = path.uri.rpartition("/")
        return [File(folder, name, named=True)]
    if not (wildcard := GLOB.search(path.uri)):
        return None
    folder = path.uri[: wildcard.start()].rpartition("/")[0]
    names = hadoop.path(f"{folder}/").walk(path.uri[len(folder) + 1 :])
    return [File(folder, name, named=True) for name in names] or None


def each_once(files: Iterable[File]) -> list[File]:
    """A file belongs to the outermost folder that was given, and goes by its own path, not a link's."""
    reals = {file: real(file.uri) for file in files}
    best_last = sorted(reals, key=lambda file: (reals[file] == file.uri, not file.named, -len(file.folder)))
    return sorted({reals[file]: file for file in best_last}.values(), key=str)


def outputs_among(files: list[File], out: str) -> set[File]:
    """Input may also be kept in the output folder itself, beside what the runs write."""
    folder = f"{real(out)}/"
    inside = (file for file in files if real(file.uri).startswith(folder))
    return {
        file
        for file in inside
        if _WRITTEN_BY_RUNS.match(real(file.uri), len(folder))
        or not f"{real(file.folder)}/".startswith(folder)
    }


def real(uri: str) -> str:
    return f"file:{os.path.realpath(uri.removeprefix('file:'))}" if uri.startswith("file:") else uri
