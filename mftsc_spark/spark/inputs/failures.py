"""Faults of the input that only show while Spark scans it."""

import re

from mftsc_spark.errors import PlatformError, UserError
from mftsc_spark.spark.inputs.listing import shown
from mftsc_spark.spark.outages import platform_failure

_URI = r"(\w+:/\S*[^\s.,;:])"
_SCANNING = re.compile(rf"(?:while reading file|cannot be converted in file) {_URI}")  # Spark 3.5 and 4
_REMOVED = re.compile(rf"File(?: does not exist:)? {_URI}")
_NOT_THE_FILE = re.compile("OutOfMemoryError|No space left|TaskKilled|InterruptedException|PythonException")
_SCHEMA_FAULTS = re.compile(
    r"\[(CANNOT_MERGE_\w+|COLUMN_ALREADY_EXISTS|INCOMPATIBLE_COLUMN_TYPE|AMBIGUOUS_REFERENCE\w*)[\w.]*\] .*"
)


def explain_failure(error: BaseException) -> UserError | PlatformError | None:
    """One message, if a Spark exception came from the platform or the input; else None."""
    trace, named = str(error), _SCANNING.search(str(error))
    if isinstance(error, UserError | PlatformError):
        return None
    if "CAST_INVALID_INPUT" in trace and (value := re.search(r"The value (.{1,80}?) of the type", trace)):
        return UserError(f"--where compares {value[1]} with another type. Use try_cast, or quote the value.")
    if failure := platform_failure(error, f"read {shown(named[1])}" if named else "go on"):
        return failure
    if _NOT_THE_FILE.search(trace):
        return None
    was_removed = "FILE_NOT_EXIST" in trace or "underlying files have been updated" in trace
    if was_removed and (removed := named or _REMOVED.search(trace)):
        return UserError(
            f"{shown(removed[1])} was removed during the run, or is on a disk that the executors do not "
            "share. Run again once the input is settled, and where every machine can read it."
        )
    if named:
        return _corrupt(shown(named[1]), trace)
    if "hadoop.io.compress" in trace and "FileScanRDD" in trace:  # Spark 3.5 does not say which
        return UserError("A compressed input file is corrupt or cut short. `gzip -t FILES` tells which.")
    return None


def explain_schema_failure(error: BaseException, inputs: str) -> UserError | PlatformError | None:
    """The same, while the input is first opened, when faults that name no file must be the input's too."""
    if explained := explain_failure(error):
        return explained
    if faults := list(_SCHEMA_FAULTS.finditer(str(error))):
        return UserError(f"Cannot read {inputs} as one table: {first_sentence(faults[-1][0])}")
    return None


def _corrupt(file: str, trace: str) -> UserError:
    causes = re.findall(r"^(?:Caused by)?: [\w.$]+: (.+)", trace, re.MULTILINE)
    cause = f" ({first_sentence(causes[-1])[:160].rstrip('. ')})" if causes else ""
    return UserError(f"{file} is corrupt or cut short{cause}. Replace it or leave it out.")


def first_sentence(error: object) -> str:
    """Spark's message without its code and its plan."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^\[[\w.]+\] | ?SQLSTATE.*|; line \d+ pos.*", "", line)[:400]
