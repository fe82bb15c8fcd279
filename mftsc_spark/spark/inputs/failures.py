"""Faults of the input that only show while Spark scans it."""

import re

from mftsc_spark.errors import UserError
from mftsc_spark.spark.inputs.listing import shown

_URI = r"(\w+:/\S*[^\s.,;:])"
_SCANNING = re.compile(rf"(?:while reading file|cannot be converted in file) {_URI}")  # Spark 3.5 and 4
_REMOVED = re.compile(rf"File(?: does not exist:)? {_URI}")
_NOT_THE_FILE = re.compile("OutOfMemoryError|No space left|TaskKilled|InterruptedException|PythonException")
_SCHEMA_FAULTS = re.compile(
    r"\[(CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE|CANNOT_MERGE_SCHEMAS|PARQUET_TYPE_ILLEGAL|COLUMN_ALREADY_EXISTS"
    r"|INCOMPATIBLE_COLUMN_TYPE|MALFORMED_RECORD_IN_PARSING|INVALID_JSON_RECORD_TYPE"
    r"|AMBIGUOUS_REFERENCE_TO_FIELDS)[\w.]*\] .*"
)


def explain_failure(error: BaseException) -> UserError | None:
    """A message that names the file, if a Spark exception came from the input; else None."""
    trace = _trace(error)
    if isinstance(error, UserError) or not could_be_the_file(error):
        return None
    was_removed = "FILE_NOT_EXIST" in trace or "underlying files have been updated" in trace
    if was_removed and (named := _SCANNING.search(trace) or _REMOVED.search(trace)):
        return UserError(
            f"{shown(named[1])} was removed during the run. Run again once the input is settled."
        )
    if named := _SCANNING.search(trace):
        return corrupt(shown(named[1]), error)
    if "hadoop.io.compress" in trace and "FileScanRDD" in trace:  # Spark 3.5 does not say which
        return UserError("A compressed input file is corrupt or cut short. `gzip -t FILES` tells which.")
    if "CAST_INVALID_INPUT" in trace and (value := re.search(r"The value (.{1,80}?) of the type", trace)):
        return UserError(f"--where compares {value[1]} with another type. Use try_cast, or quote the value.")
    return None


def explain_schema_failure(error: BaseException, inputs: str) -> UserError | None:
    """The same, while the input is first opened, when faults that name no file must be the input's too."""
    if explained := explain_failure(error):
        return explained
    if faults := list(_SCHEMA_FAULTS.finditer(str(error))):
        return UserError(f"Cannot read {inputs} as one table: {first_sentence(faults[-1][0])}")
    return None


def could_be_the_file(error: BaseException) -> bool:
    return not _NOT_THE_FILE.search(_trace(error))


def corrupt(file: str, error: BaseException) -> UserError:
    causes = re.findall(r"^(?:Caused by)?: [\w.$]+: (.+)", _trace(error), re.MULTILINE)
    cause = f" ({first_sentence(causes[-1])[:160].rstrip('. ')})" if causes else ""
    return UserError(
        f"{file} is corrupt, cut short or unlike the other files{cause}. Replace it or leave it out."
    )


def _trace(error: BaseException) -> str:
    """PySpark's own exceptions keep the JVM's trace out of their message."""
    return f"{error}\n{getattr(error, '_stackTrace', None) or getattr(error, 'stackTrace', None) or ''}"


def first_sentence(error: object) -> str:
    """Spark's message without its code and its plan."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^\[[\w.]+\] | ?SQLSTATE.*|; line \d+ pos.*", "", line)[:400]
