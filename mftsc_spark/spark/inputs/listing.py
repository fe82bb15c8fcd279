"""Input files, listed and read through Hadoop's FileSystem: any URI, with Spark's credentials.

A call into the JVM costs about as much as opening a small file, so long lists cross in one piece.
"""

import bz2
import gzip
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import IllegalArgumentException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError

FEW_FILES = 64  # up to here, a call for each file is quicker than a Spark job
DECOMPRESSORS: dict[str, Any] = {"gz": gzip.open, "bz2": bz2.open}
GLOB = re.compile(r"[\\*?\[\]{}]")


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


class Hadoop:
    """The session's file systems."""

    def __init__(self, spark: Any) -> None:
        package = spark._jvm.org.apache.hadoop.fs
        self._path, self._paths_of = package.Path, package.FileUtil.stat2Paths
        self._as_sequence = spark._jvm.scala.Predef.genericWrapArray
        self._configuration = spark._jsparkSession.sessionState().newHadoopConf()
        self.spark: SparkSession = spark

    def find(self, given: str) -> list[File] | None:
        """Every file that a path or glob stands for; None if there is no such path."""
        with _naming(given):
            path, system = self._locate(given)
            uri = system.makeQualified(path).toString()
            if system.exists(path):  # before globbing: real names hold brackets
                if system.getFileStatus(path).isDirectory():
                    folder = uri.removesuffix("/")
                    return [File(folder, found[len(folder) + 1 :]) for found in self._walk(system, path)]
                folder, _, name = uri.rpartition("/")
                return [File(folder, name, named=True)]
            if (wildcard := GLOB.search(uri)) and (matches := system.globStatus(path)):
                folder = uri[: wildcard.start()].rpartition("/")[0]
                uris = self._walk(system, self._path(f"{folder}/"), matches)
                return [File(folder, found[len(folder) + 1 :], named=True) for found in uris]
        return None

    def size(self, file: File) -> int:
        with _naming(file):
            path, system = self._locate(file.uri)
            return int(system.getFileStatus(path).getLen())

    def read(self, file: File, start: int, length: int) -> bytes:
        with _naming(file):
            path, system = self._locate(file.uri)
            with closing(system.open(path)) as stream:
                stream.seek(start)
                return bytes(stream.readNBytes(length))

    def _locate(self, uri: str) -> tuple[Any, Any]:
        path = self._path(uri)
        return path, path.getFileSystem(self._configuration)

    def _walk(self, system: Any, folder: Any, entries: Any = None) -> Iterator[str]:
        entries = system.listStatus(folder) if entries is None else entries
        uris = [uri for uri in self._as_sequence(self._paths_of(entries)).mkString("\0").split("\0") if uri]
        flat = len(uris) > FEW_FILES and system.getContentSummary(folder).getDirectoryCount() == 1
        for index, uri in enumerate(uris):
            if flat or not (entry := entries[index]).isDirectory():
                yield uri
            else:
                yield from self._walk(system, entry.getPath())


@contextmanager
def _naming(file: File | str) -> Iterator[None]:
    try:
        yield
    except IllegalArgumentException as error:
        cure = " Hadoop takes no ':' in a file's name: rename it." if "Relative path" in str(error) else ""
        raise UserError(f"Cannot read {file}.{cure or f' {error}'}") from error
    except Py4JJavaError as error:
        raise UserError(f"Cannot read {file}: {error.java_exception.getMessage()}") from error
