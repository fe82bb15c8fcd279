"""A model on disk: a line of JSON and a Parquet table of named arrays. See docs/model-format.md."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError

FORMAT_VERSION = 2
STAGE_CLASS = "mftsc_spark.spark.estimator.TermSetClusteringModel"
LATEST = "latest.json"
METADATA_FILES, DATA_FILES = "metadata/part-*", "data/part-*"
SCHEMA = pa.schema(
    [
        ("name", pa.string()),
        ("shape", pa.list_(pa.int64())),
        ("integers", pa.list_(pa.int64())),
        ("floats", pa.list_(pa.float32())),
        ("strings", pa.list_(pa.string())),
    ]
)
_COLUMN_OF_KIND = {"i": "integers", "f": "floats", "O": "strings"}

type Arrays = dict[str, NDArray]
type Reader = Callable[[str], list[bytes]]  # the files below some path that match a pattern, by name


@dataclass(frozen=True)
class StoredModel:
    metadata: dict[str, Any]
    table: pa.Table

    @classmethod
    def of(cls, description: dict[str, Any], arrays: Arrays) -> Self:
        """The metadata also has the keys that pyspark.ml looks for."""
        rows = []
        for name, array in sorted(arrays.items()):
            row = {"name": [name], "shape": [array.shape]} | {
                kind: [None] for kind in _COLUMN_OF_KIND.values()
            }
            rows.append(pa.table(row | {_COLUMN_OF_KIND[array.dtype.kind]: [array.ravel()]}, SCHEMA))
        table = pa.concat_tables(rows)
        checksum = _checksum(description, _arrays_of(table))
        stage = {"class": STAGE_CLASS, "uid": f"TermSetClusteringModel_{checksum[:12]}", "timestamp": 0}
        stage |= {"sparkVersion": "3.5.0", "paramMap": {}, "defaultParamMap": {}}
        return cls(
            {"format_version": FORMAT_VERSION, "checksum": checksum, **stage, "model": description}, table
        )

    @classmethod
    def read(cls, read: Reader, folder: str) -> Self:
        try:
            metadata = json.loads(b"".join(read(folder + METADATA_FILES)))
        except ValueError as error:
            raise _damaged("its metadata is missing or is not JSON") from error
        _check_version(metadata)
        try:
            parts = [pq.ParquetFile(pa.BufferReader(data)).read() for data in read(folder + DATA_FILES)]
            return cls(metadata, pa.concat_tables(parts))
        except (pa.ArrowException, OSError) as error:
            raise _damaged("its data is missing or is not Parquet") from error

    @property
    def checksum(self) -> str:
        return self.metadata["checksum"]

    def contents(self) -> tuple[dict[str, Any], Arrays]:
        try:
            description, arrays = self.metadata["model"], _arrays_of(self.table)
            is_whole = self.checksum == _checksum(description, arrays)
        except (KeyError, ValueError, StopIteration, TypeError) as error:
            raise _damaged("a part is missing") from error
        if not is_whole:
            raise _damaged("its checksum does not match")
        return description, arrays

    def files(self) -> dict[str, bytes]:
        line = json.dumps(self.metadata, separators=(",", ":")) + "\n"
        return {
            "metadata/part-00000.txt": line.encode(),
            "data/part-00000.parquet": parquet_bytes(self.table),
        }


def parse_latest(data: bytes, uri: str) -> str:
    """The name of the latest run's folder."""
    with suppress(ValueError, RecursionError):
        match json.loads(data):
            case {"run": str(name)} if re.fullmatch(r"\w[\w.+~-]*", name):
                return name
    raise foreign_latest(uri)


def foreign_latest(uri: str) -> UserError:
    return UserError(f"{uri} does not name a run of ours. Move it away, or use another folder.")


def sparse_arrays(name: str, matrix: csr_array) -> Arrays:
    return {f"{name}.values": matrix.data, f"{name}.columns": matrix.indices, f"{name}.starts": matrix.indptr}


def sparse_matrix(name: str, arrays: Arrays, width: int) -> csr_array:
    columns, starts = (arrays[f"{name}.{part}"].astype(np.int32) for part in ("columns", "starts"))
    return csr_array((arrays[f"{name}.values"].copy(), columns, starts), (len(starts) - 1, width))


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, use_dictionary=False)
    return sink.getvalue().to_pybytes()


def _arrays_of(table: pa.Table) -> Arrays:
    arrays = {}
    for row, name in enumerate(table["name"].to_pylist()):
        cell = next(table[column][row] for column in _COLUMN_OF_KIND.values() if table[column][row].is_valid)
        arrays[name] = cell.values.to_numpy(zero_copy_only=False).reshape(table["shape"][row].as_py())
    return arrays


def _checksum(description: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}".encode())
        digest.update(
            json.dumps(array.tolist()).encode() if array.dtype == object else np.ascontiguousarray(array).data
        )
    return digest.hexdigest()


def _check_version(metadata: Any) -> None:
    version = metadata.get("format_version") if isinstance(metadata, dict) else None
    if not isinstance(version, int):
        raise UserError(
            "This is not an mftsc-spark model: its metadata has no format_version. Check the path."
        )
    if version > FORMAT_VERSION:
        raise UserError(
            f"The model has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade mftsc-spark."
        )


def _damaged(cause: str) -> UserError:
    return UserError(f"The model is damaged: {cause}. Restore it from a copy, or fit again with --fresh.")
