"""The files that a path or a glob stands for."""

import bz2
import gzip
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from mftsc_spark.spark.hadoop import GLOB, Hadoop

DECOMPRESSORS: dict[str, Callable] = {"gz": gzip.open, "bz2": bz2.open}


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
        last = self.name.lower().rpartition(".")[2]
        return last if last in DECOMPRESSORS else None

    @property
    def suffix(self) -> str:
        """In lower case, under any compression."""
        stem, dot, suffix = self.name.lower().removesuffix(f".{self.compression}").rpartition(".")
        return suffix if dot and stem else ""

    @property
    def hidden(self) -> bool:
        """Whether Spark passes over it."""
        parts = self.relative.split("/")
        return any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in parts)

    @property
    def partition(self) -> dict[str, str | None]:
        pairs = (map(unquote, part.split("=", 1)) for part in self.relative.split("/")[:-1] if "=" in part)
        return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")


def shown(uri: str) -> str:
    """A URI from Spark, as a person would write it."""
    return re.sub("^file:(//)?", "", unquote(uri))


def find_files(hadoop: Hadoop, given: str) -> list[File] | None:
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
