"""Files at any URI that Spark can reach, with Spark's credentials. PySpark has no public way to them."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException

from mftsc_spark.errors import UserError

FEW_FILES = 64  # up to here, a call into the JVM for each file is the quickest way
GLOB = re.compile(r"[\\*?\[\]{}]")
FILE_ERRORS = (UserError, Py4JError, OSError)  # the last two when the JVM has gone
_PARALLEL_REQUESTS = 8
_CHUNK_BYTES = 8 << 20
_CHECK = "Check the path, its permissions and the free space."
_DAMAGED = "It may be corrupt or cut short: replace it."
_LOCAL_SCHEMES = ("file",)
_HDFS_SCHEMES = ("hdfs", "webhdfs", "swebhdfs")


def for_each[A, R](action: Callable[[A], R], items: Iterable[A]) -> list[R]:
    """An object store answers each request slowly, but many at once."""
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return list(pool.map(action, items))


def without_globbing(uri: str) -> str:
    """Spark's readers take a path as a pattern; its writers do not."""
    return GLOB.sub(r"\\\g<0>", uri)


class Hadoop:
    def __init__(self, spark: Any) -> None:
        if not hasattr(spark, "_jsparkSession"):
            raise UserError(
                "Run folders need Hadoop's file systems, which Spark Connect does not offer. "
                "Use spark-submit, or fit TermSetClustering and write its results yourself."
            )
        self.spark, self.jvm, self.new_array = spark, spark._jvm, spark.sparkContext._gateway.new_array
        self.conf = spark._jsparkSession.sessionState().newHadoopConf()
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
        with _explaining("use", self):
            self._files.mkdirs(self._path)
            target = self._files.resolvePath(self._path)
            files = target.getFileSystem(self.hadoop.conf)
            if files.getUri().getScheme() in _LOCAL_SCHEMES:  # a file and its .crc cannot be replaced as one
                files = self.hadoop.package.RawLocalFileSystem()
                files.initialize(target.toUri(), self.hadoop.conf)
        return replace(self, _target=target.toString().rstrip("/"), _files=files)

    def exists(self) -> bool:
        with _explaining("read", self):
            return self._files.exists(self._path)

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
            return sorted(uri[len(self._target) + 1 :] for uri in self._uris(self._path, entries or ()))

    def read(self, start: int = 0, length: int = -1) -> bytes:
        with self._opened() as stream:
            stream.seek(start)
            return self.hadoop.read(stream, length)

    def chunks(self, size: int, *, decompress: bool = False) -> Iterator[bytes]:
        """They grow from `size`, since each costs a call into the JVM."""
        with self._opened(decompress) as stream:
            while chunk := self.hadoop.read(stream, size):
                yield chunk
                size = min(2 * size, _CHUNK_BYTES)

    def read_if_present(self) -> bytes | None:
        try:
            return self.read() if self.exists() else None
        except UserError:
            if self.exists():
                raise
            return None  # deleted under us

    def write(self, data: bytes) -> None:
        with _explaining("write", self), closing(self._files.create(self._path, True)) as stream:
            stream.write(data)

    def replace(self, old: "HadoopPath") -> None:
        """Put this small file in another's place. A reader sees all of the old one or all of the new."""
        scheme, package = self._files.getUri().getScheme(), self.hadoop.package
        if scheme in _LOCAL_SCHEMES:
            self.move(old)
        elif scheme in _HDFS_SCHEMES:
            with _explaining("write", old):
                rename = getattr(package, "Options$Rename")
                overwrite = self.hadoop.new_array(rename, 1)
                overwrite[0] = rename.OVERWRITE
                self._files.mkdirs(old._path.getParent())
                context = package.FileContext.getFileContext(self._files.getUri(), self.hadoop.conf)
                context.rename(self._path, old._path, overwrite)
        else:  # an object store shows an upload only once it is complete
            old.write(self.read())

    def move(self, to: "HadoopPath") -> None:
        with _explaining("write", to):
            self._files.mkdirs(to._path.getParent())
            if not self._files.rename(self._path, to._path):
                raise UserError(f"Cannot move {self} to {to}. Check its permissions.")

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

    def _listing(self) -> Any:
        try:
            return self._files.listStatus(self._path)
        except Py4JJavaError:
            if self.exists():
                raise
            return ()

    def _uris(self, folder: Any, entries: Any) -> Iterator[str]:
        if len(entries) > FEW_FILES and self._files.getContentSummary(folder).getDirectoryCount() == 1:
            yield from self._in_one_piece(entries)
            return
        for entry in entries:
            path = entry.getPath()
            yield from (
                self._uris(path, self._files.listStatus(path)) if entry.isDirectory() else [path.toString()]
            )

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
def _explaining(verb: str, path: object, cure: str = _CHECK) -> Iterator[None]:
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        cause = str(error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error)
        if "Relative path in absolute URI" in cause:
            cure = "Hadoop takes no ':' in a file's name: rename it."
        raise UserError(
            f"Cannot {verb} {str(path).removeprefix('file:')}: {cause.rstrip('.')}. {cure}"
        ) from error
