"""Files at any URI that Spark can reach, with Spark's credentials. PySpark has no public way to them."""

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException

from mftsc_spark.errors import AccessDenied, PlatformError, UserError, os_failure
from mftsc_spark.spark.outages import platform_failure

FEW_FILES = 64  # up to here, a call into the JVM for each file is the quickest way
FILE_ERRORS = (UserError, PlatformError, Py4JError, OSError)  # the last two when the JVM has gone
_PARALLEL_REQUESTS = 8
_CHUNK_BYTES = 8 << 20
_CHECK = "Check the path and the free space."
_DAMAGED = "It may be corrupt or cut short: replace it."
_ABSENT = re.compile(
    # Java says so of any local file that it cannot open, with the reason in brackets.
    r"FileNotFoundException(?!.*\((Permission denied|Too many open files|Input/output|Stale file))"
    r"|ParentNotDirectory|is not a directory|access=EXECUTE.*:-[-\w]{9}"  # HDFS denies a look below a file
)
_HDFS_SCHEMES = ("hdfs", "webhdfs", "swebhdfs")


def for_each[A, R](action: Callable[[A], R], items: Iterable[A]) -> list[R]:
    """An object store answers each request slowly, but many at once."""
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return list(pool.map(action, items))


class Hadoop:
    def __init__(self, spark: Any) -> None:
        if not hasattr(spark, "_jsparkSession"):
            raise UserError(
                "Run folders need Hadoop's file systems, which Spark Connect does not offer. "
                "Use spark-submit, or fit TermSetClustering and write its results yourself."
            )
        self.spark, self.jvm, self.new_array = spark, spark._jvm, spark.sparkContext._gateway.new_array
        session = spark._jsparkSession
        self.conf = self.jvm.org.apache.hadoop.conf.Configuration(
            session.sparkContext().hadoopConfiguration()
        )
        for key in session.conf().getAll().keys().mkString("\0").split("\0"):  # as Spark's readers add them
            if not key.startswith("spark."):
                self.conf.set(key, spark.conf.get(key))
        self.package = self.jvm.org.apache.hadoop.fs
        self.new_path = self.package.Path
        commons = self.jvm.org.apache.commons.io  # each dot is a call into the JVM
        self.streams, self._bounded = commons.IOUtils, commons.input.BoundedInputStream

    def read(self, stream: Any, length: int) -> bytes:
        return bytes(self.streams.toByteArray(self._bounded(stream, length)))

    def path(self, given: str) -> "HadoopPath":
        with _explaining("use", given):
            path = self.new_path(given)
            files = path.getFileSystem(self.conf)
            uri = files.makeQualified(path).toString().rstrip("/")
        return HadoopPath(self, uri, uri, files)


class Child(NamedTuple):
    name: str
    is_folder: bool
    modified: float  # seconds, by the file system's clock


@dataclass(frozen=True)
class HadoopPath:
    hadoop: Hadoop
    uri: str
    _target: str  # where `uri` leads
    _files: Any  # its FileSystem

    def __truediv__(self, name: str) -> "HadoopPath":
        return replace(self, uri=f"{self.uri}/{name}", _target=f"{self._target}/{name}")

    def __str__(self) -> str:
        return self.uri

    def for_writing(self) -> "HadoopPath":
        """The folder, made if need be, on the file system that a mount table such as viewfs: hides."""
        if path := self.on_local_disk:  # where Hadoop would fail with no reason given
            nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
            if not os.access(nearest, os.W_OK):
                raise AccessDenied(f"write {path}", f"{nearest} is read-only for this user")
        with _explaining("use", self):
            self._files.mkdirs(self._path)
            target = self._files.resolvePath(self._path)
            files = target.getFileSystem(self.hadoop.conf)
            if files.getUri().getScheme() == "file":  # a file and its .crc cannot be replaced as one
                files = self.hadoop.package.RawLocalFileSystem()
                files.initialize(target.toUri(), self.hadoop.conf)
        return replace(self, _target=target.toString().rstrip("/"), _files=files)

    @property
    def on_local_disk(self) -> Path | None:
        return Path(self._target.removeprefix("file:")) if self._target.startswith("file:") else None

    @property
    def renames_in_one_step(self) -> bool:
        return self._target.partition(":")[0] in ("file", *_HDFS_SCHEMES)

    def exists(self) -> bool:
        with _explaining("read", self), _unless_absent():
            if self._files.exists(self._path):
                return True
        self._require_access()
        return False

    def is_folder(self) -> bool:
        with _explaining("read", self):
            return self._files.getFileStatus(self._path).isDirectory()

    def size(self, *, decompress: bool = False) -> int:
        if decompress:
            with self._opened(decompress) as stream:
                return self.hadoop.streams.consume(stream)
        with _explaining("read", self):
            return self._files.getFileStatus(self._path).getLen()

    def children(self) -> list[Child]:
        """Empty where there is no such folder."""
        with _explaining("list", self):
            listing = self._listing()
            return sorted(
                Child(e.getPath().getName(), e.isDirectory(), e.getModificationTime() / 1000) for e in listing
            )

    def names(self) -> list[str]:
        """Those of `children`, at a cost that hardly grows with their number."""
        with _explaining("list", self):
            return [uri.rpartition("/")[2] for uri in self._in_one_piece(self._listing())]

    def walk(self, pattern: str | None = None) -> list[str]:
        """Every file below this folder, or below what a pattern matches there, relative to it."""
        with _explaining("list", self):
            entries = self._files.globStatus((self / pattern)._path) if pattern else self._listing()
            uris, folders = self._files_and_folders(self._path, entries or ())
            while folders:
                below = for_each(lambda it: self._files_and_folders(it, self._files.listStatus(it)), folders)
                uris += (uri for files, _ in below for uri in files)
                folders = [folder for _, inner in below for folder in inner]
            return sorted(uri[len(self._target) + 1 :] for uri in uris)

    def read(self, start: int = 0, length: int = -1) -> bytes:
        with self._opened() as stream:
            stream.seek(start)
            return self.hadoop.read(stream, length)

    def chunks(self, size: int, *, decompress: bool = False) -> Generator[bytes]:
        """They grow from `size`, since each costs a call into the JVM."""
        with self._opened(decompress) as stream:
            while chunk := self.hadoop.read(stream, size):
                yield chunk
                size = min(2 * size, _CHUNK_BYTES)

    def read_if_present(self) -> bytes | None:
        with _explaining("read", self), _unless_absent(), closing(self._files.open(self._path)) as stream:
            return self.hadoop.read(stream, -1)
        self._require_access()
        return None

    def write(self, data: bytes) -> None:
        with _explaining("write", self), closing(self._files.create(self._path, True)) as stream:
            stream.write(data)

    def replace(self, old: "HadoopPath") -> None:
        """Put this file in another's place, on a file system that `renames_in_one_step`."""
        package = self.hadoop.package
        with _explaining("write", old):
            self._files.mkdirs(old._path.getParent())
            if self.on_local_disk:
                return self.move(old)
            rename = getattr(package, "Options$Rename")
            overwrite = self.hadoop.new_array(rename, 1)
            overwrite[0] = rename.OVERWRITE
            context = package.FileContext.getFileContext(self._files.getUri(), self.hadoop.conf)
            context.rename(self._path, old._path, overwrite)

    def move(self, to: "HadoopPath") -> None:
        with _explaining("write", to):
            if not self._files.rename(self._path, to._path):
                raise PlatformError(f"Cannot move {self} to {to}. Check its permissions, and run it again.")

    def copy(self, to: "HadoopPath") -> None:
        with _explaining("write", to):
            self.hadoop.package.FileUtil.copy(
                self._files, self._path, to._files, to._path, False, self.hadoop.conf
            )

    def delete(self) -> None:
        """A file, or a folder with all that it holds."""
        with _explaining("delete", self):
            self._files.delete(self._path, True)

    @property
    def _path(self) -> Any:
        return self.hadoop.new_path(f"{self._target}/")

    @contextmanager
    def _opened(self, decompress: bool = False) -> Iterator[Any]:
        """The codec is Hadoop's for the name's ending."""
        cure = _DAMAGED if decompress else _CHECK
        with _explaining("read", self, cure), closing(self._files.open(self._path)) as stream:
            if decompress:
                codecs = self.hadoop.jvm.org.apache.hadoop.io.compress.CompressionCodecFactory(
                    self.hadoop.conf
                )
                stream = codecs.getCodec(self.hadoop.new_path(self._target.lower())).createInputStream(stream)
            yield stream

    def _require_access(self) -> None:
        """Hadoop calls a local file missing when its folder may not be entered."""
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                if path := self.on_local_disk:
                    path.stat()
        except OSError as error:
            raise os_failure(error, f"read {error.filename}") from error

    def _listing(self) -> Any:
        with _unless_absent():
            return self._files.listStatus(self._path)
        return ()

    def _files_and_folders(self, folder: Any, entries: Any) -> tuple[list[str], list[Any]]:
        if len(entries) > FEW_FILES and self._files.getContentSummary(folder).getDirectoryCount() == 1:
            return self._in_one_piece(entries), []
        paths = [(entry.getPath(), entry.isDirectory()) for entry in entries]
        files = [path.toString() for path, is_folder in paths if not is_folder]
        return files, [path for path, is_folder in paths if is_folder]

    def _in_one_piece(self, entries: Any) -> list[str]:
        """The URIs of a listing. A call into the JVM for each would cost as much as opening a small file."""
        jvm, package, count = self.hadoop.jvm, self.hadoop.package, len(entries)
        if not count:
            return []
        statuses = self.hadoop.new_array(package.FileStatus, count)  # py4j takes no array of a subclass
        jvm.System.arraycopy(entries, 0, statuses, 0, count)
        return (
            jvm.scala.Predef.genericWrapArray(package.FileUtil.stat2Paths(statuses))
            .mkString("\0")
            .split("\0")
        )


@contextmanager
def _unless_absent() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        if not _ABSENT.search(error.java_exception.toString()):
            raise


@contextmanager
def _explaining(verb: str, path: object, cure: str = _CHECK) -> Iterator[None]:
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        doing = f"{verb} {str(path).removeprefix('file:')}"
        cause = str(error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error)
        if "Relative path in absolute URI" in cause:
            cure = "Hadoop takes no ':' in a file's name: rename it."
        elif "ClassNotFoundException" in cause:
            cure = "Add the jar for that file system, such as hadoop-aws, with --conf spark.jars.packages."
        raise platform_failure(error, doing) or UserError(
            f"Cannot {doing}: {cause.rstrip('.')}. {cure}"
        ) from error
