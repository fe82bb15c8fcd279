"""A folder on any file system that Spark can reach, through Hadoop, with Spark's credentials."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, TypeVar

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError

A = TypeVar("A")
R = TypeVar("R")

_PARALLEL_REQUESTS = 8
_LOCAL_SCHEMES = ("file",)
_HDFS_SCHEMES = ("hdfs", "webhdfs", "swebhdfs")


def for_each(action: Callable[[A], R], items: Iterable[A]) -> list[R]:
    """An object store answers each request slowly, but many at once."""
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return list(pool.map(action, items))


def without_globbing(uri: str) -> str:
    """Spark's readers take a path as a pattern; its writers do not."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", uri)


class Child(NamedTuple):
    name: str
    is_folder: bool
    modified: float  # seconds, by the file system's clock


class Folder:
    """Names are relative to the folder, with "/" between their parts; "" is the folder itself."""

    def __init__(self, spark: SparkSession, path: str, *, create: bool = False) -> None:
        if not hasattr(spark, "_jsparkSession"):
            raise UserError(
                "Run folders need Hadoop's file systems, which Spark Connect does not offer. "
                "Use spark-submit, or fit TermSetClustering and write its results yourself."
            )
        self.spark = spark
        jvm: Any = spark._jvm
        self._hadoop = jvm.org.apache.hadoop.fs
        self._io = jvm.org.apache.commons.io.IOUtils
        self._new_path = self._hadoop.Path
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        self._root = path
        with self._explaining("use", ""):
            given = self._new_path(path)
            files = given.getFileSystem(self._conf)
            self._root = files.makeQualified(given).toString().rstrip("/")
            if create:
                files.mkdirs(given)
            # A mount table such as viewfs: hides which file system, and so which guarantees, we have.
            target = files.resolvePath(given) if files.exists(given) else files.makeQualified(given)
            self._target = target.toString().rstrip("/")
            self._scheme = target.toUri().getScheme()
            self._files = target.getFileSystem(self._conf)
            if self._scheme in _LOCAL_SCHEMES:  # A file and its .crc twin cannot be replaced in one step.
                self._files = self._hadoop.RawLocalFileSystem()
                self._files.initialize(target.toUri(), self._conf)

    def uri(self, name: str = "") -> str:
        return f"{self._root}/{name}".rstrip("/")

    def exists(self, name: str) -> bool:
        with self._explaining("read", name):
            return self._files.exists(self._path(name))

    def children(self, name: str = "") -> list[Child]:
        """Empty where there is no such folder."""
        with self._explaining("list", name):
            try:
                listing = self._files.listStatus(self._path(name))
            except Py4JJavaError:
                if self.exists(name):
                    raise
                return []
            return sorted(
                Child(status.getPath().getName(), status.isDirectory(), status.getModificationTime() / 1000)
                for status in listing
            )

    def walk(self, name: str) -> Iterator[str]:
        """Every file below `name`, relative to it."""
        for child in self.children(name):
            if child.is_folder:
                yield from (f"{child.name}/{file}" for file in self.walk(f"{name}/{child.name}"))
            else:
                yield child.name

    def read(self, name: str) -> bytes:
        with self._explaining("read", name), closing(self._files.open(self._path(name))) as stream:
            return bytes(self._io.toByteArray(stream))

    def read_if_present(self, name: str) -> bytes | None:
        try:
            return self.read(name) if self.exists(name) else None
        except UserError:
            if self.exists(name):
                raise
            return None  # deleted under us

    def write(self, name: str, data: bytes) -> None:
        with self._explaining("write", name), closing(self._files.create(self._path(name), True)) as stream:
            stream.write(data)

    def replace(self, source: str, name: str) -> None:
        """Put a small file in another's place. A reader sees all of the old one or all of the new."""
        if self._scheme in _LOCAL_SCHEMES:
            self.move(source, name)
        elif self._scheme in _HDFS_SCHEMES:
            with self._explaining("write", name):
                rename = getattr(self._hadoop, "Options$Rename")
                overwrite = self.spark.sparkContext._gateway.new_array(rename, 1)  # type: ignore[union-attr]
                overwrite[0] = rename.OVERWRITE
                self._files.mkdirs(self._path(name).getParent())
                context = self._hadoop.FileContext.getFileContext(self._files.getUri(), self._conf)
                context.rename(self._path(source), self._path(name), overwrite)
        else:  # An object store shows an upload only once it is complete.
            self.write(name, self.read(source))

    def move(self, source: str, name: str) -> None:
        with self._explaining("write", name):
            path = self._path(name)
            self._files.mkdirs(path.getParent())
            if not self._files.rename(self._path(source), path):
                raise UserError(f"Cannot move {self.uri(source)} to {self.uri(name)}. Check its permissions.")

    def copy(self, source: str, name: str) -> None:
        with self._explaining("write", name):
            files = self._files
            self._hadoop.FileUtil.copy(files, self._path(source), files, self._path(name), False, self._conf)

    def delete(self, name: str) -> None:
        """A file, or a folder with all that it holds."""
        with self._explaining("delete", name):
            self._files.delete(self._path(name), True)

    def _path(self, name: str) -> Any:
        return self._new_path(f"{self._target}/{name}")

    @contextmanager
    def _explaining(self, verb: str, name: str) -> Iterator[None]:
        try:
            yield
        except (Py4JJavaError, PySparkException) as error:
            cause = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error
            raise UserError(
                f"Cannot {verb} {self.uri(name)}: {str(cause).rstrip('.')}. "
                "Check the path, its permissions and the free space."
            ) from error
