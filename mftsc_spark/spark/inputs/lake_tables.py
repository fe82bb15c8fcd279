"""Delta, Iceberg and Hudi tables. Their files hold deleted rows too, so only their own readers will do."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from mftsc_spark.errors import AccessDenied, UserError
from mftsc_spark.spark.hadoop import Hadoop, for_each
from mftsc_spark.spark.inputs.listing import File, real

log = logging.getLogger(__name__)

FORMATS = ("delta", "iceberg", "hudi")
_ICEBERG_VERSION = re.compile(r"(?:v(\d+)|(\d+)-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?")
_LOGS = {"_delta_log": "delta", ".hoodie": "hudi"}
_MARK = re.compile(rf"/(?:(_delta_log|\.hoodie)/|metadata/{_ICEBERG_VERSION.pattern}$)")
# A Spark's artefacts, by its version. Ivy resolves latest.release.
_PACKAGES = {
    "delta": {
        "3.5": "io.delta:delta-spark_2.12:3.3.2",
        "4.0": "io.delta:delta-spark_2.13:4.0.1",
        "other": "io.delta:delta-spark_{}_2.13:4.5.0",
    },
    "iceberg": {
        "3.5": "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2",
        "other": "org.apache.iceberg:iceberg-spark-runtime-{}_2.13:latest.release",
    },
    "hudi": {
        "3.5": "org.apache.hudi:hudi-spark3.5-bundle_2.12:1.0.2",
        "other": "org.apache.hudi:hudi-spark{}-bundle_2.13:latest.release",
    },
}
_SETTINGS = {
    "delta": [
        "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
    ],
    "iceberg": [],
    "hudi": [
        "spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.serializer=org.apache.spark.serializer.KryoSerializer",
    ],
}


@dataclass(frozen=True, order=True)
class LakeTable:
    root: str  # a URI
    format: str
    version: str = ""  # of Iceberg: a metadata file, if that was given

    @classmethod
    def at(cls, hadoop: Hadoop, uri: str) -> Self | None:
        """If this is a table's own folder, or one of Iceberg's metadata files."""
        path, (above, _, last) = hadoop.path(uri), uri.rpartition("/metadata/")
        if above and _ICEBERG_VERSION.fullmatch(last) and path.exists():
            return cls(above, "iceberg", last)
        with suppress(AccessDenied):  # an account may be allowed only the input's own prefix
            for mark, name in _LOGS.items():
                if (path / mark).exists():
                    return cls(uri, name)
            if (path / "metadata").exists() and any(
                map(_ICEBERG_VERSION.fullmatch, (path / "metadata").names())
            ):
                return cls(uri, "iceberg")
        return None

    def __str__(self) -> str:
        return f"the {self.format.title()} table {self.root.removeprefix('file:')}"

    def source(self, hadoop: Hadoop) -> str:
        """What its reader loads."""
        if self.version:
            return f"{self.root}/metadata/{self.version}"
        return self._newest_version(hadoop) if self.format == "iceberg" else self.root

    def refusal(self, hadoop: Hadoop) -> UserError:
        settings = settings_for(self.format, hadoop.spark.version)
        return UserError(
            f"The input reaches files of {self}, which may hold deleted rows. Give that folder alone, with "
            f"no other --format, and choose rows with --where. Spark needs {settings}"
        )

    def _newest_version(self, hadoop: Hadoop) -> str:
        """A table that needs no catalog finds its own. Any other is read at its newest metadata file."""
        metadata = hadoop.path(self.root) / "metadata"
        found = list(filter(None, map(_ICEBERG_VERSION.fullmatch, metadata.names())))
        if all(each[1] for each in found):
            return self.root
        last = max(int(each[1] or each[2]) for each in found)
        newest = sorted(each[0] for each in found if int(each[1] or each[2]) == last)
        first = [each for each in found if each[2] and not int(each[2])]  # a table made again has two
        if newest[1:] or first[1:]:
            raise UserError(
                f"Only its catalog knows the current version of {self}. Give the table's name in that "
                f"catalog, or one metadata file, such as {str(metadata / newest[-1]).removeprefix('file:')}"
            )
        log.info("Reading %s at its newest metadata file, %s", self, newest[0])
        return str(metadata / newest[0])


def settings_for(name: str, spark_version: str) -> str:
    version = ".".join(spark_version.split(".")[:2])
    package = _PACKAGES[name].get(version) or _PACKAGES[name]["other"].format(version)
    return " ".join(f"--conf {each}" for each in (f"spark.jars.packages={package}", *_SETTINGS[name]))


def whole_tables(hadoop: Hadoop, inputs: Sequence[str], asked: str | None) -> list[LakeTable]:
    """The inputs, if they are tables of one format. Their files are not even listed."""
    if not (first := LakeTable.at(hadoop, hadoop.path(inputs[0]).uri)):
        return []
    tables = [first, *(LakeTable.at(hadoop, hadoop.path(given).uri) for given in inputs[1:])]
    if not all(table and table.format == (asked or first.format) for table in tables):
        raise first.refusal(hadoop)
    return list(filter(None, tables))


def require_no_table(hadoop: Hadoop, files: list[File]) -> None:
    """A table's mark is among the files, or above them: maybe past a glob's wildcard, or a link."""
    folders: set[str] = set()
    for file in files:
        if mark := _MARK.search(file.uri):
            raise LakeTable(file.uri[: mark.start()], _LOGS.get(mark[1], "iceberg")).refusal(hadoop)
        uri = real(file.uri)
        folder = uri.rpartition("/")[0] if file.named or uri != file.uri else file.folder
        while folder not in folders and not folder.endswith((":", "/")):
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    if tables := list(filter(None, for_each(partial(LakeTable.at, hadoop), folders))):
        raise min(tables).refusal(hadoop)
