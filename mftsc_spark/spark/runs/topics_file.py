"""An output folder's topics.toml: beside the runs, because a published run never changes."""

from fnmatch import fnmatchcase
from functools import partial

from mftsc_spark.folder import NAMES_FILE, Folder
from mftsc_spark.spark.runs.lock import AnyPath, Lock
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.guidance.toml_file import TOPICS_FILE


def folder_at(path: AnyPath) -> Folder:
    """It is read with no Spark job."""
    return Folder.at(str(path).removeprefix("file:"), partial(_read, path))


def write_guidance(lock: Lock, folder: Folder, guidance: Guidance) -> bytes:
    """Returns what the file now holds."""
    data = folder.file.holding(guidance)
    if data != folder.file.data:
        lock.write(TOPICS_FILE, data)
    (lock.out / NAMES_FILE).delete()  # its names are among these edits
    return data


def _read(path: AnyPath, pattern: str) -> list[bytes]:
    first, _, rest = pattern.partition("/")
    names = (
        [each.name for each in path.children() if fnmatchcase(each.name, first)] if "*" in first else [first]
    )
    if rest:
        return [data for name in names for data in _read(path / name, rest)]
    return [data for name in names if (data := (path / name).read_if_present()) is not None]
