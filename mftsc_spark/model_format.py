"""A model on disk: a line of JSON and a Parquet table of named arrays. See docs/model-format.md."""

import hashlib
import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from mftsc_spark.errors import UserError

FORMAT_VERSION = 1
STAGE_CLASS = "mftsc_spark.spark.estimator.TermSetClusteringModel"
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

Arrays = dict[str, NDArray]


def pack(description: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], pa.Table]:
    """The metadata, with the keys that pyspark.ml looks for, and the table."""
    rows = []
    for name, array in sorted(arrays.items()):
        filled = _COLUMN_OF_KIND[array.dtype.kind]
        row = {"name": [name], "shape": [array.shape]} | {name: [None] for name in _COLUMN_OF_KIND.values()}
        rows.append(pa.table(row | {filled: [array.ravel()]}, SCHEMA))
    table = pa.concat_tables(rows)
    checksum = _checksum(description, _arrays_of(table))
    stage = {"class": STAGE_CLASS, "uid": f"TermSetClusteringModel_{checksum[:12]}", "timestamp": 0}
    stage |= {"sparkVersion": "3.5.0", "paramMap": {}, "defaultParamMap": {}}
    return {"format_version": FORMAT_VERSION, "checksum": checksum, **stage, "model": description}, table


def unpack(metadata: dict[str, Any], table: pa.Table) -> tuple[dict[str, Any], Arrays]:
    _check_version(metadata)
    try:
        description, arrays = metadata["model"], _arrays_of(table)
        is_whole = metadata["checksum"] == _checksum(description, arrays)
    except (KeyError, ValueError, StopIteration, TypeError) as error:
        raise _damaged("a part is missing") from error
    if not is_whole:
        raise _damaged("its checksum does not match")
    return description, arrays


def to_files(metadata: dict[str, Any], table: pa.Table) -> dict[str, bytes]:
    line = json.dumps(metadata, separators=(",", ":")) + "\n"
    return {"metadata/part-00000.txt": line.encode(), "data/part-00000.parquet": parquet_bytes(table)}


def from_files(files: dict[str, bytes]) -> tuple[dict[str, Any], pa.Table]:
    def parts(folder: str) -> list[bytes]:
        return [data for name, data in sorted(files.items()) if name.startswith(f"{folder}/part-")]

    try:
        metadata = json.loads(b"".join(parts("metadata")))
    except ValueError as error:
        raise _damaged("its metadata is missing or is not JSON") from error
    _check_version(metadata)
    try:
        return metadata, pa.concat_tables(
            pq.ParquetFile(pa.BufferReader(data)).read() for data in parts("data")
        )
    except (pa.ArrowException, OSError) as error:
        raise _damaged("its data is missing or is not Parquet") from error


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
